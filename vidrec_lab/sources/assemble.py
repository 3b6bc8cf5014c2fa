"""From what any source read, to a collection."""

import secrets
import warnings
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.collection import Collection, ratings, store
from vidrec_lab.collection.marks import marks, pseudonym
from vidrec_lab.collection.media.decode import file_digest, probe
from vidrec_lab.collection.model import Origin
from vidrec_lab.collection.schema import NOBODY, conform
from vidrec_lab.collection.vectors import checked
from vidrec_lab.sources import privacy
from vidrec_lab.sources.merge import merge, one_spelling
from vidrec_lab.sources.pictures import inspect_pictures
from vidrec_lab.sources.repeats import once_each
from vidrec_lab.support import parallel
from vidrec_lab.support.errors import DataWarning, InputError, MediaError
from vidrec_lab.support.paths import user_path


@dataclass
class Draft:
    """Typed tables that still name videos by id and users by their raw names.

    `comments` may have a `comment_id`, by which one that was seen twice counts once.
    """

    videos: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["video_id"]))
    comments: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["video_id", "user_id"])
    )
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


def _inspect(item: tuple[str, Path]) -> dict[str, object]:
    video, path = item
    row = {"video_id": video, "path": str(path.resolve())}
    try:
        return row | {"duration": probe(path).duration, "digest": file_digest(path)}
    except MediaError as error:
        return row | {"problem": str(error)}


def inspect_media(files: dict[str, Path]) -> pd.DataFrame:
    """The media table for these files, with their `duration`. Each unusable one is named."""
    done = parallel.each(_inspect, list(files.items()), label="Checking media")
    rows = sorted((row for _, row in done), key=lambda row: str(row["video_id"]))
    for row in rows:
        if "problem" in row:
            warnings.warn(
                f"{files[str(row['video_id'])]}: {row['problem']}", DataWarning, stacklevel=2
            )
    return pd.DataFrame(rows, columns=["video_id", "path", "digest", "problem", "duration"])


def video_ids(draft: Draft) -> pd.Index:
    """Every video that a table or a file names, sorted."""
    named = [
        draft.videos["video_id"],
        draft.comments["video_id"],
        draft.links["source"],
        draft.judged["query"],
        draft.judged["video"],
        *(table.index for table in draft.vectors.values()),
    ]
    ids = {video for column in named for video in column.unique()}
    return pd.Index(sorted(ids | set(draft.media)), dtype=str)


def _number_users(draft: Draft, owners: pd.Series, key: bytes) -> tuple[Ints, Ints, list[str]]:
    """The number of each owner and each commenter, and the pseudonym of each number."""
    known = pd.Series(draft.pseudonyms or [], dtype=str)
    names = pd.concat([known, owners.astype(str), draft.comments["user_id"].astype(str)])
    codes, distinct = pd.factorize(names.fillna(""))
    real = ~privacy.is_nobody(distinct)
    numbers = np.where(real, np.cumsum(real) - 1, NOBODY).astype(np.int32)[codes[len(known) :]]
    marked = (numbers[: len(owners)] == NOBODY) & owners.astype(str).fillna("").ne("").to_numpy()
    if marked.any():
        message = f"{marked.sum():,} video(s) have no owner, only a mark like NA or [deleted]"
        warnings.warn(message, DataWarning, stacklevel=3)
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
        message = (
            f"left out {unsigned:,} comment(s) whose author is empty, deleted or a mark like NA"
        )
        warnings.warn(message, DataWarning, stacklevel=3)
        comments = comments[users != NOBODY]
    return once_each(comments)


def assemble(
    draft: Draft, name: str, key: bytes, origin: Origin = "real", crawled: str | None = None
) -> Collection:
    """Number the videos and users, replace names by pseudonyms, and check the media."""
    ids = video_ids(draft)
    if ids.empty:
        raise InputError("found no videos to import")
    videos = draft.videos.set_index("video_id")
    if "category" in videos:
        videos["category"] = one_spelling(videos["category"])
    videos = videos.reindex(ids).rename_axis("video_id")
    owners, commenters, users = _number_users(draft, videos.get("owner", pd.Series("", ids)), key)
    media = inspect_media(draft.media)
    videos = conform("videos", videos.assign(owner=owners).reset_index())
    measured = media.set_index("video_id")["duration"].reindex(ids).to_numpy(float)
    videos["duration"] = np.where(np.isnan(measured), videos["duration"], measured)
    comments = _comments(draft.comments, ids, commenters, key)
    judged = conform("judged", draft.judged)
    judged["mark"] = marks(judged["rater"], key)
    latest = pd.Series([videos["published"].max(), comments["time"].max()]).max()
    return Collection(
        name=name,
        origin=origin,
        videos=videos,
        users=conform("users", pd.DataFrame({"pseudonym": users})),
        comments=comments,
        links=conform("links", draft.links),
        media=conform("media", media),
        judged=privacy.number_raters(judged),
        pictures=inspect_pictures({v: files for v, files in draft.pictures.items() if v in ids}),
        vectors={kind: checked(kind, table, ids) for kind, table in draft.vectors.items()},
        vector_notes=dict.fromkeys(draft.vectors, ""),
        links_ranked=draft.links_ranked or draft.links.empty,
        histories=draft.histories and not comments.empty,
        crawled=crawled or (None if pd.isna(latest) else latest.date().isoformat()),
        link_origin=draft.link_origin or Collection.link_origin,
    )


