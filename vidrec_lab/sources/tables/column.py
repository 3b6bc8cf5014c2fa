"""One column of a user's table, and messages that point at its cells."""

from dataclasses import dataclass

import pandas as pd

from vidrec_lab.support.errors import InputError

# #NAME? and its kin in any language, and a long number rounded to 1.23457E+17 or 1e+05.
_SPOILED = r"#[^ #]+[?!]|#N/A|[0-9](?:[.,][0-9]+)?[Ee]\+[0-9]+"
# How programs keep a spreadsheet from taking an id for a number: ="007" and '007.
_GUARDED = r"""^(?:="(.*)"|['`]([0-9]+))$"""
_KEPT_DIGITS = 15  # by a spreadsheet, which shows zeros for the rest
_NO_VALUE = ["", "-", "--", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "<na>"]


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
        others = ", ".join(map(str, rows[1:6])) + (f" and {len(rows) - 6:,} more" * (len(rows) > 6))
        also = f" (also row {others})" if others else ""
        value = self.cells.loc[rows[:1]].iloc[0][:60]
        raise InputError(f"{self.file}, row {rows[0]}: {self.name} {value!r} {cause}{also}")

    def ids(self, optional: bool = False) -> pd.Series:
        """The cells less their guards, unless one is missing or a spreadsheet has spoiled it."""
        if not optional:
            self.refuse(self.cells == "", "is empty")
            totals = self.cells.tail(1).str.fullmatch("(Grand )?(Totals?|TOTALS?|Sum):?")
            self.refuse(
                totals, "seems to be a row of totals; delete it, or move it up if it is an id"
            )
        spoiled = "is what a spreadsheet made of an id; restore it, and keep the column as text"
        self.refuse(self.cells.str.fullmatch(_SPOILED), spoiled)
        # That every long number ends in zeros is no chance, once there are enough of them.
        long = self.cells.str.fullmatch(f"[1-9][0-9]{{{_KEPT_DIGITS},}}")
        ends = self.cells[long].drop_duplicates().str.slice(_KEPT_DIGITS)
        if ends.str.fullmatch("0+").all() and ends.str.len().sum() >= 4:
            self.refuse(long, spoiled)
        self.refuse(self.cells.str.contains(r"[\r\n]"), "spans lines; is a quote left open?")
        if self.cells.str.fullmatch(_GUARDED).any():
            return self.cells.str.replace(_GUARDED, r"\1\2", regex=True)
        return self.cells

    def filled(self) -> pd.Series:
        """The cells of a column of numbers or dates, without blanks and marks such as N/A."""
        blank = self.cells.str.lower().isin(_NO_VALUE)
        return self.cells[~blank] if blank.any() else self.cells
