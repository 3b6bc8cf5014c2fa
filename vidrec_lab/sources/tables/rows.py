"""Rows that pandas would join or pad without a word."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import count

from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.support.errors import InputError

FILLER = ["", "```"]  # the second ends a table that was pasted from Markdown
_BREAK = "if a cell has a line break, put the cell in quotes"


def _records(
    lines: Iterable[str], name: str, first: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    """Each row's number and cells. A stray quote takes in every row up to the next one."""
    csv.field_size_limit(2**31 - 1)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for row in count(first):
        start = rows.line_num
        try:
            if (cells := next(rows, None)) is None:
                return
        except csv.Error:
            if (taken := rows.line_num - start - 1) > 0:
                raise InputError(
                    f"{name}, row {row}: a quote is left open, and takes in the next"
                    f' {taken:,} line(s); put the cell in quotes, and write its own as ""'
                ) from None
            continue
        if len(cells) > 1 or "".join(cells).strip() not in FILLER:
            yield row, cells


def check_rows(
    lines: Iterable[str], name: str, first: int, separator: str, width: int, least: int
) -> None:
    """Tell a row that leaves out its last, empty cells from the rest of a broken one.

    The header has `width` cells, and the first `least` of them hold the required columns.
    """
    before, prose, ids_have_spaces = 0, 0, False
    doubts: dict[str, int] = {}
    for row, cells in _records(lines, name, first, separator):
        spaced = bool(re.search(r"\S\s+\S", cells[0]))
        if len(cells) < least:
            raise InputError(
                f"{name}, row {row}: has too few cells between {separator!r}; {_BREAK}"
            )
        # A row that cannot continue the one above shows what the ids look like.
        if len(cells) >= width or not before or before + len(cells) - 1 > width:
            ids_have_spaces |= spaced
        elif spaced:
            prose = prose or row
        elif before < width == before + len(cells) - 1:
            doubts.setdefault(f"is short, and may be the end of the row above; {_BREAK}", row)
        # Tabs are rare in text, and many tools write them between cells without any quoting.
        if separator == "\t" and any(_holds_rows(cell, width) for cell in cells):
            doubts.setdefault('a quoted cell seems to hold whole rows; write a quote as ""', row)
        before = len(cells)
    if prose and not ids_have_spaces:
        raise InputError(
            f"{name}, row {prose}: is short, and starts with words; {_BREAK}."
            f" If it is a whole row, give it all {width} cells"
        )
    for doubt, row in doubts.items():
        warn(f"{name}, row {row}: {doubt}")


def _holds_rows(cell: str, width: int) -> bool:
    return 0 < cell.count("\t") == cell.count("\n") * (width - 1)