def check_crawl_date(draft: Draft, crawled: str | None) -> None:
    """Ages count back from the crawl date, so no video may be published after it."""
    if (crawled := iso_date(crawled)) and "published" in draft.videos:
        day = pd.to_datetime(draft.videos["published"]).dt.normalize().max()
        if day > pd.Timestamp(crawled):
            raise InputError(f"a video was published on {day:%Y-%m-%d}, after --crawled {crawled}")


def _identities(videos: Collection, grades: pd.DataFrame) -> pd.DataFrame:
    """The file, title and picture of each graded id; "" for what the collection lacks."""
    graded = pd.Index([*grades["query"], *grades["video"]], dtype=str).unique()
    known = videos.contents.assign(title=videos.videos["title"].array)
    return known[ratings.IDENTITY].reindex(graded, fill_value="")


def _other_video(before: pd.DataFrame, after: pd.DataFrame) -> str | None:
    """A graded id that would mean another video: by its file, or else its title or its picture."""
    undecided = pd.Series(True, before.index)
    for column in ratings.IDENTITY:
        known = undecided & before[column].ne("") & after[column].ne("")
        if (changed := known & (before[column] != after[column])).any():
            return f"{changed.idxmax()!r}, which now has another {column}"
        undecided &= ~known
    return None


def _guard_answers(old: Collection | None, new: Collection, folder: Path) -> None:
    """A study's answers name videos by id, and outlive the tables that `new` will replace.

    What `new` drops of a rated video is kept with the answers, for the day that its id returns.
    """
    if (answers := ratings.answers(folder)).empty:
        return
    after = _identities(new, answers)
    before = ratings.remembered_videos(folder).reindex(after.index, fill_value="")
    if old is not None:
        present = _identities(old, answers)
        before = present.where(present.ne(""), before)
    if other := _other_video(before, after):
        raise InputError(
            f"{folder / ratings.FILE} has answers about {other}. Choose a new folder; or, if it is"
            " the same video, move that file away and put it back afterwards"
        )
    if (dropped := (before.ne("") & after.eq("")).any(axis=1)).any():
        ratings.remember_videos(folder, before[dropped])


def _check_replacement(new: Collection, folder: Path) -> None:
    try:
        old = Collection.open(folder)
    except InputError:  # importing again is how a damaged collection is mended
        _guard_answers(None, new, folder)
        return
    _guard_answers(old, new, folder)
    if lost := sorted(old.vectors.keys() - new.vectors.keys()):
        message = (
            f"{folder} no longer has the vectors {', '.join(lost)}; import or embed them again"
        )
        warnings.warn(message, DataWarning, stacklevel=3)


def iso_date(crawled: str | None) -> str | None:
    """A crawl date as the manifest keeps it."""
    try:
        return None if crawled is None else date.fromisoformat(str(crawled)).isoformat()
    except ValueError:
        raise InputError(f"the crawl date {crawled!r} is not a date like 2024-02-01") from None


def create(
    draft: Draft,
    folder: str | Path,
    *,
    origin: Origin = "real",
    crawled: str | None = None,
    overwrite: bool = False,
    name: str | None = None,
) -> Collection:
    """Assemble a draft and save it, with a new key unless the folder has one."""
    folder = user_path(folder)
    store.check_destination(folder, overwrite)
    check_crawl_date(draft, crawled)
    key = store.read_key(folder) or secrets.token_bytes(32)
    videos = assemble(draft, name or folder.resolve().name, key, origin, iso_date(crawled))
    _check_replacement(videos, folder)
    saved = videos.save(folder, overwrite=overwrite, key=key)
    # A later crawl would skip the videos that this lists, though they are gone.
    (folder / store.CRAWL_FILE).unlink(missing_ok=True)
    return saved


def extend(draft: Draft, folder: str | Path, *, crawled: str | None = None) -> Collection:
    """Add a draft to the collection in a folder. Users who are there keep their numbers."""
    folder = user_path(folder)
    key = privacy.key_for_update(folder)
    later = assemble(draft, folder.name, key, crawled=iso_date(crawled))
    # Two updates at once would each save without the other's rows.
    with store.locked(folder):
        known = Collection.open(folder)
        merged = merge(known, later)
        _guard_answers(known, merged, folder)
        if other := _other_video(*(_identities(side, known.judged) for side in (known, merged))):
            raise InputError(
                f"{folder} has judgments about {other}. Give the new video an id of its own; or,"
                " if it is the same video, import all the files together, with --overwrite"
            )
        return merged.save(folder, overwrite=True)
