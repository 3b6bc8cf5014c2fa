"""The tables that users bring, as files or as DataFrames, each into its part of a draft."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.metrics import BEST, WORST
from vidrec_lab.collection.intake.cells import Column, Sheet, column_names, warn
from vidrec_lab.collection.intake.draft import Draft, joined, video_ids
from vidrec_lab.collection.intake.numbers import counts, numbers, seconds
from vidrec_lab.collection.intake.people import is_nobody, without_address
from vidrec_lab.collection.intake.times import times
from vidrec_lab.collection.marks import folded
from vidrec_lab.collection.schema import PRECISIONS, conform
from vidrec_lab.collection.vectors import FEATURES, LARGEST
from vidrec_lab.support.errors import InputError

# Gives a table's required and optional columns; all of them, if the second list is None.
Read = Callable[[Sequence[str], Sequence[str] | None], Sheet]
_VIDEO_TEXT = ("title", "description", "tags", "category")
_VIDEO_COLUMNS = (*_VIDEO_TEXT, "owner", "published", "duration", "views", "comment_count", "group")
_COMMENT_COLUMNS = ("time", "timestamp", "time_precision", "comment_id")
_SELDOM = ("time_precision", "comment_id", "group", "timestamp")
_NO_GENRES = r"(?i)^(\(no[ |]genres[ |]listed\)|unknown)$"  # MovieLens's words
# What pandas and R call the row numbers that they saved, or read back and saved again.
_ROW_NUMBERS = r"unnamed 0|unnamed:_0(\.\d+)*|index|level_0|\.\.\.1"
# A YouTube video as its address, or as yt-dlp names its file.
_WRAPPED = r"https?://\S*(?:[?&]v=|youtu\.be/|/shorts/)([\w-]{11})\S*|.*\[([\w-]{11})\]"
_THOUSANDS = "[1-9][0-9]{0,2}(?:[,. \u00a0\u202f][0-9]{3})+"
_ACCENT_APART = ".*[\u0300-\u036f\u1160-\u11ff\u3099\u309a].*"  # as macOS may store a name
_ODD = rf"0[0-9]+|[0-9]+\.0|'.+|=-.*|[0-9]{{16,25}}|{_WRAPPED}|{_THOUSANDS}|{_ACCENT_APART}"


def one_row_each(sheet: Sheet, table: pd.DataFrame, id_column: str = "video_id") -> pd.DataFrame:
    """`table` without repeated rows. Two different rows for one video are an error."""
    table = table if table["video_id"].is_unique else table.drop_duplicates()
    cause = "has an earlier row that says otherwise; keep one of them"
    sheet[id_column].refuse(table["video_id"].duplicated(), cause)
    return table


def _sheet(read: Read, required: Sequence[str], optional: Sequence[str]) -> Sheet:
    """A column under another name, such as `date` for `time`, must not vanish unnoticed."""
    sheet = read(required, optional)
    given = {*sheet.cells, *["time"] * ("timestamp" in sheet)}
    lacking = [name for name in optional if name not in given and name not in _SELDOM]
    if sheet.unread and lacking:
        warn(
            f"{sheet.file}: ignored the column(s) {', '.join(sheet.unread)[:200]};"
            f" it has no {', '.join(lacking)}; --map can rename a column of a file"
        )
    return sheet


def _categories(column: Column) -> pd.Series:
    """`Film, TV` may be one category, but hardly if `Film` is a category too."""
    cells = replace(column, cells=column.filled()).lists().str.replace(_NO_GENRES, "", regex=True)
    distinct = cells.drop_duplicates()
    doubtful = distinct[distinct.str.contains("[,;]|^[0-9]+ [0-9 ]+$")]
    parts = doubtful.str.split(r" *[,;] *|(?<=[0-9]) (?=[0-9])", regex=True).explode()
    if len(again := parts[parts.isin(distinct) | parts.duplicated()]):
        warn(
            f"{column.file}: {cells[again.index[0]]!r} counts as one category;"
            " if it is a list, put | between its items"
        )
    return cells.reindex(column.cells.index, fill_value="")


def read_videos(read: Read) -> Draft:
    sheet = _sheet(read, ["video_id"], _VIDEO_COLUMNS)
    videos = pd.DataFrame(
        {
            "video_id": sheet["video_id"].ids(),
            "title": sheet["title"].cells,
            "description": sheet["description"].cells,
            "tags": sheet["tags"].lists(),
            "category": _categories(sheet["category"]),
            "owner": without_address(sheet["owner"].ids(optional=True)),
            "group": sheet["group"].filled().reindex(sheet.cells.index, fill_value=""),
            "published": times(sheet["published"])[0],
            "duration": seconds(sheet["duration"]),
            "views": counts(sheet["views"]),
            "comment_count": counts(sheet["comment_count"]),
        }
    )
    return Draft(videos=one_row_each(sheet, videos))


def read_comments(read: Read) -> Draft:
    sheet = _sheet(read, ["video_id", "user_id"], _COMMENT_COLUMNS)
    users = without_address(sheet["user_id"].ids(optional=True))
    comments = pd.DataFrame({"video_id": sheet["video_id"].ids(), "user_id": users})
    if "comment_id" in sheet:
        comments["comment_id"] = sheet["comment_id"].ids(optional=True)
    if "time" in sheet or "timestamp" in sheet:
        comments["time"], precision = times(sheet["time" if "time" in sheet else "timestamp"])
        if "time_precision" in sheet:
            words = (stated := sheet["time_precision"]).filled().str.lower()
            stated.refuse(~words.isin(PRECISIONS.categories), "is not exact, day, month or year")
            precision = words.astype(PRECISIONS).reindex(precision.index).fillna(precision)
        comments["time_precision"] = precision.where(comments["time"].notna())
    return Draft(comments=comments)


def read_links(read: Read) -> Draft:
    sheet = _sheet(read, ["source", "target"], ["position"])
    links = pd.DataFrame({side: sheet[side].ids() for side in ("source", "target")})
    position = counts(sheet["position"])
    sheet["position"].refuse(position > np.iinfo(np.int32).max, "is too large")
    links["position"] = position.fillna(links.groupby("source").cumcount() + 1)
    return Draft(links=conform("links", links), links_ranked=not position.hasnans)


def read_features(read: Read, kind: str = FEATURES) -> Draft:
    sheet = read(["video_id"], None)
    names = sheet.cells.columns.drop("video_id")
    # A trailing separator makes an empty column without a header.
    spare = names.str.startswith("unnamed") & sheet.cells[names].eq("").all().to_numpy()
    names = names[~names.str.fullmatch(_ROW_NUMBERS) & ~spare]
    if names.empty:
        raise InputError(f"{sheet.file} has no columns of numbers after video_id")
    values = {}
    for name in names:
        values[name] = numbers(column := sheet[name])
        column.refuse(values[name].isna(), "is missing; give every number, or drop the row")
        column.refuse(values[name].abs() > LARGEST, "is too large; scale the vectors down")
    table = one_row_each(sheet, pd.DataFrame({"video_id": sheet["video_id"].ids(), **values}))
    return Draft(vectors={kind: table.set_index("video_id")} if len(table) else {})


def read_ratings(read: Read) -> Draft:
    sheet = _sheet(read, ["query", "video", "rating"], ["rater"])
    grade = numbers(sheet["rating"])
    sheet["rating"].refuse((grade < WORST) | (grade > BEST), "is not from 1 to 5")
    table = pd.DataFrame({side: sheet[side].ids() for side in ("query", "video")})
    named = pd.DataFrame({"video_id": pd.concat([table["query"], table["video"]]).unique()})
    table = table.assign(kind="ratings", grade=grade, rater=folded(sheet["rater"].cells))
    return Draft(videos=named, judged=conform("judged", table.dropna(subset="grade")))


READERS: dict[str, Callable[[Read], Draft]] = {
    "videos": read_videos,
    "comments": read_comments,
    "links": read_links,
    "features": read_features,
    "ratings": read_ratings,
}


def _other_spellings(id_: str) -> list[str]:
    if re.fullmatch(_THOUSANDS, id_):
        return [re.sub("[^0-9]", "", id_)]
    if re.fullmatch("[1-9][0-9]{15,}", id_):
        # What a spreadsheet's 15 digits leave of it, and what a float does, in full or printed.
        rounded = (Decimal(f"{Decimal(id_):.14e}"), float(id_), Decimal(repr(float(id_))))
        return [id_[:15].ljust(len(id_), "0"), *(str(int(number)) for number in rounded)]
    bare = re.sub(r"^0+(?=.)", "", re.sub(r"^['=]|\.0$", "", id_))
    return [bare, re.sub(_WRAPPED, r"\1\2", id_), unicodedata.normalize("NFC", id_)]


def _name_twins(what: str, ids: Iterable[str]) -> None:
    """Warn of ids such as `007` and `7`. They stay apart, since both may be meant."""
    distinct = pd.Series(pd.Series(ids, dtype=str).dropna().unique())
    odd = sorted(distinct[distinct.str.fullmatch(_ODD)])
    known = set(distinct) if odd else set()
    if twins := [(id_, n) for id_ in odd for n in _other_spellings(id_) if id_ != n in known]:
        warn(
            f"{twins[0][0]!r} and {twins[0][1]!r} count as two {what} ({len(dict(twins)):,} such"
            " pair(s)); if they are one, spell them alike, and import all the files together"
        )


def _name_placeholder(users: pd.Series, videos: pd.Series) -> None:
    """Warn of one user with a fifth of these comments and videos, and thrice the next one's count.

    No list of words can name all that tools write in place of an author.
    """
    counts = users.value_counts()
    counts = counts[~is_nobody(counts.index)]
    most, second = [*counts.head(2), 0, 0][:2]
    if most >= max(5, 3 * second, len(users) / 5):
        reached = videos[users == counts.index[0]].nunique()
        if reached >= max(3, videos.nunique() / 5):
            warn(
                f"the one user {counts.index[0]!r} has {most:,} of the {len(users):,} comments,"
                f" and relates {reached:,} videos; if that is a placeholder, empty those cells"
            )


def name_doubts(draft: Draft, known: Iterable[str] = ()) -> None:
    """Warn of what may be misread, though no single cell shows it. `known` are earlier videos."""
    video, user = draft.comments["video_id"], draft.comments["user_id"].astype(str)
    described = pd.Index(draft.videos["video_id"], dtype=str)
    owners = draft.videos.get("owner", pd.Series("", draft.videos.index)).astype(str)
    _name_twins("videos", [*video_ids(draft), *known])
    _name_twins("users", pd.concat([owners, user]))
    guest = user != video.map(owners.set_axis(described)).astype(str)
    _name_placeholder(user[guest], video[guest])
    seen = pd.Index(video.unique(), dtype=str)
    stray = seen.difference([*described, *known])
    lists = stray[stray.str.fullmatch("[0-9]+([ ,;|]+[0-9]+)+") & ~stray.str.fullmatch(_THOUSANDS)]
    if len(lists):
        warn(f"{lists[0]!r} counts as one video; if it is a list, give each id its own row")
    for what, table in draft.vectors.items():
        others = seen.union([*described, *known, *draft.media])
        if len(others) and not table.index.isin(others).any():
            warn(f"no id of the vectors {what!r}, such as {table.index[0]!r}, is a video elsewhere")


def _as_text(values: pd.Series) -> pd.Series:
    """A column as a file would spell it. A gap turns whole numbers into floats; 7.0 is `7`."""
    if values.dtype == object:
        listed = pd.api.types.is_list_like
        values = values.map(lambda cell: str(np.array([*cell]).tolist()) if listed(cell) else cell)
    text = values.astype(str).fillna("").str.strip()
    floats = pd.api.types.infer_dtype(values) in ("floating", "mixed-integer-float")
    return text.str.removesuffix(".0") if floats else text


def _frame_sheet(
    name: str, frame: pd.DataFrame, required: Sequence[str], optional: Sequence[str] | None
) -> Sheet:
    if not isinstance(frame, pd.DataFrame | Mapping):
        raise InputError(f"{name} must be a DataFrame, not a {type(frame).__name__}")
    frame, known = pd.DataFrame(frame), [*required, *(optional or ())]
    named = any(level and level not in frame for level in frame.index.names)
    frame = frame.reset_index(drop=not named)
    frame.columns = names = pd.Index(column_names(map(str, frame.columns), known))
    if missing := [column for column in required if column not in names]:
        raise InputError(f"{name} has no column {missing[0]}, only {', '.join(names)[:120]}")
    if names.has_duplicates:
        raise InputError(f"{name} has two columns named {names[names.duplicated()][0]}")
    cells = {n: _as_text(frame[n]) for n in names if optional is None or n in known}
    unread = tuple(column for column in names if column not in cells)
    return Sheet(name, pd.DataFrame(cells), ",", unread)


def read_frames(frames: Mapping[str, pd.DataFrame | None]) -> Draft:
    """One draft of DataFrames, which are named as in `READERS`."""
    given = {kind: frame for kind, frame in frames.items() if frame is not None}
    drafts = [READERS[kind](partial(_frame_sheet, kind, given[kind])) for kind in given]
    draft = joined(drafts or [Draft()])
    name_doubts(draft)
    return draft
