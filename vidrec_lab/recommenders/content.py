"""CR: recommend by content alone."""

import warnings
from dataclasses import dataclass as plain_dataclass
from typing import Annotated, Literal, cast

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.content.scan import Measure, Name, scan
from vidrec_lab.content.series import VERSION as SERIES_VERSION
from vidrec_lab.content.series import Series, series_of
from vidrec_lab.errors import DataWarning, Unsupported
from vidrec_lab.media.keyframes import keyframes
from vidrec_lab.recommenders.base import STRICT, Lists, Positive, Ranker, Scorer
from vidrec_lab.search import exact
from vidrec_lab.search.topk import best_rows
from vidrec_lab.text import VERSION as TEXT_VERSION
from vidrec_lab.text import tfidf

Signal = Literal["auto", "cuboid", "text", "features"]
SIGNALS = {
    "cuboid": "cuboid signatures",
    "text": "text (TF-IDF), standing in for cuboids",
    "features": "the collection's own features, standing in for cuboids",
}
# Part of the key of whatever is cached from a content score.
SIGNAL_VERSIONS = (TEXT_VERSION, SERIES_VERSION, keyframes().version)


def resolve_signal(videos: Collection, signal: str = "auto") -> Signal:
    """The content signal to use: by default cuboids where most videos have media, else text."""
    held = {
        "cuboid": len(videos.playable) > 0,
        "text": any(videos.texts),
        "features": not videos.features.empty,
    }
    if signal == "auto":
        mostly_media = 2 * len(videos.playable) > len(videos)
        order = ["cuboid"] if mostly_media else ["text", "features", "cuboid"]
        if not any(held.values()):
            raise Unsupported(f"{videos.name} has no content: no media, titles or features")
        signal = next(name for name in order if held[name])
    if signal not in held:
        raise Unsupported(f"unknown content {signal!r}; choose from auto, {', '.join(held)}")
    if not held[signal]:
        needs = {"cuboid": "playable media", "text": "titles", "features": "features.csv"}
        raise Unsupported(f"content={signal} needs {needs[signal]}, which {videos.name} lacks")
    return cast(Signal, signal)


def unit_features(videos: Collection) -> Floats:
    """The user's own vectors at unit length; zeros for a video without one."""
    vectors = videos.features.reindex(videos.ids, fill_value=0.0).to_numpy(np.float64)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


@dataclass(frozen=True, config=STRICT)
class Content:
    """Content relevance: kJ, DTW or ERP over cuboid signatures, or a cosine of text or features.

    `phrases` is for text, and the other settings for cuboids; docs/methods.md explains them.

    Example:
        vl.run({"CR-DTW": Content(measure="dtw")}, videos, queries)
    """

    signal: Signal = "auto"
    measure: Name = "kj"
    scale: Positive = 1.0
    threshold: Annotated[float, Field(ge=0)] | None = None
    step: Annotated[float, Field(ge=0.04)] = 1.0
    q: Annotated[int, Field(ge=2, le=16)] = 2
    tolerance: Annotated[float, Field(ge=0)] = 3.0
    still: Annotated[float, Field(ge=0)] = 0.0
    normalise: bool = False
    phrases: bool = False

    def fit(self, videos: Collection) -> Ranker:
        ordered = self.measure != "kj"
        signal = resolve_signal(
            videos, "cuboid" if ordered and self.signal == "auto" else self.signal
        )
        notes = (f"content: {SIGNALS[signal]}",)
        if signal == "cuboid":
            series = series_of(
                videos, self.step, self.q, self.tolerance, self.still, self.normalise
            )
            threshold = np.inf if self.threshold is None else self.threshold
            return CuboidRanker(series, Measure(self.measure, self.scale, threshold), videos, notes)
        if ordered:
            raise Unsupported(f"the measure {self.measure} needs cuboids, not content={signal}")
        if signal == "text":
            key = "tfidf", self.phrases
            words = videos.memo(key, lambda: tfidf(videos.texts, phrases=self.phrases))
            by_word = words.T.tocsr()
            return Scorer(lambda queries: (words[queries] @ by_word).toarray(), notes)
        vectors = unit_features(videos)
        return Scorer(lambda queries: np.maximum(vectors[queries] @ vectors.T, 0), notes)


@plain_dataclass(frozen=True)
class CuboidRanker:
    series: Series
    measure: Measure
    videos: Collection
    notes: tuple[str, ...]

    def signatures(self, query: int) -> Floats:
        found = self.series[query]
        if not len(found):
            message = f"{self.videos.ids[query]} has no signatures, so its content scores are 0"
            warnings.warn(message, DataWarning, stacklevel=2)
        return found

    def scores(self, queries: Ints) -> Floats:
        return np.array([scan(self.signatures(q), self.series, self.measure) for q in queries])

    def query(self, row: int) -> exact.Query:
        self.signatures(row)
        return exact.Query(row, self.series, self.measure, 1.0, np.zeros(len(self.series)))

    def top(self, queries: Ints, k: int) -> Lists:
        return best_rows(np.array([exact.search(self.query(q), k) for q in queries]), queries, k)
