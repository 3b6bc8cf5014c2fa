"""What lists are like, whatever their relevance: how varied, how obscure, how widely spread."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.content import unit_vectors
from vidrec_lab.recommenders.text import tfidf


def list_means(lists: Ints, values: Array) -> Floats:
    """Each list's mean of the `values` of its places; NaN for a list with no known value.

    Both arguments have shape (queries, cut-off), and `lists` is padded with -1.
    """
    known = (lists >= 0) & ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, values, 0).sum(axis=1) / known.sum(axis=1))


def coverage(lists: Ints, catalogue: int) -> float:
    """The share of the catalogue that is in some list."""
    return len(np.unique(lists[lists >= 0])) / catalogue


def gini(lists: Ints, catalogue: int) -> float:
    """The Gini index of how often each video is listed: 0 if all equally, near 1 if one alone."""
    listed = np.sort(np.unique(lists[lists >= 0], return_counts=True)[1])
    times = np.pad(listed, (catalogue - len(listed), 0))
    balance = 2 * np.arange(1, catalogue + 1) - catalogue - 1
    return float(balance @ times / (catalogue * times.sum())) if times.any() else 0.0


def novelty(lists: Ints, videos: Collection) -> Floats:
    """Each list's mean of -log2 of a video's share of all commenters, or else of all views.

    One is added to each count. `lists` has shape (queries, cut-off), and is padded with -1.
    """
    if videos.has("commenters"):
        audience = np.diff(videos.incidence.indptr) + 1.0
    else:
        audience = videos.videos["views"].to_numpy() + 1
    return list_means(lists, -np.log2(audience / np.nansum(audience))[lists])


def _descriptions(videos: Collection) -> sparse.csr_array:
    """A row of unit length for each video: its words, or else its vector, or else its users."""
    if videos.mostly("text"):
        return tfidf(videos.texts)
    if name := next(filter(videos.mostly, sorted(videos.vectors)), None):
        return sparse.csr_array(unit_vectors(videos, name))
    users = np.maximum(np.diff(videos.incidence.indptr), 1)
    return sparse.csr_array(sparse.diags_array(users**-0.5) @ videos.incidence)


def diversity(lists: Ints, videos: Collection) -> Floats:
    """One less the mean cosine between two videos of each list; NaN under two described videos."""
    rows = _descriptions(videos)
    line, place = np.nonzero((lists >= 0) & (np.diff(rows.indptr) > 0)[lists])
    cells = np.ones(len(line)), (line, lists[line, place])
    total = sparse.csr_array(cells, shape=(len(lists), len(videos))) @ rows
    count = np.bincount(line, minlength=len(lists))
    # The square of a sum of unit vectors holds each pair's cosine twice, and each vector's own 1.
    pairs = np.where(count > 1, count * (count - 1), np.nan)
    return np.asarray(1 - ((total * total).sum(axis=1) - count) / pairs)


QUERY_METRICS: dict[str, Callable[[Ints, Collection], Floats]] = {
    "novelty": novelty,
    "diversity": diversity,
}
# These have one value for all of a method's lists together.
RUN_METRICS: dict[str, Callable[[Ints, int], float]] = {"coverage": coverage, "Gini": gini}
