"""Sound: streaming decode, and the tempo that AFFRF compares."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from vidrec_lab.algorithms.arrays import Array, Arrays
from vidrec_lab.collection.media.decode import decoded, main_stream, opened
from vidrec_lab.collection.media.extraction import Extractor
from vidrec_lab.support.errors import MediaError

RATE = 16_000
_HOP = 160  # a hundred loudness readings a second
_WINDOW = 400  # readings behind one estimate of tempo
_BEAT_LAGS = np.arange(30, 101)  # 200 down to 60 beats a minute


def chunks(path: str | Path, size: int = RATE) -> Iterator[Array]:
    """Mono samples at `RATE`, `size` at a time. Damaged parts are left out."""
    try:
        with opened(path) as container:
            if (stream := main_stream(container.streams.audio)) is None:
                return
            resampler = av.AudioResampler("flt", "mono", RATE, frame_size=size)
            for frame in decoded(container, stream):
                frame.pts = None
                yield from (piece.to_ndarray()[0] for piece in resampler.resample(frame))
            yield from (piece.to_ndarray()[0] for piece in resampler.resample(None))
    except (MediaError, ValueError):
        return


def read_sound(path: str | Path) -> Array:
    return np.concatenate([np.empty(0, np.float32), *chunks(path)])


def tempos(loudness: Array) -> Array:
    """Beats a minute in each four seconds with sound: the strongest period of its onsets."""
    onsets = np.maximum(np.diff(np.log(loudness + 1e-4)), 0)
    found = []
    for start in range(0, max(len(onsets) - _WINDOW, 0) + 1, _WINDOW // 2):
        window = onsets[start : start + _WINDOW]
        if len(window) >= 2 * _BEAT_LAGS[-1] and window.std() > 1e-3:
            window = np.convolve(window - window.mean(), [0.5, 1, 0.5], "same")
            periodicity = np.correlate(window, window, "full")[len(window) - 1 + _BEAT_LAGS]
            found.append(60 * RATE / _HOP / _BEAT_LAGS[periodicity.argmax()])
    return np.array(found)


def analyse(path: Path) -> Arrays:
    """`tempo`: its mean and standard deviation; NaN for a silent video."""
    hops = (chunk[: len(chunk) // _HOP * _HOP].reshape(-1, _HOP) for chunk in chunks(path))
    found = tempos(np.concatenate([np.empty(0), *(np.sqrt((h**2).mean(axis=1)) for h in hops)]))
    return {"tempo": np.array([found.mean(), found.std()] if len(found) else [np.nan, np.nan])}


TEMPO = Extractor("tempo", 1, analyse)
