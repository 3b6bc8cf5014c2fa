"""Streaming decode: upright frames, by timestamp."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from vidrec_lab.arrays import Array
from vidrec_lab.errors import MediaError

VIDEO_SUFFIXES = frozenset(
    [
        ".3gp",
        ".avi",
        ".flv",
        ".m2ts",
        ".m4v",
        ".mkv",
        ".mov",
        ".mp4",
        ".mpeg",
        ".mpg",
        ".mts",
        ".ogv",
        ".ts",
        ".webm",
        ".wmv",
    ]
)
# Containers only: a playlist under a video's name must not make FFmpeg open other files.
_CONTAINERS = "mov,matroska,avi,flv,mpeg,mpegts,mpegvideo,m4v,ogg,asf,h264,hevc,gif,mp3,aac,wav"
_OPEN = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
# Old files have tags that are not UTF-8. PyAV 19, which needs Python 3.12, takes them unasked.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}


@dataclass(frozen=True)
class Probe:
    """What a readable video file holds. `width` and `height` are as shown, after rotation."""

    duration: float
    frames: int
    width: int
    height: int

    @property
    def rate(self) -> float:
        return self.frames / self.duration if self.duration else 0.0


@contextmanager
def opened(path: str | Path) -> Iterator[Any]:
    """A PyAV container. Any failure to read it becomes a `MediaError` with the cause."""
    path = Path(path).absolute()
    try:
        if not path.stat().st_size:
            raise MediaError("the file is empty")
        with av.open(str(path), container_options=_OPEN, **_ANY_TAGS) as container:
            yield container
    except OSError as error:
        raise MediaError(f"cannot be read: {error.strerror}") from error
    except av.FFmpegError as error:
        with path.open("rb") as file:
            began_as_mp4 = file.read(8)[4:] == b"ftyp"
        cause = "truncated or damaged" if began_as_mp4 else "not a video, or damaged"
        raise MediaError(f"{cause} ({error.strerror})") from error


def video_stream(container: Any) -> Any:
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    if not streams or streams[0].codec_context is None:
        raise MediaError("not a video: it has no picture that can be decoded")
    return streams[0]


def timed_frames(container: Any) -> Iterator[tuple[float, Any]]:
    """Each PyAV frame with its seconds since the first, always increasing."""
    stream = video_stream(container)
    # Files are decoded in parallel, and a threaded decoder hides errors.
    stream.codec_context.thread_count = 1
    interval = 1 / float(stream.guessed_rate or 25)
    start, previous = None, -interval
    for frame in container.decode(stream):
        if start is None:
            start = frame.time or 0.0
        time = -1.0 if frame.time is None else frame.time - start
        previous = time if time > previous else previous + interval
        yield previous, frame
    if start is None:
        raise MediaError("not a video: it has no frames")


def upright(frame: Any, pixels: Array) -> Array:
    """PyAV reports a frame's rotation but does not apply it."""
    turns = round(frame.rotation / 90)
    return np.ascontiguousarray(np.rot90(pixels, turns)) if turns else pixels


def frames(path: str | Path, side: int | None = None) -> Iterator[tuple[float, Array]]:
    """Seconds and upright RGB pixels of each frame, squeezed to a square of `side` if given."""
    scaler = VideoReformatter()
    with opened(path) as container:
        for time, frame in timed_frames(container):
            scaled = scaler.reformat(frame, side, side, "rgb24", interpolation="AREA", threads=1)
            yield time, upright(frame, scaled.to_ndarray())


def frames_at(path: str | Path, times: list[float]) -> list[Array]:
    """The upright RGB frame at or just after each time, or the last frame."""
    waiting = sorted(set(times), reverse=True)
    found: dict[float, Array] = {}
    with opened(path) as container:
        for time, frame in timed_frames(container):
            while waiting and waiting[-1] <= time + 1e-3:
                found[waiting.pop()] = upright(frame, frame.to_ndarray(format="rgb24"))
            if not waiting:
                break
        found |= dict.fromkeys(waiting, upright(frame, frame.to_ndarray(format="rgb24")))
    return [found[time] for time in times]


def probe(path: str | Path) -> Probe:
    """Check a file from end to end, decoding only its first frame."""
    with opened(path) as container:
        _, first = next(timed_frames(container))
        sideways = round(first.rotation / 90) % 2
        size = (first.height, first.width) if sideways else (first.width, first.height)
    with opened(path) as container:
        picture = video_stream(container)
        declared = _declared_seconds(container, picture)
        count, start, end, last_of_any = 0, np.inf, -np.inf, 0.0
        for packet in container.demux():
            stamp = packet.dts if packet.pts is None else packet.pts
            if not packet.size:
                continue
            if packet.is_corrupt and container.format.name.startswith("mov"):
                raise MediaError("truncated: its last frame is cut short")
            count += packet.stream is picture
            if stamp is not None:
                until = float((stamp + (packet.duration or 0)) * packet.time_base)
                last_of_any = max(last_of_any, until)
                if packet.stream is picture:
                    start, end = min(start, float(stamp * packet.time_base)), max(end, until)
        seconds = end - start if end > start else count / float(picture.guessed_rate or 25)
    # Headers are a little off in healthy files, most of all at low frame rates.
    slack = max(0.5, 2 * seconds / max(count, 1))
    if max(last_of_any, seconds) < declared - slack:
        raise MediaError(f"truncated: it ends at {seconds:.1f} s of a declared {declared:.1f} s")
    return Probe(seconds, count, *size)


def _declared_seconds(container: Any, picture: Any) -> float:
    if container.format.name == "avi" and picture.frames and picture.time_base:
        # FFmpeg shortens an AVI's duration to fit the bytes that are there.
        return float(picture.frames * picture.time_base)
    return float(container.duration or 0) / av.time_base


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
