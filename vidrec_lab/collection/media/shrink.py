"""A small copy of a video: good enough to watch and to rate, at a tenth of the size or less."""

from collections.abc import Iterator
from pathlib import Path

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection.media import audio, decode
from vidrec_lab.collection.media.encode import write_video

SIDE, RATE = 384, 12.0  # pixels on the longer side, and frames a second, at most
BYTES = 2_500_000  # what a copy may take, so that 3,000 of them stay well under 10 GB
# Bits a second. Past about eight minutes, the least that is watchable makes a copy exceed BYTES.
_SOUND, _LEAST_PICTURE, _MOST_PICTURE = 20_000, 20_000, 160_000
_INDEX = 3_000  # the MP4 file's own tables


def _fewer_frames(path: Path) -> Iterator[tuple[float, Array]]:
    due = 0
    with decode.opened(path) as container:
        stream = decode.video_stream(container)
        for time, frame in decode.timed_frames(container):
            if (tick := int(time * RATE + 1e-3)) >= due:
                due = tick + 1
                yield time, decode.shown(frame, stream, SIDE)


def write_small_copy(source: Path, target: Path) -> None:
    """Write the whole of `source`, with its sound, as an H.264 file of about `BYTES` or fewer."""
    about = decode.probe(source)
    affordable = 8 * BYTES / max(about.duration, 1) - _SOUND - _INDEX
    picture = int(min(max(affordable, _LEAST_PICTURE), _MOST_PICTURE))
    sound, rate = audio.read_sound(source), min(about.rate or RATE, RATE)
    write_video(target, _fewer_frames(source), sound, audio.RATE, rate, (picture, _SOUND))
