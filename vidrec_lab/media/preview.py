"""Stills and clips for a browser, made when first asked for and kept in the cache."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2

from vidrec_lab.arrays import Array
from vidrec_lab.cache import digest
from vidrec_lab.collection import Collection
from vidrec_lab.errors import MediaError
from vidrec_lab.files import atomic_file
from vidrec_lab.media import audio
from vidrec_lab.media.decode import opened, timed_frames, upright, video_stream
from vidrec_lab.media.encode import write_video
from vidrec_lab.paths import cache_folder

VERSION = 1
STILL_SIDE, CLIP_SIDE = 400, 640
# A clip reaches the notebook in one message, so a larger file is shrunk even if it would play.
MAX_UNTOUCHED_BYTES = 48 * 2**20
_BLANK = 4.0  # the spread of a frame's grey levels


def with_files(videos: Collection) -> frozenset[str]:
    """The videos that have a media file. A collection shared without media has none."""
    media = videos.playable
    return videos.memo("with files", lambda: frozenset(media.index[media["path"] != ""]))


def _source(videos: Collection, video: str) -> tuple[Path, str]:
    if video not in with_files(videos):
        raise MediaError(f"{video} has no media file")
    path, known = videos.playable.loc[video, ["path", "digest"]]
    if not Path(path).is_file():
        raise MediaError(f"{path} was moved after the import")
    return Path(path), known


def _cached(suffix: str, *key: object) -> Path:
    return cache_folder() / "previews" / f"{digest(VERSION, *key)}.{suffix}"


def _shown(frame: Any, stream: Any, side: int) -> Array:
    """Upright RGB with square pixels, and no side longer than `side`."""
    width, height = frame.width * float(stream.sample_aspect_ratio or 1), frame.height
    shrink = min(1.0, side / max(width, height))
    size = (max(2, round(length * shrink)) for length in (width, height))
    scaled = frame.reformat(*size, "rgb24", interpolation="AREA", threads=1)
    return upright(frame, scaled.to_ndarray())


def _sought(path: Path, time: float) -> Array | None:
    """The frame at `time`, decoded from the keyframe before it; None if seeking misses it."""
    with opened(path) as container:
        stream = video_stream(container)
        _, first = next(timed_frames(container))
        # An AVI file has no presentation times, and only a count from its start recovers them.
        if first.time is None or container.format.name == "avi":
            return None
        wanted = first.time + time
        container.seek(int(wanted / stream.time_base), stream=stream)
        for number, frame in enumerate(container.decode(stream)):
            if frame.time is None or (not number and frame.time > wanted + 1e-3):
                return None
            if frame.time >= wanted - 1e-3:
                return _shown(frame, stream, STILL_SIDE)
    return None


def frame_at(path: Path, time: float) -> Array:
    """A small copy of the frame that `decode.frames_at` gives, by seeking where the file allows."""
    try:
        if (found := _sought(path, time)) is not None:
            return found
    except MediaError:
        pass  # A file that cannot seek may still decode; if not, the error comes again below.
    with opened(path) as container:
        for latest in timed_frames(container):
            if latest[0] >= time - 1e-3:
                break
        return _shown(latest[1], video_stream(container), STILL_SIDE)


def _thumbnail(path: Path, duration: float) -> Array:
    """A frame from a little way in; a later one if that is blank, as in a fade."""
    early = min(duration / 3, 10.0) if duration > 0 else 0.0
    pixels = frame_at(path, early)
    return pixels if pixels.std() > _BLANK else frame_at(path, 2 * early)


def still(videos: Collection, video: str, time: float | None = None) -> Path:
    """A JPEG of the frame at `time` seconds, or by default the thumbnail."""
    path, known = _source(videos, video)
    target = _cached("jpg", known, time)
    if not target.exists():
        duration = videos.videos["duration"].iloc[videos.ids.get_loc(video)]
        pixels = _thumbnail(path, duration) if time is None else frame_at(path, time)
        _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
        with atomic_file(target) as partial:
            partial.write_bytes(jpeg.tobytes())
    return target


def plays_in_browsers(path: Path) -> bool:
    """Whether the file is an MP4 of 8-bit H.264, with AAC or no sound."""
    with opened(path) as container:
        picture = video_stream(container).codec_context
        sounds = [stream.codec_context for stream in container.streams.audio]
        return (
            path.suffix.lower() == ".mp4"
            and "mp4" in container.format.name
            and (picture.name, picture.pix_fmt) == ("h264", "yuv420p")
            and all(sound is not None and sound.name == "aac" for sound in sounds)
        )


def _small_frames(container: Any) -> Iterator[tuple[float, Array]]:
    stream = video_stream(container)
    return ((time, _shown(frame, stream, CLIP_SIDE)) for time, frame in timed_frames(container))


def clip(videos: Collection, video: str) -> Path:
    """The whole video as an MP4 that browsers play: its own file if that will do."""
    path, known = _source(videos, video)
    if path.stat().st_size <= MAX_UNTOUCHED_BYTES and plays_in_browsers(path):
        return path
    target = _cached("mp4", known)
    if not target.exists():
        with opened(path) as container:
            rate = min(float(video_stream(container).guessed_rate or 25), 60.0)
            write_video(target, _small_frames(container), audio.read_sound(path), audio.RATE, rate)
    return target
