"""The baselines of Wu et al.: what a site showed in 2007, and a graph of text alone."""

from dataclasses import replace

import numpy as np
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.wu.lists import Choices, undirected
from vidrec_lab.algorithms.wu.weights import WEAKEST
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Count, Ranker, Scorer, Share
from vidrec_lab.recommenders.network.neighbours import pages, with_links
from vidrec_lab.recommenders.network.signals import Signals, days_online, signals_of
from vidrec_lab.support.errors import Unsupported


@dataclass(frozen=True, config=STRICT)
class LinkOrder:
    """The links on the clicked video's page, in the site's order."""

    def fit(self, videos: Collection) -> Ranker:
        linked = with_links(videos)
        if not linked.links_ranked:
            raise Unsupported(
                f"the links of {videos.name} have no rank, so the site's own list is unknown; "
                "give links.csv a position column"
            )
        sources, targets, places = pages(linked).inside()
        order = sparse.csr_array((1 / places, (sources, targets)), shape=(len(videos), len(videos)))
        return Choices(order, notes=(f"links: {linked.link_origin}",))


@dataclass(frozen=True, config=STRICT)
class TextGraph:
    """The 30 linked videos whose text is most like the clicked video's (Wu et al. 5.2)."""

    neighbours: Count = papers.NEIGHBOURS

    def choices(self, signals: Signals) -> Choices:
        known, size = ~np.isnan(signals.text), len(signals.views)
        graph = undirected(signals.edges[known], signals.text[known] + WEAKEST, size)
        query, video, cosine = Choices(graph).heaviest(np.arange(size), self.neighbours)
        return Choices(sparse.csr_array((cosine, (query, video)), shape=graph.shape))

    def fit(self, videos: Collection) -> Ranker:
        if not videos.has("text"):
            raise Unsupported(f"{videos.name} has no titles to build a text graph from")
        linked = with_links(videos)
        choices = self.choices(signals_of(linked, pages(linked), frames=False))
        return replace(choices, notes=(f"links: {linked.link_origin}",))


@dataclass(frozen=True, config=STRICT)
class NewAndPopular:
    """A stand-in for "promoted videos": the most viewed of the `newest` share, then of the rest."""

    newest: Share = 0.1

    def fit(self, videos: Collection) -> Ranker:
        views, days = videos.videos["views"].to_numpy(), days_online(videos)
        if not videos.has("views"):
            raise Unsupported(f"{videos.name} has no view counts to rank by")
        dated = videos.has("dates") and videos.crawled is not None
        new = days <= np.nanquantile(days, self.newest) if dated and self.newest < 1 else 0
        line = np.nan_to_num(new + (views + 1) / (np.nanmax(views) + 2))
        notes = () if dated else ("missing, so left out: dates",)
        return Scorer(lambda queries: np.tile(line, (len(queries), 1)), notes)
