"""CR: recommend by content alone."""

import dataclasses
import warnings
from dataclasses import dataclass as plain_dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.arrays import Floats, Ints, offsets_of
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media.keyframes import Keyframes, analyse, read_pictures
from vidrec_lab.fast import exact
from vidrec_lab.fast.scan import DISTANCES, MEASURES, Measure, scan
from vidrec_lab.fast.series import Series
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders import series
from vidrec_lab.recommenders.base import STRICT, Lists, Positive, Ranker, Scorer
from vidrec_lab.recommenders.text import tfidf
from vidrec_lab.support.errors import DataWarning, InputError, MediaError, Unsupported
from vidrec_lab.support.paths import user_path
from vidrec_lab.support.stages import Stage, name_of, one_of

Signal = str  # "auto", a key of SIGNALS, or the name of a collection's own vectors or series
# Each content signal in words. `auto` prefers the earlier of two.
SIGNALS = {
    "cuboid": "cuboid signatures",
    "series": "the collection's own series, standing in for cuboids",
    "text": "text (TF-IDF), standing in for cuboids",
    "features": "the collection's own features, standing in for cuboids",
    "picture": "learned picture vectors, standing in for cuboids",
    "sentence": "learned sentence vectors, standing in for cuboids",
    "frames": "learned vectors of keyframes, standing in for cuboids",
}
_DESCRIBED = "keyframes"  # what the results call the signal of a user's `describe`
_NEEDS = {"cuboid": "playable media", "text": "titles", "features": "features.csv"}
_NEEDS["series"] = "a series from `Collection.from_tables`"


def signal_in_words(signal: Signal) -> str:
    """A content signal as a note or a caption names it."""
    if signal == _DESCRIBED:
        return "a user's signatures of the keyframes, standing in for cuboids"
    return SIGNALS.get(signal, f"the vectors {signal!r}, standing in for cuboids")


def content_signals(videos: Collection) -> list[Signal]:
    """The content signals that the collection has, in order of preference."""
    own = sorted({*videos.vectors, *videos.series})
    return list(filter(videos.has, dict.fromkeys([*SIGNALS, *own])))


def resolve_signal(videos: Collection, signal: Signal = "auto") -> Signal:
    """The content signal to use.

    `auto` is cuboids where most videos have media, and else the signal that most videos have.
    """
    held = content_signals(videos)
    if signal == "auto":
        if not held:
            raise Unsupported(f"{videos.name} has no content: no media, titles or features")
        for name in ("cuboid", "series"):
            if name in held and videos.mostly(name):
                return name
        return max(held, key=lambda name: (videos.having(name).sum(), name != "cuboid"))
    if signal not in (offered := dict.fromkeys([*SIGNALS, *videos.vectors, *videos.series])):
        raise InputError(f"unknown content {signal!r}; choose from auto, {', '.join(offered)}")
    if signal not in held:
        needs = _NEEDS.get(signal, "vectors from `vidrec-lab embed`")
        purpose = f"to tell the videos of {videos.name} apart"
        raise Unsupported(f"content={signal} needs {needs} {purpose}")
    return signal


def unit_vectors(videos: Collection, name: str) -> Floats:
    """A set of vectors, or the means of a series, at unit length; zeros for a video without."""
    is_series = name in videos.series
    table = videos.series[name].groupby(level=0).mean() if is_series else videos.vectors[name]
    vectors = table.reindex(videos.ids, fill_value=0.0).to_numpy(np.float64)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


