"""SAR (Zhou et al. 4.2.2): a video as a histogram of its users' sub-communities."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.labels import membership


def approximate_relevance(query: Sequence[int], video: Sequence[int]) -> float:
    """Zhou et al., Eq. 6: sum_i min(q_i, v_i) / sum_i max(q_i, v_i), or 0 if both are empty.

    `vl.SAR` does not call this. It runs `Descriptors.relevance`, which gives the same numbers for
    all videos at once. To run this form, or your edit of it, use `recommenders.sar.PlainSAR`.

    Args:
        query: The query's number of users in each sub-community, shape (k,).
        video: The same for the other video.

    >>> approximate_relevance([2, 1, 0], [1, 1, 2])
    0.4
    """
    either = sum(map(max, query, video))
    return sum(map(min, query, video)) / either if either else 0.0


def descriptor_vectors(incidence: sparse.csr_array, labels: Ints) -> sparse.csr_array:
    """Videos by parts: how many of the video's users are in the part. Unseen users are skipped."""
    return (incidence @ membership(labels)).sorted_indices()


class Descriptors:
    """The videos' descriptor `vectors`, and their inverted `files`, both sparse.

    Row p of `files` lists the videos that have users in part p, with how many.
    """

    def __init__(self, vectors: sparse.csr_array) -> None:
        self.vectors = vectors
        self.files = vectors.T.tocsr()
        self.parts = vectors.shape[1]
        self.sizes = np.asarray(vectors.sum(axis=1), dtype=np.int64)

    def histogram(self, parts: Ints) -> Ints:
        """The descriptor of a query whose users are in these parts; -1 is an unseen user."""
        return np.bincount(parts[parts >= 0], minlength=self.parts)

    def relevance(self, vector: Ints) -> Floats:
        """Eq. 6 between one descriptor and every video, through the inverted files."""
        files = self.files
        scores: Floats = _scan(vector, files.indptr, files.indices, files.data, self.sizes)
        return scores


@kernel()
def _scan(vector: Ints, starts: Ints, videos: Ints, counts: Ints, sizes: Ints) -> Floats:
    shared, size = np.zeros(len(sizes)), 0
    for part in range(len(starts) - 1):
        if vector[part]:
            size += vector[part]
            for at in range(starts[part], starts[part + 1]):
                shared[videos[at]] += min(vector[part], counts[at])
    for video in range(len(sizes)):
        # A maximum is the two counts less their minimum.
        shared[video] /= max(size + sizes[video] - shared[video], 1)
    return shared
