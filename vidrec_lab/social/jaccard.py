"""Exact social relevance (Zhou et al. 4.2.1)."""

from collections.abc import Hashable
from collections.abc import Set as AbstractSet

import numpy as np
from scipy import sparse

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.compiled import in_threads, kernel


def social_relevance(query: AbstractSet[Hashable], video: AbstractSet[Hashable]) -> float:
    """Eq. 5: the users that two videos share, over those that either has; 0 if neither has any."""
    shared = len(query & video)
    return shared / (len(query) + len(video) - shared) if shared else 0.0


class InvertedIndex:
    """Each user's videos, so that a query visits only the videos that share a user with it."""

    def __init__(self, incidence: sparse.csr_array) -> None:
        self.users_of = incidence
        self.videos_of = incidence.T.tocsr()
        self.sizes = np.diff(incidence.indptr)

    def shared(self, queries: Ints) -> sparse.coo_array:
        """How many users each query shares with each video."""
        return (self.users_of[queries] @ self.videos_of).tocoo()

    def jaccard(self, queries: Ints) -> Floats:
        """Eq. 5 between each query and every video."""
        shared = self.shared(queries)
        either = self.sizes[queries][shared.row] + self.sizes[shared.col] - shared.data
        scores = np.zeros(shared.shape)
        scores[shared.row, shared.col] = shared.data / either
        return scores

    def nearest(
        self, queries: Ints, k: int, cosine: tuple[float, float] | None = None
    ) -> tuple[Ints, Floats]:
        """The k best other videos by Eq. 5, padded with -1 and 0; ties go to the lower row.

        With `cosine`, a pair (shrink, alpha), rank by `ItemKNN`'s score in place of Eq. 5.
        """
        queries = np.array(queries, np.int64)
        rows, best = np.full((len(queries), k), -1, np.int64), np.zeros((len(queries), k))
        shrink, alpha = cosine or (-1.0, 0.0)
        ours, theirs = self.sizes ** (1.0 - alpha), self.sizes ** float(alpha)
        lists = [a for m in (self.users_of, self.videos_of) for a in (m.indptr, m.indices)]
        in_threads(
            lambda at: _nearest(
                *lists, ours, theirs, float(shrink), queries[at], rows[at], best[at]
            ),
            len(queries),
            100 * self.sizes[queries].sum(),
        )
        return rows, best


@kernel(error_model="numpy")
def _nearest(
    user_starts: Ints,
    users: Ints,
    video_starts: Ints,
    videos: Ints,
    ours: Floats,
    theirs: Floats,
    shrink: float,
    queries: Ints,
    rows: Ints,
    best: Floats,
) -> None:
    shared, met = np.zeros(len(ours), np.int32), np.empty(len(ours) + 1, np.int32)
    last = rows.shape[1] - 1
    for line, query in enumerate(queries):
        count = 0
        for at in range(user_starts[query], user_starts[query + 1]):
            for place in range(video_starts[users[at]], video_starts[users[at] + 1]):
                video = videos[place]
                met[count] = video
                count += shared[video] == 0
                shared[video] += 1
        for at in range(count):
            video = met[at]
            both, shared[video] = shared[video], 0
            if shrink < 0:
                score = both / (ours[query] + ours[video] - both)
            else:
                score = both / (ours[query] * theirs[video] + shrink)
            if score < best[line, last] or video == query:
                continue
            place = last + 1
            while place and (best[line, place - 1], video) < (score, rows[line, place - 1]):
                place -= 1
                if place < last:
                    rows[line, place + 1], best[line, place + 1] = (
                        rows[line, place],
                        best[line, place],
                    )
            if place <= last:
                rows[line, place], best[line, place] = video, score
