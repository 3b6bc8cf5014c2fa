"""Write H.264 files, with or without sound."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.support.errors import MediaError
from vidrec_lab.support.files import atomic_file

_TICK = Fraction(1, 90_000)


def write_video(
    path: Path,
    frames: Iterable[tuple[float, Array]],
    sound: Array | None = None,
    sample_rate: int = 16_000,
    rate: float = 25.0,
    bit_rates: tuple[int, int] | None = None,
) -> None:
    """Encode timed RGB frames, and mono `sound` from -1 to 1, as an MP4 that browsers play.

    H.264 needs even sides, so an odd row or column is cut off. `rate` is the usual frame rate.
    `bit_rates` caps the bits a second of the picture and of the sound.
    """
    pending = iter(frames)
    if (first := next(pending, None)) is None:
        raise MediaError("there are no frames to write")
    height, width = (side - side % 2 for side in first[1].shape[:2])
    x264 = {"preset": "superfast", "crf": "23", "threads": "1"}
    aac = {"aac_coder": "fast"}  # The default coder takes longer than the picture does.
    # A constant quality (2, in FFmpeg's steps of 118) spares it the search for a rate.
    aac |= {"b": str(bit_rates[1])} if bit_rates else {"flags": "+qscale", "global_quality": "236"}
    if bit_rates:
        x264.update(preset="veryfast", maxrate=str(bit_rates[0]), bufsize=str(4 * bit_rates[0]))
    with atomic_file(path) as partial, av.open(str(partial), "w", format="mp4") as container:
        picture = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), x264)
        codec = picture.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.time_base = _TICK
        if sound is not None and len(sound):
            track = container.add_stream("aac", sample_rate, aac, layout="mono")
            samples = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "fltp", "mono")
            samples.sample_rate, samples.pts = sample_rate, 0
            container.mux([*track.encode(samples), *track.encode(None)])
        scaler = VideoReformatter()
        for time, pixels in chain([first], pending):
            even = np.ascontiguousarray(pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2])
            frame = av.VideoFrame.from_ndarray(even, "rgb24")
            frame = scaler.reformat(frame, width, height, "yuv420p", threads=1)
            frame.pts, frame.time_base = round(time * _TICK.denominator), _TICK
            container.mux(picture.encode(frame))
        container.mux(picture.encode(None))
