"""Each signal of a collection in one form: a matrix, its neighbours, and its two halves."""

import hashlib
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.fast import cells, exact, indexed
from vidrec_lab.fast.neighbours import nearest_neighbours
from vidrec_lab.fast.scan import Measure, scan
from vidrec_lab.fast.series import Series
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.content import unit_vectors
from vidrec_lab.recommenders.plus.footage import footage_of, laid_end_to_end
from vidrec_lab.recommenders.plus.ranker import Graph, Matrix, Scores, scorer
from vidrec_lab.recommenders.rows import unit_rows
from vidrec_lab.recommenders.text import tfidf
from vidrec_lab.recommenders.visits import first_visits
from vidrec_lab.support.cache import cached
from vidrec_lab.support.parallel import progress

MOST_NEIGHBOURS = 30
_SEARCHED_EXACTLY = 1_000  # videos with cuboids; beyond that, an index pays
_SEARCHED_AXES = 128  # many long vectors are searched along their principal axes, which is quicker
BUSIEST_USER = 5_000  # videos; the pairs among them grow as the square, and say next to nothing


class Signal(NamedTuple):
    """One kind of evidence that two videos are related. An unrelated video scores about 0."""

    matrix: Matrix  # as `scorer` reads it
    nearest: Graph  # videos by videos: the scores of each video's neighbours
    half: Callable[[int], Scores]  # the scores by half 0 or half 1 of the evidence


def neighbour_count(size: int) -> int:
    return int(np.clip(np.sqrt(size) / 2, 1, MOST_NEIGHBOURS))


def _graph(rows: Ints, scores: Floats) -> Graph:
    line, place = np.nonzero((rows >= 0) & (scores > 0))
    ends = line.astype(np.int32), rows[line, place].astype(np.int32)
    return sparse.csr_array((scores[line, place].astype(np.float32), ends), (len(rows),) * 2)


def _digest(*arrays: Array) -> list[object]:
    return [(array.shape, hashlib.sha256(array.tobytes()).hexdigest()) for array in arrays]


def _shuffled(rows: Matrix) -> Ints:
    """A random place for each column, which does not depend on how the columns are numbered."""
    drawn = np.random.default_rng(0).random(rows.shape[0]) @ rows
    return np.argsort(np.argsort(np.sin(1000 * drawn)))


def _of_rows(rows: Matrix, scaled: Callable[[Matrix], Matrix]) -> Signal:
    """The dot product of `scaled` rows. Each half has half of the columns."""
    whole, side = scaled(rows), _shuffled(rows) % 2
    parts = [whole] if isinstance(whole, np.ndarray) else [whole.data, whole.indices, whole.indptr]

    def search() -> Arrays:
        short = whole
        if isinstance(whole, np.ndarray) and len(whole) > 20 * whole.shape[1] > 20 * _SEARCHED_AXES:
            short = whole @ np.linalg.eigh(whole.T @ whole)[1][:, -_SEARCHED_AXES:]
        found, scores = nearest_neighbours(short, neighbour_count(whole.shape[0]))
        return {"rows": found, "scores": scores}

    nearest = _graph(**cached("plus-neighbours", _digest(*parts), search))
    return Signal(whole, nearest, lambda half: scorer(scaled(rows[:, side == half])))


def _centred(vectors: Floats) -> Floats:
    """Unit rows without the mean vector, for what all videos share says nothing."""
    known = vectors.any(axis=1, keepdims=True)
    return unit_rows(vectors - known * (vectors.sum(axis=0) / (known.sum() + 1)))


def _shrinking(counts: Graph) -> sparse.dia_array:
    """The scale of a cosine in which each video has an average total more than it really has."""
    totals = counts.sum(axis=1)
    return sparse.diags_array((totals + max(totals.mean(), 1)) ** -0.5, dtype=np.float32)


def _shrunk(counts: Graph) -> Graph:
    return _shrinking(counts) @ counts


def _by_kj(series: Series, index: cells.CellIndex | None = None) -> Scores:
    """kJ, forgiving most of a difference in length, for each query's nearest videos alone."""
    k, no_bonus = MOST_NEIGHBOURS, np.zeros(len(series))

    def nearest(row: int) -> Floats:
        query = exact.Query(row, series, Measure("excerpt"), 1.0, no_bonus)
        return indexed.by_cells(query, index, 3 * k, k) if index else exact.search(query, k)

    return lambda rows: np.array([nearest(r) if series.lengths[r] else no_bonus for r in rows])