@dataclass(frozen=True, config=STRICT)
class Content:
    """Content relevance: a measure between two series of signatures, or a cosine of vectors.

    A stage (`describe`, `distance` or `measure`) is a plain function, or `"module:name"`. A setting
    that the signal has no use for gets a warning.

    Args:
        signal: `content` on the command line. A series: "cuboid", "frames" or the collection's
            own "series". Or "text", or a set of vectors: "features", "picture", "sentence" or your
            own. "auto" is cuboids or the own series where most videos have them, and else the
            signal that the most videos have.
        measure: "kj", "dtw", "erp", "chamfer", "all_pairs" or "excerpt", or a function from
            distances of shape (n, m) to a relevance. The rows are the query's.
        scale: The distance at which SimC is one half. The EMD's unit is a grey level.
        threshold: The distance beyond which kJ does not match two signatures.
        step: The seconds between keyframes.
        q: The keyframes in a cuboid signature. Above 2, POT solves each EMD, which is far slower.
        tolerance: The grey levels within which neighbouring blocks merge.
        still: Cuboid signatures that change by fewer grey levels than this are dropped.
        normalise: Whether each is divided by its own size, which undoes a change of contrast.
        phrases: For text, whether pairs of words are matched too.
        describe: A function from one video's `vl.Keyframes` to an array with a row for each
            signature, in place of cuboids.
        distance: "emd", "cosine" or "mean_difference", or a function from two videos' signatures,
            (n, d) and (m, d), to distances, (n, m). By default, cuboids get the first, frames the
            second, and all others the third, which is the EMD if each row is sorted.

    >>> def nearest_pair(distances):
    ...     return 1 / (1 + distances.min())
    >>> Content(measure=nearest_pair).signal
    'auto'
    """

    signal: Signal = "auto"
    measure: Annotated[Stage, one_of(*MEASURES)] = "kj"
    scale: Positive = 1.0
    threshold: Annotated[float, Field(ge=0)] | None = None
    step: Annotated[float, Field(ge=0.04)] = 1.0
    q: Annotated[int, Field(ge=2, le=16)] = 2
    tolerance: Annotated[float, Field(ge=0)] = 3.0
    still: Annotated[float, Field(ge=0)] = 0.0
    normalise: bool = False
    phrases: bool = False
    describe: Annotated[Stage | None, one_of()] = None
    distance: Annotated[Stage | None, one_of(*DISTANCES)] = None

    @property
    def _of_cuboids(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("q", "tolerance", "still", "normalise")}

    def signal_in(self, videos: Collection) -> Signal:
        """The signal that these settings choose in a collection."""
        if callable(self.describe):
            if self.signal not in ("auto", "cuboid"):
                raise InputError(f"describe needs keyframes, not content={self.signal}")
            resolve_signal(videos, "cuboid")
            return _DESCRIBED
        if self.measure == "kj" and self.distance is None:
            return resolve_signal(videos, self.signal)
        usable = [one for one in content_signals(videos) if one in ("cuboid", *videos.series)]
        best = next(iter([*filter(videos.mostly, usable), *usable]), "cuboid")
        signal = resolve_signal(videos, best if self.signal == "auto" else self.signal)
        if signal not in usable:
            stage = name_of(self.distance or self.measure)
            raise Unsupported(f"{stage} needs cuboids or another series, not content={signal}")
        return signal

    def _warn_of_unused(self, signal: Signal, is_series: bool) -> None:
        used = {"cuboid": ["step", *self._of_cuboids], _DESCRIBED: ["step"], "text": ["phrases"]}
        taken = {"signal", "measure", "describe", "distance", *used.get(signal, ())}
        if is_series and isinstance(self.measure, str):
            taken |= {"scale", "threshold"} if self.measure in ("kj", "excerpt") else {"scale"}
        changed = (f.name for f in dataclasses.fields(self) if getattr(self, f.name) != f.default)
        if unused := ", ".join(name for name in changed if name not in taken):
            how = f" under {name_of(self.measure)}" * (self.measure != "kj")
            warnings.warn(f"content={signal}{how} makes no use of {unused}", DataWarning, 3)

    def _measure(self, signal: Signal) -> Measure:
        usual = {"cuboid": "emd", "frames": "cosine"}.get(signal, "mean_difference")
        if self.distance == "emd" != usual:
            raise InputError("distance=emd needs cuboids; mean_difference is its form for any rows")
        threshold = np.inf if self.threshold is None else self.threshold
        return Measure(self.measure, self.scale, threshold, self.distance or usual)

    def fit(self, videos: Collection) -> Ranker:
        signal = self.signal_in(videos)
        is_series = signal in ("cuboid", _DESCRIBED, *videos.series)
        self._warn_of_unused(signal, is_series)
        notes, chosen = (f"content: {signal_in_words(signal)}",), {"content": signal}
        if is_series:
            if callable(self.describe):
                found = series.described_series(videos, self.describe, self.step)
            elif signal == "cuboid":
                found = series.series_of(videos, self.step, **self._of_cuboids)
            else:
                found = series.stored_series(videos, signal)
            return CuboidRanker(found, self._measure(signal), videos, notes, chosen)
        if signal == "text":
            key = "tfidf", self.phrases
            words = videos.memo(key, lambda: tfidf(videos.texts, phrases=self.phrases))
            by_word = words.T.tocsr()
            return Scorer(lambda queries: (words[queries] @ by_word).toarray(), notes, chosen)
        vectors = unit_vectors(videos, signal)
        return Scorer(lambda queries: np.maximum(vectors[queries] @ vectors.T, 0), notes, chosen)


