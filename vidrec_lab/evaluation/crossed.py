"""Intervals for values measured in overlapping samples of one crawl."""

import warnings

import numpy as np

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.evaluation.statistics import RESAMPLES

_AT_ONCE = 100


def crossed_interval(
    values: Floats, samples: Ints, videos: Ints, seed: int = 0, level: float = 0.95
) -> tuple[Floats, Floats]:
    """A bootstrap interval of each column's mean; NaN under two values.

    A row is one video in one sample. Samples and videos are resampled apart, so a video that
    recurs in many samples counts as one video, and more samples cannot shrink the interval to 0.
    """
    present, known = (~np.isnan(values)).astype(float), np.nan_to_num(values)
    enough = present.sum(axis=0) >= 2
    if not enough.any():
        return np.full(len(enough), np.nan), np.full(len(enough), np.nan)
    rng = np.random.default_rng(seed)
    factors = [np.unique(labels, return_inverse=True) for labels in (samples, videos)]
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
