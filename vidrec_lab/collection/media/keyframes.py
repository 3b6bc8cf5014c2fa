"""One pass over a video, keeping the little that the content methods need."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from vidrec_lab.algorithms.arrays import Array, Arrays
from vidrec_lab.algorithms.zhou import shots
from vidrec_lab.algorithms.zhou.shots import Frame
from vidrec_lab.collection.media import decode
from vidrec_lab.collection.media.extraction import Extractor

GRID = 8
COLOUR_BINS = 4
_KEYFRAME = np.dtype(
    [("time", "f8"), ("shot", "i4"), ("blocks", "f4", GRID * GRID), ("hash", "u8")]
)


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


def block_means(grey: Array) -> Array:
    """The mean grey level of each block of the grid, row by row."""
    return cv2.resize(grey.astype(np.float32), (GRID, GRID), interpolation=cv2.INTER_AREA).ravel()


def perceptual_hash(grey: Array) -> np.uint64:
    """64 bits: which of the lowest spatial frequencies lie above their median."""
    lowest = cv2.dct(grey.astype(np.float32))[:8, :8].ravel()
    return np.uint64(np.packbits(lowest > np.median(lowest)).view(">u8")[0])


def analyse(path: str | Path, step: float = 1.0) -> Arrays:
    """Per keyframe: `time`, `shot`, `blocks` and `hash`. Per video: the rest.

    `shot_frames` is the first frame of each shot, `colours` the mean colour histogram,
    `motion` the mean change a second within shots, and `skipped` the number of damaged frames.
    """
    shot_frames: list[int] = []
    colours = np.zeros(COLOUR_BINS**3)
    motion = seconds = 0.0
    tally = decode.Tally()

    def watched() -> Iterator[Frame]:
        nonlocal motion, seconds
        scored = shots.score_frames(decode.frames(path, shots.SIDE, tally))
        for number, frame in enumerate(shots.mark_shots(scored)):
            if frame.starts_shot:
                shot_frames.append(number)
            else:
                motion += frame.change
            seconds = frame.time
            yield frame

    def records() -> Iterator[tuple[float, int, Array, np.uint64]]:
        for shot, frame in pick_keyframes(watched(), step):
            colours[:] += shots.colour_histogram(frame.rgb, COLOUR_BINS)
            yield frame.time, shot, block_means(frame.grey), perceptual_hash(frame.grey)

    keyframes = np.fromiter(records(), _KEYFRAME)
    return {name: keyframes[name] for name in ("time", "shot", "blocks", "hash")} | {
        "shot_frames": np.array(shot_frames),
        "colours": colours / len(keyframes),
        "motion": np.array(motion / seconds if seconds else 0.0),
        "seconds": np.array(seconds),
        "skipped": np.array(tally.skipped),
    }


def keyframes(step: float = 1.0) -> Extractor:
    """The extractor of keyframes `step` seconds apart."""
    return Extractor("keyframes", 1, analyse, (float(step),))
