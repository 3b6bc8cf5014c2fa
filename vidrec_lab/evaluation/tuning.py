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
from vidrec_lab.errors import DataWarning, InputError, Unsupported
from vidrec_lab.evaluation.compare import summarise
from vidrec_lab.evaluation.scoring import Metric, evaluate
from vidrec_lab.judgments import Judgments, main_metric
from vidrec_lab.judgments.model import FEWEST_TO_SPLIT
from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.recommenders.engine import run
from vidrec_lab.recommenders.named import method

Build = Callable[..., Recommender]
Grid = Mapping[str, Sequence[Any]]
MAX_POINTS = 10_000


@dataclass(frozen=True, eq=False)
class Tuned:
    """The outcome of `tune`."""

    best: Recommender
    settings: dict[str, Any]  # the winning point of the grid
    tried: pd.DataFrame  # a row for each point: its settings, its `mean`, and whether it is `best`
    on_edge: tuple[str, ...]  # the settings whose best value may lie outside the grid
    reported: Judgments | None  # the other queries; None if the judgments came already split


def _is_open_edge(build: Build, point: dict[str, Any], name: str, values: Sequence[Any]) -> bool:
    """Whether a value is the grid's least or greatest, and the method accepts one beyond it."""
    if len(set(map(repr, values))) < 2 or not all(type(one) in (int, float) for one in values):
        return False
    if min(values) < (value := point[name]) < max(values):
        return False
    step = 1 if all(isinstance(one, int) for one in values) else 1e-6
    try:
        build(**point | {name: value + (step if value == max(values) else -step)})
    except ValueError:
        return False
    return True


def tune(
    build: Build | str,
    grid: Grid,
    videos: Collection,
    judged: Judgments,
    *,
    metric: Metric | None = None,
    cutoff: int = 10,
    queries: int = 2000,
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
        seed: Draws those queries.
    """
    tuning, reported = (judged, None) if judged.role == "tuning" else judged.split()
    if not tuning.queries:
        raise Unsupported(f"tuning needs {FEWEST_TO_SPLIT} queries, so that some can be set aside")
    grid = {name: [_plain(value) for value in values] for name, values in grid.items()}
    if not 0 < (size := prod(map(len, grid.values()))) <= MAX_POINTS:
        raise InputError(f"a grid must have from 1 to {MAX_POINTS:,} points, not {size:,}")
    make = partial(method, build) if isinstance(build, str) else build
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    methods = {f"point {at}": make(**point) for at, point in enumerate(points, start=1)}
    tuning = tuning.sample(queries, seed)
    lists = run(methods, videos, tuning.queries, top=cutoff, pairs=tuning.pairs)
    means = summarise(evaluate(lists, tuning, [cutoff], [metric or main_metric(judged.kind)]), seed)
    if means["mean"].isna().all():
        raise Unsupported("no point of the grid has judged results on the tuning queries")
    # Of points that tie, one inside the grid shows that the grid was wide enough.
    edges = {
        at: tuple(name for name in grid if _is_open_edge(make, points[at], name, grid[name]))
        for at in np.flatnonzero(means["mean"] == means["mean"].max())
    }
    best = min(edges, key=lambda at: len(edges[at]))
    winner = list(methods.values())[best]
    if edges[best]:
        where = ", ".join(f"{name}={points[best][name]}" for name in edges[best])
        message = f"the best {type(winner).__name__} lies on the grid's edge ({where}); widen it"
        warnings.warn(message, DataWarning, stacklevel=2)
    measured = means[["judgments", "metric", "cutoff", "mean", "low", "high", "queries"]]
    tried = pd.concat([pd.DataFrame(points), measured], axis=1)
    return Tuned(
        winner, points[best], tried.assign(best=tried.index == best), edges[best], reported
    )


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
