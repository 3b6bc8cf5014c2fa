"""The links of a collection: the site's own, or each video's nearest neighbours in their place."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Floats, Ints, offsets_of
from vidrec_lab.algorithms.wu.dex import dex
from vidrec_lab.algorithms.wu.growth import breadth_first
from vidrec_lab.collection import Collection
from vidrec_lab.support.cache import cached

Source = str  # "auto", "site", "users", or a content signal such as "text" or "cuboid"
NOT_THE_SITES = "nearest neighbours"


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

    @property
    def in_words(self) -> str:
        return self.origin + ("" if self.ranked else ", without their order on the page")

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


def pages_of(videos: Collection, source: Source = "auto") -> Pages:
    """The site's links if there are any, unless `source` names a signal to link videos by."""
    if source in ("auto", "site") and videos.has("links"):
        return videos.memo("pages", lambda: _site_pages(videos))
    # The search needs Numba and the content methods, which the site's own links do without.
    from vidrec_lab.recommenders.network.neighbours import link_signal, nearest

    signal = link_signal(videos, source)
    key = [signal, videos.blind.fingerprint]
    rows = cached("neighbours", key, lambda: {"rows": nearest(videos, signal)})["rows"]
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
    return Pages(offsets_of(counts), table["target"].to_numpy(), ranked, videos.link_origin)
