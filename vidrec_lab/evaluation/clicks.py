"""Moved."""

from vidrec_lab.experiments.fusion import *  # noqa: F403
