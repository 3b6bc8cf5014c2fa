"""The settings of CSF+, the signals that they select, and the fit."""

from typing import Literal

from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.arrays import Arrays
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Seed
from vidrec_lab.recommenders.plus.ranker import WALK, WeightedSum, as_arrays
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import InputError, Unsupported

_OF_COMMENTS, _OF_CSF_PLUS = ("commenters", "history"), ("appearance", "history")


@dataclass(frozen=True, config=STRICT)
class CSFPlus:
    """Every signal that a collection has, each weighed by how far other evidence bears it out.

    Args:
        signal: One content signal to use in place of all of them.
        aim: "related" lists videos on the same subject, and "next" those that a commenter on the
            clicked video is likely to comment on next.
        without: The names of signals to leave out, joined by commas.
        seed: Draws the videos that the signals are tried on, and the start of the walk.
    """

    signal: str = "auto"
    aim: Literal["related", "next"] = "related"
    without: str = ""
    seed: Seed = 0

    def fit(self, videos: Collection) -> WeightedSum:
        key = [videos.fingerprint, repr(self)]
        return WeightedSum(cached("plus", key, lambda: self._fitted(videos)))

    def _names(self, videos: Collection) -> list[str]:
        from vidrec_lab.recommenders.content import SIGNALS, content_signals, resolve_signal

        left_out = {name.strip().removeprefix("own ") for name in self.without.split(",")} - {""}
        others = ["links", "dates", "durations", "commenters"]
        known = {*SIGNALS, *videos.vectors, *videos.series, *others, *_OF_CSF_PLUS}
        if unknown := min(left_out - known, default=""):
            offered = ", ".join(sorted(known))
            raise InputError(f"without: {unknown!r} is no signal; choose from {offered}")
        # "picture" is the mean of "frames". A signal that hardly any video has cannot be weighed.
        usual = [name for name in content_signals(videos) if videos.having(name).mean() > 0.01]
        content = [name for name in usual if name != "frames"]
        content = content if self.signal == "auto" else [resolve_signal(videos, self.signal)]
        # A user's vectors may bear the name of a signal that only CSF+ has.
        content = [f"own {name}" if name in _OF_CSF_PLUS else name for name in content]
        names = [name for name in (*content, *filter(videos.has, others)) if name not in left_out]
        if "cuboid" in names and not ("picture" in names and videos.mostly("picture")):
            names.append("appearance")  # a stand-in for learned picture vectors
        names += ["history"] * ("commenters" in names)
        return [name for name in names if name.removeprefix("own ") not in left_out]

    def _fitted(self, videos: Collection) -> Arrays:
        # These are slow to import, and a cached fit does without them.
        from vidrec_lab.recommenders.plus import next_comment, related, signals

        names, size, seed = self._names(videos), len(videos), self.seed
        content = [name for name in names if name not in (*_OF_COMMENTS, "dates", "durations")]
        used = {name: signals.content(videos, name) for name in content}
        if "commenters" in names:
            visits = signals.guests_visits(videos, seed)
            if "history" in names and visits.groupby("user")["moment"].nunique().max() < 2:
                names.remove("history")
            if self.aim == "next":
                fit = next_comment.fit(videos, visits, used, names, seed)
                return as_arrays(*fit, f"signals: {', '.join(names)}")
            used |= {n: getattr(signals, n)(visits, size) for n in _OF_COMMENTS if n in names}
        if self.aim == "next":
            raise Unsupported(f"aim=next learns from commenters that videos of {videos.name} share")
        if not used:
            raise Unsupported(f"{videos.name} has no content, links or commenters left for CSF+")
        trust = related.weigh(used, size, seed)
        weights, graph = related.joined(used, trust["weight"])
        walk = related.walked(graph, seed)
        matrices = {name: signal.matrix for name, signal in used.items()} | {WALK: walk}
        shares = ", ".join(f"{name} {share:.0%}" for name, share in trust["weight"].items())
        fit = matrices, weights | {WALK: related.WALK_WEIGHT}
        return as_arrays(*fit, f"signals: {shares}") | {"trust": trust.to_numpy()}
