"""Which pairs a user study asks about (Zhou et al. 5.1), and how much of each list it covers."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.errors import DataWarning, InputError, Unsupported
from vidrec_lab.evaluation.metrics import CUTOFFS
from vidrec_lab.recommenders.base import run
from vidrec_lab.recommenders.named import method
from vidrec_lab.runs import Run

PAIR = ["query", "video"]
PAPER_METHODS = ("AFFRF", "CR", "SR", "CSF")


def source_videos(videos: Collection, count: int = 10) -> list[str]:
    """The videos that a crawl marked as sources; else the most popular of each category in turn.

    Popular means most viewed, then most commented on. Larger categories go first.
    """
    table = videos.videos
    if table["source"].any():
        return list(videos.ids[table["source"]])
    table = table.assign(users=np.diff(videos.incidence.indptr))
    table = table.sort_values(["views", "users"], ascending=False, kind="stable")
    groups = table.groupby("category")
    table = table.assign(turn=groups.cumcount(), smallness=-groups["video_id"].transform("size"))
    return list(table.sort_values(["turn", "smallness"], kind="stable")["video_id"][:count])


def study_lists(
    videos: Collection, methods: Sequence[str] = (), sources: Sequence[str] = (), top: int = 20
) -> Run:
    """The named methods' lists for the source videos.

    By default, those of the paper's four methods that the collection supports.

    Example:
        vl.Study(videos, study_lists(videos, ["CR", "SR"], top=10))
    """
    names = [methods] if isinstance(methods, str) else list(methods)
    chosen = {name: method(name) for name in names or PAPER_METHODS}
    for name in () if names else PAPER_METHODS:
        try:
            chosen[name].fit(videos.blind)
        except Unsupported as error:
            warnings.warn(f"the study leaves out {name}: {error}", DataWarning, stacklevel=2)
            del chosen[name]
    if not chosen:
        raise Unsupported(f"{videos.name} supports none of {', '.join(PAPER_METHODS)}")
    return run(chosen, videos, sources if len(sources) else source_videos(videos), top)


def pool(lists: Run) -> pd.DataFrame:
    """Each listed pair of query and video once, sorted by id to hide its method and rank."""
    pairs = lists.table[PAIR].drop_duplicates()
    if pairs.empty:
        raise InputError("the lists are empty, so there is nothing to rate")
    return pairs.sort_values(PAIR, ignore_index=True)


def coverage(lists: Run, answers: pd.DataFrame) -> pd.DataFrame:
    """By method, query and cut-off: the videos `listed`, those `judged`, and their `share`."""
    rated = pd.MultiIndex.from_frame(lists.table[PAIR]).isin(
        pd.MultiIndex.from_frame(answers[PAIR])
    )
    table = lists.table.assign(judged=rated)
    cutoffs = sorted({cutoff for cutoff in CUTOFFS if cutoff < lists.top} | {lists.top})
    heads = pd.concat(table[table["rank"] <= cutoff].assign(cutoff=cutoff) for cutoff in cutoffs)
    counts = heads.groupby(["method", "query", "cutoff"], sort=False, as_index=False).agg(
        listed=("judged", "size"), judged=("judged", "sum")
    )
    return counts.assign(share=counts["judged"] / counts["listed"])
