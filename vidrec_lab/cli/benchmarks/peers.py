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

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import thread_count
from vidrec_lab.algorithms.zhou import cuboids
from vidrec_lab.algorithms.zhou.emd import emd_matrix
from vidrec_lab.algorithms.zhou.jaccard import InvertedIndex
from vidrec_lab.algorithms.zhou.user_graph import interest_graph
from vidrec_lab.cli.benchmarks.costs import cpu_seconds
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import keyframes
from vidrec_lab.evaluation.judgments import Judgments
from vidrec_lab.evaluation.scoring import evaluate
from vidrec_lab.evaluation.timing import race
from vidrec_lab.experiments.efficiency import TOP, query_of, recall, top_of
from vidrec_lab.experiments.grow import Sized
from vidrec_lab.fast import exact, indexed
from vidrec_lab.fast.cells import CellIndex, build_index, default_budget
from vidrec_lab.recommenders.communities.partition import figure3, figure3_literal
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.recommenders.series import series_of
from vidrec_lab.support.errors import InputError

Figures = dict[str, Any]


def peer(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"the peer {module} is missing; install the `bench` extra") from error


def agree(what: str, ours: Any, theirs: Any, tolerance: float = 1e-4) -> None:
    if np.shape(ours) != np.shape(theirs) or not np.allclose(ours, theirs, tolerance, tolerance):
        raise AssertionError(f"{what}: the kit and its peer give different answers")


def emd(videos: Collection) -> Figures:
    """The matrix between two videos of ten minutes; POT does a sample of its pairs."""
    ot, signatures = peer("ot"), series_of(videos).values
    rows = np.random.default_rng(0).integers(len(signatures), size=(2, 600))
    first, second = signatures[rows[0]], signatures[rows[1]]
    wide = first.astype(float), second.astype(float)
    pairs = list(zip(*(side[:200] for side in wide), strict=True))
    seconds, answers = race(
        {
            "kit": lambda _: emd_matrix(first, second),
            "scipy": lambda _: cdist(*wide, "cityblock"),
            "pot": lambda _: [ot.emd2_1d(a, b, metric="cityblock") for a, b in pairs],
        },
        [None],
        repeats=20,
    )
    matrix = answers["kit"][0]
    agree("EMD against SciPy", matrix, answers["scipy"][0] / cuboids.BLOCKS)
    agree("EMD against POT", matrix.diagonal()[: len(pairs)], answers["pot"][0])
    counts = {"kit": matrix.size, "scipy": matrix.size, "pot": len(pairs)}
    each = {name: 1e9 * seconds[name][0] / count for name, count in counts.items()}
    ratios = {f"emd_vs_{name}": each[name] / each["kit"] for name in ("pot", "scipy")}
    about = {"emd_data": videos.label, "emd_threads": 1}
    return ratios | {f"emd_{name}_ns": ns for name, ns in each.items()} | about


def _scipy_scan(sized: Sized, row: int) -> Floats:
    query, scores = sized.series[row], np.zeros(len(sized.series))
    for video in np.flatnonzero(sized.series.lengths):
        similar = 1 / (1 + cdist(query, sized.series[video], "cityblock") / cuboids.BLOCKS)
        matched = linear_sum_assignment(similar, maximize=True)
        scores[video] = similar[matched].sum() / max(similar.shape)
    return scores


def search(sized: Sized, scanned: int = 4) -> Figures:
    """Top 20 under kJ. The SciPy scan is slow, so it does only the first few of the queries."""
    built, build = cpu_seconds(lambda: build_index(sized.series, 0))
    cells, rows = CellIndex(**built), sized.queries.tolist()
    budget = default_budget(len(sized.series))

    def bounded(row: int) -> Floats:
        return exact.search(query_of(sized, row), TOP)

    def through_index(row: int) -> Ints:
        return top_of(indexed.by_cells(query_of(sized, row), cells, budget, TOP), row)

    slow, scores = race({"kit": bounded, "scipy": lambda q: _scipy_scan(sized, q)}, rows[:scanned])
    for row, ours, theirs in zip(rows, scores["kit"], scores["scipy"], strict=False):
        best = top_of(ours, row)
        agree("exact top 20", [ours[best], theirs[best]], [theirs[top_of(theirs, row)]] * 2, 1e-5)
    fast, lists = race({"exact": lambda q: top_of(bounded(q), q), "cells": through_index}, rows)
    exact_gain = slow["scipy"].sum() / slow["kit"].sum()
    index_gain = fast["exact"].sum() / fast["cells"].sum()
    return {
        "exact_vs_scipy": exact_gain,
        "exact_kit_seconds": slow["kit"].mean(),
        "exact_scipy_seconds": slow["scipy"].mean(),
        "exact_queries": len(slow["kit"]),
        "indexed_vs_exact": index_gain,
        "indexed_vs_scipy": exact_gain * index_gain,
        "indexed_recall": np.mean(list(map(recall, lists["cells"], lists["exact"]))),
        "indexed_seconds": fast["cells"].mean(),
        "indexed_exact_seconds": fast["exact"].mean(),
        "indexed_build_seconds": build,
        "indexed_budget": budget,
        "indexed_queries": len(rows),
        "search_hours": sized.hours,
        "search_data": sized.videos.label,
        "search_threads": 1,
    }


