"""The weights of videos and of edges, which make the undirected graph G (Wu et al. 2.3)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.wu.similarity import blend

# Scaling puts the weakest link at 0, but it is still a link.
WEAKEST = 1e-3


def node_weights(views: Floats, comments: Floats, days: Floats, betas: Sequence[float]) -> Floats:
    """How mainstream each video is (Wu et al., Eq. 2).

        WN = beta1 log(views) + beta2 comments + beta3 / days

    Each of the three terms is first scaled to [0, 1] over the network.

    Args:
        views: The number of views, shape (videos,).
        comments: The number of comments, shape (videos,).
        days: The days since release, shape (videos,). The day of release counts as 1.
        betas: The three weights. They are scaled to sum to 1.

    Returns:
        WN, shape (videos,).

    Example:
        >>> views, comments, days = np.array([[1, 10, 100], [0, 0, 8], [1, 2, 2]])
        >>> node_weights(views, comments, days, betas=(0.5, 0.25, 0.25))
        array([0.25, 0.25, 0.75])
    """
    terms = np.log(np.maximum(views, 1)), comments, 1 / np.maximum(days, 1)
    return blend([scaled(term) for term in terms], betas)


def edge_weights(
    edges: Ints, nodes: Floats, links: Ints, sim: Floats, gamma: float = papers.GAMMA
) -> Floats:
    """How strongly each edge ties its videos i and j (Wu et al., Eq. 3).

        WE = gamma (WN_i / #Link_i + WN_j / #Link_j) + (1 - gamma) SIM

    Both terms are first scaled to [0, 1] over the edges. An edge with neither term gets the median
    weight, or 1 if no edge has either.

    Args:
        edges: The rows of each edge's two videos, shape (edges, 2).
        nodes: WN of Eq. 2, shape (videos,).
        links: #Link, the number of links on each video's page, shape (videos,).
        sim: SIM of Eq. 1, shape (edges,).
        gamma: The weight of popularity against similarity, from 0 to 1.

    Returns:
        WE, shape (edges,).

    Example:
        >>> edges, nodes = np.array([[0, 1], [1, 2]]), np.array([1.0, 0.5, 0.0])
        >>> edge_weights(edges, nodes, links=np.ones(3), sim=np.array([0.1, 0.9]), gamma=0.3)
        array([0.3, 0.7])
    """
    spread = nodes / np.maximum(links, 1)
    # Scaling makes the mean of the two ends equal to their sum, and lets an unknown end drop out.
    heat = blend([spread[edges[:, 0]], spread[edges[:, 1]]], [1, 1])
    weights = blend([scaled(heat), scaled(sim)], [gamma, 1 - gamma])
    return np.maximum(with_median(weights, otherwise=1.0), WEAKEST)


def undirected(edges: Ints, weights: Floats, size: int) -> sparse.csr_array:
    """W, the symmetric matrix of these weighted edges, shape (size, size)."""
    one_way = sparse.csr_array((weights, (edges[:, 0], edges[:, 1])), shape=(size, size))
    return (one_way + one_way.T).tocsr()


def scaled(values: Floats) -> Floats:
    """Scale values linearly so that the least is 0 and the greatest 1. Equal values give 0."""
    known = values[~np.isnan(values)]
    return (values - known.min()) / (np.ptp(known) or 1) if len(known) else values


def with_median(values: Floats, otherwise: float) -> Floats:
    """Replace each NaN by the median of the other values, or by `otherwise` if all are NaN."""
    gaps = np.isnan(values)
    return np.where(gaps, otherwise if gaps.all() else np.median(values[~gaps]), values)
