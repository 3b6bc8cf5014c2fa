"""For `aim=next`: the videos that may follow a query, and all that is known about each pair."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import cg

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.fast.neighbours import nearest_neighbours
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.baselines import ItemKNN
from vidrec_lab.recommenders.plus.embedding import (
    dimensions_for,
    multiscale,
    spectral_embedding,
    unit_rows,
)
from vidrec_lab.recommenders.plus.signals import (
    SHRINK,
    Signal,
    as_graph,
    followers,
    guests_only,
    neighbour_count,
    visits_in_order,
)
from vidrec_lab.support.cache import cached

# Windows over a history: the steps, and the share of the weight that is left after each.
_SHORT, _MIDDLE, _LONG = (3, 0.5), (7, 0.7), (30, 0.9)
_BACKWARD = 0.3  # what a video before the query counts, where one after it counts 1
_SMOOTHING = 20.0  # the count at which a query's own followers weigh as much as each guess
_SCALES = 0.06, 0.35, 1.4  # of the embeddings, as shares of the root of the number of videos
_MEMORIES = {"lately": 0.15, "just now": 0.04}  # as shares of all comments
_BY_ESTIMATE, _BY_CLOSENESS, _BY_OTHERS = 110, 40, 20  # candidates from each source


def _shares(graph: sparse.csr_array) -> sparse.csr_array:
    """Each row divided by its sum: the steps of a random walk."""
    totals = np.maximum(graph.sum(axis=1), 1e-9)
    return (sparse.diags_array(1 / totals) @ graph).astype(np.float32).tocsr()


def lateness(after: sparse.csr_array) -> Floats:
    """Place the videos on a line, so that users mostly move up it: a stand-in for their dates.

    It is the least-squares ranking in which each video lies 1 above those that it follows.

    >>> lateness(sparse.csr_array([[0, 0, 9], [9, 0, 0], [0, 0, 0.0]])).argsort().tolist()
    [1, 0, 2]
    """
    either = after + after.T
    laplacian = sparse.diags_array(either.sum(axis=1) + 1.0) - either
    return np.asarray(cg(laplacian, after.sum(axis=0) - after.sum(axis=1), maxiter=100)[0])


def _recent_comments(videos: Collection, memory: float) -> Floats:
    """Each video's comments, the older counting less, as a multiple of the mean."""
    spans = videos.comment_spans
    place = (spans["start"] + (spans["end"] - spans["start"]) / 2).rank(pct=True).fillna(0)
    counts = np.bincount(videos.comments["video"], np.exp((place - 1) / memory), len(videos))
    return counts / counts.mean()


def expected_audience(guests: Collection, alike: sparse.csr_array) -> Floats:
    """Each video's audience, as a multiple of the mean, guessed without its own comments.

    A small tree learns it from the video's duration, and from the audiences of videos with like
    content. That is all there is to go by for a video that nobody has commented on yet.
    """
    from sklearn.tree import DecisionTreeRegressor

    users = np.diff(guests.incidence.indptr)
    known = users > 0
    of_alike = alike @ np.log1p(users) / np.maximum(alike @ known, 1e-9)
    clues = np.column_stack([of_alike, guests.videos["duration"].fillna(-1)])
    tree = DecisionTreeRegressor(max_leaf_nodes=8, min_samples_leaf=10, random_state=0)
    return tree.fit(clues[known], users[known] / users[known].mean()).predict(clues)


def first_estimate(pairs: pd.DataFrame | Arrays) -> Floats:
    """A plain estimate of the chance of each move: its count, smoothed by three wider guesses."""
    count = pairs["history: after"] + _BACKWARD * pairs["history: before"]
    guesses = (
        pairs["history: walk"] + pairs["joint graph: after alike"] + pairs["joint graph: near"]
    )
    smoothing = pairs["query: smoothing"]
    return np.asarray((count + smoothing * guesses) / (pairs["query: followers"] + 3 * smoothing))


