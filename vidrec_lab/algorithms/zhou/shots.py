"""Shot detection: score how much each frame changes, then decide which changes are cuts."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from vidrec_lab.algorithms.arrays import Array

SIDE = 64
NEIGHBOURS = 3  # frames on each side that set the threshold
RATIO = 2.5  # a cut changes this many times more than the frames around it
FLOOR = 0.08  # and at least this much
SHORTEST = 0.25  # seconds


@dataclass(slots=True)
class Frame:
    time: float
    rgb: Array
    grey: Array
    change: float = 0.0  # from the frame before, 0 to 1
    starts_shot: bool = False


def colour_histogram(rgb: Array, bins: int) -> Array:
    """The share of the pixels in each of `bins` cubed cells of colour space."""
    counts = cv2.calcHist([rgb], [0, 1, 2], None, [bins] * 3, [0, 256] * 3)
    return counts.ravel() / (rgb.shape[0] * rgb.shape[1])


def score_frames(frames: Iterable[tuple[float, Array]]) -> Iterator[Frame]:
    """Score each frame by its histogram difference, and by its pixel difference.

    The histogram alone misses a cut between two views of one scene.
    """
    previous: tuple[Array, Array] | None = None
    for time, rgb in frames:
        frame = Frame(time, rgb, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        histogram = cv2.calcHist([frame.grey], [0], None, [16], [0, 256])
        if previous is not None:
            moved = cv2.norm(histogram, previous[0], cv2.NORM_L1) / (2 * frame.grey.size)
            pixels = cv2.norm(rgb, previous[1], cv2.NORM_L1) / (255 * rgb.size)
            frame.change = 0.25 * moved + pixels
        previous = histogram, rgb
        yield frame


def is_cut(change: float, around: list[float]) -> bool:
    """The adaptive threshold: a change that stands well above its neighbours."""
    return change > FLOOR and change > RATIO * (sum(around) / len(around) if around else 0.0)


def mark_shots(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Pass the frames on with `starts_shot` set, holding only a few at a time."""
    before: deque[float] = deque(maxlen=NEIGHBOURS)
    ahead: deque[Frame] = deque()
    shot_start = -np.inf

    def decide() -> Frame:
        nonlocal shot_start
        frame = ahead.popleft()
        first = shot_start == -np.inf
        cut = is_cut(frame.change, [*before, *(later.change for later in ahead)])
        if first or (cut and frame.time - shot_start >= SHORTEST):
            frame.starts_shot, shot_start = True, frame.time
        else:
            before.append(frame.change)
        return frame

    for frame in frames:
        ahead.append(frame)
        if len(ahead) > NEIGHBOURS:
            yield decide()
    while ahead:
        yield decide()
