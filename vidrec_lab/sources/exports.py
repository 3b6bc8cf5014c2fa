"""What other tools save: yt-dlp, youtube-comment-downloader, YouTube's Data API and Data Tools."""

import json
import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.collection.intake.people import without_address
from vidrec_lab.collection.intake.times import times
from vidrec_lab.collection.schema import DATE, PRECISIONS
from vidrec_lab.sources.tables import read_sheet, read_text
from vidrec_lab.support.errors import InputError

Json = dict[str, Any]
MAX_JSON_BYTES = 1 << 30
BY_NAME = "the page"
YOUTUBE_ID = re.compile(r"[A-Za-z0-9_-]{11}")
_ID_IN_NAME = re.compile(rf"(?:.*\[)?({YOUTUBE_ID.pattern})\]?")  # `ID` or `Title [ID]`
_STAMP = r"\d{4}_\d\d_\d\d-[\d_]+"
# A batch puts the channel's id before the video's.
DATA_TOOLS = re.compile(
    rf"(?:videoinfo|videocomments)_(?:UC[\w-]{{22}}_)?(?P<video>.+)"
    rf"_(?:{_STAMP}_comments|comments_{_STAMP})\b.*\.(?:csv|tab|tsv)(?:\.gz)?"
)
_SPACE = re.compile(r"\s*")


class Comment(NamedTuple):
    video_id: str
    user_id: str
    comment_id: str
    time: float | None  # seconds since 1970
    time_precision: str | None


def _text(value: object) -> str:
    # JSON can hold half of a surrogate pair, which UTF-8 cannot.
    return "" if value is None else str(value).encode(errors="replace").decode()


def _number(value: Any) -> float | None:
    return None if value in (None, "") or not math.isfinite(float(value)) else float(value)


def _seconds(value: Any) -> float | None:
    """Seconds since 1970, from such a number or from an ISO date."""
    if value in (None, ""):
        return None
    if not isinstance(value, str):
        return datetime.fromtimestamp(value, UTC).timestamp()
    moment = datetime.fromisoformat(value)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _comment(video: str, user: object, id_: object, time: Any, precision: str) -> Comment:
    seconds = _seconds(time)
    return Comment(video, _text(user), _text(id_), seconds, None if seconds is None else precision)


def yt_dlp_video(info: Json) -> Json:
    """A row of `videos`. `uploader_id` is a handle on YouTube, where commenters are channels."""
    owner = info.get("channel_id") or (None if on_youtube(info) else info.get("uploader_id"))
    day = info.get("upload_date")
    return {
        "video_id": _text(info["id"]),
        "title": _text(info.get("title")),
        "description": _text(info.get("description")),
        "tags": "|".join(map(_text, info.get("tags") or [])),
        "owner": _text(owner),
        "category": "|".join(map(_text, info.get("categories") or [])),
        "published": _seconds(_number(info.get("timestamp")) or (day and str(day))),
        "duration": _number(info.get("duration")),
        "views": _number(info.get("view_count")),
        "comment_count": _number(info.get("comment_count")),
    }


def on_youtube(info: Json) -> bool:
    return "youtube" in str(info.get("extractor", "youtube")).lower()


def precision_of(age: str, days: float = math.inf) -> str:
    """How precise a time is that a tool worked out from an age such as "3 weeks ago".

    In other languages the comment's age in `days` decides, since the unit cannot be longer.

    >>> precision_of("5d ago"), precision_of("vor 5 Tagen", 5), precision_of("vor 5 Tagen")
    ('day', 'month', 'year')
    """
    if re.search(r"[\d ](s|sec|second|m|min|minute|h|hr|hour|d|day)s? ago", age) or days < 4:
        return "day"
    return "month" if re.search(r"[\d ](w|wk|week|mo|month)s? ago", age) or days < 350 else "year"


def yt_dlp_comment(info: Json, comment: Json) -> Comment:
    """A comment on the video of `info`, whose `epoch` says when it was downloaded."""
    words = _text(comment.get("_time_text") or comment.get("time_text") or comment.get("time"))
    time, saved = _number(comment.get("timestamp")), _number(info.get("epoch"))
    days = (saved - time) / 86_400 if saved and time and time < saved + 86_400 else math.inf
    precision = precision_of(words, days) if words or on_youtube(info) else "exact"
    return _comment(_text(info["id"]), comment.get("author_id"), comment.get("id"), time, precision)


def draft_of(videos: list[Json], comments: list[Comment]) -> Draft:
    """Typed tables from rows whose times are seconds since 1970."""
    table = pd.DataFrame(videos) if videos else Draft().videos
    said = pd.DataFrame(comments, columns=Comment._fields)
    said["user_id"] = without_address(said["user_id"])
    for rows, name in (table, "published"), (said, "time"):
        if name in rows:
            rows[name] = pd.to_datetime((rows[name].astype(float) * 1000).round(), unit="ms")
    return Draft(table, said.astype({"time": DATE, "time_precision": PRECISIONS}))


def read_data_tools(path: Path, video: str) -> Draft:
    """The comments on `video`, which the file's name gives, unless a column names their videos."""
    sheet = read_sheet(path, ["id"], ["videoId", "authorChannelId", "authorName", "publishedAt"])
    author = sheet["authorChannelId"]
    if "authorChannelId" not in sheet:
        # The tool's "Pseudonymize" leaves out the channel, and puts a hash in place of the name.
        author = sheet["authorName"]
        if not author.cells.str.fullmatch("[0-9a-f]{32,}").any():
            raise InputError(f"{path} has no column authorChannelId; export the comments again")
    ids = sheet["videoId"].ids(optional=True).replace("", video)
    columns = ids, without_address(author.ids(optional=True)), sheet["id"].ids(optional=True)
    comments = dict(zip(Comment._fields, (*columns, *times(sheet["publishedAt"])), strict=True))
    videos = pd.DataFrame({"video_id": ids.unique() if len(ids) else [video]})
    return Draft(videos, pd.DataFrame(comments))


