"""What counts as a good recommendation, and where that knowledge came from."""

from vidrec_lab.evaluation.judgments.held_out import hold_out
from vidrec_lab.evaluation.judgments.kinds import ONE_SIDED, main_metric
from vidrec_lab.evaluation.judgments.model import HELD_OUT, ORIGINS, PAIRS, Judgments

__all__ = ["HELD_OUT", "ONE_SIDED", "ORIGINS", "PAIRS", "Judgments", "hold_out", "main_metric"]
