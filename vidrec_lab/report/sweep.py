"""A first look at any notebook's table over a grid of settings."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from pandas.api.types import is_numeric_dtype

from vidrec_lab.report import export, plots, scores
from vidrec_lab.report.captions import caption
from vidrec_lab.report.scores import MEASURED_BY, metric_label, plain

FILES = ("seeds.csv", *(f"sweep.{suffix}" for suffix in ("csv", "pdf", "svg", "png", "tex")))
_MOST_LINES, _MOST_ROWS = 12, 40


def _value(table: pd.DataFrame, grid: list[str]) -> str | None:
    """The column to plot: `mean`, or else the last number."""
    numbers = list(table.select_dtypes("number").columns.drop(grid, errors="ignore"))
    return "mean" if "mean" in numbers else numbers[-1] if numbers else None


def _keys(table: pd.DataFrame, grid: list[str], value: str) -> tuple[list[str], list[str]]:
    """The columns that say how a row was measured, and those that tell a point's rows apart."""
    measured = [name for name in MEASURED_BY if name in table and name != value]
    return measured, scores.naming_columns(table, [*grid, *measured], value)


def over_seeds(joined: pd.DataFrame, grid: list[str], seed: str, value: str) -> pd.DataFrame:
    """The `mean` of `value` over the column `seed`, its `sd`, and its range from `low` to `high`.

    >>> rows = pd.DataFrame({"seed": [0, 1], "metric": "P", "mean": [0.2, 0.4]})
    >>> over_seeds(rows, ["seed"], "seed", "mean").round(2).to_dict("records")
    [{'metric': 'P', 'mean': 0.3, 'sd': 0.14, 'low': 0.2, 'high': 0.4, 'seeds': 2}]
    """
    measured, own = _keys(joined, grid, value)
    own = list(dict.fromkeys([*joined.columns.intersection(["method"]), *own]))
    keys = [name for name in (*grid, *own, *measured) if name != seed]
    groups = joined.groupby(keys or (lambda _: 0), sort=False, dropna=False)
    spread = groups[value].agg(mean="mean", sd="std", low="min", high="max", seeds="count")
    if "judged" in joined and "judged" not in keys:
        spread["judged"] = groups["judged"].mean()
    return spread.reset_index(drop=not keys)


def _label(table: pd.DataFrame, columns: list[str], named: list[str]) -> list[str]:
    def word(column: str, value: object) -> str:
        bare = column == "data" or (column not in named and isinstance(value, str))
        return plain(value) if bare or pd.isna(value) else f"{column}={plain(value)}"

    rows = table.to_dict("records")
    return [", ".join(filter(None, (word(name, row[name]) for name in columns))) for row in rows]


def _first(table: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    return table[table[column].isin(table[column].unique()[:most])]


def plot_sweep(joined: pd.DataFrame, grid: list[str], y: str) -> tuple[Figure, str]:
    """`y` by grid point, with a panel for each metric and data set; and a note for its caption."""
    table = scores.at_usual_cutoff(scores.telling(joined))
    measured, own = _keys(table, grid, y)
    if y != "mean":
        table = table.drop(columns=["low", "high"], errors="ignore")
    blocks = [name for name in ("data", "judgments") if name in table and table[name].nunique() > 1]
    panels = [
        ", ".join(
            filter(
                None,
                [metric_label(row.get("metric"), row.get("cutoff")), *(row[b] for b in blocks)],
            )
        )
        for row in table.to_dict("records")
    ]
    table = table.drop(columns=measured).assign(panel=panels)
    grid = [name for name in grid if name != "data"]
    own = own or list(table.columns.intersection(["method"]))
    axes = [c for c in (*own, *grid) if is_numeric_dtype(table[c]) and table[c].nunique() > 1]
    if x := max(axes, key=lambda column: table[column].nunique(), default=None):
        rest = [c for c in (*own, *grid) if c != x and table[c].nunique(dropna=False) > 1]
        shown = _first(
            table.assign(line=_label(table, rest, grid)).dropna(subset=x), "line", _MOST_LINES
        )
        figure = plots.curves(shown, x, y, "line" if rest else None, "panel", ylabel=y)
    else:
        rows = table.assign(row=_label(table, own or grid, grid), point=_label(table, grid, grid))
        shown = _first(_first(rows, "row", _MOST_ROWS), "point", _MOST_LINES)
        figure = plots.dots(shown, "row", y, "point" if own and grid else None, "panel", xlabel=y)
    return figure, "Some results are only in the CSV." * (len(shown) < len(table))


def save_sweep(joined: pd.DataFrame, grid: list[str], data: str, folder: Path, venue: str) -> None:
    """Write `sweep.csv` and its figure. A sweep over seeds also gets `seeds.csv`, to plot."""
    if joined.empty:
        export.write_csv(joined, folder / "sweep.csv")
        return
    table, y, spread = joined, _value(joined, grid), ""
    if y is None:
        table, y = joined.groupby(grid).size().reset_index(name="rows"), "rows"
    if seed := next((name for name in ("seed", "set_seed") if name in grid), None):
        spread = f"The mean over {table[seed].nunique()} seeds, and the range."
        table, y = over_seeds(table, grid, seed, y), "mean"
        grid = [name for name in grid if name != seed]
        export.write_csv(table, folder / "seeds.csv")
    figure, note = plot_sweep(table, grid, y)
    words = caption(data, joined, f"{spread} {note}".strip())
    export.save_figure(figure, folder / "sweep", joined, words, venue)
