"""The two shapes that most results take: curves over a setting, and methods side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vidrec_lab.report.style import INK, LOOKS, PLAIN, canvas, looks, styled

Columns = str | Sequence[str] | None


def log_axis(axes: Axes, which: str = "y") -> None:
    """A logarithmic axis with plain numbers on it."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axes.get_xlim() if which == "x" else axes.get_ylim()
    if 0 < high < 30 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high > 5 * low else "all"))
    axis.set_major_formatter(
        ticker.FuncFormatter(lambda v, _: f"{v:,.0f}" if v >= 10 else f"{v:g}")
    )
    axis.set_minor_formatter(ticker.NullFormatter())


def legend_above(figure: Figure, handles: dict[Any, Any]) -> None:
    """One legend for all panels, in as many columns as fit."""
    labels = [str(label) for label in handles]
    fit = int(figure.get_figwidth() / (0.6 + 0.058 * max(map(len, labels))))
    columns = max(1, fit)
    figure.legend(list(handles.values()), labels, loc="outside upper center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + 0.16 * ((len(labels) - 1) // columns))


def _title(columns: list[str], key: tuple[Any, ...]) -> str:
    parts = dict(zip(columns, key, strict=True))
    if "metric" in parts and "cutoff" in parts:
        parts["metric"] = f"{parts['metric']}@{parts.pop('cutoff')}"
    return ", ".join(v if isinstance(v, str) else f"{name} {v:g}" for name, v in parts.items())


def _panels(
    table: pd.DataFrame, panel: Columns, across: int, height: float, **options: Any
) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    columns = [panel] if isinstance(panel, str) else list(panel or [])
    groups = list(table.groupby(columns, sort=False)) if columns else [((), table)]
    across = min(across, len(groups))
    figure, axes = canvas(-(-len(groups) // across), across, height, **options)
    for spare in axes[len(groups) :]:
        spare.remove()
    for one, (key, _) in zip(axes, groups, strict=False):
        one.set_title(_title(columns, key))
    return figure, zip(axes, (rows for _, rows in groups), strict=False)


@styled()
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
    across: int = 3,
) -> Figure:
    """`y` against `x`: a curve per value of `line`, and a panel per value of `panel`.

    Columns `low` and `high`, if present, are drawn as a band. `log` is "x", "y" or "xy".
    """
    look = looks(list(table[line].unique()) if line else [""])
    figure, panels = _panels(table, panel, across, 1.75)
    handles = {}
    for axes, rows in panels:
        numeric = pd.api.types.is_numeric_dtype(rows[x])
        for name, points in rows.groupby(line, sort=False) if line else [("", rows)]:
            points = points.sort_values(x) if numeric else points
            every = max(1, len(points) // 12)
            (handles[name],) = axes.plot(
                points[x], points[y], markevery=every, **look[name]._asdict()
            )
            if "low" in points and "high" in points:
                band = points[x], points["low"], points["high"]
                axes.fill_between(*band, color=look[name].color, alpha=0.13, linewidth=0)
        axes.set(xlabel=x if xlabel is None else xlabel, ylabel=ylabel)
        for which in log:
            log_axis(axes, which)
        if pd.api.types.is_integer_dtype(rows[x]) and "x" not in log:
            if rows[x].nunique() <= 7:
                axes.set_xticks(rows[x].unique())
            else:
                axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    if line:
        legend_above(figure, handles)
    return figure


@styled()
def dots(
    table: pd.DataFrame,
    row: str = "method",
    x: str = "mean",
    line: str | None = None,
    panel: Columns = None,
    *,
    xlabel: str = "",
    log: bool = False,
    zero: bool = False,
    across: int = 3,
) -> Figure:
    """A marker per value of `row`, with a bar from `low` to `high` where the table has them.

    With `line`, each row holds a marker for each of that column's values. `zero` draws that line.
    """
    names = list(table[row].unique())
    lines = list(table[line].unique()) if line else []
    look = looks(lines) if line else {name: LOOKS.get(name, PLAIN) for name in names}
    height = 0.55 + len(names) * (0.1 + 0.05 * max(len(lines), 1))
    wide = None if max(len(str(name)) for name in names) < 25 else True
    figure, panels = _panels(table, panel, across, height, wide=wide, sharey=True)
    handles = {}
    for axes, rows in panels:
        for point in rows.to_dict("records"):
            name = point[line or row]
            shift = 0.7 * ((lines.index(name) + 0.5) / len(lines) - 0.5) if line else 0.0
            at, (colour, marker, _) = names.index(point[row]) + shift, look[name]
            if not line and point.get("method") in LOOKS:
                colour, marker, _ = LOOKS[point["method"]]
            axes.hlines(
                at, point.get("low", np.nan), point.get("high", np.nan), colour, linewidth=1
            )
            (handles[name],) = axes.plot(point[x], at, color=colour, marker=marker, ls="", ms=5)
        if zero:
            axes.axvline(0, color=INK, linewidth=0.6)
        axes.set_yticks(range(len(names)), [str(name) for name in names])
        axes.set(xlabel=xlabel, ylim=(len(names) - 0.4, -0.6))
        if log:
            log_axis(axes, "x")
        else:
            axes.xaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
    if line:
        legend_above(figure, handles)
    return figure