def _cuboid(videos: Collection) -> Signal:
    """What kJ gains over a usual video. The halves are those of each video's time."""
    series = footage_of(videos)[0]
    moving = np.flatnonzero(series.lengths)

    def search() -> Arrays:
        kj = _by_kj(series, cells.CellIndex.of(series) if len(moving) > _SEARCHED_EXACTLY else None)
        rows, scores = np.full((2, len(series), MOST_NEIGHBOURS), -1.0)
        for row in progress(moving[:, None], label="Finding neighbours"):
            rows[row], scores[row] = best_rows(kj(row), row, MOST_NEIGHBOURS)
        some = moving[:: len(moving) // 64 + 1]
        usual = [scan(series[row], series, Measure("excerpt"), some[some != row]) for row in some]
        return {"rows": rows, "scores": scores - np.median(usual if len(some) > 1 else 0)}

    def half(side: int) -> Scores:
        return _by_kj(laid_end_to_end([np.array_split(video, 2)[side] for video in series.videos]))

    matrix = _graph(**cached("plus-neighbours", _digest(series.values, series.offsets), search))
    return Signal(matrix, _best_of_rows(matrix), half)


def content(videos: Collection, name: str) -> Signal:
    """A signal that does not rest on comments."""
    if name == "cuboid":
        return _cuboid(videos)
    if name == "text":  # Bare numbers go: unrelated videos share a year or an episode's number.
        texts = [re.sub(r"\b\d+\b", " ", words) for words in videos.texts]
        return _of_rows(tfidf(texts, phrases=True), lambda rows: rows)
    if name == "links":  # in either direction, and from each video to itself
        ends = np.array([videos.ids.get_indexer(videos.links[end]) for end in ("source", "target")])
        source, target = ends[:, (ends >= 0).all(axis=0)]
        graph = counted(source, target, (len(videos),) * 2)
        itself = sparse.eye_array(len(videos), dtype=np.float32)
        return _of_rows((graph + graph.T + itself).sign(), _shrunk)
    own = name.removeprefix("own ")
    vectors = footage_of(videos)[1] if name == "appearance" else unit_vectors(videos, own)
    return _of_rows(vectors.astype(np.float32), _centred)


def counted(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Graph:
    """How often each cell of a matrix is named."""
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def users_of(visits: pd.DataFrame, size: int) -> Graph:
    user, video = visits[["user", "video"]].to_numpy(np.int32).T
    return counted(video, user, (size, user.max(initial=0) + 1))


def guests_visits(videos: Collection, seed: int) -> pd.DataFrame:
    """`first_visits` without owners on their own videos or the busiest users; ties are shuffled."""
    visits = first_visits(videos)
    guest = visits["user"] != videos.videos["owner"].to_numpy()[visits["video"]]
    visits = visits[guest & (np.bincount(visits["user"])[visits["user"]] <= BUSIEST_USER)]
    visits["user"] = _shuffled(users_of(visits, len(videos)))[visits["user"]]
    shuffled = visits.sort_values(["user", "video"]).sample(frac=1, random_state=seed)
    return shuffled.sort_values(["user", "moment"], na_position="first", ignore_index=True)


def commenters(visits: pd.DataFrame, size: int) -> Signal:
    return _of_rows(users_of(visits, size), _shrunk)


def followers(visits: pd.DataFrame, size: int, reach: int) -> Graph:
    """From video to video: 1 for each user who went straight on, fading to a tenth at `reach`."""
    user, video = visits.dropna()[["user", "video"]].to_numpy(np.int32).T
    counts = sparse.csr_array((size, size), dtype=np.float32)
    for ahead in range(1, reach + 1):
        at = np.flatnonzero(user[ahead:] == user[:-ahead])
        counts += 0.1 ** ((ahead - 1) / reach) * counted(video[at], video[at + ahead], counts.shape)
    return counts


def history(visits: pd.DataFrame, size: int) -> Signal:
    """How often users came to two videos a few steps apart. Each half has half of the users."""

    def close(visits: pd.DataFrame) -> Graph:
        counts = followers(visits, size, reach=7)
        counts += counts.T
        scale = _shrinking(counts)
        return scale @ counts @ scale

    def half(side: int) -> Scores:
        return scorer(close(visits[visits["user"] % 2 == side]), "history")

    return Signal(matrix := close(visits), _best_of_rows(matrix), half)


def _best_of_rows(matrix: Graph) -> Graph:
    size, kept = matrix.shape[0], []
    for block in (matrix[start : start + 1024].sorted_indices() for start in range(0, size, 1024)):
        row = block.tocoo().row
        order = np.lexsort((-block.data, row))
        block.data[order[np.arange(len(row)) - block.indptr[row] >= neighbour_count(size)]] = 0
        kept.append(block.multiply(block > 0))
    return sparse.vstack(kept, format="csr")
