"""The baselines of Wu et al.: what a site showed in 2007, and a graph of text alone."""

import numpy as np
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.wu.lists import heaviest
from vidrec_lab.algorithms.wu.weights import WEAKEST, undirected
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import STRICT, Count, Ranker, Scorer, Share
from vidrec_lab.recommenders.network.contextual import Choices
from vidrec_lab.recommenders.network.links import pages_of
from vidrec_lab.recommenders.network.signals import days_online, text_similarity
from vidrec_lab.support.errors import Unsupported


@dataclass(frozen=True, config=STRICT)
class LinkOrder:
    """The links on the clicked video's page, in the site's order."""

    def fit(self, videos: Collection) -> Ranker:
        if not (pages := pages_of(videos)).ranked:
            raise Unsupported(
                f"the links of {videos.name} have no rank, so the site's own list is unknown; "
                "give links.csv a position column"
            )
        sources, targets, places = pages.inside()
        order = sparse.csr_array((1 / places, (sources, targets)), shape=(len(videos), len(videos)))
        return Choices(lambda queries: order[queries], (f"links: {pages.origin}",))


@dataclass(frozen=True, config=STRICT)
class TextGraph:
    """The 30 linked videos whose text is most like the clicked video's (Wu et al. 5.2)."""

    neighbours: Count = papers.NEIGHBOURS

    def fit(self, videos: Collection) -> Ranker:
        if not videos.has("text"):
            raise Unsupported(f"{videos.name} has no titles to build a text graph from")
        pages = pages_of(videos)
        edges, _ = pages.edges()
        cosines = text_similarity(videos, edges)
        known = ~np.isnan(cosines)
        linked = undirected(edges[known], cosines[known] + WEAKEST, len(videos))
        rows, weights = heaviest(linked, min(self.neighbours, len(videos)))
        kept = np.nonzero(rows >= 0)
        graph = sparse.csr_array((weights[kept], (kept[0], rows[kept])), shape=linked.shape)
        return Choices(lambda queries: graph[queries], (f"links: {pages.origin}",))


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
