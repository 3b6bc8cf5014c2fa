"""Intervals and tests over queries, and the agreement between raters."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from vidrec_lab.algorithms.arrays import Floats

RESAMPLES = 2000
_MOST_BLOCKS = 1000


@lru_cache(4)
def _times_drawn(size: int, seed: int) -> Floats:
    """How often each of `size` rows is in each resampling, shape (RESAMPLES, size)."""
    draws = np.random.default_rng(seed).integers(size, size=(RESAMPLES, size))
    cells = (draws + size * np.arange(RESAMPLES)[:, None]).ravel()
    return np.bincount(cells, minlength=cells.size).reshape(RESAMPLES, size).astype(float)


def _resampled_ratios(above: Floats, below: Floats, seed: int) -> Floats:
    """Each column's ratio of sums in each resampling of the rows, sorted, with any NaN last.

    Many rows are first dealt at random into blocks, which are then resampled. The sums vary just
    as much that way, and the work no longer grows with the rows.
    """
    if (size := len(above)) > _MOST_BLOCKS:
        block = np.random.default_rng(seed).permutation(size) % _MOST_BLOCKS
        dealt = sparse.csr_array((np.ones(size), (block, np.arange(size))))
        above, below = dealt @ above, dealt @ below
    times = _times_drawn(len(above), seed)
    return np.sort((times @ above) / (times @ below), axis=0)


@np.errstate(invalid="ignore", divide="ignore")
def estimate(values: Floats, seed: int = 0, weights: Floats | float = 1.0) -> Floats:
    """Each column's weighted mean and the ends of its 95% interval, shape (3, columns).

    NaN is left out, and an interval needs two values. It is the bootstrap's BCa interval (Efron
    1987), which allows for the skew of rare hits, with Student's t for few queries. One resampling
    serves all columns, which is why SciPy's `bootstrap` is not used: a sweep has hundreds of them.
    """
    count, weights = (~np.isnan(values)).sum(axis=0), np.where(np.isnan(values), 0.0, weights)
    totals = weights * np.nan_to_num(values)
    mean = totals.sum(axis=0) / weights.sum(axis=0)
    # Resampling the deviations keeps the rounding of large values from hiding ties with the mean.
    influence = totals - mean * weights
    shifts = _resampled_ratios(influence, weights, seed).round(12)
    drawn = (~np.isnan(shifts)).sum(axis=0)
    bias = ndtri((((shifts < 0).sum(axis=0) + (shifts <= 0).sum(axis=0)) + 1) / (2 * drawn + 2))
    squares = influence**2
    skew = (squares * influence).sum(axis=0) / np.maximum(6 * squares.sum(axis=0) ** 1.5, 1e-300)
    z = bias + np.array([[-1], [1]]) * np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.975)
    level = ndtr(bias + z / np.maximum(1 - skew * z, 1e-3))
    ends = np.take_along_axis(shifts, np.nan_to_num(np.rint(level * (drawn - 1))).astype(int), 0)
    return np.vstack([mean, np.where(count > 1, mean + ends, np.nan)])


def with_interval(value: float, low: float, high: float, form: str = ".3f") -> str:
    """A figure and its interval, for a sentence."""
    if np.isnan(value):
        return "an amount that cannot be measured"
    form = form.replace(".", "z.")  # no "-0.000"
    bounds = "too few values for an interval" if np.isnan(low) else f"{low:{form}} to {high:{form}}"
    return f"{value:{form}} ({bounds})"


def paired_p(differences: Floats, weights: Floats) -> float:
    """The two-sided p of a paired t-test; 1 where there is too little to test.

    It tests the weighted mean, with each query as one independent observation.
    """
    present = ~np.isnan(differences)
    known = differences[present]
    if len(known) < 2 or not known.any():
        return 1.0
    if np.ptp(known) < 1e-12:
        # Equal differences have no spread, so only their sign can be tested.
        return 2 * 0.5 ** len(known)
    mean = np.average(known, weights=weights[present])
    known = mean + (known - mean) * weights[present] / weights[present].mean()
    # Importing scipy.stats for this would take longer than all the tests of a notebook.
    t = known.mean() / known.std(ddof=1) * np.sqrt(len(known))
    return float(2 * stdtr(len(known) - 1, -abs(t)))


def holm(p: Floats) -> Floats:
    """Holm's step-down correction of a family of p-values, which SciPy does not offer."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1.0)


def wilson(successes: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """The 95% interval of a share. Unlike a bootstrap's, it has width when every trial succeeds."""
    hits, n, z = np.ravel(successes), np.ravel(trials), ndtri(0.975)
    middle, reach = hits + z**2 / 2, z * np.sqrt(hits * (n - hits) / n + z**2 / 4)
    return np.maximum(middle - reach, 0) / (n + z**2), np.minimum((middle + reach) / (n + z**2), 1)


def _alpha(tallies: Floats) -> float:
    """1 less the disagreement within pairs over the disagreement between any two answers.

    `tallies` has a row for each pair, and a column for each grade, in rising order.
    """
    totals = tallies.sum(axis=0)
    places = totals.cumsum() - totals / 2
    apart = (places[:, None] - places) ** 2
    observed = (((tallies @ apart) * tallies).sum(axis=1) / (tallies.sum(axis=1) - 1)).sum()
    expected = totals @ apart @ totals / (totals.sum() - 1)
    return float(1 - observed / expected) if expected > 0 else np.nan


def agreement(answers: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Krippendorff's ordinal `alpha`, its 95% bootstrap interval, and the `pairs` it rests on.

    Alpha is 1 for full agreement and 0 for chance. It is NaN where no pair has two answers, or all
    such answers are the same grade.
    """
    counts = answers.groupby(["query", "video", "grade"]).size().unstack(fill_value=0)
    tallies = counts[counts.sum(axis=1) > 1].sort_index(axis=1).to_numpy(float)
    alpha, low, high = _alpha(tallies), np.nan, np.nan
    if len(tallies) > 1 and not np.isnan(alpha):
        rng = np.random.default_rng(seed)
        redrawn = [_alpha(rng.choice(tallies, len(tallies))) for _ in range(RESAMPLES)]
        low, high = np.nanpercentile(redrawn, [2.5, 97.5])
    row = {"level": "ordinal", "alpha": alpha, "low": low, "high": high, "pairs": len(tallies)}
    return pd.DataFrame([row])
