"""The baselines that a reviewer expects beside any recommender."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.fast.overlap import nearest
from vidrec_lab.recommenders.base import STRICT, Ranker, Scorer, Searcher, Seed, Share
from vidrec_lab.recommenders.content import resolve_signal
from vidrec_lab.recommenders.hashes import hash_similarity, hashes_of
from vidrec_lab.recommenders.social import inverted_index
from vidrec_lab.support.errors import Unsupported


@dataclass(frozen=True, config=STRICT)
class Random:
    """A seeded shuffle of the collection, different for each query."""

    seed: Seed = 0

    def fit(self, videos: Collection) -> Ranker:
        def scores(queries: Ints) -> Floats:
            draws = (np.random.default_rng([self.seed, query]) for query in queries)
            return np.array([1 - rng.random(len(videos)) for rng in draws])

        return Scorer(scores)


@dataclass(frozen=True, config=STRICT)
class Popularity:
    """One list for every query: the videos with the most users, or else the most viewed."""

    def fit(self, videos: Collection) -> Ranker:
        by_users = len(videos.comments) > 0
        views = videos.videos["views"].fillna(0).to_numpy()
        counts = np.diff(videos.incidence.indptr) if by_users else views
        if not counts.any():
            raise Unsupported(f"{videos.name} has no comments or view counts to rank by")
        notes = (f"popularity: {'users' if by_users else 'views'}",)
        return Scorer(lambda queries: np.tile(counts / counts.max(), (len(queries), 1)), notes)


@dataclass(frozen=True, config=STRICT)
class ItemKNN:
    """The shrunk, asymmetric cosine of two videos' sets of users, Q and V.

        score = |Q & V| / (|Q|^(1 - alpha) * |V|^alpha + shrink)

    Args:
        shrink: Lowers the score of an overlap between small sets.
        alpha: At 0.5 the score is symmetric. A lower value favours popular videos.

    >>> ItemKNN(shrink=0)  # the plain cosine
    ItemKNN(shrink=0.0, alpha=0.5)
    """

    shrink: Annotated[float, Field(ge=0)] = 10.0
    alpha: Share = 0.5

    def fit(self, videos: Collection) -> Ranker:
        index = inverted_index(videos)
        ours, theirs = index.sizes ** (1 - self.alpha), index.sizes**self.alpha

        def scores(queries: Ints) -> Floats:
            shared = index.shared(queries)
            size = ours[queries][shared.row] * theirs[shared.col] + self.shrink
            found = np.zeros(shared.shape)
            found[shared.row, shared.col] = shared.data / size
            return found

        return Searcher(scores, partial(nearest, index, cosine=(self.shrink, self.alpha)))


@dataclass(frozen=True, config=STRICT)
class RP3beta:
    """A random walk from video to user to video, less a penalty on the end's popularity.

    Each step's probability is raised to `alpha`, and the result is divided by popularity^`beta`.

    >>> RP3beta(beta=0)  # the plain walk
    RP3beta(alpha=1.0, beta=0.0)
    """

    alpha: Annotated[float, Field(ge=0, le=4)] = 1.0
    beta: Annotated[float, Field(ge=0, le=4)] = 0.5

    def fit(self, videos: Collection) -> Ranker:
        index = inverted_index(videos)
        sizes = np.maximum(index.sizes, 1).astype(float)
        activity = np.maximum(np.diff(index.videos_of.indptr), 1).astype(float)
        to_user = (sparse.diags_array(sizes**-self.alpha) @ index.users_of).tocsr()
        to_video = sparse.diags_array(activity**-self.alpha) @ index.videos_of
        to_video = (to_video @ sparse.diags_array(sizes**-self.beta)).tocsr()
        return Scorer(lambda queries: (to_user[queries] @ to_video).toarray())


@dataclass(frozen=True, config=STRICT)
class FrameHash:
    """Match each of the query's keyframes with a video's nearest one, by a perceptual hash."""

    def fit(self, videos: Collection) -> Ranker:
        resolve_signal(videos, "cuboid")
        hashes, offsets = hashes_of(videos)
        return Scorer(
            lambda queries: np.array([hash_similarity(hashes, offsets, q) for q in queries])
        )
