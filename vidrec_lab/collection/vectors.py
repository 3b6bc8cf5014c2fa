"""Named sets of vectors: a table of numbers each, with a row for each video that has one."""

import re

import numpy as np
import pandas as pd

from vidrec_lab.collection.signals import BUILT_IN
from vidrec_lab.support.errors import InputError

FEATURES = "features"  # the set that `features.csv` gives
LARGEST = 1e100  # far below where a vector's squared length overflows
# A name is also part of a file's name, on systems that ignore letter case too.
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def check_name(name: str) -> None:
    """Refuse a name that cannot be stored, or that already means another signal."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a set of vectors; use at most 64 small letters, digits, - and _"
        )
    if name in (*BUILT_IN, "auto"):
        raise InputError(f"{name!r} already names a signal; give the vectors another name")


def checked(name: str, table: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """`table` as a collection keeps it: sorted by id, in floats, with text for column names."""
    check_name(name)
    table = table.set_axis(table.index.astype(str).rename("video_id")).rename(columns=str)
    if table.empty or table.columns.has_duplicates:
        raise InputError(f"the vectors {name!r} need rows, and columns with distinct names")
    try:
        table = table if (table.dtypes == np.float32).all() else table.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the vectors {name!r} are not all numbers: {error}") from error
    faults = {
        "is not a video of the collection": ~table.index.isin(ids),
        "has two rows": table.index.duplicated(),
        "has a missing or huge number": ~(
            table.abs().max(axis=1, skipna=False).astype(float) <= LARGEST
        ),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"in the vectors {name!r}, {table.index[rows][0]!r} {fault}")
    table = table.sort_index()
    table.attrs = {}  # Parquet would keep them, and they may name local files.
    return table
