"""A first look at any notebook's table over a grid of settings."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pandas.api.types import is_numeric_dtype

from vidrec_lab.report import plots

_MOST_PANELS, _MOST_LINES = 6, 12


def _label(table: pd.DataFrame, columns: list[str], named: list[str]) -> pd.Series:
    parts = (
        (f"{column}=" if column in named or is_numeric_dtype(table[column]) else "")
        + table[column].astype(str).fillna("-")
        for column in columns
    )
    labels = pd.concat([pd.Series("", table.index), *parts], axis=1).agg(" ".join, axis=1)
    return labels.str.strip()


def _first(table: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    return table[table[column].isin(table[column].unique()[:most])]


def plot_sweep(joined: pd.DataFrame, grid: list[str]) -> Figure:
    """The table's `mean`, or its last number, by grid point. Only the first few series fit."""
    numbers = list(joined.select_dtypes("number").columns.drop(grid, errors="ignore"))
    if not numbers:
        joined, numbers = joined.groupby(grid).size().reset_index(name="rows"), ["rows"]
    y = "mean" if "mean" in numbers else numbers[-1]
    table = joined[joined["cutoff"] == 10] if 10 in set(joined.get("cutoff", ())) else joined
    if y != "mean":
        table = table.drop(columns=["low", "high"], errors="ignore")
    # The columns that tell one point's rows apart: its words, and the settings before `mean`.
    before = table.columns[: table.columns.get_loc(y)] if y == "mean" else table.columns[:0]
    own = [c for c in table.columns.drop([*grid, y]) if c in before or c not in numbers]
    varying = [c for c in own if table.groupby(grid)[c].nunique(dropna=False).max() > 1]
    panel = [
        c
        for c in ("metric", "cutoff", "judgments")
        if c in table and (c in varying or c == "metric")
    ]
    keys = [c for c in varying if c not in panel]
    axes = [c for c in [*keys, *grid] if is_numeric_dtype(table[c]) and table[c].nunique() > 1]
    x = max(axes, key=lambda column: table[column].nunique(), default=None)
    table = table.assign(panel=_label(table, panel, []))
    table = _first(table if x is None else table.dropna(subset=x), "panel", _MOST_PANELS)
    if x is None:
        table = table.assign(row=_label(table, keys, []), point=_label(table, grid, grid))
        table = _first(_first(table, "row", 2 * _MOST_LINES), "point", _MOST_LINES)
        return plots.dots(table, "row", y, "point", "panel", xlabel=y)
    rest = [c for c in [*grid, *keys] if c != x and table[c].nunique(dropna=False) > 1]
    table = _first(table.assign(line=_label(table, rest, grid)), "line", _MOST_LINES)
    table = table[np.isfinite(table[x].astype(float))]
    return plots.curves(table, x, y, "line" if rest else None, "panel", ylabel=y)
