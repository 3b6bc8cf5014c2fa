"""The social signal as it stands after some months of new comments (Zhou et al. 5.3.5)."""

from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.zhou.jaccard import InvertedIndex
from vidrec_lab.algorithms.zhou.sar import descriptor_vectors
from vidrec_lab.algorithms.zhou.updates import Communities
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Ranker, Scorer
from vidrec_lab.recommenders.communities.partition import papers_cut
from vidrec_lab.recommenders.communities.periods import Periods
from vidrec_lab.recommenders.sar import SAR, SARRanker
from vidrec_lab.recommenders.social import Social

Policy = Literal["Figure 5", "join only", "no update", "rebuild", "exact Jaccard"]
POLICIES = FIGURE5, JOIN_ONLY, STALE, REBUILD, EXACT = get_args(Policy)


@dataclass(frozen=True, config=STRICT)
class Updated:
    """SAR, fitted on the base period and then brought up to date in one batch.

    A query always brings its current users. A video that has no users yet is never listed.

    Args:
        sar: The number of sub-communities, and how they are found.
        periods: The base period and the months after it, from `experiments.updates.periods_of`.
        months: How many of those months have passed.
        policy: "Figure 5" is the paper's, which unites and splits parts. "join only" enters the
            new comments and users, and leaves the parts alone. "no update" keeps the base's parts
            and descriptors. "rebuild" starts afresh. "exact Jaccard" needs no parts at all.
    """

    sar: SAR
    periods: Periods
    months: Annotated[int, Field(ge=0)]
    policy: Policy = "Figure 5"

    def fit(self, videos: Collection) -> Ranker:
        base, current = (self.periods.incidence(videos, months) for months in (0, self.months))
        ranker: Ranker
        unions = 0
        if self.policy == EXACT:
            ranker = Social().on(InvertedIndex(current))
        elif self.policy in (STALE, REBUILD):
            indexed = base if self.policy == STALE else current
            labels = self.sar.labels_of(indexed)
            ranker = SARRanker(current, labels, descriptor_vectors(indexed, labels))
        else:
            kept = Communities(base, self.sar.labels_of(base), papers_cut())
            unions = kept.update(current, restructure=self.policy == FIGURE5).unions
            ranker = SARRanker(current, kept.labels, kept.vectors)
        present = np.diff(current.indptr) > 0
        return Scorer(
            lambda queries: np.where(present, ranker.scores(queries), -np.inf),
            settings={"unions": unions},
        )
