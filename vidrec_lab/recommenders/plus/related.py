"""CSF+ for `aim=related`: every signal on one scale, and closeness in their joint graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Arrays, Floats, Ints
from vidrec_lab.recommenders.plus.embedding import dimensions_for, multiscale, spectral_embedding
from vidrec_lab.recommenders.plus.signals import Signal
from vidrec_lab.support.cache import cached

JOINT = "joint graph"
_SCALES = 0.25, 0.5, 2  # from broad themes down to small groups


def joint_graph(signals: Sequence[Signal], factors: Mapping[str, float]) -> sparse.csr_array:
    """The sum of the signals' graphs of neighbours, each multiplied by its factor."""
    return reduce(add, (factors[signal.name] * signal.nearest for signal in signals))


def joint_rows(signals: Sequence[Signal], factors: Mapping[str, float], seed: int) -> Floats:
    """A row for each video. The dot product of two is their closeness in the joint graph."""

    def compute() -> Arrays:
        graph = joint_graph(signals, factors)
        sizes = dimensions_for(graph.shape[0], _SCALES)
        return {"rows": multiscale(spectral_embedding(graph, max(sizes), seed), sizes)}

    key = [(signal.key, f"{factors[signal.name]:.4g}") for signal in signals]
    return cached("plus-joint", [key, seed], compute)["rows"]


@dataclass(frozen=True)
class RelatedRanker:
    signals: Sequence[Signal]
    factors: Mapping[str, float]  # what each signal's scores, and the joint graph's, are scaled by
    joint: Floats | None
    notes: tuple[str, ...]

    def terms(self, queries: Ints) -> dict[str, Floats]:
        """What each signal adds to the score, each of shape (queries, videos)."""
        found = {signal.name: signal.scores(queries) for signal in self.signals}
        if self.joint is not None:
            # The maximum keeps a far video from cancelling the evidence of the signals.
            found[JOINT] = np.maximum(self.joint[queries] @ self.joint.T, 0)
        return {name: self.factors[name] * scores for name, scores in found.items()}

    def scores(self, queries: Ints) -> Floats:
        return np.asarray(reduce(add, self.terms(queries).values()), float)
