"""Drawings for the notebooks on sub-communities."""

import pandas as pd
from matplotlib.figure import Figure
from scipy import sparse

from vidrec_lab.arrays import Ints
from vidrec_lab.report import plots
from vidrec_lab.report.style import GREY, INK, PALETTE, canvas, styled
from vidrec_lab.social.graph import interest_graph


def edge_table(incidence: sparse.csr_array, labels: Ints) -> pd.DataFrame:
    """A small user graph's edges, users counted from 1, and whether the partition cuts each."""
    edges = sorted(interest_graph(incidence).edges(data="weight"))
    rows = [(u + 1, v + 1, weight, labels[u] != labels[v]) for u, v, weight in edges]
    return pd.DataFrame(rows, columns=["u", "v", "weight", "cut"])


@styled()
def user_graph(incidence: sparse.csr_array, labels: Ints) -> Figure:
    """A small user graph: a colour per part, weights on the edges, and cut edges dashed."""
    import networkx as nx

    graph = interest_graph(incidence)
    places = nx.kamada_kawai_layout(graph, weight=None)
    figure, (axes,) = canvas()
    edges = list(graph.edges(data="weight"))
    nx.draw_networkx(
        graph,
        places,
        ax=axes,
        labels={user: f"u{user + 1}" for user in graph},
        node_color=[PALETTE[labels[user] % len(PALETTE)] for user in graph],
        width=[weight for *_, weight in edges],
        style=["-" if labels[u] == labels[v] else "--" for u, v, _ in edges],
        edge_color=GREY,
        font_color="white",
        font_size="small",
    )
    weights = {(u, v): weight for u, v, weight in edges}
    nx.draw_networkx_edge_labels(graph, places, weights, ax=axes, font_size="small", rotate=False)
    axes.margins(0.08)
    axes.set_axis_off()
    return figure


@styled()
def silhouettes(table: pd.DataFrame) -> Figure:
    """A panel for each distance and set of users, with the paper's two values as stars."""
    panels = ["distance", "graph"] if table["graph"].nunique() > 1 else ["distance"]
    figure = plots.dots(table, "partitioner", panel=panels, xlabel="mean silhouette")
    papers = table.drop_duplicates("partitioner")["paper"]
    for axes in figure.axes:
        axes.axvline(0, color=GREY, linewidth=0.6)
        (stars,) = axes.plot(papers, range(len(papers)), "*", color=INK, markersize=7)
    plots.legend_above(figure, {"the paper's value, on its own data": stars})
    return figure


@styled()
def cost_model(batches: pd.DataFrame) -> Figure:
    """Figure 5's time against new comments, against new edges, and against Eq. 8's prediction."""
    names = {
        "comments": "new pairs of video and user",
        "edges": "new edges, |E|",
        "predicted_seconds": "Eq. 8's prediction, seconds",
    }
    long = batches.melt(["partitioner", "seconds"], list(names), "count", "amount")
    figure = plots.curves(long, "amount", "seconds", "partitioner", "count", ylabel="CPU seconds")
    for axes, name in zip(figure.axes, names.values(), strict=True):
        axes.set(title="", xlabel=name)
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=0)
        axes.locator_params(nbins=4)
    for line in figure.axes[-1].lines:
        line.set_linestyle("")
    figure.axes[-1].axline((0, 0), slope=1, color=GREY, linewidth=0.6)
    return figure
