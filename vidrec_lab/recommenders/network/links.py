"""The links of a collection: the site's own, or each video's nearest neighbours in their place."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Floats, Ints, offsets_of
from vidrec_lab.algorithms.wu.dex import dex
from vidrec_lab.algorithms.wu.growth import breadth_first
from vidrec_lab.collection import Collection
from vidrec_lab.fast.neighbours import nearest_neighbours
from vidrec_lab.recommenders import content
from vidrec_lab.recommenders.base import batches, top_lists
from vidrec_lab.recommenders.social import Social
from vidrec_lab.recommenders.text import tfidf
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import InputError, Unsupported
from vidrec_lab.support.parallel import progress

NEIGHBOURS, NOT_THE_SITES = 20, "nearest neighbours"


@dataclass(frozen=True)
class Pages:
    """Each video's links in page order, without repeats or links to itself.

    The links of video i are `targets[offsets[i]:offsets[i + 1]]`. A target is a row of the
    collection, or a higher number for a video outside it. Links that are not `ranked` have no page
    order: they are sorted by target, and all count as first on their page.
    """

    offsets: Ints
    targets: Ints
    ranked: bool
    origin: str

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sources(self) -> Ints:
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def inside(self) -> tuple[Ints, Ints, Ints]:
        """The source, target and place (from 1) of each link that stays in the collection."""
        sources = self.sources
        places = 1 + (np.arange(len(sources)) - self.offsets[sources]) * self.ranked
        stays = self.targets < len(self)
        return sources[stays], self.targets[stays], places[stays]

    def edges(self) -> tuple[Ints, Ints]:
        """Each pair linked in either direction, lower row first, and its best place on a page."""
        sources, targets, places = self.inside()
        pairs = np.minimum(sources, targets) * len(self) + np.maximum(sources, targets)
        order = np.argsort(pairs)
        first = np.flatnonzero(np.diff(pairs[order], prepend=-1))
        ends = np.column_stack(np.divmod(pairs[order[first]], len(self)))
        return ends, np.minimum.reduceat(places[order], first)

    def walk(self, size: int, seed: int) -> tuple[Ints, Floats]:
        """The videos of a breadth-first walk from random seed videos, and the Dex of each.

        Videos whose page leads nowhere are the last to be taken as seeds. Links without a rank are
        followed in random order, so that the ids do not steer the walk.
        """
        rng, targets = np.random.default_rng(seed), self.targets
        seeds = rng.permutation(len(self))
        dead_end = np.bincount(self.sources[targets < len(self)], minlength=len(self)) == 0
        seeds = seeds[np.argsort(dead_end[seeds], kind="stable")]
        if not self.ranked:
            targets = targets[np.lexsort((rng.random(len(targets)), self.sources))]
        rows, new, known = breadth_first(self.offsets, targets, seeds, size)
        return rows, dex(new, known)


def pages_of(videos: Collection, source: str = "auto") -> Pages:
    """The site's links if there are any, unless `source` names a signal to link videos by."""
    if source in ("auto", "site") and videos.has("links"):
        return videos.memo("pages", lambda: _site_pages(videos))
    signal = _link_signal(videos, source)
    key = [signal, videos.blind.fingerprint]
    rows = cached("neighbours", key, lambda: {"rows": _nearest(videos, signal)})["rows"]
    origin = f"{NOT_THE_SITES} by {signal}, not the site's links"
    return Pages(offsets_of((rows >= 0).sum(axis=1)), rows[rows >= 0], True, origin)


def _site_pages(videos: Collection) -> Pages:
    links, ranked = videos.links, videos.links_ranked
    sources = videos.ids.get_indexer(links["source"])
    targets = videos.ids.get_indexer(links["target"]).astype(np.int64)
    outside = targets < 0
    targets[outside] = len(videos) + pd.factorize(links["target"][outside], sort=True)[0]
    # Links at one position go by target, so that the order of the table's rows changes nothing.
    order = np.lexsort((targets, links["position"].to_numpy() * ranked, sources))
    table = pd.DataFrame({"source": sources[order], "target": targets[order]})
    table = table[table["source"] != table["target"]].drop_duplicates()
    counts = np.bincount(table["source"], minlength=len(videos))
    origin = videos.link_origin + ("" if ranked else ", without their order on the page")
    return Pages(offsets_of(counts), table["target"].to_numpy(), ranked, origin)


def _link_signal(videos: Collection, source: str) -> str:
    """The signal that `links=source` means, where the site's own links are not used.

    `auto` is the cheapest that most videos have, or failing that the one that the most have.
    """
    known = dict.fromkeys(
        ["auto", "site", "users", *content.SIGNALS, *content.content_signals(videos)]
    )
    if source not in known:
        raise InputError(f"unknown links {source!r}; choose from {', '.join(known)}")
    if source == "site":
        raise Unsupported(f"links=site needs links.csv, which {videos.name} lacks")
    if source != "auto":
        return source if source == "users" else content.resolve_signal(videos, source)
    have = videos.signals
    reach = {name: have[name] for name in content.content_signals(videos) if name != "cuboid"}
    reach |= {"users": have["commenters"], "cuboid": have["cuboid"]}
    if not any(reach.values()):
        raise Unsupported(f"{videos.name} has no links, and no signal to find neighbours by")
    return max(reach, key=lambda name: min(reach[name], len(videos) // 2 + 1))


def _nearest(videos: Collection, signal: str) -> Ints:
    """The rows of each video's nearest neighbours, best first and padded with -1."""
    if signal == "text" or signal in videos.vectors:
        rows = tfidf(videos.texts) if signal == "text" else content.unit_vectors(videos, signal)
        return nearest_neighbours(rows, NEIGHBOURS)[0]
    ranker = (Social() if signal == "users" else content.Content(signal)).fit(videos)
    queries = progress(list(batches(np.arange(len(videos)), len(videos))), label="Linking videos")
    return np.concatenate([top_lists(ranker, rows, NEIGHBOURS, len(videos))[0] for rows in queries])
