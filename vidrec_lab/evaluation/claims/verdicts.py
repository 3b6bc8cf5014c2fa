"""Every claim, beside what one run measured and how good that evidence is."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from vidrec_lab.evaluation.claims import communities, data, effectiveness, efficiency, wu
from vidrec_lab.evaluation.claims.registration import registration
from vidrec_lab.evaluation.claims.rules import (
    Claim,
    Finding,
    MissingTable,
    NotTestable,
    Tables,
    Verdict,
)

# Grade A needs data like the paper's. Zhou et al. had 200 hours of short clips, and Wu et al. 300.
COMPARABLE_VIDEOS = {"P1": 1000, "P2": 300}
CLAIMS: list[Claim] = sorted(
    (
        c
        for module in (communities, data, effectiveness, efficiency, wu)
        for c in module.CLAIMS
        if isinstance(c, Claim)
    ),
    key=lambda claim: (claim.id[:2], int(re.sub(r"\D", "", claim.id[3:])), claim.id),
)


class Evidence(NamedTuple):
    """What one notebook left."""

    tables: Tables
    skipped: str = ""  # why it stopped early, if it did


class Ruling(NamedTuple):
    """A claim's verdict on one collection."""

    verdict: Verdict
    measured: str
    grade: str = ""  # A, B or C; none where nothing real was measured
    can_contradict: bool = False
    queries_needed: int = 0


def _other_settings(claim: Claim, tables: Tables) -> str:
    """A sentence on the first of the paper's settings that a table has only other values of."""
    for table, (name, value) in product(tables.values(), claim.settings.items()):
        if name in table and table[name].notna().any() and not table[name].eq(value).any():
            return f"The run did not use the paper's {name} = {value}."
    return ""


def _find(claim: Claim, evidence: Evidence) -> Finding:
    """Apply the rule to the tables that the claim declares, and to no other."""
    held, names = evidence.tables, claim.tables
    stopped = dict.fromkeys(names, evidence.skipped) if evidence.skipped else {}
    tables = Tables({name: held[name] for name in names if name in held}, stopped | held.absent)
    try:
        if missing := [name for name in names if name not in tables.keys() | tables.absent]:
            raise MissingTable(missing[0])
        found = claim.decide(tables)
    except MissingTable as error:
        raise MissingTable(
            f"the claim {claim.id} reads the table {error}, which the notebook {claim.notebook}"
            " neither saved nor declared absent; run that notebook to its end, or mend the name"
        ) from None
    return found._replace(replaced=found.replaced or _other_settings(claim, tables))


def judge(claim: Claim, evidence: Evidence | None, origin: str, videos: int = 0) -> Ruling:
    """Apply a claim's rule, and grade the evidence.

    Grade A is the paper's method and signals, with lists rated by people, on a comparable number
    of real `videos`. Grade B is the same method and signals on other data or with a proxy judge.
    Grade C, where something was replaced or never exercised, gives an observation and no verdict.
    On made-up data the outcome is only an illustration.
    """
    if evidence is None:
        return Ruling(Verdict.NOT_RUN, f"The notebook {claim.notebook} has no results here.")
    try:
        found = _find(claim, evidence)
    except NotTestable as reason:
        return Ruling(Verdict.NOT_TESTABLE, f"Not measured: {str(reason).rstrip('.')}.")
    if origin == "synthetic" or (origin == "mixed" and not claim.of_cost):
        outcome = Verdict.OBSERVATION if found.replaced else found.verdict
        shown = f"{origin.capitalize()} data can only illustrate; the rule gives '{outcome}'."
        return Ruling(Verdict.NOT_TESTABLE, f"{shown} {found.measured} {found.replaced}".strip())
    if found.replaced or found.verdict == Verdict.OBSERVATION:
        return Ruling(Verdict.OBSERVATION, f"{found.measured} {found.replaced}".strip(), "C")
    comparable = origin == "real" and (found.videos or videos) >= COMPARABLE_VIDEOS[claim.id[:2]]
    grade = "A" if found.by_people and comparable else "B"
    if found.verdict == Verdict.NOT_REPRODUCED:
        measured = f"{found.measured} {found.doubt}".strip()
        return Ruling(found.verdict, measured, grade, can_contradict=not found.doubt)
    if found.verdict == Verdict.INCONCLUSIVE and (needed := found.queries_needed):
        more = f"If this effect holds, about {needed:,} queries would decide it."
        return Ruling(found.verdict, f"{found.measured} {more}", grade, queries_needed=needed)
    return Ruling(found.verdict, found.measured, grade)


def _row(claim: Claim, ruling: Ruling, label: str, shown: bool) -> dict[str, Any]:
    commit, changed = registration(claim)
    return {
        "claim": claim.id,
        "where": claim.where,
        "says": claim.says,
        "grade": ruling.grade,
        "verdict": str(ruling.verdict),
        "measured": ruling.measured,
        "data": label,
        "metric": claim.metric,
        "smallest_effect": claim.effect,
        "signals": ", ".join(claim.signals),
        "settings": ", ".join(f"{name} = {value}" for name, value in claim.settings.items()),
        "rule": claim.rule,
        "notebook": claim.notebook,
        "evidence": f"{claim.notebook}/{claim.tables[0]}" if shown else "",
        "can_contradict": ruling.can_contradict,
        "queries_needed": ruling.queries_needed or None,
        "registered": commit,
        "changed": changed,
    }


def verdicts(
    evidence: Mapping[str, Evidence], label: str, origin: str, videos: int = 0
) -> pd.DataFrame:
    """A row for each claim: what the paper says, the rule, what was measured, grade and verdict.

    `evidence` holds each notebook's tables by its name. `label`, `origin` and the number of
    `videos` describe the collection.
    """
    rows = []
    for claim in CLAIMS:
        found = evidence.get(claim.notebook)
        shown = found is not None and claim.tables[0] in found.tables
        rows.append(_row(claim, judge(claim, found, origin, videos), label, shown))
    return pd.DataFrame(rows).astype({"queries_needed": "Int64"})
