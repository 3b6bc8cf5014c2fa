"""Means and intervals for values measured in overlapping networks of one crawl."""

import warnings

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array, Floats
from vidrec_lab.evaluation.long_tail import LISTED
from vidrec_lab.evaluation.scoring import LEAST_RATED
from vidrec_lab.evaluation.statistics import RESAMPLES
from vidrec_lab.support.errors import InputError

_AT_ONCE = 100
# Rows that agree in these columns are the same measurement of different methods.
_MEASUREMENT = ("metric", "cutoff", "asked", "mainstream")


def crossed_interval(
    values: Floats, networks: Array, queries: Array, seed: int = 0, level: float = 0.95
) -> tuple[Floats, Floats]:
    """A bootstrap interval for the mean of each column, or NaN where it has under two values.

    Networks and queries are resampled independently. So a query that recurs in many networks counts
    as one query, and growing more networks cannot shrink the interval to nothing.

    Args:
        values: A row for each query in each network, shape (rows, columns). NaN is left out.
        networks: The network of each row, shape (rows,).
        queries: The query of each row, shape (rows,).
    """
    present, known = (~np.isnan(values)).astype(float), np.nan_to_num(values)
    enough = present.sum(axis=0) >= 2
    if not enough.any():
        return np.full(len(enough), np.nan), np.full(len(enough), np.nan)
    rng = np.random.default_rng(seed)
    factors = [np.unique(labels, return_inverse=True) for labels in (networks, queries)]
    means = []
    for _ in range(RESAMPLES // _AT_ONCE):
        times = np.ones((_AT_ONCE, len(values)))
        for distinct, which in factors:
            size = len(distinct)
            times *= rng.multinomial(size, np.full(size, 1 / size), _AT_ONCE)[:, which]
        with np.errstate(invalid="ignore"):
            means.append((times @ known) / (times @ present))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        bounds = np.nanquantile(np.concatenate(means), [(1 - level) / 2, (1 + level) / 2], axis=0)
    low, high = np.where(enough, bounds, np.nan)
    return low, high


def compare_networks(
    scores: pd.DataFrame, baseline: str | None = None, seed: int = 0, level: float = 0.95
) -> pd.DataFrame:
    """Do what `vl.compare` does, for scores that come from several overlapping networks.

    Args:
        scores: Rows as `vl.evaluate` gives them, with a `network` column. A value that describes
            a whole network needs no `query` column.
        baseline: The method that the others are paired with.
        level: The level of each difference's interval. That of a mean is always 95%.

    Returns:
        A row for each combination of the other columns, with the `mean` from `low` to `high`, and
        the number of distinct `queries` (or the `least` and `most` over the networks). With a
        baseline, also the `difference` from it, from `difference_low` to `difference_high`.

    Example:
        >>> columns = {"network": [0, 0, 1, 1], "method": list("abab"), "value": [1, 2, 3, 6]}
        >>> compare_networks(pd.DataFrame(columns), baseline="a")[["method", "mean", "difference"]]
          method  mean  difference
        0      a   2.0         0.0
        1      b   4.0         2.0
    """
    keys = list(scores.columns.drop(["network", "query", "value", "judged"], errors="ignore"))
    scores = scores.assign(key=scores.groupby(keys, sort=False, dropna=False).ngroup())
    table = scores.drop_duplicates("key")[keys].reset_index(drop=True)
    values = scores.assign(query=scores.get("query", "")).pivot(
        index=["network", "query"], columns="key", values="value"
    )
    if "judged" in scores:
        # A mean over the few networks in which enough happens to be rated would mislead.
        rated = scores.groupby("key")["judged"].mean()
        values.loc[:, (rated < LEAST_RATED) & (table["metric"] != LISTED)] = np.nan
    values = values.dropna(how="all").astype(float)
    units = values.index.codes[0], values.index.codes[1], seed
    low, high = crossed_interval(values.to_numpy(), *units)
    table = table.assign(mean=values.mean(), low=low, high=high)
    if "query" in scores:
        table["queries"] = values.notna().groupby("query").any().sum()
    else:
        table = table.assign(least=values.min(), most=values.max())
    if "judged" in scores:
        table["judged"] = rated
    if baseline is not None:
        gaps = values - values[_baseline_rows(table, baseline)].to_numpy()
        low, high = crossed_interval(gaps.to_numpy(), *units, level)
        table = table.assign(difference=gaps.mean(), difference_low=low, difference_high=high)
        table["baseline"] = baseline
    return table.dropna(subset="mean").reset_index(drop=True)


def _baseline_rows(table: pd.DataFrame, baseline: str) -> list[int]:
    """For each row of a table, the row that holds the same measurement of the baseline."""
    measurements = list(map(tuple, table.filter(_MEASUREMENT).fillna(0).to_numpy()))
    rows = {measurements[row]: row for row in table.index[table["method"] == baseline]}
    if not rows.keys() >= set(measurements):
        methods = ", ".join(table["method"].unique())
        raise InputError(f"the baseline {baseline!r} is missing from scores of {methods}")
    return [rows[measurement] for measurement in measurements]
