"""What a claim is, what its rule reads, and what the rule finds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from math import nan
from typing import NamedTuple

import pandas as pd


class Verdict(StrEnum):
    SUPPORTED = "supported"
    NOT_REPRODUCED = "not reproduced"
    MIXED = "mixed"  # only `overall` gives this, where data sets disagree
    INCONCLUSIVE = "inconclusive"
    OBSERVATION = "observation"  # a number that decides nothing
    NOT_TESTABLE = "not testable here"
    NOT_RUN = "not run"


class Finding(NamedTuple):
    """A verdict, the one number behind it with its 95% interval, and a few sentences."""

    verdict: Verdict
    value: float = nan
    low: float = nan
    high: float = nan
    details: str = ""

    def adding(self, sentence: str) -> "Finding":
        return self._replace(details=f"{self.details} {sentence}".strip())

    def observed_if(self, condition: object, why: str) -> "Finding":
        """Keep the number and give no verdict, if `condition` holds.

        That is due where something stood in for what the claim is about, and where the rule could
        not have come out the other way, as at a ceiling or a floor.
        """
        return self._replace(verdict=Verdict.OBSERVATION).adding(why) if condition else self


class NotTestable(Exception):
    """Raised by a rule whose tables cannot decide its claim; the message says why."""


class MissingTable(LookupError):
    """A notebook finished, and neither saved a table that a claim reads nor said why not."""


class Tables(dict[str, pd.DataFrame]):
    """One notebook's tables, why some are `absent`, and why it was `skipped` from some point on."""

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        absent: Mapping[str, str] | None = None,
        skipped: str = "",
    ) -> None:
        super().__init__(tables)
        self.absent, self.skipped = dict(absent or {}), skipped

    def __missing__(self, name: str) -> pd.DataFrame:
        if why := self.absent.get(name, self.skipped):
            raise NotTestable(why)
        raise MissingTable(f"a claim reads the table {name}, which its notebook has not saved")


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One statement of a paper, with the rule that decides it."""

    id: str  # P1 is Zhou et al. and P2 is Wu et al.
    figure: str  # such as "Zhou Fig. 8"
    says: str
    measure: str  # what the finding's number is
    rule: str  # in words
    notebook: str  # whose tables `decide` gets
    evidence: str  # the figure or table of that notebook to which the verdict links
    decide: Callable[[Tables], Finding]
    form: str = "+.3f"  # how the number is written
    of_cost: bool = False  # such a claim is all that partly made-up data can decide
