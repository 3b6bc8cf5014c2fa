"""Exact social relevance (Zhou et al. 4.2.1)."""

import warnings
from collections.abc import Hashable
from collections.abc import Set as AbstractSet
from functools import cache, cached_property

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import PLAIN, in_threads, kernel


def social_relevance(query: AbstractSet[Hashable], video: AbstractSet[Hashable]) -> float:
    """The social relevance of two videos: the Jaccard overlap of their users (Zhou et al., Eq. 5).

        sJ = |Q & V| / |Q | V|,   or 0 if neither video has a user

    `InvertedIndex` runs in its place for as long as the two agree on a few test videos, so an edit
    of this function normally takes effect by itself. `VIDREC_LAB_PLAIN=social_relevance` makes
    sure of it.

    Args:
        query: The owner and the commenters of one video.
        video: Those of the other.

    >>> social_relevance({"ann", "bo"}, {"bo", "cy", "di"})
    0.25
    """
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

    @cached_property
    def _sets(self) -> list[set[int]]:
        users = self.users_of
        return [set(row.tolist()) for row in np.split(users.indices, users.indptr[1:-1])]

    def _plainly(self, queries: Ints) -> Floats:
        pairs = ([social_relevance(self._sets[q], video) for video in self._sets] for q in queries)
        return np.array(list(pairs), float).reshape(len(queries), len(self.sizes))

    def jaccard(self, queries: Ints) -> Floats:
        """Eq. 5 between each query and every video, of shape (queries, videos)."""
        return self._plainly(queries) if _runs_plainly() else self._through_index(queries)

    def _through_index(self, queries: Ints) -> Floats:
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
        if cosine is None and _runs_plainly():
            for line, query in enumerate(queries):
                scores = self._plainly(queries[line : line + 1])[0]
                order = np.argsort(-scores, kind="stable")
                # As everywhere, a score of 0 is no evidence unless some score is negative.
                listed = order[(order != query) & ((scores[order] != 0) | (scores < 0).any())][:k]
                rows[line, : len(listed)], best[line, : len(listed)] = listed, scores[listed]
            return rows, best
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


def _runs_plainly() -> bool:
    code = getattr(social_relevance, "__code__", None)
    return "social_relevance" in PLAIN or not _forms_agree(social_relevance, code)


@cache
def _forms_agree(*_until_these_change: object) -> bool:
    """Whether the index gives what `social_relevance` now gives, from empty sets to large ones."""
    shares = np.array([0, 0.002, 0.01, 0.1, 0.1, 0.5, 0.9])[:, None]
    members = np.random.default_rng(0).random((len(shares), 1000)) < shares
    index, rows = InvertedIndex(sparse.csr_array(members, dtype=np.int32)), np.arange(len(shares))
    if not (agree := np.allclose(index._through_index(rows), index._plainly(rows), atol=0)):
        message = "social_relevance was edited, so it runs in place of the faster inverted index"
        warnings.warn(message, stacklevel=1)
    return agree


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
