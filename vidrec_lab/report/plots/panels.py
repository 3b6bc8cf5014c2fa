"""What the drawings share: panels, one legend, and a record of the call."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple, ParamSpec
from weakref import WeakKeyDictionary

import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vidrec_lab.report.scores import MEASURED_BY, metric_label, plain
from vidrec_lab.report.style import CHARACTER, LINE, canvas, styled
from vidrec_lab.support.errors import Unsupported

_Arguments = ParamSpec("_Arguments")


class Recipe(NamedTuple):
    """The call that drew a figure, so that it can be drawn again from its table."""

    shape: str  # a function of `plots`
    table: pd.DataFrame
    options: dict[str, Any]


RECIPES: WeakKeyDictionary[Figure, Recipe] = WeakKeyDictionary()


def repeatable(draw: Callable[_Arguments, Figure]) -> Callable[_Arguments, Figure]:
    """Draw in the kit's style, and keep the call in `RECIPES`."""

    @wraps(draw)
    def drawn(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> Figure:
        options = dict(inspect.signature(draw).bind(*arguments, **keywords).arguments)
        options |= options.pop("options", {})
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
    short = ticker.EngFormatter(sep="")  # such as 100k and 1M
    axis.set_major_formatter(lambda v, _: short.format_data(v) if v >= 1000 else f"{v:g}")
    axis.set_minor_locator(ticker.NullLocator())


def legend_above(figure: Figure, handles: dict[Any, Any]) -> None:
    """One legend for all panels, in as many columns as fit."""
    room = int((figure.get_figwidth() - 0.6) / CHARACTER)
    labels = [textwrap.fill(str(label), room) for label in handles]
    fit = max(1, int(figure.get_figwidth() / (0.45 + CHARACTER * max(map(len, labels)))))
    rows = -(-len(labels) // fit)
    columns = -(-len(labels) // rows)
    figure.legend(list(handles.values()), labels, loc="outside upper center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + 1.2 * LINE * (rows - 1))


def label(column: str, value: object) -> str:
    """A value as a legend or a title gives it. A bare number would not say what it is."""
    if isinstance(value, str) or pd.isna(value):
        return metric_label(value) if column == "metric" else plain(value)
    symbol = "ω" if column == "omega" else column
    length = metric_label(None, value) or "all pairs"
    return length if column == "cutoff" else f"{symbol} = {plain(value)}"


def _title(parts: dict[str, Any]) -> str:
    measure = metric_label(parts.pop("metric", None), parts.pop("cutoff", None))
    return ", ".join(filter(None, [measure, *(label(*part) for part in parts.items())]))


def panels(
    table: pd.DataFrame,
    panel: str | Sequence[str] | None,
    used: Sequence[str | None],
    across: int,
    height: float,
    width: str | None,
    margin: float = 0.0,
    **shared: Any,
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A panel for each value of `panel`, and of each way of measuring that is not `used`.

    Each data set starts a new row, unless `panel` names `data`. `margin` is the room that
    the labels on the left take, in inches.
    """
    if table.empty:
        raise Unsupported("there is no result to draw")
    named = [panel] if isinstance(panel, str) else panel or []
    columns = [c for c in dict.fromkeys(["data", *named, *MEASURED_BY]) if c in table]
    columns = [c for c in columns if c not in used]
    groups = list(table.groupby(columns, sort=False, dropna=False)) if columns else [((), table)]
    blocks: dict[str, list[tuple[str, pd.DataFrame]]] = {}
    for key, rows in groups:
        parts = dict(zip(columns, key, strict=True))
        data = plain(parts.pop("data", None))
        if "judgments" in parts and table["judgments"].nunique() < 2:
            del parts["judgments"]
        blocks.setdefault(data, []).append((_title(parts), rows))
    if "data" in named:
        blocks = {
            "": [(f"{data}: {title}", rows) for data in blocks for title, rows in blocks[data]]
        }
    most = max(map(len, blocks.values()))
    across = 1 if width == "column" else -(-most // -(-most // across))
    lines = [
        (data, block[at : at + across])
        for data, block in blocks.items()
        for at in range(0, len(block), across)
    ]
    wide = width == "page" or (width is None and (across > 1 or margin > 1.5))
    figure, spare = canvas(len(lines), across, height, wide, **shared)
    room = max(12, int(((figure.get_figwidth() - margin) / across - 0.25) / CHARACTER))
    found = []
    for at, (data, line) in enumerate(lines):
        spare[at * across].set_ylabel(textwrap.fill(data, int((height - 0.3) / CHARACTER)))
        for axes, (title, rows) in zip(spare[at * across :], line, strict=False):
            axes.set_title(textwrap.fill(title, room))
            found.append((axes, rows))
    for axes in set(spare) - {axes for axes, _ in found}:
        axes.remove()
    extra = max(axes.get_title().count("\n") for axes, _ in found)
    figure.set_figheight(figure.get_figheight() + len(lines) * extra * LINE)
    return figure, found


def finish(axes: Axes, values: pd.Series, xlabel: str, ylabel: str) -> None:
    """Label a panel, below the name of its data set if it has one, and say if it is empty."""
    axes.set(xlabel=xlabel, ylabel="\n".join(filter(None, [axes.get_ylabel(), ylabel])))
    if values.isna().all():
        axes.text(0.5, 0.5, "too few judgments", transform=axes.transAxes, ha="center")
        axes.grid(False)
