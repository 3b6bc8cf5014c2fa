"""Months of new comments: effectiveness (Zhou et al., Fig. 11) and cost (Fig. 12c, Eq. 8)."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.arrays import Ints
from vidrec_lab.collection import Collection
from vidrec_lab.errors import Unsupported
from vidrec_lab.evaluation.compare import compare
from vidrec_lab.experiments.common import judged_views
from vidrec_lab.experiments.k_sweep import (
    EXACT,
    PAPER_K,
    Partitioners,
    content_signal,
    fused_scores,
    named,
)
from vidrec_lab.experiments.omega import PAPER_OMEGA
from vidrec_lab.judgments import PAPER_QUERIES, Judgments
from vidrec_lab.recommenders.base import Ranker, Scorer
from vidrec_lab.recommenders.sar import SARRanker
from vidrec_lab.social.descriptors import Descriptors, descriptor_vectors
from vidrec_lab.social.graph import paper_example
from vidrec_lab.social.jaccard import InvertedIndex
from vidrec_lab.social.labels import part_sizes
from vidrec_lab.social.partition import partition
from vidrec_lab.social.periods import Periods
from vidrec_lab.social.updates import Communities, Update, update_cost

FIGURE5, JOIN_ONLY, STALE, REBUILD = "Figure 5", "join only", "no update", "rebuild"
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
    k: int = PAPER_K,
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
        labels = partition(base, k, partitioner, seed)
        for months, current in spans.items():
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
                sizes = part_sizes(after)
                row = {"partitioner": name, "policy": policy, "months": months, "k": k}
                row |= {"seconds": seconds, "users": len(present), "parts": len(sizes)}
                row |= {"largest_share": sizes.max() / sizes.sum()}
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


def _rankers(
    base: sparse.csr_array, labels: Ints, current: sparse.csr_array, rebuilt: Ints
) -> dict[str, Ranker]:
    """Each policy's ranker. A query always brings its current users."""
    rankers: dict[str, Ranker] = {}
    for policy in FIGURE5, JOIN_ONLY:
        kept = Communities(base, labels)
        kept.update(current, policy == FIGURE5)
        rankers[policy] = SARRanker(current, kept.labels, kept.descriptors())
    for policy, (indexed, parts) in {STALE: (base, labels), REBUILD: (current, rebuilt)}.items():
        rankers[policy] = SARRanker(current, parts, Descriptors(descriptor_vectors(indexed, parts)))
    return rankers


def _unfitness(view: tuple[Collection, Judgments]) -> tuple[bool, bool]:
    """Copies are found by content whatever the social signal does, so they come last."""
    return view[1].kind == "copies", len(view[1].queries) < PAPER_QUERIES


def update_effectiveness(
    videos: Collection,
    periods: Periods,
    k: int = PAPER_K,
    partitioners: Partitioners = ("figure3", "spectral"),
    content: str = "auto",
    judgments: str | Sequence[str] = (),
    queries: int = 0,
    cutoff: int = 10,
    seed: int = 0,
) -> pd.DataFrame:
    """Effectiveness after each number of `months`, for queries that the base already holds.

    It uses the best kind of judgment, and omega 0.7 if there is content. `difference` is from the
    first month, and `gap` from a rebuild in the same month; both are paired.
    """
    visible, judged = min(judged_views(videos, judgments), key=_unfitness)
    signal = content_signal(videos, content)
    omega = PAPER_OMEGA if signal else 1.0
    spans = [periods.incidence(visible, months) for months in range(periods.months + 1)]
    held = [np.diff(incidence.indptr) > 0 for incidence in spans]
    asked = [
        query
        for query, old in zip(judged.queries, held[0][visible.rows(judged.queries)], strict=True)
        if old
    ]
    if not asked:
        raise Unsupported("no judged query has users in the base period")
    judged = replace(judged, queries=asked).sample(queries, seed)
    socials: dict[Any, tuple[Ranker, Sequence[float]]] = {}
    for name, partitioner in named(partitioners).items():
        rebuilt = [partition(current, k, partitioner, seed) for current in spans]
        for months, current in enumerate(spans):
            rankers = _rankers(spans[0], rebuilt[0], current, rebuilt[months])
            rankers[EXACT] = Scorer(InvertedIndex(current).jaccard)
            socials |= {(name, how, months): (one, [omega]) for how, one in rankers.items()}
    found = fused_scores(
        visible, judged, signal, socials, cutoff, {key: held[key[2]] for key in socials}
    )
    scores = pd.concat(
        rows.drop(columns="method").assign(partitioner=name, policy=policy, months=str(months))
        for ((name, policy, months), _), rows in found.items()
    )
    table = compare(scores.rename(columns={"months": "method"}), "1", seed).table
    gaps = compare(scores.rename(columns={"policy": "method"}), REBUILD, seed).table
    table = table.assign(
        gap=gaps["difference"], gap_low=gaps["difference_low"], gap_high=gaps["difference_high"]
    )
    table.insert(0, "months", table.pop("method").astype(int))
    about = {"k": k, "omega": omega, "judgments": judged.kind, "content": signal}
    return table.drop(columns=["p", "p_holm", "baseline"]).assign(**about)
