"""Dates and times in the spellings that people use, read as UTC."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vidrec_lab.collection.intake.cells import Column
from vidrec_lab.collection.schema import DATE, PRECISIONS

# From 1979 on, so that 202402131430 is not taken for milliseconds.
_EPOCH = r"(?:[0-9]{10}|[3-9][0-9]{8})(?:[0-9]{3}){0,3}(?:\.[0-9]+)?"
_ISO = r"(?:19|20)\d\d(?:\d{4}(?:T\d+Z?)?|-\d\d(?:-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-][\d:]+)?)?)?)?"
_CLOCK = (
    r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[AaPp]\.?[Mm]\.?)?"
    r"(?:\s*(?:Z|UTC|GMT))?(?:\s*[+-]\d\d:?\d\d)?"
)
_YEAR_LAST = r"^(\d{1,2})([/.-]) ?(\d{1,2})[/.-] ?(\d{4}|\d\d)$"
_YEAR_FIRST = r"\d{4}[/.-]\d{1,2}[/.-]\d{1,2}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_ADVICE = "write dates as 2024-02-01 or 2024-02-01 13:30:00"
_BATCH = 500_000


def times(column: Column) -> tuple[pd.Series, pd.Series]:
    """Each cell's time, and the precision that its spelling shows: exact, day, month or year."""
    text = column.filled()
    epoch, iso = text.str.fullmatch(_EPOCH), text.str.fullmatch(_ISO)
    found = np.full(len(text), np.datetime64("NaT", "ms"))
    found[epoch] = _from_epoch(text[epoch])
    found[iso] = _parse(text[iso], "ISO8601")
    if (other := ~epoch & ~iso).any():
        found[other] = _from_words(column, text[other])
    values = pd.Series(found, text.index)
    column.refuse(~values.between("1900", "2100"), f"is not a date; {_ADVICE}")
    days = text[~(epoch | text.str.contains(":|[0-9]T[0-9]"))]
    month = days.str.fullmatch(rf"[0-9]{{4}}-[0-9]{{2}}|{_MONTH}[ ,./-]+[0-9]{{4}}", case=False)
    names = pd.Series("exact", text.index, dtype=PRECISIONS)
    names.loc[days.index] = np.select([month, days.str.len() == 4], ["month", "year"], "day")
    return values.reindex(column.cells.index), names.reindex(column.cells.index)


def _from_epoch(text: pd.Series) -> np.ndarray:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size."""
    count = text.astype("float64[pyarrow]").to_numpy(float)
    to_milliseconds = np.select([count < 1e11, count < 1e14, count < 1e17], [1e3, 1, 1e-3], 1e-6)
    return (count * to_milliseconds).round().astype(np.int64).astype(DATE)


def _parse(text: pd.Series, form: str) -> np.ndarray:
    # pandas makes a Python string of each cell, so give it a batch at a time.
    batches = (text.iloc[start : start + _BATCH] for start in range(0, len(text) + 1, _BATCH))
    parsed = (pd.to_datetime(batch, format=form, utc=True, errors="coerce") for batch in batches)
    return np.concatenate([batch.dt.tz_localize(None).astype(DATE) for batch in parsed])


def _each_once(text: pd.Series, parse: Callable[[pd.Series], np.ndarray]) -> np.ndarray:
    codes, values = pd.factorize(text)
    return parse(pd.Series(values))[codes]


def _from_words(column: Column, text: pd.Series) -> np.ndarray:
    """Days and clock times are parsed apart: each has few distinct values in a long column."""
    text = text.str.replace("[\u00a0\u202f]", " ", regex=True)  # as locales write before AM and PM
    days = text.str.replace(f"T?{_CLOCK}", " ", regex=True).str.strip(" ,")
    found = pc.struct_field(pc.extract_regex(pa.array(text), f"(?P<clock>{_CLOCK})"), "clock")
    clocks = pd.Series(found, dtype=str).fillna("0:00")
    # dateutil gives GMT+02:00 the opposite sign, as POSIX does.
    clocks = "2000-01-01 " + clocks.str.replace(r"(?:UTC|GMT)\s*([+-])", r"\1", regex=True)
    since_midnight = _each_once(clocks, lambda c: _parse(c, "mixed")) - np.datetime64("2000-01-01")
    day_first = _day_comes_first(column, days)

    def spelled_out(day: str) -> str:
        if match := re.match(_YEAR_LAST, day):
            first, _, second, year = match.groups()
            year = year if len(year) == 4 else ("19" if int(year) > 68 else "20") + year
            return f"{year}-{second}-{first}" if day_first else f"{year}-{first}-{second}"
        named = re.search(_MONTH, day.lower()) and re.search(r"\d{4}|\d-[A-Za-z]+-\d\d$", day)
        return day if named or re.fullmatch(_YEAR_FIRST, day) else ""

    return _each_once(days, lambda d: _parse(d.map(spelled_out), "mixed")) + since_midnight


def _day_comes_first(column: Column, days: pd.Series) -> bool:
    """Whether 01/02/2024 is in February. The column must show it, or write 01.02.2024."""
    parts = days.drop_duplicates().str.extract(_YEAR_LAST).dropna()
    short = (parts[1] == "-") & (parts[3].str.len() == 2) & (parts[0].str.len() == 2)
    column.refuse(short, f"is ambiguous: the year may come first or last; {_ADVICE}")
    first, second = parts[0].astype(int), parts[2].astype(int)
    if (first > 12).any():
        column.refuse(second > 12, f"has the month first, and other rows the day; {_ADVICE}")
        return True
    if (second > 12).any():
        return False
    unsure = (first != second) & (parts[1] != ".")
    column.refuse(unsure, f"is ambiguous: the day or the month may come first; {_ADVICE}")
    return True
