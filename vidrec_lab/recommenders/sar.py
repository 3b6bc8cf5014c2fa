"""SR-SAR: recommend by the sub-communities of a video's users (Zhou et al. 4.2.2 and 4.2.3)."""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.zhou.hashing import ChainedHash, user_names
from vidrec_lab.algorithms.zhou.labels import UNSEEN, Cut, part_sizes, pooled
from vidrec_lab.algorithms.zhou.sar import Descriptors, approximate_relevance, descriptor_vectors
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Count, Ranker, Scorer, Seed
from vidrec_lab.recommenders.communities.partition import stored_partition
from vidrec_lab.recommenders.social import inverted_index
from vidrec_lab.support.errors import DataWarning


@dataclass(frozen=True, config=STRICT)
class SAR:
    """Zhou et al., Eq. 6: compare two videos by their counts of users in k sub-communities.

    It stands in for the exact overlap of users in Eq. 5. `descriptors.approximate_relevance` gives
    the formula.

    Args:
        k: The number of sub-communities.
        partitioner: "figure3" (the paper's removal of the lightest edges), "spectral", "louvain",
            "random", or your own function of (incidence, k) that returns each user's part.
        hashed: Find a query's users by name in the chained hash table, and not by their number in
            an array. The scores are the same.
        seed: For the partitioners that draw at random.
        pool: Where there are more than k parts, merge the smallest.

    >>> SAR(partitioner="spectral").k
    60
    """

    k: Count = papers.K
    partitioner: Literal["figure3", "spectral", "louvain", "random"] | Cut = "figure3"
    hashed: bool = False
    seed: Seed = 0
    pool: bool = False

    @property
    def partitioner_name(self) -> str:
        return str(getattr(self.partitioner, "__name__", self.partitioner))

    def labels(self, videos: Collection) -> Ints:
        """Each user's part; -1 for a user on no video."""
        return self.labels_of(inverted_index(videos).users_of)

    def labels_of(self, incidence: sparse.csr_array) -> Ints:
        """The same for any matrix of videos by users."""
        labels = stored_partition(incidence, self.k, self.partitioner, self.seed)
        return pooled(labels, self.k) if self.pool else labels

    def fit(self, videos: Collection) -> "SARRanker":
        labels = self.labels(videos)
        sizes = part_sizes(labels)
        name = self.partitioner_name
        if len(sizes) != self.k:
            message = f"{name} gave {len(sizes):,} parts, not k={self.k}"
            if len(sizes) > self.k and name == "figure3":
                message += (
                    ": the user graph has that many components; pool=true merges the smallest"
                )
            warnings.warn(message, DataWarning, stacklevel=2)
        note = (
            f"social: {len(sizes):,} sub-communities by {name}, "
            f"the largest with {sizes.max() / sizes.sum():.1%} of users"
        )
        if unseen := np.count_nonzero(labels[videos.incidence.indices] == UNSEEN):
            note += f"; {unseen / videos.incidence.nnz:.1%} of the videos' users are in none"
        descriptors = Descriptors(descriptor_vectors(videos.incidence, labels))
        return SARRanker(videos.incidence, labels, descriptors, self.hashed, (note,))


@dataclass(frozen=True, config=STRICT)
class PlainSAR:
    """`SAR`, computed by `approximate_relevance` or by your own function of two lists of counts.

    It calls that function for each pair of videos, so it suits small collections.

    >>> PlainSAR(SAR(k=20, partitioner="spectral")).relevance([3, 1], [1, 1])
    0.5
    """

    sar: SAR
    relevance: Callable[[list[int], list[int]], float] = approximate_relevance

    def fit(self, videos: Collection) -> Ranker:
        counts = descriptor_vectors(videos.incidence, self.sar.labels(videos)).toarray().tolist()

        def scores(queries: Ints) -> Floats:
            rows = [[self.relevance(counts[query], video) for video in counts] for query in queries]
            return np.array(rows, dtype=float)

        return Scorer(scores)


class SARRanker:
    """Fitted SAR. `vectors` is videos by parts; row p of `files` is part p's inverted file."""

    def __init__(
        self,
        incidence: sparse.csr_array,
        labels: Ints,
        descriptors: Descriptors,
        hashed: bool = False,
        notes: tuple[str, ...] = (),
    ) -> None:
        self.incidence, self.labels, self.descriptors = incidence, labels, descriptors
        self.vectors, self.files = descriptors.vectors, descriptors.files
        self.hashed, self.notes = hashed, notes

    @cached_property
    def table(self) -> ChainedHash:
        return ChainedHash.of_partition(self.labels)

    def users_of(self, video: int) -> Ints:
        start, end = self.incidence.indptr[video : video + 2]
        users: Ints = self.incidence.indices[start:end]
        return users

    def parts_of(self, users: Ints) -> Ints:
        """The part of each user's ordinal; -1 for one that the partition has not seen."""
        if self.hashed:
            return self.table.get(user_names(users))
        known = (users >= 0) & (users < len(self.labels))
        return np.where(known, self.labels.take(users, mode="clip"), UNSEEN)

    def vectorise(self, users: Ints) -> Ints:
        """The descriptor of a query with these users. Unseen users are skipped."""
        return self.descriptors.histogram(self.parts_of(users))

    def scores(self, queries: Ints) -> Floats:
        scores = np.empty((len(queries), self.vectors.shape[0]))
        for line, query in enumerate(queries):
            scores[line] = self.descriptors.relevance(self.vectorise(self.users_of(query)))
        return scores
