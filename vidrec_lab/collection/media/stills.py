"""The still pictures that stand for a video when it is embedded."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection.media import decode
from vidrec_lab.collection.media.metadata import read_picture
from vidrec_lab.support.errors import MediaError

_SIDE = 640  # pixels at most; encoders take fewer
_BLACK = 24  # the grey level that compression leaves in a black bar
_BLANK = 4.0  # the standard deviation of a frame of one colour


def inside_bars(brightest: Array, black: float = _BLACK) -> tuple[slice, slice]:
    """The rows and columns that are left once black bars are cut off.

    `brightest` (height, width) holds each pixel's highest level in any frame. Bars come in equal
    pairs, so a scene that is dark on one side keeps that side.

    >>> inside_bars(np.array([[0, 90, 90, 0], [0, 90, 0, 0]]))
    (slice(0, 2, None), slice(1, 3, None))
    """

    def inside(axis: int) -> slice:
        lit = brightest.max(axis=axis) > black
        bar = int(min(lit.argmax(), lit[::-1].argmax()))
        return slice(bar, len(lit) - bar)

    return inside(axis=1), inside(axis=0)


def _cleaned(frames: Sequence[Array]) -> list[Array]:
    frames = [frame for frame in frames if frame[::4, ::4].std(axis=(0, 1)).max() >= _BLANK]
    if not frames:
        raise MediaError("it is blank")
    # A stream may change its size midway; only frames of one size share their bars.
    inside = {
        shape: inside_bars(np.max([f for f in frames if f.shape == shape], axis=0).max(axis=2))
        for shape in {frame.shape for frame in frames}
    }
    return [frame[inside[frame.shape]] for frame in frames]


def video_stills(path: str | Path, times: Sequence[float]) -> list[Array]:
    """The RGB frames at these rising times, without blank ones or black bars."""
    frames: list[Array] = []
    with decode.opened(path) as container:
        for time, frame in decode.timed_frames(container):
            if time >= times[len(frames)] - 1e-6:
                frames.append(decode.shown(frame, decode.video_stream(container), _SIDE))
                if len(frames) == len(times):
                    break
    return _cleaned(frames)


def picture_stills(path: str | Path) -> list[Array]:
    """A thumbnail or poster as one upright RGB frame, without black bars."""
    frame = read_picture(Path(path))
    if (shrink := _SIDE / max(frame.shape)) < 1:
        size = [max(1, round(side * shrink)) for side in frame.shape[1::-1]]
        frame = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
    return _cleaned([frame])
