"""Today's baselines that learn from commenters alone: EASE, ALS and a window count."""

from typing import Annotated

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy import sparse
from threadpoolctl import threadpool_limits

from vidrec_lab.algorithms.arrays import Arrays, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Count, Positive, Ranker, Scorer, Seed, Share
from vidrec_lab.recommenders.rows import shares, unit_rows
from vidrec_lab.recommenders.social import inverted_index
from vidrec_lab.recommenders.visits import histories, window_counts
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import Unsupported
from vidrec_lab.support.parallel import progress

MOST_INVERTED = 3_000  # videos; beyond that, conjugate gradients are as quick
MOST_SPARSE_WORK = 2e11  # videos times pairs of video and user: a few minutes


@dataclass(frozen=True, config=STRICT)
class EASE:
    """A ridge regression of each video's users on those of all other videos (Steck 2019).

        score(q, v) = -P[q, v] / P[v, v],  where P = (XX' + l2 I)^-1

    X is videos by users. No weight is pruned. Over 3,000 videos are solved by conjugate gradients,
    to about four digits, and refused if videos times pairs of video and user exceed 2e11.

    Args:
        l2: The penalty on the weights. As it grows, the ranking tends to that by shared users.
    """

    l2: Annotated[float, Field(ge=0.01)] = 500.0

    def fit(self, videos: Collection) -> Ranker:
        incidence = inverted_index(videos).users_of
        if (size := len(videos)) <= MOST_INVERTED:
            inverse = np.linalg.inv((incidence @ incidence.T).toarray() + self.l2 * np.eye(size))
            return Scorer(lambda queries: -inverse[queries] / inverse.diagonal())
        if size * incidence.nnz > MOST_SPARSE_WORK:
            raise Unsupported(
                f"{videos.name} is too large for EASE: its {size:,} videos times its "
                f"{incidence.nnz:,} pairs of video and user exceed {MOST_SPARSE_WORK:.0e}; "
                "use item-kNN or ALS"
            )
        from vidrec_lab.recommenders.ease import SparseSystem  # which imports Numba

        system = SparseSystem(incidence, self.l2)
        key = [videos.fingerprint, self.l2]
        stored = cached("ease", key, lambda: {"diagonal": system.inverse_diagonal()})
        return Scorer(lambda queries: system.weights(queries, stored["diagonal"]))


@dataclass(frozen=True, config=STRICT)
class ALS:
    """Matrix factorisation for implicit feedback (Hu, Koren and Volinsky 2008), by `implicit`.

    The score is the cosine of two videos' vectors, as in that library's `similar_items`.

    Args:
        factors: The length of each video's vector.
        l2: The penalty on the vectors.
        confidence: The weight of a comment, where the absence of one weighs 1.
        iterations: The number of passes over users and videos.
        seed: It draws the starting vectors.
    """

    factors: Annotated[int, Field(ge=1, le=4096)] = 64
    l2: Positive = 30.0
    confidence: Annotated[float, Field(ge=1)] = 10.0
    iterations: Count = 10
    seed: Seed = 0

    def fit(self, videos: Collection) -> Ranker:
        by_user = inverted_index(videos).videos_of
        key = [videos.fingerprint, self.factors, self.l2, self.confidence, self.iterations]
        vectors = cached("als", [*key, self.seed], lambda: self._factorise(by_user))["videos"]
        directions = unit_rows(vectors)
        return Scorer(lambda queries: directions[queries] @ directions.T)

    def _factorise(self, by_user: sparse.csr_array) -> Arrays:
        from implicit.cpu.als import AlternatingLeastSquares

        seen = sparse.csr_matrix(by_user[np.diff(by_user.indptr) > 0], dtype=np.float32)
        # implicit has threads of its own, which those of BLAS would only slow.
        with threadpool_limits(1, "blas"), progress(total=self.iterations, label="ALS") as bar:
            model = AlternatingLeastSquares(
                factors=self.factors,
                regularization=self.l2,
                alpha=self.confidence,
                iterations=self.iterations,
                random_state=self.seed,
            )
            model.fit(seen, show_progress=False, callback=lambda *_: bar.update())
        return {"videos": model.item_factors}


@dataclass(frozen=True, config=STRICT)
class Window:
    """A count of the users who came to a video shortly after the query, or shortly before it.

        score(q, v) = (after(q, v) + backward * after(v, q)) / users(v)^damping

    A user who came to v exactly d places after q adds decay^(d - 1) to after(q, v), for d up to
    `width`. Comments whose times are equal at their precision count as the mean over all their
    possible orders. A collection with no known order is refused.

    Args:
        width: The most places that two videos may lie apart.
        decay: The share of the weight that is left after each further place.
        backward: The weight of a video that came before the query.
        damping: How strongly popular videos are held back.
        walk: Read the counts as the chances of a step, and take a second step with this chance.

    >>> Window(width=1, backward=0, damping=0)  # how often each video came next
    Window(width=1, decay=0.9, backward=0.0, damping=0.0, walk=0.0)
    """

    width: Annotated[int, Field(ge=1, le=1000)] = 100
    decay: Share = 0.9
    backward: Share = 0.25
    damping: Share = 0.2
    walk: Share = 0.0

    def fit(self, videos: Collection) -> Ranker:
        visits, every = histories(videos), np.arange(len(videos))
        counts = window_counts(visits, len(videos), self.decay ** np.arange(self.width))
        damped = np.bincount(visits["video"], minlength=len(videos)).clip(1) ** self.damping
        if not self.walk:
            return Scorer(lambda queries: counts.rows(queries, self.backward).toarray() / damped)
        step = shares(counts.rows(every, self.backward))

        def scores(queries: Ints) -> Floats:
            first = step[queries]
            reached = (1 - self.walk) * first.toarray() + self.walk * (first @ step).toarray()
            return np.asarray(reached / damped)

        return Scorer(scores)
