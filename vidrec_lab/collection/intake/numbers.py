"""Numbers with a decimal point or a decimal comma, and durations."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vidrec_lab.collection.intake.cells import Column

_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_SPACES = " '\u00a0\u202f\u2019"
_CLOCK = r"^(?:([0-9]+) days? )?(?:([0-9]+):)?([0-9]+):([0-5][0-9](?:\.[0-9]+)?)$"
_ISO_DURATION = r"^P(?:([0-9]+)D)?T?(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9]+(?:\.[0-9]+)?)S)?$"


def _read(text: pd.Series, decimal: str, whole: bool) -> pd.Series:
    """The numbers under one convention; NaN where a cell breaks it."""
    other = "," if decimal == "." else "."
    marks = f"[{other}{_SPACES}]"
    thousands = rf"[+-]?[1-9][0-9]{{0,2}}(?:{marks}[0-9]{{3}})+(?:[{decimal}][0-9]+)?"
    if (grouped := text.str.fullmatch(thousands)).any():
        text = text.mask(grouped, text.str.replace(marks, "", regex=True))
    if decimal == ",":
        text = text.mask(text.str.contains(".", regex=False)).str.replace(",", ".")
    values = text.where(text.str.fullmatch(_PLAIN)).astype("float64[pyarrow]").astype(float)
    return values.where(np.isfinite(values) & (values % 1 == 0 if whole else True))


def numbers(column: Column, whole: bool = False) -> pd.Series:
    """The column's numbers, NaN where it is blank. One convention must fit the whole column."""
    text = column.filled().str.replace("\u2212", "-")
    values = _read(text, ".", whole)
    # Where commas are decimal, spreadsheets separate cells by semicolons.
    suspect = whole or column.separator == ";" or text.str.contains(",", regex=False).any()
    if suspect or values.hasnans:
        with_comma = _read(text, ",", whole)
        if not values.hasnans and not with_comma.hasnans:
            cause = "may have a decimal or a thousands mark; write it as 1250 or 1.25"
            column.refuse(values != with_comma, cause)
        elif with_comma.count() > values.count():
            values = with_comma
    column.refuse(values.isna(), f"is not a {'whole ' * whole}number, written as the others are")
    return values.reindex(column.cells.index)


def counts(column: Column) -> pd.Series:
    """Whole numbers from 0 up."""
    values = numbers(column, whole=True)
    column.refuse(values < 0, "is negative; leave an unknown count empty")
    return values


def seconds(column: Column) -> pd.Series:
    """Durations given in seconds, as `3:25` or `1:03:25`, or as the Data API's `PT3M25S`."""
    parts = column.cells.str.extract(_CLOCK).fillna(column.cells.str.extract(_ISO_DURATION))
    spelled = parts.notna().any(axis=1)
    values = numbers(replace(column, cells=column.cells.mask(spelled, "")))
    column.refuse(values < 0, "is negative; leave an unknown duration empty")
    return values.mask(spelled, parts.astype(float).fillna(0) @ np.array([86_400, 3600, 60, 1]))
