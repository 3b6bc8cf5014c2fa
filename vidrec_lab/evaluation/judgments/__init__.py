"""What counts as a good recommendation, and where that knowledge came from."""

from vidrec_lab.algorithms.metrics import BEST, WORST
from vidrec_lab.evaluation.judgments.held_out import hold_out
from vidrec_lab.evaluation.judgments.kinds import (
    ONE_SIDED,
    available_kinds,
    best_kind,
    judgments_of,
    main_metric,
)
from vidrec_lab.evaluation.judgments.model import HELD_OUT, ORIGINS, PAIRS, Judgments

__all__ = [
    "BEST",
    "HELD_OUT",
    "ONE_SIDED",
    "ORIGINS",
    "PAIRS",
    "WORST",
    "Judgments",
    "available_kinds",
    "best_kind",
    "hold_out",
    "judgments_of",
    "main_metric",
]
