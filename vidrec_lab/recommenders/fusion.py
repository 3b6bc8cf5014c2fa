"""CSF: content and social relevance together (Zhou et al. 4.3)."""

from dataclasses import dataclass as plain_dataclass
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic.dataclasses import dataclass

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Lists, Ranker, Recommender, Share, notes_of
from vidrec_lab.recommenders.content import CuboidRanker
from vidrec_lab.search import exact
from vidrec_lab.search.topk import best_rows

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
        content, social = self.content.fit(videos), self.social.fit(videos)
        if isinstance(content, CuboidRanker) and self.rule == "weighted":
            return BoundedFusedRanker(content, social, self.omega, self.rule)
        return FusedRanker(content, social, self.omega, self.rule)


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


@plain_dataclass(frozen=True)
class BoundedFusedRanker(FusedRanker):
    """Eq. 9 over cuboids, where the social scores help to rule videos out."""

    content: CuboidRanker

    def query(self, row: int) -> exact.Query:
        bonus = self.omega * np.asarray(self.social.scores(np.array([row]))[0], dtype=float)
        return replace(self.content.query(row), weight=1 - self.omega, bonus=bonus)

    def top(self, queries: Ints, k: int) -> Lists:
        return best_rows(np.array([exact.search(self.query(q), k) for q in queries]), queries, k)
