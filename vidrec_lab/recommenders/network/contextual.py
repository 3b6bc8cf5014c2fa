"""`relevant` and `exploratory`: lists from the contextual network of Wu et al."""

from collections.abc import Callable
from dataclasses import fields
from typing import Literal, NamedTuple

import numpy as np
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Arrays, Floats, Ints, shares_by_size
from vidrec_lab.algorithms.wu import dex, lists, similarity, weights
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Count, Lists, Seed, Share
from vidrec_lab.recommenders.network.links import pages_of
from vidrec_lab.recommenders.network.signals import Signals, signals_of
from vidrec_lab.support.cache import cached

# Too small to overturn a real difference: of equal edges, the earlier on its page wins.
_TIE_BREAK = 1e-9


class Network(NamedTuple):
    """The graph G of Wu et al., cut into cliques."""

    weights: sparse.csr_array  # WE of Eq. 3
    nodes: Floats  # WN of Eq. 2
    cliques: Ints  # -1 for a video without an edge

    @property
    def k(self) -> int:
        return int(self.cliques.max()) + 1


class Choices(NamedTuple):
    """A ranker that takes the heaviest of each query's few candidates."""

    candidates: Callable[[Ints], sparse.csr_array]
    notes: tuple[str, ...] = ()
    display_order: Floats | None = None

    def scores(self, queries: Ints) -> Floats:
        return np.asarray(self.candidates(queries).toarray())

    def top(self, queries: Ints, k: int) -> Lists:
        return lists.heaviest(self.candidates(queries), k)


