"""The signature series of a whole collection, laid end to end and memory-mapped."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vidrec_lab.algorithms.arrays import Arrays, Floats, Ints, offsets_of
from vidrec_lab.algorithms.zhou import cuboids
from vidrec_lab.algorithms.zhou.emd import read_only
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media.extraction import features
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.fast.sketch import Sketches, sketches_of
from vidrec_lab.support.cache import cached, digest
from vidrec_lab.support.provenance import code_digest

Row = int | np.integer[Any]


@dataclass(frozen=True, eq=False)
class Series:
    """Video `row` owns the signatures from `offsets[row]` up to `offsets[row + 1]`."""

    values: Floats  # float32, a signature a row
    offsets: Ints
    times: Floats  # when each signature's first keyframe shows, in seconds
    shots: Ints  # the shot within its video
    key: str  # for caching what is derived from these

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
    def sketches(self) -> Sketches:
        """What the search bounds kJ with. They take an eighth of the signatures' memory."""
        return sketches_of(read_only(self.values), self.offsets)

    def subset(self, rows: Ints) -> "Series":
        """A copy that holds only the videos at `rows`, which ascend."""
        kept = np.repeat(np.isin(np.arange(len(self)), rows), self.lengths)
        offsets, key = offsets_of(self.lengths[rows]), digest(self.key, rows.tolist())
        return Series(self.values[kept], offsets, self.times[kept], self.shots[kept], key)


def series_of(
    videos: Collection,
    step: float = 1.0,
    q: int = 2,
    tolerance: float = 3.0,
    still: float = 0.0,
    normalise: bool = False,
) -> Series:
    """Every video's signatures, extracted if need be. A video without media has none.

    Signatures whose mean absolute change is below `still` grey levels are left out.
    `normalise` takes out the gain of the rest.
    """
    extractor = keyframes(step)

    def pack() -> Arrays:
        values = [np.empty((0, (q - 1) * cuboids.BLOCKS), np.float32)]
        times, shots = [np.empty(0, np.float32)], [np.empty(0, np.int32)]
        lengths = np.zeros(len(videos), np.int64)
        for row, found in enumerate(features(videos, extractor)):
            if found is None:
                continue
            starts = cuboids.gram_starts(found["shot"], q)
            signatures = cuboids.signatures(found["blocks"], starts, q, float(tolerance))
            moving = np.abs(signatures).mean(axis=1) >= still
            values.append(
                cuboids.normalised(signatures[moving]) if normalise else signatures[moving]
            )
            times.append(found["time"][starts[moving]].astype(np.float32))
            shots.append(found["shot"][starts[moving]])
            lengths[row] = moving.sum()
        parts: dict[str, list[Any]] = {"values": values, "times": times, "shots": shots}
        packed = {name: np.concatenate(arrays) for name, arrays in parts.items()}
        return packed | {"offsets": offsets_of(lengths)}

    def load() -> Series:
        # The indexes are cached under this key too, so it holds the code of the signatures.
        settings = q, float(tolerance), float(still), normalise
        key = digest(extractor.key(videos), settings, code_digest(pack))
        return Series(**cached("signatures", key, pack), key=key)

    return videos.memo(("series", step, q, tolerance, still, normalise), load)
