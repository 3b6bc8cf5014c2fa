"""The JSON that other tools save: yt-dlp, youtube-comment-downloader and YouTube's Data API."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.collection.intake.people import without_address
from vidrec_lab.collection.schema import DATE, PRECISIONS
from vidrec_lab.sources.ages import moment_of_download, precision_of
from vidrec_lab.sources.tables import open_text
from vidrec_lab.sources.tables.sheet import check_size
from vidrec_lab.support.errors import InputError

Json = dict[str, Any]
MAX_JSON_BYTES = 1 << 30
BY_NAME = "the page"
YOUTUBE_ID = re.compile(r"[A-Za-z0-9_-]{11}")
# `Title [ID]` or `comments_ID`, then perhaps `_comments`, and a browser's ` (1)`.
_ID_IN_NAME = re.compile(
    rf"(?:.*\[|comments[ _.-])?({YOUTUBE_ID.pattern})\]?(?:[ _.-]comments)?(?: \(\d+\))?", re.I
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
    moment = (
        datetime.fromisoformat(value)
        if isinstance(value, str)
        else datetime.fromtimestamp(value, UTC)
    )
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


def _origin(info: Json) -> str:
    """The site within which a download's id is unique. The generic extractor's are only names."""
    site = _text(info.get("extractor")).lower().partition(":")[0]
    if site in ("generic", "html5"):
        return f"{BY_NAME} {info.get('webpage_url') or info.get('url') or info.get('title')}"
    return "youtube" if on_youtube(info) else site


def _age(comment: Json) -> tuple[str, float | None]:
    """The site's words for a comment's age, and the time that the tool made of them."""
    words = comment.get("_time_text") or comment.get("time_text") or comment.get("time")
    return _text(words), _number(comment.get("timestamp", comment.get("time_parsed")))


def yt_dlp_comment(info: Json, comment: Json) -> Comment:
    """A comment on the video of `info`, whose `epoch` says when it was downloaded."""
    words, time = _age(comment)
    estimated = words or on_youtube(info)
    precision = precision_of(words, time, _number(info.get("epoch"))) if estimated else "exact"
    author = comment.get("author_id")
    return _comment(_text(info["id"]), author, comment.get("id"), time, precision)


def draft_of(videos: list[Json], comments: list[Comment]) -> Draft:
    """Typed tables from rows whose times are seconds since 1970."""

    def dates(seconds: pd.Series) -> pd.Series:
        return pd.to_datetime((seconds.astype(float) * 1000).round(), unit="ms").astype(DATE)

    table = pd.DataFrame(videos) if videos else Draft().videos
    if "published" in table:
        table["published"] = dates(table["published"])
    said = pd.DataFrame(comments, columns=Comment._fields)
    said["user_id"] = without_address(said["user_id"])
    precision = said["time_precision"].astype(PRECISIONS)
    return Draft(table, said.assign(time=dates(said["time"]), time_precision=precision))


def name_partial(missing: dict[str, int]) -> dict[str, str]:
    """Warn of the replies that each video's threads promise and lack; give its `comment_list`."""
    short = {video: replies for video, replies in missing.items() if replies > 0}
    if short:
        warn(
            f"{sum(short.values()):,} replies are missing from the threads of {len(short):,}"
            f" video(s), such as {min(short)!r}, so their comment_list is partial"
        )
    return dict.fromkeys(short, "partial")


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
    origins: set[tuple[str, str, Path]] = field(default_factory=set)  # id, whose id it is, file
    # The rows of `comments` from each file that has its video only in its name.
    unnamed: dict[Path, slice] = field(default_factory=dict)
    promised: dict[str, int] = field(default_factory=dict)  # replies, by their thread's id
    threads: dict[str, str] = field(default_factory=dict)  # the thread of each Data API reply
    # The videos on each Data API page, and whether it is a last page.
    pages: set[tuple[frozenset[str], bool]] = field(default_factory=set)
    _loose: list[Json] = field(default_factory=list)  # one file's comments that name no video

    def read(self, path: Path) -> None:
        """Take all of a file, or none of it and raise an error that says why."""
        found = JsonExports()
        try:
            for value in _values(path):
                found._take(value, path)
            found._take_loose()
        except InputError:
            raise
        except json.JSONDecodeError as error:
            raise InputError(f"{path} is cut short or is not JSON: {error}") from error
        except (ValueError, OverflowError) as error:
            raise InputError(f"{path} holds a wrong date or number: {error}") from error
        except (LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{path} is not an export that the kit knows") from None
        if not found.videos and not found.comments:
            raise InputError(f"{path} holds no video and no comment")
        if found._loose:
            self.unnamed[path] = slice(len(self.comments), len(self.comments) + len(found.comments))
        self.videos += found.videos
        self.comments += found.comments
        self.named |= found.named
        self.origins |= found.origins
        self.promised |= found.promised
        self.threads |= found.threads
        self.pages |= found.pages

    def _take(self, value: Json, path: Path) -> None:
        if "cid" in value or ("author_id" in value and "extractor" not in value):
            self._loose.append(value)
        elif "snippet" in value:
            self._take_from_api(value)
        elif value.get("_type") == "playlist":
            raise InputError(f"{path} describes a playlist, not a video")
        elif value.get("id") and ("extractor" in value or ".info.json" in path.name.lower()):
            said = value.get("comments") or []
            saved = _number(value.get("epoch"))
            info = value | {"epoch": saved or moment_of_download(map(_age, said))}
            self.videos.append(yt_dlp_video(value) | {"saved": saved})
            self.comments += [yt_dlp_comment(info, comment) for comment in said]
            self.named[_bare(path)] = _text(value["id"])
            self.origins.add((_text(value["id"]), _origin(value), path))
        else:
            before = len(self.videos)
            for item in value["items" if "items" in value else "comments"]:
                self._take(item, path)
            videos = frozenset(video["video_id"] for video in self.videos[before:])
            self.pages.add((videos, not value.get("nextPageToken")))

    def _take_loose(self) -> None:
        """The comments of youtube-comment-downloader, and yt-dlp's saved as a list of their own."""
        downloaded = moment_of_download(map(_age, self._loose))
        for said in self._loose:
            words, time = _age(said)
            author, id_ = ("channel", "cid") if "cid" in said else ("author_id", "id")
            # Without the site's words, nothing shows when the list was downloaded.
            precision = precision_of(words, time, downloaded if words else None)
            self.comments.append(_comment("", said[author], said[id_], time, precision))

    def _take_from_api(self, item: Json, video: str = "", thread: str = "") -> None:
        about = item["snippet"]
        video = _text(about.get("videoId")) or video
        if "topLevelComment" in about:
            if video:
                self.videos.append({"video_id": video, "owner": _text(about.get("channelId"))})
            thread = _text(about["topLevelComment"]["id"])
            self.promised[thread] = int(about.get("totalReplyCount") or 0)
            self._take_from_api(about["topLevelComment"], video)
            for reply in item.get("replies", {}).get("comments", []):
                self._take_from_api(reply, video, thread)
        elif item.get("kind", "youtube#comment") == "youtube#comment":
            author = (about.get("authorChannelId") or {}).get("value")
            self.comments.append(_comment(video, author, item["id"], about["publishedAt"], "exact"))
            if thread := thread or _text(about.get("parentId")):
                self.threads[_text(item["id"])] = thread
        else:
            raise KeyError("kind")

    def _video_of(self, path: Path, ids: set[str], clips: set[str]) -> str:
        """The video of a list of comments, which only the file's name or its folder gives."""
        bare = _bare(path)
        name = bare.name
        for beside in (bare, bare.parent / re.sub(r"(?i)[ _.-]comments$", "", name)):
            if beside in self.named:
                return self.named[beside]
        found = _ID_IN_NAME.fullmatch(name)
        # A clip called `Title [ID]` will take that id too; any other keeps its whole name.
        if name in ids or (name in clips and not (found and "[" in name)):
            return name
        if found:
            return found[1]
        if name.lower() == "comments":
            near = {video for file, video in self.named.items() if file.parent == path.parent}
            if len(near := near or {path.parent.name} & ids) == 1:
                return near.pop()
        message = f"{path}: its comments count for a new video {name!r}"
        warn(f"{message}; if that is wrong, save it as ID.json")
        return name

    def _thread_of(self, comment: str) -> str:
        """A reply's id is its thread's, a dot, and its own. Any other comment starts a thread."""
        return self.threads.get(comment) or comment.partition(".")[0]

    def _partial(self, video_of: dict[str, str]) -> set[str]:
        """The videos whose Data API pages show that comments are missing."""
        ids = {said.comment_id for said in self.comments}
        replies = Counter(thread for id_ in ids if (thread := self._thread_of(id_)) != id_)
        missing: Counter[str] = Counter()
        for thread in self.promised.keys() & video_of.keys():
            missing[video_of[thread]] += max(self.promised[thread] - replies[thread], 0)
        # The pages of a whole channel mix its videos, and end once for them all.
        ended = {
            video for videos, last in self.pages if last or len(videos) > 1 for video in videos
        }
        if unended := {video for videos, _ in self.pages for video in videos} - ended:
            warn(
                f"every Data API page of {len(unended):,} video(s), such as {min(unended)!r},"
                " points to a next one, so their comment_list is partial"
            )
        return {*name_partial(missing), *unended}

    def draft(self, ids: set[str], clips: set[str]) -> Draft:
        """All that was read, the latest first.

        `ids` are the videos that tables name, and `clips` the names of the video files.
        """
        for (id_, one, first), (again, other, second) in pairwise(sorted(self.origins)):
            if id_ == again and one != other:
                raise InputError(
                    f"{first} and {second} both have the id {id_!r}, but are from {one} and"
                    f' from {other}; give one of them another "id"'
                )
        ids = ids | {video["video_id"] for video in self.videos}
        for path, rows in self.unnamed.items():
            own = self._video_of(path, ids, clips)
            self.comments[rows] = [
                said._replace(video_id=said.video_id or own) for said in self.comments[rows]
            ]
        video_of = {said.comment_id: said.video_id for said in self.comments if said.video_id}
        placed = [
            said._replace(video_id=video)
            for said in self.comments
            if (video := said.video_id or video_of.get(self._thread_of(said.comment_id)))
        ]
        if unplaced := len(self.comments) - len(placed):
            message = f"left out {unplaced:,} Data API comment(s) whose video no page names"
            warn(message)
        videos = sorted(self.videos, key=lambda row: -(row.get("saved") or 0))
        videos += [
            {"video_id": v, "comment_list": "partial"} for v in sorted(self._partial(video_of))
        ]
        return draft_of(videos, placed)
