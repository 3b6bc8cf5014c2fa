"""CSF+, the kit's own fusion: a signal counts as far as evidence that it has not seen agrees."""

from vidrec_lab.recommenders.plus.method import CSFPlus

__all__ = ["CSFPlus"]
