"""Months of new comments: what they cost (Zhou et al., Fig. 12c and Eq. 8), and who is asked."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.zhou.updates import Communities, Update, update_cost
from vidrec_lab.algorithms.zhou.user_graph import paper_example
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments import Judgments, best_kind
from vidrec_lab.experiments.common import judged_views
from vidrec_lab.experiments.partitions import Partitioners, named, shape_of
from vidrec_lab.recommenders.communities.partition import partition, stored_partition
from vidrec_lab.recommenders.communities.periods import Periods
from vidrec_lab.recommenders.updated import FIGURE5, JOIN_ONLY, REBUILD
from vidrec_lab.support.errors import Unsupported
from vidrec_lab.support.parallel import progress

# Content finds these whatever the social signal does, so they cannot show what it is worth.
FOUND_BY_CONTENT = ("copies", "groups")
# Each constant of Eq. 8, and the count that it multiplies.
CONSTANTS = {"c_h": "edges", "t1": "relabelled", "t2": "cells", "t3": "checked"}
Result = TypeVar("Result")


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.thread_time()
    return work(), time.thread_time() - start


def _rebuilt(incidence: sparse.csr_array, k: int, partitioner: Any, seed: int) -> Communities:
    return Communities(incidence, partition(incidence, k, partitioner, seed))


def _compile() -> None:
    """Run every kernel once, so that no timing includes its compilation."""
    example = paper_example()
    everyone = sparse.csr_array(np.ones(example.shape, np.int32))
    _rebuilt(example, 2, "figure3", 0).update(everyone)


def update_costs(
    videos: Collection,
    periods: Periods,
    k: int = papers.K,
    partitioners: Partitioners = ("figure3", "spectral"),
    seed: int = 0,
) -> pd.DataFrame:
    """The CPU `seconds` and counted operations of one batch of so many `months`, on the base.

    Figure 5 also takes parts of the first month, to spread the sizes that Eq. 8 is fitted to.
    `like_rebuild` is the adjusted Rand index against a rebuild: 1 for the same parts, 0 by chance.
    """
    from sklearn.metrics import adjusted_rand_score

    _compile()
    base, rows = periods.incidence(videos), []
    spans = {
        m: periods.incidence(videos, m) for m in (1 / 16, 1 / 4, *range(1, periods.months + 1))
    }
    for name, partitioner in named(partitioners).items():
        labels = stored_partition(base, k, partitioner, seed)
        for months, current in progress(spans.items(), label=f"Updating {name}"):
            done: dict[str, tuple[Ints, Update | None, float]] = {}
            for policy in (FIGURE5, JOIN_ONLY) if months >= 1 else (FIGURE5,):
                kept = Communities(base, labels)
                counts, seconds = _timed(partial(kept.update, current, policy == FIGURE5))
                done[policy] = kept.labels, counts, seconds
            if months >= 1:
                fresh, seconds = _timed(partial(_rebuilt, current, k, partitioner, seed))
                done[REBUILD] = fresh.labels, None, seconds
            present = np.unique(current.indices)
            for policy, (after, update, seconds) in done.items():
                row = {"partitioner": name, "policy": policy, "months": months, "k": k}
                row |= {"seconds": seconds, "users": len(present)} | shape_of(after)
                row["videos"] = np.count_nonzero(np.diff(current.indptr))
                if months >= 1:
                    row["like_rebuild"] = adjusted_rand_score(fresh.labels[present], after[present])
                rows.append(row | (asdict(update) if update else {}))
    return pd.DataFrame(rows).astype(dict.fromkeys(asdict(Update()), "Int64"))


def fit_cost_model(costs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Eq. 8's constants by non-negative least squares, and the batches that they were fitted to.

    Each batch's `predicted_seconds` comes from a fit to the other batches.
    """
    from scipy.optimize import nnls

    batches = costs[costs["policy"] == FIGURE5].astype(dict.fromkeys(asdict(Update()), int))
    batches = batches[batches["edges"] > 0].drop_duplicates(list(CONSTANTS.values()))
    if len(batches) < 2:
        raise Unsupported("the update months hold too few new comments to fit Eq. 8")
    counts, seconds = batches[list(CONSTANTS.values())].to_numpy(), batches["seconds"].to_numpy()
    scale = np.maximum(counts.max(axis=0), 1)

    def fitted(rows: Any) -> Any:
        return nnls(counts[rows] / scale, seconds[rows])[0] / scale

    every = np.arange(len(batches))
    constants = pd.DataFrame({"constant": list(CONSTANTS), "count": list(CONSTANTS.values())})
    constants["nanoseconds"] = np.where(counts.any(axis=0), 1e9 * fitted(every), np.nan)
    predicted = [
        update_cost(batch, *fitted(every != at)) for at, batch in enumerate(batches.itertuples())
    ]
    return constants, batches.assign(predicted_seconds=predicted).reset_index(drop=True)


def best_view(
    videos: Collection, judgments: Sequence[str] = (), seed: int = 0
) -> tuple[Collection, Judgments]:
    """What the methods may see under the best kind of judgment, and those judgments."""
    views = {view[1].kind: view for view in judged_views(videos, judgments, seed=seed)}
    queries = {kind: len(judged.queries) for kind, (_, judged) in views.items()}
    return views[best_kind(queries, barred=FOUND_BY_CONTENT) or next(iter(views))]


def of_the_base(videos: Collection, judged: Judgments, periods: Periods) -> Judgments:
    """The judgments of those queries that have users before the updates."""
    has_users = np.diff(periods.incidence(videos).indptr)[videos.rows(judged.queries)] > 0
    if not has_users.any():
        raise Unsupported("no judged query has users in the base period")
    return replace(judged, queries=[judged.queries[at] for at in np.flatnonzero(has_users)])
