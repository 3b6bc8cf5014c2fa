"""SAR: a video as a histogram of its users' sub-communities (Zhou et al. 4.2.2 and 4.4)."""

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.communities import membership


def descriptor_vectors(incidence: sparse.csr_array, labels: Ints) -> sparse.csr_array:
    """How many of each video's users are in each part. A user in no part is skipped.

    Args:
        incidence: Shape (videos, users).
        labels: Each user's part, shape (users,).

    Returns:
        Shape (videos, k).

    >>> descriptor_vectors(sparse.csr_array([[1, 1, 1, 0]]), np.array([0, 0, 1, 1])).toarray()
    array([[2, 1]])
    """
    return (incidence @ membership(labels)).sorted_indices()


@kernel()
def approximate_relevance(
    query: Ints, starts: Ints, videos: Ints, counts: Ints, sizes: Ints
) -> Floats:
    """The overlap of a query's histogram with every video's (Zhou et al., Eq. 6).

        sJ ~ sum_i min(q_i, v_i) / sum_i max(q_i, v_i),   or 0 if both are empty

    It equals Eq. 5 if each user is a part, and is otherwise never below it, since two users of one
    part count as shared. With one part it is the ratio of the two audiences.

    Args:
        query: The query's number of users in each part, shape (k,).
        starts, videos, counts: The k inverted files of section 4.4. Places `starts[i]` up to
            `starts[i + 1]` hold the videos that have users in part i, and how many.
        sizes: Each video's number of users, shape (videos,).

    Returns:
        Values from 0 to 1, shape (videos,).
    """
    minima = np.zeros(len(sizes))
    for part in np.flatnonzero(query):
        for at in range(starts[part], starts[part + 1]):
            minima[videos[at]] += min(query[part], counts[at])
    maxima = query.sum() + sizes - minima  # since max(q, v) = q + v - min(q, v)
    return np.asarray(minima / np.maximum(maxima, 1))


class Descriptors:
    """The videos' `vectors`, of shape (videos, k), and their transpose, the inverted `files`.

    >>> Descriptors(sparse.csr_array([[1, 1, 2]])).relevance(np.array([2, 1, 0])).tolist()
    [0.4]
    """

    def __init__(self, vectors: sparse.csr_array) -> None:
        self.vectors = vectors
        self.files = vectors.T.tocsr()
        self.sizes = np.asarray(vectors.sum(axis=1), dtype=np.int64)

    def histogram(self, parts: Ints) -> Ints:
        """The descriptor of a query whose users are in these parts; -1 is an unseen user."""
        return np.bincount(parts[parts >= 0], minlength=self.vectors.shape[1])

    def relevance(self, query: Ints) -> Floats:
        """Eq. 6 between one descriptor and every video."""
        files = self.files.indptr, self.files.indices, self.files.data
        return np.asarray(approximate_relevance(query, *files, self.sizes))
