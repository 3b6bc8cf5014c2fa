"""Decode a video as a player shows it: the same stream, length, orientation and colours."""

import errno
import hashlib
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.support.errors import MediaError

_SUFFIXES = ".3gp .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv"
VIDEO_SUFFIXES = frozenset(_SUFFIXES.split())
# Containers only: a playlist under a video's name must not make FFmpeg open other files.
_CONTAINERS = "mov,matroska,avi,flv,mpeg,mpegts,mpegvideo,m4v,ogg,asf,h264,hevc,gif,mp3,aac,wav"
_OPEN = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
# Old files have tags that are not UTF-8. PyAV 19, which needs Python 3.12, takes them unasked.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}

# The clock of these containers starts again where recordings were joined. FFmpeg's own tools
# take a step of over ten seconds for such a seam.
_JOINABLE, _LONGEST_STEP = ("mpeg", "mpegts"), 10.0
# Colour spaces by their numbers in ITU-T H.273. FFmpeg's scaler refuses all but the first set.
_SCALABLE, _UNSPECIFIED, _YCGCO = frozenset([0, 1, 2, 4, 5, 6, 7, 9]), 2, 8
_ROOM_TO_DECODE = 256 * 2**20  # bytes
Tally = Counter[str]  # of the frames that were "decoded", and those "skipped" as damaged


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


def _check_memory(error: Exception) -> None:
    """Raise MemoryError if the machine, and not the file, may be the cause of an FFmpeg error."""
    if isinstance(error, MemoryError):
        raise error
    # Some decoders report a failed allocation as invalid data, so ask for memory ourselves.
    np.empty(_ROOM_TO_DECODE, np.uint8)


@contextmanager
def opened(path: str | Path) -> Iterator[Any]:
    """Open a PyAV container. A failure to read it becomes a `MediaError` with the cause.

    A shortage of memory is no fault of the file, and becomes an `OSError`.
    """
    path = Path(path).absolute()
    try:
        try:
            if not path.stat().st_size:
                raise MediaError("the file is empty")
            with av.open(str(path), container_options=_OPEN, **_ANY_TAGS) as container:
                yield container
        except av.FFmpegError as error:
            _check_memory(error)
            with path.open("rb") as file:
                began_as_mp4 = file.read(8)[4:] == b"ftyp"
            cause = "truncated or damaged" if began_as_mp4 else "not a video, or damaged"
            raise MediaError(f"{cause} ({error.strerror})") from error
    except MemoryError as error:
        advice = "memory ran out while decoding; close other programs, or use fewer jobs"
        raise OSError(errno.ENOMEM, advice, str(path)) from error
    except OSError as error:
        raise MediaError(f"cannot be read: {error.strerror}") from error


def main_stream(streams: Sequence[Any]) -> Any | None:
    """The stream that a player picks: the first that is marked as the default, else the first.

    Covers, thumbnails and streams with no decoder are passed over, and a still comes last.
    """
    kinds = av.stream.Disposition
    aside = kinds.attached_pic | kinds.timed_thumbnails
    playable = [s for s in streams if s.codec_context is not None and not s.disposition & aside]
    return min(
        playable, key=lambda s: (s.frames == 1, not s.disposition & kinds.default), default=None
    )


def video_stream(container: Any) -> Any:
    """The picture that a player shows."""
    if (stream := main_stream(container.streams.video)) is None:
        raise MediaError("not a video: it has no picture that can be decoded")
    return stream


def decoded(container: Any, stream: Any, tally: Tally | None = None) -> Iterator[Any]:
    """Each PyAV frame of a stream. Damaged ones are skipped, unless they are the majority."""
    tally = Tally() if tally is None else tally
    # Files are decoded in parallel, and a threaded decoder hides errors.
    stream.codec_context.thread_count = 1
    for packet in container.demux(stream):
        try:
            found = packet.decode()
        except av.FFmpegError as error:
            _check_memory(error)
            tally["skipped"] += 1
        else:
            tally["decoded"] += len(found)
            yield from found
    if (skipped := tally["skipped"]) > tally["decoded"]:
        raise MediaError(f"damaged: {skipped:,} of its {tally.total():,} frames cannot be decoded")


class _Seams:
    """Closes the jumps of the clock in a file that was joined from several recordings."""

    def __init__(self, container: Any, stream: Any) -> None:
        self.joinable = container.format.name in _JOINABLE
        self.interval = 1 / float(stream.guessed_rate or 25)
        self.shift = 0.0
        self.last: float | None = None

    def shift_at(self, time: float) -> float:
        """The seconds to add to this reading of the clock. Give the readings in their order."""
        if self.joinable and self.last is not None:
            step = time - self.last
            if not -0.5 < step < _LONGEST_STEP + self.interval:
                self.shift += self.interval - step
        self.last = time
        return self.shift


