"""Effectiveness of ranked lists (Zhou et al., Eq. 10 to 12), and today's usual measures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vidrec_lab.arrays import Array, Floats
from vidrec_lab.errors import InputError
from vidrec_lab.judgments import WORST, Judgments
from vidrec_lab.runs import Run

CUTOFFS = (5, 10, 20)
PAPER_METRICS = ("AR", "AC", "MAP")
METRICS = (*PAPER_METRICS, "P", "nDCG", "hit")
OTHER_METRICS = ("MAP-raw", "MAP-returned", "judged")
GOOD = 4.0  # AC and MAP want a grade above this; P and hit want at least this


def average_rating(grades: Sequence[float]) -> float:
    """AR (Eq. 10a)."""
    return sum(grades) / len(grades)


def accuracy(grades: Sequence[float]) -> float:
    """AC (Eq. 10b): the share of the list that is rated above 4."""
    return sum(grade > GOOD for grade in grades) / len(grades)


def average_precision(grades: Sequence[float], relevant: int) -> float:
    """AP (Eq. 11), divided by the most hits that a list this long could have."""
    ranks = [rank for rank, grade in enumerate(grades, start=1) if grade > GOOD]
    precisions = [hits / rank for hits, rank in enumerate(ranks, start=1)]
    return sum(precisions) / min(len(grades), relevant) if ranks else 0.0


def _ratio(above: Array, below: Array) -> Floats:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)


def list_metrics(grades: Floats, ideal: Floats, filled: Array | None = None) -> dict[str, Floats]:
    """Every metric for each row of grades, given the best grades that each query allows.

    An unjudged video (NaN) is taken out of its list, which gets that much shorter. Places that are
    not `filled` shrink in step; else they would weigh more the less is judged. A list in which
    nothing is judged has the value NaN.
    """
    places, unjudged = np.arange(1, grades.shape[1] + 1), np.isnan(grades)
    filled = np.ones(grades.shape, dtype=bool) if filled is None else filled
    judged = filled & ~unjudged
    rank = np.maximum((~unjudged).cumsum(axis=1), 1)
    shown, count = filled.sum(axis=1), judged.sum(axis=1)
    share = np.where(shown > 0, _ratio(count, shown), 1)
    length = len(places) * share
    known = np.where(judged, grades, 0.0)
    hits = known > GOOD
    precisions = (hits * hits.cumsum(axis=1) / rank).sum(axis=1)
    reached = np.clip(length[:, None] - places + 1, 0, 1)
    gain = (judged * (known - WORST) / np.log2(rank + 1)).sum(axis=1)
    values = {
        "AR": _ratio(known.sum(axis=1) + WORST * (length - count), length),
        "AC": _ratio(hits.sum(axis=1), length),
        "MAP": _ratio(precisions, (reached * (ideal > GOOD)).sum(axis=1)),
        "P": _ratio((known >= GOOD).sum(axis=1), length),
        "nDCG": _ratio(gain, (reached * (ideal - WORST) / np.log2(places + 1)).sum(axis=1)),
        "hit": (known >= GOOD).any(axis=1).astype(float),
        "MAP-raw": precisions,
        "MAP-returned": _ratio(precisions, hits.sum(axis=1)),
    }
    return {name: np.where(share > 0, v, np.nan) for name, v in values.items()} | {"judged": share}


def evaluate(
    run: Run,
    judged: Judgments,
    cutoffs: Sequence[int] | None = None,
    metrics: Sequence[str] = METRICS,
) -> pd.DataFrame:
    """A row per method, query, metric and cut-off, with its `value`.

    The cut-offs default to those of 5, 10 and 20 that the run reaches. Places that a short list
    leaves empty count as grade 1. A list in which nothing is judged has the value NaN.

    Example:
        scores = evaluate(vl.run(methods, videos, judged.queries), judged)
        vl.compare(scores, baseline="SR")
    """
    cutoffs = cutoffs or [cutoff for cutoff in CUTOFFS if cutoff <= run.top] or [run.top]
    _check(run, judged, cutoffs, metrics)
    queries = pd.Index(run.queries)
    queries = queries[queries.isin(judged.queries)]
    if queries.empty:
        raise InputError(f"none of the run's queries has judgments from {judged.origin}")
    depth = max(cutoffs)
    ideal = judged.ideal(queries, depth)
    tables = []
    for method in run.methods:
        listed = run.table[(run.table["method"] == method) & (run.table["rank"] <= depth)]
        listed = listed[listed["query"].isin(queries)]
        cells = queries.get_indexer(listed["query"]), listed["rank"].to_numpy(int) - 1
        grades, filled = np.full(ideal.shape, WORST), np.zeros(ideal.shape, dtype=bool)
        grades[cells], filled[cells] = judged.grades(listed["query"], listed["video"]), True
        for cutoff in cutoffs:
            values = list_metrics(grades[:, :cutoff], ideal[:, :cutoff], filled[:, :cutoff])
            for metric in metrics:
                keys = {"method": method, "query": queries, "metric": metric, "cutoff": cutoff}
                tables.append(pd.DataFrame(keys | {"value": values[metric]}))
    return pd.concat(tables, ignore_index=True)


def _check(run: Run, judged: Judgments, cutoffs: Sequence[int], metrics: Sequence[str]) -> None:
    if judged.valid_for and run.fingerprint and run.fingerprint != judged.valid_for:
        raise InputError("this run could see the hidden comments; use hold_out's own collection")
    if min(cutoffs) < 1 or (run.fingerprint and max(cutoffs) > run.top):
        raise InputError(f"cut-offs must lie between 1 and the run's top of {run.top}")
    known = (*METRICS, *OTHER_METRICS)
    if unknown := [metric for metric in metrics if metric not in known]:
        raise InputError(f"unknown metric {unknown[0]!r}; choose from {', '.join(known)}")