@dataclass(frozen=True, config=STRICT)
class Contextual:
    """The settings that Wu et al.'s two kinds of list share, and the network that they give.

    Args:
        alpha: The weight of text against keyframes in Eq. 1. At 1, no media is read.
        beta1: The weight of views in Eq. 2. The three betas are scaled to sum to 1.
        beta2: The weight of the number of comments.
        beta3: The weight of novelty.
        gamma: The weight of popularity against similarity in Eq. 3.
        prune: The share of the edges that condensing drops.
        cliques: The number of cliques, or a rule for it. "dex" is the paper's rule; "auto" takes
            the eigengap where that is clear, and the paper's rule elsewhere. "dex-median" counts
            troughs below the median, and "eigengap" takes the largest gap, clear or not.
        links: "site" for the collection's links. "text", "users", "cuboid" or the name of a set
            of vectors links each video to its 20 nearest neighbours by that signal. "auto" takes
            the site's links, or without any the cheapest signal that most videos have.
        seed: Draws the seed videos, and starts k-means.
        local_ranking: If True, the chosen videos are listed by WN; otherwise by their edges' WE.
    """

    alpha: Share = papers.ALPHA
    beta1: Share = papers.BETA
    beta2: Share = papers.BETA
    beta3: Share = papers.BETA
    gamma: Share = papers.GAMMA
    prune: Share = 0.2
    cliques: Count | Literal["auto", "dex", "dex-median", "eigengap"] = "auto"
    links: str = "auto"
    seed: Seed = 0
    local_ranking: bool = True

    def __post_init__(self) -> None:
        if not self.beta1 + self.beta2 + self.beta3:
            raise ValueError("beta1, beta2 and beta3 cannot all be 0")

    def weigh(self, signals: Signals) -> tuple[sparse.csr_array, Floats]:
        """Apply Eq. 1 to 3. Returns WE of the edges that condensing keeps, and WN."""
        sim = similarity.similarity(signals.text, signals.visual, self.alpha)
        kept = similarity.condense(signals.edges, signals.places, sim, self.prune)
        betas, edges = (self.beta1, self.beta2, self.beta3), signals.edges[kept]
        nodes = weights.node_weights(signals.views, signals.comments, signals.days, betas)
        values = weights.edge_weights(edges, nodes, signals.links, sim[kept], self.gamma)
        values = values * (1 + _TIE_BREAK / signals.places[kept])
        return weights.undirected(edges, values, len(nodes)), weights.with_median(nodes, 0.0)

    def cut(self, graph: sparse.csr_array, walked: Ints, curve: Floats) -> tuple[Ints, str]:
        """Apply Eq. 4 to 6, given a walk's videos and their Dex. Returns cliques and a note."""
        # scikit-learn takes a second to import, which a cached network need not pay.
        from threadpoolctl import threadpool_limits

        from vidrec_lab.algorithms.wu import cliques

        step, rules = np.argsort(walked), set()

        def count(rows: Ints) -> int:
            gap = {"auto": cliques.eigengap, "eigengap": cliques.largest_gap}.get(str(self.cliques))
            k = gap and gap(graph[rows][:, rows], self.seed)
            rules.add("the eigengap" if k else "Dex")
            troughs = dex.troughs(curve[np.sort(step[rows])], median=self.cliques == "dex-median")
            return k or max(1, len(troughs))

        # A large graph becomes thousands of small problems, on which threads mostly wait.
        with threadpool_limits(1):
            components = cliques.components(graph)
            if isinstance(self.cliques, int):
                ks = shares_by_size(self.cliques, np.array(list(map(len, components)), int))
            elif (ks := list(map(count, components))) == [1]:
                ks = [2]
            found = cliques.partition(graph, ks, self.seed)
        by = f", by {' and '.join(sorted(rules))}" if rules else ""
        return found, f"cliques: {found.max() + 1:,}{by}"

    def network(self, videos: Collection) -> tuple[Network, tuple[str, ...]]:
        """The network of a whole collection, and notes on what went into it."""

        def build() -> Arrays:
            pages = pages_of(videos, self.links)
            signals = signals_of(videos, pages, frames=self.alpha < 1)
            graph, nodes = self.weigh(signals)
            cliques, counted = self.cut(graph, *pages.walk(len(videos), self.seed))
            used = self.alpha, 1 - self.alpha, self.beta1, self.beta2, self.beta3
            notes = np.array([f"links: {pages.origin}", counted, *signals.gaps(used)])
            parts = {part: getattr(graph, part) for part in ("data", "indices", "indptr")}
            return parts | {"nodes": nodes, "cliques": cliques, "notes": notes}

        settings = [getattr(self, f.name) for f in fields(Contextual) if f.name != "local_ranking"]
        # A fingerprint says what the media is, but not whether its keyframes are within reach.
        files = [str(videos.derived), *videos.media["path"], *videos.pictures["path"]]
        stored = cached(
            "network", [settings, videos.blind.fingerprint, videos.link_origin, files], build
        )
        parts = stored["data"], stored["indices"], stored["indptr"]
        graph = sparse.csr_array(parts, shape=(len(videos), len(videos)))
        return Network(graph, stored["nodes"], stored["cliques"]), tuple(stored["notes"].tolist())


@dataclass(frozen=True, config=STRICT)
class Relevant(Contextual):
    """List the clicked video's strongest neighbours in its own clique (Wu et al., section 4).

    It has the settings of `Contextual`. With `within_clique=False`, any neighbour can be listed.

    Example:
        >>> Relevant(gamma=0.1, local_ranking=False).gamma
        0.1
    """

    within_clique: bool = True

    def fit(self, videos: Collection) -> Choices:
        (graph, nodes, cliques), notes = self.network(videos)
        parts = cliques if self.within_clique else np.zeros_like(cliques)
        order = nodes if self.local_ranking and np.ptp(nodes) else None
        return Choices(lambda queries: lists.relevant(graph, parts, queries), notes, order)


@dataclass(frozen=True, config=STRICT)
class Exploratory(Contextual):
    """List one video from each clique next to the clicked video's (Wu et al., section 4).

    It has the settings of `Contextual`.

    Example:
        >>> Exploratory(cliques=12).cliques
        12
    """

    def fit(self, videos: Collection) -> Choices:
        (graph, nodes, cliques), notes = self.network(videos)
        between = lists.exploratory(graph, nodes, cliques)
        order = nodes if self.local_ranking and np.ptp(nodes) else None
        return Choices(lambda queries: between[cliques[queries]], notes, order)
