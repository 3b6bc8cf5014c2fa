"""What a collection says about its videos and their links, before any parameter is applied."""

import hashlib
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media.extraction import Extractor, features, obtainable
from vidrec_lab.collection.media.keypoints import (
    KEYPOINTS,
    PICTURE_KEYPOINTS,
    near_duplicate_share,
    pictures_as_media,
)
from vidrec_lab.recommenders import text
from vidrec_lab.recommenders.network.links import Pages
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.parallel import progress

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

    def within(self, rows: Ints) -> "Signals":
        """The videos at these ascending rows, numbered from 0, and the edges among them."""
        number = np.full(len(self.views), -1)
        number[rows] = np.arange(len(rows))
        ends = number[self.edges]
        kept = (ends >= 0).all(axis=1)
        nodes = {name: getattr(self, name)[rows] for name in ("views", "comments", "days", "links")}
        edges = {name: getattr(self, name)[kept] for name in ("places", "text", "visual")}
        return replace(self, edges=ends[kept], **nodes, **edges)

    def known(self) -> dict[str, float]:
        """The share of the edges or videos that have each signal."""
        held = {
            "titles": self.text,
            "frames": self.visual,
            "views": self.views,
            "comment counts": self.comments,
            "dates": self.days,
        }
        return {name: float(np.isfinite(v).sum() / max(len(v), 1)) for name, v in held.items()}


def _keyframe_sources(videos: Collection) -> list[tuple[Collection, Extractor]]:
    """Where keyframes come from: each video's clip, or else its picture."""
    clips = (videos, KEYPOINTS) if videos.has("cuboid") else None
    pictures = (pictures_as_media(videos), PICTURE_KEYPOINTS) if videos.has("image") else None
    return [source for source in (clips, pictures) if source and obtainable(*source)]


def by_picture(videos: Collection) -> Array:
    """Whether each video's picture is its only keyframe, as it has no clip."""
    pictures = pictures_as_media(videos)
    used = videos.has("image") and obtainable(pictures, PICTURE_KEYPOINTS)
    return np.asarray(videos.ids.isin(pictures.playable.index) & used)


def keyframes_key(videos: Collection) -> list[object]:
    """A cache key for anything that depends on the visual term."""
    return [extractor.key(files) for files, extractor in _keyframe_sources(videos)]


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
        visual=visual_similarity(videos, edges) if frames and keyframes_key(videos) else unknown,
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
    cosines = np.empty(len(edges))
    for start, stop in pairwise([*range(0, len(edges), _EDGES_AT_ONCE), len(edges)]):
        one, other = edges[start:stop].T
        cosines[start:stop] = words[one].multiply(words[other]).sum(axis=1)
    worded = np.diff(words.indptr) > 0
    # Single precision leaves equal cosines a hair apart, which scaling would blow up.
    return np.where(worded[edges].all(axis=1), cosines.round(5), np.nan)


def visual_similarity(videos: Collection, edges: Ints) -> Floats:
    """VS of Eq. 1 for each edge: the share of near-duplicate keyframes, or NaN without any."""

    def match() -> Arrays:
        sources = (features(*source) for source in _keyframe_sources(videos))
        found = [next(filter(None, own), None) for own in zip(*sources, strict=True)]
        shares = np.full(len(edges), np.nan)
        for at, (one, other) in enumerate(progress(edges.tolist(), label="Matching keyframes")):
            if (ours := found[one]) and (theirs := found[other]):
                shares[at] = near_duplicate_share(ours, theirs)
        return {"shares": shares}

    linked = hashlib.sha256(edges.tobytes()).hexdigest()
    return cached("visual", [keyframes_key(videos), linked], match)["shares"]
