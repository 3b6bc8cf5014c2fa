"""The signature series of a whole collection, laid end to end."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints, offsets_of, read_only
from vidrec_lab.support.cache import digest

Row = int | np.integer[Any]


@dataclass(frozen=True, eq=False)
class Series:
    """Video `row` owns the signatures from `offsets[row]` up to `offsets[row + 1]`."""

    values: Floats  # a signature a row
    offsets: Ints
    times: Floats  # when each signature's first keyframe shows, in seconds
    shots: Ints  # the shot within its video
    key: str | None  # for caching what is derived from these; None if nothing may be cached

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def span(self, row: Row) -> slice:
        return slice(self.offsets[row], self.offsets[row + 1])

    def __getitem__(self, row: Row) -> Floats:
        return self.values[self.span(row)]

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def videos(self) -> list[Floats]:
        """Each video's signatures, ready for a loop that must not spend its time on slicing."""
        return np.split(read_only(self.values), self.offsets[1:-1])

    @cached_property
    def sketches(self) -> Any:
        """The `Sketches` that bound kJ. They take an eighth of the signatures' memory."""
        from vidrec_lab.fast.sketch import sketches_of  # which imports Numba

        return sketches_of(read_only(self.values, np.float32), self.offsets)

    def subset(self, rows: Ints) -> "Series":
        """A copy that holds only the videos at `rows`, which ascend."""
        kept = np.repeat(np.isin(np.arange(len(self)), rows), self.lengths)
        offsets, key = offsets_of(self.lengths[rows]), self.key and digest(self.key, rows.tolist())
        return Series(self.values[kept], offsets, self.times[kept], self.shots[kept], key)
