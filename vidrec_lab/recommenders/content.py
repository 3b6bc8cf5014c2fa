"""CR: recommend by content alone."""

import dataclasses
import warnings
from dataclasses import dataclass as plain_dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.fast import exact
from vidrec_lab.fast.scan import Measure, Name, scan
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.base import STRICT, Lists, Positive, Ranker, Scorer
from vidrec_lab.recommenders.series import Series, series_of
from vidrec_lab.recommenders.text import tfidf
from vidrec_lab.support.errors import DataWarning, InputError, Unsupported

Signal = str  # "auto", a key of SIGNALS, or the name of a collection's own set of vectors
# Each content signal in words, and what it needs. `auto` prefers the earlier of two.
SIGNALS = {
    "cuboid": "cuboid signatures",
    "text": "text (TF-IDF), standing in for cuboids",
    "features": "the collection's own features, standing in for cuboids",
    "picture": "learned picture vectors, standing in for cuboids",
    "sentence": "learned sentence vectors, standing in for cuboids",
}
_NEEDS = {"cuboid": "playable media", "text": "titles", "features": "features.csv"}
_FOR_CUBOIDS = ("scale", "threshold", "step", "q", "tolerance", "still", "normalise")


def signal_in_words(signal: Signal) -> str:
    """A content signal as a note or a caption names it."""
    return SIGNALS.get(signal, f"the vectors {signal!r}, standing in for cuboids")


def content_signals(videos: Collection) -> list[Signal]:
    """The content signals that the collection has, in order of preference."""
    return list(filter(videos.has, dict.fromkeys([*SIGNALS, *sorted(videos.vectors)])))


def resolve_signal(videos: Collection, signal: Signal = "auto") -> Signal:
    """The content signal to use.

    `auto` is cuboids where most videos have media, and else the signal that most videos have.
    """
    held = content_signals(videos)
    if signal == "auto":
        if not held:
            raise Unsupported(f"{videos.name} has no content: no media, titles or features")
        if videos.mostly("cuboid"):
            return "cuboid"
        return max(held, key=lambda name: (videos.having(name).sum(), name != "cuboid"))
    if signal not in SIGNALS and signal not in videos.vectors:
        offered = ", ".join(dict.fromkeys([*SIGNALS, *videos.vectors]))
        raise InputError(f"unknown content {signal!r}; choose from auto, {offered}")
    if signal not in held:
        needs = _NEEDS.get(signal, "vectors from `vidrec-lab embed`")
        raise Unsupported(
            f"content={signal} needs {needs} to tell the videos of {videos.name} apart"
        )
    return signal


def unit_vectors(videos: Collection, name: str) -> Floats:
    """A set of vectors at unit length, of shape (videos, dimensions); zeros for a video without."""
    vectors = videos.vectors[name].reindex(videos.ids, fill_value=0.0).to_numpy(np.float64)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


@dataclass(frozen=True, config=STRICT)
class Content:
    """Content relevance: kJ, DTW or ERP over cuboid signatures, or a cosine of text or vectors.

    `phrases` is for text, and the other settings for cuboids; docs/methods.md explains them. A
    setting that the signal has no use for gets a warning.

    >>> Content(measure="dtw").signal
    'auto'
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

    def _warn_of_unused(self, signal: Signal) -> None:
        changed = {f.name for f in dataclasses.fields(self) if getattr(self, f.name) != f.default}
        used = {"cuboid": _FOR_CUBOIDS, "text": ("phrases",)}.get(signal, ())
        if unused := [name for name in (*_FOR_CUBOIDS, "phrases") if name in changed - {*used}]:
            message = f"content={signal} makes no use of {', '.join(unused)}"
            warnings.warn(message, DataWarning, stacklevel=3)

    def fit(self, videos: Collection) -> Ranker:
        ordered = self.measure != "kj"
        signal = resolve_signal(
            videos, "cuboid" if ordered and self.signal == "auto" else self.signal
        )
        if ordered and signal != "cuboid":
            raise Unsupported(f"the measure {self.measure} needs cuboids, not content={signal}")
        self._warn_of_unused(signal)
        notes, chosen = (f"content: {signal_in_words(signal)}",), {"content": signal}
        if signal == "cuboid":
            series = series_of(
                videos, self.step, self.q, self.tolerance, self.still, self.normalise
            )
            threshold = np.inf if self.threshold is None else self.threshold
            return CuboidRanker(series, Measure(self.measure, self.scale, threshold), videos, notes)
        if signal == "text":
            key = "tfidf", self.phrases
            words = videos.memo(key, lambda: tfidf(videos.texts, phrases=self.phrases))
            by_word = words.T.tocsr()
            return Scorer(lambda queries: (words[queries] @ by_word).toarray(), notes, chosen)
        vectors = unit_vectors(videos, signal)
        return Scorer(lambda queries: np.maximum(vectors[queries] @ vectors.T, 0), notes, chosen)


@plain_dataclass(frozen=True)
class CuboidRanker:
    series: Series
    measure: Measure
    videos: Collection
    notes: tuple[str, ...]
    settings: ClassVar = {"content": "cuboid"}
    search_is_costly: ClassVar = True  # `run` sorts the scores instead, if it has them anyway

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
