"""CSF+, the kit's own fusion. docs/methods.md gives its reasons and how its weights were set."""

from collections.abc import Sequence
from dataclasses import dataclass as plain_dataclass
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Annotated

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.arrays import Arrays, Floats, Ints
from vidrec_lab.cache import cached
from vidrec_lab.collection import Collection
from vidrec_lab.content.embedding import multiscale, spectral_embedding
from vidrec_lab.content.scan import Name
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
from vidrec_lab.recommenders.content import (
    SIGNAL_VERSIONS,
    Content,
    CuboidRanker,
    Signal,
    resolve_signal,
)
from vidrec_lab.recommenders.indexed import Indexed
from vidrec_lab.recommenders.social import Social
from vidrec_lab.search import exact
from vidrec_lab.search.topk import best_rows
from vidrec_lab.social import histories

VERSION = 2
SHRINK, TEXT_WEIGHT = 20.0, 1.5
UNORDERED_TRUST = 0.5  # of `history`, where the order of comments is not known
MOST_NEIGHBOURS = 30
_PROBES = 16  # queries that show what an unrelated video scores
Weight = Annotated[float, Field(ge=0)]
Terms = list[tuple[float, Ranker]]  # each with its weight


@dataclass(frozen=True, config=STRICT)
class CSFPlus:
    """Content, commenters and their joint graph, on one scale. It needs no judgments.

    It uses the signals that the collection has. Each switch turns one idea off, for an ablation.

    Example:
        vl.run({"CSF+": CSFPlus(), "no graph": CSFPlus(graph=0)}, videos, queries)
    """

    signal: Signal = "auto"
    graph: Weight = 2.5  # per signal, the weight of closeness in the joint graph of neighbours
    history: Weight = 2.0  # the weight of closeness in users' histories
    calibrate: bool = True  # count each signal in units of what a near neighbour gains
    shrink: bool = True  # a shrunk cosine in place of Jaccard
    phrases: bool = True  # in text, match pairs of words too
    normalise: bool = True  # divide each signature by its own magnitude
    excerpts: bool = True  # forgive most of a difference in length
    appearance: bool = True  # cuboids see only change, so compare how keyframes look too
    seed: Seed = 0

    def _signals(self, videos: Collection) -> dict[str, Recommender]:
        signals: dict[str, Recommender] = {}
        has_content = len(videos.playable) or any(videos.texts) or not videos.features.empty
        if has_content or self.signal != "auto":
            signal = resolve_signal(videos, self.signal)
            measure: Name = "excerpt" if self.excerpts else "kj"
            cuboids = Content(signal, measure, normalise=self.normalise)
            others = Content(signal, phrases=self.phrases)
            signals[signal] = cuboids if signal == "cuboid" else others
        if videos.incidence.nnz:
            signals["users"] = ItemKNN(SHRINK) if self.shrink else Social()
        if not signals:
            raise Unsupported(f"{videos.name} has neither content nor users")
        return signals

    def fit(self, videos: Collection) -> Ranker:
        signals = self._signals(videos)
        rankers = {name: signal.fit(videos) for name, signal in signals.items()}
        graphs = {name: _neighbours(signal, videos) for name, signal in signals.items()}
        units = {name: float(graph["unit"]) for name, graph in graphs.items()}
        # What a near neighbour is worth under each signal, which the other terms are scaled to.
        worth = dict.fromkeys(units, 1.0) if self.calibrate else units
        terms = [
            ((TEXT_WEIGHT if name == "text" else 1) * worth[name] / units[name], ranker)
            for name, ranker in rankers.items()
        ]
        notes = [*notes_of(*rankers.values())]
        notes.append("social: shared users" if "users" in signals else "no social signal")
        key = [VERSION, SIGNAL_VERSIONS, videos.fingerprint, repr(signals), self.seed]
        if self.graph:
            joint = cached("joint", key, lambda: _joint(list(graphs.values()), self.seed))
            terms.append((self.graph * sum(worth.values()), _closeness(joint["rows"])))
        if self.history and "users" in signals:
            habits = cached("habits", key, lambda: _habits(videos, graphs["users"], self.seed))
            trust = 1 if habits["ordered"] else UNORDERED_TRUST
            terms.append((self.history * trust * worth["users"], _closeness(habits["rows"])))
            notes += ["history: the order of each user's comments"] * bool(habits["ordered"])
        if "cuboid" not in signals:
            return PlusRanker(terms, tuple(notes))
        if self.appearance:
            hashes = FrameHash().fit(videos)
            # Unrelated hashes agree in half their bits.
            looks = Scorer(lambda queries: np.maximum(hashes.scores(queries) - 0.5, 0))
            terms.append((terms[0][0], looks))
        return BoundedPlusRanker(terms, tuple(notes))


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

    return cached(
        "neighbours", [VERSION, SIGNAL_VERSIONS, videos.fingerprint, repr(signal)], compute
    )


def _edges(graph: Arrays) -> sparse.csr_array:
    size, edges = len(graph["rows"]), np.nonzero(graph["gain"] > 0)
    weights = graph["gain"][edges] / graph["unit"]
    return sparse.csr_array((weights, (edges[0], graph["rows"][edges])), shape=(size, size))


def _embed(graph: sparse.csr_array, shares: Sequence[float], seed: int) -> Floats:
    """A row per video, at as many dimensions as each share of the root of their number."""
    size = graph.shape[0]
    sizes = [int(np.clip(share * np.sqrt(size), 1, min(256, size))) for share in shares]
    return multiscale(spectral_embedding(graph, max(sizes), seed), sizes)


def _joint(graphs: list[Arrays], seed: int) -> Arrays:
    # From broad themes down to small groups.
    return {"rows": _embed(reduce(add, map(_edges, graphs)), (0.25, 0.5, 2), seed)}


def _habits(videos: Collection, social: Arrays, seed: int) -> Arrays:
    """Embed what users saw at about one time or, where no order is known, what they both saw."""
    ordered = histories.in_order(videos.comments)
    if ordered is None:
        return {"rows": _embed(_edges(social), [0.5], seed), "ordered": np.array(False)}
    graph = histories.closeness(ordered, len(videos))
    return {"rows": _embed(graph, [0.25], seed), "ordered": np.array(True)}


def _closeness(rows: Floats) -> Ranker:
    # The maximum keeps a far video from cancelling the evidence of the signals.
    return Scorer(lambda queries: np.maximum(rows[queries] @ rows.T, 0).astype(float))


def _weighted_sum(terms: Terms, queries: Ints) -> Floats:
    return np.asarray(sum(weight * ranker.scores(queries) for weight, ranker in terms))


@plain_dataclass(frozen=True)
class PlusRanker:
    terms: Terms  # content first
    notes: tuple[str, ...]

    def scores(self, queries: Ints) -> Floats:
        return _weighted_sum(self.terms, queries)


class BoundedPlusRanker(PlusRanker):
    def top(self, queries: Ints, k: int) -> Lists:
        (weight, content), *others = self.terms
        assert isinstance(content, CuboidRanker)
        bonuses = np.zeros((len(queries), len(content.series))) + _weighted_sum(others, queries)
        asked = (
            replace(content.query(row), weight=weight, bonus=bonus)
            for row, bonus in zip(queries, bonuses, strict=True)
        )
        return best_rows(np.array([exact.search(query, k) for query in asked]), queries, k)
