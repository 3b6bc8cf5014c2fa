"""Pick a method's settings from a grid, on other queries than those that are reported."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.evaluation.compare import summarise
from vidrec_lab.evaluation.judgments import Judgments, main_metric
from vidrec_lab.evaluation.judgments.model import FEWEST_TO_SPLIT
from vidrec_lab.evaluation.scoring import Metric, evaluate
from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.recommenders.engine import run
from vidrec_lab.recommenders.named import method
from vidrec_lab.support.errors import InputError, Unsupported

Build = Callable[..., Recommender]
Point = dict[str, Any]
MAX_POINTS = 10_000
_WIDER = 3.0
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


def _outward(build: Build, points: list[Point], best: Point, far: bool = False) -> dict[str, Point]:
    """For each setting in which `best` is on the edge, a valid point just or `far` beyond it."""
    beyond = {}
    for name, value in best.items():
        values = sorted({point[name] for point in points if type(point[name]) in (int, float)})
        if len(values) > 1 and value in (values[0], values[-1]):
            whole = all(isinstance(one, int) for one in values)
            way = 1 if value == values[-1] else -1
            near = value + way * (1 if whole else 1e-6)
            moved = value * _WIDER ** (way * np.sign(value)) if far else near
            point = best | {name: round(moved) if whole else float(moved)}
            with suppress(ValueError):
                build(**point)
                beyond[name] = point
    return beyond


def tune(
    build: Build | str,
    grid: Mapping[str, Sequence[Any]],
    videos: Collection,
    judged: Judgments,
    *,
    metric: Metric | None = None,
    cutoff: int = 10,
    queries: int = 2000,
    widen: int = 0,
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
        widen: How many times a winner on an edge may be followed outward, by a factor of 3.
        seed: Draws the queries.
    """
    tuning, reported = (judged, None) if judged.role == "tuning" else judged.split()
    if not tuning.queries:
        raise Untunable(f"tuning needs {FEWEST_TO_SPLIT} queries, so that some can be set aside")
    grid = {
        name: [value.item() if isinstance(value, np.generic) else value for value in values]
        for name, values in grid.items()
    }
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
    for step in range(widen + 1):
        # Of points that tie, one inside the grid shows that the grid was wide enough.
        ties = np.flatnonzero(measured["mean"] == measured["mean"].max())
        best = min(ties, key=lambda at: len(_outward(make, points, points[at])))
        beyond = _outward(make, points, points[best], far=True).values()
        further = [point for point in beyond if point not in points]
        if step == widen or not further:
            break
        try:
            measured = pd.concat([measured, measure(further)], ignore_index=True)
        except Unsupported:  # such as more sub-communities than users
            break
        points += further
    winner, edges = make(**points[best]), tuple(_outward(make, points, points[best]))
    if where := ", ".join(f"{name}={points[best][name]}" for name in edges):
        warn(f"the best {type(winner).__name__} lies on the grid's edge ({where}); widen it")
    tried = pd.concat([pd.DataFrame(points), measured], axis=1)
    return Tuned(winner, points[best], tried.assign(best=tried.index == best), edges, reported)
