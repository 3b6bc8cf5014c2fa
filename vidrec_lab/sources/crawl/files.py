"""From downloaded pieces to one playable file, with no ffmpeg program."""

import heapq
import re
from contextlib import ExitStack
from pathlib import Path

import av

from vidrec_lab.cache import digest
from vidrec_lab.errors import MediaError
from vidrec_lab.media.decode import opened, video_stream

_KEPT_AS_IT_IS = {"mov": ".mp4", "matroska": ".mkv"}


def file_stem(video: str) -> str:
    """A name that stays in its folder whatever the id, and differs where only case does."""
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', video)[:60]}-{digest(video)[:8]}"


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
            with av.open(str(target), "w", container_options={"fflags": "bitexact"}) as joined:
                copies = {id(s): joined.add_stream_from_template(s, True) for s in streams}
                tracks = [(p for p in s.container.demux(s) if p.size) for s in streams]
                for packet in heapq.merge(*tracks, key=lambda p: (p.dts or 0) * p.time_base):
                    packet.stream = copies[id(packet.stream)]
                    joined.mux(packet)
        except ValueError as error:
            raise MediaError(f"its streams cannot be joined ({error})") from error
    return target
