"""Shape a tidy table so that it fits a paper's page."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd

from vidrec_lab.evaluation.compare import marked_means

# In characters and lines of small type, on a page 7 by 9 inches that also holds a caption.
PAGE_WIDTH, COLUMN_GAP, PAGE_LINES = 106, 2.6, 44
_MOST_KEYS = 3
_SETTINGS = ["k", "omega", "judgments", "content"]  # tables put these last, but they name a row


def metrics_across(table: pd.DataFrame) -> pd.DataFrame:
    """A column of means for each metric, where the table has a row for each at each cut-off."""
    if table.empty or not {"metric", "cutoff", "mean"} <= set(table):
        return table
    keys = table.columns[: table.columns.get_loc("mean")].union(
        table.columns.intersection(_SETTINGS), sort=False
    )
    if table.duplicated(list(keys)).any():
        return table
    keys = keys.drop("metric")
    row = table.groupby(list(keys), sort=False, dropna=False).ngroup()
    cells = table.assign(row=row, cell=marked_means(table))
    means = cells.pivot(index="row", columns="metric", values="cell")[table["metric"].unique()]
    return cells.drop_duplicates("row").set_index("row")[keys].join(means)


def without_constants(cells: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A table of text that is too wide, less the columns that never change; and those in words."""
    same = [name for name in cells if cells[name].nunique() == 1]
    if _fits(_longest(cells)) or len(cells) < 2 or len(same) == cells.shape[1]:
        return cells, ""
    said = [f"{name}: {cells[name].iloc[0]}" for name in same if cells[name].iloc[0]]
    return cells.drop(columns=same), f"In every row, {'; '.join(said)}." if said else ""


def _longest(cells: pd.DataFrame, words: bool = False) -> np.ndarray:
    """Each column's longest cell, or word. A header may always break."""

    def length(text: str, broken: bool) -> int:
        return max(map(len, text.split()), default=0) if broken else len(text)

    return np.array(
        [
            max([length(name, True), *(length(cell, words) for cell in cells[name])])
            for name in cells
        ]
    )


def _fits(widths: np.ndarray) -> bool:
    return bool((widths + COLUMN_GAP).sum() <= PAGE_WIDTH)


def _widths(cells: pd.DataFrame) -> np.ndarray:
    """The longest columns are narrowed first, and none below its longest word."""
    least, most = _longest(cells, words=True), _longest(cells)
    for cap in range(PAGE_WIDTH, 0, -1):
        if _fits(widths := np.clip(cap, least, most)):
            break
    return np.asarray(widths)


def pages(cells: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """Parts of a table of text that each fit a page, with their columns' widths in characters.

    A table that is cut between columns repeats its first few, which name the rows.
    """
    widths = _widths(cells)
    if not _fits(widths) and cells.shape[1] > _MOST_KEYS + 1:
        keys, rest = cells.columns[:_MOST_KEYS], cells.columns[_MOST_KEYS:]
        for half in rest[: len(rest) // 2], rest[len(rest) // 2 :]:
            yield from pages(cells[[*keys, *half]])
        return
    start = lines = 0
    for at, row in enumerate(cells.itertuples(index=False)):
        wrapped = map(textwrap.wrap, row, np.maximum(widths, 1))
        height = max([1, *map(len, wrapped)])
        if lines + height > PAGE_LINES and at > start:
            yield cells.iloc[start:at], widths
            start, lines = at, 0
        lines += height
    yield cells.iloc[start:], widths
