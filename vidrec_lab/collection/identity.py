"""Moved."""

from vidrec_lab.collection.ratings import *  # noqa: F403
