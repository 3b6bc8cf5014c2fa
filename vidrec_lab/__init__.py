"""Reproduce Zhou et al. 2015 and Wu et al. 2008 on any collection of videos.

Names load on first use, so that the command line starts quickly. `__init__.pyi` lists them.
"""

import lazy_loader

import vidrec_lab.support.provenance  # noqa: F401, to note the files before any is imported

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
