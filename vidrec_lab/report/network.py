"""Drawings of the contextual network, its Dex curve and its long tail."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import sparse
from scipy.sparse import csgraph

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.algorithms.wu.cliques import ISOLATED
from vidrec_lab.algorithms.wu.lists import Network
from vidrec_lab.report.plots import legend_above
from vidrec_lab.report.style import BLUE, GREY, INK, ORANGE, PALETTE, RED, canvas, looks, styled

_SHAPES = "osD^vP"
_ACROSS, _FARTHEST = 2.0, 7.0  # lengths, where an edge within a clique has 1


def _layout(lengths: sparse.csr_array, seed: int) -> Floats:
    """Points whose distances follow those along the edges (Kamada and Kawai)."""
    import networkx as nx

    apart = np.minimum(csgraph.shortest_path(lengths, directed=False), _FARTHEST)
    start = np.random.default_rng(seed).normal(size=(len(apart), 2))
    wanted = {video: dict(enumerate(row)) for video, row in enumerate(apart.tolist())}
    found = nx.kamada_kawai_layout(nx.empty_graph(len(apart)), wanted, dict(enumerate(start)))
    return np.array(list(found.values()))


@styled()
def cliques(network: Network, seed: int = 0) -> Figure:
    """The network with a colour and shape per clique, sized by WN; representatives are numbered.

    The layout draws cliques together, so it shows the partition and is no evidence for it.
    """
    linked = np.flatnonzero(network.cliques != ISOLATED)
    edges = sparse.triu(network.weights).tocoo()
    inside = network.cliques[edges.row] == network.cliques[edges.col]
    lengths = sparse.csr_array((np.where(inside, 1, _ACROSS), edges.coords), shape=edges.shape)
    at = np.zeros((len(network.nodes), 2))
    at[linked] = _layout(lengths[linked][:, linked], seed)
    figure, (axes,) = canvas(height=4.0, wide=True)
    # One line with gaps is saved far faster than thousands of lines.
    lines = np.stack([at[edges.row], at[edges.col], np.full((edges.nnz, 2), np.nan)], axis=1)
    axes.plot(*lines[~inside].reshape(-1, 2).T, color="#DDDDDD", linewidth=0.2, zorder=1)
    axes.plot(*lines[inside].reshape(-1, 2).T, color="#999999", linewidth=0.3, zorder=1)
    colours = PALETTE[:-1]
    for clique, representative in enumerate(network.representatives()):
        members = linked[network.cliques[linked] == clique]
        axes.scatter(
            at[members, 0],
            at[members, 1],
            s=8 + 40 * network.nodes[members],
            color=colours[clique % len(colours)],
            marker=_SHAPES[clique // len(colours) % len(_SHAPES)],
            edgecolors="white",
            linewidths=0.3,
            zorder=2,
        )
        label = {"boxstyle": "round,pad=0.1", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
        offset: Any = {"xytext": (3, 3), "textcoords": "offset points"}
        axes.annotate(
            str(clique + 1), tuple(at[representative]), size="small", bbox=label, **offset
        )
    isolated = len(network.nodes) - len(linked)
    aside = f"; {isolated} isolated videos are not drawn" if isolated else ""
    axes.set_title(f"{len(linked)} videos in {network.k} cliques{aside}")
    axes.set_axis_off()
    return figure


@styled()
def dex_curve(table: pd.DataFrame) -> Figure:
    """Dex in the order of discovery, with its troughs shaded and each seed video marked."""
    figure, (axes,) = canvas(height=1.8, wide=True)
    runs = np.flatnonzero(np.diff(table["trough"], prepend=0, append=0)).reshape(-1, 2)
    handles: dict[str, object] = {}
    (handles["Dex"],) = axes.plot(table["step"], table["dex"], color=BLUE, linewidth=0.7)
    handles["mean"] = axes.axhline(table["dex"].mean(), color=INK, linewidth=0.5, linestyle="--")
    for start, stop in runs:
        span = start + 0.5, stop + 0.5
        handles["trough"] = axes.axvspan(*span, color=ORANGE, alpha=0.25, linewidth=0)
    seeds = table[table["seed"]]
    (handles["seed video"],) = axes.plot(seeds["step"], seeds["dex"], "v", color=RED)
    axes.set_yscale("symlog", linthresh=1)
    ticks = [tick for tick in (0, 0.5, 1, 2, 5, 10, 20, 50) if tick <= max(table["dex"].max(), 1)]
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(xlabel="videos, in the order of discovery", ylabel="Dex", ylim=(-0.05, None))
    axes.grid(False)
    legend_above(figure, handles)
    return figure


@styled()
def log_views(table: pd.DataFrame) -> Figure:
    """The networks' log views as bars, under their normal fit and the whole crawl's."""
    figure, (axes,) = canvas()
    density = table.pivot(index="log_views", columns="videos", values="density")
    at = density.index.to_numpy()
    handles = {
        "networks": axes.bar(at, density["networks"], 0.9 * (at[1] - at[0]), color=BLUE, alpha=0.5),
        "normal fit": axes.plot(at, density["normal fit"], color=RED)[0],
        "whole crawl": axes.step(at, density["whole crawl"], where="mid", color=GREY)[0],
    }
    axes.set(xlabel="ln(views)", ylabel="density")
    legend_above(figure, handles)
    return figure


@styled()
def trade_off(table: pd.DataFrame) -> Figure:
    """Long-tail strength against relevance, a point per method with an interval each way."""
    figure, (axes,) = canvas(height=3.0)
    look, handles = looks(list(table["method"].unique())), {}
    for method, rows in table.groupby("method", sort=False):
        both = rows.set_index("metric").reindex(["relevance", "LTS"])
        (x, y), (colour, marker, _) = both["mean"], look[method]
        (left, bottom), (right, top) = both["low"], both["high"]
        axes.hlines(y, left, right, colour, linewidth=1)
        axes.vlines(x, bottom, top, colour, linewidth=1)
        (handles[method],) = axes.plot(x, y, color=colour, marker=marker, ls="", ms=6)
    axes.set(xlabel="share of the list that is related", ylabel="long-tail strength")
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    legend_above(figure, handles)
    return figure
