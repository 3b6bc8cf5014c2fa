"""SR-SAR: recommend by the sub-communities of a video's users (Zhou et al. 4.2.2 and 4.2.3)."""

import dataclasses
import warnings
from typing import Annotated

import numpy as np
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.zhou.communities import UNSEEN, part_sizes, renumbered
from vidrec_lab.algorithms.zhou.hashing import ChainedHash, user_names
from vidrec_lab.algorithms.zhou.sar import Descriptors, descriptor_vectors
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Count, Seed
from vidrec_lab.recommenders.communities.partition import PARTITIONERS, stored_partition
from vidrec_lab.recommenders.social import inverted_index
from vidrec_lab.support.errors import DataWarning
from vidrec_lab.support.stages import Stage, name_of, one_of


@dataclass(frozen=True, config=STRICT)
class SAR:
    """Zhou et al., Eq. 6: compare two videos by their counts of users in k sub-communities.

    It stands in for the exact overlap of `Social`. `algorithms.zhou.sar` has the formula.

    Args:
        k: The number of sub-communities, from 1 to the number of users.
        partitioner: "figure3" is the paper's removal of the lightest edges, which tends to leave
            nearly everyone in one part. "spectral" and "louvain" do not. "random" is the control:
            equal parts that ignore the graph. Your own function gets a sparse matrix of videos by
            users and k, and returns each user's part, or a negative number for none.
        hashed: Find a query's users by name in the chained hash table, and not by their number in
            an array. The scores are the same.
        seed: For the partitioners that draw at random.
        pool: Where there are more than k parts, keep the k - 1 largest and merge the rest.

    >>> SAR(partitioner="spectral").k
    60
    """

    k: Count = papers.K
    partitioner: Annotated[Stage, one_of(*PARTITIONERS)] = "figure3"
    hashed: bool = False
    seed: Seed = 0
    pool: bool = False

    def labels_of(self, incidence: sparse.csr_array) -> Ints:
        """Each user's part, given a matrix of videos by users; -1 for a user on no video."""
        labels = stored_partition(incidence, self.k, self.partitioner, self.seed)
        if not self.pool:
            return labels
        order = np.argsort(-part_sizes(labels), kind="stable")
        return renumbered(np.where(np.isin(labels, order[self.k :]), order[: self.k][-1], labels))

    def fit(self, videos: Collection) -> "SARRanker":
        incidence = inverted_index(videos).users_of
        labels, name = self.labels_of(incidence), name_of(self.partitioner)
        sizes = part_sizes(labels)
        if len(sizes) != self.k:
            message = f"{name} gave {len(sizes):,} parts, not k={self.k}"
            if self.partitioner == "figure3":
                message += ": the graph has that many components; pool=true merges the smallest"
            warnings.warn(message, DataWarning, stacklevel=2)
        note = (
            f"social: {len(sizes):,} sub-communities by {name}, "
            f"the largest with {sizes.max() / sizes.sum():.1%} of users"
        )
        if unseen := np.count_nonzero(labels[incidence.indices] == UNSEEN):
            note += f"; {unseen / incidence.nnz:.1%} of the videos' users are in none"
        table = ChainedHash.of_partition(labels) if self.hashed else None
        descriptors = Descriptors(descriptor_vectors(incidence, labels))
        return SARRanker(incidence, labels, descriptors, table, (note,))


@dataclasses.dataclass(eq=False)
class SARRanker:
    """Fitted SAR. A query's users are those of `incidence`, and any in no part are skipped."""

    incidence: sparse.csr_array
    labels: Ints
    descriptors: Descriptors
    table: ChainedHash | None = None
    notes: tuple[str, ...] = ()

    def scores(self, queries: Ints) -> Floats:
        scores, starts = np.empty((len(queries), self.incidence.shape[0])), self.incidence.indptr
        for line, query in enumerate(queries):
            users = self.incidence.indices[starts[query] : starts[query + 1]]
            parts = self.labels[users] if self.table is None else self.table.get(user_names(users))
            scores[line] = self.descriptors.relevance(self.descriptors.histogram(parts))
        return scores
