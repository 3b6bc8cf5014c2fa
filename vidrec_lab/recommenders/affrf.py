"""AFFRF, the paper's multimodal competitor. It approximates Yang et al. 2007."""

from collections.abc import Callable
from dataclasses import dataclass as plain_dataclass

import numpy as np
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.arrays import Arrays, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media.audio import TEMPO
from vidrec_lab.collection.media.extraction import features, obtainable
from vidrec_lab.collection.media.keyframes import COLOUR_BINS, keyframes
from vidrec_lab.recommenders.base import STRICT, Share
from vidrec_lab.recommenders.content import Content
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import InputError, Unsupported

GAMMA = 0.2
Relevance = Callable[[Ints], Floats]


def attention_fusion(relevances: Floats, weights: Floats) -> Floats:
    """A weighted mean of n modalities, raised where one stands out from the rest (AFFRF).

        A = sum_i w_i R_i,   c = 1 / (2 (n - 1) + 0.2 n)
        fused = (A + c sum_i |n w_i R_i - A|) / (1 + c sum_i |1 - n w_i|)

    Args:
        relevances: Shape (n, ...). Each modality's scores R.
        weights: Shape (n,). The weights w, which add up to 1.

    Both videos here have a mean of 0.5, and the one with a strong modality wins:

    >>> attention_fusion(np.array([[0.5, 0.8], [0.5, 0.2]]), np.array([0.5, 0.5])).round(2).tolist()
    [0.5, 0.75]
    """
    n = len(weights)
    weighted = weights.reshape(-1, *[1] * (relevances.ndim - 1)) * relevances
    mean, c = weighted.sum(axis=0), 1 / (2 * (n - 1) + n * GAMMA)
    standing_out = np.abs(n * weighted - mean).sum(axis=0)
    return np.asarray((mean + c * standing_out) / (1 + c * np.abs(1 - n * weights).sum()))


def feedback(weights: Floats, clicked: Floats, skipped: Floats, rate: float = 0.5) -> Floats:
    """Move the weights toward the modalities that score clicked results above skipped ones.

    Args:
        weights: Shape (modalities,).
        clicked: Shape (modalities, clicked results). Each modality's scores for them.
        skipped: Shape (modalities, skipped results).
        rate: How far the weights move.

    >>> clicked, skipped = np.array([[0.9], [0.1]]), np.array([[0.1], [0.9]])
    >>> feedback(np.array([0.5, 0.5]), clicked, skipped).round(2).tolist()
    [0.88, 0.12]
    """
    if not clicked.size or not skipped.size:
        return weights
    spread = np.hstack([clicked, skipped]).std(axis=1) + 1e-9
    agreement = (clicked.mean(axis=1) - skipped.mean(axis=1)) / spread
    moved = weights * np.exp(rate * agreement)
    return np.asarray(moved / moved.sum())


def _closeness(values: Floats, queries: Ints) -> Floats:
    """The lesser of two values over the greater; 0 where one is unknown."""
    ours, theirs = values[queries, None] + 1e-9, values[None] + 1e-9
    return np.nan_to_num(np.minimum(ours, theirs) / np.maximum(ours, theirs))


def _visual(videos: Collection) -> Relevance:
    """Colour histogram, motion intensity and shot frequency, alike in weight."""

    def pack() -> Arrays:
        colours, pace = np.zeros((len(videos), COLOUR_BINS**3)), np.full((len(videos), 2), np.nan)
        for row, found in enumerate(features(videos, keyframes())):
            if found is not None:
                cutting = len(found["shot_frames"]) / max(float(found["seconds"]), 1)
                colours[row], pace[row] = found["colours"], (found["motion"], cutting)
        return {"colours": colours, "pace": pace}

    packed = cached("visual", keyframes().key(videos), pack)
    colours, (motion, cutting) = packed["colours"], packed["pace"].T

    def relevance(queries: Ints) -> Floats:
        overlap = np.array([np.minimum(colours[query], colours).sum(axis=1) for query in queries])
        total = overlap + _closeness(motion, queries) + _closeness(cutting, queries)
        return np.asarray(total / 3)

    return relevance


def _aural(videos: Collection) -> Relevance | None:
    """The mean and the spread of tempo, where any two videos have sound."""

    def pack() -> Arrays:
        found = features(videos, TEMPO)
        return {"tempo": np.array([one["tempo"] if one else [np.nan] * 2 for one in found])}

    mean, spread = cached("aural", TEMPO.key(videos), pack)["tempo"].T
    if np.isfinite(mean).sum() < 2:
        return None
    # Ten beats a minute keep two nearly steady tempos from looking unlike.
    return lambda queries: (_closeness(mean, queries) + _closeness(spread + 10, queries)) / 2


@dataclass(frozen=True, config=STRICT)
class AFFRF:
    """Attention fusion of text, visual and aural relevance, of those that the collection has.

    The weights start equal. `experiments.fusion.with_feedback` learns them from clicks.

    >>> AFFRF(aural=0).aural
    0.0
    """

    text: Share = 1 / 3
    visual: Share = 1 / 3
    aural: Share = 1 / 3

    def fit(self, videos: Collection) -> "AttentionRanker":
        if not self.text + self.visual + self.aural:
            raise InputError("AFFRF needs a weight above 0")
        found: dict[str, Relevance | None] = {}
        has_text = bool(self.text and videos.has("text"))
        if has_text:
            found["text"] = Content("text").fit(videos).scores
        # A few videos with media among many without would only ever find each other.
        if videos.mostly("cuboid") or (videos.has("cuboid") and not has_text):
            if self.visual and obtainable(videos, keyframes()):
                found["visual"] = _visual(videos)
            if self.aural and obtainable(videos, TEMPO):
                found["aural"] = _aural(videos)
        modalities = {name: relevance for name, relevance in found.items() if relevance}
        if not modalities:
            raise Unsupported(f"AFFRF needs titles or media, which {videos.name} lacks")
        weights = np.array([getattr(self, name) for name in modalities])
        return AttentionRanker(modalities, weights / weights.sum())


@plain_dataclass(frozen=True)
class AttentionRanker:
    modalities: dict[str, Relevance]
    weights: Floats

    @property
    def notes(self) -> tuple[str, ...]:
        pairs = zip(self.modalities, self.weights, strict=True)
        return ("modalities: " + ", ".join(f"{name} {weight:.2f}" for name, weight in pairs),)

    @property
    def settings(self) -> dict[str, str]:
        return {"modalities": "+".join(self.modalities)}

    def relevances(self, queries: Ints) -> Floats:
        """Shape (modalities, queries, videos)."""
        return np.array([relevance(queries) for relevance in self.modalities.values()])

    def scores(self, queries: Ints) -> Floats:
        relevances = self.relevances(queries)
        return relevances[0] if len(relevances) == 1 else attention_fusion(relevances, self.weights)
