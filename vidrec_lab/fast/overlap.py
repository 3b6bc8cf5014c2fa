"""Each video's nearest by their users, visiting only the videos that share one with it."""

from typing import Any

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.jaccard import InvertedIndex
from vidrec_lab.support.threads import in_threads


def nearest(
    index: InvertedIndex, queries: Ints, k: int, cosine: tuple[float, float] | None = None
) -> tuple[Ints, Floats]:
    """The k best other videos by Zhou et al.'s Eq. 5, padded with -1 and 0.

    Ties go to the lower row. With `cosine`, a pair (shrink, alpha), rank by `ItemKNN`'s score.
    """
    queries = np.array(queries, np.int64)
    rows, best = np.full((len(queries), k), -1, np.int64), np.zeros((len(queries), k))
    shrink, alpha = cosine or (-1.0, 1.0)
    theirs = index.sizes ** float(alpha)
    ours = index.sizes ** (1.0 - alpha) if cosine else theirs
    # Unsigned places spare a test for a negative one at each step.
    matrices = index.users_of, index.videos_of
    lists = tuple(a.view(f"u{a.itemsize}") for m in matrices for a in (m.indptr, m.indices))
    weights, steps = (ours, theirs, float(shrink)), 100 * index.sizes[queries].sum()
    in_threads(
        lambda at: _nearest(lists, weights, queries[at], rows[at], best[at]), len(rows), steps
    )
    return rows, best


@kernel(error_model="numpy")
def _nearest(lists: Any, weights: Any, queries: Ints, rows: Ints, best: Floats) -> None:
    (user_starts, users, video_starts, videos), (ours, theirs, shrink) = lists, weights
    shared, met = np.zeros(len(ours), np.int32), np.empty(len(ours) + 1, np.uint32)
    scores, last = np.empty(len(met)), rows.shape[1] - 1
    for line, query in enumerate(queries):
        count, shared[query] = np.uint64(0), 1  # so that the query is never met
        for at in range(user_starts[query], user_starts[query + 1]):
            for place in range(video_starts[users[at]], video_starts[users[at] + np.uint32(1)]):
                video = videos[place]
                met[count] = video
                count += np.uint64(shared[video] == 0)
                shared[video] += 1
        size, shared[query], floor = ours[query], 0, 0.0
        for at in range(count):
            video = met[at]
            both, shared[video] = shared[video], 0
            either = size + theirs[video] - both if shrink < 0 else size * theirs[video] + shrink
            scores[at] = both / either
        for at in range(count):
            score, other = scores[at], np.int64(met[at])
            if score < floor or (score == floor and other > rows[line, last]):
                continue
            place = last
            while place and (best[line, place - 1], other) < (score, rows[line, place - 1]):
                rows[line, place], best[line, place] = rows[line, place - 1], best[line, place - 1]
                place -= 1
            rows[line, place], best[line, place] = other, score
            floor = best[line, last]
