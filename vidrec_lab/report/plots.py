"""The two shapes that most results take: curves over a setting, and methods side by side."""

import inspect
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any, NamedTuple, ParamSpec
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from vidrec_lab.evaluation.judgments import HELD_OUT
from vidrec_lab.report import scores
from vidrec_lab.report.scores import MEASURED_BY, Methods, metric_label, plain
from vidrec_lab.report.style import (
    CHARACTER,
    INK,
    LINE,
    LOOKS,
    PLAIN,
    Look,
    canvas,
    looks,
    styled,
)
from vidrec_lab.support.errors import Unsupported

Columns = str | Sequence[str] | None
Limits = Sequence[float | None] | None
_Arguments = ParamSpec("_Arguments")
CURVE_HEIGHT = 1.8  # of a panel, in inches
_TOUCHING = 0.02  # of a panel's height
_SHIFT = 3.5  # points between the markers of curves that coincide


class Recipe(NamedTuple):
    """The call that drew a figure, so that it can be drawn again from its table."""

    shape: str  # "curves" or "dots"
    table: pd.DataFrame
    options: dict[str, Any]


RECIPES: WeakKeyDictionary[Figure, Recipe] = WeakKeyDictionary()


def _repeatable(draw: Callable[_Arguments, Figure]) -> Callable[_Arguments, Figure]:
    @wraps(draw)
    def drawn(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> Figure:
        call = inspect.signature(draw).bind(*arguments, **keywords)
        call.apply_defaults()
        options = dict(call.arguments)
        with styled():
            figure = draw(*arguments, **keywords)
        RECIPES[figure] = Recipe(draw.__name__, options.pop("table"), options)
        return figure

    return drawn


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
    room = int((figure.get_figwidth() - 0.6) / CHARACTER)
    labels = [textwrap.fill(str(label), room) for label in handles]
    fit = max(1, int(figure.get_figwidth() / (0.5 + CHARACTER * max(map(len, labels)))))
    rows = -(-len(labels) // fit)
    columns = -(-len(labels) // rows)
    figure.legend(list(handles.values()), labels, loc="outside upper center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + 1.2 * LINE * (rows - 1))


def listed(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or [])


def _label(column: str, value: object) -> str:
    """A value as a legend or a title gives it. A bare number would not say what it is."""
    if isinstance(value, str) or pd.isna(value):
        return metric_label(value) if column == "metric" else plain(value)
    symbol = "ω" if column == "omega" else column
    return metric_label(None, value) if column == "cutoff" else f"{symbol} = {plain(value)}"


def _title(parts: dict[str, Any]) -> str:
    measure = metric_label(parts.pop("metric", None), parts.pop("cutoff", None))
    first = plain(parts.pop("data", None))
    rest = ", ".join(filter(None, [measure, *(_label(*part) for part in parts.items())]))
    return ": ".join(filter(None, [first, rest]))


def _in_blocks(parts: list[dict[str, Any]]) -> list[int]:
    """An order that keeps the panels of one data set, and of one kind of judgment, together."""
    sets = [part.get("data") for part in parts]
    kinds = [plain(part.get("judgments")) for part in parts]
    # Under held-out judgments the hit rate takes the place of AR and AC, which come first.
    late = [
        kind != HELD_OUT or part.get("metric") != "hit"
        for kind, part in zip(kinds, parts, strict=True)
    ]
    return sorted(
        range(len(parts)), key=lambda at: (sets.index(sets[at]), kinds.index(kinds[at]), late[at])
    )


def _panels(
    table: pd.DataFrame,
    panel: Columns,
    used: Sequence[str | None],
    across: int,
    height: float,
    margin: float = 0.0,
    **options: Any,
) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    """A panel for each value of `panel`, and of each way of measuring that is not `used`."""
    if table.empty:
        raise Unsupported("there is no result to draw")
    columns = listed(panel) + [
        name
        for name in MEASURED_BY
        if name in table
        and name not in (*used, *listed(panel))
        and (name != "judgments" or table[name].nunique() > 1)
    ]
    groups = list(table.groupby(columns, sort=False, dropna=False)) if columns else [((), table)]
    parts = [dict(zip(columns, key, strict=True)) for key, _ in groups]
    order = _in_blocks(parts)
    down = -(-len(groups) // across)
    across = -(-len(groups) // down)
    figure, axes = canvas(down, across, height, **options)
    for spare in axes[len(groups) :]:
        spare.remove()
    room = int(((figure.get_figwidth() - margin) / across - 0.25) / CHARACTER)
    titles = [textwrap.fill(_title(parts[at]), max(room, 12)) for at in order]
    for one, title in zip(axes, titles, strict=False):
        one.set_title(title)
    extra = max(title.count("\n") for title in titles)
    figure.set_figheight(figure.get_figheight() + down * extra * LINE)
    return figure, zip(axes, (groups[at][1] for at in order), strict=False)


def _shown(
    table: pd.DataFrame, series: str | None, column: str | None, methods: Methods
) -> tuple[pd.DataFrame, dict[object, Look]]:
    """The rows to draw, and the look of each value of `series`, which choosing never changes."""
    look = looks(list(table[series].unique()) if series else [""])
    table = scores.chosen(scores.telling(table, spare_hit=True), methods, column or "method")
    if column == series:
        by_name = {plain(name): one for name, one in look.items()}
        look |= {new: by_name[old] for old, new in scores.names_of(methods, by_name).items()}
    return table, look


def choosing_column(table: pd.DataFrame, options: dict[str, Any]) -> str:
    """The column whose values `methods` chooses from, given the options of `curves` or `dots`."""
    drawn = [options.get("row"), options.get("line"), *listed(options.get("panel"))]
    named = "method" in drawn or not any(drawn[:2])
    return "method" if named and "method" in table else str(drawn[0] or drawn[1] or "method")


def _uncover(axes: Axes, lines: list[Line2D]) -> None:
    """Where curves coincide, set their markers side by side and widen the lower curves."""
    axes.autoscale_view()
    to_panel = axes.transScale + axes.transLimits
    points = [np.asarray(line.get_xydata()) for line in lines]
    heights = [dict(zip(xy[:, 0], to_panel.transform(xy)[:, 1], strict=True)) for xy in points]

    def coincide(a: dict[float, float], b: dict[float, float]) -> bool:
        near = [abs(a[x] - b[x]) < _TOUCHING for x in a if x in b]
        return bool(near) and 2 * sum(near) > len(near)

    for at, line in enumerate(lines):
        under = sum(coincide(heights[at], other) for other in heights[:at])
        over = sum(coincide(heights[at], other) for other in heights[at + 1 :])
        if under or over:
            shift = _SHIFT * (under - over) / 2
            line.set_transform(
                offset_copy(axes.transData, axes.get_figure(root=True), shift, 0, "points")
            )
            line.set_linewidth(line.get_linewidth() + 0.7 * min(over, 3))


@_repeatable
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
    limits: Limits = None,
    methods: Methods = None,
) -> Figure:
    """Draw `y` against `x`, with a curve per value of `line` and a panel per value of `panel`.

    Each metric, cut-off and kind of judgment gets a panel of its own, and metrics that repeat
    another are left out (see `scores.telling`).

    Args:
        table: A row per point. Columns `low` and `high`, if present, are drawn as a band.
        log: The logarithmic axes: "x", "y" or "xy".
        across: The most panels in a row.
        limits: The least and greatest value on the vertical axis.
        methods: The curves to show, in order. A dictionary also renames them.

    >>> rows = pd.DataFrame({"method": "SR", "k": [20, 40], "metric": "P", "cutoff": 10, "mean": 1})
    >>> curves(rows, x="k").axes[0].get_title()
    'P@10'
    """
    column = choosing_column(table, {"line": line, "panel": panel})
    table, look = _shown(table, line, column, methods)
    figure, panels = _panels(table, panel, [x, line], across, CURVE_HEIGHT)
    handles = {}
    for axes, rows in panels:
        numeric = pd.api.types.is_numeric_dtype(rows[x])
        drawn = []
        for name, points in rows.groupby(line, sort=False) if line else [("", rows)]:
            points = points.sort_values(x) if numeric else points
            every, style = max(1, len(points) // 12), look[name]._asdict()
            drawn += axes.plot(points[x], points[y], markevery=every, **style)
            handles[_label(line or "", name)] = Line2D([], [], **style)
            if "low" in points and "high" in points:
                band = points[x], points["low"], points["high"]
                axes.fill_between(*band, color=look[name].color, alpha=0.13, linewidth=0)
        axes.set(
            xlabel={"cutoff": "cut-off"}.get(x, x) if xlabel is None else xlabel, ylabel=ylabel
        )
        if limits:
            axes.set_ylim(*limits)
        for which in log:
            log_axis(axes, which)
        if pd.api.types.is_integer_dtype(rows[x]) and "x" not in log:
            if rows[x].nunique() <= 7:
                axes.set_xticks(rows[x].unique())
            else:
                axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
        _uncover(axes, drawn)
        _say_if_empty(axes, rows[y])
    if line and handles:
        legend_above(figure, handles)
    return figure


def _say_if_empty(axes: Axes, values: pd.Series) -> None:
    if values.isna().all():
        axes.text(0.5, 0.5, "too few judgments", transform=axes.transAxes, ha="center")
        axes.grid(False)


def dots_height(table: pd.DataFrame, row: str, line: str | None) -> float:
    """The height of a panel of `dots`, in inches."""
    markers = table[line].nunique() if line else 1
    return float(0.55 + table[row].nunique(dropna=False) * (0.11 + 0.05 * markers))


@_repeatable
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
    limits: Limits = None,
    methods: Methods = None,
) -> Figure:
    """Draw a marker per value of `row`, with a bar from `low` to `high` where the table has them.

    Panels, `across` and `methods` are as in `curves`.

    Args:
        line: A column. Each row then holds a marker for each of its values.
        zero: Whether to draw a line at 0.
        limits: The least and greatest value on the horizontal axis.

    >>> rows = pd.DataFrame({"method": ["SR", "CSF"], "mean": [0.2, 0.3]})
    >>> [text.get_text() for text in dots(rows, methods={"CSF": "Ours"}).axes[0].get_yticklabels()]
    ['Ours']
    """
    column = choosing_column(table, {"row": row, "line": line, "panel": panel})
    series = line or ("method" if "method" in table else row)
    # Rows that are not methods need no colours to be told apart.
    coloured = bool(line) or "method" in (row, *listed(panel)) or table[series].isin(LOOKS).any()
    table, look = _shown(table, series, column, methods)
    names = list(table[row].unique())
    labels = [_label(row, name) for name in names]
    lines = list(table[line].unique()) if line else []
    height = dots_height(table, row, line)
    margin = CHARACTER * max(map(len, labels), default=0)
    wide = True if margin > 1.5 else None
    figure, panels = _panels(
        table, panel, [row, line], across, height, margin, wide=wide, sharey=True
    )
    handles = {}
    for axes, rows in panels:
        for point in rows.to_dict("records"):
            name = point[series]
            shift = 0.7 * ((lines.index(name) + 0.5) / len(lines) - 0.5) if line else 0.0
            at = labels.index(_label(row, point[row])) + shift
            colour, marker, _ = look.get(name, PLAIN) if coloured else PLAIN
            bar = point.get("low", np.nan), point.get("high", np.nan)
            axes.hlines(at, *bar, colour, linewidth=1)
            (handles[_label(series, name)],) = axes.plot(
                point[x], at, color=colour, marker=marker, ls="", ms=5
            )
        if zero:
            axes.axvline(0, color=INK, linewidth=0.6)
        axes.set_yticks(range(len(names)), labels)
        axes.set(xlabel=xlabel, ylim=(len(names) - 0.4, -0.6))
        if limits:
            axes.set_xlim(*limits)
        if log:
            log_axis(axes, "x")
        else:
            axes.xaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
        _say_if_empty(axes, rows[x])
    if line:
        legend_above(figure, handles)
    return figure
