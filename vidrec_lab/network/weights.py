"""Similarity, condensing, and the weights of nodes and edges (Wu et al. 2.2, 2.3).

NaN marks a signal that a video or a pair lacks. It drops out, and the other terms share its weight.
"""

from collections.abc import Sequence

import numpy as np

from vidrec_lab.arrays import Array, Floats, Ints

# Scaling puts the weakest link at 0, but it is still a link.
WEAKEST = 1e-3


def scaled(values: Floats) -> Floats:
    """From 0 at the least to 1 at the most; all 0 if they are equal."""
    known = values[~np.isnan(values)]
    return (values - known.min()) / (np.ptp(known) or 1) if len(known) else values


def blend(terms: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """The weighted mean of the terms that are known; NaN where none with any weight is."""
    values = np.array(terms, dtype=float)
    shares = np.array(weights, dtype=float)[:, None] * ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray((shares * np.nan_to_num(values)).sum(axis=0) / shares.sum(axis=0))


def similarity(text: Floats, visual: Floats, alpha: float) -> Floats:
    """Eq. 1: SIM = alpha TS + (1 - alpha) VS."""
    return blend([text, visual], [alpha, 1 - alpha])


def node_weights(views: Floats, comments: Floats, days: Floats, betas: Sequence[float]) -> Floats:
    """Eq. 2: WN = beta1 log(views) + beta2 comments + beta3 / days, each term scaled to [0, 1]."""
    terms = np.log(np.maximum(views, 1)), comments, 1 / np.maximum(days, 1)
    return blend([scaled(term) for term in terms], betas)


def edge_weights(edges: Ints, nodes: Floats, links: Ints, sim: Floats, gamma: float) -> Floats:
    """Eq. 3: WE = gamma (sum of WN / #Link at both ends) + (1 - gamma) SIM, each term scaled.

    An edge with neither term gets the middle weight, or 1 if no edge has one.
    """
    spread = nodes / np.maximum(links, 1)
    # Scaling makes the mean of the two ends equal to their sum, and lets an unknown end drop out.
    heat = blend([spread[edges[:, 0]], spread[edges[:, 1]]], [1, 1])
    weights = blend([scaled(heat), scaled(sim)], [gamma, 1 - gamma])
    return np.maximum(with_median(weights, otherwise=1.0), WEAKEST)


def with_median(values: Floats, otherwise: float) -> Floats:
    """The values, with the median of the known ones in each gap."""
    gaps = np.isnan(values)
    return np.where(gaps, otherwise if gaps.all() else np.median(values[~gaps]), values)


def condense(edges: Ints, places: Ints, sim: Floats, share: float) -> Array:
    """Which edges remain when the `share` with the lowest SIM go; among equals, late links first.

    An edge of unknown or of the highest SIM stays, and so does each video's best edge.
    """
    known = np.flatnonzero(~np.isnan(sim))
    kept = np.ones(len(edges), dtype=bool)
    if len(known):
        worst_first = known[np.lexsort((-places[known], sim[known]))]
        kept[worst_first[: int(share * len(known))]] = False
        kept[sim == sim[known].max()] = True
        best_first = worst_first[::-1]
        kept[best_first[np.unique(edges[best_first], return_index=True)[1] // 2]] = True
    return kept
