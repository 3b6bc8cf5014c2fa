"""What the notebooks on Zhou et al.'s fusion need beside `run`, `evaluate` and `compare`."""

import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.clicks import with_feedback
from vidrec_lab.evaluation.compare import Comparison
from vidrec_lab.evaluation.complete import VISUAL, content_signal, with_signals
from vidrec_lab.evaluation.statistics import with_interval
from vidrec_lab.recommenders.affrf import AFFRF
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.recommenders.social import Social
from vidrec_lab.support.errors import InputError, Unsupported

__all__ = [
    "headline",
    "is_multimodal",
    "leads_in_words",
    "social_relevance",
    "with_both_signals",
    "with_feedback",
]


def with_both_signals(videos: Collection, content: str = "auto") -> tuple[Collection, str]:
    """The videos that have both content and commenters, and the name of that content signal.

    The `content` "looks" is "auto", except that it puts pictures before words.
    """
    signal = content_signal(videos, "auto" if content == "looks" else content)
    if content == "looks" and signal != "cuboid":
        signal = next((name for name in VISUAL if name != "cuboid" and videos.mostly(name)), signal)
    if not signal:
        raise Unsupported(f"no content signal tells the videos of {videos.name} apart")
    return with_signals(videos, content=signal, commenters=True), signal


def social_relevance(reading: str, k: int) -> Social | SAR:
    """The paper's sJ, read as the "exact" overlap of Eq. 5, or as "sar" over k sub-communities."""
    if reading not in ("exact", "sar"):
        raise InputError(f"social must be exact or sar, not {reading!r}")
    return Social() if reading == "exact" else SAR(k=k)


def is_multimodal(videos: Collection) -> bool:
    """Whether AFFRF has two modalities to fuse. With titles alone it is just TF-IDF."""
    try:
        return len(AFFRF().fit(videos.blind).modalities) > 1
    except Unsupported:
        return False


def headline(result: Comparison) -> pd.DataFrame:
    """The rows that claims are decided on: MAP at 10, or AUC on scattered pairs."""
    return result.table.query("metric in ('MAP', 'AUC') and cutoff in (0, 10) and queries > 1")


def leads_in_words(result: Comparison, rivals: list[str]) -> str:
    """A sentence on the baseline's lead over each of these rivals, with its 95% interval."""
    rows = headline(result).query("method in @rivals").dropna(subset="difference")
    if rows.empty:
        return "Too few lists are judged to compare these methods."
    leads = ", ".join(
        with_interval(-row.difference, -row.difference_high, -row.difference_low, "+.3f")
        + f" over {row.method}"
        for row in rows.itertuples()
    )
    metric = "AUC" if rows["metric"].eq("AUC").all() else "MAP@10"
    queries = rows["queries"].max()
    return f"In {metric} on {queries:,} queries, {result.baseline} has a lead of {leads}."
