"""Social relevance: two videos are related if their users overlap (Zhou et al. 4.2.1).

A video's users are its owner and its commenters. Here and in the files that follow, `incidence` is
a sparse matrix of videos by users, with a 1 where the user is on the video.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints

Overlap = Callable[[Ints, Ints, Ints], Floats]


def social_relevance(shared: Ints, query_users: Ints, video_users: Ints) -> Floats:
    """The Jaccard overlap of two videos' sets of users, Q and V (Zhou et al., Eq. 5).

        sJ = |Q & V| / |Q | V| = |Q & V| / (|Q| + |V| - |Q & V|),   or 0 if both are empty

    Args:
        shared: |Q & V|, shape (queries, videos).
        query_users: |Q|, shape (queries, 1).
        video_users: |V|, shape (videos,).

    Returns:
        Values from 0 to 1, shape (queries, videos).

    >>> social_relevance(np.array([[1, 0]]), np.array([[2]]), np.array([3, 5])).tolist()
    [[0.25, 0.0]]
    """
    return shared / np.maximum(query_users + video_users - shared, 1)


class InvertedIndex:
    """Each user's videos, so that counting shared users visits only the videos that have any.

    The paper takes the count to be quadratic in the two audiences, and so turns to SAR.

    >>> index = InvertedIndex(sparse.csr_array([[1, 1, 0], [0, 1, 1], [0, 0, 1]]))
    >>> index.jaccard(np.array([1])).round(2).tolist()
    [[0.33, 1.0, 0.5]]
    """

    def __init__(self, incidence: sparse.csr_array) -> None:
        self.users_of = incidence
        self.videos_of = incidence.T.tocsr()
        self.sizes = np.diff(incidence.indptr).astype(np.int64)

    def shared(self, queries: Ints) -> sparse.coo_array:
        """How many users each query shares with each video, shape (queries, videos)."""
        return (self.users_of[queries] @ self.videos_of).tocoo()

    def relevance(self, queries: Ints, overlap: Overlap) -> Floats:
        """An `overlap` like `social_relevance`, between each query and every video."""
        shared = self.shared(queries).astype(np.int64).toarray()
        return overlap(shared, self.sizes[queries, None], self.sizes.copy())

    def jaccard(self, queries: Ints) -> Floats:
        """Eq. 5 between each query and every video, shape (queries, videos)."""
        return self.relevance(queries, social_relevance)
