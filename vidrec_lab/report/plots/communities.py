"""Drawings of small user graphs."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from scipy import sparse

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.zhou.communities import interest_graph
from vidrec_lab.report.style import GREY, PALETTE, canvas, styled


@styled()
def user_graphs(cuts: Mapping[str, tuple[sparse.csr_array, Ints]]) -> Figure:
    """A panel for each title's incidence and labels, with users numbered as in the largest.

    Each part has a colour, an edge is as thick as it is heavy, and one between parts is dotted.
    """
    import networkx as nx

    graphs = [nx.from_scipy_sparse_array(interest_graph(one)) for one, _ in cuts.values()]
    places = nx.kamada_kawai_layout(max(graphs, key=len), weight=None)
    figure, panels = canvas(columns=len(cuts), sharex=True, sharey=True)
    for axes, graph, (title, (_, labels)) in zip(panels, graphs, cuts.items(), strict=True):
        edges = list(graph.edges(data="weight"))
        nx.draw_networkx(
            graph,
            places,
            ax=axes,
            node_size=130,
            node_color=[PALETTE[labels[user] % len(PALETTE)] for user in graph],
            width=[0.7 * weight for *_, weight in edges],
            style=["-" if labels[u] == labels[v] else ":" for u, v, _ in edges],
            edge_color=GREY,
            font_color="white",
            font_size="small",
        )
        axes.set_title(title)
        axes.set_axis_off()
    return figure