def _values(text: str) -> Iterator[Any]:
    """The JSON values in a file's text: one, one a line, or a list of them."""
    decoder, at = json.JSONDecoder(), 0
    while at < len(text):
        value, end = decoder.raw_decode(text, at)
        yield from value if isinstance(value, list) else [value]
        at = _SPACE.match(text, end).end()  # type: ignore[union-attr]


class JsonExport:
    """All that one JSON file says, or an error that says why it cannot be read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.bare = path.parent / re.sub(r"(?i)(\.info)?\.(jsonl?|ndjson)(\.gz)?$", "", path.name)
        self.videos: list[Json] = []
        self.comments: list[Comment] = []
        self.downloads: list[tuple[str, str]] = []  # yt-dlp's: each id, and where it is unique
        self.is_loose = False  # whether only the file's name tells its comments' video
        text = read_text(path, MAX_JSON_BYTES).strip()
        try:
            for value in _values(text):
                self._take(value)
        except (ValueError, OverflowError) as error:
            raise InputError(f"{path} cannot be read: {error}") from error
        except (LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{path} is not an export that the kit knows") from None
        if not self.videos and not self.comments:
            raise InputError(f"{path} holds no video and no comment")

    def _take(self, value: Json) -> None:
        if "cid" in value:  # youtube-comment-downloader's, which gets yt-dlp's names
            names = {"id": value["cid"], "author_id": value["channel"]}
            value = names | {"time": value.get("time"), "timestamp": value.get("time_parsed")}
        if "author_id" in value and "extractor" not in value:
            self.comments.append(yt_dlp_comment({"id": ""}, value))
            self.is_loose = True
        elif "snippet" in value:
            self._take_from_api(value)
        elif value.get("_type") == "playlist":
            raise ValueError("it describes a playlist, not a video")
        elif value.get("id") and ("extractor" in value or ".info.json" in self.path.name.lower()):
            self.videos.append(yt_dlp_video(value) | {"saved": _number(value.get("epoch"))})
            self.comments += [yt_dlp_comment(value, said) for said in value.get("comments") or []]
            site = _text(value.get("extractor")).lower().partition(":")[0]
            if site in ("generic", "html5"):  # Their ids are only the names of files.
                site = f"{BY_NAME} {value.get('webpage_url') or value.get('url') or self.path}"
            self.downloads.append((_text(value["id"]), "youtube" if on_youtube(value) else site))
        else:
            for item in value["items" if "items" in value else "comments"]:
                self._take(item)

    def _take_from_api(self, item: Json, video: str = "") -> None:
        about = item["snippet"]
        video = _text(about.get("videoId")) or video
        if "topLevelComment" in about:
            if video:
                self.videos.append({"video_id": video, "owner": _text(about.get("channelId"))})
            for said in about["topLevelComment"], *item.get("replies", {}).get("comments", []):
                self._take_from_api(said, video)
        elif item.get("kind", "youtube#comment") == "youtube#comment":
            author = (about.get("authorChannelId") or {}).get("value")
            self.comments.append(_comment(video, author, item["id"], about["publishedAt"], "exact"))
        else:
            raise KeyError("kind")


def _video_of(bare: Path, named: dict[Path, str], ids: set[str]) -> str:
    """The video of a list of comments, which only the file's name gives."""
    name = re.sub(r"(?i)^comments[ _.-]|[ _.-]comments$| \(\d+\)$", "", bare.name)
    if name == "comments" and len(near := list(bare.parent.glob("*.info.json"))) == 1:
        name = near[0].name.removesuffix(".info.json")
    if bare.parent / name in named:
        return named[bare.parent / name]
    if name not in ids:
        if found := _ID_IN_NAME.fullmatch(name):
            return found[1]
        warn(f"{bare}: its comments count for a new video {name!r}; if wrongly, name it ID.json")
    return name


def joined(files: list[JsonExport], named: dict[Path, str], ids: set[str]) -> Draft:
    """What all the files say, the latest first. A reply may name its video only through another.

    `named` gives the id of each download by its bare path; `ids` are the known videos.
    """
    downloads = sorted((*download, file.path) for file in files for download in file.downloads)
    for (id_, one, first), (again, other, second) in pairwise(downloads):
        if id_ == again and one != other:
            cause = f'but are from {one} and from {other}; give one of them another "id"'
            raise InputError(f"{first} and {second} both have the id {id_!r}, {cause}")
    videos = [row for file in files for row in file.videos]
    ids = ids | {row["video_id"] for row in videos}
    video_of = {c.comment_id: c.video_id for file in files for c in file.comments if c.video_id}
    placed = []
    for file in files:
        own = _video_of(file.bare, named, ids) if file.is_loose else ""
        for said in file.comments:
            thread = said.comment_id.partition(".")[0]  # A reply's id begins with its thread's.
            if video := said.video_id or own or video_of.get(thread):
                placed.append(said._replace(video_id=video))
    if unplaced := sum(len(file.comments) for file in files) - len(placed):
        warn(f"left out {unplaced:,} Data API comment(s) whose video no page names")
    return draft_of(sorted(videos, key=lambda row: -(row.get("saved") or 0)), placed)
