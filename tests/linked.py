"""Small collections with related links."""

from itertools import pairwise

import numpy as np
import pandas as pd

import vidrec_lab as vl
from vidrec_lab.sources.assemble import Draft, assemble


def linked(pages, crawled=None, **columns):
    """A collection from {video: "its links in order"}, and columns of `videos`."""
    rows = [(v, to, at) for v, page in pages.items() for at, to in enumerate(page.split(), 1)]
    links = pd.DataFrame(rows, columns=["source", "target", "position"])
    videos = pd.DataFrame({"video_id": list(pages), **columns})
    return assemble(Draft(videos, links=links), "test", b"key", crawled=crawled)


def chain_of_cliques(cliques, size, bridges=True, **columns):
    """Complete cliques, the last video of each linking to the next; each is a category."""
    names = np.array([[f"{c:02}-{v:02}" for v in range(size)] for c in range(cliques)])
    pages = {video: " ".join(clique) for clique in names for video in clique}
    for one, other in pairwise(names) if bridges else ():
        pages[one[-1]] += f" {other[0]}"
        pages[other[0]] += f" {one[-1]}"
    return linked(pages, category=[video[:2] for video in pages], **columns)


def listed(method, videos, top=20):
    """Each video's list, where it has one."""
    table = vl.run({"method": method}, videos, list(videos.ids), top).table
    assert (table["score"] > 0).all()
    return table.groupby("query")["video"].agg(list).to_dict()
