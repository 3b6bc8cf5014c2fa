"""The time of a query (Zhou et al., Fig. 12a and 12b)."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.evaluation.compare import summarise
from vidrec_lab.evaluation.timing import race
from vidrec_lab.experiments.grow import Sized
from vidrec_lab.experiments.name_sets import SocialScores
from vidrec_lab.fast import exact, indexed
from vidrec_lab.fast.scan import Measure
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.support.errors import InputError

TOP = max(papers.CUTOFFS)
PANELS = {"a": ["CSF", "CSF-SAR", "CSF-SAR-H"], "b": ["CR", "CSF-SAR-H"]}
Search = Callable[[int], Ints]  # from a query's row to the rows of its top 20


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
