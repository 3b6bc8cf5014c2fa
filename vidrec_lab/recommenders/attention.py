"""Moved."""

from vidrec_lab.recommenders.affrf import *  # noqa: F403
