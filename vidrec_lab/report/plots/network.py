"""A drawing of the contextual network."""

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse
from scipy.sparse import csgraph
from sklearn.decomposition import PCA
from sklearn.manifold import smacof

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.wu.lists import representatives
from vidrec_lab.recommenders.network.contextual import Network
from vidrec_lab.report.plots.panels import legend_above
from vidrec_lab.report.style import INK, PALETTE, canvas, styled

_ACROSS, _FARTHEST = 2.0, 7.0  # lengths, where an edge within a clique has 1


@styled()
def cliques(network: Network, clicked: int, listed: Ints, seed: int = 0) -> Figure:
    """The network, coloured by clique and sized by WN, with one video's list given as rows.

    Representatives are numbered. The layout draws cliques together, so it shows the partition and
    is no evidence for it.
    """
    edges, parts = sparse.triu(network.weights).tocoo(), network.cliques
    lengths = np.where(parts[edges.row] == parts[edges.col], 1, _ACROSS)
    graph = sparse.csr_array((lengths, edges.coords), shape=edges.shape)
    apart = np.minimum(csgraph.shortest_path(graph, directed=False), _FARTHEST)
    # From a random start, a clique often gets stuck on the wrong side of another.
    start = np.random.default_rng(seed).normal(PCA(2, random_state=0).fit_transform(apart))
    at = smacof(apart, init=start, n_init=1, max_iter=60, eps=1e-6)[0]
    figure, (axes,) = canvas(height=4.0, wide=True)
    # One line with gaps is saved far faster than thousands of lines.
    lines = np.stack([at[edges.row], at[edges.col], np.full((edges.nnz, 2), np.nan)], axis=1)
    axes.plot(*lines.reshape(-1, 2).T, color="#BBBBBB", linewidth=0.2, zorder=0)
    colours = np.where(parts < 0, "#BBBBBB", np.take(PALETTE[:-1], parts, mode="wrap"))
    axes.scatter(at[:, 0], at[:, 1], 8 + 40 * network.nodes, colours.tolist(), linewidths=0)
    for clique, video in enumerate(representatives(*network)):
        axes.annotate(f" {clique + 1}", tuple(at[video]), size="small")
    (star,) = axes.plot(*at[clicked], "*", color=INK, markersize=10)
    (rings,) = axes.plot(*at[listed].T, "o", color=INK, markersize=9, fillstyle="none")
    axes.set_title(f"{len(parts)} videos in {network.k} cliques")
    axes.set_axis_off()
    legend_above(figure, {"clicked": star, "listed": rings})
    return figure
