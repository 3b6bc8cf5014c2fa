"""What any source read, and how it becomes the tables of a collection."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.people import is_nobody, number_raters
from vidrec_lab.collection.intake.repeats import add_comments, once_each
from vidrec_lab.collection.marks import folded, marks, pseudonym
from vidrec_lab.collection.schema import NOBODY, conform
from vidrec_lab.collection.vectors import VectorSet, checked
from vidrec_lab.support.errors import InputError

_WHO = ["video_id", "user_id"]


@dataclass
class Draft:
    """Typed tables that still name videos by id and users by their raw names.

    `comments` may have a `comment_id`, by which one that was seen twice counts once.
    """

    videos: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["video_id"]))
    comments: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_WHO))
    links: pd.DataFrame = field(default_factory=lambda: conform("links"))
    judged: pd.DataFrame = field(default_factory=lambda: conform("judged"))
    vectors: dict[str, pd.DataFrame] = field(default_factory=dict)
    media: dict[str, Path] = field(default_factory=dict)
    # Set where users are pseudonyms already, and comments have their `mark`: the users in order.
    pseudonyms: list[str] | None = None
    link_origin: str | None = None  # in words, if the links are not the site's related ones
    pictures: dict[str, list[Path]] = field(default_factory=dict)  # each video's candidates
    links_ranked: bool = True
    histories: bool = False  # whether each user's comments are listed oldest first
    series: dict[str, pd.DataFrame] = field(default_factory=dict)
    independent: Iterable[str] = ()  # the sets that no comment went into


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The rows of all the tables. Empty ones are left out, as they would change the types."""
    filled = [table for table in tables if len(table)] or tables[:1]
    return filled[0] if len(filled) == 1 else pd.concat(filled, ignore_index=True)


def _all_comments(batches: list[pd.DataFrame]) -> pd.DataFrame:
    """By halves: adding a thousand files one by one would read the first a thousand times."""
    if len(batches) == 1:
        return batches[0]
    half = len(batches) // 2
    halves = map(_all_comments, (batches[:half], batches[half:]))
    first, second = (rows.assign(comment_id=rows.get("comment_id", "")) for rows in halves)
    return add_comments(first, second, _WHO, "comment_id", "")


def joined(drafts: list[Draft]) -> Draft:
    """One draft of several. Where they describe one video, the earlier word counts."""
    videos = stacked([draft.videos for draft in drafts])
    if not videos["video_id"].is_unique:
        videos = videos.mask(videos.eq("")).groupby("video_id", as_index=False, sort=False).first()
    linked = [draft for draft in drafts if len(draft.links)]
    kinds = pd.Index([name for draft in drafts for name in draft.vectors] + ["links"] * len(linked))
    for name in kinds[kinds.duplicated()]:
        raise InputError(f"found several {name} tables; keep one, or add one by --update")
    commented = [draft for draft in drafts if len(draft.comments)] or drafts[:1]
    return replace(
        linked[0] if linked else Draft(),
        videos=videos,
        comments=_all_comments([draft.comments for draft in commented]),
        judged=stacked([draft.judged for draft in drafts]),
        vectors={name: table for draft in drafts for name, table in draft.vectors.items()},
        histories=all(draft.histories for draft in commented),
    )


def one_spelling(categories: pd.Series) -> pd.Series:
    """Each category as it is first spelled. A cell may hold several, as `A|B`."""
    codes, cells = pd.factorize(categories.astype(str).fillna(""))
    parts = pd.Series(cells, dtype=str).str.split("|").explode().astype(str).str.strip()
    parts = parts[parts != ""]
    spelled = parts.groupby(folded(parts).to_numpy()).transform("first")
    joined = spelled.groupby(level=0).agg(lambda names: "|".join(dict.fromkeys(names)))
    whole = joined.reindex(range(len(cells)), fill_value="").to_numpy(object)
    return pd.Series(whole[codes], categories.index, dtype=str)


