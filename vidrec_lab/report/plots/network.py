"""A drawing of the contextual network."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse
from scipy.sparse import csgraph
from sklearn.decomposition import PCA
from sklearn.manifold import smacof

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.algorithms.wu.lists import representatives
from vidrec_lab.recommenders.network.contextual import Network
from vidrec_lab.report.plots.panels import legend_above
from vidrec_lab.report.style import INK, PALETTE, canvas, styled

_SHAPES = "osD^vP"
_ACROSS, _FARTHEST = 2.0, 7.0  # lengths, where an edge within a clique has 1


def _layout(lengths: sparse.csr_array, seed: int) -> Floats:
    """Points whose distances follow those along the edges."""
    apart = np.minimum(csgraph.shortest_path(lengths, directed=False), _FARTHEST)
    # From a random start, a clique often gets stuck on the wrong side of another.
    start = PCA(2, random_state=0).fit_transform(apart)
    start += np.random.default_rng(seed).normal(size=start.shape)
    return np.asarray(smacof(apart, init=start, n_init=1, max_iter=60, eps=1e-6)[0])


@styled()
def cliques(network: Network, clicked: int, listed: Sequence[int], seed: int = 0) -> Figure:
    """The network with a colour and shape per clique, sized by WN, and one video's list.

    Representatives are numbered. The layout draws cliques together, so it shows the partition and
    is no evidence for it.

    Args:
        network: From `vl.Relevant().network(videos)`.
        clicked: The row of the clicked video.
        listed: The rows of the videos in its list.
    """
    weights, nodes, parts = network
    linked, edges = np.flatnonzero(parts >= 0), sparse.triu(weights).tocoo()
    inside = parts[edges.row] == parts[edges.col]
    lengths = sparse.csr_array((np.where(inside, 1, _ACROSS), edges.coords), shape=edges.shape)
    at = np.zeros((len(nodes), 2))
    at[linked] = _layout(lengths[linked][:, linked], seed)
    figure, (axes,) = canvas(height=4.0, wide=True)
    # One line with gaps is saved far faster than thousands of lines.
    lines = np.stack([at[edges.row], at[edges.col], np.full((edges.nnz, 2), np.nan)], axis=1)
    axes.plot(*lines[~inside].reshape(-1, 2).T, color="#DDDDDD", linewidth=0.2, zorder=1)
    axes.plot(*lines[inside].reshape(-1, 2).T, color="#999999", linewidth=0.3, zorder=1)
    colours = np.array(PALETTE[:-1])
    for number, shape in enumerate(_SHAPES):
        members = linked[parts[linked] // len(colours) % len(_SHAPES) == number]
        look: Any = {"c": colours[parts[members] % len(colours)].tolist(), "marker": shape}
        axes.scatter(*at[members].T, s=8 + 40 * nodes[members], linewidths=0, zorder=2, **look)
    offset: Any = {"xytext": (3, 3), "textcoords": "offset points", "size": "small"}
    for clique, video in enumerate(representatives(*network)):
        axes.annotate(str(clique + 1), tuple(at[video]), **offset)
    handles = {
        "clicked": axes.plot(*at[clicked], "*", color=INK, markersize=10)[0],
        "listed": axes.plot(*at[list(listed)].T, "o", color=INK, markersize=9, fillstyle="none")[0],
    }
    isolated = len(nodes) - len(linked)
    aside = f"; {isolated} isolated videos are not drawn" if isolated else ""
    axes.set_title(f"{len(linked)} videos in {network.k} cliques{aside}")
    axes.set_axis_off()
    legend_above(figure, handles)
    return figure
