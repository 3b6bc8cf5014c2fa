"""The few still pictures that stand for a video when it is embedded."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection.media import decode
from vidrec_lab.support.errors import MediaError

FRAMES = 4
_CANDIDATES = 3 * FRAMES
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


def _without_bars(frames: Sequence[Array]) -> list[Array]:
    # A stream may change its size midway; only frames of one size share their bars.
    inside = {
        shape: inside_bars(np.max([f.max(axis=2) for f in frames if f.shape == shape], axis=0))
        for shape in {frame.shape for frame in frames}
    }
    return [frame[inside[frame.shape]] for frame in frames]


def _is_blank(frame: Array) -> bool:
    return bool(frame[::4, ::4].std(axis=(0, 1)).max() < _BLANK)


def video_stills(path: str | Path) -> list[Array]:
    """Up to `FRAMES` RGB frames spread over a video, without blank ones or black bars."""
    times = (np.arange(_CANDIDATES) + 0.5) / _CANDIDATES * decode.probe(path).duration
    frames = [frame for frame in decode.frames_at(path, list(times)) if not _is_blank(frame)]
    if not frames:
        raise MediaError("its frames are blank")
    chosen = np.unique(((np.arange(FRAMES) + 0.5) / FRAMES * len(frames)).astype(int))
    return _without_bars([frames[at] for at in chosen])


def picture_stills(path: str | Path) -> list[Array]:
    """A thumbnail or poster as one upright RGB frame, without black bars."""
    try:
        with Image.open(path) as picture:
            frame = np.asarray(ImageOps.exif_transpose(picture).convert("RGB"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise MediaError(f"not a picture, or damaged ({error})") from error
    if _is_blank(frame):
        raise MediaError("the picture is blank")
    return _without_bars([frame])
