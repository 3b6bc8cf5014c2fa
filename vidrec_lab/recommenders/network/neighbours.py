"""Each video's nearest neighbours, which stand in where a collection has no related links."""

import numpy as np

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.collection import Collection
from vidrec_lab.fast.neighbours import nearest_neighbours
from vidrec_lab.recommenders.base import batches, top_lists
from vidrec_lab.recommenders.content import (
    SIGNALS,
    Content,
    content_signals,
    resolve_signal,
    unit_vectors,
)
from vidrec_lab.recommenders.social import Social
from vidrec_lab.recommenders.text import tfidf
from vidrec_lab.support.errors import InputError, Unsupported
from vidrec_lab.support.parallel import progress

NEIGHBOURS = 20


def link_signal(videos: Collection, source: str) -> str:
    """The signal that `links=source` means, where the site's own links are not used.

    `auto` is the cheapest that most videos have, or failing that the one that the most have.
    """
    known = dict.fromkeys(["auto", "site", "users", *SIGNALS, *content_signals(videos)])
    if source not in known:
        raise InputError(f"unknown links {source!r}; choose from {', '.join(known)}")
    if source == "site":
        raise Unsupported(f"links=site needs links.csv, which {videos.name} lacks")
    if source != "auto":
        return source if source == "users" else resolve_signal(videos, source)
    have = videos.signals
    reach = {name: have[name] for name in content_signals(videos) if name != "cuboid"}
    reach |= {"users": have["commenters"], "cuboid": have["cuboid"]}
    if not any(reach.values()):
        raise Unsupported(f"{videos.name} has no links, and no signal to find neighbours by")
    return max(reach, key=lambda name: min(reach[name], len(videos) // 2 + 1))


def nearest(videos: Collection, signal: str) -> Ints:
    """The rows of each video's nearest neighbours, best first and padded with -1."""
    if signal == "text" or signal in videos.vectors:
        rows = tfidf(videos.texts) if signal == "text" else unit_vectors(videos, signal)
        return nearest_neighbours(rows, NEIGHBOURS)[0]
    ranker = (Social() if signal == "users" else Content(signal)).fit(videos)
    queries = progress(list(batches(np.arange(len(videos)), len(videos))), label="Linking videos")
    return np.concatenate([top_lists(ranker, rows, NEIGHBOURS, len(videos))[0] for rows in queries])
