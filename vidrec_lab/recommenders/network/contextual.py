"""`relevant` and `exploratory`: lists from the contextual network of Wu et al."""

from dataclasses import fields, replace
from typing import Any, Literal

import numpy as np
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Arrays, Floats, Ints
from vidrec_lab.algorithms.wu import cliques as partition
from vidrec_lab.algorithms.wu import dex, weights
from vidrec_lab.algorithms.wu.lists import Choices, Network, undirected
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Count, Seed, Share
from vidrec_lab.recommenders.network.links import Walk, from_random_seeds, links_in_words
from vidrec_lab.recommenders.network.neighbours import Source, pages, with_links
from vidrec_lab.recommenders.network.signals import Signals, by_picture, keyframes_key, signals_of
from vidrec_lab.support.cache import cached

Rule = Literal["auto", "dex", "dex-median", "eigengap"]
# Too small to overturn a real difference: of equal edges, the earlier on its page wins.
_TIE_BREAK = 1e-9


@dataclass(frozen=True, config=STRICT)
class Contextual:
    """How the contextual network of Wu et al. is built.

    Args:
        alpha: The weight of text against keyframes in Eq. 1. At 1, no media is read.
        beta1: The weight of views in Eq. 2. The three betas are scaled to sum to 1.
        beta2: The weight of the number of comments.
        beta3: The weight of novelty.
        gamma: The weight of popularity against similarity in Eq. 3.
        prune: The share of the edges that condensing drops.
        cliques: The number of cliques, or a rule for it. "dex" is the paper's rule; "auto" takes
            the eigengap where that is clear, and the paper's rule elsewhere.
        links: "site" for the collection's links, or a signal whose nearest neighbours stand in.
        seed: Draws the seed videos, and starts k-means.
    """

    alpha: Share = papers.ALPHA
    beta1: Share = papers.BETA
    beta2: Share = papers.BETA
    beta3: Share = papers.BETA
    gamma: Share = papers.GAMMA
    prune: Share = 0.2
    cliques: Count | Rule = "auto"
    links: Source = "auto"
    seed: Seed = 0

    def __post_init__(self) -> None:
        if not self.beta1 + self.beta2 + self.beta3:
            raise ValueError("beta1, beta2 and beta3 cannot all be 0")

    @property
    def network_settings(self) -> dict[str, Any]:
        """The settings that shape the network, without those that only shape a list."""
        return {field.name: getattr(self, field.name) for field in fields(Contextual)}

    def weigh(self, signals: Signals) -> tuple[sparse.csr_array, Floats]:
        """Apply Eq. 1 to 3. Returns WE of the edges that condensing keeps, and WN."""
        betas = self.beta1, self.beta2, self.beta3
        nodes = weights.node_weights(signals.views, signals.comments, signals.days, betas)
        sim = weights.similarity(signals.text, signals.visual, self.alpha)
        kept = weights.condense(signals.edges, signals.places, sim, self.prune)
        edges = signals.edges[kept]
        values = weights.edge_weights(edges, nodes, signals.links, sim[kept], self.gamma)
        values = values * (1 + _TIE_BREAK / signals.places[kept])
        return undirected(edges, values, len(nodes)), weights.with_median(nodes, otherwise=0.0)

    def build(self, signals: Signals, walk: Walk) -> Network:
        """The network of the videos that a walk read, numbered in the order of their rows."""
        graph, nodes = self.weigh(signals)
        curve, step = dex.dex(walk.new, walk.known), np.argsort(walk.rows)
        rules: set[str] = set()

        def count(component: Ints) -> int:
            if self.cliques in ("auto", "eigengap"):
                rule = partition.distinct_cliques if self.cliques == "auto" else partition.eigengap
                if k := rule(graph[component][:, component], self.seed):
                    rules.add("the eigengap")
                    return k
            rules.add("Dex")
            level: dex.Level = "median" if self.cliques == "dex-median" else "mean"
            return max(1, len(dex.troughs(curve[np.sort(step[component])], level)))

        def choose(components: list[Ints]) -> list[int]:
            if isinstance(self.cliques, int):
                return partition.shares(self.cliques, components)
            ks = [count(component) for component in components]
            return [2] if ks == [1] else ks

        cliques = partition.partition(graph, choose, self.seed)
        return Network(graph, nodes, cliques, " and ".join(sorted(rules)))

    def network(self, videos: Collection) -> tuple[Network, tuple[str, ...]]:
        """The network of a whole collection, and notes on what went into it."""
        linked = with_links(videos, self.links)

        def compute() -> Arrays:
            links = pages(linked)
            signals = signals_of(linked, links, frames=self.alpha < 1)
            built = self.build(signals, from_random_seeds(links, len(links), self.seed))
            return {
                **{part: getattr(built.weights, part) for part in ("data", "indices", "indptr")},
                "nodes": built.nodes,
                "cliques": built.cliques,
                "counted_by": np.array([built.counted_by]),
                "notes": np.array(self._gaps(signals), dtype=str),
            }

        key = [self.network_settings, linked.blind.fingerprint, keyframes_key(linked)]
        stored = cached("network", key, compute)
        parts = stored["data"], stored["indices"], stored["indptr"]
        graph = sparse.csr_array(parts, shape=(len(videos), len(videos)))
        network = Network(graph, stored["nodes"], stored["cliques"], str(stored["counted_by"][0]))
        count = f"cliques: {network.k:,}" + (network.counted_by and f", by {network.counted_by}")
        notes = f"links: {links_in_words(linked)}", count, *map(str, stored["notes"])
        if self.alpha < 1 and (pictured := by_picture(linked).sum()):
            notes += (f"a picture stands in for the keyframes of {pictured:,} videos",)
        return network, notes

    def _gaps(self, signals: Signals) -> list[str]:
        if not len(signals.edges):
            return ["no link stays in the collection"]
        used = self.alpha, 1 - self.alpha, self.beta1, self.beta2, self.beta3
        known = {name: s for (name, s), w in zip(signals.known().items(), used, strict=True) if w}
        absent = [name for name, share in known.items() if not share]
        partial = [name for name, share in known.items() if 0 < share < 1]
        gaps = {"missing, so left out": absent, "left out where missing": partial}
        return [f"{how}: {', '.join(names)}" for how, names in gaps.items() if names]


