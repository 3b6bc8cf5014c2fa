"""The usual hybrid: two methods' scores, put on one scale and added."""

from types import SimpleNamespace
from typing import ClassVar

import numpy as np
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Ranker, Recommender, Share, notes_of


def on_one_scale(scores: Floats, queries: Ints) -> Floats:
    """Rescale each query's scores, so that its worst video gets 0 and its best gets 1.

    The query itself and the videos that are ruled out (-inf) set neither end. A row that tells no
    videos apart becomes 0.

    >>> on_one_scale(np.array([[9.0, -4.0, -2.0, -3.0]]), np.array([0]))
    array([[0. , 0. , 1. , 0.5]])
    """
    counted = np.isfinite(scores)
    counted[np.arange(len(queries)), queries] = False
    worst = scores.min(axis=1, where=counted, initial=np.inf, keepdims=True)
    spread = scores.max(axis=1, where=counted, initial=-np.inf, keepdims=True) - worst
    scaled = np.where(np.isneginf(scores), -np.inf, 0.0)
    counted &= spread > 0
    np.subtract(scores, worst, out=scaled, where=counted)
    return np.asarray(np.divide(scaled, spread, out=scaled, where=counted))


@dataclass(frozen=True, config=STRICT)
class Hybrid:
    """Any two methods, each rescaled to run from 0 to 1 for every query, and then added.

        score = (1 - omega) * scaled content + omega * scaled social

    `Fusion` adds raw scores, as Zhou et al. do, so its best omega depends on their units. Here
    omega means the same for any pair of methods.

    >>> import vidrec_lab as vl
    >>> Hybrid(content=vl.Content("text"), social=vl.ItemKNN(), omega=0.6).omega
    0.6
    """

    content: Recommender
    social: Recommender
    omega: Share = 0.5
    parts: ClassVar[tuple[str, ...]] = ("content", "social")

    def fit(self, videos: Collection) -> Ranker:
        shares = {"content": 1 - self.omega, "social": self.omega}
        parts = {name: getattr(self, name).fit(videos) for name in shares if shares[name]}

        def terms(queries: Ints) -> dict[str, Floats]:
            return {
                name: shares[name] * on_one_scale(np.asarray(part.scores(queries), float), queries)
                for name, part in parts.items()
            }

        def scores(queries: Ints) -> Floats:
            return np.asarray(sum(terms(queries).values()))

        return SimpleNamespace(scores=scores, terms=terms, notes=notes_of(*parts.values()))
