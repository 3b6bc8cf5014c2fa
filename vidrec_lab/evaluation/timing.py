"""Moved."""

from vidrec_lab.experiments.efficiency import *  # noqa: F403