@dataclass(frozen=True, config=STRICT)
class Relevant(Contextual):
    """List the clicked video's strongest neighbours in its own clique (Wu et al., section 4).

    It has the settings of `Contextual`, and these two.

    Args:
        within_clique: If False, any neighbour can be listed.
        local_ranking: If True, the chosen videos are listed by WN; otherwise by WE.

    Example:
        >>> Relevant(gamma=0.1, local_ranking=False).network_settings["gamma"]
        0.1
    """

    within_clique: bool = True
    local_ranking: bool = True

    def choices(self, network: Network) -> Choices:
        return network.relevant(self.within_clique, self.local_ranking)

    def fit(self, videos: Collection) -> Choices:
        network, notes = self.network(videos)
        return replace(self.choices(network), notes=notes)


@dataclass(frozen=True, config=STRICT)
class Exploratory(Contextual):
    """List one video from each clique next to the clicked video's (Wu et al., section 4).

    It has the settings of `Contextual`, and this one.

    Args:
        local_ranking: If True, the chosen videos are listed by WN; otherwise by the summed WE of
            the edges between the two cliques.

    Example:
        >>> Exploratory(cliques=12).network_settings["cliques"]
        12
    """

    local_ranking: bool = True

    def choices(self, network: Network) -> Choices:
        return network.exploratory(self.local_ranking)

    def fit(self, videos: Collection) -> Choices:
        network, notes = self.network(videos)
        return replace(self.choices(network), notes=notes)
