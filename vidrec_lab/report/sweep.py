"""A first look at any notebook's table over a grid of settings."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from pandas.api.types import is_numeric_dtype

from vidrec_lab.report import export, plots, scores
from vidrec_lab.report.captions import caption
from vidrec_lab.report.record import write_csv
from vidrec_lab.report.scores import MEASURED_BY, plain

_MOST_LINES, _MOST_ROWS = 12, 40


def _keys(table: pd.DataFrame, grid: list[str], value: str) -> tuple[list[str], list[str]]:
    """The columns that say how a row was measured, and those that tell a point's rows apart."""
    measured = [name for name in MEASURED_BY if name in table and name != value]
    own = scores.naming_columns(table, [*grid, *measured], value)
    return measured, own or list(table.columns.intersection(["method"]))


def over_seeds(joined: pd.DataFrame, grid: list[str], seed: str, value: str) -> pd.DataFrame:
    """The `mean` of `value` over the column `seed`, its `sd`, and its range from `low` to `high`.

    >>> rows = pd.DataFrame({"seed": [0, 1], "metric": "P", "mean": [0.2, 0.4]})
    >>> over_seeds(rows, ["seed"], "seed", "mean").round(2).to_dict("records")
    [{'metric': 'P', 'mean': 0.3, 'sd': 0.14, 'low': 0.2, 'high': 0.4, 'seeds': 2}]
    """
    measured, own = _keys(joined, grid, value)
    keys = [name for name in (*grid, *own, *measured) if name != seed]
    groups = joined.groupby(keys or (lambda _: 0), sort=False, dropna=False)
    spread = groups[value].agg(mean="mean", sd="std", low="min", high="max", seeds="count")
    if "judged" in joined and "judged" not in keys:
        spread["judged"] = groups["judged"].mean()
    return spread.reset_index(drop=not keys)


def plot_sweep(joined: pd.DataFrame, grid: list[str], y: str) -> tuple[Figure, str]:
    """`y` by grid point, with a panel for each metric and data set; and a note for its caption."""
    table = scores.at_usual_cutoff(scores.telling(joined))
    table = table if y == "mean" else table.drop(columns=["low", "high"], errors="ignore")
    (_, own), grid = _keys(table, grid, y), [name for name in grid if name != "data"]

    def first(rows: pd.DataFrame, most: int, name: str, columns: list[str]) -> pd.DataFrame:
        """The rows with one of the first few labels that `columns` give, in the column `name`."""
        words = [
            ", ".join(
                v if k in own and isinstance(v, str) else f"{k}={plain(v)}"
                for k, v in row.items()
                if k in columns and plain(v)
            )
            for row in rows.to_dict("records")
        ]
        rows = rows.assign(**{name: words})
        return rows[rows[name].isin(rows[name].unique()[:most])]

    varied = [c for c in (*own, *grid) if table[c].nunique(dropna=False) > 1]
    numbers = [c for c in varied if is_numeric_dtype(table[c]) and table[c].nunique() > 1]
    if x := max(numbers, key=lambda column: table[column].nunique(), default=None):
        rest = [column for column in varied if column != x]
        shown = first(table.dropna(subset=x), _MOST_LINES, "line", rest)
        figure = plots.curves(shown, x, y, "line" if rest else None, ylabel=y)
    else:
        shown = first(first(table, _MOST_ROWS, "row", own or grid), _MOST_LINES, "point", grid)
        figure = plots.dots(shown, "row", y, "point" if own and grid else None, xlabel=y)
    return figure, "Some results are only in the CSV." * (len(shown) < len(table))


def save_sweep(joined: pd.DataFrame, grid: list[str], data: str, folder: Path, venue: str) -> None:
    """Write `sweep.csv` and its figure. A sweep over seeds also gets `seeds.csv`, to plot."""
    if joined.empty:
        write_csv(joined, folder / "sweep.csv")
        return
    numbers = list(joined.select_dtypes("number").columns.drop(grid, errors="ignore"))
    table = joined if numbers else joined.groupby(grid).size().reset_index(name="rows")
    y, spread = "mean" if "mean" in numbers else (numbers or ["rows"])[-1], ""
    if seed := next((name for name in ("seed", "set_seed") if name in grid), None):
        spread = f"The mean over {table[seed].nunique()} seeds, and the range."
        table, y = over_seeds(table, grid, seed, y), "mean"
        grid = [name for name in grid if name != seed]
        write_csv(table, folder / "seeds.csv")
    figure, note = plot_sweep(table, grid, y)
    words = caption(data, joined, f"{spread} {note}".strip())
    export.save_figure(figure, folder / "sweep", joined, words, venue)
