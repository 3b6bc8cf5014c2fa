"""How CPU time and memory grow with a made-up collection. Each size has a process of its own."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import psutil
from scipy import sparse
from threadpoolctl import threadpool_limits

import vidrec_lab as vl
from vidrec_lab.algorithms import papers
from vidrec_lab.collection import Collection
from vidrec_lab.experiments import grow
from vidrec_lab.fast.neighbours import nearest_neighbours
from vidrec_lab.fast.silhouette import silhouettes
from vidrec_lab.recommenders.communities.partition import partition
from vidrec_lab.recommenders.text import tfidf

VIDEOS, MOST_VIDEOS, COMMENTS_PER_VIDEO = 19_000, 1_000_000, 10
_FEWEST_REAL_TITLES, _WORDS, _WARM_UP = 10_000, 50_000, 300


def _viral(videos: Collection) -> sparse.csr_array:
    """The videos' users, and one more video that a third of all users commented on."""
    audience = sparse.csr_array([np.arange(videos.incidence.shape[1]) % 3 == 0])
    return sparse.vstack([videos.incidence, audience], "csr", videos.incidence.dtype)


WORK: dict[str, Callable[[Collection], object]] = {
    "fit_plus": lambda videos: vl.CSFPlus().fit(videos),
    "fit_relevant": lambda videos: vl.Relevant().fit(videos),
    "neighbours_text": lambda videos: nearest_neighbours(tfidf(videos.texts), max(papers.CUTOFFS)),
    "viral_louvain": lambda videos: partition(_viral(videos), papers.K, "louvain"),
    "viral_silhouette": lambda videos: silhouettes(
        _viral(videos), np.arange(videos.incidence.shape[1]) % papers.K
    ),
}


def source_titles(videos: Collection) -> list[str]:
    """The titles to splice others from: the collection's if it has many, and else made-up ones."""
    if videos.signals["text"] >= _FEWEST_REAL_TITLES:
        return [text for text in videos.texts if text]
    rng = np.random.default_rng(0)
    # Common words are about as common as in MicroLens. Four of eleven come from a topic.
    odds = 1 / (np.arange(_WORDS) + 4)
    words = rng.choice(_WORDS, (VIDEOS, 11), p=odds / odds.sum())
    topics = rng.integers(_WORDS, size=(VIDEOS // 50, 12))
    topic = rng.integers(len(topics), size=(VIDEOS, 1))
    words[:, 1::3] = topics[topic, rng.integers(12, size=(VIDEOS, 4))]
    return [" ".join(f"w{word}" for word in title) for title in words.tolist()]


def _collection(titles: Sequence[str], count: int) -> Collection:
    """Videos with made-up histories. Each title joins the halves of two of the given ones."""
    videos = grow.commented(np.zeros(count), COMMENTS_PER_VIDEO * count, "made up")
    words, rng = [title.split() for title in titles], np.random.default_rng(count)
    pairs = ((words[a], words[b]) for a, b in rng.integers(len(words), size=(count, 2)).tolist())
    spliced = [" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in pairs]
    views = rng.lognormal(8, 2, count).round()
    table = videos.videos.assign(title=pd.array(spliced, "str"), views=views)
    comments = videos.comments.sample(frac=1, random_state=0, ignore_index=True)
    return replace(videos, videos=table, comments=comments, histories=True)


def _cpu_seconds(work: str, titles: Sequence[str], count: int, cache: str) -> float:
    os.environ["VIDREC_LAB_CACHE"] = cache
    WORK[work](_collection(titles, _WARM_UP))  # Loading code would flatter the smaller size.
    videos = _collection(titles, max(count, _WARM_UP + 1))
    with threadpool_limits(1):  # Idle threads of BLAS spin, and the CPU clock would count that.
        started = time.process_time()
        WORK[work](videos)
    # Windows counts in steps of 16 ms, and a ratio of two times must stay finite.
    return max(time.process_time() - started, 1e-6)


def cost(work: str, titles: Sequence[str], count: int) -> tuple[float, float]:
    """The CPU seconds and peak MiB of some work on an empty cache. Memory is read every 10 ms."""
    with (
        tempfile.TemporaryDirectory() as cache,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        worker = psutil.Process(pool.submit(os.getpid).result())
        running, peak = pool.submit(_cpu_seconds, work, titles, count, cache), 0
        while not wait([running], 0.01).done:
            peak = max(peak, worker.memory_info().rss)
        return running.result(), peak / 2**20


def tenfold(videos: Collection, scale: float, *works: str) -> dict[str, Any]:
    """The CPU time at ten times the size, over that at MicroLens's size times `scale`."""
    titles, count = source_titles(videos), round(VIDEOS * scale)
    figures: dict[str, float] = {}
    for work in works:
        small, large = (cost(work, titles, size)[0] for size in (count, 10 * count))
        figures |= {f"{work}_growth": large / small, f"{work}_cpu_seconds": large}
    return figures


def million(videos: Collection, scale: float) -> dict[str, Any]:
    """One fit of CSF+ on a million videos times `scale`. The memory includes the collection."""
    seconds, peak = cost("fit_plus", source_titles(videos), round(MOST_VIDEOS * scale))
    return {"million_peak_mib": peak, "million_cpu_seconds": seconds}
