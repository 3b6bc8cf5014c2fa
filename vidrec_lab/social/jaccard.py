"""Exact social relevance (Zhou et al. 4.2.1)."""

from collections.abc import Hashable
from collections.abc import Set as AbstractSet

import numpy as np
from scipy import sparse

from vidrec_lab.arrays import Floats, Ints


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
