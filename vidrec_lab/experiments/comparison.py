"""The paper's four methods (Zhou et al., Fig. 10), today's baselines, and CSF+."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.errors import Unsupported
from vidrec_lab.evaluation.clicks import with_feedback
from vidrec_lab.evaluation.compare import Comparison, compare, summarise
from vidrec_lab.evaluation.metrics import GOOD, PAPER_METRICS
from vidrec_lab.evaluation.statistics import highest, winning_shares
from vidrec_lab.experiments.common import judged_views, score
from vidrec_lab.judgments import Judgments
from vidrec_lab.recommenders.affrf import AFFRF
from vidrec_lab.recommenders.base import Recommender, notes_of, run
from vidrec_lab.recommenders.baselines import FrameHash, ItemKNN, Popularity, Random, RP3beta
from vidrec_lab.recommenders.content import Content, Signal, resolve_signal
from vidrec_lab.recommenders.fusion import Fusion
from vidrec_lab.recommenders.plus import CSFPlus
from vidrec_lab.recommenders.social import Social

PAPER_METHODS = ("SR", "CR", "CSF", "AFFRF")
MOST_TUNING_QUERIES = 2000
GRIDS: dict[str, list[Recommender]] = {
    "item-kNN": [ItemKNN(*point) for point in product((0, 20, 200), (0.1, 0.3, 0.5, 0.7))],
    "RP3beta": [RP3beta(*point) for point in product((0.0, 0.5, 1.0), (0.0, 0.2, 0.4, 0.6))],
}


def is_for_tuning(video: str) -> bool:
    """A quarter of all ids, whatever the seed. CSF+'s defaults were set on these queries too."""
    return zlib.crc32(video.encode()) % 4 == 0


@dataclass(frozen=True)
class Contest:
    """The methods that can run under one kind of judgment, tuned on other queries than `judged`."""

    visible: Collection
    judged: Judgments
    content: str
    methods: dict[str, Recommender]
    notes: dict[str, str]  # what each method used, or why it was left out

    def scores(self, methods: Mapping[str, Recommender] | None = None) -> pd.DataFrame:
        found = score(methods or self.methods, self.visible, self.judged)
        return found.assign(content=self.content)


def contests(
    videos: Collection,
    content: str = "auto",
    judgments: Sequence[str] = (),
    omega: float = 0.7,
    queries: int = 0,
    seed: int = 0,
) -> list[Contest]:
    """One contest per kind of judgment."""
    try:
        signal = resolve_signal(videos, content)
    except Unsupported:
        if content != "auto":
            raise
        signal = "auto"
    return [
        _contest(visible, judged, signal, omega, queries, seed)
        for visible, judged in judged_views(videos, judgments, 0, seed)
    ]


def _contest(
    visible: Collection, judged: Judgments, signal: Signal, omega: float, queries: int, seed: int
) -> Contest:
    aside = [query for query in judged.queries if is_for_tuning(query)]
    # A user study has few queries, and needs them all: its methods keep their defaults.
    aside = aside if len(judged.queries) >= 40 else []
    scored = replace(judged, queries=sorted(set(judged.queries) - set(aside))).sample(queries, seed)
    tuning = replace(judged, queries=aside).sample(MOST_TUNING_QUERIES, seed)
    wanted: dict[str, Recommender] = {
        "SR": Social(),
        "CR": Content(signal),
        "CSF": Fusion(Content(signal), Social(), omega),
        "AFFRF": AFFRF(),
        "random": Random(seed),
        "popularity": Popularity(),
        "TF-IDF": Content("text"),
        "item-kNN": ItemKNN(),
        "RP3beta": RP3beta(),
        "frame-hash": FrameHash(),
        "CSF+": CSFPlus(signal, seed=seed),
    }
    methods, notes = {}, {}
    for name, method in wanted.items():
        try:
            if isinstance(method, FrameHash) and 2 * len(visible.playable) <= len(visible):
                raise Unsupported("most videos have no media")
            method.fit(visible.blind)
        except Unsupported as reason:
            notes[name] = f"left out: {reason}"
            continue
        if aside and name in GRIDS:
            method = _tuned(GRIDS[name], visible, tuning)
        elif isinstance(method, AFFRF):
            method = with_feedback(method, visible, tuning, scored.queries, seed)
        methods[name] = method
        notes[name] = "; ".join(notes_of(method.fit(visible.blind))) or repr(method)
    return Contest(visible, scored, "" if signal == "auto" else signal, methods, notes)


