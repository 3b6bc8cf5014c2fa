"""Which content signal a notebook uses, and on which videos."""

from vidrec_lab.evaluation.complete import content_signal, with_signals

__all__ = ["content_signal", "with_signals"]
