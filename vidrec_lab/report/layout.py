"""Shape a tidy table for a reader: scores side by side, and no larger than one float."""

from dataclasses import dataclass, replace
from itertools import groupby

import pandas as pd

from vidrec_lab.evaluation.compare import Comparison, marked_means
from vidrec_lab.report import scores
from vidrec_lab.report.scores import MEASURED_BY, metric_label, plain

# In characters and lines of small type, on a page 7 by 9 inches that also holds a caption.
PAGE_WIDTH, COLUMN_WIDTH, _COLUMN_GAP, PAGE_LINES = 104, 48, 2.6, 46
_PROSE = 40  # a longer cell is a sentence


@dataclass(frozen=True)
class Column:
    header: tuple[str, ...]  # a line for each level; upper levels span columns
    cells: list[str]
    numeric: bool
    bold: frozenset[int] = frozenset()

    @property
    def width(self) -> int:
        """The longest cell, or the longest word of the header, which may break."""
        return max(map(len, ["x", *self.cells, *self.header[-1].split()]))


@dataclass(frozen=True)
class Sheet:
    """A table as it is printed."""

    columns: list[Column]
    notes: tuple[str, ...] = ()  # sentences for the caption

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def spans(self) -> list[list[tuple[str, list[Column]]]]:
        """For each upper line of the header, its headings, each with the columns under it."""
        lines = []
        for depth in range(1, len(self.columns[0].header)):
            runs = groupby(self.columns, lambda column: column.header[:depth])  # noqa: B023
            lines.append([(key[-1], list(under)) for key, under in runs])
        return lines

    @property
    def width(self) -> float:
        lines = self.spans() or [[("", self.columns)]]
        return max(
            sum(
                max(len(name) + _COLUMN_GAP, sum(c.width + _COLUMN_GAP for c in under))
                for name, under in line
            )
            for line in lines
        )


def _text(cell: object) -> str:
    if isinstance(cell, float) and not pd.isna(cell):
        return f"{cell:,.0f}" if 1000 <= abs(cell) < 1e12 else f"{cell:.4g}"
    return " ".join(plain(cell).split())


def _as_they_are(table: pd.DataFrame, levels: int = 1) -> list[Column]:
    above, numeric = ("",) * (levels - 1), pd.api.types.is_numeric_dtype
    return [
        Column((*above, str(name).replace("_", " ")), list(map(_text, values)), numeric(values))
        for name, values in table.items()
    ]


def _means(header: tuple[str, ...], rows: pd.DataFrame, length: int) -> Column:
    """One column of scores. `rows` has their places as its index."""
    digits = 4 if rows["mean"].abs().max() < 0.1 else 3
    means, arrows = (
        rows["mean"].round(digits).dropna(),
        marked_means(rows).str.extract("([▲▼]?)$")[0],
    )
    cells = {at: f"{mean:.{digits}f}{arrows[at]}" for at, mean in means.items()}
    of_quality = means.nunique() > 1 and ("queries" in rows or "cutoff" in rows)
    best = means.index[means == means.max()] if of_quality else ()
    return Column(
        header, [cells.get(at, "\N{EN DASH}") for at in range(length)], True, frozenset(best)
    )


def _across(table: pd.DataFrame, keys: list[str], by: list[str]) -> Sheet:
    """A row for each value of `keys`, and a column of means for each value of `by`."""
    table = table.set_axis(table.groupby(keys, sort=False, dropna=False).ngroup().to_numpy())
    left, upper = (
        table.loc[~table.index.duplicated(), keys],
        [c for c in by if c in ("data", "judgments")],
    )
    columns = _as_they_are(left, len(upper) + 1)
    for above, block in table.groupby(upper, sort=False, dropna=False) if upper else [((), table)]:
        block = block.assign(cutoff=block.get("cutoff", 0)) if "queries" in block else block
        measures = block.groupby(
            [c for c in ("metric", "cutoff") if c in block], sort=False, dropna=False
        )
        means = [
            _means((*map(plain, above), metric_label(*key)), rows, len(left))
            for key, rows in measures
        ]
        # Where lists are not wholly judged, a mean says little without the share that is.
        shares = scores.at_usual_cutoff(block).get("judged", pd.Series()).groupby(level=0).min()
        if shares.lt(1).any():
            cells = shares.reindex(range(len(left))).map("{:.0%}".format, "ignore").fillna("")
            columns.append(Column((*map(plain, above), "judged"), list(cells), True))
        columns += means
    notes = ["The highest values are in bold."] * any(column.bold for column in columns)
    if "p_holm" in table and table["p_holm"].notna().any():
        baselines = " or ".join(map(str, table.get("baseline", pd.Series()).dropna().unique()))
        notes.append(f"{Comparison(table, baselines or 'the baseline').legend}.")
    return Sheet(columns, tuple(notes))


def sheet(table: pd.DataFrame, width: float = PAGE_WIDTH) -> Sheet:
    """Scores get a column for each metric, at one cut-off if all of them exceed `width`.

    Any other table is printed as it is.
    """
    if len(table) and {"metric", "mean"} <= set(table):
        rows = scores.telling(table)
        by = [name for name in ("data", *MEASURED_BY) if name in rows]
        keys = scores.naming_columns(rows, by) or list(rows.columns.intersection(["method"]))
        if keys and not rows.duplicated([*keys, *by]).any():
            by = [name for name in by if name != "judgments" or rows[name].nunique() > 1]
            usual, full = scores.at_usual_cutoff(rows), _across(rows, keys, by)
            if full.width <= width or len(usual) == len(rows):
                return full
            short = _across(usual, keys, by)
            return replace(short, notes=(*short.notes, "The CSV has the other cut-offs."))
    return Sheet(_as_they_are(table if len(table.columns) else pd.DataFrame({"no rows": []})))


def one_float(table: pd.DataFrame, width: float = PAGE_WIDTH, lines: int = PAGE_LINES) -> Sheet:
    """As much of a table as fits one page. Its notes say what was left out."""
    whole = sheet(table if "mean" in table else table.head(lines + 1), width)
    length = len(whole) if "mean" in table else len(table)
    columns, left_out = [replace(c, cells=c.cells[:lines]) for c in whole.columns], []
    while len(columns) > 1 and Sheet(columns).width > width:
        # Prose goes first, and then the last columns.
        widest = max(range(1, len(columns)), key=lambda at: columns[at].width)
        spare = columns.pop(widest if columns[widest].width > _PROSE else -1)
        left_out.append(" ".join(filter(None, spare.header)))
    named = ", ".join(left_out[::-1]) if len(left_out) < 6 else f"{len(left_out)} more columns"
    notes = [f"The CSV also has {named}."] * bool(left_out)
    notes += [f"These are the first {lines} of {length:,} rows."] * (length > lines)
    return Sheet(columns, (*whole.notes, *notes))
