"""The dynamic expansion degree, and the number of cliques that it suggests (Wu et al. 3.2)."""

from typing import Literal

import numpy as np

from vidrec_lab.arrays import Floats, Ints

Level = Literal["mean", "median"]
SHORTEST_TROUGH = 2


def dex(new: Ints, known: Ints) -> Floats:
    """Eq. 6: a page's links to new videos, over one more than its links to known ones."""
    return new / (1 + known)


def troughs(curve: Floats, level: Level = "mean") -> Ints:
    """The start and stop of each run of two or more videos below the curve's mean or median."""
    below = curve < (np.mean(curve) if level == "mean" else np.median(curve))
    runs = np.flatnonzero(np.diff(below, prepend=False, append=False)).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= SHORTEST_TROUGH]


def in_trough(curve: Floats) -> Ints:
    """1 for each video of a trough, else 0."""
    marks = np.zeros(len(curve), dtype=np.int64)
    for start, stop in troughs(curve):
        marks[start:stop] = 1
    return marks


def strict_minima(curve: Floats) -> int:
    """The points below both of their neighbours. Noise alone makes a third of all points so."""
    return int(((curve[1:-1] < curve[:-2]) & (curve[1:-1] < curve[2:])).sum())
