"""How close SAR (Zhou et al., Eq. 6) comes to the exact overlap of users (Eq. 5)."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.compare import summarise
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.base import batches
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.recommenders.social import inverted_index
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.parallel import progress


def _correlations(ours: Floats, theirs: Floats, queries: Ints) -> Floats:
    """Pearson's r between each query's two rows of scores, less the query's own place."""
    lines, others = np.arange(len(queries)), ours.shape[1] - 1
    centred = []
    for scores in ours, theirs:
        rows = scores - ((scores.sum(axis=1) - scores[lines, queries]) / others)[:, None]
        rows[lines, queries] = 0
        centred.append(rows)
    spread = np.prod([np.linalg.norm(rows, axis=1) for rows in centred], axis=0)
    return np.asarray(np.vecdot(*centred) / np.where(spread > 1e-12, spread, np.nan))


def list_overlap(scores: Floats, exact: Floats, queries: Ints, top: int) -> Floats:
    """The share of each exact top list that `scores` finds. A video that ties with it counts."""
    best = best_rows(exact, queries, top)[1]
    listed = best_rows(scores, queries, top)[0]
    worth = np.where(listed >= 0, np.take_along_axis(exact, listed, axis=1), 0)
    found = ((worth > 0) & (worth >= best[:, -1:])).sum(axis=1)
    length = (best > 0).sum(axis=1)
    return np.asarray(found / np.where(length > 0, length, np.nan))


def agreement(
    videos: Collection, methods: Iterable[SAR], queries: int = 300, top: int = 10, seed: int = 0
) -> pd.DataFrame:
    """How Eq. 6 follows Eq. 5, and how it follows the mere ratio of two videos' numbers of users.

    There is a row for each method and `measure`, with its mean over the queries. "overlap" is the
    share of the exact `top` list that SAR finds. "exact" and "size ratio" are Pearson's
    correlations, over all other videos, of SAR's scores with those two.
    """
    if top < 1:
        raise InputError(f"cut-offs must be 1 or more, not {top}")
    index = inverted_index(videos)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(index.sizes))[: queries or None]
    rankers, tables = {method: method.fit(videos.blind) for method in methods}, []
    for batch in progress(list(batches(rows, len(videos))), label="Comparing with exact Jaccard"):
        exact, ours = index.jaccard(batch), index.sizes[batch, None]
        ratio = np.minimum(ours, index.sizes) / np.maximum(ours, index.sizes)
        for method, ranker in rankers.items():
            scores = ranker.scores(batch)
            measures = {
                "exact": _correlations(scores, exact, batch),
                "size ratio": _correlations(scores, ratio, batch),
                "overlap": list_overlap(scores, exact, batch, top),
            }
            keys = {"partitioner": method.partitioner_name, "k": method.k, "query": batch}
            tables.append(pd.DataFrame(keys | measures).melt(list(keys), var_name="measure"))
    return summarise(pd.concat(tables), seed).assign(top=top)
