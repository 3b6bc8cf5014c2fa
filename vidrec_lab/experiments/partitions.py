"""The shape of the user graph, and of the parts that each partitioner cuts it into."""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.zhou.labels import Cut, check_k, part_sizes
from vidrec_lab.algorithms.zhou.user_graph import component_sizes
from vidrec_lab.collection import Collection
from vidrec_lab.experiments.ties import under_tie_orders
from vidrec_lab.recommenders.communities.partition import PARTITIONERS, stored_partition
from vidrec_lab.recommenders.social import inverted_index
from vidrec_lab.support.errors import DataWarning, InputError
from vidrec_lab.support.parallel import progress

ALL_PARTITIONERS = tuple(PARTITIONERS)
Partitioners = str | Cut | Sequence[str | Cut] | Mapping[str, str | Cut]
COLLAPSED = 0.9  # a partition with more than this share of the users in one part
_EDGE_SAMPLE = 200


def named(partitioners: Partitioners) -> dict[str, Any]:
    """Each partitioner under a name of its own, which is also its name in a run's settings.

    A function goes by its key in a dictionary, or else by its own name, numbered if that is taken.

    >>> list(named(["spectral", lambda incidence, k: [0], lambda incidence, k: [1]]))
    ['spectral', '<lambda>', '<lambda> 2']
    """
    if isinstance(partitioners, str) or callable(partitioners):
        partitioners = [partitioners]
    if isinstance(partitioners, Mapping):
        given = list(partitioners.items())
    else:
        given = [(getattr(one, "__name__", "own"), one) for one in dict.fromkeys(partitioners)]
    if not given:
        raise InputError(f"name at least one partitioner of {', '.join(PARTITIONERS)}")
    found: dict[str, Any] = {}
    for name, one in given:
        if not callable(one):
            if one not in PARTITIONERS:
                raise InputError(
                    f"unknown partitioner {one!r}; choose from {', '.join(PARTITIONERS)}"
                )
            found[one] = one
            continue
        # A user's function never takes the name of one of the kit's, which the verdicts look for.
        free = (name, *(f"{name} {number}" for number in range(2, len(given) + 2)))
        renamed: Any = partial(one)
        renamed.__name__ = next(n for n in free if n not in found and n not in PARTITIONERS)
        found[renamed.__name__] = renamed
    return found


def usable_ks(videos: Collection, ks: int | Sequence[int]) -> list[int]:
    """The values of k that the collection has enough users for, in order."""
    users = len(np.unique(inverted_index(videos).users_of.indices))
    wanted = sorted(set(np.atleast_1d(ks).tolist()))
    check_k(wanted[0] if wanted else 0, users)
    if wanted[-1] > users:
        warnings.warn(f"k above the {users:,} users is left out", DataWarning, stacklevel=2)
    return [k for k in wanted if k <= users]


def nearest(values: Sequence[int], wanted: int) -> int:
    """The value that stands for a usual setting, such as the paper's k, among those of a run."""
    if not values:
        raise InputError("a list of settings, such as ks or cutoffs, must not be empty")
    return min(values, key=lambda value: abs(value - wanted))


def shape_of(labels: Ints) -> dict[str, Any]:
    """The number of `parts`, how many hold a `lone` user, and the `largest_share` of the users.

    >>> shape_of(np.array([0, 0, 0, 1, -1]))
    {'parts': 2, 'lone': 1, 'largest_share': 0.75}
    """
    sizes = part_sizes(labels)
    largest = float(sizes.max() / sizes.sum())
    return {"parts": len(sizes), "lone": int(np.sum(sizes == 1)), "largest_share": largest}


def partition_sizes(
    videos: Collection,
    ks: Sequence[int],
    partitioners: Partitioners = ALL_PARTITIONERS,
    seed: int = 0,
) -> pd.DataFrame:
    """Each partition's real number of `parts`, and the `users` and `share` of its k largest."""
    tables, wanted = [], list(product(named(partitioners).items(), ks))
    for (name, partitioner), k in progress(wanted, label="Partitioning"):
        labels = stored_partition(videos.incidence, k, partitioner, seed)
        sizes = np.sort(part_sizes(labels))[::-1]
        about = {"partitioner": name, "k": k, "parts": len(sizes), "lone": np.sum(sizes == 1)}
        ranked = {"place": np.arange(len(sizes)) + 1, "users": sizes, "share": sizes / sizes.sum()}
        tables.append(pd.DataFrame(about | ranked).head(k))
    return pd.concat(tables, ignore_index=True)


def graph_facts(videos: Collection) -> pd.DataFrame:
    """One row on the user graph: its `users`, `components`, and signs of having been filtered.

    `fewest_videos` is the least number of videos that any commenter is on. It is 1 in a plain
    crawl, and more where the makers of a data set dropped the occasional commenters.
    """
    sizes = component_sizes(videos.incidence)
    visits = videos.comments.groupby("user")["video"].nunique()
    facts = {
        "users": sizes.sum(),
        "components": len(sizes),
        "fewest_videos": visits.min(),
        "share_on_one_video": visits.eq(1).mean(),
    }
    return pd.DataFrame([facts])


def graph_in_words(graph: pd.DataFrame) -> str:
    """The table of `graph_facts` as sentences."""
    (facts,) = graph.itertuples()
    pieces = "is connected" if facts.components == 1 else f"has {facts.components:,} components"
    users = f"Of the commenters, {facts.share_on_one_video:.0%} are on only one video."
    if (fewest := facts.fewest_videos) > 1:
        users = f"Every commenter is on {fewest:.0f} videos or more, so the data is filtered."
    return f"The graph of {facts.users:,} users {pieces}. {users}"


def tie_orders(videos: Collection, k: int = papers.K, seed: int = 0) -> pd.DataFrame:
    """The shape of the parts that Zhou et al.'s Figure 3 gives, under each `order` of ties."""
    found = progress(under_tie_orders(videos.incidence, k, seed), label="Orders of ties")
    return pd.DataFrame({"order": order, "k": k} | shape_of(labels) for order, labels in found)


def edge_weights(videos: Collection, seed: int = 0) -> pd.DataFrame:
    """The `share` of edges at each `weight` (5 stands for 5 or more), around a sample of users."""
    index = inverted_index(videos)
    present = np.flatnonzero(np.diff(index.videos_of.indptr))
    counts = np.zeros(6)
    for user in np.random.default_rng(seed).permutation(present)[:_EDGE_SAMPLE]:
        row = index.videos_of[[user]] @ index.users_of
        counts += np.bincount(np.minimum(row.data[row.indices != user], 5), minlength=6)
    return pd.DataFrame({"weight": range(1, 6), "share": counts[1:] / max(counts.sum(), 1)})
