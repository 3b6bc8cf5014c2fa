"""Named sets of vectors: one for each video, or a series of them for each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vidrec_lab.collection.schema import SIGNALS, among
from vidrec_lab.support.errors import InputError

FEATURES = "features"  # the set that `features.csv` gives
LARGEST = 1e100  # far below where a vector's squared length overflows
# A name is also part of a file's name, on systems that ignore letter case too.
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


@dataclass(frozen=True)
class VectorSet:
    """Numbers indexed by video id. In a series, an id repeats for each of its video's rows.

    `note` says how the set was made. `origin` is "embed" if the kit made it from pictures or
    words, and "independent" if the user declared that no comment went into it.
    """

    table: pd.DataFrame
    note: str = ""
    origin: Literal["embed", "independent", "unknown"] = "unknown"
    is_series: bool = False

    @classmethod
    def own(cls, table: pd.DataFrame, note: str = "", independent: bool = False) -> "VectorSet":
        """A user's vectors."""
        return cls(table, note, "independent" if independent else "unknown")

    def of(self, ids: pd.Index) -> "VectorSet":
        """The rows of these videos."""
        return replace(self, table=self.table[among(self.table.index, ids)])


def series_table(arrays: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """One table of each video's array, which has the shape (rows, dimensions)."""
    found = {}
    for video, array in arrays.items():
        try:
            found[video] = np.asarray(array)
        except ValueError:  # Its rows differ in length.
            found[video] = np.asarray(array, object)
    first = next(iter(found.values()), np.empty((0, 0)))
    for video, array in found.items():
        if array.ndim != 2 or array.shape[1:] != first.shape[1:]:
            raise InputError(
                f"the series of {video!r} has the shape {array.shape}; each needs the shape"
                " (rows, dimensions), with the same dimensions for all videos"
            )
    ids = pd.Index(list(found)).repeat([len(array) for array in found.values()])
    return pd.DataFrame(np.concatenate([first[:0], *found.values()]), ids)


def check_name(name: str) -> None:
    """Refuse a name that cannot be stored, or that already means another signal."""
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name vectors; use up to 64 of a to z, 0 to 9, - and _")
    if name in (*SIGNALS, "auto"):
        raise InputError(f"{name!r} already names a signal; give the vectors another name")


def checked(name: str, given: VectorSet, ids: pd.Index) -> VectorSet:
    """The set as a collection keeps it: sorted by id, in floats, with text for column names."""
    check_name(name)
    table = given.table.set_axis(given.table.index.astype(str).rename("video_id"))
    table = table.rename(columns=str)
    if table.empty or table.columns.has_duplicates:
        raise InputError(f"the vectors {name!r} need rows, and columns with distinct names")
    try:
        table = table if (table.dtypes == np.float32).all() else table.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the vectors {name!r} are not all numbers: {error}") from error
    largest = np.abs(table.to_numpy()).max(axis=1).astype(float)
    faults = {
        "is not a video of the collection": ~among(table.index, ids),
        "has two rows": table.index.duplicated() & (not given.is_series),
        "has a missing or huge number": ~(largest <= LARGEST),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"in the vectors {name!r}, {table.index[rows][0]!r} {fault}")
    table = table.sort_index(kind="stable")
    table.attrs = {}  # Parquet would keep them, and they may name local files.
    return replace(given, table=table)
