"""The steps that several rules share."""

from collections.abc import Collection as Some
from collections.abc import Iterable

import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims.claim import Finding, NotTestable, Verdict
from vidrec_lab.evaluation.judgments import ONE_SIDED, ORIGINS, PAIRS
from vidrec_lab.evaluation.statistics import with_interval

SMALLEST_GAIN = 0.05  # of the rival's mean
_AUC_SCALE = 0.4  # an AUC does not start at 0, so its gain is a share of this instead
LEADS = (
    f"A lead is supported if its 95% interval is above 0 and it is {SMALLEST_GAIN:.0%} of the"
    f" rival's mean or more ({SMALLEST_GAIN * _AUC_SCALE:g} of AUC), and not reproduced if the"
    " whole interval is below that. It decides nothing if the rival is too near the ceiling, or if"
    " neither method is clearly above a random list."
)
_KINDEST_FIRST = ("supported", "observation", "inconclusive", "not reproduced")


def where(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows that have these values. Without one, the claim is not testable."""
    for column, value in wanted.items():
        table = table[table[column] == value]
    if table.empty:
        settings = ", ".join(f"{column}={value}" for column, value in wanted.items())
        raise NotTestable(f"the run has no result for {settings}")
    return table


def deciding(
    table: pd.DataFrame, barred: Some[str] = tuple(ONE_SIDED), metric: str = "MAP", cutoff: int = 10
) -> pd.DataFrame:
    """A comparison's rows of one metric, under the best kind of judgment that is not `barred`.

    Scattered pairs have AUC in the metric's place. A kind needs as many queries as the papers had.
    """
    reasons = []
    for kind in (kind for kind in ORIGINS if table["judgments"].eq(kind).any()):
        wanted = ("AUC", 0) if kind == PAIRS else (metric, cutoff)
        rows = table[table[["judgments", "metric", "cutoff"]].eq([kind, *wanted]).all(axis=1)]
        if kind in barred:
            reasons.append(ONE_SIDED.get(kind, f"{ORIGINS[kind]} cannot judge it"))
        elif rows["queries"].max() >= papers.QUERIES:
            return rows[rows["queries"] > 1]
        else:
            few = f"under {papers.QUERIES} queries have their top {cutoff} judged by"
            reasons.append(f"{few} {ORIGINS[kind]}")
    raise NotTestable("; ".join(reasons) or "the collection has no judgments")


def against(
    value: float, low: float, high: float, bar: float = 0.0, *, below: bool = False
) -> Finding:
    """Supported if the whole interval is above the bar (or `below`), not reproduced if opposite.

    >>> [str(against(x, x - 1, x + 1, bar=5).verdict) for x in (7, 5, 3)]
    ['supported', 'inconclusive', 'not reproduced']
    """
    if not (low > bar or high < bar):
        return Finding(Verdict.INCONCLUSIVE, value, low, high)
    holds = (high < bar) == below
    return Finding(Verdict.SUPPORTED if holds else Verdict.NOT_REPRODUCED, value, low, high)


def above_chance(rows: pd.DataFrame, method: str) -> bool:
    """Whether a method's interval is above that of the method "random", or above an AUC of 0.5."""
    row = where(rows, method=method).iloc[0]
    random = rows.loc[rows["method"] == "random", "high"]
    return bool(row["low"] > (0.5 if row["metric"] == "AUC" else max([0, *random])))


def lead(rows: pd.DataFrame, rival: str, gain: float = SMALLEST_GAIN) -> Finding:
    """Whether the baseline of a comparison leads a rival, as `LEADS` words it.

    `rows` are of one metric that runs from 0 to 1, with one row a method. A method named "random"
    among them marks the floor.
    """
    theirs = where(rows, method=rival).iloc[0]
    ours = where(rows, method=theirs["baseline"]).iloc[0]
    of_auc = theirs["metric"] == "AUC"
    effect = gain * (_AUC_SCALE if of_auc else theirs["mean"])
    value, low, high = -theirs[["difference", "difference_high", "difference_low"]].astype(float)
    if low > 0 and value >= effect:
        verdict = Verdict.SUPPORTED
    else:
        verdict = Verdict.NOT_REPRODUCED if high < effect else Verdict.INCONCLUSIVE
    details = (
        f"{ours['method']} has {ours['mean']:.3f} against {theirs['mean']:.3f} for {rival}, a"
        f" lead of {with_interval(value, low, high, '+.3f')}."
    )
    at_floor = not (above_chance(rows, rival) or above_chance(rows, ours["method"]))
    return (
        Finding(verdict, value, low, high, details)
        .observed_if(theirs["mean"] + effect > 1, f"{rival} is too near the ceiling to be beaten.")
        .observed_if(at_floor, "Neither is clearly above chance.")
    )


def weakest(parts: Iterable[Finding]) -> Finding:
    """For a claim that needs all its parts: the part that does worst, with the words of all."""
    parts = list(parts)
    worst = max(parts, key=lambda one: (_KINDEST_FIRST.index(one.verdict), -one.value))
    return worst._replace(details=" ".join(one.details for one in parts))


def kindest(readings: Iterable[Finding]) -> Finding:
    """For a claim that can be read in several ways: the first of those that do best.

    A reading that decides nothing counts only if no other is left.
    """
    readings = list(readings)
    tested = [one for one in readings if one.verdict != Verdict.OBSERVATION] or readings
    first = min(tested, key=lambda one: _KINDEST_FIRST.index(one.verdict))
    return first._replace(details=" ".join(one.details for one in readings))
