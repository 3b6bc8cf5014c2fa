"""The relevant lists against their baselines, their own parts and other settings (Wu Fig. 3)."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.arrays import Arrays, Floats, Ints
from vidrec_lab.errors import InputError
from vidrec_lab.evaluation.long_tail import list_means, long_tail
from vidrec_lab.evaluation.metrics import GOOD, list_metrics
from vidrec_lab.experiments.networks import HUBS, Key, Sample, Samples
from vidrec_lab.judgments import WORST
from vidrec_lab.recommenders.baselines import Random
from vidrec_lab.recommenders.content import Content
from vidrec_lab.recommenders.site import LinkOrder, TextGraph

MAP, PRECISION, LISTED, LTS = "MAP (Eq. 7)", "precision", "videos listed", "LTS@4"
OURS, TEXT_GRAPH, LINK_ORDER, FULL = "relevant", "text 30-NN", "link order", "the full method"
NO_VISUAL, NO_CLIQUES, NO_PRUNING = "no visual term", "no clique restriction", "no pruning"
NEAR_DUPLICATE = 0.5
BETAS = {"beta1": "views", "beta2": "comment counts", "beta3": "dates"}
GRID = {
    "alpha": (0.0, 0.25, 0.5, 0.75, 1.0),
    **dict.fromkeys(BETAS, (0.0, 1 / 3, 2 / 3, 1.0)),
    "gamma": (0.0, 0.15, 0.3, 0.6, 1.0),
    "prune": (0.0, 0.1, 0.2, 0.4, 0.6),
}


def check_lengths(*lengths: int) -> None:
    if not lengths or not all(isinstance(n, int) and 1 <= n <= 1000 for n in lengths):
        raise InputError(f"list lengths must be whole numbers from 1 to 1000, not {list(lengths)}")


def judge(sample: Sample, lists: Ints) -> Arrays:
    """Each video's AP, precision and list length. Precision counts an empty place as a miss."""
    grades, listed = np.where(lists >= 0, sample.graded(lists), WORST), (lists >= 0).sum(axis=1)
    if sample.judged is None:
        return {LISTED: listed}
    values = list_metrics(grades, np.full(grades.shape, WORST), lists >= 0)
    return {MAP: values["MAP-returned"], PRECISION: values["AC"], LISTED: listed}


def _judge_all(sample: Sample, lists: dict[Key, Ints]) -> dict[Key, Floats]:
    return {
        (*key, metric, queries): values
        for key, rows in lists.items()
        for metric, everyone in judge(sample, rows).items()
        for queries, values in sample.by_queries(everyone).items()
    }


def by_length(samples: Samples, lengths: Sequence[int]) -> pd.DataFrame:
    """Each method at each list length, with its `difference` from the relevant lists."""
    check_lengths(*lengths)
    videos = samples.videos
    site = {LINK_ORDER: LinkOrder().fit(videos)}
    if samples.has("titles"):
        # Its 30 neighbours are counted within each network, below.
        site[TEXT_GRAPH] = TextGraph(neighbours=len(videos)).fit(videos)

    def measure(sample: Sample) -> dict[Key, Floats]:
        ours = sample.network().relevant()
        # Local ranking reorders each list, so every length is a list of its own.
        lists: dict[Key, Ints] = {(OURS, n): ours.top(sample.everyone, n)[0] for n in lengths}
        for name, ranker in (site | {"random": Random(sample.settings.seed).fit(videos)}).items():
            longest = sample.lists(ranker, max(lengths))
            if name == TEXT_GRAPH:
                longest[:, TextGraph().neighbours :] = -1
            lists |= {(name, n): longest[:, :n] for n in lengths}
        return _judge_all(sample, lists)

    names = ["method", "length", "metric", "asked"]
    return samples.labelled(samples.average(measure, names, lambda key: (OURS, *key[1:])))


def ablation(samples: Samples, length: int = 20) -> pd.DataFrame:
    """The relevant lists less one part at a time, with the `difference` that this makes."""
    check_lengths(length)

    def measure(sample: Sample) -> dict[Key, Floats]:
        network = sample.network()
        variants = {FULL: network.relevant()}
        if samples.has("frames"):
            variants[NO_VISUAL] = sample.network(alpha=1.0).relevant()
        variants[NO_CLIQUES] = network.relevant(within_clique=False)
        if samples.has("titles", "frames"):
            variants[NO_PRUNING] = sample.network(prune=0.0).relevant()
        variants["no local ranking"] = network.relevant(local_ranking=False)
        variants["K by eigengap"] = sample.network(cliques="eigengap").relevant()
        lists = {(name,): one.top(sample.everyone, length)[0] for name, one in variants.items()}
        return _judge_all(sample, lists)

    names = ["variant", "metric", "asked"]
    table = samples.average(measure, names, lambda key: (FULL, *key[1:]))
    return samples.labelled(table.assign(length=length))


