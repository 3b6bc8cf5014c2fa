"""Links for the contextual network: the site's own, or each video's nearest neighbours."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from tqdm import tqdm

from vidrec_lab.arrays import Arrays
from vidrec_lab.cache import cached
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import conform
from vidrec_lab.errors import Unsupported
from vidrec_lab.network.links import Pages, pages_of
from vidrec_lab.recommenders.base import batches, top_lists
from vidrec_lab.recommenders.content import SIGNAL_VERSIONS, Content
from vidrec_lab.recommenders.social import Social

Source = Literal["auto", "site", "text", "features", "users", "cuboid"]
VERSION, NEIGHBOURS = 1, 20
NOT_THE_SITES = "nearest neighbours"


def link_source(videos: Collection, source: Source = "auto") -> Source:
    """The site's links if any; else the cheapest signal that most videos have, or the widest."""
    if source == "site" and videos.links.empty:
        raise Unsupported(f"links=site needs links.csv, which {videos.name} lacks")
    if source != "auto":
        return source
    if len(videos.links):
        return "site"
    shared = np.bincount(videos.incidence.indices, minlength=len(videos.users)) > 1
    reach: dict[Source, int] = {
        "text": sum(map(bool, videos.texts)),
        "features": len(videos.features),
        "users": int(np.count_nonzero(videos.incidence @ shared)),
        "cuboid": len(videos.playable),
    }
    if not any(reach.values()):
        raise Unsupported(f"{videos.name} has no links, and no signal to find neighbours by")
    return max(reach, key=lambda name: min(reach[name], len(videos) // 2 + 1))


def with_links(videos: Collection, source: Source = "auto") -> Collection:
    """The collection with links from `source`, which its `link_origin` names."""
    chosen = link_source(videos, source)
    if chosen == "site":
        return videos

    def search() -> Arrays:
        ranker = (Social() if chosen == "users" else Content(chosen)).fit(videos)
        queries = list(batches(np.arange(len(videos)), len(videos)))
        progress = tqdm(queries, desc="Finding neighbours", delay=5, mininterval=2)
        found = [top_lists(ranker, batch, NEIGHBOURS, len(videos))[0] for batch in progress]
        return {"rows": np.concatenate(found)}

    def linked() -> Collection:
        key = [VERSION, SIGNAL_VERSIONS, chosen, videos.blind.fingerprint]
        rows = cached("neighbours", key, search)["rows"]
        line, place = np.nonzero(rows >= 0)
        ends = {"source": videos.ids[line], "target": videos.ids[rows[line, place]]}
        links = conform("links", pd.DataFrame(ends).assign(position=place + 1))
        origin = f"{NOT_THE_SITES} by {chosen}, not the site's links"
        return replace(videos, links=links, link_origin=origin)

    return videos.memo(("linked", chosen), linked)


def pages(videos: Collection) -> Pages:
    return videos.memo("pages", lambda: pages_of(videos))
