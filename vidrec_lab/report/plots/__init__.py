"""Drawings. Those named here draw a table, so `redraw` and `collate` can draw them again.

Each topic has its own pictures in a submodule, such as `plots.network`, which loads on first use.
"""

import lazy_loader

from vidrec_lab.report.plots.panels import legend_above, log_axis
from vidrec_lab.report.plots.paper import zhou, zhou_times
from vidrec_lab.report.plots.shapes import curves, dots

__all__ = ["curves", "dots", "legend_above", "log_axis", "zhou", "zhou_times"]
__getattr__, _, _ = lazy_loader.attach(__name__, ["communities", "network", "walkthrough"])