def _scalable(frame: Any) -> Any:
    """The frame in a colour space that FFmpeg's scaler can turn into RGB."""
    if frame.colorspace == _YCGCO:
        graph = av.filter.Graph()
        if hasattr(graph, "threads"):  # PyAV 17.0 has no such setting.
            graph.threads = 1
        graph.link_nodes(
            graph.add_buffer(template=frame, time_base=frame.time_base),
            graph.add("colorspace", "ispace=ycgco:iall=bt709:all=bt709:fast=1"),
            graph.add("buffersink"),
        ).configure()
        graph.push(frame)
        return graph.pull()
    if frame.colorspace not in _SCALABLE:
        frame.colorspace = _UNSPECIFIED  # Players fall back on the usual matrix too.
    return frame


def timed_frames(container: Any, tally: Tally | None = None) -> Iterator[tuple[float, Any]]:
    """Each PyAV frame with its seconds since the first, always increasing."""
    stream = video_stream(container)
    seams = _Seams(container, stream)
    start, previous = None, -seams.interval
    for frame in decoded(container, stream, tally):
        if start is None:
            start = frame.time or 0.0
        time = -1.0 if frame.time is None else frame.time + seams.shift_at(frame.time) - start
        previous = time if time > previous else previous + seams.interval
        yield previous, _scalable(frame)
    if start is None:
        raise MediaError("not a video: it has no frames")


def upright(frame: Any, pixels: Array) -> Array:
    """Turn and mirror a frame's pixels as its display matrix says. PyAV does not apply it."""
    # In older PyAV, `frame.side_data` ties the frame into a cycle that holds its memory.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return pixels
    # The point (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    if abs(b) > abs(a):
        pixels, a, d = pixels.swapaxes(0, 1), c, b
    return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])


def shown(frame: Any, stream: Any, side: int) -> Array:
    """A frame as upright RGB with square pixels, and with no side longer than `side`."""
    width, height = frame.width * float(stream.sample_aspect_ratio or 1), frame.height
    shrink = min(1.0, side / max(width, height))
    size = (max(2, round(length * shrink)) for length in (width, height))
    scaled = frame.reformat(*size, "rgb24", interpolation="AREA", threads=1)
    return upright(frame, scaled.to_ndarray())


def frames(
    path: str | Path, side: int | None = None, tally: Tally | None = None
) -> Generator[tuple[float, Array]]:
    """Seconds and upright RGB pixels of each frame, squeezed to a square of `side` if given."""
    scaler = VideoReformatter()
    with opened(path) as container:
        for time, frame in timed_frames(container, tally):
            scaled = scaler.reformat(frame, side, side, "rgb24", interpolation="AREA", threads=1)
            yield time, upright(frame, scaled.to_ndarray())


def probe(path: str | Path) -> Probe:
    """Check a file from end to end, decoding only its first frame."""
    with closing(frames(path)) as pictures:
        height, width, _ = next(pictures)[1].shape
    return Probe(*extent(path), width, height)


def extent(path: str | Path) -> tuple[float, int]:
    """A video's seconds and frames, without decoding any. A file that was cut short is refused."""
    with opened(path) as container:
        picture = video_stream(container)
        declared, seams = _declared_seconds(container, picture), _Seams(container, picture)
        count, start, end, last_of_any = 0, np.inf, -np.inf, 0.0
        for packet in container.demux():
            if not packet.size:
                continue
            if packet.is_corrupt and container.format.name.startswith("mov"):
                raise MediaError("truncated: its last frame is cut short")
            # A clip that was cut without encoding keeps a lead-in, which an edit list hides.
            is_shown = packet.stream is picture and not packet.is_discard
            count += is_shown
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is None:
                continue
            ticks, per_second = packet.time_base.as_integer_ratio()  # fractions are slow
            since = stamp * ticks / per_second
            if is_shown and packet.dts is not None:
                seams.shift_at(packet.dts * ticks / per_second)
            until = (stamp + (packet.duration or 0)) * ticks / per_second
            last_of_any = max(last_of_any, until)
            if is_shown:
                start, end = min(start, since + seams.shift), max(end, until + seams.shift)
        seconds = end - start if end > start else count / float(picture.guessed_rate or 25)
    # Headers are a little off in healthy files, most of all at low frame rates.
    slack = max(0.5, 2 * seconds / max(count, 1))
    if max(last_of_any, seconds) < declared - slack:
        raise MediaError(f"truncated: it ends at {seconds:.1f} s of a declared {declared:.1f} s")
    return seconds, count


def _declared_seconds(container: Any, picture: Any) -> float:
    if container.format.name in _JOINABLE:
        return 0.0  # It has no header, and FFmpeg's guess from the clock may span a seam.
    if container.format.name == "avi" and picture.frames and picture.time_base:
        # FFmpeg shortens an AVI's duration to fit the bytes that are there.
        return float(picture.frames * picture.time_base)
    return float(container.duration or 0) / av.time_base


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
