"""What a collection holds: signals, sizes, overlap, and the notebooks that it can support."""

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import SIGNALS
from vidrec_lab.experiments.support import DEFAULT_K, NEEDS, lacks


def signals(videos: Collection) -> pd.DataFrame:
    """For each signal, what it means and how many videos have it."""
    meanings = SIGNALS | dict.fromkeys(videos.vectors, "a vector")
    meanings |= dict.fromkeys(videos.series, "a series of vectors")
    rows = [(name, meaning, videos.having(name).sum()) for name, meaning in meanings.items()]
    return pd.DataFrame(rows, columns=["signal", "meaning", "videos"])


def tails(sizes: dict[str, pd.Series], points: int = 40) -> pd.DataFrame:
    """For each measure, the `share` of its values that are `at_least` each of `points` sizes."""
    rows = []
    for name, values in sizes.items():
        if (values >= 1).any():
            steps = np.unique(np.floor(np.geomspace(max(1, values.min()), values.max(), points)))
            rows += [(name, step, (values.dropna() >= step).mean()) for step in steps]
    return pd.DataFrame(rows, columns=["measure", "at_least", "share"])


def overlap(videos: Collection, queries: int = 500, seed: int = 0) -> pd.DataFrame:
    """A row for each of a sample of the videos with users: its `users`, the other videos that
    share `one` of them or `two`, and its `best` score by Zhou et al.'s Eq. 5."""
    incidence = videos.incidence
    by_user, size = incidence.T.tocsr(), np.diff(incidence.indptr)
    found = []
    for row in np.random.default_rng(seed).permutation(np.flatnonzero(size))[: queries or None]:
        common = incidence[[row]] @ by_user
        others = common.indices != row
        shared, rows = common.data[others], common.indices[others]
        jaccard = shared / (size[row] + size[rows] - shared)
        found.append((size[row], len(shared), np.count_nonzero(shared > 1), jaccard.max(initial=0)))
    return pd.DataFrame(found, columns=["users", "one", "two", "best"], dtype=float)


def supported(videos: Collection) -> pd.DataFrame:
    """Each notebook, whether it can run on this collection, and what it lacks."""
    missing = {notebook: lacks(notebook, videos) for notebook in NEEDS}
    users = videos.counts()["users"]
    for notebook, k in DEFAULT_K.items():
        if users < k and not missing[notebook]:
            missing[notebook] = [f"{k} users, or a lower k"]
    rows = [(name, "no" if needs else "yes", "; ".join(needs)) for name, needs in missing.items()]
    return pd.DataFrame(rows, columns=["notebook", "runs", "lacks"])
