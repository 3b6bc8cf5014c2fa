"""Query time (Zhou et al., Fig. 12a and 12b), and what the indexes and the hash table cost."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import poisson

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.zhou.hashing import ChainedHash, user_names
from vidrec_lab.algorithms.zhou.lsb import Forest
from vidrec_lab.evaluation.compare import summarise
from vidrec_lab.evaluation.timing import race
from vidrec_lab.experiments import social_timing as baselines
from vidrec_lab.experiments.grow import Sized
from vidrec_lab.fast import exact, indexed
from vidrec_lab.fast.cells import CellIndex
from vidrec_lab.fast.scan import Measure
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.sar import SAR, SARRanker
from vidrec_lab.support.errors import InputError

TOP = max(papers.CUTOFFS)
PAPER, TODAY, SOCIAL = "as in the paper", "best practice", "social part alone"
SocialScores = Callable[[int], Floats]


def query_of(sized: Sized, row: int, social: SocialScores | None = None) -> exact.Query:
    """CR, or with `social` CSF."""
    if social is None:
        return exact.Query(row, sized.series, Measure(), 1.0, np.zeros(len(sized.series)))
    return exact.Query(row, sized.series, Measure(), 1 - papers.OMEGA, papers.OMEGA * social(row))


def top_of(scores: Floats, row: int) -> Ints:
    rows = best_rows(scores[None], np.array([row]), TOP)[0][0]
    return np.asarray(rows[rows >= 0])


def recall(found: Ints, best: Ints) -> float:
    return float(np.isin(best, found).mean())


def _sar(sized: Sized, k: int) -> SARRanker:
    return SAR(min(k, int(sized.videos.counts()["users"])), pool=True).fit(sized.videos)


def _social_parts(sized: Sized, k: int) -> dict[str, SocialScores]:
    """Each way to score one query's users against every video. All start from the users' names."""
    sets, sar = baselines.NameSets(sized.videos.incidence), _sar(sized, k)
    # Users are numbered as they appear, so a linear scan would find the first videos' at once.
    known = np.random.default_rng(0).permutation(np.flatnonzero(sar.labels >= 0))

    def through(kind: type) -> SocialScores:
        table, vectors = kind(user_names(known), sar.labels[known]), sar.descriptors
        return lambda row: vectors.relevance(vectors.histogram(table.get(sets.names_of(row))))

    return {
        "Jaccard, nested loops": lambda row: sets.by_nested_loops(sets.names_of(row)),
        "Jaccard, hash set": lambda row: sets.by_hash_set(sets.names_of(row)),
        "Jaccard, inverted index": lambda row: sets.by_inverted_index(sets.names_of(row)),
        "SAR, linear scan": through(baselines.LinearDictionary),
        "SAR, chained hash": through(ChainedHash),
        "SAR, native dict": through(baselines.NativeDictionary),
    }


def _time_one_size(sized: Sized, k: int, budget: int, repeats: int) -> pd.DataFrame:
    parts, forest = _social_parts(sized, k), Forest.of(sized.series)

    def figure6(social: SocialScores | None, row: int) -> Floats:
        return indexed.figure6(query_of(sized, row, social), forest, budget)

    def bounded(social: SocialScores | None, row: int) -> Floats:
        return exact.search(query_of(sized, row, social), TOP)

    ways = {
        "CR": (None, None),
        "CSF": (parts["Jaccard, nested loops"], parts["Jaccard, inverted index"]),
        "CSF-SAR": (parts["SAR, linear scan"], parts["SAR, native dict"]),
        "CSF-SAR-H": (parts["SAR, chained hash"], parts["SAR, chained hash"]),
    }
    groups: dict[str, dict[str, SocialScores]] = {
        PAPER: {name: partial(figure6, naive) for name, (naive, _) in ways.items()},
        TODAY: {name: partial(bounded, best) for name, (_, best) in ways.items()},
        SOCIAL: parts,
    }
    rows = sized.queries.tolist()
    about = {"grown": sized.grown, "k": k, "users": sized.videos.incidence.nnz / len(sized.videos)}
    return pd.concat(
        pd.DataFrame(
            {"practice": practice, "method": name, "query": rows, "value": seconds} | about
        )
        for practice, rivals in groups.items()
        for name, seconds in race(rivals, rows, repeats)[0].items()
    )


def query_times(
    largest: Sized, hours: Sequence[float], k: int = papers.K, budget: int = 150, repeats: int = 2
) -> pd.DataFrame:
    """Time warm queries on one thread, on nested parts of a collection that are `hours` long.

    Returns a row for each size, practice, method and query, with its seconds as `value`. `users`
    is the mean number on a video.
    """
    if min(hours) <= 0 or min(budget, repeats) < 1:
        raise InputError("hours, budget and repeats must be above 0")
    tables = [
        _time_one_size(largest.first(size), k, budget, repeats).assign(hours=size) for size in hours
    ]
    return pd.concat(tables, ignore_index=True)


def medians(times: pd.DataFrame) -> pd.DataFrame:
    """The median and the quartiles over queries."""
    groups = times.groupby(["practice", "method", "hours", "grown", "k"], sort=False)["value"]
    quantiles = {"seconds": 0.5, "low": 0.25, "high": 0.75}
    return pd.DataFrame({name: groups.quantile(q) for name, q in quantiles.items()}).reset_index()


def time_ratios(times: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """The geometric mean, over queries, of one method's time over another's in the paper's form."""
    paper = times[times["practice"] == PAPER]
    keys = ["hours", "grown", "users", "query"]
    logs = np.log(paper.pivot(index=keys, columns="method", values="value"))
    pairs = [
        ("CSF", "CSF-SAR"),
        ("CSF-SAR", "CSF-SAR-H"),
        ("CSF", "CSF-SAR-H"),
        ("CSF-SAR-H", "CR"),
    ]
    ratios = pd.concat(
        (logs[a] - logs[b]).reset_index(name="value").assign(ratio=f"{a} / {b}") for a, b in pairs
    )
    table = summarise(ratios, seed)
    table[["mean", "low", "high"]] = np.exp(table[["mean", "low", "high"]])
    return table


