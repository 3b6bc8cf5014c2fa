"""Which videos and which judgments an experiment on quality uses."""

from collections.abc import Collection as Some
from collections.abc import Sequence

import numpy as np

from vidrec_lab.collection import Collection
from vidrec_lab.content.series import series_of
from vidrec_lab.errors import Unsupported
from vidrec_lab.judgments import PAIRS, Judgments, available_kinds, judgments_of
from vidrec_lab.recommenders.content import Signal, content_signals, resolve_signal

View = tuple[Collection, Judgments]
_STILL = 0.25  # grey levels of mean change, below which a signature shows only noise


def judged_views(
    videos: Collection,
    judgments: str | Sequence[str] = (),
    queries: int = 0,
    seed: int = 0,
    *,
    barred: Some[str] = (PAIRS,),
) -> list[View]:
    """For each kind of judgment, what methods may see, and a seeded sample of the queries.

    By default these are all the kinds that the collection has, but a generator's truth stands in
    for the categories and copies that it was made from. Kinds that are `barred` are left out. Bar
    nothing only if you pass `pairs=judged.pairs` to `run`, as scattered pairs need.
    """
    wanted = [judgments] if isinstance(judgments, str) else list(judgments)
    if not (wanted := [kind for kind in wanted if kind]):
        wanted = available_kinds(videos)
        if "truth" in wanted:
            wanted = [kind for kind in wanted if kind not in ("categories", "copies")]
    views = [judgments_of(videos, kind, seed) for kind in wanted if kind not in barred]
    if not views:
        raise Unsupported(f"{videos.name} has no judgments that this experiment can use")
    return [(visible, judged.sample(queries, seed)) for visible, judged in views]


def _moves(videos: Collection) -> bool:
    """Whether two videos have motion. Every still shot has the same signature."""
    series = series_of(videos)
    moving = np.flatnonzero(np.abs(series.values).mean(axis=1) >= _STILL)
    return len(np.unique(np.searchsorted(series.offsets, moving, side="right"))) > 1


def telling_content(videos: Collection, content: Signal = "auto") -> Signal:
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


def score(methods, visible, judged, cutoffs=(5, 10, 20), metrics=None):  # type: ignore  # MOVED
    import vidrec_lab as vl

    lists = vl.run(methods, visible, judged.queries, top=max(cutoffs))
    return vl.evaluate(lists, judged, cutoffs, metrics)


def labelled_view(videos, kind="", queries=0, seed=0):  # type: ignore  # MOVED
    return judged_views(videos, kind, queries, seed, barred=("held-out", PAIRS))[0][1]
