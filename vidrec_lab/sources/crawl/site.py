"""Everything that the crawler asks of yt-dlp, with its quirks kept in one place."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from vidrec_lab.errors import InputError
from vidrec_lab.paths import cache_folder
from vidrec_lab.sources.exports import Json

Factory = Callable[[Json], Any]  # from options to a YoutubeDL
MAX_VIDEO_BYTES = 2 << 30
RETRIES = 3
_NESTING = 4  # a channel holds tabs, which may hold playlists, which hold videos
_BOT_CHECK = r"sign in to confirm(?! your age)|captcha"
_RATE_LIMIT = r"HTTP Error 429|rate-limited|try again later"
# What a message is about. An id or the user's query may hold any of the words sought.
_SUBJECT = r'^(\[[^\]]*\] )?(query ".*" page \d+: |[\w@-]+( page \d+)?: )?'
_GONE = (
    r"video (is )?(unavailable|not available|private|no longer)|private video|been (removed|term)"
    r"|does not exist|in your country|members|your age|premieres in|will begin|DRM"
)


class Stopped(InputError):
    """The crawl cannot go on for now."""


class Failed(Exception):
    """One video or list could not be had; it may work next time."""


class Vanished(Failed):
    """The site says that a video is removed, private or barred."""


class Entry(NamedTuple):
    """A video as a list shows it. Its duration may be unknown."""

    id: str
    url: str
    duration: float | None = None


def watch(video: str, duration: float | None = None) -> Entry:
    return Entry(video, f"https://www.youtube.com/watch?v={video}", duration)


def youtube_dl(options: Json) -> Any:
    from yt_dlp import YoutubeDL

    return YoutubeDL(options)


class _Log:
    """yt-dlp tells of some losses only in a warning."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self.warnings: list[str] = []
        self._show = show

    def debug(self, message: str) -> None:
        if count := re.search(r"page \d+ \((\d+/~\d+)\)", message):
            self._show(f"comments {count[1]}")

    def warning(self, message: str) -> None:
        self.warnings.append(message)

    def error(self, message: str) -> None:
        """An error is raised as well."""


def _picture_and_sound(context: Json) -> Iterator[Json]:
    """The best format, with sound as a second file if it has none: merging needs ffmpeg."""
    best_first = context["formats"][::-1]
    picture = next((f for f in best_first if f.get("vcodec") != "none"), None)
    if picture is None:
        return
    yield picture
    if picture.get("acodec") == "none":
        sounds = (f for f in best_first if f.get("vcodec") == "none" and f.get("acodec") != "none")
        yield from islice(sounds, 1)


