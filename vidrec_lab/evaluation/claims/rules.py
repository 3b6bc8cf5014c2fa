"""What a claim is, and the reasoning that several rules share."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from collections.abc import Collection as Some
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.judgments import ONE_SIDED, ORIGINS, PAIRS, best_kind
from vidrec_lab.evaluation.statistics import with_interval

SMALLEST_GAIN = 0.05  # of the rival's mean
SMALLEST_AUC_GAIN = 0.02
_MOST_QUERIES = 1_000_000
EFFECT = f"{SMALLEST_GAIN:.0%} of the rival's mean, or {SMALLEST_AUC_GAIN} of AUC"
LEADS = (
    "Supported if the lead is at least the smallest effect, and its 95% interval is above 0. Not"
    " reproduced if the whole interval is below the smallest effect. That counts toward"
    " 'contradicted' only if the rival leads by the smallest effect in the same way."
)


class Verdict(StrEnum):
    SUPPORTED = "supported"
    NOT_REPRODUCED = "not reproduced"
    INCONCLUSIVE = "inconclusive"
    OBSERVATION = "observation"  # figures from grade C evidence, and no verdict
    NOT_TESTABLE = "not testable here"
    NOT_RUN = "not run"
    CONTRADICTED = "contradicted"  # only a join of runs gives this; see `overall`


class Finding(NamedTuple):
    """What a rule found. `verdicts.judge` turns it into a verdict with a grade."""

    verdict: Verdict
    measured: str  # the figures behind it, in a sentence or two
    replaced: str = ""  # a sentence on what was replaced or never exercised, which means grade C
    by_people: bool = False  # whether people rated the lists, as grade A needs
    # A sentence on why a "not reproduced" cannot count toward "contradicted": the data is
    # unsuitable, another reasonable reading disagrees, or the result is only a tie.
    doubt: str = ""
    queries_needed: int = 0  # for an inconclusive finding, if the measured effect holds
    videos: int = 0  # how many the experiment used, if not the whole collection


class NotTestable(Exception):
    """Raised by a rule whose tables cannot decide its claim; the message says why."""


class MissingTable(LookupError):
    """A notebook finished, and neither saved a table that a claim reads nor said why not."""


class Tables(dict[str, pd.DataFrame]):
    """One notebook's tables, and why it left out those that this collection cannot give."""

    def __init__(
        self, tables: Mapping[str, pd.DataFrame], absent: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(tables)
        self.absent = dict(absent or {})

    def __missing__(self, name: str) -> pd.DataFrame:
        raise NotTestable(self.absent[name]) if name in self.absent else MissingTable(name)


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One statement of a paper, with the rule that decides it."""

    id: str  # P1 is Zhou et al. and P2 is Wu et al.; the parts of a split claim end in a letter
    where: str  # the paper's section or figure
    says: str
    notebook: str  # whose tables decide it
    tables: tuple[str, ...]  # all that `decide` may read; the verdict links to the first
    metric: str  # the one measure that decides it
    effect: str  # the smallest effect that matters
    signals: tuple[str, ...]  # what it is about, in words; a stand-in means grade C
    rule: str  # in words
    decide: Callable[[Tables], Finding]
    of_cost: bool = False  # such a claim is all that partly made-up data can decide
    # The paper's settings. If one of the tables has such a column without that value, grade C.
    settings: Mapping[str, Any] = field(default_factory=dict)


def by_interval(low: float, high: float, above: float = 0.0) -> Verdict:
    """Supported if the whole interval is above `above`, not reproduced if it is all below."""
    if low > above:
        return Verdict.SUPPORTED
    return Verdict.NOT_REPRODUCED if high < above else Verdict.INCONCLUSIVE


def below(low: float, high: float, bound: float) -> Verdict:
    """Supported if the whole interval is below `bound`, not reproduced if it is all above."""
    return by_interval(-high, -low, -bound)


def unless(untried: bool, why: str, finding: Finding) -> Finding:
    """A rule that was passed where it could hardly fail supports nothing."""
    if untried and finding.verdict == Verdict.SUPPORTED:
        return finding._replace(verdict=Verdict.INCONCLUSIVE, measured=f"{finding.measured} {why}")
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
    if Verdict.NOT_REPRODUCED in found:
        return Verdict.NOT_REPRODUCED
    return Verdict.SUPPORTED if found == {Verdict.SUPPORTED} else Verdict.INCONCLUSIVE


def queries_needed(queries: int, low: float, high: float, gap: float) -> int:
    """How many queries would shrink half of an interval to `gap`, to two digits."""
    wanted = queries * ((high - low) / 2 / max(abs(gap), 1e-12)) ** 2
    if math.isnan(wanted):
        return 0
    return int(float(f"{min(max(wanted, 1.1 * queries), _MOST_QUERIES):.2g}"))


def leads(lead: float, low: float, high: float, effect: float, queries: int) -> Finding:
    """Decide "A is ahead of B" as `LEADS` words it, from A's lead and its 95% interval.

    The finding's `measured` is the lead in words, such as "+0.020 (+0.010 to +0.030)".

    >>> [str(leads(x, x - 0.01, x + 0.01, 0.03, 100).verdict) for x in (0.05, 0.025, 0.0)]
    ['supported', 'inconclusive', 'not reproduced']
    """
    measured = with_interval(lead, low, high, "+.3f")
    if low > 0 and lead >= effect:
        return Finding(Verdict.SUPPORTED, measured)
    if high < effect:
        reversed_ = high < 0 and lead <= -effect
        doubt = "" if reversed_ else "The two are about level, and the order is not reversed."
        return Finding(Verdict.NOT_REPRODUCED, measured, doubt=doubt)
    needed = queries_needed(queries, low, high, lead if lead >= effect else effect - lead)
    return Finding(Verdict.INCONCLUSIVE, measured, queries_needed=needed)


def baseline_leads(rival: Any, share: float = SMALLEST_GAIN) -> Finding:
    """`leads`, for the baseline of a comparison against the method in one row of its table."""
    of_auc = rival["metric"] == "AUC"
    effect = share * (SMALLEST_AUC_GAIN / SMALLEST_GAIN if of_auc else abs(rival["mean"]))
    low, high = -rival["difference_high"], -rival["difference_low"]
    return leads(-rival["difference"], low, high, effect, rival["queries"])


def every_part(findings: Sequence[Finding], measured: str) -> Finding:
    """One finding for a statement that needs all its parts, such as a lead over each rival."""
    verdict = all_of(finding.verdict for finding in findings)
    alike = [finding for finding in findings if finding.verdict == verdict]
    doubt = min((finding.doubt for finding in alike), key=bool)
    needed = max(finding.queries_needed for finding in alike)
    return Finding(verdict, measured, doubt=doubt, queries_needed=needed)


class Basis(NamedTuple):
    """The rows of a table under its best kind of judgment."""

    rows: pd.DataFrame
    kind: str

    @property
    def metric(self) -> str:
        """The metric that decides a claim on quality: MAP at 10, or AUC on scattered pairs."""
        return "AUC" if self.kind == PAIRS else "MAP@10"

    @property
    def deciding(self) -> pd.DataFrame:
        """The rows of that metric."""
        if self.kind == PAIRS:
            return where(self.rows, metric="AUC")
        return where(self.rows, metric="MAP", cutoff=10)

    def grade(self, finding: Finding, needs: Some[str] = ("cuboid",)) -> Finding:
        """Add what the finding rests on. A `content` signal outside `needs` means grade C."""
        about = f"Judged by {ORIGINS[self.kind]}, on {self.rows['queries'].max():,} queries"
        videos = int(self.rows["videos"].max()) if "videos" in self.rows else 0
        about += f" among {videos:,} videos" if videos else ""
        used = set(self.rows["content"].dropna()) - {""} if "content" in self.rows else set()
        replaced = finding.replaced
        if needs and (stand_ins := sorted(used - set(needs))):
            replaced = f"The signal '{stand_ins[0]}' stands in for the paper's content signal."
        return finding._replace(
            measured=f"{finding.measured} {about}.",
            replaced=replaced,
            by_people=self.kind == "ratings",
            videos=videos,
        )


def basis(table: pd.DataFrame, barred: Some[str] = tuple(ONE_SIDED)) -> Basis:
    """The rows under the best kind of judgment that is not `barred`.

    A kind needs as many queries as the papers had, and a row needs the two that give an interval.
    """
    counted = table["queries"]
    if "metric" in table and table["metric"].eq("MAP").any():
        # A shallow study has results at 5, and none at the cut-off that decides.
        counted = counted.where(table["cutoff"].isin([0, 10]), 0)
    counts = counted.groupby(table["judgments"].to_numpy()).max()
    kind = best_kind(counts.to_dict(), barred)
    if kind is None or counts[kind] < papers.QUERIES:
        few = f"under {papers.QUERIES} queries have results judged by"
        reasons = [
            ONE_SIDED[one] if one in barred and one in ONE_SIDED else f"{few} {words}"
            for one, words in ORIGINS.items()
            if one in counts
        ]
        raise NotTestable("; ".join(reasons) or "the collection has no judgments")
    return Basis(table[(table["judgments"] == kind) & (table["queries"] > 1)], kind)
