"""Which content signal a comparison uses, and on which videos, so that gaps decide nothing."""

import numpy as np

from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.content import Signal, content_signals, resolve_signal
from vidrec_lab.recommenders.series import series_of
from vidrec_lab.support.errors import Unsupported

VISUAL = ("cuboid", "picture", "frames")  # the content signals that say what a video looks like
_STILL = 0.25  # grey levels of mean change, below which a signature shows only noise


def _moves(videos: Collection) -> bool:
    """Whether two videos have motion. Every still shot has the same signature."""
    series = series_of(videos)
    moving = np.flatnonzero(np.abs(series.values).mean(axis=1) >= _STILL)
    return len(np.unique(np.searchsorted(series.offsets, moving, side="right"))) > 1


def content_signal(videos: Collection, content: Signal = "auto") -> Signal:
    """The content signal for an experiment, which must tell videos apart; "" if `auto` finds none.

    It is `resolve_signal`'s choice, except that cuboids count as absent where nothing moves.
    """
    if content == "auto" and not content_signals(videos):
        return ""
    signal = resolve_signal(videos, content)
    if signal != "cuboid" or _moves(videos):
        return signal
    if content != "auto":
        raise Unsupported(f"nothing moves in the videos of {videos.name}, so cuboids see nothing")
    others = [name for name in content_signals(videos) if name != "cuboid"]
    return max(others, key=videos.signals.__getitem__, default="")


def with_signals(videos: Collection, content: Signal = "", commenters: bool = False) -> Collection:
    """The videos that have a content signal, or comments, or both.

    A video without a signal would count as a miss of the method that needs it, so that a gap in the
    data could decide a claim.
    """
    kept = np.ones(len(videos), dtype=bool)
    if content == "cuboid":
        kept &= series_of(videos).lengths > 0
    elif content:
        kept &= videos.having(content)
    if commenters:
        kept &= np.bincount(videos.comments["video"], minlength=len(videos)) > 0
    some = videos if kept.all() else videos.subset(np.flatnonzero(kept))
    if len(some) < 2 or (commenters and not some.has("commenters")):
        wanted = " and ".join(filter(None, [content, "shared commenters" * commenters]))
        raise Unsupported(f"too few videos of {videos.name} have {wanted}")
    return some
