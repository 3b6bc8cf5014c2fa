"""The number of sub-communities (Zhou et al., Fig. 9), and how close SAR comes to Eq. 5."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.arrays import Array, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.errors import DataWarning, InputError, Unsupported
from vidrec_lab.evaluation.compare import compare, summarise
from vidrec_lab.evaluation.metrics import evaluate
from vidrec_lab.experiments.common import judged_views
from vidrec_lab.experiments.omega import METRICS, PAPER_OMEGA
from vidrec_lab.judgments import Judgments
from vidrec_lab.recommenders.base import Lists, Ranker, as_table, batches
from vidrec_lab.recommenders.content import Content, resolve_signal
from vidrec_lab.recommenders.fusion import fuse
from vidrec_lab.recommenders.sar import SAR, SARRanker
from vidrec_lab.recommenders.social import Social, inverted_index
from vidrec_lab.runs import Run
from vidrec_lab.search.topk import best_rows
from vidrec_lab.social.labels import Cut, check_k, part_sizes
from vidrec_lab.social.partition import PARTITIONERS

PAPER_K = 60
EXACT = "exact Jaccard"
ALL_PARTITIONERS = tuple(PARTITIONERS)
Partitioners = str | Sequence[str | Cut]
_EDGE_SAMPLE = 200


def named(partitioners: Partitioners) -> dict[str, Any]:
    """Each partitioner under its name; a function goes by its own."""
    several = [partitioners] if isinstance(partitioners, str) else partitioners
    if not several:
        raise InputError(f"name at least one partitioner of {', '.join(PARTITIONERS)}")
    for one in several:
        if not callable(one) and one not in PARTITIONERS:
            raise InputError(f"unknown partitioner {one!r}; choose from {', '.join(PARTITIONERS)}")
    return {getattr(one, "__name__", str(one)): one for one in several}


def usable_ks(videos: Collection, ks: int | Sequence[int]) -> list[int]:
    """The values of k that the collection has enough users for, in order."""
    users, wanted = int(videos.counts()["users"]), sorted(set(np.atleast_1d(ks).tolist()))
    check_k(wanted[0] if wanted else 0, users)
    if wanted[-1] > users:
        warnings.warn(f"k above the {users:,} users is left out", DataWarning, stacklevel=2)
    return [k for k in wanted if k <= users]


def nearest_to_paper(ks: Sequence[int]) -> int:
    return min(ks, key=lambda k: abs(k - PAPER_K))


def content_signal(videos: Collection, content: str) -> Any:
    """The content signal to fuse with; "" if none was asked for and the collection has none."""
    try:
        return resolve_signal(videos, content)
    except Unsupported:
        if content != "auto":
            raise
        return ""


def _fitted(
    videos: Collection, ks: Sequence[int], partitioners: Partitioners, seed: int
) -> Iterator[tuple[str, int, SARRanker]]:
    for (name, partitioner), k in product(named(partitioners).items(), ks):
        with warnings.catch_warnings():
            # `partition_sizes` gives the real number of parts.
            warnings.simplefilter("ignore", DataWarning)
            ranker = SAR(k, partitioner, seed=seed).fit(videos.blind)
        yield name, k, ranker


def partition_sizes(
    videos: Collection,
    ks: Sequence[int],
    partitioners: Partitioners = ALL_PARTITIONERS,
    seed: int = 0,
) -> pd.DataFrame:
    """Each partition's real number of `parts`, and the `users` and `share` of its k largest."""
    tables = []
    for name, k, ranker in _fitted(videos, ks, partitioners, seed):
        sizes = np.sort(part_sizes(ranker.labels))[::-1]
        about = {"partitioner": name, "k": k, "parts": len(sizes), "lone": np.sum(sizes == 1)}
        ranked = {"place": np.arange(len(sizes)) + 1, "users": sizes, "share": sizes / sizes.sum()}
        tables.append(pd.DataFrame(about | ranked).head(k))
    return pd.concat(tables, ignore_index=True)


def edge_weights(videos: Collection, seed: int = 0) -> pd.DataFrame:
    """The `share` of edges at each `weight` (5 stands for 5 or more), around a sample of users."""
    index = inverted_index(videos)
    present = np.flatnonzero(np.diff(index.videos_of.indptr))
    counts = np.zeros(6)
    for user in np.random.default_rng(seed).permutation(present)[:_EDGE_SAMPLE]:
        row = index.videos_of[[user]] @ index.users_of
        counts += np.bincount(np.minimum(row.data[row.indices != user], 5), minlength=6)
    return pd.DataFrame({"weight": range(1, 6), "share": counts[1:] / max(counts.sum(), 1)})


def _correlations(ours: Floats, theirs: Floats, queries: Ints) -> Floats:
    """Pearson's r between each query's two rows of scores, less the query's own place."""
    lines, others = np.arange(len(queries)), ours.shape[1] - 1
    centred = []
    for scores in ours, theirs:
        rows = scores - ((scores.sum(axis=1) - scores[lines, queries]) / others)[:, None]
        rows[lines, queries] = 0
        centred.append(rows)
    spread = np.prod([np.linalg.norm(rows, axis=1) for rows in centred], axis=0)
    return np.asarray(np.vecdot(*centred) / np.where(spread > 1e-12, spread, np.nan))


