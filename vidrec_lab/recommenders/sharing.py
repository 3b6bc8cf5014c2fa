"""Fit and score once a part that several methods have in common.

A method that is built of others names their fields in `parts`, as `Fusion` does.
"""

import sys
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints, read_only
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import Ranker, Recommender


def _key(method: Any) -> Any:
    """Equal settings are one method. A user's method need not be hashable."""
    try:
        hash(method)
    except TypeError:
        return id(method)
    # Named tuples of two classes can be equal.
    return type(method), method, *map(_key, _parts(method).values())


def _has_stage(value: Any) -> bool:
    within = getattr(value, "__dict__", {}).values() if is_dataclass(value) else ()
    return callable(value) or any(map(_has_stage, within))


def _cell() -> int | None:
    """The number of a notebook's latest cell, which may have changed what a stage reads."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "execution_count", None)


def _parts(method: Any) -> dict[str, Recommender]:
    names = getattr(type(method), "parts", ())
    if not is_dataclass(method) or "parts" in {one.name for one in fields(method)}:
        return {}  # a user's method may have a setting of that name
    return {name: getattr(method, name) for name in names}


def _keys_within(method: Recommender) -> list[Hashable]:
    return [_key(method), *(key for part in _parts(method).values() for key in _keys_within(part))]


class _Remembering:
    """A ranker that keeps its scores for the last few batches of queries."""

    def __init__(self, ranker: Ranker, batches: int) -> None:
        @lru_cache(batches)
        def scores(queries: tuple[int, ...]) -> Floats:
            # A copy, since the ranker may write to its array again, and its users must not.
            return read_only(np.array(ranker.scores(np.array(queries, np.int64)), float))

        self.original, self._scores, self._lock = ranker, scores, Lock()

    def scores(self, queries: Ints) -> Floats:
        with self._lock:  # threads that ask for one query at once wait for one scan
            return self._scores(tuple(queries.tolist()))

    def __getattr__(self, name: str) -> Any:
        # Such a search costs more than sorting the scores that are already here.
        if name == "top" and getattr(self.original, "search_is_costly", False):
            raise AttributeError(name)
        return getattr(self.original, name)


@dataclass(eq=False)
class _Once:
    """Stands in for a method, and hands out its one fit on `videos`."""

    method: Recommender
    videos: Collection
    batches: int
    ranker: Ranker | None = None
    lock: Lock = field(default_factory=Lock)

    def fit(self, videos: Collection) -> Ranker:
        if videos.blind is not self.videos:
            return self.method.fit(videos)
        with self.lock:  # a slow fit holds up only the threads that need it
            self.ranker = self.ranker or _Remembering(self.method.fit(self.videos), self.batches)
            return self.ranker


class Memory:
    """Fits and recent scores that outlast one call of `run`, as an interactive page needs them.

    It keeps the last `fits` fitted methods and parts, each with its scores for the last `batches`
    batches of queries. With `only`, it keeps just those methods and parts. Threads may share it.
    A method with a user's stage is fitted again once another cell of the notebook has run.
    """

    def __init__(
        self, videos: Collection, fits: int = 32, batches: int = 64, only: set[Any] | None = None
    ) -> None:
        self._videos, self._batches, self._only = videos.blind, batches, only
        self._place, self._lock = lru_cache(fits)(lambda *_: dict[str, Recommender]()), Lock()

    def holds(self, videos: Collection) -> bool:
        """Whether the fits are of this collection."""
        return videos.blind is self._videos

    def ranker(self, method: Recommender) -> Ranker:
        """The method, fitted on the collection without its categories and judgments."""
        return self._shared(method).fit(self._videos)

    def _shared(self, method: Any) -> Recommender:
        parts = {name: self._shared(part) for name, part in _parts(method).items()}
        whole: Recommender = replace(method, **parts) if parts else method
        if self._only is not None and _key(method) not in self._only:
            return whole
        with self._lock:
            place = self._place(_key(method), _has_stage(method) and _cell())
            place["held"] = method  # so that its id cannot pass to another
            return place.setdefault("once", _Once(whole, self._videos, self._batches))


def sharing_groups(
    methods: Mapping[str, Recommender], videos: Collection
) -> Iterator[tuple[list[str], Memory]]:
    """The names of methods that have parts in common, group by group, with a memory for those.

    Only one group needs to be fitted at a time.
    """
    keys = {name: _keys_within(method) for name, method in methods.items()}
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
