"""Drawings for the notebooks on sub-communities."""

import pandas as pd
from matplotlib.figure import Figure
from scipy import sparse

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.zhou.user_graph import interest_graph
from vidrec_lab.report import plots
from vidrec_lab.report.style import GREY, PALETTE, canvas, styled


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


def silhouettes(table: pd.DataFrame) -> Figure:
    """A panel for each distance and set of users, with the paper's two values as the last rows."""
    theirs = table.dropna(subset="paper").drop(columns=["low", "high"])
    theirs = theirs.assign(
        partitioner=theirs["partitioner"] + ", in the paper", mean=theirs["paper"]
    )
    panels = ["distance", "graph"] if table["graph"].nunique() > 1 else ["distance"]
    rows = pd.concat([table, theirs], ignore_index=True)
    return plots.dots(rows, row="partitioner", panel=panels, xlabel="mean silhouette", zero=True)


def cost_model(batches: pd.DataFrame) -> Figure:
    """An update's time against its new comments, its new edges, and the prediction of Eq. 8."""
    amounts = {
        "against new comments, in thousands": batches["comments"] / 1e3,
        "against new edges, in millions": batches["edges"] / 1e6,
        "against Eq. 8's prediction, in seconds": batches["predicted_seconds"],
    }
    rows = batches[["partitioner", "seconds"]].assign(**amounts)
    rows = rows.melt(["partitioner", "seconds"], var_name="against", value_name="amount")
    return plots.curves(
        rows,
        x="amount",
        y="seconds",
        line="partitioner",
        panel="against",
        xlabel="",
        ylabel="CPU seconds",
        limits=(0, None),
    )
