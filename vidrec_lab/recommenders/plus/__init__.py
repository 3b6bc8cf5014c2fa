"""CSF+, the kit's own fusion. docs/csf-plus.md gives its design and how that was chosen."""

from vidrec_lab.recommenders.plus.method import CSFPlus, ablations

__all__ = ["CSFPlus", "ablations"]
