"""What the notebooks on Zhou et al.'s fusion need beside `run`, `evaluate` and `compare`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.metrics import BEST, WORST
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.compare import Comparison
from vidrec_lab.evaluation.complete import VISUAL, content_signal, with_signals
from vidrec_lab.evaluation.judgments import Judgments
from vidrec_lab.evaluation.statistics import with_interval
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.affrf import AFFRF, attention_fusion, feedback
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.recommenders.social import Social
from vidrec_lab.support.errors import InputError, Unsupported

ROUNDS, SHOWN, MOST_QUERIES = 5, 20, 200  # of simulated clicks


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


def with_feedback(
    method: AFFRF, videos: Collection, clicks: Judgments, scored: list[str], seed: int = 0
) -> AFFRF:
    """`method` with weights learnt from clicks on the lists of `clicks.queries`.

    A viewer clicks 5% of the results of grade 1, rising evenly to 90% at grade 5.
    A video in `scored` is neither asked nor shown, so no click touches a query being scored.
    """
    ranker = method.fit(videos.blind)
    clicks = replace(clicks, queries=sorted(set(clicks.queries) - set(scored)))
    if len(ranker.weights) == 1 or not clicks.queries:
        return method
    queries = videos.rows(clicks.sample(MOST_QUERIES, seed).queries)
    relevances, weights = ranker.relevances(queries), ranker.weights
    relevances[:, :, videos.rows(scored)] = 0
    rng = np.random.default_rng(seed)
    for _ in range(ROUNDS):
        rows, _ = best_rows(attention_fusion(relevances, weights), queries, SHOWN)
        line, video = np.nonzero(rows >= 0)[0], rows[rows >= 0]
        grades = clicks.grades(videos.ids[queries[line]], videos.ids[video])
        known = ~np.isnan(grades)
        shown = relevances[:, line[known], video[known]]
        clicked = rng.random(known.sum()) < np.interp(grades[known], [WORST, BEST], [0.05, 0.9])
        weights = feedback(weights, shown[:, clicked], shown[:, ~clicked])
    return replace(method, **dict(zip(ranker.modalities, weights.tolist(), strict=True)))