def _tuned(grid: list[Recommender], visible: Collection, tuning: Judgments) -> Recommender:
    methods = {repr(method): method for method in grid}
    means = score(methods, visible, tuning, [10], ["nDCG"]).groupby("method")["value"].mean()
    return methods[means.fillna(0).idxmax()]


def settings_table(found: Sequence[Contest]) -> pd.DataFrame:
    return pd.DataFrame(
        {"judgments": contest.judged.kind, "method": name, "used": note}
        for contest in found
        for name, note in contest.notes.items()
    )


def against(scores: pd.DataFrame, baselines: Sequence[str], seed: int = 0) -> Comparison:
    """`compare`, against the first of `baselines` that ran."""
    ran = set(scores["method"])
    return compare(scores, next(name for name in baselines if name in ran), seed)


def ten_queries(scores: pd.DataFrame, size: int = 10, seed: int = 0) -> pd.DataFrame:
    """How often each method wins on `size` random queries, and which win on all of them.

    A kind of judgment with no more queries than that has no rows.
    """
    tables = []
    at_10 = scores[scores["metric"].isin(PAPER_METRICS) & (scores["cutoff"] == 10)]
    for (kind, metric), rows in at_10.groupby(["judgments", "metric"], sort=False):
        values = rows.pivot(index="query", columns="method", values="value").dropna()
        values = values[rows["method"].unique()]
        if len(values) > size:
            shares, upsets = winning_shares(values.to_numpy(), size, seed), 0
            table = pd.DataFrame({"method": values.columns, "wins": shares})
            best = highest(values.mean().to_numpy())
            about = {"judgments": kind, "content": rows["content"].iloc[0], "metric": metric}
            tables.append(table.assign(best_overall=best, upsets=upsets, cutoff=10, **about))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def ablation(found: Sequence[Contest], seed: int = 0) -> Comparison:
    """CSF+ with each of its ideas turned off in turn."""
    tables = []
    for contest in found:
        whole = contest.methods["CSF+"]
        assert isinstance(whole, CSFPlus)
        users, cuboids = bool(contest.visible.incidence.nnz), contest.content == "cuboid"
        switches = {
            "graph": True,
            "history": users,
            "phrases": contest.content == "text",
            "calibrate": users and bool(contest.content),
            "shrink": users,
            **dict.fromkeys(("normalise", "excerpts", "appearance"), cuboids),
        }
        off: dict[str, Recommender] = {
            f"{name} off": replace(whole, **{name: False})  # type: ignore[arg-type]
            for name, applies in switches.items()
            if applies
        }
        tables.append(contest.scores({"CSF+": whole} | off).query("cutoff == 10"))
    return compare(pd.concat(tables), "CSF+", seed)


def social_only(contest: Contest, seed: int = 0) -> pd.DataFrame:
    """The share of SR's relevant top-10 results that content ranks low.

    Low is past a tenth of the videos, past ten, and past as many as are relevant to the query;
    so a perfect content ranking leaves none.
    """
    videos, judged = contest.visible, contest.judged.sample(200, seed)
    social = run({"SR": contest.methods["SR"]}, videos, judged.queries, 10).table
    social = social[judged.grades(social["query"], social["video"]) > GOOD]
    relevant = (judged.ideal(judged.queries, len(videos)) > GOOD).sum(axis=1)
    depth = pd.Series(relevant, judged.queries).clip(lower=max(10, len(videos) // 10 + 1))
    content = run({"CR": contest.methods["CR"]}, videos, judged.queries, int(depth.max()))
    matched = social.merge(content.table, on=["query", "video"], how="left")
    low = ~(matched["rank_y"].to_numpy(float) <= depth[matched["query"]].to_numpy())
    shares = matched.assign(value=low).groupby("query", as_index=False)["value"].mean()
    if shares.empty:
        shares = pd.DataFrame({"query": [""], "value": [np.nan]})
    return summarise(shares.assign(judgments=judged.kind, content=contest.content), seed)
