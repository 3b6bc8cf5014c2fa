"""Shots and keyframes (Zhou et al. 4.1): score each frame's change, then decide which are cuts.

The paper cites a detector and gives no rate of keyframes, so the numbers here are the kit's.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from vidrec_lab.algorithms.arrays import Array

SIDE = 64  # pixels; every frame is squeezed to a square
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


def pick_keyframes(frames: Iterable[Frame], step: float) -> Iterator[tuple[int, Frame]]:
    """Shot number and frame, every `step` seconds from each shot's start.

    A shot shorter than that gives its first and last frames.
    """
    shot, start, taken = -1, 0.0, 0
    spare: Frame | None = None
    for frame in frames:
        if frame.starts_shot:
            if spare is not None:
                yield shot, spare
            shot, start, taken = shot + 1, frame.time, 0
        # Timestamps are rounded, so allow a frame to be a little early.
        steps = (frame.time - start + 0.005) / step
        if steps >= taken:
            taken, spare = int(steps) + 1, None
            yield shot, frame
        elif taken == 1:
            spare = frame
    if spare is not None:
        yield shot, spare


def block_means(grey: Array, grid: int = 8) -> Array:
    """The mean grey level of each block of the grid, row by row."""
    return cv2.resize(grey.astype(np.float32), (grid, grid), interpolation=cv2.INTER_AREA).ravel()