class Site:
    """One session. Files are downloaded to `scratch`, under names that the site has no say in."""

    def __init__(
        self,
        factory: Factory,
        scratch: Path,
        pause: float,
        max_comments: int,
        show: Callable[[str], None],
    ) -> None:
        self._log = _Log(show)
        self._max_comments = max_comments

        def back_off(n: int) -> float:
            return float(pause / 4 * 2**n)

        # One comment more than the cap shows whether the cap cut the list.
        youtube = {"raise_incomplete_data": ["true"], "max_comments": [str(max_comments + 1)]}
        self._ydl = factory(
            {
                "logger": self._log,
                "color": "never",
                "noprogress": True,
                "ignoreerrors": False,
                "cachedir": str(cache_folder() / "yt-dlp"),
                "getcomments": True,
                "extractor_args": {"youtube": youtube},
                "format": _picture_and_sound,
                "format_sort": ["res:360", "vcodec:h264", "acodec:aac"],
                "paths": {"home": str(scratch)},
                "outtmpl": "%(autonumber)d.download",
                "fixup": "never",
                "max_filesize": MAX_VIDEO_BYTES,
                "skip_unavailable_fragments": False,
                "socket_timeout": 30,
                "sleep_interval_requests": pause / 12,
                **dict.fromkeys(["retries", "extractor_retries", "fragment_retries"], RETRIES),
                "retry_sleep_functions": dict.fromkeys(["http", "extractor", "fragment"], back_off),
            }
        )

    def close(self) -> None:
        self._ydl.close()

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """Sort yt-dlp's errors, which differ only in their words."""
        from yt_dlp.utils import YoutubeDLError

        self._log.warnings.clear()
        try:
            yield
        # A page that has changed its form makes yt-dlp's lazy lists raise the last three.
        except (YoutubeDLError, LookupError, AttributeError, TypeError) as error:
            said = re.sub(
                r"^ERROR: |; please report this issue.*", "", " ".join(str(error).split())
            )
            cause, *warned = (re.sub(_SUBJECT, "", one) for one in (said, *self._log.warnings))
            heard = " ".join([cause, *warned])
            if re.search(_BOT_CHECK, heard, re.IGNORECASE):
                raise Stopped(
                    "the site asks for proof that you are not a bot. Wait some hours, or move to"
                    " another network, and use a longer --pause"
                ) from error
            if re.search(_RATE_LIMIT, heard, re.IGNORECASE):
                raise Stopped(
                    "the site is limiting your rate. Wait an hour, and use a longer --pause"
                ) from error
            gone = re.search(_GONE, cause, re.IGNORECASE) and "HTTP Error 5" not in cause
            raise (Vanished if gone else Failed)(said[:200]) from error

    def listing(self, url: str) -> Iterator[Entry]:
        """The videos of a search, playlist, channel or single URL, fetched a page at a time."""
        with self._asking():
            yield from self._entries({"_type": "url", "url": url}, _NESTING)

    def _entries(self, item: Json, depth: int) -> Iterator[Entry]:
        from yt_dlp.extractor.youtube import YoutubeIE

        kind = item.get("_type", "video")
        if kind == "video":
            yield Entry(str(item["id"]), item.get("webpage_url") or item["url"])
        elif kind in ("playlist", "multi_video"):
            for entry in filter(None, item["entries"]):
                yield from self._entries(entry, depth)
        elif YoutubeIE.suitable(item["url"]):
            yield watch(YoutubeIE.get_temp_id(item["url"]), item.get("duration"))
        elif depth:
            page = self._ydl.extract_info(item["url"], download=False, process=False)
            yield from self._entries(page, depth - 1) if page else ()

    def mix(self, video: str, length: int) -> list[str]:
        """The start of a video's Mix, which is endless. A video may have none."""
        try:
            entries = islice(self.listing(f"{watch(video).url}&list=RD{video}"), length + 1)
            return list(dict.fromkeys(e.id for e in entries if e.id != video))[:length]
        except Vanished:
            return []

    def page(self, entry: Entry) -> Json:
        """What the site says of one video, before its comments and its media."""
        with self._asking():
            info: Json = self._ydl.extract_info(entry.url, download=False, process=False)
        if not info or info.get("_type", "video") != "video":
            raise Failed("its page is not that of one video")
        return info

    def comments(self, info: Json) -> tuple[list[Json], str]:
        """A video's comments, and whether they are "complete", "partial" or "disabled"."""
        fetched = {"__post_extractor": info.get("__post_extractor")}
        if not fetched["__post_extractor"]:
            return info.get("comments") or [], ""
        with self._asking():
            self._ydl.post_extract(fetched)
        comments = fetched.get("comments")
        if comments is None:
            return [], "disabled"
        if fetched.get("comment_count", 0) is None:
            raise KeyboardInterrupt  # yt-dlp swallowed it, and left only this trace
        looped = any("looping" in warning for warning in self._log.warnings)
        # The site's count includes hidden comments, so only a wide gap shows a loss.
        short = 2 * len(comments) < (info.get("comment_count") or 0)
        cut = looped or short or len(comments) > self._max_comments
        return comments[: self._max_comments], "partial" if cut else "complete"

    def download(self, info: Json) -> list[Path]:
        """The picture's file, and the sound's if that is apart."""
        without_comments = {name: v for name, v in info.items() if name != "__post_extractor"}
        with self._asking():
            done = self._ydl.process_ie_result(without_comments, download=True)
        files = [Path(one.get("filepath", "")) for one in done.get("requested_downloads", [])]
        if not files or not all(file.is_file() for file in files):
            raise Failed(f"it gave no file, or one over {MAX_VIDEO_BYTES >> 30} GiB")
        return files
