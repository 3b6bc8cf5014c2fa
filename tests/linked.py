"""Small collections with related links."""

from itertools import pairwise

import cv2
import numpy as np
import pandas as pd

import vidrec_lab as vl
from vidrec_lab.sources.assemble import Draft, assemble
from vidrec_lab.sources.folder import import_folder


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


def crawl_with_pictures(
    folder, topics=3, size=40, links=25, strays=0.3, shuffle=0, telling="pictures"
):
    """Import a crawl with titles, pictures and unranked links, whose rows `shuffle` reorders.

    Each topic is a category, and `strays` of the links lead anywhere. Either the "pictures" tell
    the topic, as half of its videos have one, or the "titles" do and those pictures mislead.
    """
    rng, count = np.random.default_rng(0), topics * size
    ids, topic = np.array([f"v{row:04}" for row in range(count)]), np.arange(count) % topics
    (folder / "raw" / "thumbnails").mkdir(parents=True)
    for row, video in enumerate(ids):
        shared = topic[row] if telling == "pictures" else row // topics % 2
        scene = np.random.default_rng(shared if row < count / 2 else count + row)
        picture = cv2.resize(scene.integers(256, size=(18, 32), dtype=np.uint8), (192, 108))
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 95))]
        cv2.imwrite(str(folder / "raw" / "thumbnails" / f"{video}.jpg"), picture, quality)
    words = rng.integers(60, size=(count, 5))
    if telling == "titles":
        words[:, 0] = np.where(rng.random(count) < 0.8, 100 + topic, words[:, 0])
    columns = {
        "video_id": ids,
        "title": [" ".join(f"word{n}" for n in title) for title in words],
        "category": [f"topic {n}" for n in topic],
        "views": rng.lognormal(9, 2, count).astype(int),
        "comment_count": rng.poisson(20, count),
        "published": pd.Timestamp("2020-04-01")
        - pd.to_timedelta(rng.integers(90, size=count), "D"),
    }
    pd.DataFrame(columns).to_csv(folder / "raw" / "videos.csv", index=False)
    source = np.arange(count).repeat(links)
    target = topic[source] + topics * rng.integers(size, size=len(source))
    target = np.where(rng.random(len(source)) < strays, rng.permutation(target), target)
    table = pd.DataFrame({"source": ids[source], "target": ids[target]})[source != target]
    table = table.drop_duplicates().sample(frac=1, random_state=shuffle)
    table.to_csv(folder / "raw" / "links.csv", index=False)
    return import_folder(folder / "raw", folder / "crawl")


def listed(method, videos, top=20):
    """Each video's list, where it has one."""
    table = vl.run({"method": method}, videos, list(videos.ids), top).table
    return table.groupby("query")["video"].agg(list).to_dict()
