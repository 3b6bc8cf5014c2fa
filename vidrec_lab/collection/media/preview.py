"""Stills and clips for a browser, made when first asked for and kept in the cache."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import audio, metadata
from vidrec_lab.collection.media.decode import (
    file_digest,
    opened,
    probe,
    shown,
    timed_frames,
    video_stream,
)
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import MediaError
from vidrec_lab.support.paths import cache_folder

VERSION = 2
STILL_SIDE, PICTURE_SIDE, CLIP_SIDE = 400, 640, 640
# A clip reaches the notebook in one message, so a larger file is shrunk even if it would play.
MAX_UNTOUCHED_BYTES = 48 * 2**20
_YCGCO = 8
_END_OF_JPEG = b"\xff\xd9"
_BLANK = 4.0  # the spread of a frame's grey levels


def _on_disk(files: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """The path and digest of each video's file. A collection shared without media has no paths."""
    rows = files.loc[files["path"] != "", ["video_id", "path", "digest"]].to_numpy()
    return {video: (path, known) for video, path, known in rows}


def clip_files(videos: Collection) -> dict[str, tuple[str, str]]:
    """The path and digest of each media file that can be shown, by video id."""
    return videos.memo("clip files", lambda: _on_disk(videos.playable.reset_index()))


def picture_files(videos: Collection) -> dict[str, tuple[str, str]]:
    """The path and digest of each picture that can be shown, by video id."""
    return videos.memo("picture files", lambda: _on_disk(videos.pictures))


@lru_cache(4096)
def _digest_while(path: Path, size: int, modified: int) -> str:
    return file_digest(path)


def checked_file(files: dict[str, tuple[str, str]], video: str) -> tuple[Path, str]:
    """A video's file and its digest, provided that it is still the file that was imported."""
    if video not in files:
        raise MediaError(f"{video} has no media file")
    path, known = Path(files[video][0]), files[video][1]
    if not path.is_file():
        raise MediaError(f"{path} was moved after the import")
    if _digest_while(path, path.stat().st_size, path.stat().st_mtime_ns) != known:
        raise MediaError(f"{path} was changed after the import; import it again")
    return path, known


def _cached(suffix: str, *key: object) -> Path:
    return cache_folder() / "previews" / f"{digest(VERSION, *key)}.{suffix}"


def _is_whole(preview: Path) -> bool:
    """Whether a cached still or clip is there, and has not been cut short."""
    try:
        if preview.suffix == ".jpg":
            return preview.read_bytes().endswith(_END_OF_JPEG)
        probe(preview)
    except (FileNotFoundError, MediaError):
        return False
    return True


def _sought(path: Path, time: float) -> Array | None:
    """The frame at `time`, decoded from the keyframe before it; None if seeking misses it."""
    with opened(path) as container:
        stream = video_stream(container)
        _, first = next(timed_frames(container))
        # Only a count from the start gives the times of an AVI file, or of joined recordings.
        if first.time is None or container.format.name in ("avi", "mpeg", "mpegts"):
            return None
        if stream.codec_context.colorspace >= _YCGCO:  # `timed_frames` converts these first.
            return None
        wanted = first.time + time
        container.seek(int(wanted / stream.time_base), stream=stream)
        for number, frame in enumerate(container.decode(stream)):
            if frame.time is None or (not number and frame.time > wanted + 1e-3):
                return None
            if frame.time >= wanted - 1e-3:
                return shown(frame, stream, STILL_SIDE)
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
        return shown(latest[1], video_stream(container), STILL_SIDE)


def _thumbnail(path: Path, duration: float) -> Array:
    """A frame from a little way in; a later one if that is blank, as in a fade."""
    early = min(duration / 3, 10.0) if duration > 0 else 0.0
    pixels = frame_at(path, early)
    return pixels if pixels.std() > _BLANK else frame_at(path, 2 * early)


def _small_picture(path: Path) -> Array:
    pixels = metadata.read_picture(path)
    shrink = min(1.0, PICTURE_SIDE / max(pixels.shape[:2]))
    size = [max(1, round(side * shrink)) for side in pixels.shape[1::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def still(videos: Collection, video: str, time: float | None = None) -> Path:
    """A JPEG, without metadata, of the frame at `time` seconds.

    By default it is the video's picture or, if it has none, a frame from a little way in.
    """
    pictured = time is None and video in picture_files(videos)
    path, known = checked_file((picture_files if pictured else clip_files)(videos), video)
    target = _cached("jpg", known, time)
    if not _is_whole(target):
        if pictured:
            pixels = _small_picture(path)
        elif time is None:
            pixels = _thumbnail(path, videos.videos["duration"].iloc[videos.ids.get_loc(video)])
        else:
            pixels = frame_at(path, time)
        metadata.write_picture(pixels, target)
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
    return ((time, shown(frame, stream, CLIP_SIDE)) for time, frame in timed_frames(container))


def _as_it_is(path: Path) -> bool:
    return path.stat().st_size <= MAX_UNTOUCHED_BYTES and plays_in_browsers(path)


def _converted(path: Path, known: str) -> Path:
    target = _cached("mp4", known)
    if not _is_whole(target):
        with opened(path) as container:
            rate = min(float(video_stream(container).guessed_rate or 25), 60.0)
            write_video(target, _small_frames(container), audio.read_sound(path), audio.RATE, rate)
    return target


def clip(videos: Collection, video: str) -> Path:
    """The whole video as an MP4 that browsers play: its own file if that will do."""
    path, known = checked_file(clip_files(videos), video)
    return path if _as_it_is(path) else _converted(path, known)


def write_clip(videos: Collection, video: str, target: Path) -> None:
    """Write the same clip for other people: without the metadata of the video's own file."""
    path, known = checked_file(clip_files(videos), video)
    if _as_it_is(path):
        with suppress(MediaError):  # What cannot be copied cleanly is converted.
            return metadata.copy_clip(path, target)
    return metadata.copy_clip(_converted(path, known), target)