def list_overlap(scores: Floats, exact: Floats, queries: Ints, top: int) -> Floats:
    """The share of each exact top list that `scores` finds. A video that ties with it counts."""
    best = best_rows(exact, queries, top)[1]
    listed = best_rows(scores, queries, top)[0]
    worth = np.where(listed >= 0, np.take_along_axis(exact, listed, axis=1), 0)
    found = ((worth > 0) & (worth >= best[:, -1:])).sum(axis=1)
    length = (best > 0).sum(axis=1)
    return np.asarray(found / np.where(length > 0, length, np.nan))


def agreement(
    videos: Collection,
    ks: Sequence[int],
    partitioners: Partitioners = ALL_PARTITIONERS,
    queries: int = 300,
    top: int = 10,
    seed: int = 0,
) -> pd.DataFrame:
    """How Eq. 6 follows Eq. 5, and how it follows the mere ratio of two videos' numbers of users.

    The measures are the `overlap` of top lists, and the correlations `exact` and `size ratio`.
    """
    index = inverted_index(videos)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(index.sizes))[: queries or None]
    rankers, tables = list(_fitted(videos, ks, partitioners, seed)), []
    for batch in batches(rows, len(videos)):
        exact, ours = index.jaccard(batch), index.sizes[batch, None]
        ratio = np.minimum(ours, index.sizes) / np.maximum(ours, index.sizes)
        for name, k, ranker in rankers:
            scores = ranker.scores(batch)
            measures = {
                "overlap": list_overlap(scores, exact, batch, top),
                "exact": _correlations(scores, exact, batch),
                "size ratio": _correlations(scores, ratio, batch),
            }
            wide = pd.DataFrame({"partitioner": name, "k": k, "query": batch} | measures)
            tables.append(wide.melt(["partitioner", "k", "query"], var_name="measure"))
    return summarise(pd.concat(tables), seed).assign(cutoff=top)


def fused_scores(
    visible: Collection,
    judged: Judgments,
    signal: Any,
    socials: Mapping[Any, tuple[Ranker, Sequence[float]]],
    cutoff: int,
    listable: Mapping[Any, Array] | None = None,
) -> dict[tuple[Any, float], pd.DataFrame]:
    """Per-query scores of each social ranker at each of its omegas. Content is scored once.

    `listable` marks, for each ranker, the only videos that it may list.
    """
    if cutoff < 1:
        raise InputError(f"cutoff must be 1 or more, not {cutoff}")
    content = Content(signal).fit(visible.blind) if signal else None
    rows = visible.rows(judged.queries)
    found: dict[tuple[Any, float], list[Lists]] = {}
    for batch in batches(rows, len(visible)):
        ours = np.asarray(content.scores(batch), float) if content else np.zeros(1)
        for key, (ranker, omegas) in socials.items():
            theirs = ranker.scores(batch)
            for omega in omegas:
                scores = fuse(ours, theirs, omega)
                if listable:
                    scores *= listable[key]
                found.setdefault((key, omega), []).append(best_rows(scores, batch, cutoff))
    evaluated = {}
    for setting, lists in found.items():
        listed, best = map(np.concatenate, zip(*lists, strict=True))
        table = as_table("SAR", visible, rows, (listed, best))
        run = Run(table, {"SAR": ""}, judged.queries, cutoff, "", visible.blind.fingerprint)
        evaluated[setting] = evaluate(run, judged, [cutoff], METRICS)
    return evaluated


def k_sweep(
    videos: Collection,
    ks: Sequence[int],
    partitioners: Partitioners = ALL_PARTITIONERS,
    omegas: Sequence[float] = (),
    content: str = "auto",
    judgments: Sequence[str] = (),
    queries: int = 0,
    cutoff: int = 10,
    seed: int = 0,
) -> pd.DataFrame:
    """Effectiveness at each k, with its paired difference from the k nearest to the paper's 60.

    Every k is run at omega 0.7 (CSF-SAR) and 1 (SR-SAR), and that one k at all `omegas` too.
    Exact Jaccard stands beside the partitioners, the same at every k.
    """
    signal, middle = content_signal(videos, content), nearest_to_paper(ks)
    always = [PAPER_OMEGA, 1.0] if signal else [1.0]
    swept = sorted({*always, *np.atleast_1d(omegas).astype(float).tolist()}) if signal else always
    if not 0 <= min(swept) <= max(swept) <= 1:
        raise InputError("every omega must lie between 0 and 1")
    tables = []
    for visible, judged in judged_views(videos, judgments, queries, seed):
        socials: dict[Any, tuple[Ranker, Sequence[float]]] = {
            (name, k): (ranker, swept if k == middle else always)
            for name, k, ranker in _fitted(visible, ks, partitioners, seed)
        }
        socials[EXACT, middle] = Social().fit(visible.blind), swept
        found = fused_scores(visible, judged, signal, socials, cutoff)
        found |= {((EXACT, k), w): found[(EXACT, middle), w] for k, w in product(ks, always)}
        scores = pd.concat(
            rows.assign(partitioner=name, method=str(k), omega=omega)
            for ((name, k), omega), rows in found.items()
        )
        table = compare(scores, str(middle), seed).table
        tables.append(table.assign(judgments=judged.kind, content=signal))
    table = pd.concat(tables, ignore_index=True).drop(columns=["p", "p_holm"])
    table.insert(0, "k", table.pop("method").astype(int))
    return table.assign(baseline=middle)
