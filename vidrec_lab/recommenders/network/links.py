"""Related links, and the breadth-first walk over them (Wu et al. 2.1)."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Ints, offsets_of
from vidrec_lab.collection import Collection

NO_PARENT = -1


@dataclass(frozen=True)
class Pages:
    """Each video's links in page order, without repeats or links to itself.

    The links of video i are `targets[offsets[i]:offsets[i + 1]]`. A target is a row of the
    collection, or a higher number for a video outside it. Links that are not `ranked` have no page
    order: they are sorted by target, and all count as first on their page.
    """

    offsets: Ints
    targets: Ints
    ranked: bool = True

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
        order = np.argsort(places, kind="stable")
        distinct, first = np.unique(pairs[order], return_index=True)
        return np.column_stack(np.divmod(distinct, len(self))), places[order[first]]


def pages_of(videos: Collection) -> Pages:
    links = videos.links
    sources = videos.ids.get_indexer(links["source"])
    targets = videos.ids.get_indexer(links["target"]).astype(np.int64)
    outside = targets < 0
    targets[outside] = len(videos) + pd.factorize(links["target"][outside], sort=True)[0]
    order = np.lexsort((links["position"].to_numpy() if videos.links_ranked else targets, sources))
    table = pd.DataFrame({"source": sources[order], "target": targets[order]})
    table = table[table["source"] != table["target"]].drop_duplicates()
    counts = np.bincount(table["source"], minlength=len(videos))
    return Pages(offsets_of(counts), table["target"].to_numpy(), videos.links_ranked)


@dataclass(frozen=True)
class Walk:
    """The videos in the order of their discovery, and what reading each one's page found."""

    rows: Ints
    parents: Ints  # the video whose page led here; NO_PARENT for a seed
    new: Ints  # links to videos that were not discovered yet
    known: Ints  # links to videos that were


def breadth_first(pages: Pages, seeds: Ints, size: int) -> Walk:
    """Read `size` pages breadth first (Wu et al. 2.1).

    Where the links run dry, the walk goes on from the next seed that it has not discovered. Videos
    beyond `size`, and outside the collection, are discovered but never read. Otherwise `new` would
    measure the size limit and not the network.

    Example:
        >>> pages = Pages(offsets=np.array([0, 2, 3, 3]), targets=np.array([2, 1, 2]))
        >>> walk = breadth_first(pages, seeds=np.array([0]), size=3)
        >>> walk.rows, walk.new, walk.known
        (array([0, 2, 1]), array([2, 0, 0]), array([0, 0, 1]))
    """
    videos = len(pages)
    discovered: set[int] = set()
    steps: list[tuple[int, int, int, int]] = []
    for seed in seeds.tolist():
        if len(steps) == size:
            break
        queue = deque([] if seed in discovered else [(seed, NO_PARENT)])
        discovered.add(seed)
        while queue and len(steps) < size:
            video, parent = queue.popleft()
            linked = pages.targets[pages.offsets[video] : pages.offsets[video + 1]].tolist()
            new = [target for target in linked if target not in discovered]
            discovered.update(new)
            queue.extend((target, video) for target in new if target < videos)
            steps.append((video, parent, len(new), len(linked) - len(new)))
    return Walk(*np.array(steps, dtype=np.int64).reshape(-1, 4).T)


def from_random_seeds(pages: Pages, size: int, seed: int) -> Walk:
    """Walk breadth first from random videos, taking those whose page leads nowhere last.

    Links without a rank are followed in random order, so that the ids do not steer the walk.
    """
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(pages))
    dead_end = np.bincount(pages.inside()[0], minlength=len(pages)) == 0
    if not pages.ranked:
        order = np.lexsort((rng.random(len(pages.targets)), pages.sources))
        pages = replace(pages, targets=pages.targets[order])
    return breadth_first(pages, shuffled[np.argsort(dead_end[shuffled], kind="stable")], size)


def links_in_words(videos: Collection) -> str:
    """Where a collection's links come from, and whether they lack a rank."""
    return videos.link_origin + ("" if videos.links_ranked else ", without their order on the page")