def recall_by_budget(
    sized: Sized, budget_shares: Sequence[float], k: int = papers.K, seed: int = 0
) -> pd.DataFrame:
    """How much of the exact top 20 each index finds, with budgets that are shares of the videos.

    The `method` is CR, and where there are commenters also CSF-SAR-H, for which Figure 6 walks its
    social list too. `scored_share` is the share of the videos that were candidates, which is also
    the recall of a random choice. Budget 0 stops as soon as K videos were seen.
    """
    methods: dict[str, SocialScores | None] = {"CR": None}
    if sized.videos.has("commenters"):
        sar = _sar(sized, k)
        methods["CSF-SAR-H"] = lambda row: sar.scores(np.array([row]))[0]
    budgets = sorted({max(TOP, round(share * len(sized.series))) for share in budget_shares})
    tables = [
        _recalls(sized, social, budgets, seed).assign(method=name, grown=sized.grown)
        for name, social in methods.items()
    ]
    return summarise(pd.concat(tables), seed)


def _recalls(
    sized: Sized, social: SocialScores | None, budgets: Sequence[int], seed: int
) -> pd.DataFrame:
    series, rows = sized.series, sized.queries.tolist()
    forest, cells = Forest.of(series, seed=seed), CellIndex.of(series, seed)

    def search(index: str, budget: int, row: int) -> tuple[Ints, int]:
        query = query_of(sized, row, social)
        if index == "lsb":
            candidates = indexed.figure6_candidates(query, forest, budget or TOP, not budget)
            return top_of(exact.best_of(query, candidates, TOP), row), len(candidates)
        if index == "cells":
            return top_of(indexed.by_cells(query, cells, budget, TOP), row), budget
        return top_of(exact.search(query, TOP), row), budget

    everything = "exact", len(series)
    ways = [("lsb", 0), *((index, b) for index in ("lsb", "cells") for b in budgets), everything]
    seconds, answers = race({way: partial(search, *way) for way in ways}, rows)
    best, tables = [found for found, _ in answers[everything]], []
    for (index, budget), results in answers.items():
        lists, scored = zip(*results, strict=True)
        columns = {
            "index": index,
            "budget": budget,
            "scored_share": min(np.mean(scored) / (len(series) - 1), 1),
            "milliseconds": 1000 * np.median(seconds[index, budget]),
        }
        tables.append(
            pd.DataFrame(columns | {"query": rows, "value": list(map(recall, lists, best))})
        )
    return pd.concat(tables)


def hash_buckets(users: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Eq. 7's bucket lengths, and its comparisons per lookup, beside those of a uniform hash."""
    numbered = np.char.add(b"user", np.arange(users).astype("S"))
    kinds = {"random-looking names": user_names(np.arange(users)), "numbered names": numbered}
    lengths, lookups = [], []
    for kind, names in kinds.items():
        table = ChainedHash(names, np.zeros(users, np.int32))
        table.get(names)
        buckets = table.bucket_lengths()
        shares = np.bincount(buckets) / len(buckets)
        lengths.append(pd.DataFrame({"names": kind, "length": range(len(shares)), "share": shares}))
        uniform = 1 + (users - 1) / (2 * len(buckets))
        lookups.append(
            {"names": kind, "comparisons": table.comparisons / users, "uniform": uniform}
        )
    steps = np.arange(min(max(map(len, lengths)), 10))
    even = poisson.pmf(steps, users / len(buckets))
    lengths.append(pd.DataFrame({"names": "a uniform hash", "length": steps, "share": even}))
    return pd.concat(lengths, ignore_index=True).query("share > 0"), pd.DataFrame(lookups)
