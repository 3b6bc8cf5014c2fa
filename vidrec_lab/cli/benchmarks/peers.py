"""The kit and a peer on the same work, in the same run, with their answers checked."""

import importlib
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import vidrec_lab as vl
from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.zhou import cuboids
from vidrec_lab.algorithms.zhou.jaccard import InvertedIndex
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments import Judgments
from vidrec_lab.evaluation.scoring import evaluate
from vidrec_lab.experiments.efficiency import TOP, exact_search, query_of, race, top_of
from vidrec_lab.experiments.grow import Sized
from vidrec_lab.fast import indexed
from vidrec_lab.fast.cells import CellIndex, default_budget
from vidrec_lab.fast.kappa_j import emd_matrix
from vidrec_lab.fast.overlap import nearest
from vidrec_lab.fast.scan import Measure
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.threads import thread_count

Figures = dict[str, Any]


def peer(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"the peer {module} is missing; install the `bench` extra") from error


def agree(what: str, ours: Any, theirs: Any, tolerance: float = 1e-4) -> None:
    if np.shape(ours) != np.shape(theirs) or not np.allclose(ours, theirs, tolerance, tolerance):
        raise AssertionError(f"{what}: the kit and its peer give different answers")


def _ratio(work: str, seconds: dict[str, Floats]) -> Figures:
    """How many times as fast as each other side the kit is, and the mean seconds of all."""
    means = {side: each.mean() for side, each in seconds.items()}
    ratios = {f"{work}_vs_{side}": means[side] / means["kit"] for side in means if side != "kit"}
    return ratios | {f"{work}_{side}_seconds": mean for side, mean in means.items()}


def emd(sized: Sized) -> Figures:
    """The matrix between two videos of ten minutes, timed per pair. POT does only its diagonal."""
    first, second = np.random.default_rng(0).choice(sized.series.values, (2, 600))
    ot, wide = peer("ot"), (first.astype(float), second.astype(float))
    rivals = {
        "kit": lambda _: emd_matrix(first, second),
        "scipy": lambda _: cdist(*wide, "cityblock") / cuboids.BLOCKS,
        "pot": lambda _: [ot.emd2_1d(a, b, metric="cityblock") for a, b in zip(*wide, strict=True)],
    }
    seconds, answers = race(rivals, [None], repeats=10)
    agree("EMD against SciPy", answers["kit"][0], answers["scipy"][0])
    agree("EMD against POT", answers["kit"][0].diagonal(), answers["pot"][0])
    return _ratio("emd", {side: seconds[side] / np.size(answers[side]) for side in rivals})


def _scipy_scan(sized: Sized, row: int) -> Floats:
    query, scores = sized.series[row], np.zeros(len(sized.series))
    for video in np.flatnonzero(sized.series.lengths):
        similar = 1 / (1 + cdist(query, sized.series[video], "cityblock") / cuboids.BLOCKS)
        matched = linear_sum_assignment(similar, maximize=True)
        scores[video] = similar[matched].sum() / max(similar.shape)
    return scores


def search(sized: Sized, scanned: int = 4) -> Figures:
    """The top 20 under kJ. The SciPy scan is slow, so it does only the first few of the queries."""
    cells, budget = CellIndex.of(sized.series), default_budget(len(sized.series))
    rows, exact = sized.queries.tolist(), exact_search(sized)

    def through_index(row: int) -> Ints:
        return top_of(indexed.by_cells(query_of(sized, row), cells, budget, TOP), row)

    slow, found = race({"kit": exact, "scipy": lambda q: _scipy_scan(sized, q)}, rows[:scanned])
    for row, ours, scores in zip(rows, found["kit"], found["scipy"], strict=False):
        agree("exact top 20", scores[ours], scores[top_of(scores, row)], 1e-5)
    fast, lists = race({"exact": exact, "kit": through_index}, rows)
    figures = _ratio("exact", slow) | _ratio("indexed", fast)
    recalls = [np.isin(*both).mean() for both in zip(lists["exact"], lists["kit"], strict=True)]
    gain = figures["exact_vs_scipy"] * figures["indexed_vs_exact"]
    return figures | {"indexed_vs_scipy": gain, "indexed_recall": np.mean(recalls)}


def warping(sized: Sized, videos: int = 100) -> Figures:
    """DTW and ERP from a query to some videos, against dtaidistance's DTW in C.

    That has no ERP and no L1 cost, so it aligns the same series under its own Euclidean cost. The
    work is the same, but the answers differ, and the tests check them instead.
    """
    dtw, others = peer("dtaidistance.dtw_ndim"), np.arange(len(sized.series))[-videos:]
    wide = {row: sized.series[row].astype(float) for row in [*others, *sized.queries]}

    def ours(measure: Any) -> Any:
        return lambda row: replace(query_of(sized, row), measure=Measure(measure)).scores(others)

    def theirs(row: int) -> list[float]:
        return [dtw.distance_fast(wide[row], wide[other], use_pruning=False) for other in others]

    rows = sized.queries[:4].tolist()
    rivals = {"dtw": ours("dtw"), "erp": ours("erp"), "peer": theirs}
    seconds = {name: each.sum() for name, each in race(rivals, rows)[0].items()}
    return {f"{name}_vs_dtaidistance": seconds["peer"] / seconds[name] for name in ("dtw", "erp")}


