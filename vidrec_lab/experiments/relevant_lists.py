"""What notebook 09 measures of the relevant lists, beside the engine's scores (Wu et al. 5.2)."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.evaluation.long_tail import LISTED
from vidrec_lab.experiments.networks import Sample
from vidrec_lab.recommenders.network.contextual import Relevant
from vidrec_lab.recommenders.network.signals import Signals
from vidrec_lab.recommenders.runs import Run

NEAR_DUPLICATE = 0.5  # the least VS of two videos that count as near-duplicates
BETAS = {"beta1": "views", "beta2": "comment counts", "beta3": "dates"}


def with_lengths(scores: pd.DataFrame, lists: Run) -> pd.DataFrame:
    """Add the number of videos in each list to its scores, as the metric `videos listed`.

    An empty list gets no other score. It mostly means that a video's links leave the crawl, which
    says nothing of their quality.
    """
    longest = lists.table.groupby(["method", "query"]).size().rename("listed")
    listed = scores.join(longest, on=["method", "query"])["listed"].fillna(0)
    lengths = scores.assign(metric=LISTED, value=np.minimum(listed, scores["cutoff"]))
    once = scores["metric"] == scores["metric"].iloc[0]
    return pd.concat([scores.assign(value=scores["value"].where(listed > 0)), lengths[once]])


def idle_settings(signals: Signals) -> list[str]:
    """The settings of Eq. 1 to 3 that have nothing to weigh, for want of signals."""
    known = signals.known()
    betas = [beta for beta, signal in BETAS.items() if known[signal]]
    similarity = known["titles"] or known["frames"]
    matters = {
        "alpha": known["titles"] and known["frames"],
        **{beta: beta in betas and len(betas) > 1 for beta in BETAS},
        "gamma": similarity and betas,
        "prune": similarity,
    }
    return [setting for setting, does in matters.items() if not does]


def moved(method: Relevant, setting: str, value: float) -> Relevant:
    """The method with one setting changed. If that is a beta, the other two share the rest.

    >>> moved(Relevant(), "beta1", 0.5).beta3
    0.25
    """
    rest = (3 - 3 * value) / 6  # in this form, a third leaves exactly a third
    changes: dict[str, Any] = dict.fromkeys(BETAS if setting in BETAS else (), rest)
    changes[setting] = value
    return replace(method, **changes)


def work_saved(sample: Sample) -> dict[str, float]:
    """The number of videos that a query must rank, with the clique restriction and without."""
    network, size = sample.network(), len(sample.rows)
    inside, linked = network.relevant().weights.nnz, network.weights.nnz
    return {
        "neighbours in the clique": inside / size,
        "all neighbours": linked / size,
        "the whole network": size - 1,
        "share of neighbours kept": inside / linked if linked else np.nan,
    }


def work_seconds(sample: Sample, cutoff: int) -> dict[str, float]:
    """The CPU time to weigh and cut a network, and to make the lists of all its videos."""
    network, everyone = sample.network(), np.arange(len(sample.rows))
    steps: dict[str, Callable[[], object]] = {
        "weigh and cut": partial(sample.settings.build, sample.signals, sample.walk),
        "list within cliques": partial(network.relevant(True).top, everyone, cutoff),
        "list among all neighbours": partial(network.relevant(False).top, everyone, cutoff),
    }
    seconds = {}
    for name, step in steps.items():
        start = time.process_time()
        step()
        seconds[name] = time.process_time() - start
    return seconds


def near_duplicates(sample: Sample, queries: list[str]) -> pd.DataFrame:
    """Score each query 1 if it is linked to a near-duplicate, and 0 if it is not.

    The score is NaN for a video whose keyframes could not be compared with any neighbour's.
    """
    visual, edges = sample.signals.visual, sample.signals.edges
    copied = np.full(len(sample.rows), np.nan)
    copied[edges[~np.isnan(visual)]] = 0
    copied[edges[visual >= NEAR_DUPLICATE]] = 1
    values = copied[sample.ids.get_indexer(queries)]
    return pd.DataFrame({"query": queries, "metric": "linked to a near-duplicate", "value": values})
