"""Simulated clicks, and the relevance feedback that AFFRF takes from them."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from vidrec_lab.algorithms.arrays import Array, Floats
from vidrec_lab.algorithms.metrics import BEST, WORST
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments import Judgments
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.affrf import AFFRF
from vidrec_lab.recommenders.attention import attention_fusion, feedback

ROUNDS, SHOWN, MOST_QUERIES = 5, 20, 200


def simulate_clicks(grades: Floats, rng: Generator) -> Array:
    """A viewer clicks 5% of the results of grade 1, rising evenly to 90% at grade 5."""
    return np.asarray(rng.random(grades.shape) < np.interp(grades, [WORST, BEST], [0.05, 0.9]))


def with_feedback(
    method: AFFRF, videos: Collection, clicks: Judgments, scored: list[str], seed: int = 0
) -> AFFRF:
    """`method` with weights learnt from clicks on the lists of `clicks.queries`.

    A video in `scored` is neither asked nor shown, so no click touches a query being scored.
    """
    ranker = method.fit(videos.blind)
    clicks = replace(clicks, queries=sorted(set(clicks.queries) - set(scored)))
    if len(ranker.weights) == 1 or not clicks.queries:
        return method
    queries = videos.rows(clicks.sample(MOST_QUERIES, seed).queries)
    relevances, weights = ranker.relevances(queries), ranker.weights
    relevances[:, :, videos.rows(scored)] = 0
    rng = np.random.default_rng(seed)
    for _ in range(ROUNDS):
        rows, _ = best_rows(attention_fusion(relevances, weights), queries, SHOWN)
        line, video = np.nonzero(rows >= 0)[0], rows[rows >= 0]
        grades = clicks.grades(videos.ids[queries[line]], videos.ids[video])
        known = ~np.isnan(grades)
        shown, clicked = (
            relevances[:, line[known], video[known]],
            simulate_clicks(grades[known], rng),
        )
        weights = feedback(weights, shown[:, clicked], shown[:, ~clicked])
    return replace(method, **dict(zip(ranker.modalities, weights.tolist(), strict=True)))
