"""Lists for one query at a time, with the scores kept so that a new omega only fuses again."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.errors import DataWarning, InputError, Unsupported
from vidrec_lab.recommenders.base import Lists, Ranker, Recommender, Scorer, notes_of, top_lists
from vidrec_lab.recommenders.content import Content, resolve_signal
from vidrec_lab.recommenders.fusion import FusedRanker, Fusion
from vidrec_lab.recommenders.named import method
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.recommenders.social import Social

Methods = Sequence[str] | Mapping[str, str | Recommender]
_KEPT_FITS, _KEPT_ROWS = 16, 128


def default_methods(videos: Collection, content: str) -> list[str]:
    """Each signal alone and fused, as far as the collection has them."""
    social = videos.incidence.nnz > 0
    try:
        signal = resolve_signal(videos, content)
    except Unsupported:
        if content != "auto":
            raise
        return ["SR", "SR-SAR"] if social else ["popularity"]
    if social:
        return ["CR", "SR", "CSF", "CSF-SAR"]
    if signal == "cuboid":
        return ["CR", "CR-DTW", "TF-IDF" if any(videos.texts) else "CR-ERP"]
    return ["CR"]


def named(name: str, content: str) -> Recommender:
    # One content signal is offered to every column, and not all have a use for it.
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return method(name, content=content)


def tuned(settings: Recommender, omega: float, k: int) -> Recommender:
    """The method with the sliders' values, wherever it has a fusion or sub-communities."""
    if isinstance(settings, Fusion):
        return replace(settings, social=tuned(settings.social, omega, k), omega=omega)
    return replace(settings, k=k) if isinstance(settings, SAR) else settings


def _weighted(fusion: Fusion) -> list[Recommender]:
    """The parts that count: a signal of weight 0 need not exist."""
    if fusion.rule == "weighted" and fusion.omega in (0, 1):
        return [fusion.social if fusion.omega else fusion.content]
    return [fusion.content, fusion.social]


class _Key:
    """Equal settings share their scores. A user's own method need not be hashable."""

    def __init__(self, settings: Recommender) -> None:
        self.settings = settings
        self.identity = settings if isinstance(settings, Content | Social | SAR) else id(settings)

    def __hash__(self) -> int:
        return hash(self.identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Key) and self.identity == other.identity


class Rankings:
    """Fits methods on what a recommender may see, and remembers recent fits and scores."""

    def __init__(self, videos: Collection, top: int) -> None:
        if top < 1:
            raise InputError(f"top must be 1 or more, not {top}")
        self._size, self._top = len(videos), min(top, len(videos))
        self._visible = videos.blind
        self._fit = lru_cache(_KEPT_FITS)(self._fitted)
        self._row = lru_cache(_KEPT_ROWS)(self._score)
        self._own_list = lru_cache(_KEPT_ROWS)(self._search)

    def _fitted(self, key: _Key) -> Ranker:
        with warnings.catch_warnings():
            if isinstance(key.settings, SAR):
                # Its notes say how many parts it found, without a warning for each k.
                warnings.simplefilter("ignore", DataWarning)
            return key.settings.fit(self._visible)

    def _score(self, key: _Key, query: int) -> Floats:
        ranker = self._fit(key)
        # The page itself says when a query has no signatures.
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            return np.asarray(ranker.scores(np.array([query])), dtype=float)

    def _search(self, key: _Key, query: int) -> Lists:
        return top_lists(self._fit(key), np.array([query]), self._top, self._size)

    def _remembering(self, settings: Recommender) -> Ranker:
        if isinstance(settings, Fusion):
            parts = [self._remembering(part) for part in _weighted(settings)]
            if len(parts) == 1:
                return parts[0]
            return FusedRanker(parts[0], parts[1], settings.omega, settings.rule)
        return Scorer(lambda queries: self._row(_Key(settings), int(queries[0])))

    def ranker(self, settings: Recommender) -> Ranker:
        return self._fit(_Key(settings))

    def notes(self, settings: Recommender) -> tuple[str, ...]:
        """What the method says of the signals that it uses."""
        if not isinstance(settings, Fusion):
            return notes_of(self.ranker(settings))
        return tuple(note for part in _weighted(settings) for note in self.notes(part))

    def score(self, settings: Recommender, query: int, video: int) -> float:
        return float(self._remembering(settings).scores(np.array([query]))[0, video])

    def best(self, settings: Recommender, query: int) -> tuple[Ints, Floats]:
        """The rows and scores that `vl.run` would list."""
        if isinstance(settings, Fusion | Content | Social | SAR):
            ranker = self._remembering(settings)
            rows, scores = top_lists(ranker, np.array([query]), self._top, self._size)
        else:
            rows, scores = self._own_list(_Key(settings), query)
        return rows[rows >= 0], scores[rows >= 0]

    def parts(self, settings: Recommender, query: int, video: int) -> tuple[float, float] | None:
        """The content and social terms that add up to a score; None for another kind of method."""
        if not isinstance(settings, Fusion | Content | Social | SAR):
            return None
        total = self.score(settings, query, video)
        if not isinstance(settings, Fusion):
            return (total, 0.0) if isinstance(settings, Content) else (0.0, total)
        if settings.rule == "max":
            weight = float(total > self.score(settings.content, query, video))
        else:
            weight = 0.5 if settings.rule == "mean" else settings.omega
        social = weight * self.score(settings.social, query, video) if weight else 0.0
        return total - social, social