def social(videos: Collection, k: int = 10) -> Figures:
    """Every video's neighbours by cosine, which both can compute, with the index's building."""
    knn, incidence = peer("implicit.nearest_neighbours"), videos.incidence
    by_user, everyone = sparse.csr_matrix(incidence.T, dtype=float), np.arange(len(videos))

    def theirs(_: None) -> Any:
        # implicit counts a video as its own neighbour.
        model = knn.CosineRecommender(K=k + 1, num_threads=thread_count())
        with warnings.catch_warnings(action="ignore"):
            model.fit(by_user, show_progress=False)
        return model.similarity

    def ours(_: None) -> Floats:
        return nearest(InvertedIndex(incidence), everyone, k, cosine=(0, 0.5))[1]

    rivals: dict[str, Any] = {"kit": ours, "implicit": theirs}
    seconds, answers = race(rivals, [None], repeats=7, thread_count=thread_count())
    totals = np.asarray(answers["implicit"][0].sum(axis=1)).ravel() - (incidence.sum(axis=1) > 0)
    agree("neighbours against implicit", answers["kit"][0].sum(axis=1), totals)
    return _ratio("social", seconds)


def ingest(videos: Collection, most_seconds: float = 900) -> Figures:
    """CPU time over all threads. The detectors differ, so their cuts are not compared."""
    scenedetect = peer("scenedetect")
    files = videos.playable[videos.playable["path"] != ""]
    lengths = videos.videos["duration"].to_numpy()[videos.rows(files.index)]
    taken = max(1, int(np.searchsorted(np.cumsum(lengths), most_seconds, "right")))

    def theirs(path: str) -> Any:
        return scenedetect.detect(path, scenedetect.ContentDetector())

    rivals = {"kit": vl.signatures, "scenedetect": theirs}
    seconds, _ = race(rivals, list(files["path"])[:taken], clock=time.process_time)
    return _ratio("ingest", seconds)


def _made_up_run(queries: int, top: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Lists, and 20 judgments a query, of which half are on videos of its list."""
    rng, videos = np.random.default_rng(0), 100_000
    steps = rng.integers(1, videos // (top + 10), size=(queries, top + 10)).cumsum(axis=1)
    met = rng.permuted((rng.integers(videos, size=(queries, 1)) + steps) % videos, axis=1)
    query_ids, video_ids = (pd.Index([f"{c}{n}" for n in range(videos + queries)]) for c in "qv")
    line, place = np.indices((queries, top)).reshape(2, -1)
    listed = {"query": query_ids[line], "rank": place + 1, "video": video_ids[met[line, place]]}
    places = np.r_[np.arange(0, top, top // 10), top + np.arange(10)]
    judged = {"query": query_ids[:queries].repeat(len(places)), "iteration": 0}
    qrels = pd.DataFrame(judged | {"video": video_ids[met[:, places].ravel()]})
    relevance = rng.integers(4, size=len(qrels))
    return pd.DataFrame(listed).assign(score=1 / (place + 1)), qrels.assign(relevance=relevance)


def _nested(table: pd.DataFrame, column: str) -> dict[str, dict[str, Any]]:
    nested: dict[str, dict[str, Any]] = {}
    for query, video, value in zip(
        *(table[c].tolist() for c in ("query", "video", column)), strict=True
    ):
        nested.setdefault(query, {})[video] = value
    return nested


def evaluation(queries: int = 20_000, top: int = 100) -> Figures:
    """Four metrics at two cut-offs for each query. Each side starts from its own form in memory."""
    trec, (listed, qrels) = peer("pytrec_eval"), _made_up_run(queries, top)
    with tempfile.TemporaryDirectory() as folder:
        qrels.to_csv(path := Path(folder, "qrels"), sep=" ", header=False, index=False)
        judged = Judgments.from_trec(path)
    run = Run(listed.assign(method="run"), {"run": ""}, list(listed["query"].unique()), top)
    their_qrels, their_run = _nested(qrels, "relevance"), _nested(listed, "score")
    names, cutoffs = {"P": "P", "recall": "recall", "MAP": "map_cut", "nDCG": "ndcg_cut"}, (10, top)
    measures = {f"{name}.{cutoffs[0]},{cutoffs[1]}" for name in names.values()}
    rivals = {
        # A copy of the judgments has none of the lookup tables that an earlier call built.
        "kit": lambda _: evaluate(run, replace(judged), cutoffs, list(names)),
        "trec_eval": lambda _: trec.RelevanceEvaluator(their_qrels, measures).evaluate(their_run),
    }
    seconds, answers = race(rivals, [None], repeats=3)
    theirs = pd.DataFrame.from_dict(answers["trec_eval"][0], orient="index")
    for (metric, cutoff), ours in answers["kit"][0].groupby(["metric", "cutoff"]):
        expected = theirs.loc[ours["query"], f"{names[metric]}_{cutoff}"]
        agree(f"{metric}@{cutoff} against trec_eval", ours["value"], expected, 1e-6)
    return _ratio("evaluate", seconds)
