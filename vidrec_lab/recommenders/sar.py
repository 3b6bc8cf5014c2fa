"""SR-SAR: recommend by the sub-communities of a video's users (Zhou et al. 4.2.2 and 4.2.3)."""

import warnings
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.arrays import Arrays, Floats, Ints
from vidrec_lab.cache import cached
from vidrec_lab.collection import Collection
from vidrec_lab.errors import DataWarning, Unsupported
from vidrec_lab.recommenders.base import STRICT, Count, Seed
from vidrec_lab.social.descriptors import Descriptors, descriptor_vectors
from vidrec_lab.social.hashing import ChainedHash, user_names
from vidrec_lab.social.labels import UNSEEN, Cut, part_sizes, pooled
from vidrec_lab.social.partition import VERSION, partition


@dataclass(frozen=True, config=STRICT)
class SAR:
    """Eq. 6 over k sub-communities, in place of the exact overlap of Eq. 5.

    `partitioner` is "figure3", "spectral", "louvain", "random" or your own function of
    (incidence, k). `hashed` finds a query's users by name in the chained hash table, and not by
    ordinal in an array; the scores are the same. `pool` merges the smallest parts where there are
    more than k.

    Example:
        vl.run({"SR-SAR": SAR(k=60, partitioner="spectral")}, videos, queries)
    """

    k: Count = 60
    partitioner: Literal["figure3", "spectral", "louvain", "random"] | Cut = "figure3"
    hashed: bool = False
    seed: Seed = 0
    pool: bool = False

    def labels(self, videos: Collection) -> Ints:
        """Each user's part; -1 for a user on no video."""
        if not videos.incidence.nnz:
            raise Unsupported(f"{videos.name} has no commenters or owners; use CR, or set omega=0")

        def compute() -> Arrays:
            return {"labels": partition(videos.incidence, self.k, self.partitioner, self.seed)}

        if callable(self.partitioner):
            labels = compute()["labels"]
        else:
            key: Any = (VERSION, videos.fingerprint, self.partitioner, self.k, self.seed)
            labels = videos.memo(("parts", key), lambda: cached("parts", key, compute)["labels"])
        return pooled(labels, self.k) if self.pool else labels

    def fit(self, videos: Collection) -> "SARRanker":
        labels = self.labels(videos)
        sizes = part_sizes(labels)
        name = getattr(self.partitioner, "__name__", self.partitioner)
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
