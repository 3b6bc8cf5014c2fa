"""Every claim beside what was measured. Each module here with a list `CLAIMS` adds its claims."""

import pkgutil
from collections.abc import Mapping
from importlib import import_module
from math import isnan
from typing import Any

import pandas as pd

from vidrec_lab.evaluation.claims.claim import Claim as Claim
from vidrec_lab.evaluation.claims.claim import Finding as Finding
from vidrec_lab.evaluation.claims.claim import MissingTable as MissingTable
from vidrec_lab.evaluation.claims.claim import NotTestable as NotTestable
from vidrec_lab.evaluation.claims.claim import Tables as Tables
from vidrec_lab.evaluation.claims.claim import Verdict as Verdict
from vidrec_lab.evaluation.claims.reasoning import LEADS as LEADS
from vidrec_lab.evaluation.claims.reasoning import against as against
from vidrec_lab.evaluation.claims.reasoning import deciding as deciding
from vidrec_lab.evaluation.claims.reasoning import lead as lead
from vidrec_lab.evaluation.claims.reasoning import weakest as weakest
from vidrec_lab.evaluation.claims.reasoning import where as where
from vidrec_lab.evaluation.statistics import with_interval

EXPLORATORY = (
    "The verdicts are exploratory: their rules and bars are the kit's own, and were revised after"
    " results had been seen. They are about these data sets, since the papers' own were never"
    " released."
)
_COLUMNS = [
    *("claim", "figure", "says", "verdict", "data", "measure", "number", "value", "low", "high"),
    *("details", "rule", "notebook", "evidence", "videos"),
]
_DECIDED = [Verdict.SUPPORTED, Verdict.NOT_REPRODUCED]


def all_claims() -> list[Claim]:
    """The `CLAIMS` of every module in this folder, in the papers' order."""
    names = (module.name for module in pkgutil.iter_modules(__path__))
    modules = (import_module(f"{__package__}.{name}") for name in names)
    claims = [claim for module in modules for claim in getattr(module, "CLAIMS", ())]
    return sorted(claims, key=lambda claim: [int(part) for part in claim.id[1:].split("-")])


def judge(claim: Claim, tables: Tables | None, origin: str = "real") -> Finding:
    """Apply a claim's rule to its notebook's tables. Made-up data gives only an illustration."""
    if tables is None:
        return Finding(Verdict.NOT_RUN).adding(f"The notebook {claim.notebook} has no results.")
    try:
        found = claim.decide(tables)
    except NotTestable as reason:
        return Finding(Verdict.NOT_TESTABLE).adding(f"Not measured: {str(reason).rstrip('.')}.")
    if origin == "synthetic" or (origin == "mixed" and not claim.of_cost):
        shown = f"{origin.capitalize()} data can only illustrate; the rule gives '{found.verdict}'."
        return found._replace(verdict=Verdict.NOT_TESTABLE, details=shown).adding(found.details)
    return found


def verdict_rows(
    results: Mapping[str, Tables], label: str, origin: str, videos: int = 0
) -> pd.DataFrame:
    """A row for each claim, from each notebook's tables by the notebook's name.

    `label`, `origin` and the number of `videos` describe the collection. The column `number` has
    `value`, `low` and `high` as text, and `measure` says what they are.
    """

    def row(claim: Claim) -> dict[str, Any]:
        tables = results.get(claim.notebook)
        found, saved = judge(claim, tables, origin), claim.evidence in (tables or ())
        number = "" if isnan(found.value) else with_interval(*found[1:4], claim.form)
        evidence = f"{claim.notebook}/{claim.evidence}" if saved else ""
        about = {"claim": claim.id, "verdict": str(found.verdict), "data": label, "videos": videos}
        return vars(claim) | found._asdict() | about | {"number": number, "evidence": evidence}

    return pd.DataFrame(map(row, all_claims()), columns=_COLUMNS)


def _joined(rows: pd.DataFrame) -> pd.Series:
    present = [verdict for verdict in Verdict if rows["verdict"].eq(verdict).any()]
    best = [verdict for verdict in present if verdict in _DECIDED] or present[:1]
    row = rows[rows["verdict"].isin(best)].sort_values("videos", kind="stable").iloc[-1].copy()
    row["verdict"] = str(Verdict.MIXED if len(best) > 1 else best[0])
    row["details"] = " ".join(
        f"{verdict.capitalize()} on {', '.join(rows.loc[rows['verdict'] == verdict, 'data'])}."
        for verdict in present
        if verdict not in (Verdict.NOT_TESTABLE, Verdict.NOT_RUN)
    )
    if not row["details"]:
        row[["data", "number", "evidence", "details"]] = "", "", "", "No data set could test it."
        row[["value", "low", "high"]] = float("nan")
    return row


def overall(rows: pd.DataFrame) -> pd.DataFrame:
    """Join the `verdict_rows` of several data sets into one row a claim, with the same columns.

    The verdict is that of the sets that decide the claim, or "mixed" if they disagree. The `data`
    and the number are those of the largest such set, and `details` names every set's verdict.
    """
    joined = [_joined(some) for _, some in rows.groupby("claim", sort=False)]
    return pd.DataFrame(joined).reset_index(drop=True)
