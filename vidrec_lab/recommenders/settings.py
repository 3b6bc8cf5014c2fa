"""Moved."""

from vidrec_lab.recommenders.base import *  # noqa: F403
