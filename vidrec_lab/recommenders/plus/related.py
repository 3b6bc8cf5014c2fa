"""CSF+ for `aim=related`: weigh the signals without judgments, and walk on their joint graph."""

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Floats, Ints, times
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.base import batches
from vidrec_lab.recommenders.plus.ranker import TRUST, Graph, Scores, scorer
from vidrec_lab.recommenders.plus.signals import Signal, neighbour_count
from vidrec_lab.recommenders.rows import unit_rows

BY_PEOPLE = "commenters", "history", "links"  # their halves come from different people
WALK_WEIGHT = 1.5  # where all the signals together weigh 1
_PROBES, _FEWEST, _DIMENSIONS, _MOST_STEPS = 512, 10, 128, 8
_TRACE = 1e-4  # of agreement, so that a signal still serves the videos that have no other


def agreement(ours: Ints, theirs: Ints) -> float:
    """The share of our neighbours that they list too, less what chance could explain.

    Both have a row of neighbours for each of some random videos, padded with -1. Chance is the
    share that they list for another video, plus two standard errors.
    """
    both = (ours[:, 0] >= 0) & (theirs[:, 0] >= 0)
    ours, theirs = ours[both], theirs[both]
    if len(ours) < _FEWEST:
        return _TRACE
    real, chance = (
        (ours[:, :, None] == lists[:, None]).any(axis=2).mean(axis=1, where=ours >= 0)
        for lists in (theirs, np.roll(theirs, 1, axis=0))
    )
    gains = real - chance
    return max(float(gains.mean() - 2 * gains.std() / np.sqrt(len(gains))), _TRACE)


def weigh(signals: dict[str, Signal], size: int, seed: int) -> pd.DataFrame:
    """For each signal, how `steady` it is, how far it is `confirmed`, and its `weight`.

    Steady is the agreement of its two halves, and confirmed its agreement with the referee. That
    is what people did, if most videos have it and it is steady. Otherwise it is the signal that is
    best by both measures. The referee's halves confirm each other, as do those of `BY_PEOPLE`.
    """
    probes = np.random.default_rng(seed).permutation(size)[:_PROBES]

    def lists_by(scores: Scores) -> Ints:
        k = neighbour_count(size)
        return np.vstack([best_rows(scores(some), some, k)[0] for some in batches(probes, size)])

    lists = {name: lists_by(scorer(one.nearest, "history")) for name, one in signals.items()}
    halves = {name: [lists_by(one.half(side)) for side in (0, 1)] for name, one in signals.items()}
    steady = pd.Series({name: agreement(*two) for name, two in halves.items()})
    agreed = pd.DataFrame({a: {b: agreement(lists[b], lists[a]) for b in lists} for a in lists})
    source = steady.index.str.replace("sentence", "text").to_numpy()  # both read the same words
    promise = steady * agreed.where(source[:, None] != source, _TRACE).max(axis=1)
    usual = [name for name in lists if (lists[name][:, 0] >= 0).mean() > 0.5] or list(lists)
    people = [name for name in BY_PEOPLE if name in usual and steady[name] > _TRACE]
    referee = people[0] if people else promise[usual].idxmax()
    confirmed = steady.where(steady.index.isin([referee, *BY_PEOPLE]), agreed[referee])
    weight = np.sqrt(steady * confirmed)
    return pd.concat([steady, confirmed, weight / weight.sum()], axis=1, keys=TRUST)


def joined(signals: dict[str, Signal], weights: pd.Series) -> tuple[dict[str, float], Graph]:
    """Each weight over what a neighbour usually scores, and the graphs' sum on that one scale."""
    scale = {
        name: float(weights[name] / one.nearest.data.mean()) if one.nearest.nnz else 0.0
        for name, one in signals.items()
    }
    return scale, sum(scale[name] * one.nearest for name, one in signals.items())


def walked(graph: Graph, seed: int = 0) -> Floats:
    """Rows whose dot product is high where random walks from two videos end in the same places.

    Each video starts with a random vector. A step replaces it by the mean over itself and its
    neighbours, in either direction, less the mean of all videos. A lone video gets zeros.
    """
    degrees = (graph := Graph(graph + graph.T)).sum(axis=1)[:, None]
    linked, rng = (degrees > 0).astype(np.float32), np.random.default_rng(seed)
    rows = rng.standard_normal((len(degrees), _DIMENSIONS), np.float32) * linked
    for _ in range(min(_MOST_STEPS, int(np.log(len(rows))) + 1)):
        rows = (rows + times(graph, rows)) / (degrees + 1)
        rows = unit_rows(rows - linked * (rows.sum(axis=0) / (linked.sum() + 1)))
    return np.asarray(rows)
