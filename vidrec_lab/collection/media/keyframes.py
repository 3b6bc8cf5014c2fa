"""One pass over a video, keeping the little that the content methods need.

OpenCV and PyAV load only when a video is read, so that a cached answer does not wait for them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints
from vidrec_lab.algorithms.zhou.cuboids import BLOCKS, GRID
from vidrec_lab.collection.media.extraction import Extractor
from vidrec_lab.fast.tested import version_of

COLOUR_BINS = 4
_KEYFRAME = np.dtype([("time", "f8"), ("shot", "i4"), ("blocks", "f4", BLOCKS), ("hash", "u8")])
_SHOTS = "zhou.shots.mark_shots@a56fe178db5a"  # the code behind version 1 of the stored keyframes


@dataclass(frozen=True, eq=False)
class Keyframes:
    """One video's keyframes, as `vl.Content(describe=...)` hands them to a function.

    Attributes:
        blocks: Shape (keyframes, 64). The mean grey level of 8 by 8 blocks, row by row.
        times: Shape (keyframes,). When each shows, in seconds.
        shots: Shape (keyframes,). The number of its shot.
    """

    blocks: Floats
    times: Floats
    shots: Ints
    _read_pictures: Callable[[], Array] = field(repr=False)

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def pictures(self) -> Array:
        """Shape (keyframes, 64, 64, 3), in RGB bytes. The first use reads the videos again."""
        return self._read_pictures()


def analyse(path: str | Path, step: float = 1.0) -> Arrays:
    """Per keyframe: `time`, `shot`, `blocks` and `hash`. Per video: the rest.

    `hash` has 64 bits: which of the lowest spatial frequencies lie above their median.
    `shot_frames` is the first frame of each shot, `colours` the mean colour histogram,
    `motion` the mean change a second within shots, and `skipped` the number of damaged frames.
    """
    import cv2

    from vidrec_lab.algorithms.zhou import shots
    from vidrec_lab.collection.media import decode

    shot_frames: list[int] = []
    colours = np.zeros(COLOUR_BINS**3)
    motion = seconds = 0.0
    tally = decode.Tally()

    def watched() -> Iterator[shots.Frame]:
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
        for shot, frame in shots.pick_keyframes(watched(), step):
            colours[:] += shots.colour_histogram(frame.rgb, COLOUR_BINS)
            lowest = cv2.dct(frame.grey.astype(np.float32))[:8, :8].ravel()
            bits = np.packbits(lowest > np.median(lowest)).view(">u8")[0]
            yield frame.time, shot, shots.block_means(frame.grey, GRID), np.uint64(bits)

    keyframes = np.fromiter(records(), _KEYFRAME)
    return {name: keyframes[name] for name in ("time", "shot", "blocks", "hash")} | {
        "shot_frames": np.array(shot_frames),
        "colours": colours / len(keyframes),
        "motion": np.array(motion / seconds if seconds else 0.0),
        "seconds": np.array(seconds),
        "skipped": np.array(tally["skipped"]),
    }


def read_pictures(path: str | Path, step: float = 1.0) -> Arrays:
    """The small `pictures` of the keyframes that `analyse` picks."""
    from vidrec_lab.algorithms.zhou import shots
    from vidrec_lab.collection.media import decode

    frames = shots.mark_shots(shots.score_frames(decode.frames(path, shots.SIDE)))
    return {"pictures": np.array([frame.rgb for _, frame in shots.pick_keyframes(frames, step)])}


def keyframes(step: float = 1.0) -> Extractor:
    """The extractor of keyframes `step` seconds apart."""
    return Extractor("keyframes", version_of(_SHOTS, 1), analyse, (float(step),))


def pictures(step: float = 1.0) -> Extractor:
    """The extractor of those keyframes' pictures, which only a user's `describe` needs."""
    return Extractor("keyframe pictures", version_of(_SHOTS, 1), read_pictures, (float(step),))
