"""Links for the contextual network: the site's own, or each video's nearest neighbours."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Arrays, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import conform
from vidrec_lab.fast.neighbours import nearest_neighbours
from vidrec_lab.recommenders.base import batches, top_lists
from vidrec_lab.recommenders.content import (
    SIGNALS,
    Content,
    content_signals,
    resolve_signal,
    unit_vectors,
)
from vidrec_lab.recommenders.network.links import Pages, pages_of
from vidrec_lab.recommenders.series import series_of
from vidrec_lab.recommenders.social import Social
from vidrec_lab.recommenders.text import tfidf
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import InputError, Unsupported
from vidrec_lab.support.parallel import progress

Source = str  # "auto", "site", "users", or a content signal such as "text" or "cuboid"
NEIGHBOURS = 20
NOT_THE_SITES = "nearest neighbours"


def link_source(videos: Collection, source: Source = "auto") -> Source:
    """Say where the links come from.

    `auto` means the site's own links if there are any. Otherwise it is the cheapest signal that
    most videos have, or failing that the one that the most videos have.
    """
    if source not in (known := dict.fromkeys(["auto", "site", "users", *SIGNALS, *videos.vectors])):
        raise InputError(f"unknown links {source!r}; choose from {', '.join(known)}")
    if source == "site" and not videos.has("links"):
        raise Unsupported(f"links=site needs links.csv, which {videos.name} lacks")
    if source != "auto":
        return source if source in ("site", "users") else resolve_signal(videos, source)
    if videos.has("links"):
        return "site"
    reach = {name: videos.signals[name] for name in content_signals(videos) if name != "cuboid"}
    reach |= {"users": videos.signals["commenters"], "cuboid": videos.signals["cuboid"]}
    if not any(reach.values()):
        raise Unsupported(f"{videos.name} has no links, and no signal to find neighbours by")
    return max(reach, key=lambda name: min(reach[name], len(videos) // 2 + 1))


def _nearest(videos: Collection, source: Source) -> Ints:
    if source not in ("users", "cuboid"):
        rows = tfidf(videos.texts) if source == "text" else unit_vectors(videos, source)
        return nearest_neighbours(rows, NEIGHBOURS)[0]
    ranker = (Social() if source == "users" else Content(source)).fit(videos)
    queries = progress(list(batches(np.arange(len(videos)), len(videos))), label="Linking videos")
    return np.concatenate([top_lists(ranker, rows, NEIGHBOURS, len(videos))[0] for rows in queries])


def with_links(videos: Collection, source: Source = "auto") -> Collection:
    """The collection with links from `source`, which its `link_origin` names."""
    chosen = link_source(videos, source)
    if chosen == "site":
        return videos

    def search() -> Arrays:
        return {"rows": _nearest(videos, chosen)}

    def linked() -> Collection:
        key = [chosen, videos.blind.fingerprint, chosen == "cuboid" and series_of(videos).key]
        rows = cached("neighbours", key, search)["rows"]
        line, place = np.nonzero(rows >= 0)
        ends = {"source": videos.ids[line], "target": videos.ids[rows[line, place]]}
        links = conform("links", pd.DataFrame(ends).assign(position=place + 1))
        origin = f"{NOT_THE_SITES} by {chosen}, not the site's links"
        return replace(videos, links=links, link_origin=origin, links_ranked=True)

    return videos.memo(("linked", chosen), linked)


def pages(videos: Collection) -> Pages:
    return videos.memo("pages", lambda: pages_of(videos))
