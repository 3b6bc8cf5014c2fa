"""Shape a tidy table for a reader: scores side by side, and no larger than one float."""

import textwrap
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from vidrec_lab.evaluation.compare import Comparison, marked_means
from vidrec_lab.report import scores
from vidrec_lab.report.scores import MEASURED_BY, metric_label, plain

# In characters and lines of small type, on a page 7 by 9 inches that also holds a caption.
PAGE_WIDTH, COLUMN_WIDTH, COLUMN_GAP, PAGE_LINES = 104, 48, 2.6, 46
_GAP = "\N{EN DASH}"
_SHORT = 24  # a cell of so many characters is never broken
_NO_BEST = ("judged", "videos listed")  # more of these is not better


@dataclass(frozen=True)
class Sheet:
    """A table as it is printed. Every frame has a column for each of `headers`."""

    cells: pd.DataFrame  # text
    bold: pd.DataFrame
    headers: list[tuple[str, ...]]  # a line for each level; upper levels span columns
    numeric: list[bool]
    notes: tuple[str, ...] = ()  # sentences for the caption

    def keeping(self, columns: list[int], rows: int | None = None) -> "Sheet":
        def cut(frame: pd.DataFrame) -> pd.DataFrame:
            return frame.iloc[:rows, columns].set_axis(range(len(columns)), axis=1)

        headers, numeric = (
            [self.headers[at] for at in columns],
            [self.numeric[at] for at in columns],
        )
        return Sheet(cut(self.cells), cut(self.bold), headers, numeric, self.notes)

    def noting(self, note: str) -> "Sheet":
        return replace(self, notes=(*self.notes, note))

    def spans(self, level: int) -> list[tuple[str, int]]:
        """The headings of an upper level, each with the number of columns under it."""
        runs = groupby(self.headers, lambda header: header[: level + 1])
        return [(upper[-1], len(list(columns))) for upper, columns in runs]

    def lengths(self, broken: bool = False) -> np.ndarray:
        """Each column's longest cell, or with `broken` its longest word. A header may break."""
        found = []
        for at, header in enumerate(self.headers):
            words = " ".join([header[-1], *(self.cells[at] if broken else ())]).split()
            cells = self.cells[at]
            whole = cells[cells.str.len() <= _SHORT] if broken else [header[-1], *cells]
            shared = [
                len(name) / sum(other[: level + 1] == header[: level + 1] for other in self.headers)
                for level, name in enumerate(header[:-1])
            ]
            found.append(int(max([1, *map(len, words), *map(len, whole), *shared])))
        return np.array(found)

    def widths(self) -> np.ndarray:
        """The longest columns are narrowed first, and none below its longest word."""
        least, most = self.lengths(broken=True), self.lengths()
        for cap in range(PAGE_WIDTH, 0, -1):
            if span(widths := np.clip(cap, least, most)) <= PAGE_WIDTH:
                break
        return np.asarray(widths)

    def heights(self) -> np.ndarray:
        """The lines that each row takes."""
        widths = self.widths()
        rows = self.cells.head(PAGE_LINES + 1).itertuples(index=False)
        return np.array([max([1, *map(len, map(textwrap.wrap, row, widths))]) for row in rows])

    @property
    def fits(self) -> bool:
        return span(self.widths()) <= PAGE_WIDTH and self.heights().sum() <= PAGE_LINES


def span(widths: np.ndarray) -> float:
    return float((widths + COLUMN_GAP).sum())


def _text(cell: object) -> str:
    if isinstance(cell, float) and not pd.isna(cell):
        return f"{cell:,.0f}" if 1000 <= abs(cell) < 1e12 else f"{cell:.4g}"
    return " ".join(plain(cell).split())


def _as_it_is(table: pd.DataFrame) -> Sheet:
    cells = table.astype(object).map(_text).astype(str).set_axis(range(table.shape[1]), axis=1)
    cells = cells.reset_index(drop=True)
    headers: list[tuple[str, ...]] = [(str(name).replace("_", " "),) for name in table]
    numeric = [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]
    return Sheet(cells, pd.DataFrame(False, cells.index, cells.columns), headers, numeric)


def _with_judged_share(table: pd.DataFrame) -> pd.DataFrame:
    """The `judged` column as a metric of its own, first, wherever a list is not wholly judged."""
    if "judged" not in table or "judgments" not in table:
        return table
    partly = table.groupby("judgments")["judged"].transform("min") < 1
    rows = table[partly | table["judgments"].eq("ratings")].dropna(subset="judged")
    shares = rows.assign(metric="judged", mean=rows["judged"])
    shares = shares.drop(columns="p_holm", errors="ignore")
    keys = [name for name in table.columns[: table.columns.get_loc("mean")] if name != "judged"]
    keys += list(table.columns.intersection(["judgments", "data"]).difference(keys))
    return pd.concat([shares, table]).drop_duplicates(keys)[table.columns].reset_index(drop=True)


def _headers(table: pd.DataFrame, by: list[str]) -> list[tuple[str, ...]]:
    """The heading of each row's column: its data and judgments, then its metric."""
    upper = [name for name in by if name not in ("metric", "cutoff")]
    return [
        (
            *(plain(row[name]) for name in upper),
            metric_label(row["metric"], row["cutoff"] if "cutoff" in by else None),
        )
        for row in table.to_dict("records")
    ]