class Candidates:
    """Describes pairs of videos by the comments of one collection, and by its content.

    Args:
        videos: The collection, as far as its comments are known.
        content: The signals that do not depend on comments.
        alike: Videos by videos: the joint graph of those signals' neighbours.
        in_order: Whether to read the order of comments, where it is known.
        key: A digest of all these, under which the embeddings are cached.
    """

    def __init__(
        self,
        videos: Collection,
        content: Sequence[Signal],
        alike: sparse.csr_array,
        in_order: bool,
        key: str,
        seed: int,
    ) -> None:
        guests, size = guests_only(videos), len(videos)
        visits = visits_in_order(videos) if in_order else None
        self.in_order = visits is not None
        if visits is None:
            # With every comment of a user in one tie, a window counts the mean over all orders.
            visits = guests.comments[["user", "video"]].drop_duplicates().assign(step=0)
            visits = visits.sort_values(["user", "video"])
        self._content, self._alike = content, _shares(alike + alike.T)
        self._shared = ItemKNN(SHRINK).fit(guests)
        self._next, near, self._after = (
            followers(visits, size, *window) for window in (_SHORT, _MIDDLE, _LONG)
        )
        self._before = self._after.T.tocsr()
        # Where users are few, the guesses must not drown the little that they did.
        self._smoothing = np.clip(self._after.sum() / size / 2, 0.1, _SMOOTHING)
        self._step = _shares(near + 0.5 * near.T)
        self._onward = _shares(self._after + _BACKWARD * self._before)
        sizes = dimensions_for(size, _SCALES)

        def embed() -> Arrays:
            joint = spectral_embedding(_shares(near + near.T) + self._alike, sizes[-1], seed)
            joint = multiscale(joint, sizes[1:])
            rows, scores = nearest_neighbours(joint, neighbour_count(size), seed)
            habits = spectral_embedding(near, sizes[-1], seed)
            late = lateness(self._after)
            return {"joint": joint, "rows": rows, "scores": scores, "habits": habits, "late": late}

        stored = cached("plus-next-embeddings", key, embed)
        self._joint, self._late = stored["joint"], stored["late"]
        self._close = _shares(as_graph(stored["rows"], stored["scores"]))
        self._habits = [unit_rows(stored["habits"][:, :dimensions]) for dimensions in sizes]
        self._about = self._of_videos(guests)
        self._about["popularity: expected"] = expected_audience(guests, self._alike)
        # What a video without comments may draw, once it gets some.
        self._promise = self._about["popularity: expected"] * (
            self._about["popularity: users"] == 0
        )
        dated = videos.has("dates")
        since = videos.videos["published"].max() - videos.videos["published"]
        self._days_old = (since / pd.Timedelta(days=1)).to_numpy() if dated else None
        if dated and videos.has("times"):
            ahead = videos.videos["published"].max() - videos.comment_spans["end"].max()
            self._about["dates: age"] = self._days_old - ahead / pd.Timedelta(days=1)

    @staticmethod
    def _of_videos(guests: Collection) -> Arrays:
        users = np.diff(guests.incidence.indptr)
        about = {"popularity: users": users / max(users.mean(), 1e-9)}
        if guests.has("times"):
            about |= {f"popularity: {n}": _recent_comments(guests, m) for n, m in _MEMORIES.items()}
        if guests.has("views"):
            views = guests.videos["views"].to_numpy()
            about |= {"popularity: views": views, "popularity: views a user": views / (users + 3)}
        return about

    def _of_all_pairs(self, queries: Ints) -> Arrays:
        """The features that choose candidates, for every video: (queries, videos) each."""
        after, before = self._after[queries], self._before[queries]
        closeness = self._joint[queries] @ self._joint.T
        popular = self._about.get("popularity: lately", self._about["popularity: users"])
        near = np.exp(6 * closeness) * np.sqrt(popular + self._promise + 0.1, dtype=np.float32)
        return {
            "history: after": after.toarray(),
            "history: before": before.toarray(),
            "history: walk": (self._step[queries] @ self._onward).toarray(),
            "joint graph: after alike": (self._alike[queries] @ self._onward).toarray(),
            "joint graph: closeness": closeness,
            "joint graph: near": near / near.sum(axis=1, keepdims=True),
            "query: followers": (after + _BACKWARD * before).sum(axis=1)[:, None],
            "query: smoothing": np.array(self._smoothing),
        }

    def _choose(self, queries: Ints, known: Arrays) -> tuple[Ints, Ints]:
        """The pairs to describe, as the query's place in `queries` and the video's row."""
        shape = known["history: after"].shape
        sources = [
            (first_estimate(known), _BY_ESTIMATE),
            (known["joint graph: near"], _BY_CLOSENESS),
            (self._alike[queries].toarray(), _BY_OTHERS // 2),
            (np.broadcast_to(self._promise, shape), _BY_OTHERS),
        ]
        if "popularity: lately" in self._about:
            sources.append((np.broadcast_to(self._about["popularity: lately"], shape), _BY_OTHERS))
        if self._days_old is not None:
            for days in (
                self._days_old[queries, None] - self._days_old,
                self._about.get("dates: age"),
            ):
                if days is not None:
                    soon = np.nan_to_num(1 / (1 + np.abs(days)))
                    sources.append((np.broadcast_to(soon, shape), 2 * _BY_OTHERS))
        rows = np.sort(np.hstack([best_rows(by, queries, k)[0] for by, k in sources]), axis=1)
        fresh = np.diff(rows, prepend=-1) > 0
        return np.nonzero(fresh)[0], rows[fresh]

    def describe(self, queries: Ints) -> tuple[Ints, Ints, pd.DataFrame]:
        """Each query's candidates: its place in `queries`, their rows, and a table of features.

        A feature's name is "signal: detail", or starts with "query" if it describes that alone.
        """
        known = self._of_all_pairs(queries)
        line, video = self._choose(queries, known)
        query, shape = queries[line], known["history: after"].shape

        def at(scores: Array | sparse.csr_array) -> Floats:
            dense = scores if isinstance(scores, np.ndarray) else scores.toarray()
            return np.broadcast_to(dense, shape)[line, video]

        found = {name: at(scores) for name, scores in known.items()}
        found |= {f"{signal.name}: score": at(signal.scores(queries)) for signal in self._content}
        found |= {name: values[video] for name, values in self._about.items()}
        found |= {
            "commenters: cosine": at(self._shared.scores(queries)),
            "history: next": at(self._next[queries]),
            "history: later": self._late[video] - self._late[query],
            "joint graph: alike after": at(self._onward[queries] @ self._alike),
            "joint graph: after close": at(self._close[queries] @ self._onward),
            "joint graph: close after": at(self._onward[queries] @ self._close),
            "query: users": self._about["popularity: users"][query],
        }
        for scale, rows in enumerate(self._habits):
            found[f"history: closeness {scale}"] = at(rows[queries] @ rows.T)
        if self._days_old is not None:
            found["dates: days later"] = self._days_old[query] - self._days_old[video]
        if "dates: age" in self._about:
            found["query: age"] = self._about["dates: age"][query]
        return line, video, pd.DataFrame(found, dtype=np.float32)
