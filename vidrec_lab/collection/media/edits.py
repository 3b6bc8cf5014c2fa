"""The edits that uploaders make, as functions from a clip to a clip."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import cv2
import numpy as np

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection.media import audio, decode
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.support.errors import MediaError

Frames = Iterator[tuple[float, Array]]
TRIM_SECONDS, SWAP_SECONDS, SPEED, FRAME_RATE, SMALL_WIDTH = 3.3, 5.2, 1.2, 15, 240


@dataclass(frozen=True)
class Clip:
    frames: Callable[[], Frames]  # each call starts from the beginning
    sound: Array
    seconds: float
    rate: float


def _each_frame(change: Callable[[Array], Array]) -> Callable[[Clip], Clip]:
    return lambda clip: replace(clip, frames=lambda: ((t, change(f)) for t, f in clip.frames()))


def _small(frame: Array) -> Array:
    height = max(2, 2 * round(frame.shape[0] * SMALL_WIDTH / frame.shape[1] / 2))
    return cv2.resize(frame, (SMALL_WIDTH, height), interpolation=cv2.INTER_AREA)


def _levels(gain: float, offset: float) -> Callable[[Array], Array]:
    table = np.clip(np.rint(np.arange(256) * gain + offset), 0, 255).astype(np.uint8)
    return lambda frame: cv2.LUT(frame, table)


def _logo(frame: Array) -> Array:
    height, width = frame.shape[:2]
    top, left = height // 30, width // 30
    stamped = frame.copy()
    stamped[top : top + height // 6, left : left + width // 4] = (250, 210, 40)
    return stamped


def _crop(frame: Array) -> Array:
    rows, columns = (round(side / 10) for side in frame.shape[:2])
    return frame[rows : frame.shape[0] - rows, columns : frame.shape[1] - columns]


def _shift(frame: Array) -> Array:
    gap = max(1, round(frame.shape[1] / 10))
    return cv2.copyMakeBorder(frame[:, :-gap], 0, 0, gap, 0, cv2.BORDER_CONSTANT, value=(0, 0, 0))


def _letterbox(frame: Array) -> Array:
    bar = round(len(frame) / 6)
    return cv2.copyMakeBorder(frame, bar, bar, 0, 0, cv2.BORDER_CONSTANT, value=(0, 0, 0))


def _resampled(clip: Clip) -> Clip:
    def frames() -> Frames:
        tick, showing = 0, None
        for time, frame in clip.frames():
            while showing is not None and tick / FRAME_RATE < time - 1e-6:
                yield tick / FRAME_RATE, showing
                tick += 1
            showing = frame
        while showing is not None and (not tick or tick / FRAME_RATE < clip.seconds - 1e-6):
            yield tick / FRAME_RATE, showing
            tick += 1

    return replace(clip, frames=frames, rate=FRAME_RATE)


def _faster(clip: Clip) -> Clip:
    sound = clip.sound[np.arange(0, len(clip.sound) - 1, SPEED).astype(int)]
    quick = replace(clip, sound=sound, seconds=clip.seconds / SPEED, rate=clip.rate * SPEED)
    return replace(quick, frames=lambda: ((time / SPEED, frame) for time, frame in clip.frames()))


def _from(clip: Clip, seconds: float) -> Frames:
    start = None
    for time, frame in clip.frames():
        if time >= seconds - 1e-6:
            start = time if start is None else start
            yield time - start, frame
    if start is None:
        raise MediaError(f"it is no longer than {seconds} s")


def _trimmed(clip: Clip) -> Clip:
    sound = clip.sound[int(TRIM_SECONDS * audio.RATE) :]
    return Clip(lambda: _from(clip, TRIM_SECONDS), sound, clip.seconds - TRIM_SECONDS, clip.rate)


def _swapped(clip: Clip) -> Clip:
    def frames() -> Frames:
        last = 0.0
        for last, frame in _from(clip, SWAP_SECONDS):
            yield last, frame
        for time, frame in takewhile(lambda timed: timed[0] < SWAP_SECONDS - 1e-6, clip.frames()):
            yield last + 1 / clip.rate + time, frame

    return replace(clip, frames=frames, sound=np.roll(clip.sound, -int(SWAP_SECONDS * audio.RATE)))


EDITS: dict[str, Callable[[Clip], Clip]] = {
    "reencoded": _each_frame(_small),
    "brightened": _each_frame(_levels(1.0, 30)),
    "contrast": _each_frame(_levels(0.7, 0.3 * 128)),
    "logo": _each_frame(_logo),
    "cropped": _each_frame(_crop),
    "flipped": _each_frame(lambda frame: cv2.flip(frame, 1)),
    "letterboxed": _each_frame(_letterbox),
    "15fps": _resampled,
    "trimmed": _trimmed,
    "faster": _faster,
    "swapped": _swapped,
    "shifted": _each_frame(_shift),
}


def write_copy(source: Path, edit: str, target: Path) -> None:
    """Write `source` with one of `EDITS` made. A clip too short for it is a `MediaError`."""
    about, sound = decode.probe(source), audio.read_sound(source)
    clip = EDITS[edit](Clip(lambda: decode.frames(source), sound, about.duration, about.rate or 25))
    write_video(target, clip.frames(), clip.sound, audio.RATE, clip.rate)
