"""Plain forms that the kit's quicker ones are held to."""

import numpy as np

from vidrec_lab.collection.media import decode


def similarity(first, second, measure):
    """The content relevance of one pair of videos."""
    if not len(first) or not len(second):
        return 0.0
    distances = measure.distances(first, second)
    if callable(measure.name):
        return measure.name(distances)
    sides = (first, second) if measure.name == "erp" else ()
    gaps = (measure.distances(np.zeros_like(rows[:1]), rows)[0] for rows in sides)
    return measure.relevance(distances, *gaps)


def frame_by_decoding(path, time):
    """The frame at or just after `time`, or the last frame."""
    every = list(decode.frames(path))
    return next((rgb for at, rgb in every if at >= time - 1e-3), every[-1][1])
