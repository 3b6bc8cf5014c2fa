"""A collection of videos, and its files on disk."""

from vidrec_lab.collection.model import Collection

__all__ = ["Collection"]
