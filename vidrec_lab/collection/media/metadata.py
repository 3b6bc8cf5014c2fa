"""Copies of clips and pictures that carry no metadata, for whatever leaves the user's machine.

Cameras and editors write an owner's name, a GPS position and file paths into a file's tags, into
extra streams, and between the frames of H.264.
"""

from pathlib import Path

import av
import cv2
import numpy as np
from av.bitstream import BitStreamFilterContext
from PIL import Image, ImageOps

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection.media.decode import main_stream, opened, video_stream
from vidrec_lab.support.errors import MediaError
from vidrec_lab.support.files import atomic_file

# Type 6 is H.264's supplemental information, where camcorders keep the date and the position.
_WITHOUT_NOTES = "filter_units=remove_types=6"


def copy_clip(source: Path, target: Path) -> None:
    """Write the picture and the main sound of an H.264 file as an MP4, and nothing else of it.

    Nothing is encoded again, and the rotation stays. A file that hides frames which were trimmed
    off is refused with a `MediaError`, since a copy would hold them too: convert such a file.
    """
    with atomic_file(target) as partial, opened(source) as container:
        picture = video_stream(container)
        kept = list(filter(None, [picture, main_stream(container.streams.audio)]))
        with av.open(str(partial), "w", "mp4", container_options={"fflags": "+bitexact"}) as clean:
            copies = {stream.index: clean.add_stream_from_template(stream) for stream in kept}
            # The filter frames its packets in another way, which the new stream must be told.
            without_notes = BitStreamFilterContext(_WITHOUT_NOTES, picture, copies[picture.index])
            for packet in container.demux(kept):
                index = packet.stream.index
                if index == picture.index and packet.is_discard:
                    raise MediaError("it holds frames that were trimmed off")
                if not packet.size:
                    continue
                for part in without_notes.filter(packet) if index == picture.index else [packet]:
                    part.stream = copies[index]
                    clean.mux(part)


def read_picture(source: Path) -> Array:
    """The upright RGB pixels of a JPEG, PNG or WebP file, as shape (height, width, 3)."""
    data = np.fromfile(source, np.uint8)
    pixels = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    if pixels is None:
        raise MediaError("not a picture, or damaged")
    if data[8:12].tobytes() == b"WEBP":  # OpenCV 4.10 does not heed its orientation.
        with Image.open(source) as picture:
            return np.array(ImageOps.exif_transpose(picture).convert("RGB"))
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))
