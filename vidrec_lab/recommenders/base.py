"""What a method is, and how methods are run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field
from tqdm import tqdm

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.errors import InputError
from vidrec_lab.runs import Run
from vidrec_lab.search.topk import best_rows

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0)]
Lists = tuple[Ints, Floats]  # rows and scores, a query a line, padded with -1 and 0
_CELLS_AT_ONCE = 2_000_000


class Ranker(Protocol):
    """A fitted method.

    It may also have `top(queries, k) -> Lists`, which `run` prefers to sorting every score, and
    `notes`, a tuple of sentences on the signals that it used.
    """

    @property
    def scores(self) -> Callable[[Ints], Floats]:
        """For each query row, a score per video. Higher is better; 0 or less is never listed."""


@runtime_checkable
class Recommender(Protocol):
    """A method's settings. Any object with such a `fit` is one."""

    def fit(self, videos: Collection) -> Ranker: ...


@dataclass(frozen=True)
class Scorer:
    """The plainest ranker: a function from query rows to scores."""

    scores: Callable[[Ints], Floats]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Searcher:
    """A ranker that can find its best videos without scoring them all."""

    scores: Callable[[Ints], Floats]
    top: Callable[[Ints, int], Lists]


def notes_of(*rankers: Ranker) -> tuple[str, ...]:
    return tuple(note for ranker in rankers for note in getattr(ranker, "notes", ()))


def batches(queries: Ints, videos: int) -> Iterator[Ints]:
    """The queries, few enough at a time for their scores to stay small."""
    size = max(1, min(256, _CELLS_AT_ONCE // max(videos, 1)))
    return (queries[start : start + size] for start in range(0, len(queries), size))


def top_lists(ranker: Ranker, queries: Ints, k: int, videos: int) -> Lists:
    """The ranker's own search if it has one, else the best of its scores."""
    if hasattr(ranker, "top"):
        found: Lists = ranker.top(queries, k)
        return found
    scores = np.ascontiguousarray(ranker.scores(queries), dtype=np.float64)
    if scores.shape != (len(queries), videos):
        raise InputError(f"scores have shape {scores.shape}, not {(len(queries), videos)}")
    if np.isnan(scores).any():
        raise InputError("a method gave NaN as a score; give 0 where there is no evidence")
    rows, best = best_rows(scores, queries, k)
    return rows, best


def as_table(method: str, videos: Collection, queries: Ints, lists: Lists) -> pd.DataFrame:
    """Lists as rows of a run's table."""
    rows, scores = lists
    line, place = np.nonzero(rows >= 0)
    columns = {
        "method": method,
        "query": videos.ids[queries[line]],
        "rank": place + 1,
        "video": videos.ids[rows[line, place]],
        "score": scores[line, place],
    }
    return pd.DataFrame(columns)


def run(
    methods: Mapping[str, Recommender], videos: Collection, queries: Sequence[str], top: int = 20
) -> Run:
    """Fit each method on the collection, less its categories and judgments, and list the best.

    Example:
        lists = run({"SR": Social(), "CR": Content()}, videos, ["1002", "10034"], top=10)
        lists.table.head()
    """
    if top < 1:
        raise InputError(f"top must be 1 or more, not {top}")
    asked = [queries] if isinstance(queries, str) else list(dict.fromkeys(queries))
    if not asked or not methods:
        raise InputError("a run needs at least one method and one query")
    rows, depth = videos.rows(asked), min(top, len(videos))
    tables, notes = [], {}
    for name, method in methods.items():
        ranker = method.fit(videos.blind)
        notes[name] = notes_of(ranker)
        with tqdm(total=len(rows), desc=name, delay=5, mininterval=2, leave=False) as progress:
            for batch in batches(rows, len(videos)):
                lists = top_lists(ranker, batch, depth, len(videos))
                tables.append(as_table(name, videos, batch, lists))
                progress.update(len(batch))
    settings = {name: repr(method) for name, method in methods.items()}
    table = pd.concat(tables, ignore_index=True)
    return Run(table, settings, asked, top, videos.label, videos.blind.fingerprint, notes)
