"""A user's table as cells of text, and messages that point at them."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from vidrec_lab.support.errors import DataWarning, InputError

# #NAME? and its kin in any language, and a long number rounded to 1.23457E+17 or 1e+05.
_SPOILED = r"#[^ #]+[?!]|#N/A|[0-9](?:[.,][0-9]+)?[Ee]\+[0-9]+"
# How programs keep a spreadsheet from taking an id for a number: ="007" and '007.
_GUARDED = r"""^(?:="(.*)"|['`]([0-9]+))$"""
_QUOTED = r"""'[^']*'|"[^"]*\""""
_LIST_OF_IDS = rf"\[(?:[ ,]*(?:[0-9]+|{_QUOTED}))+ *\]"
_LIST = r"\[.*\]|\{.*\}|c\(.*\)|\(['\"0-9].*\)|character\(0\)"  # in Python, JSON, SQL and R
_KEPT_DIGITS = 15  # by a spreadsheet, which shows zeros for the rest
_NO_VALUE = ["", "-", "--", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "<na>"]


def warn(message: str) -> None:
    """Say that part of the input was left out, or may have been misread."""
    warnings.warn(message, DataWarning, stacklevel=3)


def letters(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold())


def column_names(headers: Iterable[str], known: Sequence[str]) -> list[str]:
    """`Video ID` and `videoId` both give `video_id`, if that is one of the `known` names."""
    spelled = {letters(name): name for name in known}
    return [spelled.get(letters(cell), "_".join(cell.casefold().split())) for cell in headers]


@dataclass(frozen=True)
class Column:
    """Text cells, indexed by their row as a spreadsheet numbers it."""

    file: str
    name: str
    cells: pd.Series
    separator: str = ","

    def refuse(self, wrong: pd.Series, cause: str) -> None:
        """Raise an error that names the first of the `wrong` cells, if there is one."""
        if not wrong.any():
            return
        rows = wrong.index[wrong.to_numpy()]
        # A row's number repeats for each video of a history.
        cells = self.cells if self.cells.index.equals(wrong.index) else self.cells.loc[wrong.index]
        value, more = cells[wrong.to_numpy()].iloc[0][:60], len(rows) - 1
        also = f" (as in {more:,} more, up to row {rows[-1]})" if more else ""
        raise InputError(f"{self.file}, row {rows[0]}: {self.name} {value!r} {cause}{also}")

    def ids(self, optional: bool = False) -> pd.Series:
        """The cells less their guards, unless one is missing or a spreadsheet has spoiled it."""
        if not optional:
            self.refuse(self.cells == "", "is empty")
            totals = self.cells.tail(1).str.fullmatch("(Grand )?(Totals?|TOTALS?|Sum):?")
            self.refuse(totals, "seems to be a row of totals; delete it, or else move it up")
        spoiled = "is what a spreadsheet made of an id; restore it, and keep the column as text"
        self.refuse(self.cells.str.fullmatch(_SPOILED), spoiled)
        # That every long number ends in zeros is no chance, once there are enough of them.
        long = self.cells.str.fullmatch(f"[1-9][0-9]{{{_KEPT_DIGITS},}}")
        ends = self.cells[long].drop_duplicates().str.slice(_KEPT_DIGITS)
        if ends.str.fullmatch("0+").all() and ends.str.len().sum() >= 4:
            self.refuse(long, spoiled)
        self.refuse(self.cells.str.fullmatch(_LIST_OF_IDS), "is a list; give each id its own row")
        self.refuse(self.cells.str.contains(r"[\r\n]"), "spans lines; is a quote left open?")
        if self.cells.str.fullmatch(_GUARDED).any():
            return self.cells.str.replace(_GUARDED, r"\1\2", regex=True)
        return self.cells

    def filled(self) -> pd.Series:
        """The cells of a column of numbers or dates, without blanks and marks such as N/A."""
        blank = self.cells.str.lower().isin(_NO_VALUE)
        return self.cells[~blank] if blank.any() else self.cells

    def lists(self) -> pd.Series:
        """The cells with bars between their items, also where a program printed them as lists.

        >>> cells = pd.Series(["[27, 9]", "['a, b' 'c']", "A | B", "[]"])
        >>> Column("videos.csv", "tags", cells).lists().tolist()
        ['27|9', 'a, b|c', 'A|B', '']
        """
        nested = self.cells.str.match(r"""\[\s*[\[{(]|\{['"][^'"]*['"]: """)
        self.refuse(nested, "holds lists or records; write the names with | between them")

        def with_bars(printed: str) -> str:
            inside = printed.removeprefix("character(0)").removeprefix("c")[1:-1]
            items = re.findall(rf"{_QUOTED}|[0-9]+(?=[\s0-9]*$)|[^,\s][^,]*", inside)
            return "|".join(item.strip("'\" ") for item in items)

        printed = self.cells[self.cells.str.fullmatch(f"(?s:{_LIST})")]
        cells = self.cells.mask(self.cells.index.isin(printed.index), printed.map(with_bars))
        return cells.astype(str).str.replace(r"\s*\|\s*", "|", regex=True)


@dataclass(frozen=True)
class Sheet:
    """A file's cells as text, indexed by row number. A column that it lacks reads as empty."""

    file: str
    cells: pd.DataFrame
    separator: str
    unread: tuple[str, ...] = ()  # the headers of the columns that were not asked for
    aliased: tuple[str, ...] = ()  # the aliases that the header had

    def __getitem__(self, name: str) -> Column:
        cells = self.cells[name] if name in self else pd.Series("", self.cells.index, dtype=str)
        return Column(self.file, name, cells, self.separator)

    def __contains__(self, name: str) -> bool:
        return name in self.cells
