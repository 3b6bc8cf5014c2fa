"""Stills and clips for a browser, made when first asked for and kept in the cache."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from PIL import Image

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import audio, decode, metadata
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import MediaError
from vidrec_lab.support.files import atomic_file
from vidrec_lab.support.paths import cache_folder

VERSION = 2
STILL_SIDE, PICTURE_SIDE, CLIP_SIDE = 400, 640, 640
# A clip reaches the notebook in one message, so a larger file is shrunk even if it would play.
MAX_UNTOUCHED_BYTES = 48 * 2**20
_YCGCO = 8


def files(videos: Collection, kind: str) -> dict[str, tuple[str, str]]:
    """The path and digest of each "clip" or "picture" that can be shown, by video id."""

    def on_disk() -> dict[str, tuple[str, str]]:
        table = videos.playable.reset_index() if kind == "clip" else videos.pictures
        rows = table[["video_id", "path", "digest"]].to_numpy()
        return {video: (path, known) for video, path, known in rows if path}

    return videos.memo(("files", kind), on_disk)


@lru_cache(4096)
def _digest_while(path: Path, size: int, modified: int) -> str:
    return decode.file_digest(path)


def _source(videos: Collection, kind: str, video: str) -> tuple[Path, str]:
    """A video's file and its digest, provided that it is still the file that was imported."""
    if video not in files(videos, kind):
        raise MediaError(f"{video} has no media file")
    name, known = files(videos, kind)[video]
    if not (path := Path(name)).is_file():
        raise MediaError(f"{path} was moved after the import")
    if _digest_while(path, path.stat().st_size, path.stat().st_mtime_ns) != known:
        raise MediaError(f"{path} was changed after the import; import it again")
    return path, known


def frame_at(path: Path, time: float) -> Array:
    """A small copy of the frame at or just after `time`, by seeking where the file allows."""
    with suppress(MediaError), decode.opened(path) as container:
        stream, (_, first) = decode.video_stream(container), next(decode.timed_frames(container))
        # Only a count from the start gives the times of an AVI file, or of joined recordings.
        counted = first.time is None or container.format.name in ("avi", "mpeg", "mpegts")
        if not counted and stream.codec_context.colorspace < _YCGCO:
            wanted = first.time + time
            container.seek(int(wanted / stream.time_base), stream=stream)
            for number, frame in enumerate(container.decode(stream)):
                if frame.time is None or (not number and frame.time > wanted + 1e-3):
                    break
                if frame.time >= wanted - 1e-3:
                    return decode.shown(frame, stream, STILL_SIDE)
    with decode.opened(path) as container:
        for latest in decode.timed_frames(container):
            if latest[0] >= time - 1e-3:
                break
        return decode.shown(latest[1], decode.video_stream(container), STILL_SIDE)


def still(videos: Collection, video: str, time: float | None = None) -> Path:
    """A JPEG, without metadata, of the frame at `time` seconds.

    By default it is the video's picture or, if it has none, a frame from a little way in.
    """
    pictured = time is None and video in files(videos, "picture")
    path, known = _source(videos, "picture" if pictured else "clip", video)
    if not (target := cache_folder() / "previews" / f"{digest(VERSION, known, time)}.jpg").exists():
        if time is None:
            time = min(10.0, videos.videos["duration"].iloc[videos.ids.get_loc(video)] / 3)
        picture = Image.fromarray(metadata.read_picture(path) if pictured else frame_at(path, time))
        picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
        with atomic_file(target) as partial:
            picture.save(partial, "JPEG", quality=90)
    return target


def plays_in_browsers(path: Path) -> bool:
    """Whether the file is an MP4 of 8-bit H.264, with AAC or no sound."""
    with decode.opened(path) as container:
        picture = decode.video_stream(container).codec_context
        sounds = [stream.codec_context for stream in container.streams.audio]
        return (
            path.suffix.lower() == ".mp4"
            and "mp4" in container.format.name
            and (picture.name, picture.pix_fmt) == ("h264", "yuv420p")
            and all(sound is not None and sound.name == "aac" for sound in sounds)
        )


def clip(videos: Collection, video: str, convert: bool = False) -> Path:
    """The whole video as an MP4 that browsers play: its own file if that will do, unless told."""
    path, known = _source(videos, "clip", video)
    if not convert and path.stat().st_size <= MAX_UNTOUCHED_BYTES and plays_in_browsers(path):
        return path
    if not (target := cache_folder() / "previews" / f"{digest(VERSION, known)}.mp4").exists():
        with decode.opened(path) as container:
            stream, timed = decode.video_stream(container), decode.timed_frames(container)
            frames = ((time, decode.shown(frame, stream, CLIP_SIDE)) for time, frame in timed)
            rate = min(float(stream.guessed_rate or 25), 60.0)
            write_video(target, frames, audio.read_sound(path), audio.RATE, rate)
    return target


def write_clip(videos: Collection, video: str, target: Path) -> None:
    """Write the same clip for other people: without the metadata of the video's own file."""
    try:
        metadata.copy_clip(clip(videos, video), target)
    except MediaError:  # What cannot be copied cleanly is converted.
        metadata.copy_clip(clip(videos, video, convert=True), target)
