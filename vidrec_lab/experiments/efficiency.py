"""Query time (Zhou et al., Fig. 12a and 12b), and what the indexes and the hash table cost."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import poisson

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.content.scan import Measure
from vidrec_lab.errors import InputError
from vidrec_lab.evaluation.compare import summarise
from vidrec_lab.evaluation.timing import race
from vidrec_lab.experiments.grow import Sized
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.search import exact, indexed
from vidrec_lab.search.cells import CellIndex
from vidrec_lab.search.lsb import Forest
from vidrec_lab.search.topk import best_rows
from vidrec_lab.social import baselines
from vidrec_lab.social.hashing import ChainedHash, user_names
from vidrec_lab.social.jaccard import InvertedIndex

TOP, OMEGA = 20, 0.7
PAPER, TODAY = "as in the paper", "best practice"
SocialScores = Callable[[int], Floats]


def query_of(sized: Sized, row: int, social: SocialScores | None = None) -> exact.Query:
    """CR, or with `social` CSF."""
    if social is None:
        return exact.Query(row, sized.series, Measure(), 1.0, np.zeros(len(sized.series)))
    return exact.Query(row, sized.series, Measure(), 1 - OMEGA, OMEGA * social(row))


def top_of(scores: Floats, row: int) -> Ints:
    rows = best_rows(scores[None], np.array([row]), TOP)[0][0]
    return np.asarray(rows[rows >= 0])


def recall(found: Ints, best: Ints) -> float:
    return float(np.isin(best, found).mean())


def _social_parts(sized: Sized, k: int) -> dict[str, SocialScores]:
    """Each way to score one query's users against every video."""
    incidence = sized.videos.incidence
    sar = SAR(min(k, int(sized.videos.counts()["users"])), pool=True).fit(sized.videos)
    # Users are numbered as they appear, so a linear scan would find the first videos' at once.
    known = np.random.default_rng(0).permutation(np.flatnonzero(sar.labels >= 0))
    index, names = InvertedIndex(incidence), user_names(np.arange(incidence.shape[1]))

    def through(kind: type) -> SocialScores:
        table, vectors = kind(names[known], sar.labels[known]), sar.descriptors
        return lambda row: vectors.relevance(vectors.histogram(table.get(names[sar.users_of(row)])))

    return {
        "Jaccard, nested loops": lambda row: baselines.jaccard_nested(incidence, sar.users_of(row)),
        "Jaccard, hash set": lambda row: baselines.jaccard_hash_set(incidence, sar.users_of(row)),
        "Jaccard, inverted index": lambda row: index.jaccard(np.array([row]))[0],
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
        "social part alone": parts,
    }
    rows = sized.queries.tolist()
    return pd.concat(
        pd.DataFrame({"practice": practice, "method": name, "query": rows, "value": seconds})
        for practice, rivals in groups.items()
        for name, seconds in race(rivals, rows, repeats)[0].items()
    )


def query_times(
    largest: Sized, hours: Sequence[float], k: int = 60, budget: int = 150, repeats: int = 2
) -> pd.DataFrame:
    """The seconds of each warm query on one thread, as `value`, on nested parts of a collection."""
    if min(hours) <= 0 or min(budget, repeats) < 1:
        raise InputError("hours, budget and repeats must be above 0")
    tables = [
        _time_one_size(largest.first(size), k, budget, repeats).assign(hours=size) for size in hours
    ]
    return pd.concat(tables, ignore_index=True).assign(origin=largest.videos.origin)


def medians(times: pd.DataFrame) -> pd.DataFrame:
    """The median and the quartiles over queries."""
    groups = times.groupby(["practice", "method", "hours", "origin"], sort=False)["value"]
    quantiles = {"seconds": 0.5, "low_seconds": 0.25, "high_seconds": 0.75}
    return pd.DataFrame({name: groups.quantile(q) for name, q in quantiles.items()}).reset_index()


def time_ratios(times: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """The geometric mean, over queries, of one method's time over another's in the paper's form."""
    paper = times[times["practice"] == PAPER]
    logs = np.log(paper.pivot(index=["hours", "origin", "query"], columns="method", values="value"))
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


def recall_by_budget(sized: Sized, shares: Sequence[float], seed: int = 0) -> pd.DataFrame:
    """CR's recall@20 through each index, with budgets that are `shares` of the collection.

    `emd_share` is the candidates' share of the EMDs of a scan. Budget 0 is the paper's first K.
    """
    series, rows = sized.series, sized.queries.tolist()
    forest, cells = Forest.of(series, seed=seed), CellIndex.of(series, seed)
    budgets = sorted({max(TOP, round(share * len(series))) for share in shares})
    finders: dict[tuple[str, int], Callable[[exact.Query], Ints]] = {
        ("lsb", 0): lambda query: indexed.figure6_candidates(query, forest, TOP, first_k=True),
        **{
            ("lsb", b): partial(indexed.figure6_candidates, forest=forest, budget=b)
            for b in budgets
        },
        **{("cells", b): partial(indexed.cell_candidates, index=cells, budget=b) for b in budgets},
    }

    def through(find: Callable[[exact.Query], Ints], row: int) -> tuple[Ints, float]:
        candidates = find(query := query_of(sized, row))
        share = series.lengths[candidates].sum() / (series.offsets[-1] - series.lengths[row])
        return top_of(exact.best_of(query, candidates, TOP), row), float(share)

    def unaided(row: int) -> tuple[Ints, float]:
        return top_of(exact.search(query_of(sized, row), TOP), row), 1.0

    rivals = {key: partial(through, find) for key, find in finders.items()}
    seconds, answers = race({**rivals, ("exact", len(series)): unaided}, rows)
    best = [found for found, _ in answers["exact", len(series)]]
    tables = []
    for (index, budget), results in answers.items():
        values = [recall(found, right) for (found, _), right in zip(results, best, strict=True)]
        about = {"origin": sized.videos.origin, "index": index, "budget": budget}
        costs = {
            "emd_share": np.mean([share for _, share in results]),
            "seconds": np.median(seconds[index, budget]),
        }
        tables.append(pd.DataFrame(about | costs | {"query": rows, "value": values}))
    return summarise(pd.concat(tables), seed)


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
