"""The K best of a row of scores."""

import sys

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.support.threads import in_threads

_FEW_QUERIES = 16  # for which loading Numba takes longer than NumPy's whole work


@kernel()
def _insert(scores: Floats, queries: Ints, rows: Ints, best: Floats) -> None:
    last = rows.shape[1] - 1
    for q in range(len(queries)):
        signed = False
        for video in range(scores.shape[1]):
            signed |= (-np.inf < scores[q, video] < 0) & (video != queries[q])
        floor = -np.inf if signed else 0.0
        best[q] = floor
        for video in range(scores.shape[1]):
            score = scores[q, video]
            if score > floor and video != queries[q]:
                place = last
                while place and best[q, place - 1] < score:
                    rows[q, place], best[q, place] = rows[q, place - 1], best[q, place - 1]
                    place -= 1
                rows[q, place], best[q, place] = video, score
                floor = best[q, last]
        for place in range(last + 1):
            if rows[q, place] < 0:
                best[q, place] = 0.0


def _sort(scores: Floats, queries: Ints, rows: Ints, best: Floats) -> None:
    """What `_insert` does, in NumPy."""
    for line, query in enumerate(queries):
        others = scores[line].copy()
        others[query] = -np.inf
        floor = -np.inf if ((others < 0) & (others > -np.inf)).any() else 0.0
        found = np.flatnonzero(others > floor)
        if (surplus := len(found) - rows.shape[1]) > 0:
            found = found[others[found] >= np.partition(others[found], surplus)[surplus]]
        found = found[np.argsort(-others[found], kind="stable")][: rows.shape[1]]
        rows[line, : len(found)], best[line, : len(found)] = found, others[found]


def best_rows(scores: Floats, queries: Ints, k: int) -> tuple[Ints, Floats]:
    """For each query, the k best videos and their scores, padded with -1 and 0.

    The query itself is left out. A score of 0 means no evidence and is left out too, unless the
    query has a finite negative score: on such a scale, 0 is a score like any other. Minus infinity
    is never listed. Ties go to the lower row, which is the lower id.

    >>> best_rows(np.array([[9, 0, 0.5], [-2, 9, 0]]), queries=np.array([0, 1]), k=2)[0]
    array([[ 2, -1],
           [ 2,  0]])
    """
    scores, queries = np.ascontiguousarray(scores, np.float64), np.array(queries, np.int64)
    rows, best = np.full((len(queries), k), -1, np.int64), np.zeros((len(queries), k))
    if len(queries) < _FEW_QUERIES and "numba" not in sys.modules:
        _sort(scores, queries, rows, best)
        return rows, best
    in_threads(
        lambda at: _insert(scores[at], queries[at], rows[at], best[at]), len(rows), scores.size
    )
    return rows, best
