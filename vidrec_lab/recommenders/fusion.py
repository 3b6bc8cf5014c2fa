"""CSF: content and social relevance together (Zhou et al. 4.3)."""

from dataclasses import dataclass as plain_dataclass
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.fast import exact
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.base import STRICT, Lists, Ranker, Recommender, Share, notes_of
from vidrec_lab.recommenders.content import CuboidRanker

Rule = Literal["weighted", "mean", "max"]


def fuse(content: Floats, social: Floats, omega: float, rule: Rule = "weighted") -> Floats:
    """Zhou et al., Eq. 9: (1 - omega) * content + omega * social.

    `content` and `social` are scores of one shape, such as (queries, videos). The rules "mean" and
    "max" are the two that section 4.3 argues against. Over cuboids, a search for the best videos
    (`search.exact`) forms the weighted sum itself, so that it can skip most videos. It does so
    only while this function gives that sum; after an edit here, every video is scored by it.

    >>> fuse(np.array([1.0, 0.0]), np.array([0.0, 0.5]), omega=0.7)
    array([0.3 , 0.35])
    """
    if rule == "max":
        return np.maximum(content, social)
    share = 0.5 if rule == "mean" else omega
    return (1 - share) * np.asarray(content, dtype=float) + share * social


def _is_weighted_sum(omega: float, rule: Rule) -> bool:
    """Whether `fuse` gives the plain weighted sum, which the shortcuts below rely on."""
    content, social = np.random.default_rng(0).random((2, 2, 8))
    return np.allclose(fuse(content, social, omega, rule), (1 - omega) * content + omega * social)


@dataclass(frozen=True, config=STRICT)
class Fusion:
    """Two methods' scores, joined by `fuse` (Zhou et al., Eq. 9).

    `omega` is the weight of `social`. A signal whose weight is 0 need not exist.

    >>> import vidrec_lab as vl
    >>> Fusion(vl.Content(), vl.Social()).omega
    0.7
    """

    parts: ClassVar[tuple[str, ...]] = ("content", "social")

    content: Recommender
    social: Recommender
    omega: Share = papers.OMEGA
    rule: Rule = "weighted"

    def fit(self, videos: Collection) -> Ranker:
        summed = self.rule == "weighted" and _is_weighted_sum(self.omega, self.rule)
        if summed and self.omega in (0, 1):
            return (self.social if self.omega else self.content).fit(videos)
        content, social = self.content.fit(videos), self.social.fit(videos)
        if isinstance(content, CuboidRanker) and summed:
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

    @property
    def settings(self) -> dict[str, Any]:
        chosen = {**getattr(self.social, "settings", {}), **getattr(self.content, "settings", {})}
        return chosen if self.rule == "weighted" else chosen | {"omega": np.nan}

    def terms(self, queries: Ints) -> dict[str, Floats]:
        """What each signal gives to the scores. Under "max", the greater one gives all."""
        content, social = self.content.scores(queries), self.social.scores(queries)
        if self.rule == "max":
            theirs = np.where(social > content, social, 0.0)
        else:
            theirs = fuse(np.zeros_like(social), social, self.omega, self.rule)
        return {"content": fuse(content, social, self.omega, self.rule) - theirs, "social": theirs}


@plain_dataclass(frozen=True)
class BoundedFusedRanker(FusedRanker):
    """Eq. 9 over cuboids, where the social scores help to rule videos out."""

    content: CuboidRanker

    def query(self, row: int) -> exact.Query:
        bonus = self.omega * np.asarray(self.social.scores(np.array([row]))[0], dtype=float)
        return replace(self.content.query(row), weight=1 - self.omega, bonus=bonus)

    def top(self, queries: Ints, k: int) -> Lists:
        found = []
        for query in map(self.query, queries):
            # The search gives a skipped video 0, which is not the lowest score on every scale.
            signed = (query.bonus < 0).any()
            found.append(
                self.scores(np.array([query.row]))[0] if signed else exact.search(query, k)
            )
        return best_rows(np.array(found), queries, k)
