"""From downloaded pieces to one playable file, with no ffmpeg program."""

import heapq
import re
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from vidrec_lab.collection.media.decode import opened, video_stream
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import MediaError

_KEPT_AS_IT_IS = {"mov": ".mp4", "matroska": ".mkv"}


def file_stem(video: str) -> str:
    """A name that stays in its folder whatever the id, and differs where only case does."""
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', video)[:60]}-{digest(video)[:8]}"


def _from_zero(stream: Any) -> Iterator[Any]:
    """A stream's packets, timed from the start of their file. Separate files start apart."""
    start = round(Fraction(stream.container.start_time or 0, av.time_base) / stream.time_base)
    for packet in stream.container.demux(stream):
        if packet.size:
            packet.pts = None if packet.pts is None else packet.pts - start
            packet.dts = None if packet.dts is None else packet.dts - start
            yield packet


def join(pieces: list[Path], folder: Path, video: str) -> Path:
    """Copy the first piece's picture and the last one's sound into one file, as they are."""
    with opened(pieces[0]) as container:
        suffix = _KEPT_AS_IT_IS.get(container.format.name.split(",")[0])
    if suffix and len(pieces) == 1:
        return pieces[0].replace(folder / f"{file_stem(video)}{suffix}")
    with ExitStack() as stack:
        # A muxed file is opened twice, so that each stream is read at its own pace.
        picture, sound = (stack.enter_context(opened(pieces[end])) for end in (0, -1))
        streams = [video_stream(picture), *sound.streams.audio[:1]]
        for_browsers = {stream.codec_context.name for stream in streams} <= {"h264", "aac"}
        target = folder / f"{file_stem(video)}.{'mp4' if for_browsers else 'mkv'}"
        try:
            # Without `bitexact`, Matroska adds a random id, and the same clip gets another digest.
            # The plus keeps the default flags, which convert the sound of an HLS stream.
            with av.open(str(target), "w", container_options={"fflags": "+bitexact"}) as joined:
                copies = {id(s): joined.add_stream_from_template(s, True) for s in streams}
                tracks = map(_from_zero, streams)
                for packet in heapq.merge(*tracks, key=lambda p: (p.dts or 0) * p.time_base):
                    packet.stream = copies[id(packet.stream)]
                    joined.mux(packet)
        except ValueError as error:
            raise MediaError(f"its streams cannot be joined ({error})") from error
    return target
