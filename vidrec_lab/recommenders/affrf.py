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
from vidrec_lab.recommenders.attention import attention_fusion
from vidrec_lab.recommenders.base import STRICT, Share
from vidrec_lab.recommenders.content import Content
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import InputError, Unsupported

Relevance = Callable[[Ints], Floats]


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
                colours[row] = found["colours"]
                pace[row] = (
                    found["motion"],
                    len(found["shot_frames"]) / max(float(found["seconds"]), 1),
                )
        return {"colours": colours, "pace": pace}

    packed = cached("visual", keyframes().key(videos), pack)
    colours, (motion, cutting) = packed["colours"], packed["pace"].T

    def relevance(queries: Ints) -> Floats:
        overlap = np.array([np.minimum(colours[query], colours).sum(axis=1) for query in queries])
        return np.asarray(
            (overlap + _closeness(motion, queries) + _closeness(cutting, queries)) / 3
        )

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

    The weights start equal. `evaluation.clicks.with_feedback` learns them from simulated clicks.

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
