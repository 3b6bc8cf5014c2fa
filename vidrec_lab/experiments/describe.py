"""What a collection holds: sizes, overlap, dates, media, and what it can support."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import extraction
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.collection.schema import PRECISIONS, SIGNALS
from vidrec_lab.evaluation.timing import race
from vidrec_lab.experiments.social_timing import NameSets
from vidrec_lab.experiments.support import DEFAULT_K, NEEDS, lacks

_QUANTILES = {"least": 0.0, "q25": 0.25, "median": 0.5, "q75": 0.75, "q99": 0.99, "most": 1.0}
POPULAR_SHARE, FEWEST_POPULAR = 0.1, 10
_TIMED_COMPARISONS = 20_000_000


def sizes(videos: Collection) -> pd.DataFrame:
    """The counts that `vidrec-lab info` gives, and how many videos have each other field."""
    table = videos.videos
    held = videos.counts() | {
        "with_owner": int((table["owner"] >= 0).sum()),
        "with_comments": videos.comments["video"].nunique(),
        "with_partial_comments": int((table["comment_list"] == "partial").sum()),
        "with_comments_disabled": int((table["comment_list"] == "disabled").sum()),
        **{f"with_{name}": int(table[name].count()) for name in ("duration", "published", "views")},
        "source_videos": int(table["source"].sum()),
    }
    names = [name.replace("_", " ") for name in held]
    return pd.DataFrame({"quantity": names, "value": pd.Series(list(held.values()), dtype=object)})


def signals(videos: Collection) -> pd.DataFrame:
    """For each signal, what it means and how many videos have it."""
    rows = [
        (name, SIGNALS.get(name, "a vector"), videos.signals[name])
        for name in (*SIGNALS, *videos.sets)
    ]
    table = pd.DataFrame(rows, columns=["signal", "meaning", "videos"])
    return table.assign(share=table["videos"] / max(len(videos), 1))


def _commenters(videos: Collection) -> Ints:
    """How many different users commented on each video."""
    pairs = videos.comments[["video", "user"]].drop_duplicates()
    return np.bincount(pairs["video"], minlength=len(videos))


def _videos_per_user(videos: Collection) -> Ints:
    counts = np.bincount(videos.incidence.indices)
    return counts[counts > 0]


def _some_with_users(videos: Collection, most: int, seed: int) -> Ints:
    rows = np.flatnonzero(np.diff(videos.incidence.indptr))
    return np.sort(np.random.default_rng(seed).permutation(rows)[: most or None])


def tails(videos: Collection, points: int = 40) -> pd.DataFrame:
    """The `share` of videos, or users, that reach each size, at up to `points` sizes."""
    measures: dict[str, Array] = {
        "commenters on a video": _commenters(videos),
        "videos of a user": _videos_per_user(videos),
        "seconds in a video": videos.videos["duration"].dropna().to_numpy(),
        "views of a video": videos.videos["views"].dropna().to_numpy(),
    }
    rows = []
    for name, values in measures.items():
        if len(values) and values.max() >= 1:
            start = max(1, values.min())
            steps = np.unique(np.floor(np.geomspace(start, values.max(), points)))
            rows += [(name, step, float((values >= step).mean())) for step in steps]
    return pd.DataFrame(rows, columns=["measure", "at_least", "share"])


def overlap(videos: Collection, queries: int = 500, seed: int = 0) -> pd.DataFrame:
    """Over a sample of videos with users: how many others share one, and the best Eq. 5 score."""
    incidence = videos.incidence
    by_user, size = incidence.T.tocsr(), np.diff(incidence.indptr)
    found = []
    for row in _some_with_users(videos, queries, seed):
        common = incidence[[row]] @ by_user
        others = common.indices != row
        shared, rows = common.data[others], common.indices[others]
        jaccard = shared / (size[row] + size[rows] - shared)
        found.append((size[row], len(shared), np.count_nonzero(shared > 1), jaccard.max(initial=0)))
    names = ["users", "videos that share a user", "videos that share two", "best Jaccard"]
    spread = pd.DataFrame(found, columns=names, dtype=float).quantile(list(_QUANTILES.values()))
    return spread.set_axis(list(_QUANTILES)).T.rename_axis("per video").reset_index()


def audience(videos: Collection) -> pd.DataFrame:
    """One row on the commenters of popular videos, and on what their exact overlap costs.

    The popular videos are the most viewed tenth, or without view counts the most commented.
    `median` is their number of commenters, with a 95% interval from `low` to `high`.
    `one_video_users`, `stored_share` and `partial_share` show whether the commenters are only a
    sample. The seconds are for one popular video against the whole collection.
    """
    table, counts = videos.videos, _commenters(videos)
    known = np.flatnonzero(table["comment_list"].to_numpy() != "disabled")
    if not counts[known].any():
        return pd.DataFrame()
    views = table["views"].to_numpy(float, na_value=np.nan)
    by_views = videos.mostly("views")
    ranked = known[np.argsort(-(views if by_views else counts)[known], kind="stable")]
    popular = ranked[: max(FEWEST_POPULAR, round(POPULAR_SHARE * len(known)))]
    popular = popular[np.argsort(counts[popular], kind="stable")]
    outer = max(int(stats.binom.ppf(0.025, len(popular), 0.5)) - 1, 0)
    declared = table["comment_count"]
    stored = np.bincount(videos.comments["video"], minlength=len(videos))[declared.notna()]
    row = {
        "videos": len(known),
        "typical": float(np.median(counts[known])),
        "most": counts[known].max(),
        "popular": len(popular),
        "popular_views": pd.Series(views[popular]).median() if by_views else np.nan,
        "median": float(np.median(counts[popular])),
        "low": counts[popular[outer]],
        "high": counts[popular[-1 - outer]],
        "one_video_users": float((_videos_per_user(videos) == 1).mean()),
        "stored_share": stored.sum() / declared.sum() if declared.sum() else np.nan,
        "partial_share": float((table["comment_list"] == "partial").mean()),
    }
    return pd.DataFrame([row | _exact_costs(videos, popular[len(popular) // 2])])


def _exact_costs(videos: Collection, query: int) -> dict[str, float]:
    """The seconds that Eq. 5 takes against all videos, by nested loops and by an inverted index.

    The loops are timed on part of the videos, and scaled by the number of names.
    """
    incidence, sets = videos.incidence, NameSets(videos.incidence)
    names = sets.names_of(query)
    part = incidence[:: len(names) * incidence.nnz // _TIMED_COMPARISONS + 1]
    part = part if part.nnz else incidence
    ways = {"nested": NameSets(part).by_nested_loops, "index": sets.by_inverted_index}
    seconds, _ = race(ways, [names], repeats=3)
    return {
        "nested_seconds": seconds["nested"][0] * incidence.nnz / part.nnz,
        "index_seconds": seconds["index"][0],
    }


def date_precision(videos: Collection) -> pd.DataFrame:
    """For each precision, its comments and the days that they span."""
    comments = videos.comments
    level = (
        comments["time_precision"].cat.add_categories(["unstated", "undated"]).fillna("unstated")
    )
    level = level.where(comments["time"].notna(), "undated")
    groups = comments["time"].groupby(level.rename("precision"), observed=True)
    table = groups.agg(comments="size", first="min", last="max").reset_index()
    days = {end: table[end].dt.strftime("%Y-%m-%d").fillna("") for end in ("first", "last")}
    share = table["comments"] / max(len(comments), 1)
    return table.assign(**days, precision=table["precision"].astype(str), share=share)


def comments_by_month(videos: Collection) -> pd.DataFrame:
    """Dated comments by month and precision. Times known only to the year pile up in one month."""
    dated = videos.comments.dropna(subset="time")
    month = dated["time"].to_numpy().astype("datetime64[M]").astype("datetime64[s]")
    level = dated["time_precision"].fillna(PRECISIONS.categories[0]).rename("precision")
    groups = dated.groupby([pd.Series(month, dated.index, name="month"), level], observed=True)
    table = groups.size().reset_index(name="comments")
    return table.assign(month=table["month"].dt.strftime("%Y-%m")).astype({"precision": str})


def media_states(videos: Collection) -> pd.DataFrame:
    """Each video's media: `state`, and the `cause` of a failure. Nothing is decoded for this."""
    states = dict.fromkeys(videos.ids, ("none", ""))
    extractor = keyframes()
    for video, path, digest, problem in videos.media.itertuples(index=False):
        stored = extraction.locate(videos, extractor, digest)
        if problem := problem or extraction.known_problem(videos, extractor, digest):
            states[video] = ("failed", problem)
        elif path and Path(path).is_file():
            states[video] = ("playable", "")
        elif stored.exists():
            states[video] = ("signatures only", "")
        else:
            states[video] = ("failed", "the file has been moved or deleted")
    return pd.DataFrame(states.values(), list(states), ["state", "cause"]).rename_axis("video_id")


def supported(videos: Collection) -> pd.DataFrame:
    """Each notebook, whether it can run on this collection, and what it lacks."""
    missing = {notebook: lacks(notebook, videos) for notebook in NEEDS}
    users = videos.counts()["users"]
    for notebook, k in DEFAULT_K.items():
        if users < k and not missing[notebook]:
            missing[notebook] = [f"{k} users, or a lower k"]
    rows = [(name, "no" if needs else "yes", "; ".join(needs)) for name, needs in missing.items()]
    return pd.DataFrame(rows, columns=["notebook", "runs", "lacks"])
