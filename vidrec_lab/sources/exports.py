"""What other tools save: yt-dlp, youtube-comment-downloader, the Data API, YouTube Data Tools."""

import json
import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from vidrec_lab.collection.schema import DATE, PRECISIONS
from vidrec_lab.errors import DataWarning, InputError
from vidrec_lab.sources.assemble import Draft
from vidrec_lab.tables import open_text, read_sheet
from vidrec_lab.tables.sheet import check_size
from vidrec_lab.tables.times import times

Json = dict[str, Any]
MAX_JSON_BYTES = 1 << 30
DATA_TOOLS_NAME = re.compile(r"videoinfo_(.+)_\d{4}_\d\d_\d\d-[\d_]+_comments\b.*\.(csv|tab|tsv)")
YOUTUBE_ID = re.compile(r"[A-Za-z0-9_-]{11}")
# `Title [ID]` or `comments_ID`, then perhaps `_comments`, and a browser's ` (1)`.
_ID_IN_NAME = re.compile(
    rf"(?:.*\[|comments[ _.-])?({YOUTUBE_ID.pattern})\]?(?:[ _.-]comments)?(?: \(\d+\))?", re.I
)
_AGO = {"second|minute|hour|day": "day", "week|month": "month"}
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
    moment = (
        datetime.fromisoformat(value)
        if isinstance(value, str)
        else datetime.fromtimestamp(value, UTC)
    )
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _comment(video: str, user: object, id_: object, time: Any, precision: str) -> Comment:
    seconds = _seconds(time)
    return Comment(video, _text(user), _text(id_), seconds, None if seconds is None else precision)


def precision_of(ago: object) -> str:
    """How precise a time is that was worked out from words such as "3 weeks ago"."""
    return next((level for units, level in _AGO.items() if re.search(units, str(ago))), "year")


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
        "category": _text((info.get("categories") or [""])[0]),
        "published": _seconds(_number(info.get("timestamp")) or (day and str(day))),
        "duration": _number(info.get("duration")),
        "views": _number(info.get("view_count")),
        "comment_count": _number(info.get("comment_count")),
    }


def on_youtube(info: Json) -> bool:
    return "youtube" in str(info.get("extractor", "youtube")).lower()


def yt_dlp_comment(info: Json, comment: Json) -> Comment:
    ago = comment.get("_time_text") or comment.get("time_text")
    precision = precision_of(ago) if ago or on_youtube(info) else "exact"
    author, time = comment.get("author_id"), _number(comment.get("timestamp"))
    return _comment(_text(info["id"]), author, comment.get("id"), time, precision)


def draft_of(videos: list[Json], comments: list[Comment]) -> Draft:
    """Typed tables from rows whose times are seconds since 1970."""

    def dates(seconds: pd.Series) -> pd.Series:
        return pd.to_datetime((seconds.astype(float) * 1000).round(), unit="ms").astype(DATE)

    table = pd.DataFrame(videos) if videos else Draft().videos
    if "published" in table:
        table["published"] = dates(table["published"])
    said = pd.DataFrame(comments, columns=Comment._fields)
    precision = said["time_precision"].astype(PRECISIONS)
    return Draft(table, said.assign(time=dates(said["time"]), time_precision=precision))


def read_data_tools(path: Path) -> Draft:
    """A comments file of YouTube Data Tools, which has the video's id only in its name."""
    named = DATA_TOOLS_NAME.match(path.name)
    if named is None:
        raise InputError(f"{path.name} does not have the name that YouTube Data Tools gave it")
    sheet = read_sheet(path, ["id", "authorChannelId"], ["publishedAt"])
    time, precision = times(sheet["publishedAt"])
    comments = {
        "video_id": named[1],
        "user_id": sheet["authorChannelId"].ids(optional=True),
        "comment_id": sheet["id"].ids(optional=True),
        "time": time,
        "time_precision": precision,
    }
    return Draft(pd.DataFrame({"video_id": [named[1]]}), pd.DataFrame(comments))


def _values(path: Path) -> Iterator[Any]:
    """The JSON values in a file: one, one a line, or a list of them."""
    check_size(path, MAX_JSON_BYTES)
    with open_text(path) as file:
        text = file.read().strip()
    decoder, at = json.JSONDecoder(), 0
    while at < len(text):
        value, end = decoder.raw_decode(text, at)
        yield from value if isinstance(value, list) else [value]
        at = _SPACE.match(text, end).end()  # type: ignore[union-attr]


