"""Related links, and the breadth-first walk over them (Wu et al. 2.1)."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vidrec_lab.arrays import Ints, offsets_of
from vidrec_lab.collection import Collection

NO_PARENT = -1


@dataclass(frozen=True)
class Pages:
    """Each video's links in page order, without repeats or links to itself.

    A target is a row of the collection, or a higher number for a video outside it.
    """

    offsets: Ints
    targets: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def inside(self) -> tuple[Ints, Ints, Ints]:
        """The source, target and place (from 1) of each link that stays in the collection."""
        sources = np.repeat(np.arange(len(self)), np.diff(self.offsets))
        places = np.arange(len(sources)) - self.offsets[sources] + 1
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
    targets[outside] = len(videos) + pd.factorize(links["target"][outside])[0]
    order = np.lexsort((links["position"].to_numpy(), sources))
    table = pd.DataFrame({"source": sources[order], "target": targets[order]})
    table = table[table["source"] != table["target"]].drop_duplicates()
    counts = np.bincount(table["source"], minlength=len(videos))
    return Pages(offsets_of(counts), table["target"].to_numpy())


@dataclass(frozen=True)
class Walk:
    """The videos in the order of their discovery, and what reading each one's page found."""

    rows: Ints
    parents: Ints  # the video whose page led here; NO_PARENT for a seed
    new: Ints  # links to videos that were not discovered yet
    known: Ints  # links to videos that were


def breadth_first(pages: Pages, seeds: Ints, size: int) -> Walk:
    """Read `size` pages breadth first, going on from the next unseen seed when links run dry.

    Videos beyond `size`, and outside the collection, are discovered but never read. Otherwise
    `new` would measure the size limit and not the network.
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


def shuffled_seeds(pages: Pages, seed: int) -> Ints:
    """Every video as a possible seed, shuffled; those whose page leads nowhere come last."""
    shuffled = np.random.default_rng(seed).permutation(len(pages))
    dead_end = np.bincount(pages.inside()[0], minlength=len(pages)) == 0
    return shuffled[np.argsort(dead_end[shuffled], kind="stable")]
