"""Pictures of what a collection holds."""

import pandas as pd
from matplotlib import dates, ticker
from matplotlib.figure import Figure

from vidrec_lab.report.plots import legend_above, log_axis
from vidrec_lab.report.style import BLUE, GREEN, GREY, ORANGE, canvas, styled

_COLOURS = {"exact": BLUE, "day": GREEN, "month": ORANGE, "year": GREY}


def _short(value: float, _: object = None) -> str:
    return str(ticker.EngFormatter(sep="").format_eng(value))


@styled()
def tails(table: pd.DataFrame) -> Figure:
    """A log-log panel for each measure of `describe.tails`."""
    groups = list(table.groupby("measure", sort=False))
    figure, panels = canvas(1, len(groups), 1.7)
    for axes, (measure, rows) in zip(panels, groups, strict=True):
        axes.plot(rows["at_least"], 100 * rows["share"], color=BLUE, marker="o", markersize=2)
        axes.set(title=measure, xlabel="at least")
        if rows["at_least"].max() > 10 * rows["at_least"].min():
            log_axis(axes, "x")
        log_axis(axes, "y")
        axes.xaxis.set_major_formatter(ticker.FuncFormatter(_short))
    panels[0].set_ylabel("% that reach it")
    return figure


@styled()
def months(table: pd.DataFrame) -> Figure:
    """Comments a month, stacked by the precision of their dates."""
    figure, (axes,) = canvas(height=1.7, wide=True)
    counts = table.pivot_table("comments", "month", "precision", "sum", fill_value=0)
    starts, below, handles = pd.to_datetime(counts.index), 0, {}
    for level in (level for level in _COLOURS if level in counts):
        name = level if level == "exact" else f"to the {level}"
        handles[name] = axes.bar(
            starts, counts[level], 26, below, align="edge", color=_COLOURS[level], linewidth=0
        )
        below += counts[level]
    axes.xaxis.set_major_formatter(
        dates.ConciseDateFormatter(axes.xaxis.get_major_locator(), show_offset=False)
    )
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(_short))
    axes.set(ylabel="comments a month")
    legend_above(figure, handles)
    return figure
