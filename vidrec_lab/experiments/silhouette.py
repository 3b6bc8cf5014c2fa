"""Which partition has the better silhouette (Zhou et al. 4.2.2)?"""

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.errors import InputError
from vidrec_lab.experiments.k_sweep import ALL_PARTITIONERS, PAPER_K, Partitioners, named
from vidrec_lab.social.labels import part_sizes
from vidrec_lab.social.partition import partition
from vidrec_lab.social.silhouette import silhouettes

PAPER_SILHOUETTES = {"figure3": 0.498, "spectral": 0.242}
OVER_USERS, OVER_PARTS = "over users", "over parts, a lone user as 1"


def silhouette_samples(
    videos: Collection,
    k: int = PAPER_K,
    partitioners: Partitioners = ALL_PARTITIONERS,
    size: int = 2000,
    samples: int = 5,
    seed: int = 0,
) -> pd.DataFrame:
    """The mean `silhouette` on the users of each random sample of `size` videos (0 for all).

    There is a row for each sample, partitioner, distance and way to average.
    """
    if size < 0 or samples < 1:
        raise InputError("size must be 0 (all) or more, and samples 1 or more")
    rng, rows = np.random.default_rng(seed), []
    with_users = np.flatnonzero(np.diff(videos.incidence.indptr))
    measured: dict[object, dict[str, np.ndarray]] = {}
    for sample in range(samples):
        chosen = np.sort(rng.permutation(with_users)[: size or None])
        incidence = videos.incidence[chosen]
        for name, partitioner in named(partitioners).items():
            labels = partition(incidence, k, partitioner, seed + sample)
            # Figure 3 has no seed, so it repeats itself where the sample is the whole collection.
            if (key := (chosen.tobytes(), labels.tobytes())) not in measured:
                measured[key] = silhouettes(incidence, labels)
            sizes = part_sizes(labels)
            about = {"sample": sample, "partitioner": name, "k": k, "videos": len(chosen)}
            about |= {"users": sizes.sum(), "parts": len(sizes)}
            about |= {"largest_share": sizes.max() / sizes.sum()}
            for distance, values in measured[key].items():
                by_part = np.where(sizes > 1, np.bincount(labels[labels >= 0], values) / sizes, 1)
                for average, mean in (OVER_USERS, values.mean()), (OVER_PARTS, by_part.mean()):
                    rows.append(
                        about | {"distance": distance, "average": average, "silhouette": mean}
                    )
    return pd.DataFrame(rows)


def beside_the_paper(samples: pd.DataFrame) -> pd.DataFrame:
    """The `mean` over samples, from the `low`est to the `high`est, and the `paper`'s value."""
    groups = samples.groupby(["average", "distance", "partitioner"], sort=False)["silhouette"]
    table = groups.agg(mean="mean", low="min", high="max").reset_index()
    return table.assign(paper=table["partitioner"].map(PAPER_SILHOUETTES))
