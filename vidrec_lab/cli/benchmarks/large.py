"""Whether the costly fits grow in proportion to a collection, from one size to ten times it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.cli.benchmarks.costs import alone, cpu_seconds
from vidrec_lab.collection import Collection
from vidrec_lab.experiments import grow
from vidrec_lab.experiments.silhouette_scores import silhouettes
from vidrec_lab.fast.neighbours import nearest_neighbours
from vidrec_lab.recommenders.communities.partition import partition
from vidrec_lab.recommenders.network.contextual import Relevant
from vidrec_lab.recommenders.network.neighbours import NEIGHBOURS
from vidrec_lab.recommenders.plus import CSFPlus
from vidrec_lab.recommenders.text import tfidf

Figures = dict[str, Any]
VIDEOS, MOST_VIDEOS, VIRAL_COMMENTERS = 19_000, 1_000_000, 20_000
COMMENTS_PER_VIDEO, DIMENSIONS = 10, 384
_FEWEST_REAL_TITLES, _WORDS, _CHECKED, _WARM_UP = 10_000, 50_000, 300, 200


def source_titles(videos: Collection) -> tuple[list[str], str]:
    """The titles to splice others from, and what they are: the collection's, if it has many."""
    if videos.signals["text"] >= _FEWEST_REAL_TITLES:
        return [text for text in videos.texts if text], f"titles spliced from {videos.label}"
    rng = np.random.default_rng(0)
    # Common words are about as common as in MicroLens. Four of eleven come from a topic.
    odds = 1 / (np.arange(_WORDS) + 4)
    words = rng.choice(_WORDS, (VIDEOS, 11), p=odds / odds.sum())
    topics = rng.integers(_WORDS, size=(VIDEOS // 50, 12))
    topic = rng.integers(len(topics), size=(VIDEOS, 1))
    words[:, 1::3] = topics[topic, rng.integers(12, size=(VIDEOS, 4))]
    return [" ".join(f"w{word}" for word in title) for title in words.tolist()], "made-up titles"


def _spliced(titles: Sequence[str], count: int) -> list[str]:
    """Each new title has the first half of one title and the second half of another."""
    words = [title.split() for title in titles]
    pairs = np.random.default_rng(count).integers(len(words), size=(count, 2)).tolist()
    halves = ((words[a][: len(words[a]) // 2], words[b][len(words[b]) // 2 :]) for a, b in pairs)
    return [" ".join(first + second) for first, second in halves]


def _vectors(count: int) -> Floats:
    """Made-up unit vectors in 200 overlapping topics, whose variance falls off as an encoder's."""
    rng = np.random.default_rng(0)
    topics = rng.standard_normal((200, DIMENSIONS), np.float32)
    points = rng.standard_normal((count, DIMENSIONS), np.float32)
    points += topics[rng.integers(len(topics), size=count)]
    points /= np.sqrt(np.arange(1, DIMENSIONS + 1, dtype=np.float32))
    return np.asarray(normalize(points, copy=False))


def _collection(titles: Sequence[str], count: int) -> Collection:
    videos = grow.commented(np.zeros(count), COMMENTS_PER_VIDEO * count, "made up")
    views = np.random.default_rng(0).lognormal(8, 2, count).round()
    table = videos.videos.assign(title=pd.array(_spliced(titles, count), "str"), views=views)
    comments = videos.comments.sample(frac=1, random_state=0, ignore_index=True)
    return replace(videos, videos=table, comments=comments, histories=True)


def _recall(rows: Any, scores: Floats) -> float:
    """Over a sample of rows, the share of places whose cosine is among the true best."""
    cosines = rows[:_CHECKED] @ rows.T
    cosines = cosines.toarray() if sparse.issparse(cosines) else cosines
    np.fill_diagonal(cosines, 0)
    last = np.partition(cosines, -NEIGHBOURS, axis=1)[:, [-NEIGHBOURS]]
    return float(np.mean(scores[:_CHECKED] >= last - 1e-5))


def _search(signal: str, titles: Sequence[str], count: int) -> Figures:
    given = _spliced(titles, count) if signal == "text" else _vectors(count)

    def search(given: Any) -> tuple[Any, Floats]:
        rows = tfidf(given) if signal == "text" else given
        return rows, nearest_neighbours(rows, NEIGHBOURS)[1]

    search(given[: _WARM_UP // 2])
    found, seconds = cpu_seconds(lambda: search(given))
    return {"cpu_seconds": seconds, "recall": _recall(*found)}


def _fit(method: str, titles: Sequence[str], count: int) -> Figures:
    fit = CSFPlus().fit if method == "plus" else Relevant().fit
    fit(_collection(titles, _WARM_UP - 1))  # loading code would flatter the smaller size
    videos = _collection(titles, count)
    with threadpool_limits(1):  # idle threads of BLAS spin, and the CPU clock would count that
        return {"cpu_seconds": cpu_seconds(lambda: fit(videos))[1]}


def _size(count: int, scale: float) -> int:
    return max(_WARM_UP, round(count * scale))


def _tenfold(step: Any, prefix: str, which: str, titles: Sequence[str], scale: float) -> Figures:
    count, name = _size(VIDEOS, scale), f"{prefix}_{which}"
    small, large = (alone(step, which, titles, size) for size in (count, 10 * count))
    return {
        f"{name}_growth": large.result["cpu_seconds"] / small.result["cpu_seconds"],
        **{f"{name}_small_{key}": value for key, value in small.result.items()},
        **{f"{name}_{key}": value for key, value in large.result.items()},
        f"{name}_peak_mib": large.peak_mib,
        f"{prefix}_videos": 10 * count,
    }


def neighbours(videos: Collection, scale: float = 1) -> Figures:
    """Every video's 20 nearest by text, TF-IDF included, and by made-up vectors."""
    titles, origin = source_titles(videos)
    text, vectors = (_tenfold(_search, "neighbours", s, titles, scale) for s in ("text", "vectors"))
    return text | vectors | {"neighbours_data": origin}


def fits(videos: Collection, scale: float = 1) -> Figures:
    """The whole fits of CSF+ and of `relevant`, which find their neighbours by text."""
    titles, origin = source_titles(videos)
    plus, relevant = (_tenfold(_fit, "fit", m, titles, scale) for m in ("plus", "relevant"))
    return plus | relevant | {"fit_data": f"{origin}, and made-up comments"}


def million(videos: Collection, scale: float = 1) -> Figures:
    """One fit of CSF+ on a million videos. The peak memory includes the collection."""
    (titles, origin), count = source_titles(videos), _size(MOST_VIDEOS, scale)
    cost = alone(_fit, "plus", titles, count)
    return {
        "million_videos": count,
        "million_cpu_seconds": cost.result["cpu_seconds"],
        "million_peak_mib": cost.peak_mib,
        "million_data": f"{origin}, and made-up comments",
    }


def _with_viral_video(comments: int, commenters: int) -> sparse.csr_array:
    """Made-up comments, and one more video that a third of their users and many new ones joined."""
    rng = np.random.default_rng(0)
    rows = grow.made_up_comments(comments // 50, comments, rng)
    known = rows["user"].max() + 1
    old = rng.permutation(known)[: min(known // 3, commenters)]
    users = np.r_[rows["user"], old, known + np.arange(commenters - len(old))]
    videos = np.r_[rows["video"], np.full(commenters, comments // 50)]
    return sparse.csr_array((np.ones(len(users), bool), (videos, users))).astype(np.int32)


def _communities(incidence: sparse.csr_array) -> dict[str, float]:
    """The least CPU time of three runs."""
    runs = [cpu_seconds(lambda: partition(incidence, papers.K, "louvain")) for _ in range(3)]
    scored = [cpu_seconds(lambda: silhouettes(incidence, runs[0][0])) for _ in range(3)]
    return {"louvain": min(run[1] for run in runs), "silhouette": min(run[1] for run in scored)}


def viral(scale: float = 1) -> Figures:
    """Louvain and the silhouette when one video's audience grows tenfold, and when all does."""
    size = max(2_000, round(VIRAL_COMMENTERS * scale))
    small, audience, everything = (
        _communities(_with_viral_video(2 * size * others, size * own))
        for others, own in ((1, 1), (1, 10), (10, 10))
    )
    figures: Figures = {"viral_commenters": 10 * size, "viral_data": "made-up comments"}
    for name, seconds in small.items():
        figures[f"viral_{name}_growth"] = audience[name] / seconds
        figures[f"viral_{name}_whole_growth"] = everything[name] / seconds
        figures[f"viral_{name}_cpu_seconds"] = audience[name]
        figures[f"viral_{name}_whole_cpu_seconds"] = everything[name]
    return figures
