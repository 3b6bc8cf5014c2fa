"""Collections of a chosen length, for measuring cost."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints, offsets_of
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import Origin, conform
from vidrec_lab.fast.series import Series
from vidrec_lab.recommenders.series import series_of
from vidrec_lab.support.cache import cached, digest
from vidrec_lab.support.errors import InputError, Unsupported
from vidrec_lab.support.parallel import progress

# The paper's scale: about 3,000 clips of at most 10 minutes, and a million comments, in 200 hours.
VIDEOS_PER_HOUR, COMMENTS_PER_HOUR, LONGEST_SECONDS = 15, 5_000, 600
MAX_HOURS = 20_000
_QUERY_SHARE = 0.25  # of the source videos, kept for the queries alone


@dataclass(frozen=True)
class Sized:
    """A collection's users and signatures, and the rows to query it with."""

    videos: Collection
    series: Series
    queries: Ints
    grown: bool = False  # spliced from a shorter collection, with made-up commenters

    @property
    def hours(self) -> float:
        return float(self.videos.videos["duration"].sum() / 3600)

    def first(self, hours: float, seed: int = 0) -> "Sized":
        """The queries, and a seeded part of the rest; a shorter part lies within a longer one."""
        others = np.setdiff1d(np.arange(len(self.videos)), self.queries)
        order = np.concatenate([self.queries, np.random.default_rng(seed).permutation(others)])
        elapsed = np.cumsum(self.videos.videos["duration"].fillna(0).to_numpy()[order])
        enough = int(np.searchsorted(elapsed, hours * 3600))
        rows = np.sort(order[: max(enough, len(self.queries)) + 1])
        if len(rows) == len(self.videos):
            return self
        queries = np.searchsorted(rows, self.queries)
        return Sized(self.videos.subset(rows), self.series.subset(rows), queries, self.grown)


def at_size(videos: Collection, hours: float, queries: int = 10, seed: int = 0) -> Sized:
    """`hours` of the collection if it has that much media and has commenters, else a grown one."""
    if not 0 < hours <= MAX_HOURS or queries < 1:
        raise InputError(f"hours must lie above 0 and up to {MAX_HOURS:,}, with one query or more")
    # A known copy would bring a query's shots back into the pool.
    copies = videos.judged.loc[videos.judged["kind"] == "copies", "video"]
    playable = videos.subset(videos.rows(videos.playable.index.difference(copies)))
    series = series_of(playable)
    if len(usable := np.flatnonzero(series.lengths)) < 2:
        raise Unsupported(f"{videos.name} has fewer than two videos with signatures")
    whole = Sized(playable, series, np.random.default_rng(seed).permutation(usable)[:queries])
    if whole.hours >= hours and playable.has("commenters"):
        return whole.first(hours, seed)
    return grow(whole.series, videos.name, hours, queries, seed)


def grow(source: Series, name: str, hours: float, queries: int = 10, seed: int = 0) -> Sized:
    """Videos spliced from the source's shots, with made-up commenters. Its origin is mixed.

    The queries are spliced from shots that no other video uses.
    """
    count = max(round(hours * VIDEOS_PER_HOUR), queries + 2)
    rng = np.random.default_rng(seed)
    seconds = np.clip(rng.gamma(3, 1, count) / 3 * hours * 3600 / count, 2, None)
    for _ in range(8):
        seconds = np.clip(seconds * hours * 3600 / seconds.sum(), 2, LONGEST_SECONDS)
    lengths = np.rint(seconds).astype(np.int64)
    key = source.key and digest(source.key, float(hours), queries, seed)
    spliced = cached("grown", key, lambda: _splice(source, lengths, queries, seed))
    videos = commented(lengths, round(hours * COMMENTS_PER_HOUR), f"{name}, grown", "mixed", seed)
    return Sized(videos, Series(**spliced, key=key), np.arange(queries), grown=True)


def commented(
    seconds: Array, comments: int, name: str, origin: Origin = "synthetic", seed: int = 0
) -> Collection:
    """Videos of these lengths, with made-up comments that are heavy-tailed on both sides."""
    rng, count = np.random.default_rng([seed, 2]), len(seconds)
    comments, appeal = max(comments, count), rng.lognormal(0, 1.2, count)
    activity = np.minimum(rng.zipf(2.2, comments), 300)
    activity = activity[: np.searchsorted(np.cumsum(activity), comments) + 1]
    user = rng.permutation(np.repeat(np.arange(len(activity)), activity)[:comments])
    video = np.repeat(np.arange(count), rng.multinomial(comments, appeal / appeal.sum()))
    ids = [f"g{row:07}" for row in range(count)]
    return Collection(
        name,
        origin,
        conform("videos", pd.DataFrame({"video_id": ids, "duration": seconds})),
        conform("users", pd.DataFrame(index=range(len(activity)))),
        conform("comments", pd.DataFrame({"video": video, "user": pd.factorize(user)[0]})),
    )


def _shots(source: Series, rows: Ints) -> list[Floats]:
    cuts = (np.flatnonzero(np.diff(source.shots[source.span(row)])) + 1 for row in rows)
    return [shot for row, at in zip(rows, cuts, strict=True) for shot in np.split(source[row], at)]


def _splice(source: Series, lengths: Ints, queries: int, seed: int) -> Arrays:
    rng = np.random.default_rng([seed, 1])
    usable = rng.permutation(np.flatnonzero(source.lengths))
    kept = max(1, int(_QUERY_SHARE * len(usable)))
    for_queries, for_others = _shots(source, usable[:kept]), _shots(source, usable[kept:])
    offsets = offsets_of(lengths)
    values = np.empty((offsets[-1], source.values.shape[1]), np.float32)
    shots, times = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    sizes = [np.array([len(shot) for shot in pool]) for pool in (for_others, for_queries)]
    for row, length in enumerate(progress(lengths, label="Growing the collection")):
        pool, size = (for_queries, sizes[1]) if row < queries else (for_others, sizes[0])
        drawn = rng.integers(len(pool), size=length)
        drawn = drawn[: np.searchsorted(np.cumsum(size[drawn]), length) + 1]
        shot = np.repeat(np.arange(len(drawn)), size[drawn])[:length]
        gain = rng.lognormal(0, 0.3, len(drawn)) * rng.choice([-1, 1], len(drawn))
        video = np.concatenate([pool[at] for at in drawn])[:length] * gain[shot, None]
        spread = 0.1 * np.abs(video).mean(axis=1, keepdims=True) + 0.05
        video += spread * rng.standard_normal(video.shape, np.float32)
        span = slice(offsets[row], offsets[row + 1])
        values[span], shots[span], times[span] = np.sort(video, axis=1), shot, np.arange(length)
    return {"values": values, "offsets": offsets, "times": times, "shots": shots}
