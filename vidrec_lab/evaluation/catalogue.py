"""What lists are like, whatever their relevance: how varied, how obscure, how widely spread."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.content import unit_vectors
from vidrec_lab.recommenders.text import tfidf


def coverage(lists: Ints, videos: Collection) -> float:
    """The share of the videos that is in some list."""
    return len(np.unique(lists[lists >= 0])) / len(videos)


def gini(lists: Ints, videos: Collection) -> float:
    """The Gini index of how often each video is listed: 0 if all equally, near 1 if one alone."""
    times, size = np.sort(np.bincount(lists[lists >= 0], minlength=len(videos))), len(videos)
    return float((2 * np.arange(size) + 1 - size) @ times / (size * max(times.sum(), 1)))


def novelty(lists: Ints, videos: Collection) -> Floats:
    """Each list's mean of -log2 of a video's share of all commenters, or else of all views.

    One is added to each count. `lists` has shape (queries, cut-off), and is padded with -1.
    """
    if videos.has("commenters"):
        audience = np.diff(videos.incidence.indptr) + 1.0
    else:
        audience = videos.videos["views"].to_numpy() + 1
    surprise = np.append(-np.log2(audience / np.nansum(audience)), np.nan)
    return np.asarray(pd.DataFrame(surprise[lists]).mean(axis=1))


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


CATALOGUE_METRICS: dict[str, Callable[[Ints, Collection], Floats | float]] = {
    "novelty": novelty,
    "diversity": diversity,
    "coverage": coverage,  # this and the next have one value for all of a method's lists together
    "Gini": gini,
}
