"""The settings of CSF+, and which signals they select."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.arrays import Arrays
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Ranker, Seed
from vidrec_lab.recommenders.content import SIGNALS, content_signals, resolve_signal
from vidrec_lab.recommenders.plus import signals as build
from vidrec_lab.recommenders.plus.next_comment import FACTS, fit_next
from vidrec_lab.recommenders.plus.related import JOINT, RelatedRanker, joint_rows
from vidrec_lab.recommenders.plus.signals import Signal
from vidrec_lab.recommenders.plus.weights import trust
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import InputError, Unsupported

# Keyframes are 8 by 8 grey blocks, which tell less than any other signal. The others start at 1.
PRIORS = {"cuboid": 0.6, "appearance": 0.2}
Weight = Annotated[float, Field(ge=0)]


def _without_facts(videos: Collection, names: list[str]) -> Collection:
    table, nowhere = videos.videos, np.zeros(len(videos), bool)
    unknown = {FACTS[name]: table[FACTS[name]].where(nowhere) for name in filter(videos.has, names)}
    return replace(videos, videos=table.assign(**unknown)) if unknown else videos


@dataclass(frozen=True, config=STRICT)
class CSFPlus:
    """Every signal that a collection has, with weights that the collection sets.

    It needs no judgments, and nothing about the viewer but the clicked video.

    Args:
        signal: One content signal to use in place of all of them.
        graph: The weight of closeness in the joint graph, where all signals together have 1.
        history: The weight of the order of comments, where shared commenters have 1.
        calibrate: Count each signal in units of what a neighbour usually scores.
        shrink: Compare commenters by a shrunk cosine, in place of Jaccard.
        phrases: In text, match pairs of words too.
        normalise: Divide each cuboid signature by its own magnitude.
        excerpts: Forgive most of a difference in length.
        appearance: Compare how keyframes look, since cuboids see only change.
        aim: "related" lists videos on the same subject, and "next" those that a commenter on the
            clicked video is likely to comment on next.
        weigh: Weigh each signal by how far independent evidence confirms it.
        without: The names of signals to leave out, joined by commas.

    >>> CSFPlus(aim="next", without="text,sentence").aim
    'next'
    """

    signal: str = "auto"
    graph: Weight = 1.5
    history: Weight = 0.5
    calibrate: bool = True
    shrink: bool = True
    phrases: bool = True
    normalise: bool = True
    excerpts: bool = True
    appearance: bool = True
    seed: Seed = 0
    aim: Literal["related", "next"] = "related"
    weigh: bool = True
    without: str = ""

    def signal_names(self, videos: Collection) -> list[str]:
        """The signals that a fit on this collection uses."""
        left_out = {name.strip() for name in self.without.split(",")} - {""}
        known = [*dict.fromkeys([*SIGNALS, *videos.vectors]), "links", "commenters", *FACTS]
        if unknown := sorted(left_out - set(known)):
            raise InputError(
                f"without: {unknown[0]!r} is no signal; choose from {', '.join(known)}"
            )
        one = self.signal != "auto"
        content = [resolve_signal(videos, self.signal)] if one else content_signals(videos)
        others = ["links", "commenters", *(FACTS if self.aim == "next" else ())]
        names = [*content, *filter(videos.has, others)]
        return [name for name in names if name not in left_out]

    def _signals(self, videos: Collection, name: str) -> list[Signal]:
        if name == "cuboid":
            found = [build.cuboid(videos, self.normalise, self.excerpts, self.seed)]
            return found + [build.appearance(videos, self.normalise, self.seed)] * self.appearance
        if name == "commenters":
            visits = build.visits_in_order(videos) if self.history else None
            in_order = [] if visits is None else [build.history(videos, visits)]
            return [build.commenters(videos, self.shrink), *in_order]
        if name == "text":
            return [build.text(videos, self.phrases)]
        return [build.links(videos) if name == "links" else build.vectors(videos, name, self.seed)]

    def _weights(self, videos: Collection, signals: list[Signal]) -> dict[str, float]:
        """Each signal's share of the score. The shares add up to 1."""

        def compute() -> Arrays:
            return {"trust": np.array(list(trust(signals, videos, self.seed).values()))}

        priors = PRIORS | {"history": self.history}
        weights = np.array([priors.get(signal.name, 1.0) for signal in signals])
        if self.weigh:
            key = [[(signal.name, signal.key) for signal in signals], self.seed]
            weights = weights * cached("plus-trust", key, compute)["trust"]
        shares = weights / weights.sum()
        return {signal.name: float(share) for signal, share in zip(signals, shares, strict=True)}

    def fit(self, videos: Collection) -> Ranker:
        names = self.signal_names(videos)
        if self.aim == "next" and "commenters" not in names:
            raise Unsupported(f"aim=next learns from commenters that videos of {videos.name} share")
        if not names:
            raise Unsupported(f"{videos.name} has no content, links or commenters left for CSF+")
        of_pairs = [name for name in names if name not in FACTS]
        signals = [signal for name in of_pairs for signal in self._signals(videos, name)]
        weights = self._weights(videos, signals)
        factors = {s.name: weights[s.name] / (s.unit if self.calibrate else 1) for s in signals}
        if self.aim == "next":
            content = [signal for signal in signals if signal.family != "commenters"]
            known = _without_facts(videos, [name for name in FACTS if name not in names])
            return fit_next(known, content, factors, self.history > 0, self.seed)
        joint = joint_rows(signals, factors, self.seed) if self.graph else None
        # Without calibration, the graph is scaled to what a neighbour scores.
        factors[JOINT] = self.graph * sum(factors[s.name] * s.unit for s in signals)
        shares = ", ".join(f"{name} {share:.0%}" for name, share in weights.items())
        return RelatedRanker(signals, factors, joint, (f"signals: {shares}",))


def ablations(videos: Collection, whole: CSFPlus | None = None) -> dict[str, CSFPlus]:
    """The variants of CSF+ that differ from it on this collection, each with one part left out.

    They share the neighbours that `whole` has cached, so each costs a fraction of its fit.
    """
    whole = whole or CSFPlus()
    names = whole.signal_names(videos)
    usual = [name for name in names if 20 * videos.having(name).sum() > len(videos)]

    def without(*more: str) -> CSFPlus:
        return replace(whole, without=",".join(filter(None, [whole.without, *more])))

    found = {}
    if whole.aim == "next":
        # Each of these trains a ranker of its own, so they are kept few.
        found["aim=related"] = replace(whole, aim="related")
        if others := [name for name in names if name != "commenters"]:
            found["commenters alone"] = without(*others)
        return found
    if len(usual) > 1:
        found |= {f"without {name}": without(name) for name in usual}
        found["fixed weights"] = replace(whole, weigh=False)
    if "cuboid" in usual and whole.appearance:
        found["without appearance"] = replace(whole, appearance=False)
    if "commenters" in usual and whole.history and build.visits_in_order(videos) is not None:
        found["without history"] = replace(whole, history=0)
    if whole.graph:
        found["without the joint graph"] = replace(whole, graph=0)
    return found
