"""CSF: content and social relevance together (Zhou et al. 4.3)."""

from dataclasses import dataclass as plain_dataclass
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Floats, Ints, read_only
from vidrec_lab.algorithms.zhou import fusion
from vidrec_lab.collection import Collection
from vidrec_lab.fast import exact
from vidrec_lab.fast.tested import stands_in
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders import base
from vidrec_lab.recommenders.base import STRICT, Lists, Ranker, Recommender, Share, notes_of
from vidrec_lab.recommenders.content import CuboidRanker
from vidrec_lab.support.stages import Stage, checked, one_of


@dataclass(frozen=True, config=STRICT)
class Fusion:
    """Two methods' scores, joined into one (Zhou et al., Eq. 9).

    Args:
        content: Any method.
        social: Any method.
        omega: The weight of `social`. A signal whose weight is 0 need not exist.
        rule: `fusion` on the command line. "weighted", "mean" or "max", or a function from the
            two methods' scores to one array of that shape. It gets one query at a time, in shape
            (1, videos). Only "weighted" uses `omega`.

    >>> import vidrec_lab as vl
    >>> Fusion(vl.Content(), vl.Social()).omega
    0.7
    """

    parts: ClassVar[tuple[str, ...]] = ("content", "social")

    content: Recommender
    social: Recommender
    omega: Share = papers.OMEGA
    rule: Annotated[Stage, one_of("weighted", "mean", "max")] = "weighted"

    def fit(self, videos: Collection) -> Ranker:
        summed = self.rule == "weighted" and stands_in(fusion.fuse, "zhou.fusion.fuse@8c4e8bd5db5d")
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
    rule: Stage

    @property
    def notes(self) -> tuple[str, ...]:
        return notes_of(self.content, self.social)

    def _fused(self, content: Floats, social: Floats) -> Floats:
        if isinstance(rule := self.rule, str):
            if rule == "max":
                return np.maximum(content, social)
            return fusion.fuse(content, social, 0.5 if rule == "mean" else self.omega)
        # One query at a time, so that no list depends on the others that are asked with it.
        fused, shape = np.empty(np.shape(content)), (1, np.shape(content)[1])
        for at, pair in enumerate(zip(read_only(content), read_only(social), strict=True)):
            fused[at] = checked("rule", rule, rule(pair[0][None], pair[1][None]), shape)
        return fused

    def scores(self, queries: Ints) -> Floats:
        return self._fused(self.content.scores(queries), self.social.scores(queries))

    @property
    def settings(self) -> dict[str, Any]:
        chosen = {**getattr(self.social, "settings", {}), **getattr(self.content, "settings", {})}
        return chosen if self.rule == "weighted" else chosen | {"omega": np.nan}

    def terms(self, queries: Ints) -> dict[str, Floats]:
        """What each signal gives to the scores.

        Under "max", the greater one gives all. A user's rule is split in proportion to the two.
        """
        content, social = self.content.scores(queries), self.social.scores(queries)
        fused = self._fused(content, social)
        if self.rule == "max":
            theirs = np.where(social > content, social, 0.0)
        elif isinstance(self.rule, str):
            theirs = self._fused(np.zeros_like(social), social)
        else:
            theirs = fused * np.abs(social) / np.maximum(np.abs(social) + np.abs(content), 1e-30)
        return {"content": fused - theirs, "social": theirs}


@plain_dataclass(frozen=True)
class BoundedFusedRanker(FusedRanker):
    """Eq. 9 over cuboids, where the social scores help to rule videos out."""

    content: CuboidRanker

    def query(self, row: int) -> exact.Query:
        social = base.checked_scores(self.social, np.array([row]), len(self.content.series))[0]
        return replace(self.content.query(row), weight=1 - self.omega, bonus=self.omega * social)

    def top(self, queries: Ints, k: int) -> Lists:
        return best_rows(np.array([exact.search(self.query(q), k) for q in queries]), queries, k)
