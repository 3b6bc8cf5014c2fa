"""Each signal of a collection in one form: a score for any pair, and each video's neighbours."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import NOBODY, conform
from vidrec_lab.fast import indexed
from vidrec_lab.fast.cells import CellIndex
from vidrec_lab.fast.exact import Query
from vidrec_lab.fast.neighbours import nearest_neighbours
from vidrec_lab.fast.scan import Measure, scan
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.base import Lists, top_lists
from vidrec_lab.recommenders.baselines import ItemKNN
from vidrec_lab.recommenders.content import unit_vectors
from vidrec_lab.recommenders.plus.embedding import unit_rows
from vidrec_lab.recommenders.plus.footage import footage_of
from vidrec_lab.recommenders.social import Social
from vidrec_lab.recommenders.text import tfidf
from vidrec_lab.recommenders.visits import ordered_visits, window_counts
from vidrec_lab.support.cache import cached, digest
from vidrec_lab.support.parallel import progress

MOST_NEIGHBOURS = 30
SHRINK = 20.0
BUSIEST_USER = 5_000  # videos; the pairs among them grow as the square, and say next to nothing
_HISTORY_WINDOW = 7, 0.7  # steps, and the share of the weight that is left after each
_PROBES = 16  # queries that show what an unrelated video scores
_NUMBER = re.compile(r"\b\d+\b")
# Motion and looks are two families: copies agree in both, whatever their titles say.
_FAMILIES = {"sentence": "text", "history": "commenters"}
Scores = Callable[[Ints], Floats]


@dataclass(frozen=True, eq=False)
class Signal:
    """One kind of evidence that two videos are related. An unrelated video scores about 0."""

    name: str
    scores: Scores  # from query rows to an array of shape (queries, videos), never negative
    nearest: sparse.csr_array  # videos by videos: the scores of each video's neighbours
    key: str  # a digest of the data and the settings behind it

    @property
    def family(self) -> str:
        """Signals of one family come from the same data, so they cannot vouch for each other."""
        return _FAMILIES.get(self.name, self.name)

    @cached_property
    def linked(self) -> Array:
        """Which videos have a neighbour."""
        return np.diff(self.nearest.indptr) > 0

    @cached_property
    def unit(self) -> float:
        """What a neighbour usually scores."""
        return float(self.nearest.data.mean()) if self.nearest.nnz else 1.0


def neighbour_count(size: int) -> int:
    return int(np.clip(np.sqrt(size) / 2, 1, MOST_NEIGHBOURS))


def as_graph(rows: Ints, scores: Floats) -> sparse.csr_array:
    """Each video's list of neighbours as a row of a sparse matrix."""
    listed = np.nonzero((rows >= 0) & (scores > 0))
    cells = scores[listed].astype(np.float32), (listed[0], rows[listed])
    return sparse.csr_array(cells, shape=(len(rows), len(rows)))


