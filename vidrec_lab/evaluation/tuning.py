"""Pick a method's settings from a grid, on other queries than those that are reported."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.compare import summarise
from vidrec_lab.evaluation.judgments import Judgments, main_metric
from vidrec_lab.evaluation.judgments.model import FEWEST_TO_SPLIT
from vidrec_lab.evaluation.scoring import Metric, evaluate
from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.recommenders.engine import run
from vidrec_lab.recommenders.named import method
from vidrec_lab.support.errors import DataWarning, InputError, Unsupported

Build = Callable[..., Recommender]
Grid = Mapping[str, Sequence[Any]]
Point = dict[str, Any]
Widen = int | Mapping[str, int]
MAX_POINTS = 10_000
_WIDER = 3
_MEASURED = ["judgments", "metric", "cutoff", "mean", "low", "high", "queries"]


class Untunable(Unsupported):
    """The tuning queries are too few, or too few of their results are judged."""


@dataclass(frozen=True, eq=False)
class Tuned:
    """The outcome of `tune`."""

    best: Recommender
    settings: dict[str, Any]  # the winning point of the grid
    tried: pd.DataFrame  # a row for each point: its settings, its `mean`, and whether it is `best`
    on_edge: tuple[str, ...]  # the settings whose best value may lie outside the grid
    reported: Judgments | None  # the other queries; None if the judgments came already split


def _accepts(build: Build, point: Point) -> bool:
    try:
        build(**point)
    except ValueError:
        return False
    return True


def _is_open_edge(build: Build, point: Point, name: str, values: Sequence[Any]) -> bool:
    """Whether a value is the grid's least or greatest, and the method accepts one beyond it."""
    if not all(type(one) in (int, float) for one in values) or len(set(values)) < 2:
        return False
    if min(values) < (value := point[name]) < max(values):
        return False
    step = 1 if all(isinstance(one, int) for one in values) else 1e-6
    return _accepts(build, point | {name: value + (step if value == max(values) else -step)})


def _winner(build: Build, points: list[Point], means: pd.Series) -> tuple[int, tuple[str, ...]]:
    """The place of the best point, and the settings in which it lies on an open edge."""
    tried = {name: [point[name] for point in points] for name in points[0]}
    edges = {
        int(at): tuple(
            name for name in tried if _is_open_edge(build, points[at], name, tried[name])
        )
        for at in np.flatnonzero(means == means.max())
    }
    # Of points that tie, one inside the grid shows that the grid was wide enough.
    return min(edges.items(), key=lambda entry: len(entry[1]))


def _beyond(build: Build, points: list[Point], best: int, name: str) -> Point | None:
    """The best point with one setting moved past the grid's edge, if the method accepts that."""
    value, values = points[best][name], [point[name] for point in points]
    moved = value * _WIDER if (value == max(values)) == (value > 0) else value / _WIDER
    moved = (round(moved) or value) if isinstance(value, int) else moved
    point = points[best] | {name: moved}
    return point if moved not in values and _accepts(build, point) else None


def tune(
    build: Build | str,
    grid: Grid,
    videos: Collection,
    judged: Judgments,
    *,
    metric: Metric | None = None,
    cutoff: int = 10,
    queries: int = 2000,
    widen: Widen = 0,
    seed: int = 0,
) -> Tuned:
    """Try each point of a grid on the tuning queries, and keep the best.

    It warns if the winner lies on an edge of the grid beyond which the method has valid settings.

    Args:
        build: A class or function that makes the method from keyword settings, or a method's name.
        grid: The values to try for each setting. Every combination is a point.
        videos: The collection that the methods may see under these judgments.
        judged: Whole judgments, of which `Judgments.split` sets a quarter of the queries aside for
            tuning; report on `.reported` of the result. Or the tuning part of such a split.
        metric: What to maximise. The default is P, but hit for held-out comments, MAP for copies
            and groups, and AUC for scattered pairs.
        cutoff: The list length that the metric looks at.
        queries: The most tuning queries to use; 0 for all.
        widen: How many times a winner on an edge may be followed outward, by a factor of 3. A
            dictionary gives a number for each setting that may be followed.
        seed: Draws the queries.
    """
    tuning, reported = (judged, None) if judged.role == "tuning" else judged.split()
    if not tuning.queries:
        raise Untunable(f"tuning needs {FEWEST_TO_SPLIT} queries, so that some can be set aside")
    grid = {name: [_plain(value) for value in values] for name, values in grid.items()}
    if not 0 < (size := prod(map(len, grid.values()))) <= MAX_POINTS:
        raise InputError(f"a grid must have from 1 to {MAX_POINTS:,} points, not {size:,}")
    make = partial(method, build) if isinstance(build, str) else build
    tuning = tuning.sample(queries, seed)

    def measure(points: list[Point]) -> pd.DataFrame:
        methods = {f"point {at}": make(**point) for at, point in enumerate(points, start=1)}
        lists = run(methods, videos, tuning.queries, top=cutoff)
        scores = evaluate(lists, tuning, [cutoff], [metric or main_metric(judged.kind)])
        return summarise(scores, seed)[_MEASURED]

    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    measured = measure(points)
    if measured["mean"].isna().all():
        raise Untunable("no point of the grid has judged results on the tuning queries")
    best, edges = _winner(make, points, measured["mean"])
    times = dict.fromkeys(grid, widen) if isinstance(widen, int) else widen
    for step in range(max(times.values(), default=0)):
        followed = [name for name in edges if step < times.get(name, 0)]
        if not (further := [p for name in followed if (p := _beyond(make, points, best, name))]):
            break
        try:
            measured = pd.concat([measured, measure(further)], ignore_index=True)
        except Unsupported:  # such as more sub-communities than users
            break
        points += further
        best, edges = _winner(make, points, measured["mean"])
    winner = make(**points[best])
    if edges:
        where = ", ".join(f"{name}={points[best][name]}" for name in edges)
        message = f"the best {type(winner).__name__} lies on the grid's edge ({where}); widen it"
        warnings.warn(message, DataWarning, stacklevel=2)
    tried = pd.concat([pd.DataFrame(points), measured], axis=1)
    return Tuned(winner, points[best], tried.assign(best=tried.index == best), edges, reported)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
