"""What a method is: settings whose `fit` gives a ranker, which scores every video."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from numbers import Number
from typing import Annotated, Any, Protocol, runtime_checkable

import numpy as np
from pydantic import ConfigDict, Field

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.stages import name_of

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0)]
Lists = tuple[Ints, Floats]  # rows and scores, a query a line, padded with -1 and 0
_CELLS_AT_ONCE = 2_000_000
# The command line and the tables call these two fields by another name.
ALIASES = {"signal": "content", "rule": "fusion"}
_TAKEN = (
    *("method", "query", "metric", "cutoff", "value", "weight", "judgments", "judged"),
    *("mean", "low", "high", "queries", "difference", "p", "baseline"),
)


class Ranker(Protocol):
    """A fitted method.

    It may also have any of these:

    - `top(queries, k)`, which gives the best rows and their scores faster than scoring every video;
    - `display_order`, a value for each video, by which the best are sorted once they are chosen;
    - `terms(queries)`, a dict of the named parts that add up to its scores;
    - `notes`, a tuple of sentences on the signals that it used;
    - `settings`, a dict of what it chose for itself, such as the signal behind `content=auto`.
    """

    @property
    def scores(self) -> Callable[[Ints], Floats]:
        """From query rows of shape (queries,) to scores of shape (queries, videos).

        Higher is better. A score of 0 is not listed, unless that query has a negative score.
        """


@runtime_checkable
class Recommender(Protocol):
    """A method's settings. Any object with such a `fit` is one."""

    def fit(self, videos: Collection) -> Ranker: ...


@dataclass(frozen=True)
class Scorer:
    """The plainest ranker: a function from query rows to scores of shape (queries, videos).

    >>> length = np.array([10.0, 12.0, 60.0])
    >>> Scorer(lambda rows: -abs(length[rows, None] - length)).scores(np.array([1]))
    array([[ -2.,  -0., -48.]])
    """

    scores: Callable[[Ints], Floats]
    notes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict, compare=False)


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


def checked_scores(ranker: Ranker, queries: Ints, videos: int) -> Floats:
    """The ranker's scores, refused if they have the wrong shape or hold NaN."""
    scores = np.ascontiguousarray(ranker.scores(queries), dtype=np.float64)
    if scores.shape != (len(queries), videos):
        raise InputError(f"scores have shape {scores.shape}, not {(len(queries), videos)}")
    if np.isnan(scores).any():
        raise InputError("a method gave NaN as a score; give 0 where there is no evidence")
    return scores


def top_lists(ranker: Ranker, queries: Ints, k: int, videos: int) -> Lists:
    """The ranker's own search if it has one, else the best of its scores."""
    if hasattr(ranker, "top"):
        found: Lists = ranker.top(queries, k)
        return found
    return best_rows(checked_scores(ranker, queries, videos), queries, k)


def settings_of(method: object) -> dict[str, Any]:
    """The numbers and names that a method and its parts are set to, as a table's columns.

    A function goes by its name. Where two parts have a setting of one name, the second is called
    `part.name`.

    >>> import vidrec_lab as vl
    >>> settings_of(vl.Fusion(vl.Random(seed=1), vl.Random(seed=2), omega=0.5))
    {'omega': 0.5, 'fusion': 'weighted', 'seed': 1, 'social.seed': 2}
    """
    found: dict[str, Any] = {}
    parts = {}
    own = getattr(method, "__dict__", {})
    for name in [one.name for one in fields(method)] if is_dataclass(method) else own:
        value = getattr(method, name)
        column = f"set_{name}" if name in _TAKEN else ALIASES.get(name, name)
        if name.startswith("_") or name.endswith("_"):
            continue
        if isinstance(value, Recommender) and not isinstance(value, type):
            parts[name] = value
        elif isinstance(value, str | Number):
            found[column] = value
        elif callable(value):
            found[column] = name_of(value)
    for part, value in parts.items():
        for name, setting in settings_of(value).items():
            found[f"{part}.{name}" if name in found else name] = setting
    return found
