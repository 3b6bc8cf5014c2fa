"""How alike two linked videos are, and condensing the network by it (Wu et al. 2.2)."""

from collections.abc import Sequence

import numpy as np

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Array, Floats, Ints


def similarity(text: Floats, visual: Floats, alpha: float = papers.ALPHA) -> Floats:
    """How alike the two videos of each edge are (Wu et al., Eq. 1).

        SIM = alpha TS + (1 - alpha) VS

    Args:
        text: TS, the similarity of the videos' words, shape (edges,).
        visual: VS, the share of their keyframes that are near-duplicates, shape (edges,).
        alpha: The weight of the text, from 0 to 1.

    Returns:
        SIM, shape (edges,).

    Example:
        >>> similarity(text=np.array([0.75, 0.75]), visual=np.array([0.25, np.nan]), alpha=0.5)
        array([0.5 , 0.75])
    """
    return blend([text, visual], [alpha, 1 - alpha])


def condense(edges: Ints, places: Ints, sim: Floats, share: float) -> Array:
    """Drop the edges between the least similar videos (Wu et al. 2.2).

    Each video keeps its best edge. An edge of unknown SIM stays, as does one of the highest SIM.

    Args:
        edges: The rows of each edge's two videos, shape (edges, 2).
        places: Each link's place on its page, shape (edges,). Of equal edges, later ones go first.
        sim: SIM of Eq. 1, shape (edges,).
        share: The share of the edges to drop.

    Returns:
        True for each edge that stays, shape (edges,).

    Example:
        >>> triangle = np.array([[0, 1], [1, 2], [0, 2]])
        >>> condense(triangle, places=np.ones(3), sim=np.array([0.9, 0.1, 0.5]), share=0.4)
        array([ True, False,  True])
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


def blend(terms: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """The weighted mean of the terms that are known, or NaN where no weighted term is known."""
    values = np.array(terms, dtype=float)
    shares = np.array(weights, dtype=float)[:, None] * ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray((shares * np.nan_to_num(values)).sum(axis=0) / shares.sum(axis=0))