def social(videos: Collection, k: int = 10) -> Figures:
    """Every video's neighbours by cosine, which both can compute; index building included."""
    knn, incidence = peer("implicit.nearest_neighbours"), videos.incidence
    by_user, everyone = sparse.csr_matrix(incidence.T, dtype=float), np.arange(len(videos))

    def theirs(_: None) -> Any:
        # implicit counts a video as its own neighbour.
        model = knn.CosineRecommender(K=k + 1, num_threads=thread_count())
        with warnings.catch_warnings(action="ignore"):
            model.fit(by_user, show_progress=False)
        return model.similarity

    rivals = {
        "kit": lambda _: InvertedIndex(incidence).nearest(everyone, k, cosine=(0, 0.5))[1],
        "jaccard": lambda _: InvertedIndex(incidence).nearest(everyone, k)[1],
        "implicit": theirs,
    }
    seconds, answers = race(rivals, [None], repeats=7, thread_count=thread_count())
    totals = np.asarray(answers["implicit"][0].sum(axis=1)).ravel() - (incidence.sum(axis=1) > 0)
    agree("neighbours against implicit", answers["kit"][0].sum(axis=1), totals)
    return {
        "social_vs_implicit": seconds["implicit"][0] / seconds["kit"][0],
        **{f"social_{name}_seconds": times[0] for name, times in seconds.items()},
        "social_data": videos.label,
        "social_threads": thread_count(),
    }


def ingest(videos: Collection, most_seconds: float = 900) -> Figures:
    """CPU time over all threads. The detectors differ, so their cuts are counted, not compared."""
    scenedetect = peer("scenedetect")
    files = videos.playable[videos.playable["path"] != ""]
    lengths = videos.videos["duration"].to_numpy()[videos.rows(files.index)]
    taken = max(1, int(np.searchsorted(np.cumsum(lengths), most_seconds, "right")))

    def ours(path: str) -> int:
        found = keyframes.analyse(path)
        cuboids.signatures(found["blocks"], cuboids.gram_starts(found["shot"], 2))
        return len(found["shot_frames"]) - 1

    def theirs(path: str) -> int:
        return max(len(scenedetect.detect(path, scenedetect.ContentDetector())) - 1, 0)

    rivals = {"kit": ours, "scenedetect": theirs}
    seconds, cuts = race(rivals, list(files["path"])[:taken], clock=time.process_time)
    return {
        "ingest_vs_scenedetect": seconds["scenedetect"].sum() / seconds["kit"].sum(),
        **{f"ingest_{name}_cpu_seconds": times.sum() for name, times in seconds.items()},
        **{f"ingest_{name}_cuts": sum(found) for name, found in cuts.items()},
        "ingest_video_seconds": lengths[:taken].sum(),
        "ingest_data": videos.label,
    }


def partition(videos: Collection, k: int = 20) -> Figures:
    """Figure 3 without the user graph, against its literal form on NetworkX."""
    rivals = {"kit": lambda i: figure3(i, k), "literal": lambda i: figure3_literal(i, k)}
    seconds, labels = race(rivals, [videos.incidence])
    agree("Figure 3", labels["kit"][0], labels["literal"][0], 0)
    return {
        "figure3_vs_literal": seconds["literal"][0] / seconds["kit"][0],
        **{f"figure3_{name}_seconds": times[0] for name, times in seconds.items()},
        "figure3_comments": len(videos.comments),
        "figure3_edges": interest_graph(videos.incidence).number_of_edges(),
    }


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
    return {
        "evaluate_vs_trec_eval": seconds["trec_eval"][0] / seconds["kit"][0],
        **{f"evaluate_{name}_seconds": times[0] for name, times in seconds.items()},
        "evaluate_queries": queries,
        "evaluate_top": top,
    }
