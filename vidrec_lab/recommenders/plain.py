"""The readable forms of Zhou et al.'s Eq. 5 and 6 as methods, to try an edit of either.

They call a Python function for each pair of videos, so they suit small collections.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pydantic.dataclasses import dataclass

from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Ranker, Scorer
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.recommenders.social import inverted_index
from vidrec_lab.social.descriptors import approximate_relevance, descriptor_vectors
from vidrec_lab.social.jaccard import social_relevance

Relevance = Callable[[Any, Any], float]


def _pair_by_pair(relevance: Relevance, described: Sequence[Any]) -> Ranker:
    return Scorer(
        lambda queries: np.array(
            [[relevance(described[query], video) for video in described] for query in queries],
            dtype=float,
        )
    )


@dataclass(frozen=True, config=STRICT)
class PlainSocial:
    """`vl.Social`, computed by `social_relevance` or by your own function of two sets of users.

    >>> overlap = PlainSocial(relevance=lambda query, video: len(query & video))
    >>> overlap.relevance({1, 2}, {2, 3})
    1
    """

    relevance: Relevance = social_relevance

    def fit(self, videos: Collection) -> Ranker:
        incidence = inverted_index(videos).users_of
        users = np.split(incidence.indices, incidence.indptr[1:-1])
        return _pair_by_pair(self.relevance, [set(some.tolist()) for some in users])


@dataclass(frozen=True, config=STRICT)
class PlainSAR:
    """`vl.SAR`, computed by `approximate_relevance` or by your own function of two lists of counts.

    >>> PlainSAR(SAR(k=20, partitioner="spectral")).relevance([2, 1], [1, 1])
    0.6666666666666666
    """

    sar: SAR
    relevance: Relevance = approximate_relevance

    def fit(self, videos: Collection) -> Ranker:
        vectors = descriptor_vectors(videos.incidence, self.sar.labels(videos))
        return _pair_by_pair(self.relevance, vectors.toarray().tolist())
