"""Fit and score once a part that several methods have in common.

A method that is built of others names their fields in `parts`, as `Fusion` does.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import Ranker, Recommender
from vidrec_lab.support.own_code import key_of


def _key(method: Any) -> Any:
    """Equal settings are one method. A user's method need not be hashable."""
    try:
        hash(method)
    except TypeError:
        return id(method)
    # A stage is the same function after a global that it reads has changed.
    values = [getattr(method, one.name) for one in fields(method)] if is_dataclass(method) else []
    stages = (*map(key_of, filter(callable, values)), *map(_key, _parts(method).values()))
    return type(method), method, stages  # named tuples of two classes can be equal


def _parts(method: Any) -> dict[str, Recommender]:
    names = getattr(type(method), "parts", ())
    if not is_dataclass(method) or "parts" in {one.name for one in fields(method)}:
        return {}  # a user's method may have a setting of that name
    return {name: getattr(method, name) for name in names}


def _keys_within(method: Recommender) -> Iterator[Hashable]:
    yield _key(method)
    for part in _parts(method).values():
        yield from _keys_within(part)


class _Remembering:
    """A ranker that keeps its scores for the last few batches of queries."""

    def __init__(self, ranker: Ranker, batches: int) -> None:
        @lru_cache(batches)
        def scores(queries: tuple[int, ...]) -> Floats:
            # A copy, since the ranker may write to its array again, and its users must not.
            found = np.array(ranker.scores(np.array(queries, dtype=np.int64)), dtype=float)
            found.flags.writeable = False
            return found

        self.original, self._scores, self._lock = ranker, scores, Lock()

    def scores(self, queries: Ints) -> Floats:
        with self._lock:  # threads that ask for one query at once wait for one scan
            return self._scores(tuple(queries.tolist()))

    def __getattr__(self, name: str) -> Any:
        # Such a search costs more than sorting the scores that are already here.
        if name == "top" and getattr(self.original, "search_is_costly", False):
            raise AttributeError(name)
        return getattr(self.original, name)


@dataclass(frozen=True, eq=False)
class _Remembered:
    """Stands in for a part, and hands out its one fit."""

    method: Recommender
    memory: "Memory"

    def fit(self, videos: Collection) -> Ranker:
        known = self.memory.holds(videos)
        return self.memory.ranker(self.method) if known else self.method.fit(videos)


@dataclass
class _Fit:
    method: Recommender | None = None  # holding it keeps its id from passing to another
    ranker: _Remembering | None = None
    lock: Lock = field(default_factory=Lock)


class Memory:
    """Fits and recent scores that outlast one call of `run`, as an interactive page needs them.

    It keeps the last `fits` fitted methods and parts, each with its scores for the last `batches`
    batches of queries. With `only`, it keeps just those methods and parts. Threads may share it.
    """

    def __init__(
        self, videos: Collection, fits: int = 32, batches: int = 64, only: set[Any] | None = None
    ) -> None:
        self._videos, self._batches, self._only = videos.blind, batches, only
        self._place, self._lock = lru_cache(fits)(lambda _key: _Fit()), Lock()

    def holds(self, videos: Collection) -> bool:
        """Whether the fits are of this collection."""
        return videos.blind is self._videos

    def ranker(self, method: Recommender) -> Ranker:
        """The method, fitted on the collection without its categories and judgments."""
        key = _key(method)
        if self._only is not None and key not in self._only:
            return self._fit(method)
        with self._lock:
            fit = self._place(key)
            fit.method = method
        with fit.lock:  # a slow fit holds up only the threads that need it
            fit.ranker = fit.ranker or _Remembering(self._fit(method), self._batches)
            return fit.ranker

    def _fit(self, method: Any) -> Ranker:
        parts = {name: _Remembered(part, self) for name, part in _parts(method).items()}
        ranker: Ranker = (replace(method, **parts) if parts else method).fit(self._videos)
        return ranker


def sharing_groups(
    methods: Mapping[str, Recommender], videos: Collection
) -> Iterator[tuple[list[str], Memory]]:
    """The names of methods that have parts in common, group by group, with a memory for those.

    Only one group needs to be fitted at a time.
    """
    keys = {name: list(_keys_within(method)) for name, method in methods.items()}
    uses = Counter(key for within in keys.values() for key in within)
    groups: list[tuple[list[str], set[Hashable]]] = []
    for name, within in keys.items():
        names, shared = [name], {key for key in within if uses[key] > 1}
        for group in [group for group in groups if group[1] & shared]:
            groups.remove(group)
            names, shared = group[0] + names, group[1] | shared
        groups.append((names, shared))
    for names, shared in groups:
        yield names, Memory(videos, fits=len(shared), batches=1, only=shared)