def _lists_of_all(top: Callable[[Ints], Lists], size: int) -> Lists:
    parts = progress(np.array_split(np.arange(size), size // 512 + 1), label="Finding neighbours")
    rows, scores = zip(*map(top, parts), strict=True)
    return np.concatenate(rows), np.concatenate(scores)


def _nearest(key: str, search: Callable[[], Lists]) -> sparse.csr_array:
    def compute() -> Arrays:
        return dict(zip(("rows", "scores"), search(), strict=True))

    return as_graph(**cached("plus-neighbours", key, compute))


def _digest_of(*arrays: Array) -> str:
    return digest([(a.shape, hashlib.sha256(a.tobytes()).hexdigest()) for a in arrays])


def _of_vectors(name: str, vectors: Floats, seed: int) -> Signal:
    """The cosine once the mean vector is taken out, for what all videos share says nothing."""
    rows = vectors.astype(np.float32)
    known = rows.any(axis=1)
    rows[known] -= rows[known].sum(axis=0) / (known.sum() + 1)
    rows = unit_rows(rows)
    key = digest(_digest_of(rows), seed)
    nearest = _nearest(key, lambda: nearest_neighbours(rows, neighbour_count(len(rows)), seed))
    return Signal(name, lambda queries: np.maximum(rows[queries] @ rows.T, 0), nearest, key)


def _of_sparse_rows(name: str, rows: sparse.csr_array) -> Signal:
    key, columns = _digest_of(rows.data, rows.indices, rows.indptr), rows.T.tocsr()
    nearest = _nearest(key, lambda: nearest_neighbours(rows, neighbour_count(rows.shape[0])))
    return Signal(name, lambda queries: (rows[queries] @ columns).toarray(), nearest, key)


def vectors(videos: Collection, name: str, seed: int) -> Signal:
    return _of_vectors(name, unit_vectors(videos, name), seed)


def text(videos: Collection, phrases: bool) -> Signal:
    """TF-IDF without bare numbers: a year or an episode's number is shared by unrelated videos."""
    texts = [_NUMBER.sub(" ", words) for words in videos.texts]
    return _of_sparse_rows("text", tfidf(texts, phrases=phrases))


def appearance(videos: Collection, normalise: bool, seed: int) -> Signal:
    return _of_vectors("appearance", footage_of(videos, normalise)[1], seed)


def cuboid(videos: Collection, normalise: bool, excerpts: bool, seed: int) -> Signal:
    """What kJ gains over an unrelated video. Beyond a video's nearest, it counts as 0."""
    series, size = footage_of(videos, normalise)[0], len(videos)
    measure, moving = Measure("excerpt" if excerpts else "kj"), np.flatnonzero(series.lengths)

    def search() -> Lists:
        rows = np.full((size, MOST_NEIGHBOURS), -1)
        scores, no_bonus = np.zeros(rows.shape), np.zeros(size)
        if len(moving) < 2:
            return rows, scores
        cells = CellIndex.of(series, seed)
        for row in progress(moving, label="Finding neighbours"):
            query = Query(row, series, measure, 1.0, no_bonus)
            found = indexed.by_cells(query, cells, 3 * MOST_NEIGHBOURS, MOST_NEIGHBOURS)
            rows[[row]], scores[[row]] = best_rows(found[None], np.array([row]), MOST_NEIGHBOURS)
        probes, others = (moving[:: len(moving) // count + 1] for count in (_PROBES, 256))
        usual = [scan(series[row], series, measure, others[others != row]) for row in probes]
        return rows, scores - np.median(np.concatenate(usual))

    key = digest(series.key, excerpts, seed)
    graph = _nearest(key, search)
    return Signal("cuboid", lambda queries: graph[queries].toarray(), graph, key)


def guests_only(videos: Collection) -> Collection:
    """The collection without owners, their comments on their own videos, or the busiest users."""

    def compute() -> Collection:
        video, user = (videos.comments[column].to_numpy() for column in ("video", "user"))
        reach = np.bincount(videos.incidence.indices, minlength=len(videos.users))
        kept = (user != videos.videos["owner"].to_numpy()[video]) & (reach[user] <= BUSIEST_USER)
        comments = conform("comments", videos.comments[kept])
        return replace(videos, videos=videos.videos.assign(owner=NOBODY), comments=comments)

    return videos.memo("guests only", compute)


def commenters(videos: Collection, shrink: bool) -> Signal:
    guests, size = guests_only(videos), len(videos)
    ranker = (ItemKNN(SHRINK) if shrink else Social()).fit(guests)
    key = digest(_digest_of(guests.incidence.indices, guests.incidence.indptr), shrink)

    def top(queries: Ints) -> Lists:
        return top_lists(ranker, queries, neighbour_count(size), size)

    return Signal("commenters", ranker.scores, _nearest(key, lambda: _lists_of_all(top, size)), key)


def visits_in_order(videos: Collection) -> pd.DataFrame | None:
    """`ordered_visits` of `guests_only`, or None where the order of comments is not known."""
    return videos.memo("guests' visits", lambda: ordered_visits(guests_only(videos)))


def followers(visits: pd.DataFrame, size: int, reach: int, decay: float) -> sparse.csr_array:
    """From video to video: 1 for each user who went straight on, less for each step between."""
    counts = window_counts(visits, size, decay ** np.arange(reach)).rows(np.arange(size))
    return (counts - sparse.diags_array(counts.diagonal())).astype(np.float32)


def best_in_rows(matrix: sparse.csr_array, k: int) -> Lists:
    """The `k` highest entries of each row of a sparse matrix; ties go to the lower column."""
    cells = matrix.tocoo()
    order = np.lexsort((cells.col, -cells.data, cells.row))
    place = np.arange(len(order)) - matrix.indptr[cells.row]
    kept, at = order[place < k], (cells.row[place < k], place[place < k])
    rows, scores = np.full((matrix.shape[0], k), -1), np.zeros((matrix.shape[0], k))
    rows[at], scores[at] = cells.col[kept], cells.data[kept]
    return rows, scores


def history(videos: Collection, visits: pd.DataFrame) -> Signal:
    """How often users came to two videos a few steps apart, as a shrunk cosine."""
    counts = followers(visits, len(videos), *_HISTORY_WINDOW)
    counts = counts + counts.T
    scale = sparse.diags_array((counts.sum(axis=1) + SHRINK) ** -0.5)
    close = (scale @ counts @ scale).tocsr()
    key = _digest_of(visits.to_numpy(), np.array(len(videos)))
    nearest = _nearest(key, lambda: best_in_rows(close, neighbour_count(len(videos))))
    return Signal("history", lambda queries: close[queries].toarray(), nearest, key)


def links(videos: Collection) -> Signal:
    """The cosine of two videos' links, in either direction. Each video links to itself too."""
    source, target = (videos.ids.get_indexer(videos.links[end]) for end in ("source", "target"))
    inside, size = (source >= 0) & (target >= 0), len(videos)
    ends = source[inside], target[inside]
    graph = sparse.csr_array((np.ones(inside.sum()), ends), shape=(size, size))
    graph = (graph + graph.T + sparse.eye_array(size) > 0).astype(np.float32)
    rows = sparse.diags_array(graph.sum(axis=1) ** -0.5) @ graph
    return _of_sparse_rows("links", rows.tocsr())