def _grouped(headers: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The distinct headers, with those under one heading together."""
    first: dict[tuple[str, ...], int] = {}
    places = {
        header: [first.setdefault(header[: depth + 1], len(first)) for depth in range(len(header))]
        for header in headers
    }
    return sorted(places, key=places.__getitem__)


def _printed(table: pd.DataFrame, column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Each mean as text, with a fourth decimal in a column of small values; and which are best."""
    small = table["mean"].abs().groupby(column).transform("max") < 0.1
    means = table["mean"].round(4).where(small, table["mean"].round(3))
    digits = means.map("{:.4f}".format).where(small, means.map("{:.3f}".format))
    digits = digits.mask(table["metric"] == "judged", means.map("{:.0%}".format))
    cells = (digits + marked_means(table).str.extract("([▲▼]?)$")[0]).where(means.notna(), _GAP)
    rivals = means.groupby([column, table.get("cutoff", column)], dropna=False)
    best = (means == rivals.transform("max")) & (rivals.transform("nunique") > 1)
    of_quality = "queries" in table or "cutoff" in table
    return cells, best & ~table["metric"].isin(_NO_BEST) & of_quality


def _across(table: pd.DataFrame, keys: list[str], by: list[str]) -> Sheet:
    """A row for each value of `keys`, and a column of means for each value of `by`."""
    table = table.reset_index(drop=True)
    headers = _grouped(named := _headers(table, by))
    row = table.groupby(keys, sort=False, dropna=False).ngroup()
    column = pd.Series(map(headers.index, named))
    cells, best = _printed(table, column)
    left = _as_it_is(table.loc[~row.duplicated(), keys])

    def spread(part: pd.DataFrame, values: pd.Series, gap: object) -> pd.DataFrame:
        right = values.set_axis(pd.MultiIndex.from_arrays([row, column])).unstack(fill_value=gap)
        return pd.concat([part, right], axis=1, ignore_index=True)

    notes = ["The best values are in bold."] * bool(best.any())
    if "p_holm" in table and table["p_holm"].notna().any():
        baselines = " or ".join(map(str, table.get("baseline", pd.Series()).dropna().unique()))
        notes.append(f"{Comparison(table, baselines or 'the baseline').legend}.")
    return Sheet(
        spread(left.cells, cells, _GAP),
        spread(left.bold, best, False),
        [("",) * (len(headers[0]) - 1) + header for header in left.headers] + headers,
        left.numeric + [True] * len(headers),
        tuple(notes),
    )


def sheets(table: pd.DataFrame) -> list[Sheet]:
    """The ways to print a table, from the fullest to the smallest.

    Scores get a column for each metric. Any other table is printed as it is.
    """
    if table.empty or not {"metric", "mean"} <= set(table):
        return [_as_it_is(table)]
    rows = scores.telling(table)
    by = [name for name in ("data", *MEASURED_BY) if name in rows]
    keys = scores.naming_columns(rows, by) or list(rows.columns.intersection(["method"]))
    if not keys or rows.duplicated([*keys, *by]).any():
        return [_as_it_is(table)]
    rows = _with_judged_share(rows).drop_duplicates([*keys, *by])
    if "judgments" in by and rows["judgments"].nunique() < 2:
        by.remove("judgments")
    found = [_across(rows, keys, by)]
    if len(usual := scores.at_usual_cutoff(rows)) < len(rows):
        down = [name for name in by if name != "cutoff"]
        found.append(_across(rows.sort_values("cutoff", kind="stable"), ["cutoff", *keys], down))
        found.append(_across(usual, keys, by).noting("The CSV has the other cut-offs."))
    return found


def _without_constants(sheet: Sheet) -> Sheet:
    same = [at for at in sheet.cells if sheet.cells[at].nunique() == 1]
    if len(sheet.headers[0]) > 1 or len(sheet.cells) < 2 or len(same) in (0, len(sheet.headers)):
        return sheet
    values = {sheet.headers[at][-1]: sheet.cells[at].iloc[0] for at in same}
    said = "; ".join(f"{name}: {value}" for name, value in values.items() if value)
    rest = sheet.keeping([at for at in sheet.cells if at not in same])
    return rest.noting(f"In every row, {said}.") if said else rest


def one_float(table: pd.DataFrame) -> Sheet:
    """The fullest form of a table that fits one page. Its notes say what was left out."""
    ways = sheets(table)
    if sheet := next((way for way in ways if way.fits), None):
        return sheet
    sheet, left_out = _without_constants(ways[-1]), []
    while len(sheet.headers) > 1:
        # Prose goes first, since it makes rows tall. Then the last columns go.
        too_wide = span(sheet.widths()) > PAGE_WIDTH
        wrapped = (sheet.lengths() > np.maximum(sheet.widths(), _SHORT))[1:]
        if wrapped.any() and not sheet.fits:
            spare = 1 + int(np.argmax(sheet.lengths()[1:]))
        elif too_wide:
            spare = len(sheet.headers) - 1
        else:
            break
        left_out.append(" ".join(filter(None, sheet.headers[spare])))
        sheet = sheet.keeping([at for at in sheet.cells if at != spare])
    if left_out:
        named = ", ".join(left_out[::-1]) if len(left_out) < 6 else f"{len(left_out)} more columns"
        sheet = sheet.noting(f"The CSV also has {named}.")
    if (rows := int((sheet.heights().cumsum() <= PAGE_LINES).sum())) < len(sheet.cells):
        note = f"These are the first {rows} of {len(sheet.cells):,} rows; the CSV has them all."
        sheet = sheet.keeping(list(sheet.cells), rows).noting(note)
    return sheet