@plain_dataclass(frozen=True)
class CuboidRanker:
    """Ranks by a series of signatures, be they cuboids or others."""

    series: Series
    measure: Measure
    videos: Collection
    notes: tuple[str, ...]
    settings: dict[str, str] = dataclasses.field(compare=False)
    search_is_costly: ClassVar = True  # `run` sorts the scores instead, if it has them anyway

    def query(self, row: int) -> exact.Query:
        if not self.series.lengths[row]:
            message = f"{self.videos.ids[row]} has no signatures, so its content scores are 0"
            warnings.warn(message, DataWarning, stacklevel=2)
        return exact.Query(row, self.series, self.measure, 1.0, np.zeros(len(self.series)))

    def scores(self, queries: Ints) -> Floats:
        return np.array([self.query(row).scores(np.arange(len(self.series))) for row in queries])

    def top(self, queries: Ints, k: int) -> Lists:
        return best_rows(np.array([exact.search(self.query(q), k) for q in queries]), queries, k)


def signatures(path: str | Path, **settings: Any) -> Floats:
    """The cuboid signatures of one video file, of shape (signatures, 64).

    A row holds the sorted changes in grey level of one keyframe's blocks up to the next keyframe.
    `settings` are those of `Content`, such as `step` or `describe`.
    """
    from vidrec_lab.collection.media.decode import extent

    content, file = Content(**settings), user_path(path)
    if content.signal not in ("auto", "cuboid"):
        raise InputError(f"content={content.signal} needs a collection, not a file")
    try:
        extent(file)  # which refuses a file that was cut short
        found = analyse(file, content.step)
    except MediaError as error:
        raise MediaError(f"{path}: {error}") from error
    arrays = found["blocks"], found["time"], found["shot"]
    frames = Keyframes(*arrays, lambda: read_pictures(file, content.step)["pictures"])
    if callable(content.describe):
        return series.by_function(frames, content.describe)[0]
    return series.by_cuboids(frames, **content._of_cuboids)[0]


def content_relevance(first: str | Path, second: str | Path, **settings: Any) -> float:
    """The kJ of two video files, from 0 to 1. `settings` are those of `Content`."""
    content = Content(**settings)
    measure = content._measure(_DESCRIBED if callable(content.describe) else "cuboid")
    ours, theirs = signatures(first, **settings), signatures(second, **settings)
    if len(ours) and len(theirs) and ours.shape[1] != theirs.shape[1]:
        raise InputError(f"describe gave rows of {ours.shape[1]} and of {theirs.shape[1]} numbers")
    other = Series(theirs, offsets_of([len(theirs)]), np.empty(0), np.empty(0, int), None)
    return float(scan(ours, other, measure)[0]) if len(theirs) else 0.0
