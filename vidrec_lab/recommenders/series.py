"""From a collection to its videos' series of signatures."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints, offsets_of, read_only
from vidrec_lab.algorithms.zhou import cuboids
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import extraction
from vidrec_lab.collection.media.keyframes import Keyframes, keyframes, pictures
from vidrec_lab.fast.series import Series
from vidrec_lab.support.cache import cached, digest
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.provenance import package_digest
from vidrec_lab.support.stages import Function, checked, name_of

Described = tuple[Floats, Ints]  # signatures, and the keyframe at which each starts


def by_cuboids(
    frames: Keyframes, q: int, tolerance: float, still: float, normalise: bool
) -> Described:
    starts = cuboids.gram_starts(frames.shots, q)
    found = cuboids.signatures(frames.blocks, starts, q, tolerance)
    moving = np.abs(found).mean(axis=1) >= still
    return cuboids.normalised(found[moving]) if normalise else found[moving], starts[moving]


def by_function(frames: Keyframes, describe: Function) -> Described:
    """A user's signatures do not say when they show, so they are spread over the video."""
    found = describe(frames)
    if isinstance(found, list | np.ndarray) and np.shape(found[:1]) == (0,):
        found = np.empty((0, 0))
    values = np.array(checked("describe", describe, found, (None, None)))
    if not np.isfinite(values).all() or (len(values) and not values.size):
        raise InputError(f"describe={name_of(describe)} gave an infinite or empty signature")
    return values, np.arange(len(values)) * len(frames) // max(len(values), 1)


def keyframes_of(videos: Collection, step: float = 1.0) -> Iterator[Keyframes | None]:
    """Each video's keyframes, extracted if need be; None for a video without media."""
    extract_pictures = cache(lambda: extraction.extract(videos, pictures(step)))

    def read(media_digest: str) -> Array:
        extract_pictures()
        return extraction.stored(videos, pictures(step), media_digest)["pictures"]

    digests = videos.playable["digest"].reindex(videos.ids)
    for found, known in zip(extraction.features(videos, keyframes(step)), digests, strict=True):
        arrays = found and (found["blocks"], read_only(found["time"]), read_only(found["shot"]))
        yield Keyframes(*arrays, partial(read, known)) if arrays else None


def _packed(videos: Collection, step: float, how: Callable[[Keyframes], Described]) -> Arrays:
    found, lengths = [], np.zeros(len(videos), np.int64)
    for row, frames in enumerate(keyframes_of(videos, step)):
        if frames is not None:
            values, starts = how(frames)
            lengths[row] = len(values)
            found += [(values, frames.times[starts], frames.shots[starts])] * bool(len(values))
    if len(widths := sorted({values.shape[1] for values, _, _ in found})) > 1:
        raise InputError(f"describe gave rows of {widths[0]} and of {widths[1]} numbers")
    nothing = np.empty((0, cuboids.BLOCKS), np.float32), np.empty(0), np.empty(0, int)
    columns = map(np.concatenate, zip(*found, strict=True)) if found else nothing
    values, times, shots = map(read_only, columns)
    return {"values": values, "offsets": offsets_of(lengths), "times": times, "shots": shots}


def series_of(
    videos: Collection,
    step: float = 1.0,
    q: int = 2,
    tolerance: float = 3.0,
    still: float = 0.0,
    normalise: bool = False,
) -> Series:
    """Every video's cuboid signatures. The settings are those of `vl.Content`."""
    how = partial(by_cuboids, q=q, tolerance=tolerance, still=still, normalise=normalise)
    pack = partial(_packed, videos, step, how)
    if package_digest() is None:
        return Series(**pack(), key=None)
    key = digest(keyframes(step).key(videos), (q, float(tolerance), float(still), normalise))
    return videos.memo(key, lambda: Series(**cached("signatures", key, pack), key=key))


def described_series(videos: Collection, describe: Function, step: float = 1.0) -> Series:
    """Every video's signatures by a user's function of its keyframes.

    They are never cached: a function may read a global, a file or chance, which no key can follow.
    """
    return Series(**_packed(videos, step, partial(by_function, describe=describe)), key=None)


def stored_series(videos: Collection, name: str) -> Series:
    """A series that the collection holds. It has no times, so each is spread over its video."""
    table = videos.series[name]
    rows = videos.rows(table.index)
    lengths = np.bincount(rows, minlength=len(videos))
    offsets = offsets_of(lengths)
    places = np.arange(len(rows)) - offsets[rows]
    times = places / lengths[rows] * videos.videos["duration"].fillna(0).to_numpy()[rows]
    return Series(read_only(table.to_numpy()), offsets, times, places, None)
