"""Every claim, beside what one run measured."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from vidrec_lab.claims import communities, data, effectiveness, efficiency, wu
from vidrec_lab.claims.rules import Claim, Finding, NotTestable, Tables, Verdict

CLAIMS: list[Claim] = sorted(
    (c for module in (communities, data, effectiveness, efficiency, wu) for c in module.CLAIMS),
    key=lambda claim: (claim.id[:2], int(claim.id[3:])),
)


class Evidence(NamedTuple):
    tables: Tables
    skipped: str = ""  # why the notebook stopped early, if it did


def judge(claim: Claim, evidence: Evidence | None, origin: str) -> Finding:
    """Apply a claim's rule. On made-up data the outcome is an illustration, not a verdict."""
    if evidence is None:
        return Finding(Verdict.NOT_TESTABLE, f"The notebook {claim.notebook} has no results here.")
    try:
        found = claim.decide(evidence.tables)
    except NotTestable as reason:
        why = evidence.skipped or str(reason)
        return Finding(Verdict.NOT_TESTABLE, f"Not measured: {why.rstrip('.')}.")
    if origin == "synthetic" or (origin == "mixed" and not claim.of_cost):
        shown = f"{origin.capitalize()} data can only illustrate; the rule gives '{found.verdict}'."
        return Finding(Verdict.NOT_TESTABLE, f"{shown} {found.measured}")
    return found


def verdicts(evidence: Mapping[str, Evidence], label: str, origin: str) -> pd.DataFrame:
    """A row per claim: what the paper says, the rule, what was measured, on what, the verdict."""
    rows = []
    for claim in CLAIMS:
        found = judge(claim, evidence.get(claim.notebook), origin)
        rows.append(
            {
                "claim": claim.id,
                "where": claim.where,
                "says": claim.says,
                "verdict": str(found.verdict),
                "measured": found.measured,
                "data": label,
                "rule": claim.rule,
                "notebook": claim.notebook,
            }
        )
    return pd.DataFrame(rows)
