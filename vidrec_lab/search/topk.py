"""The K best of a row of scores."""

import numpy as np

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.compiled import kernel, prange


@kernel(parallel=True)
def best_rows(scores: Floats, queries: Ints, k: int) -> tuple[Ints, Floats]:
    """For each query, the k best videos and their scores, padded with -1 and 0.

    The query itself is left out, and so is a score of 0 or less: it is no evidence. Ties go to
    the lower row, which is the lower id.
    """
    rows = np.full((len(queries), k), -1, np.int64)
    best = np.zeros((len(queries), k))
    for q in prange(len(queries)):
        for video in range(scores.shape[1]):
            score = scores[q, video]
            if score > best[q, k - 1] and video != queries[q]:
                place = k - 1
                while place and best[q, place - 1] < score:
                    rows[q, place], best[q, place] = rows[q, place - 1], best[q, place - 1]
                    place -= 1
                rows[q, place], best[q, place] = video, score
    return rows, best
