"""The two shapes that most results take: curves over a setting, and methods side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from vidrec_lab.report import scores
from vidrec_lab.report.plots.panels import finish, label, legend_above, log_axis, panels, repeatable
from vidrec_lab.report.scores import Methods
from vidrec_lab.report.style import CHARACTER, GREY, INK, LOOKS, PLAIN, Look, looks

Columns = str | Sequence[str] | None
Limits = Sequence[float | None] | None
_AXIS_NAMES = {"cutoff": "length of the list", "omega": "ω"}


def _shown(
    table: pd.DataFrame, series: str | None, column: str, methods: Methods
) -> tuple[pd.DataFrame, dict[object, Look]]:
    """The rows to draw, and the look of each value of `series`, which renaming never changes."""
    table = scores.chosen(scores.telling(table), methods, column)
    names = table[series] if series else pd.Series([""])
    known = table.get("known_as", names) if series == column else names
    look = looks(known.unique())
    return table, {name: look.get(old, PLAIN) for name, old in zip(names, known, strict=True)}


@repeatable
def curves(
    table: pd.DataFrame,
    x: str,
    y: str = "mean",
    line: str | None = "method",
    panel: Columns = None,
    *,
    xlabel: str | None = None,
    ylabel: str = "",
    log: str = "",
    stated: float | None = None,
    across: int = 3,
    width: str | None = None,
    limits: Limits = None,
    methods: Methods = None,
) -> Figure:
    """Draw `y` against `x`, with a curve per value of `line` and a panel per value of `panel`.

    Each data set, metric, cut-off and kind of judgment gets a panel of its own, and metrics that
    repeat another are left out (see `scores.telling`).

    Args:
        table: A row per point. Columns `low` and `high`, if present, are drawn as a band.
        log: The logarithmic axes: "x", "y" or "xy".
        stated: The value of `x` that the paper states, which gets a vertical line.
        across: The most panels in a row.
        width: "column" or "page". By default, a figure with panels side by side is a page wide.
        limits: The least and greatest value on the vertical axis.
        methods: The curves to show, in order. A dictionary also renames them.

    >>> rows = pd.DataFrame({"method": "SR", "k": [20, 40], "metric": "P", "cutoff": 10, "mean": 1})
    >>> curves(rows, x="k").axes[0].get_title()
    'P@10'
    """
    table, look = _shown(table, line, line or "method", methods)
    height = 1.45 if "data" in table or width == "column" else 1.7
    figure, parts = panels(table, panel, [x, line], across, height, width)
    handles, marks = dict[str, Any](), {}
    for axes, rows in ((axes, rows.infer_objects()) for axes, rows in parts):
        numeric = pd.api.types.is_numeric_dtype(rows[x])
        for name, points in rows.groupby(line, sort=False) if line else [("", rows)]:
            points = points.sort_values(x) if numeric else points
            # The markers are open, so that one shows through another where curves coincide.
            every, style = max(1, len(points) // 12), look[name]._asdict()
            (drawn,) = axes.plot(points[x], points[y], markevery=every, mfc="none", **style)
            handles |= {label(line, name): drawn} if line else {}
            if "low" in points and "high" in points:
                band = points[x], points["low"], points["high"]
                axes.fill_between(*band, color=look[name].color, alpha=0.13, lw=0)
                if len(points) == 1:
                    axes.vlines(*band, color=look[name].color)
        if stated is not None:
            marks[f"the paper's {label(x, stated)}"] = axes.axvline(stated, color=GREY, lw=0.8)
        if limits:
            axes.set_ylim(*limits)
        axes.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
        for which in log:
            log_axis(axes, which)
        if numeric and rows[x].mod(1).eq(0).all() and "x" not in log:
            axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
            if rows[x].nunique() <= 7:
                axes.set_xticks(rows[x].unique())
        usual = _AXIS_NAMES.get(x, x) if numeric else ""
        finish(axes, rows[y], usual if xlabel is None else xlabel, ylabel)
    if handles or marks:
        legend_above(figure, handles | marks)
    return figure


@repeatable
def dots(
    table: pd.DataFrame,
    row: str = "method",
    x: str = "mean",
    line: str | None = None,
    panel: Columns = None,
    *,
    xlabel: str = "",
    ylabel: str = "",
    log: bool = False,
    zero: bool = False,
    stated: Mapping[str, float] | None = None,
    across: int = 3,
    width: str | None = None,
    limits: Limits = None,
    methods: Methods = None,
) -> Figure:
    """Draw a marker per value of `row`, with a bar from `low` to `high` where the table has them.

    Panels, `across`, `width` and `methods` are as in `curves`.

    Args:
        line: A column. Each row then holds a marker for each of its values.
        zero: Whether to draw a line at 0.
        stated: The paper's value for some of the rows, which gets an open marker.
        limits: The least and greatest value on the horizontal axis.

    >>> rows = pd.DataFrame({"method": ["SR", "CSF"], "mean": [0.2, 0.3]})
    >>> [text.get_text() for text in dots(rows, methods={"CSF": "Ours"}).axes[0].get_yticklabels()]
    ['Ours']
    """
    series = line or ("method" if "method" in table else row)
    column = scores.choosing_column({"row": row, "line": line})
    table, look = _shown(table, series, column, methods)
    renamed = dict(zip(table.get("known_as", table[row]), table[row], strict=True))
    stated = {renamed.get(name, name): value for name, value in (stated or {}).items()}
    labels = [label(row, name) for name in table[row].unique()]
    lines = list(table[line].unique()) if line else [None]
    height = 0.55 + len(labels) * (0.11 + 0.05 * len(lines))
    margin = CHARACTER * max(map(len, labels), default=0)
    figure, parts = panels(table, panel, [row, line], across, height, width, margin, sharey=True)
    handles: dict[str, Any] = {}
    for axes, rows in parts:
        for name, points in rows.groupby(series, sort=False, dropna=False):
            shift = 0.7 * ((lines.index(name) + 0.5) / len(lines) - 0.5) if line else 0.0
            at = [labels.index(label(row, value)) + shift for value in points[row]]
            # Rows that are not methods need no colours to be told apart.
            plain = LOOKS.get(name, PLAIN)
            colour, marker, _ = look[name] if line or series == "method" else plain
            if "low" in points and "high" in points:
                axes.hlines(at, points["low"], points["high"], colour, linewidth=1)
            (drawn,) = axes.plot(points[x], at, color=colour, marker=marker, ls="", ms=5)
            handles |= {label(line, name): drawn} if line else {}
        if marked := [name for name in stated if name in labels]:
            places = [stated[name] for name in marked], list(map(labels.index, marked))
            (handles["the paper's value"],) = axes.plot(*places, "o", c=INK, mfc="none", ms=7)
        if zero:
            axes.axvline(0, color=INK, linewidth=0.6)
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(len(labels) - 0.4, -0.6)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
        if limits:
            axes.set_xlim(*limits)
        if log:
            log_axis(axes, "x")
        finish(axes, rows[x], xlabel, ylabel)
    if handles:
        legend_above(figure, handles)
    return figure
