"""Tables in, verdicts out. Each module here with a list `CLAIMS` adds its claims."""

from vidrec_lab.evaluation.claims.claim import (
    Claim,
    Finding,
    MissingTable,
    NotTestable,
    Tables,
    Verdict,
)
from vidrec_lab.evaluation.claims.reasoning import (
    LEADS,
    against,
    deciding,
    kindest,
    lead,
    weakest,
    where,
)
from vidrec_lab.evaluation.claims.table import EXPLORATORY, all_claims, judge, overall, verdict_rows

__all__ = [
    "EXPLORATORY",
    "LEADS",
    "Claim",
    "Finding",
    "MissingTable",
    "NotTestable",
    "Tables",
    "Verdict",
    "against",
    "all_claims",
    "deciding",
    "judge",
    "kindest",
    "lead",
    "overall",
    "verdict_rows",
    "weakest",
    "where",
]
