"""What a claim is, and the reasoning that several rules share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from vidrec_lab.judgments import HELD_OUT, ORIGINS, PAPER_QUERIES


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
    rule: str  # in words, fixed before any measurement
    decide: Callable[[Tables], Finding]


def by_interval(low: float, high: float, above: float = 0.0) -> Verdict:
    """Supported if the whole interval is above `above`, contradicted if it is all below."""
    if low > above:
        return Verdict.SUPPORTED
    return Verdict.CONTRADICTED if high < above else Verdict.INCONCLUSIVE


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """A claim of several parts stands if each does, and falls if one does."""
    found = set(verdicts)
    if Verdict.CONTRADICTED in found:
        return Verdict.CONTRADICTED
    return Verdict.SUPPORTED if found == {Verdict.SUPPORTED} else Verdict.INCONCLUSIVE


def best_judgments(table: pd.DataFrame, held_out: bool = False) -> tuple[pd.DataFrame, str]:
    """The rows under the best kind of judgment in the table, and that kind in words.

    Held-out comments favour social methods, so they count only where `held_out` allows.
    """
    usable: Mapping[str, str] = {k: v for k, v in ORIGINS.items() if held_out or k != HELD_OUT}
    found = [(table[table["judgments"] == kind], words) for kind, words in usable.items()]
    found = [(rows, words) for rows, words in found if len(rows)]
    if found:
        # A study that has only begun must not displace labels on many more queries.
        enough = (
            f for f in found if "queries" not in table or f[0]["queries"].max() >= PAPER_QUERIES
        )
        return next(enough, found[0])
    if (table["judgments"] == HELD_OUT).any():
        raise NotTestable("the only judgments are held-out comments, which favour social methods")
    raise NotTestable("the collection has no judgments")
