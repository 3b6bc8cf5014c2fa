"""Intervals and tests over queries."""

import numpy as np
from scipy import stats

from vidrec_lab.algorithms.arrays import Array, Floats

RESAMPLES = 2000
_CELLS_AT_ONCE = 4_000_000


def bootstrap_means(values: Floats, seed: int = 0, weights: Floats | None = None) -> Floats:
    """The mean of each column of `values` in each resampling of its rows, NaN left out.

    `weights` has the shape of `values`. One resampling serves all columns, which is why SciPy's
    `bootstrap` is not used: a sweep has hundreds of columns.
    """
    rng = np.random.default_rng(seed)
    size = len(values)
    present = np.where(np.isnan(values), 0.0, 1.0 if weights is None else weights)
    known = present * np.nan_to_num(values)
    means = []
    at_once = max(1, _CELLS_AT_ONCE // size)
    for start in range(0, RESAMPLES, at_once):
        draws = rng.integers(size, size=(min(at_once, RESAMPLES - start), size))
        times = np.array([np.bincount(draw, minlength=size) for draw in draws], dtype=float)
        with np.errstate(invalid="ignore"):
            means.append((times @ known) / (times @ present))
    return np.concatenate(means)


def interval(values: Floats, seed: int = 0, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The 95% percentile bootstrap interval of each column's mean; NaN under two values."""
    enough = (~np.isnan(values)).sum(axis=0) >= 2
    bounds = np.full((2, values.shape[1]), np.nan)
    if enough.any():
        means = bootstrap_means(
            values[:, enough], seed, None if weights is None else weights[:, enough]
        )
        bounds[:, enough] = np.nanpercentile(means, [2.5, 97.5], axis=0)
    return bounds[0], bounds[1]


def with_interval(value: float, low: float, high: float, form: str = ".3f") -> str:
    """A figure and its interval, for a sentence."""
    if np.isnan(value):
        return "an amount that cannot be measured"
    form = form.replace(".", "z.")  # no "-0.000"
    bounds = "too few values for an interval" if np.isnan(low) else f"{low:{form}} to {high:{form}}"
    return f"{value:{form}} ({bounds})"


def paired_p(differences: Floats, weights: Floats | None = None) -> float:
    """The two-sided p of a paired t-test; 1 where there is too little to test.

    With `weights`, it tests the weighted mean, with each query as one independent observation.
    """
    present = ~np.isnan(differences)
    known = differences[present]
    if len(known) < 2 or not known.any():
        return 1.0
    if np.ptp(known) < 1e-12:
        # Equal differences have no spread, so only their sign can be tested.
        return float(stats.binomtest(len(known), len(known)).pvalue)
    if weights is not None:
        mean = np.average(known, weights=weights[present])
        known = mean + (known - mean) * weights[present] / weights[present].mean()
    return float(stats.ttest_1samp(known, 0).pvalue)


def holm(p: Floats) -> Floats:
    """Holm's step-down correction of a family of p-values, which SciPy does not offer."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1.0)


def wilson(successes: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """The 95% interval of a share. Unlike a bootstrap's, it has width when every trial succeeds."""
    tests = map(stats.binomtest, np.ravel(successes).astype(int), np.ravel(trials).astype(int))
    low, high = np.reshape([test.proportion_ci(method="wilson") for test in tests], (-1, 2)).T
    return low, high


def highest(means: Floats) -> Array:
    """Which of each row's means are the best, ties included."""
    return np.asarray(np.isclose(means, means.max(axis=-1, keepdims=True)))


def winning_shares(values: Floats, size: int, seed: int = 0) -> Floats:
    """How often each column has the best mean over `size` rows drawn at random; ties are split."""
    rng = np.random.default_rng(seed)
    draws = [
        rng.choice(len(values), min(size, len(values)), replace=False) for _ in range(RESAMPLES)
    ]
    best = highest(values[np.array(draws)].mean(axis=1))
    return np.asarray((best / best.sum(axis=1, keepdims=True)).mean(axis=0))
