"""What a claim is, and the reasoning that several rules share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from vidrec_lab.judgments import HELD_OUT, ORIGINS, PAPER_QUERIES

# Judgments that one signal wins by construction, and so cannot weigh it against the other.
ONE_SIDED = {
    HELD_OUT: "held-out comments favour social methods",
    "copies": "known copies favour content methods",
}


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTABLE = "not testable here"


class Finding(NamedTuple):
    verdict: Verdict
    measured: str  # the figures behind it, in a sentence or two


class NotTestable(Exception):
    """Raised by a rule whose tables cannot decide its claim; the message says why."""


class Tables(dict[str, pd.DataFrame]):
    """One notebook's tables. Asking for a missing one makes the claim not testable."""

    def __missing__(self, name: str) -> pd.DataFrame:
        raise NotTestable(f"this collection gave no table {name}")


@dataclass(frozen=True)
class Claim:
    id: str
    where: str  # the paper's section or figure
    says: str
    notebook: str  # whose tables decide it
    rule: str  # in words
    decide: Callable[[Tables], Finding]
    of_cost: bool = False  # such a claim is all that partly made-up data can decide


def by_interval(low: float, high: float, above: float = 0.0) -> Verdict:
    """Supported if the whole interval is above `above`, contradicted if it is all below."""
    if low > above:
        return Verdict.SUPPORTED
    return Verdict.CONTRADICTED if high < above else Verdict.INCONCLUSIVE


def below(low: float, high: float, bound: float) -> Verdict:
    """Supported if the whole interval is below `bound`, contradicted if it is all above."""
    return by_interval(-high, -low, -bound)


def unless(untried: bool, why: str, finding: Finding) -> Finding:
    """A rule that was passed where it could hardly fail supports nothing."""
    if untried and finding.verdict == Verdict.SUPPORTED:
        return Finding(Verdict.INCONCLUSIVE, f"{finding.measured} {why}")
    return finding


def matching(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows that have these values, if any."""
    for column, value in wanted.items():
        table = table[table[column] == value]
    return table


def where(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows that have these values. Without one, the claim is not testable."""
    if (rows := matching(table, **wanted)).empty:
        settings = ", ".join(f"{column}={value}" for column, value in wanted.items())
        raise NotTestable(f"the run has no result for {settings}")
    return rows


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """A claim of several parts stands if each does, and falls if one does."""
    found = set(verdicts)
    if Verdict.CONTRADICTED in found:
        return Verdict.CONTRADICTED
    return Verdict.SUPPORTED if found == {Verdict.SUPPORTED} else Verdict.INCONCLUSIVE


def best_judgments(
    table: pd.DataFrame, barred: Sequence[str] = tuple(ONE_SIDED)
) -> tuple[pd.DataFrame, str]:
    """The rows under the best kind of judgment that is not `barred`, and their basis in words.

    A kind needs as many queries as the papers had, and a row needs the two that give an interval.
    """
    reasons = []
    for kind, words in ORIGINS.items():
        if (rows := matching(table, judgments=kind)).empty:
            continue
        if kind in barred:
            reasons.append(ONE_SIDED[kind])
        elif rows["queries"].max() < PAPER_QUERIES:
            reasons.append(f"under {PAPER_QUERIES} queries have results judged by {words}")
        else:
            stand_ins = set(rows.get("content", ())) - {"cuboid", ""}
            content = f"; {stand_ins.pop()} stands in for cuboids" if stand_ins else ""
            return rows[rows["queries"] > 1], words + content
    raise NotTestable("; ".join(reasons) or "the collection has no judgments")