def _bare(path: Path) -> Path:
    return path.parent / re.sub(r"(?i)(\.info)?\.(jsonl?|ndjson)(\.gz)?$", "", path.name)


@dataclass
class JsonExports:
    """Gathers JSON files, since a page of replies may name its video only through another."""

    videos: list[Json] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    named: dict[Path, str] = field(default_factory=dict)  # a path, less `.info.json`: its id
    # The rows of `comments` from each file that has its video only in its name.
    unnamed: dict[Path, slice] = field(default_factory=dict)

    def read(self, path: Path) -> None:
        """Take all of a file, or none of it and raise an error that says why."""
        found = JsonExports()
        try:
            for value in _values(path):
                found._take(value, path)
        except InputError:
            raise
        except json.JSONDecodeError as error:
            raise InputError(f"{path.name} is cut short or is not JSON: {error}") from error
        except (ValueError, OverflowError) as error:
            raise InputError(f"{path.name} holds a wrong date or number: {error}") from error
        except (LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{path.name} is not an export that the kit knows") from None
        if not found.videos and not found.comments:
            raise InputError(f"{path.name} holds no video and no comment")
        rows = slice(len(self.comments), len(self.comments) + len(found.comments))
        self.unnamed |= dict.fromkeys(found.unnamed, rows)
        self.videos += found.videos
        self.comments += found.comments
        self.named |= found.named

    def _take(self, value: Json, path: Path) -> None:
        if "cid" in value:
            time, precision = _number(value.get("time_parsed")), precision_of(value.get("time"))
            self.comments.append(_comment("", value["channel"], value["cid"], time, precision))
            self.unnamed[path] = slice(None)
        elif "snippet" in value:
            self._take_from_api(value)
        elif value.get("_type") == "playlist":
            raise InputError(f"{path.name} describes a playlist, not a video")
        elif value.get("id") and ("extractor" in value or ".info.json" in path.name.lower()):
            self.videos.append(yt_dlp_video(value) | {"saved": _number(value.get("epoch"))})
            self.comments += [yt_dlp_comment(value, said) for said in value.get("comments") or []]
            self.named[_bare(path)] = _text(value["id"])
        else:
            for item in value["items" if "items" in value else "comments"]:
                self._take(item, path)

    def _take_from_api(self, item: Json, video: str = "") -> None:
        about = item["snippet"]
        video = _text(about.get("videoId")) or video
        if "topLevelComment" in about:
            if video:
                self.videos.append({"video_id": video, "owner": _text(about.get("channelId"))})
            for said in (about["topLevelComment"], *item.get("replies", {}).get("comments", [])):
                self._take_from_api(said, video)
        elif item.get("kind", "youtube#comment") == "youtube#comment":
            author = (about.get("authorChannelId") or {}).get("value")
            time = about["publishedAt"]
            self.comments.append(_comment(video, author, item["id"], time, "exact"))
        else:
            raise KeyError("kind")

    def _video_of(self, path: Path, ids: set[str], clips: set[str]) -> str:
        """The video of a youtube-comment-downloader file, which has it only in its name."""
        bare = _bare(path)
        name = bare.name
        if bare in self.named:
            return self.named[bare]
        found = _ID_IN_NAME.fullmatch(name)
        # A clip called `Title [ID]` will take that id too; any other keeps its whole name.
        if name in ids or (name in clips and not (found and "[" in name)):
            return name
        if found:
            return found[1]
        message = f"{path.name}: its comments count for a new video {name!r}"
        warnings.warn(f"{message}; if that is wrong, save it as ID.json", DataWarning, stacklevel=2)
        return name

    def draft(self, ids: set[str], clips: set[str]) -> tuple[Draft, int]:
        """All that was read, the latest first; and how many comments have no known video.

        `ids` are the videos that tables name, and `clips` the names of the video files.
        """
        ids = ids | {video["video_id"] for video in self.videos}
        for path, rows in self.unnamed.items():
            own = self._video_of(path, ids, clips)
            self.comments[rows] = [
                said._replace(video_id=said.video_id or own) for said in self.comments[rows]
            ]
        video_of = {said.comment_id: said.video_id for said in self.comments if said.video_id}
        # A reply's id is its thread's, a dot, and its own.
        placed = [
            said._replace(video_id=video)
            for said in self.comments
            if (video := said.video_id or video_of.get(said.comment_id.partition(".")[0]))
        ]
        videos = sorted(self.videos, key=lambda row: -(row.get("saved") or 0))
        return draft_of(videos, placed), len(self.comments) - len(placed)
