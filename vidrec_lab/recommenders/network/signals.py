"""What a collection says about its videos and their links, before any parameter is applied."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Arrays, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders import text
from vidrec_lab.recommenders.network.links import Pages
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.parallel import progress

SIGNALS = ("titles", "frames", "views", "comment counts", "dates")  # those of Eq. 1 and 2
_EDGES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Signals:
    """The inputs of Wu et al.'s Eq. 1 to 3. NaN marks what is unknown."""

    # Of each video:
    views: Floats
    comments: Floats
    days: Floats  # from its release to the crawl
    links: Ints  # the number on its page, wherever they lead
    # Of each edge:
    edges: Ints  # its two videos, the lower row first
    places: Ints  # its best place on either page
    text: Floats  # TS
    visual: Floats  # VS
    pictured: int  # the videos whose picture is their only keyframe

    def known(self) -> dict[str, float]:
        """The share of the edges or videos that have each signal."""
        values = self.text, self.visual, self.views, self.comments, self.days
        held = zip(SIGNALS, values, strict=True)
        return {name: float(np.isfinite(v).sum() / max(len(v), 1)) for name, v in held}

    def gaps(self, weights: Sequence[float] = (1, 1, 1, 1, 1)) -> list[str]:
        """Notes on what is missing or replaced, among the `known` signals that have a weight."""
        if not len(self.edges):
            return ["no link stays in the collection"]
        known = [item for item, weight in zip(self.known().items(), weights, strict=True) if weight]
        gaps = {
            "missing, so left out": [name for name, share in known if not share],
            "left out where missing": [name for name, share in known if 0 < share < 1],
        }
        notes = [f"{how}: {', '.join(names)}" for how, names in gaps.items() if names]
        if self.pictured and self.known()["frames"]:
            notes.append(f"a picture stands in for the keyframes of {self.pictured:,} videos")
        return notes


def signals_of(videos: Collection, pages: Pages, frames: bool = True) -> Signals:
    """Measure every linked pair. Without `frames`, no media is read."""
    edges, places = pages.edges()
    counts = videos.videos["comment_count"]
    if len(videos.comments):
        counts = counts.fillna(pd.Series(np.bincount(videos.comments["video"], None, len(videos))))
    unknown = np.full(len(edges), np.nan)
    return Signals(
        views=videos.videos["views"].to_numpy(),
        comments=counts.to_numpy(),
        days=days_online(videos),
        links=np.diff(pages.offsets),
        edges=edges,
        places=places,
        text=text_similarity(videos, edges) if videos.has("text") else unknown,
        visual=visual_similarity(videos, edges) if frames else unknown,
        pictured=int(np.sum(videos.having("image") & ~videos.having("cuboid"))),
    )


def days_online(videos: Collection) -> Floats:
    """Whole days from each video's release to the collection's crawl date."""
    if videos.crawled is None:
        return np.full(len(videos), np.nan)
    released = videos.videos["published"].dt.normalize()
    days = (pd.Timestamp(videos.crawled) - released).dt.days.to_numpy(float)
    if (days < 0).any():
        last = int(np.nanargmin(days))
        raise InputError(
            f"{videos.ids[last]} was published on {released[last].date()}, after the crawl date "
            f"{videos.crawled}; import the collection with a later --crawled"
        )
    return np.asarray(days)


def text_similarity(videos: Collection, edges: Ints) -> Floats:
    """TS of Eq. 1 for each edge: the cosine of stemmed TF-IDF, or NaN if a video has no words."""
    words = text.tfidf(videos.texts, stem=True)
    parts = np.array_split(edges.T, 1 + len(edges) // _EDGES_AT_ONCE, axis=1)
    cosines = np.hstack([(words[a] * words[b]).sum(axis=1) for a, b in parts], dtype=float)
    worded = np.diff(words.indptr) > 0
    # Single precision leaves equal cosines a hair apart, which scaling would blow up.
    return np.where(worded[edges].all(axis=1), cosines.round(5), np.nan)


def visual_similarity(videos: Collection, edges: Ints) -> Floats:
    """VS of Eq. 1 for each edge: the share of near-duplicate keyframes, or NaN without any.

    A video's keyframes come from its clip, or else from its picture.
    """
    shares = np.full(len(edges), np.nan)
    comparable = (videos.having("cuboid") | videos.having("image"))[edges].all(axis=1)
    if not comparable.any():
        return shares
    # OpenCV and PyAV are slow to import, and many crawls have no use for them.
    from vidrec_lab.collection.media import keypoints as kp
    from vidrec_lab.collection.media.extraction import features, obtainable

    offered = (videos, kp.KEYPOINTS), (kp.pictures_as_media(videos), kp.PICTURE_KEYPOINTS)
    if not (sources := [source for source in offered if obtainable(*source)]):
        return shares

    def match() -> Arrays:
        each = zip(*(features(*source) for source in sources), strict=True)
        found = [next(filter(None, own), None) for own in each]
        for at in progress(np.flatnonzero(comparable).tolist(), label="Matching keyframes"):
            if (ours := found[edges[at, 0]]) and (theirs := found[edges[at, 1]]):
                shares[at] = kp.near_duplicate_share(ours, theirs)
        return {"shares": shares}

    key = [extractor.key(files) for files, extractor in sources]
    return cached("visual", [key, hashlib.sha256(edges.tobytes()).hexdigest()], match)["shares"]
