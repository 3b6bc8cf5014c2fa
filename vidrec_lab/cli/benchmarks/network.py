"""A large contextual network, partitioned and queried. Call `measure` in a fresh process."""

import os
import tempfile
import time
from unittest import mock

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.engine import run
from vidrec_lab.recommenders.network.contextual import Exploratory, Relevant
from vidrec_lab.sources.assemble import Draft, assemble

TOPIC_SIZE, STRAY_LINKS, WORDS = 100, 0.1, 5000


def planted(videos: int, links: int, seed: int = 0) -> tuple[Collection, Ints]:
    """Videos in topics of 100, and each one's topic. A tenth of the links lead anywhere."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"v{number:07}" for number in range(videos)])
    at = rng.permutation(videos)
    topic, members = at // TOPIC_SIZE, np.argsort(at)
    steps = rng.random((videos, TOPIC_SIZE - 1)).argsort(axis=1)[:, :links] + 1
    targets = members[(topic[:, None] * TOPIC_SIZE + (at[:, None] + steps) % TOPIC_SIZE) % videos]
    stray = rng.random(targets.shape) < STRAY_LINKS
    targets[stray] = rng.integers(videos, size=stray.sum())
    source, position = np.indices(targets.shape).reshape(2, -1)
    words = rng.integers(WORDS, size=(videos, 4))
    words[:, :2] = (7 * topic[:, None] + words[:, :2] % 6) % WORDS
    columns = {
        "video_id": ids,
        "title": [" ".join(f"w{word}" for word in title) for title in words.tolist()],
        "views": rng.lognormal(8, 2, videos).round(),
        "comment_count": rng.poisson(20, videos),
        "published": pd.Timestamp("2007-01-01") - pd.to_timedelta(at % 700, unit="D"),
    }
    ends = {"source": ids[source], "target": ids[targets.ravel()], "position": position + 1}
    draft = Draft(pd.DataFrame(columns), links=pd.DataFrame(ends))
    return assemble(draft, "planted", b"planted", "synthetic"), topic


def measure(videos: int = 100_000, links: int = 20, queries: int = 1000) -> dict[str, float]:
    """Seconds from an empty cache, and how good the lists are."""
    collection, topic = planted(videos, links)
    asked = list(collection.ids[:queries])
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, VIDREC_LAB_CACHE=cache),
    ):
        start = time.perf_counter()
        network, _ = Relevant().network(collection)
        fitted = time.perf_counter()
        table = run({"relevant": Relevant(), "exploratory": Exploratory()}, collection, asked).table
        queried = time.perf_counter()
        cliques = network.k
    relevant = table[table["method"] == "relevant"]
    ours, theirs = (topic[collection.rows(relevant[side])] for side in ("query", "video"))
    return {
        "network_videos": videos,
        "network_links": len(collection.links),
        "network_cliques_planted": len(np.unique(topic)),
        "network_cliques": cliques,
        "network_partition_seconds": fitted - start,
        "network_queries": 2 * len(asked),
        "network_query_seconds": queried - fitted,
        "network_listed_per_query": len(relevant) / len(asked),
        "network_listed_on_topic": float(np.mean(ours == theirs)),
    }
