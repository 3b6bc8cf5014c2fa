"""The time of a query (Zhou et al., Fig. 12a and 12b)."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.communities import UNSEEN
from vidrec_lab.algorithms.zhou.hashing import ChainedHash, same_name, spelled, user_names
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.compare import summarise
from vidrec_lab.experiments.grow import Sized
from vidrec_lab.fast import exact, indexed
from vidrec_lab.fast.scan import Measure
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.parallel import progress
from vidrec_lab.support.threads import threads

TOP = max(papers.CUTOFFS)
PANELS = {"a": ["CSF", "CSF-SAR", "CSF-SAR-H"], "b": ["CR", "CSF-SAR-H"]}
SocialScores = Callable[[int], Floats]  # from a query's row to a score for every video
Search = Callable[[int], Ints]  # from a query's row to the rows of its top 20
# CPU time ignores other work on the machine, but Windows counts it only in steps of 16 ms.
_ONE_THREADS_CLOCK = time.perf_counter if sys.platform == "win32" else time.thread_time


def race(
    rivals: Mapping[str, Callable[[Any], Any]],
    inputs: Sequence[Any],
    repeats: int = 1,
    thread_count: int = 1,
    clock: Callable[[], float] | None = None,
) -> tuple[dict[str, Floats], dict[str, list[Any]]]:
    """Each rival's seconds and answer for each input: the best of `repeats`, after a warm-up.

    The rivals take turns, so a busy moment of the machine falls on all of them. The default
    `clock` is CPU time for one thread, and the wall clock for several.
    """
    clock = clock or (_ONE_THREADS_CLOCK if thread_count == 1 else time.perf_counter)
    seconds = {name: np.full(len(inputs), np.inf) for name in rivals}
    answers: dict[str, list[Any]] = {name: [None] * len(inputs) for name in rivals}
    with threads(thread_count), threadpool_limits(thread_count):
        for rival in rivals.values():
            rival(inputs[0])
        for at, given in enumerate(progress(inputs, label="Timing")):
            for _ in range(repeats):
                for name, rival in rivals.items():
                    started = clock()
                    answers[name][at] = rival(given)
                    seconds[name][at] = min(seconds[name][at], clock() - started)
    return seconds, answers


def query_of(sized: Sized, row: int, social: SocialScores | None = None) -> exact.Query:
    """CR, or with `social` CSF."""
    if social is None:
        return exact.Query(row, sized.series, Measure(), 1.0, np.zeros(len(sized.series)))
    return exact.Query(row, sized.series, Measure(), 1 - papers.OMEGA, papers.OMEGA * social(row))


def top_of(scores: Floats, row: int) -> Ints:
    """The rows of the best videos, without the query's own."""
    rows = best_rows(scores[None], np.array([row]), TOP)[0][0]
    return np.asarray(rows[rows >= 0])


def exact_search(sized: Sized, social: SocialScores | None = None) -> Search:
    """The true top 20, found with bounds."""
    return lambda row: top_of(exact.search(query_of(sized, row, social), TOP), row)


def lsb_search(sized: Sized, social: SocialScores | None, budget: int) -> Search:
    """The paper's Figure 6, which scores `budget` candidates from its index and its social list."""
    if budget < 1:
        raise InputError(f"the budget must be 1 or more, not {budget}")
    forest = indexed.forest_of(sized.series)
    return lambda row: top_of(indexed.figure6(query_of(sized, row, social), forest, budget), row)


def recall(search: Search, truth: Search, sized: Sized) -> float:
    """The mean share of the true top 20 that a search finds."""
    return float(np.mean([np.isin(truth(row), search(row)).mean() for row in sized.queries]))


def query_times(methods: Mapping[str, Search], sized: Sized, repeats: int = 1) -> pd.DataFrame:
    """A row for each method and query, with its CPU seconds on one thread as `value`.

    `users` is the mean number on a video, and `grown` says whether the videos were spliced.
    """
    if repeats < 1:
        raise InputError(f"repeats must be 1 or more, not {repeats}")
    rows, users = sized.queries.tolist(), sized.videos.incidence.nnz / len(sized.videos)
    seconds = pd.DataFrame(race(methods, rows, repeats)[0]).assign(query=rows)
    return seconds.melt("query", var_name="method").assign(grown=sized.grown, users=users)


