"""Hide some comments from the methods, and judge a list by whether it foresees them."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.algorithms.metrics import BEST
from vidrec_lab.collection import Collection
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation.judgments.model import HELD_OUT, ORIGINS, Judgments
from vidrec_lab.support.errors import InputError, Unsupported

Split = Literal["auto", "date", "last"]
Users = Literal["all", "one"]
HIDDEN_SHARE = 0.2  # of the dated comments, under a split at a date


def _steps(videos: Collection, spans: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each user's moves from one video, the `query`, to the next, oldest first."""
    visits = videos.comments[["user", "video"]].join(spans).dropna()
    # Ties go by chance: by row, a file that is sorted by video would hide its last videos.
    # Users are numbered in the order of the rows, so the draw takes them by what they did instead.
    digests = pd.util.hash_pandas_object(visits[["video", "start"]], index=False)
    visits["history"] = digests.groupby(visits["user"]).transform("sum")
    visits = visits.sort_values(["history", "user", "video", "start"])
    visits = visits.sample(frac=1, random_state=seed)
    within = (visits["end"] - visits["start"]) * np.random.default_rng(seed).random(len(visits))
    visits = visits.assign(moment=visits["start"] + within.dt.floor("ms"))
    visits = visits.sort_values("moment", kind="stable").drop_duplicates(["user", "video"])
    visits = visits[visits["user"] != videos.videos["owner"].to_numpy()[visits["video"]]]
    before = visits.groupby("user")[["video", "end"]].shift()
    steps = visits.assign(query=before["video"], tied=before["end"] > visits["start"])
    return steps.dropna(subset="query").astype({"query": int})


def _date_to_split_at(moments: Array) -> np.datetime64 | None:
    """The moment that leaves nearest to a fifth of the comments at or after it, and some before."""
    distinct, counts = np.unique(moments[~np.isnat(moments)], return_counts=True)
    later = 1 - np.cumsum(counts)[:-1] / counts.sum()
    if not len(later):
        return None
    best = np.abs(later - HIDDEN_SHARE).argmin()
    return distinct[best + 1] if later[best] <= 0.5 else None


def hold_out(
    videos: Collection, seed: int = 0, *, split: Split = "auto", users: Users = "all"
) -> tuple[Collection, Judgments]:
    """Hide some comments, and judge a list by whether it has the video that a user went to next.

    The query is the video that the user commented on just before, and every user counts once.
    Order comes from the times, where most comments have one, or from rows that are histories.

    Vectors that were trained on the comments would foresee the hidden ones. So a set is left out,
    with a warning, unless `vidrec-lab embed` made it or it was declared independent.

    Args:
        videos: The whole collection.
        seed: Draws the order of comments whose times are equal at their precision.
        split: "date" hides the latest fifth of all comments, and asks for each move to a video
            after that date. "last" hides only each user's last video, so the methods still see
            later comments by other users. "auto" is "date" where the times allow it.
        users: With "one", one move is drawn for each query, so that queries count equally.

    Returns:
        The collection that the methods must be run on, and the judgments.
    """
    if split not in get_args(Split) or users not in get_args(Users):
        raise InputError("split must be auto, date or last, and users must be all or one")
    found = split_comments(videos, seed, split, users)
    warn_of_vectors(videos)
    return found


def warn_of_vectors(videos: Collection) -> None:
    if names := videos.may_know_comments:
        warn(
            f"under held-out comments, methods do not see the vectors {', '.join(names)}, which may"
            " have been trained on them; if they were not, store them with independent=True, or"
            " import them with --independent"
        )


def split_comments(
    videos: Collection, seed: int, split: Split = "auto", users: Users = "all"
) -> tuple[Collection, Judgments]:
    """`hold_out` without its warning, for callers that only ask what a collection offers."""
    # The span of time in which each comment was made. Without times, histories go by their rows.
    start = (np.arange(len(videos.comments)) * videos.histories).astype("datetime64[ms]")
    by_row = pd.DataFrame({"start": start, "end": start + np.timedelta64(1, "ms")})
    spans = videos.comment_spans if videos.is_dated else by_row
    steps = _steps(videos, spans, seed)
    if steps.empty:
        raise Unsupported(f"no user of {videos.name} commented on two videos")
    by_date = split != "last" and videos.is_dated
    date = _date_to_split_at(spans["start"].to_numpy()) if by_date else None
    # A stored count would still include the hidden comments.
    unknown = {"comment_count": np.nan}
    if date is not None and len(cases := steps[steps["start"] >= date]):
        hidden = (spans["end"] > date).to_numpy()
        how = f"from {np.datetime_as_string(date, 'D')} on"
        unknown["views"] = np.nan  # they were counted after the date
    elif split == "date":
        raise Unsupported(f"the times in {videos.name} allow no split at a date")
    else:
        cases = steps.drop_duplicates("user", keep="last")
        hidden, how = np.zeros(len(spans), bool), "each user's last"
    # A user's other comments on that video go too, repeated and undated ones among them.
    ours, theirs = (t["user"].astype(int) * 2**32 + t["video"] for t in (videos.comments, cases))
    shown = conform("comments", videos.comments[~(hidden | ours.isin(theirs))])
    visible = replace(videos, comments=shown, videos=videos.videos.assign(**unknown))
    visible = visible.without(videos.may_know_comments)
    cases = cases.assign(weight=1 / cases.groupby("user")["video"].transform("size"))
    if users == "one":
        cases = cases.sample(frac=1, random_state=seed).drop_duplicates("query").assign(weight=1.0)
    origin = f"{ORIGINS[HELD_OUT]} ({how})"
    if (tied := np.average(cases["tied"], weights=cases["weight"])) >= 0.01:
        origin += f", {tied:.0%} of them in unknown order"
    moves = cases.groupby(["query", "video"], as_index=False)["weight"].sum()
    ids = {side: visible.ids[moves[side]] for side in ("query", "video")}
    table = conform("judged", pd.DataFrame(ids).assign(grade=BEST)).assign(weight=moves["weight"])
    queries, seen = list(table["query"].unique()), visible.blind.fingerprint
    return visible, Judgments(HELD_OUT, origin, queries, table, complete=True, valid_for=seen)
