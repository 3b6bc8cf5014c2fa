"""How far raters agree: Krippendorff's alpha."""

from typing import Literal

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.evaluation.statistics import RESAMPLES
from vidrec_lab.support.errors import InputError

Level = Literal["nominal", "ordinal", "interval"]
LEVELS: tuple[Level, ...] = ("nominal", "ordinal", "interval")


def _tallies(answers: pd.DataFrame) -> tuple[Floats, Floats]:
    """How often each pair got each grade, for the pairs with two answers or more; the grades."""
    counts = answers.groupby(["query", "video", "grade"]).size().unstack(fill_value=0)
    counts = counts[counts.sum(axis=1) > 1].sort_index(axis=1)
    return counts.to_numpy(float), counts.columns.to_numpy(float)


def _alpha(tallies: Floats, grades: Floats, level: Level) -> float:
    """1 less the disagreement within pairs over the disagreement between any two answers."""
    if level not in LEVELS:
        raise InputError(f"unknown level {level!r}; choose from {', '.join(LEVELS)}")
    totals = tallies.sum(axis=0)
    places = totals.cumsum() - totals / 2 if level == "ordinal" else grades
    apart = 1 - np.eye(len(grades)) if level == "nominal" else (places[:, None] - places) ** 2
    observed = (((tallies @ apart) * tallies).sum(axis=1) / (tallies.sum(axis=1) - 1)).sum()
    expected = totals @ apart @ totals / (totals.sum() - 1)
    return float(1 - observed / expected) if expected > 0 else np.nan


def krippendorff_alpha(answers: pd.DataFrame, level: Level = "ordinal") -> float:
    """1 for full agreement and 0 for chance, from a row per answer: query, video, grade.

    NaN where no pair has two answers, or all such answers are the same grade.

    Example:
        krippendorff_alpha(vl.Judgments.stored(videos, "ratings").table)
    """
    return _alpha(*_tallies(answers), level)


def agreement(answers: pd.DataFrame, level: Level = "ordinal", seed: int = 0) -> pd.DataFrame:
    """One row: `alpha`, its 95% bootstrap interval over pairs, and the `pairs` that it rests on."""
    tallies, grades = _tallies(answers)
    alpha, low, high = _alpha(tallies, grades, level), np.nan, np.nan
    if len(tallies) > 1 and not np.isnan(alpha):
        rng = np.random.default_rng(seed)
        redrawn = [
            _alpha(rng.choice(tallies, len(tallies)), grades, level) for _ in range(RESAMPLES)
        ]
        low, high = np.nanpercentile(redrawn, [2.5, 97.5])
    row = {"level": level, "alpha": alpha, "low": low, "high": high, "pairs": len(tallies)}
    return pd.DataFrame([row])
