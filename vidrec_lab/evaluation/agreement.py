"""How far raters agree: Krippendorff's ordinal alpha."""

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.evaluation.statistics import RESAMPLES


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
    """One row: `alpha`, its 95% bootstrap interval over pairs, and the `pairs` that it rests on.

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