def video_ids(draft: Draft) -> pd.Index:
    """Every video that a table or a file names, sorted."""
    named = [draft.videos["video_id"], draft.comments["video_id"], draft.links["source"]]
    named += [draft.judged["query"], draft.judged["video"]]
    named += [table.index for table in (draft.vectors | draft.series).values()]
    ids = {str(video) for column in named for video in column.unique()}
    return pd.Index(sorted(ids | set(draft.media)), dtype=str)


def _number_users(draft: Draft, owners: pd.Series, key: bytes) -> tuple[Ints, Ints, list[str]]:
    """The number of each owner and each commenter, and the pseudonym of each number."""
    known = pd.Series(draft.pseudonyms or [], dtype=str)
    names = pd.concat([known, owners.astype(str), draft.comments["user_id"].astype(str)])
    codes, distinct = pd.factorize(names.fillna(""))
    real = ~is_nobody(distinct)
    numbers = np.where(real, np.cumsum(real) - 1, NOBODY).astype(np.int32)[codes[len(known) :]]
    marked = (numbers[: len(owners)] == NOBODY) & owners.astype(str).fillna("").ne("").to_numpy()
    if marked.any():
        warn(f"{marked.sum():,} video(s) have no owner, only a mark like NA or [deleted]")
    users = distinct[real].tolist()
    if draft.pseudonyms is None:
        users = [pseudonym(user, key) for user in users]
    return numbers[: len(owners)], numbers[len(owners) :], users


def _comments(given: pd.DataFrame, ids: pd.Index, users: Ints, key: bytes) -> pd.DataFrame:
    codes, videos = pd.factorize(given["video_id"])
    comments = given.assign(video=ids.get_indexer(videos)[codes], user=users)
    if "comment_id" in given:
        comments["mark"] = marks(given["comment_id"], key)
    comments = conform("comments", comments)
    if unsigned := np.count_nonzero(users == NOBODY):
        warn(f"left out {unsigned:,} comment(s) whose author is empty, deleted or a mark like NA")
        comments = comments[users != NOBODY]
    return once_each(comments)


def _sets(draft: Draft, ids: pd.Index) -> dict[str, VectorSet]:
    declared = {draft.independent} if isinstance(draft.independent, str) else {*draft.independent}
    tables = draft.vectors | draft.series
    if unknown := declared - tables.keys():
        raise InputError(f"{min(unknown)!r} is declared independent, but no such vectors are given")
    sets = {name: VectorSet.own(table, "", name in declared) for name, table in tables.items()}
    return {n: checked(n, replace(sets[n], is_series=n in draft.series), ids) for n in sets}


def finished(draft: Draft, key: bytes) -> dict[str, Any]:
    """The fields of a collection but for its files: videos and users numbered, names replaced."""
    ids = video_ids(draft)
    if ids.empty:
        raise InputError("found no videos to import")
    videos = draft.videos.set_index("video_id")
    if "category" in videos:
        videos["category"] = one_spelling(videos["category"])
    videos = videos.reindex(ids).rename_axis("video_id")
    owners, commenters, users = _number_users(draft, videos.get("owner", pd.Series("", ids)), key)
    videos = conform("videos", videos.assign(owner=owners).reset_index())
    comments = _comments(draft.comments, ids, commenters, key)
    judged = conform("judged", draft.judged)
    latest = pd.Series([videos["published"].max(), comments["time"].max()]).max()
    return {
        "videos": videos,
        "users": conform("users", pd.DataFrame({"pseudonym": users})),
        "comments": comments,
        "links": conform("links", draft.links),
        "judged": number_raters(judged.assign(mark=marks(judged["rater"], key))),
        "sets": _sets(draft, ids),
        "links_ranked": draft.links_ranked or draft.links.empty,
        "histories": draft.histories and not comments.empty,
        "crawled": None if pd.isna(latest) else latest.date().isoformat(),
    }
