"""Which partition has the better silhouette (Zhou et al. 4.2.2)?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.zhou.communities import part_sizes
from vidrec_lab.collection import Collection
from vidrec_lab.experiments.communities import shape_of
from vidrec_lab.fast.linkage import components
from vidrec_lab.fast.silhouette import silhouettes
from vidrec_lab.recommenders.social import inverted_index
from vidrec_lab.support.errors import InputError

__all__ = ["measured", "samples_of", "silhouettes"]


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
    index = inverted_index(videos)
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(index.sizes))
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
