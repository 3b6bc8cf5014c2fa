"""CSF: content and social relevance together (Zhou et al. 4.3)."""

from dataclasses import dataclass as plain_dataclass
from typing import Literal

import numpy as np
from pydantic.dataclasses import dataclass

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Ranker, Recommender, Share, notes_of

Rule = Literal["weighted", "mean", "max"]


def fuse(content: Floats, social: Floats, omega: float, rule: Rule = "weighted") -> Floats:
    """Eq. 9, or the mean or the maximum that the paper argues against."""
    if rule == "max":
        return np.maximum(content, social)
    share = 0.5 if rule == "mean" else omega
    return (1 - share) * np.asarray(content, dtype=float) + share * social


@dataclass(frozen=True, config=STRICT)
class Fusion:
    """Two methods' scores, fused; `omega` is the social share. A signal of weight 0 need not exist.

    Example:
        vl.run({"CSF": Fusion(Content(), Social(), omega=0.7)}, videos, queries)
    """

    content: Recommender
    social: Recommender
    omega: Share = 0.7
    rule: Rule = "weighted"

    def fit(self, videos: Collection) -> Ranker:
        if self.rule == "weighted" and self.omega in (0, 1):
            return (self.social if self.omega else self.content).fit(videos)
        return FusedRanker(self.content.fit(videos), self.social.fit(videos), self.omega, self.rule)


@plain_dataclass(frozen=True)
class FusedRanker:
    content: Ranker
    social: Ranker
    omega: float
    rule: Rule

    @property
    def notes(self) -> tuple[str, ...]:
        return notes_of(self.content, self.social)

    def scores(self, queries: Ints) -> Floats:
        content, social = self.content.scores(queries), self.social.scores(queries)
        return fuse(content, social, self.omega, self.rule)