def work_saved(samples: Samples) -> pd.DataFrame:
    """The videos that a query must rank, with the clique restriction and without."""

    def measure(sample: Sample) -> dict[Key, float]:
        network, size = sample.network(), len(sample.rows)
        inside, linked = network.relevant().weights.nnz, network.weights.nnz
        return {
            ("neighbours in the clique",): inside / size,
            ("all neighbours",): linked / size,
            ("the whole network",): size - 1,
            ("share of neighbours kept",): inside / linked if linked else np.nan,
        }

    return samples.average(measure, ["measure"])


def work_seconds(samples: Samples, length: int = 20) -> pd.DataFrame:
    """Median CPU time to weigh and cut one network, and to list for all of its videos."""
    timings = []
    for sample in samples.each[:5]:
        inside, linked = (sample.network().relevant(within) for within in (True, False))
        steps: dict[str, tuple[Any, ...]] = {
            "weigh and cut": (sample.settings.build, sample.signals, sample.walk),
            "list within cliques": (inside.top, sample.everyone, length),
            "list among all neighbours": (linked.top, sample.everyone, length),
        }
        for step, (function, *arguments) in steps.items():
            start = time.process_time()
            function(*arguments)
            timings.append({"step": step, "seconds": time.process_time() - start})
    return pd.DataFrame(timings).groupby("step", sort=False, as_index=False).median()


def sweepable(samples: Samples) -> list[str]:
    """The parameters that have something to weigh in this collection."""
    betas = [beta for beta, signal in BETAS.items() if samples.has(signal)]
    similar = samples.has("titles", "frames")
    live = {
        "alpha": samples.has("titles") and samples.has("frames"),
        **dict.fromkeys(betas, len(betas) > 1),
        "gamma": similar and bool(betas),
        "prune": similar,
    }
    return [parameter for parameter, matters in live.items() if matters]


def _changes(parameter: str, value: float) -> dict[str, float]:
    # Written so that a third gives exactly the default.
    rest = (3 - 3 * value) / 6
    return dict.fromkeys(BETAS if parameter in BETAS else (), rest) | {parameter: value}


def sweeps(samples: Samples, length: int = 20) -> pd.DataFrame:
    """One parameter moved at a time, on the paper's queries; the other two betas share the rest.

    The interval of each `difference` from the run's own settings is widened for the number of
    settings tried (Bonferroni).
    """
    check_lengths(length)
    points = [(parameter, value) for parameter in sweepable(samples) for value in GRID[parameter]]
    own, tail = ("", 0.0), long_tail(samples.signals.views)

    def measure(sample: Sample) -> dict[Key, Floats]:
        found: dict[Key, Floats] = {}
        for point in [own, *points]:
            ours = sample.network(**({} if point == own else _changes(*point))).relevant()
            values = judge(sample, ours.top(sample.everyone, length)[0])
            short = ours.top(sample.everyone, 4)[0]
            values[LTS] = list_means(short, tail[sample.rows][short])
            found |= {(*point, name): sample.by_queries(v)[HUBS] for name, v in values.items()}
        return found

    names, level = ["parameter", "value", "metric"], 1 - 0.05 / max(len(points), 1)
    table = samples.average(measure, names, lambda key: (*own, key[2]), level)
    return samples.labelled(table[table["parameter"] != ""].assign(length=length))


def premises(samples: Samples) -> pd.DataFrame:
    """The paper's starting points: that titles mislead, and that near-duplicates are common."""
    titles = Content("text").fit(samples.videos) if samples.has("titles") else None

    def measure(sample: Sample) -> dict[Key, Floats]:
        unrelated, copied = np.full((2, len(sample.rows)), np.nan)
        if titles is not None and sample.judged is not None:
            lists = sample.lists(titles, 10)
            grades = sample.graded(lists)
            misses = list_means(lists, np.where(np.isnan(grades), np.nan, grades < GOOD))
            unrelated = np.where(sample.askable, misses, np.nan)
        visual, edges = sample.signals.visual, sample.signals.edges
        copied[edges[~np.isnan(visual)]] = 0
        copied[edges[visual >= NEAR_DUPLICATE]] = 1
        return {("unrelated title matches",): unrelated, ("linked to a near-duplicate",): copied}

    return samples.labelled(samples.average(measure, ["measure"]))
