"""Why Zhou et al.'s clustering collapses, its silhouette, and SAR beside the exact overlap."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.zhou.communities import paper_example, part_sizes
from vidrec_lab.algorithms.zhou.jaccard import InvertedIndex
from vidrec_lab.algorithms.zhou.sar import Descriptors, descriptor_vectors
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.compare import summarise
from vidrec_lab.fast.linkage import components
from vidrec_lab.fast.silhouette import silhouettes
from vidrec_lab.recommenders.base import Ranker, batches, top_lists
from vidrec_lab.recommenders.communities.partition import partition
from vidrec_lab.recommenders.sar import SAR, SARRanker
from vidrec_lab.recommenders.social import Social, inverted_index
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.threads import threads

_SAMPLE = 200  # of users or of queries


def incidence_of(audiences: Sequence[Sequence[int]]) -> sparse.csr_array:
    """Videos by users, from the numbers of each video's users.

    >>> incidence_of([[0, 1], [2]]).toarray().tolist()
    [[1, 1, 0], [0, 0, 1]]
    """
    videos = np.repeat(np.arange(len(audiences)), [len(users) for users in audiences])
    cells = np.ones(len(videos), dtype=bool), (videos, np.concatenate(audiences))
    return sparse.csr_array(cells).astype(np.int32)


def planted(comments: int, stray: float = 0.1, seed: int = 0) -> sparse.csr_array:
    """Videos by users, for four groups of 50 users in a row, with 25 videos each.

    A user makes so many `comments`, of which a share `stray` fall on any of the 100 videos.
    """
    rng, groups = np.random.default_rng(seed), np.arange(200) // 50
    at_home, anywhere = (rng.integers(count, size=(comments, 200)) for count in (25, 100))
    videos = np.where(rng.random(at_home.shape) < stray, anywhere, 25 * groups + at_home)
    return incidence_of(videos.T.tolist()).T.tocsr()


def shape_of(labels: Ints) -> dict[str, Any]:
    """The number of `parts`, how many hold a `lone` user, and the `largest_share` of the users.

    >>> shape_of(np.array([0, 0, 0, 1, -1]))
    {'parts': 2, 'lone': 1, 'largest_share': 0.75}
    """
    sizes = part_sizes(labels)
    largest = float(sizes.max() / sizes.sum())
    return {"parts": len(sizes), "lone": int(np.sum(sizes == 1)), "largest_share": largest}


def graph_facts(videos: Collection, k: int, seed: int = 0) -> pd.DataFrame:
    """One row on the user graph, and on what Zhou et al.'s Figure 3 makes of it.

    Returns:
        `users` and `components`, before any cut. `fewest_videos`, the least that any user is on,
        which is above 1 where occasional commenters were filtered out. In a sample of users, the
        share of `light_edges`, which weigh 1, and of `light_users`, who have no heavier edge. The
        `shape_of` the k parts. `least_share`, the least `largest_share` under other orders of ties:
        with users renumbered at random, busiest first, or quietest first.
    """
    index, rng = inverted_index(videos), np.random.default_rng(seed)
    by_user = index.videos_of[np.diff(index.videos_of.indptr) > 0]
    incidence, activity = by_user.T.tocsr(), np.diff(by_user.indptr)
    sample = rng.permutation(len(activity))[:_SAMPLE]
    edges = (by_user[sample] @ incidence).tocoo()
    edges.data[sample[edges.row] == edges.col] = 0
    orders = rng.permutation(len(activity)), np.argsort(-activity), np.argsort(activity)
    others = [shape_of(partition(by_user[order].T.tocsr(), k)) for order in orders]
    facts = {
        "k": k,
        "users": len(activity),
        "components": len(np.unique(components(incidence))),
        "fewest_videos": activity.min(),
        "light_edges": np.sum(edges.data == 1) / max(np.count_nonzero(edges.data), 1),
        "light_users": np.mean(edges.max(axis=1).toarray() <= 1),
        **shape_of(partition(incidence, k)),
        "least_share": min(shape["largest_share"] for shape in others),
    }
    return pd.DataFrame([facts])


def samples_of(
    videos: Collection,
    k: int = papers.K,
    size: int = papers.SILHOUETTE_VIDEOS,
    samples: int = 5,
    seed: int = 0,
) -> Iterator[sparse.csr_array]:
    """At most so many `samples` of `size` random videos, each as a matrix of videos by users.

    No two share a video, so a small collection gives fewer, or one that is all of it, as does a
    `size` of 0. If a sample has k components or more, the paper's clustering would cut nothing, so
    only its largest is kept, provided that this has over k users.
    """
    if size < 0 or samples < 1:
        raise InputError("sample_videos must be 0 (all) or more, and samples 1 or more")
    shuffled = _shuffled(index := inverted_index(videos), seed)
    size = min(size or len(shuffled), len(shuffled))
    for sample in range(min(samples, len(shuffled) // size)):
        drawn = index.users_of[np.sort(shuffled[sample * size : (sample + 1) * size])]
        drawn = drawn[:, drawn.sum(axis=0) > 0]
        sizes = np.bincount(roots := components(drawn))
        in_pieces = np.count_nonzero(sizes) >= k and sizes.max() > k
        yield drawn[:, roots == sizes.argmax()] if in_pieces else drawn


def measured(
    incidence: sparse.csr_array, labels: Ints, distance: str = "jaccard"
) -> dict[str, Any]:
    """A partition's `mean` silhouette over users, with a 95% interval, and its shape.

    In `by_part`, each part counts once, and a lone user scores 1. `components` are the graph's.
    """
    values, sizes = silhouettes(incidence, labels, distance), part_sizes(labels)
    mean, margin = values.mean(), 1.96 * values.std() / np.sqrt(len(values))
    by_part = np.where(sizes > 1, np.bincount(labels[labels >= 0], values) / sizes, 1).mean()
    found = {"mean": mean, "low": mean - margin, "high": mean + margin, "by_part": by_part}
    graph = {"users": len(values), "components": len(np.unique(components(incidence)))}
    return found | graph | shape_of(labels)


def _shuffled(index: InvertedIndex, seed: int) -> Ints:
    return np.random.default_rng(seed).permutation(np.flatnonzero(index.sizes))


def agreement(videos: Collection, methods: Mapping[str, SAR], seed: int = 0) -> pd.DataFrame:
    """The `mean` Pearson's r, over a sample of queries, of each method's scores with two others.

    What it `follows` is "exact Jaccard" (Eq. 5), or the mere "ratio of audiences".
    """
    index, tables = inverted_index(videos), []
    rankers = {name: method.fit(videos) for name, method in methods.items()}
    for batch in batches(_shuffled(index, seed)[:_SAMPLE], len(videos)):
        ours = index.sizes[batch, None]
        ratio = np.minimum(ours, index.sizes) / np.maximum(ours, index.sizes)
        others = {"exact Jaccard": index.jaccard(batch), "ratio of audiences": ratio}
        itself = np.arange(len(videos)) == batch[:, None]
        for name, ranker in rankers.items():
            scores = pd.DataFrame(ranker.scores(batch).T).mask(itself.T)
            for follows, theirs in others.items():
                with np.errstate(all="ignore"):  # Scores that are all equal have no correlation.
                    values = scores.corrwith(pd.DataFrame(theirs.T))
                keys = {"method": name, "k": methods[name].k, "follows": follows, "query": batch}
                tables.append(pd.DataFrame(keys | {"value": values}))
    return summarise(pd.concat(tables), seed)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """What `work` returns, and its CPU seconds on one thread."""
    with threads(1):
        start = time.thread_time()
        return work(), time.thread_time() - start


def _built(method: SAR | Social, incidence: sparse.csr_array) -> Ranker:
    if isinstance(method, Social):
        return method.on(InvertedIndex(incidence))
    labels = partition(incidence, method.k, method.partitioner, method.seed)
    return SARRanker(incidence, labels, Descriptors(descriptor_vectors(incidence, labels)))


def costs(videos: Collection, methods: Mapping[str, SAR | Social], seed: int = 0) -> pd.DataFrame:
    """Each method's `build_seconds` with no cache, `query_ms` for a top 10, and shape of parts."""
    index, rows = inverted_index(videos), []
    queries = next(batches(_shuffled(index, seed)[:_SAMPLE], len(videos)))
    for name, method in methods.items():
        if isinstance(method, SAR) and isinstance(method.partitioner, str):
            _built(replace(method, k=2), paper_example())  # loads its libraries and kernels
        ranker, seconds = timed(partial(_built, method, index.users_of))
        ask = partial(top_lists, ranker, queries, 10, len(videos))
        each = 1000 * min(timed(ask)[1] for _ in range(3)) / len(queries)
        shape = shape_of(ranker.labels) if isinstance(ranker, SARRanker) else {}
        rows.append({"method": name, "build_seconds": seconds, "query_ms": each} | shape)
    return pd.DataFrame(rows)