def medians(times: pd.DataFrame) -> pd.DataFrame:
    """The median and the quartiles over queries, for the methods of each panel of Figure 12."""
    groups = times.groupby(["method", "hours"], sort=False)["value"]
    quantiles = {"seconds": 0.5, "low": 0.25, "high": 0.75}
    table = pd.DataFrame({name: groups.quantile(q) for name, q in quantiles.items()}).reset_index()
    panels = (table[table["method"].isin(shown)].assign(panel=at) for at, shown in PANELS.items())
    return pd.concat(panels, ignore_index=True)


def time_ratios(times: pd.DataFrame, baseline: str, seed: int = 0) -> pd.DataFrame:
    """The geometric mean, over queries, of each method's time over the baseline's."""
    keys = ["hours", "grown", "users", "query"]
    logs = np.log(times.pivot(index=keys, columns="method", values="value"))
    ratios = logs.drop(columns=baseline).sub(logs[baseline], axis=0)
    table = summarise(ratios.melt(ignore_index=False).reset_index(), seed)
    table[["mean", "low", "high"]] = np.exp(table[["mean", "low", "high"]])
    return table.assign(baseline=baseline)


def social_scores(videos: Collection, k: int = papers.K) -> dict[str, SocialScores]:
    """Four ways to score a query's users against every video (Zhou et al. 5.4.1).

    "nested loops" and "inverted index" give the exact overlap of Eq. 5. "list" and "hash table"
    give its approximation by k sub-communities, and differ in how they find a user's.
    The paper's descriptors are sets of strings, so each starts from the query's user names.
    """
    incidence = videos.incidence
    starts, names = incidence.indptr.astype(np.int64), user_names(incidence.indices)
    letters, sizes, users = spelled(names), np.diff(starts), np.arange(incidence.shape[1])
    numbers, videos_of = ChainedHash(user_names(users), users), sparse.csr_array(incidence.T)
    sar = SAR(min(k, int(videos.counts()["users"])), pool=True).fit(videos)
    # Users are numbered as they appear, so a list in that order would find the first at once.
    known = np.random.default_rng(0).permutation(np.flatnonzero(sar.labels != UNSEEN))
    keys, parts = user_names(known), sar.labels[known]
    listed, table = spelled(keys), ChainedHash(keys, parts)

    def query(row: int) -> Array:
        return names[starts[row] : starts[row + 1]]

    def jaccard(shared: Ints, row: int) -> Floats:
        return np.asarray(shared / np.maximum(sizes + sizes[row] - shared, 1))

    def indexed(row: int) -> Ints:
        return np.bincount(videos_of[numbers.get(query(row))].indices, minlength=len(sizes))

    def approximate(found: Ints) -> Floats:
        return sar.descriptors.relevance(sar.descriptors.histogram(found))

    return {
        "nested loops": lambda row: jaccard(_nested(starts, letters, spelled(query(row))), row),
        "inverted index": lambda row: jaccard(indexed(row), row),
        "list": lambda row: approximate(_from_list(listed, parts, spelled(query(row)))),
        "hash table": lambda row: approximate(table.get(query(row))),
    }


@kernel()
def _nested(starts: Ints, names: Array, query: Array) -> Ints:
    """The names that each video shares with the query, by comparing every pair of them."""
    shared = np.zeros(len(starts) - 1, np.int64)
    for video in range(len(shared)):
        for at in range(starts[video], starts[video + 1]):
            for row in range(len(query)):
                if same_name(query, row, names, at):
                    shared[video] += 1
                    break
    return shared


@kernel()
def _from_list(keys: Array, parts: Ints, names: Array) -> Ints:
    """Each name's sub-community, by searching a list from its start."""
    found = np.full(len(names), UNSEEN, np.int32)
    for row in range(len(names)):
        for at in range(len(keys)):
            if same_name(keys, at, names, row):
                found[row] = parts[at]
                break
    return found
