"""Shape a tidy table for a reader: scores side by side, and no larger than one float."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from vidrec_lab.evaluation.compare import Comparison, marked_means
from vidrec_lab.report import scores
from vidrec_lab.report.scores import MEASURED_BY, metric_label, plain

# In characters and lines of small type, on a page 7 by 9 inches that also holds a caption.
PAGE_WIDTH, COLUMN_WIDTH, _COLUMN_GAP, PAGE_LINES = 104, 48, 2.6, 46


class Sheet(NamedTuple):
    cells: pd.DataFrame  # text; a column's name may have several lines
    labels: int  # how many of the first columns hold no scores
    notes: list[str]  # sentences for the caption


def widths(cells: pd.DataFrame) -> pd.Series:
    longest = {name: max(map(len, [*str(name).split("\n"), *cells[name]])) for name in cells}
    return pd.Series(longest, dtype=float) + _COLUMN_GAP


def _text(cell: object) -> str:
    if isinstance(cell, float) and not pd.isna(cell):
        return f"{cell:,.0f}" if 1000 <= abs(cell) < 1e12 else f"{cell:.4g}"
    return " ".join(plain(cell).split())


def _side_by_side(rows: pd.DataFrame, keys: list[str], above: Sequence[str]) -> Sheet:
    """A row for each value of `keys`, and a column for each metric under each value of `above`."""
    columns = [rows[name] for name in (*above, "metric")]
    rows = rows.assign(largest=rows["mean"].abs().groupby(columns).transform("max"))
    arrows = marked_means(rows).str.extract("([▲▼]?)$")[0]
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for row, arrow in zip(rows.to_dict("records"), arrows, strict=True):
        line = cells.setdefault(tuple(_text(row[key]) for key in keys), {})
        start = "".join(f"{row[name]}\n" for name in above)
        # Where lists are not wholly judged, a mean says little without the share that is.
        if row.get("judged", 1) < 1:
            line[start + metric_label("judged", row.get("cutoff"))] = f"{row['judged']:.0%}"
        digits = 4 if row["largest"] < 0.1 else 3
        mean = "" if pd.isna(row["mean"]) else f"{row['mean']:.{digits}f}{arrow}"
        line[start + metric_label(row["metric"], row.get("cutoff"))] = mean
    table = pd.DataFrame(list(cells), columns=keys).join(pd.DataFrame(cells.values()).fillna(""))
    baselines = " or ".join(map(str, rows.get("baseline", pd.Series()).dropna().unique()))
    return Sheet(table, len(keys), [f"{Comparison(rows, baselines).legend}."] if baselines else [])


def sheet(table: pd.DataFrame, width: float = PAGE_WIDTH) -> Sheet:
    """Scores get a column for each metric, at one cut-off if all of them exceed `width`.

    Any other table is printed as it is.
    """
    if len(table) and {"metric", "mean"} <= set(table):
        rows = scores.telling(table)
        by = [name for name in ("data", *MEASURED_BY) if name in rows]
        keys = scores.naming_columns(rows, by) or list(rows.columns.intersection(["method"]))
        if keys and not rows.duplicated([*keys, *by]).any():
            above = [
                name for name in ("data", "judgments") if name in by and rows[name].nunique() > 1
            ]
            usual, full = scores.at_usual_cutoff(rows), _side_by_side(rows, keys, above)
            if widths(full.cells).sum() <= width or len(usual) == len(rows):
                return full
            short = _side_by_side(usual, keys, above)
            return short._replace(notes=[*short.notes, "The CSV has the other cut-offs."])
    cells = (
        table.astype(object).map(_text).rename(columns=lambda name: str(name).replace("_", "\n"))
    )
    return Sheet(cells, cells.shape[1], [])


def one_float(table: pd.DataFrame, width: float = PAGE_WIDTH, lines: int = PAGE_LINES) -> Sheet:
    """The rows and columns of a table that fit one page. Its notes say what was left out."""
    whole, labels, notes = sheet(table if "mean" in table else table.head(lines + 1), width)
    taken = widths(cells := whole.head(lines))
    if taken.sum() > width:  # Prose goes first, and then the last columns.
        taken = taken[taken < width / 2]
        cells = cells[taken.index[taken.cumsum() <= width]]
        notes.append(f"The CSV has {whole.shape[1] - cells.shape[1]} more columns.")
    notes += [f"These are the first {lines} rows; the CSV has them all."] * (len(whole) > lines)
    return Sheet(cells, len(cells.columns.intersection(whole.columns[:labels])), notes)
