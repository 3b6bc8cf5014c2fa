"""CSF+, the kit's own fusion. docs/methods.md gives its reasons and how its weights were set."""

from dataclasses import dataclass as plain_dataclass
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.arrays import Arrays, Floats, Ints
from vidrec_lab.cache import cached
from vidrec_lab.collection import Collection
from vidrec_lab.content.embedding import multiscale, spectral_embedding
from vidrec_lab.errors import Unsupported
from vidrec_lab.recommenders.base import (
    STRICT,
    Lists,
    Ranker,
    Recommender,
    Scorer,
    Seed,
    batches,
    notes_of,
    top_lists,
)
from vidrec_lab.recommenders.baselines import FrameHash, ItemKNN
from vidrec_lab.recommenders.content import Content, CuboidRanker, Signal, resolve_signal
from vidrec_lab.recommenders.indexed import Indexed
from vidrec_lab.recommenders.social import Social
from vidrec_lab.search import exact
from vidrec_lab.search.topk import best_rows

VERSION = 1
SHRINK = 20.0
MOST_NEIGHBOURS = 30
_PROBES = 16  # queries that show what an unrelated video scores
Weight = Annotated[float, Field(ge=0)]


@dataclass(frozen=True, config=STRICT)
class CSFPlus:
    """Content, commenters and their joint graph, on one scale. It needs no judgments.

    It uses the signals that the collection has. Each switch turns one idea off, for an ablation.

    Example:
        vl.run({"CSF+": CSFPlus(), "no graph": CSFPlus(graph=0)}, videos, queries)
    """

    signal: Signal = "auto"
    graph: Weight = 2.5  # per signal, the weight of closeness in the joint graph of neighbours
    calibrate: bool = True  # count each signal in units of what a near neighbour gains
    shrink: bool = True  # a shrunk cosine in place of Jaccard
    normalise: bool = True  # divide each signature by its own magnitude
    excerpts: bool = True  # forgive most of a difference in length
    appearance: bool = True  # cuboids see only change, so compare how keyframes look too
    seed: Seed = 0

    def _signals(self, videos: Collection) -> list[Recommender]:
        signals: list[Recommender] = []
        has_content = len(videos.playable) or any(videos.texts) or not videos.features.empty
        if has_content or self.signal != "auto":
            signal = resolve_signal(videos, self.signal)
            cuboids = Content(
                signal, "excerpt" if self.excerpts else "kj", normalise=self.normalise
            )
            signals.append(cuboids if signal == "cuboid" else Content(signal))
        if videos.incidence.nnz:
            signals.append(ItemKNN(SHRINK) if self.shrink else Social())
        if not signals:
            raise Unsupported(f"{videos.name} has neither content nor users")
        return signals

    def fit(self, videos: Collection) -> Ranker:
        signals = self._signals(videos)
        rankers = [signal.fit(videos) for signal in signals]
        graphs = [_neighbours(signal, videos) for signal in signals]
        weights = [1 / float(graph["unit"]) if self.calibrate else 1.0 for graph in graphs]
        embedding = np.zeros((len(videos), 0), np.float32)
        if self.graph:
            key = [VERSION, videos.fingerprint, repr(signals), self.seed]
            embedding = cached("joint", key, lambda: _embed(graphs, self.seed))["rows"]
        graph = self.graph * sum(w * g["unit"] for w, g in zip(weights, graphs, strict=True))
        used = "social: shared users" if videos.incidence.nnz else "no social signal"
        notes = (*notes_of(*rankers), used)
        if not isinstance(rankers[0], CuboidRanker):
            return PlusRanker(rankers, weights, embedding, float(graph), notes)
        if self.appearance:
            hashes = FrameHash().fit(videos)
            # Unrelated hashes agree in half their bits.
            rankers.append(Scorer(lambda queries: np.maximum(hashes.scores(queries) - 0.5, 0)))
            weights.append(weights[0])
        return BoundedPlusRanker(rankers, weights, embedding, float(graph), notes)


def _neighbours(signal: Recommender, videos: Collection) -> Arrays:
    """Each video's nearest, what each `gain`s over an unrelated video, and the usual gain."""

    def compute() -> Arrays:
        size, ranker = len(videos), signal.fit(videos)
        probes = np.unique(np.linspace(0, size - 1, _PROBES).astype(np.int64))
        count = int(np.clip(np.sqrt(size) / 2, 1, MOST_NEIGHBOURS))
        if isinstance(ranker, CuboidRanker):
            usable = np.flatnonzero(ranker.series.lengths)
            ranker = Indexed(signal, budget=3 * count).fit(videos) if len(usable) else ranker
            probes = usable[:: len(usable) // _PROBES + 1]
        else:
            usable = np.arange(size)
        rows, gains = np.full((size, count), -1), np.zeros((size, count))
        unrelated = np.median(ranker.scores(probes)[:, usable]) if len(probes) else 0.0
        for batch in batches(usable, size):
            rows[batch], scores = top_lists(ranker, batch, count, size)
            gains[batch] = np.maximum(scores - unrelated, 0)
        unit = gains[gains > 0].mean() if gains.any() else 1.0
        return {"rows": rows, "gain": gains, "unit": np.array(unit)}

    return cached("neighbours", [VERSION, videos.fingerprint, repr(signal)], compute)


def _embed(graphs: list[Arrays], seed: int) -> Arrays:
    size = len(graphs[0]["rows"])
    joint = sparse.csr_array((size, size))
    for graph in graphs:
        edges = np.nonzero(graph["gain"] > 0)
        weights = graph["gain"][edges] / graph["unit"]
        joint += sparse.csr_array((weights, (edges[0], graph["rows"][edges])), shape=joint.shape)
    # From broad themes down to small groups.
    sizes = [int(np.clip(share * np.sqrt(size), 1, min(256, size))) for share in (0.25, 0.5, 2)]
    return {"rows": multiscale(spectral_embedding(joint, sizes[-1], seed), sizes)}


@plain_dataclass(frozen=True)
class PlusRanker:
    signals: list[Ranker]
    weights: list[float]
    embedding: Floats
    graph: float
    notes: tuple[str, ...]

    def _sum(self, queries: Ints, skip: int = 0) -> Floats:
        # The maximum keeps a far video from cancelling the evidence of the signals.
        closeness = np.maximum(self.embedding[queries] @ self.embedding.T, 0)
        total = self.graph * closeness.astype(float)
        for signal, weight in zip(self.signals[skip:], self.weights[skip:], strict=True):
            total += weight * signal.scores(queries)
        return np.asarray(total)

    def scores(self, queries: Ints) -> Floats:
        return self._sum(queries)


class BoundedPlusRanker(PlusRanker):
    def top(self, queries: Ints, k: int) -> Lists:
        content = self.signals[0]
        assert isinstance(content, CuboidRanker)
        asked = (
            replace(content.query(row), weight=self.weights[0], bonus=bonus)
            for row, bonus in zip(queries, self._sum(queries, skip=1), strict=True)
        )
        return best_rows(np.array([exact.search(query, k) for query in asked]), queries, k)
