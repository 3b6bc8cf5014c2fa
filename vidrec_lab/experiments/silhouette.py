"""Which partition has the better silhouette (Zhou et al. 4.2.2)?"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.zhou.labels import part_sizes
from vidrec_lab.algorithms.zhou.user_graph import component_sizes, components
from vidrec_lab.collection import Collection
from vidrec_lab.experiments.partitions import ALL_PARTITIONERS, Partitioners, named, shape_of
from vidrec_lab.experiments.silhouette_scores import silhouettes
from vidrec_lab.recommenders.communities.partition import stored_partition
from vidrec_lab.recommenders.social import inverted_index
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.parallel import progress

OVER_USERS, OVER_PARTS = "over users", "over parts, a lone user as 1"
EVERYONE, CONNECTED = "all users", "the largest component"


def _graphs(
    incidence: sparse.csr_array, k: int, size: int, samples: int, seed: int
) -> Iterator[tuple[int, str, sparse.csr_array]]:
    """Samples of videos that do not overlap, and the largest component of each that needs it."""
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(np.diff(incidence.indptr)))
    size = min(size or len(shuffled), len(shuffled))
    for sample in range(min(samples, len(shuffled) // size)):
        drawn = incidence[np.sort(shuffled[sample * size : (sample + 1) * size])]
        yield sample, EVERYONE, drawn
        if len(sizes := component_sizes(drawn)) >= k and sizes.max() > k:
            roots = components(drawn)
            yield sample, CONNECTED, drawn[:, roots == np.bincount(roots).argmax()]


def silhouette_samples(
    videos: Collection,
    *,
    k: int = papers.K,
    partitioners: Partitioners = ALL_PARTITIONERS,
    sample_videos: int = papers.SILHOUETTE_VIDEOS,
    samples: int = 5,
    seed: int = 0,
) -> pd.DataFrame:
    """The mean `silhouette` of each partition of the users of some random videos.

    No two samples share a video, so a small collection gives fewer samples, or one that is all of
    it. Where a sample already has k `components` or more, Figure 3 has nothing to cut. Its largest
    component is then measured too, and `graph` tells the two apart.

    Args:
        sample_videos: The number of videos in a sample; 0 for all.
        samples: The most samples to draw.

    Returns:
        A row for each sample, graph, partitioner, distance and way to average.
    """
    if sample_videos < 0 or samples < 1:
        raise InputError("sample_videos must be 0 (all) or more, and samples 1 or more")
    graphs = _graphs(inverted_index(videos).users_of, k, sample_videos, samples, seed)
    rows, wanted = [], list(product(graphs, named(partitioners).items()))
    for (sample, graph, incidence), (name, partitioner) in progress(wanted, label="Partitions"):
        labels = stored_partition(incidence, k, partitioner, seed + sample)
        sizes = part_sizes(labels)
        about = {"sample": sample, "graph": graph, "partitioner": name, "k": k}
        about |= {"videos": np.count_nonzero(np.diff(incidence.indptr)), "users": sizes.sum()}
        about |= {"components": len(component_sizes(incidence))} | shape_of(labels)
        for distance, values in silhouettes(incidence, labels).items():
            by_part = np.where(sizes > 1, np.bincount(labels[labels >= 0], values) / sizes, 1)
            for average, mean in (OVER_USERS, values.mean()), (OVER_PARTS, by_part.mean()):
                rows.append(about | {"distance": distance, "average": average, "silhouette": mean})
    return pd.DataFrame(rows)


def beside_the_paper(samples: pd.DataFrame) -> pd.DataFrame:
    """The `mean` over samples, from the `low`est to the `high`est, and the `paper`'s value."""
    groups = samples.groupby(["average", "graph", "distance", "partitioner"], sort=False)
    table = groups["silhouette"].agg(mean="mean", low="min", high="max", samples="size")
    table = table.reset_index()
    return table.assign(paper=table["partitioner"].map(papers.SILHOUETTES))
