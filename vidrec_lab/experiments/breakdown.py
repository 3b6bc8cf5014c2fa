"""Closer looks at one comparison: by audience, by ten queries, and signal against signal."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.metrics import GOOD
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation.judgments import HELD_OUT, PAIRS, Judgments
from vidrec_lab.evaluation.scoring import evaluate
from vidrec_lab.evaluation.statistics import highest, winning_shares
from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.recommenders.engine import run
from vidrec_lab.recommenders.runs import Run

_BANDS = {"0": 0, "1-4": 1, "5-19": 5, "20-99": 20, "100+": 100}
_MOST_QUERIES = 200


def audience_bands(videos: Collection) -> dict[str, pd.Index]:
    """The ids of the videos in each band of the number of commenters, where there are any."""
    visits = videos.comments[["video", "user"]].drop_duplicates()
    commenters = np.bincount(visits["video"], minlength=len(videos))
    band = np.searchsorted(list(_BANDS.values()), commenters, side="right") - 1
    return {name: videos.ids[band == at] for at, name in enumerate(_BANDS) if (band == at).any()}


def without_comments(
    videos: Collection, judged: Judgments, share: float, seed: int = 0
) -> tuple[Collection, Judgments, pd.Index]:
    """Take all comments and views from a `share` of the videos, as if they were just uploaded.

    Returns what the methods may then see, the judgments that go with it, and those videos' ids.
    """
    cold = np.random.default_rng(seed).permutation(len(videos)) < share * len(videos)
    table = videos.videos.copy()
    table.loc[cold, ["views", "comment_count"]] = np.nan
    comments = conform("comments", videos.comments[~cold[videos.comments["video"]]])
    visible = replace(videos, videos=table, comments=comments)
    seen = judged.valid_for and visible.blind.fingerprint
    return visible, replace(judged, valid_for=seen), videos.ids[cold]


def by_band(lists: Run, judged: Judgments, bands: dict[str, pd.Index]) -> pd.DataFrame:
    """Scores for the queries in each band of `commenters`, and for the results in each band.

    The column `side` says which. For results, held-out comments give the hit rate among the users
    whose next video is in the band, scattered pairs give the AUC among the band's pairs, and other
    judgments give the part of P@10 that the band's videos make up.
    """
    metric = {HELD_OUT: "hit", PAIRS: "AUC"}.get(judged.kind, "P")
    tables = []
    for band, ids in bands.items():
        asked = pd.Index(judged.queries)
        sides = {"query": (lists, replace(judged, queries=list(asked[asked.isin(ids)])))}
        if judged.kind == HELD_OUT:
            moves = judged.table[judged.table["video"].isin(ids)]
            reached = list(asked[asked.isin(moves["query"])])
            sides["result"] = lists, replace(judged, table=moves, queries=reached)
        else:
            within = lists.table[lists.table["video"].isin(ids)]
            sides["result"] = replace(lists, table=within), judged
        tables += [
            evaluate(*both, cutoffs=[10], metrics=[metric]).assign(side=side, commenters=band)
            for side, both in sides.items()
            if both[1].queries
        ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def ten_queries(scores: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """How often each method has the best MAP@10 on ten random queries, and which has on all.

    Ties are split. Held-out comments, and judgments with at most ten queries, give no rows.
    """
    tables = []
    at_10 = scores.query("metric == 'MAP' and cutoff == 10 and judgments != @HELD_OUT")
    for kind, rows in at_10.dropna(subset="value").groupby("judgments", sort=False):
        values = rows.pivot(index="query", columns="method", values="value").dropna()
        values = values[rows["method"].unique()]
        if len(values) > papers.QUERIES and values.shape[1] > 1:
            wins = winning_shares(values.to_numpy(), papers.QUERIES, seed)
            about = {"method": values.columns, "judgments": kind, "metric": "MAP", "cutoff": 10}
            best = highest(values.mean().to_numpy())
            tables.append(pd.DataFrame(about | {"wins": wins, "best_overall": best}))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def missed_by_content(
    lists: Run, content: Recommender, videos: Collection, judged: Judgments, seed: int = 0
) -> pd.DataFrame:
    """For each method and query, the share of its relevant top 10 that `content` ranks low.

    Low is past a tenth of the videos, past ten, and past as many as are relevant to the query, so
    a perfect content ranking leaves none. At most 200 queries are looked at.
    """
    queries = judged.sample(_MOST_QUERIES, seed).queries
    found = lists.table[lists.table["query"].isin(queries) & (lists.table["rank"] <= 10)]
    found = found[judged.grades(found["query"], found["video"]) >= GOOD]
    relevant = pd.Series(judged.relevant_counts(queries, GOOD), queries)
    depth = relevant.clip(lower=max(10, len(videos) // 10 + 1))
    ranked = run({"content": content}, videos, queries, top=int(depth.max())).table
    ranks = found[["query", "video"]].merge(ranked, how="left")["rank"].to_numpy(float)
    low = ~(ranks <= depth[found["query"]].to_numpy())
    shares = found.assign(value=low).groupby(["method", "query"], sort=False)["value"].mean()
    return shares.reset_index().assign(judgments=judged.kind)
