"""Everything that the crawler asks of yt-dlp, with its quirks kept in one place."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import av
from tqdm import tqdm

from vidrec_lab.collection.media.decode import opened, video_stream
from vidrec_lab.sources.crawl.ledger import FAILED, UNAVAILABLE, VANISHED
from vidrec_lab.sources.exports import Json
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import InputError, MediaError
from vidrec_lab.support.paths import cache_folder

Factory = Callable[[Json], Any]  # from options to a YoutubeDL
MAX_VIDEO_BYTES = 2 << 30
RETRIES = 3
_NESTING = 4  # a channel holds tabs, which may hold playlists, which hold videos
_BOT_CHECK = r"sign in to confirm(?! your age)|captcha"
_RATE_LIMIT = r"HTTP Error 429|rate-limited|try again later"
# What a message is about. An id or the user's query may hold any of the words sought.
_SUBJECT = r'^(\[[^\]]*\] )?(query ".*" page \d+: |[\w@-]+( page \d+)?: )?'
_RESTRICTED_MODE = r"restricted mode"
_GAVE_UP = r"giving up after"
_GONE = (
    r"video (is )?(private|no longer)|private video|been (removed|term)|does not exist"
    r"|in your country|members|your age|premieres in|will begin|DRM"
)
# These give no cause, and a block on the whole client reads the same.
_WITHHELD = r"video (is )?(unavailable|not available|restricted)|content isn.t available"
_REASONS = {"HTTP Error 5": FAILED, _GONE: VANISHED, _WITHHELD: UNAVAILABLE}  # The first counts.
_ADVICE = {
    _BOT_CHECK: "the site asks for proof that you are not a bot. Wait some hours, or move to"
    " another network, and use a longer --pause",
    _RATE_LIMIT: "the site is limiting your rate. Wait an hour, and use a longer --pause",
    _RESTRICTED_MODE: "this network forces YouTube's Restricted Mode, which hides all comments."
    " Move to another network",
}


class Stopped(InputError):
    """The crawl cannot go on for now."""


class Failed(Exception):
    """One video or list could not be had. `why` is one of the ledger's reasons."""

    def __init__(self, message: str, why: str = FAILED) -> None:
        super().__init__(message)
        self.why = why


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


class Site:
    """One session, which reads at most `cap` comments of a video and downloads to `scratch`."""

    def __init__(self, factory: Factory, scratch: Path, pause: float, cap: int, bar: tqdm) -> None:
        self.scratch, self._max_comments = scratch, cap
        self._warnings: list[str] = []  # yt-dlp tells of some losses only in these.

        def show(message: str) -> None:
            if count := re.search(r"page \d+ \((\d+/~\d+)\)", message):
                bar.set_postfix_str(f"comments {count[1]}")

        # One comment more than the cap shows whether the cap cut the list.
        youtube = {"max_comments": [str(cap + 1)]}
        waits = dict.fromkeys(["http", "extractor", "fragment"], lambda n: pause / 4 * 2**n)
        self.ydl = factory(
            {
                "logger": SimpleNamespace(debug=show, warning=self._warnings.append, error=show),
                "color": "never",
                "noprogress": True,
                "ignoreerrors": False,
                "cachedir": str(cache_folder() / "yt-dlp"),
                "getcomments": True,
                "extractor_args": {"youtube": youtube},
                "format": "b/(bv,ba)",  # one file, or else two, since merging would need ffmpeg
                "format_sort": ["res:360", "vcodec:h264", "acodec:aac"],
                "paths": {"home": str(scratch)},
                "outtmpl": "%(autonumber)d.download",  # a name that the site has no say in
                "fixup": "never",
                "max_filesize": MAX_VIDEO_BYTES,
                "skip_unavailable_fragments": False,
                "socket_timeout": 30,
                "sleep_interval_requests": pause / 12,
                **dict.fromkeys(["retries", "extractor_retries", "fragment_retries"], RETRIES),
                "retry_sleep_functions": waits,
            }
        )

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """Sort yt-dlp's errors, which differ only in their words."""
        from yt_dlp.utils import YoutubeDLError

        self._warnings.clear()
        try:
            yield
        # A page that has changed its form makes yt-dlp's lazy lists raise the last three.
        except (YoutubeDLError, LookupError, AttributeError, TypeError) as error:
            said = re.sub(r"^ERROR: |; please report this.*", "", " ".join(str(error).split()))
            cause = re.sub(_SUBJECT, "", said)
            self._stop_if_barred(cause)
            reasons = [why for sign, why in _REASONS.items() if re.search(sign, cause, re.I)]
            raise Failed(said[:200], *reasons[:1]) from error
        # yt-dlp goes on without what these cost it: a video's date and category, or its comments.
        self._stop_if_barred(signs=(_RATE_LIMIT, _RESTRICTED_MODE))

    def _warned(self, words: str) -> bool:
        return any(re.search(words, re.sub(_SUBJECT, "", said), re.I) for said in self._warnings)

    def _stop_if_barred(self, cause: str = "", signs: Iterable[str] = _ADVICE) -> None:
        for sign in signs:
            if self._warned(sign) or re.search(sign, cause, re.IGNORECASE):
                raise Stopped(_ADVICE[sign])

    def listing(self, url: str) -> Iterator[Entry]:
        """The videos of a search, playlist, channel or single URL, fetched a page at a time."""
        entries = self._entries({"_type": "url", "url": url}, _NESTING)
        while True:
            with self._asking():
                entry = next(entries, None)
            if entry is None:
                break
            yield entry
        if self._warned(_GAVE_UP):
            raise Failed("one of its pages stayed empty")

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
            page = self.ydl.extract_info(item["url"], download=False, process=False)
            yield from self._entries(page, depth - 1) if page else ()

    def mix(self, video: str, length: int) -> list[str]:
        """The start of a video's Mix, which is endless. A video may have none."""
        try:
            entries = islice(self.listing(f"{watch(video).url}&list=RD{video}"), length + 1)
            return list(dict.fromkeys(e.id for e in entries if e.id != video))[:length]
        except Failed as error:
            if error.why == FAILED:
                raise
            return []

    def page(self, entry: Entry) -> Json:
        """What the site says of one video, before its comments and its media."""
        with self._asking():
            info: Json = self.ydl.extract_info(entry.url, download=False, process=False)
        if not info or info.get("_type", "video") != "video":
            raise Failed("its page is not that of one video")
        if self._warned("unable to download webpage") and not info.get("upload_date"):
            raise Failed("its page did not load, so its date and category are unknown")
        return info

    def comments(self, info: Json) -> tuple[list[Json], str]:
        """A video's comments, and whether they are "complete", "partial" or "disabled".

        A list that the cap has cut holds one comment more than the cap.
        """
        fetched = {"__post_extractor": info.get("__post_extractor")}
        if not fetched["__post_extractor"]:
            return info.get("comments") or [], ""
        with self._asking():
            self.ydl.post_extract(fetched)
        comments = fetched.get("comments")
        if comments is None:
            return [], "disabled" if self._warned("turned off|disabled") else "partial"
        if fetched.get("comment_count", 0) is None:
            raise KeyboardInterrupt  # yt-dlp swallowed it, and left only this trace
        if not comments and self._warned(_GAVE_UP):
            raise Failed("its first page of comments stayed empty")
        # The site's count includes hidden comments, so only a wide gap shows a loss.
        short = 2 * len(comments) < (info.get("comment_count") or 0)
        cut = short or len(comments) > self._max_comments or self._warned(f"looping|{_GAVE_UP}")
        return comments, "partial" if cut else "complete"

    def download(self, info: Json, video: str) -> Path:
        """One playable file in `scratch`, though picture and sound may have come apart."""
        without_comments = {name: v for name, v in info.items() if name != "__post_extractor"}
        with self._asking():
            done = self.ydl.process_ie_result(without_comments, download=True)
        files = [Path(one.get("filepath", "")) for one in done.get("requested_downloads", [])]
        if not files or not all(file.is_file() for file in files):
            raise Failed(f"it gave no file, or one over {MAX_VIDEO_BYTES >> 30} GiB")
        return _join(files, self.scratch, video)


def file_stem(video: str) -> str:
    """A name that stays in its folder whatever the id, and differs where only case does."""
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', video)[:60]}-{digest(video)[:8]}"


def _from_zero(stream: Any) -> Iterator[Any]:
    """A stream's packets, timed from the start of their file. Separate files start apart."""
    start = round(Fraction(stream.container.start_time or 0, av.time_base) / stream.time_base)
    for packet in stream.container.demux(stream):
        if packet.size:
            packet.pts = None if packet.pts is None else packet.pts - start
            packet.dts = None if packet.dts is None else packet.dts - start
            yield packet


def _join(pieces: list[Path], folder: Path, video: str) -> Path:
    """Copy the first piece's picture and the last one's sound into one file, as they are."""
    with ExitStack() as stack:
        # A muxed file is opened twice, so that each stream is read at its own pace.
        picture, sound = (stack.enter_context(opened(pieces[end])) for end in (0, -1))
        streams = [video_stream(picture), *sound.streams.audio[:1]]
        for_browsers = {stream.codec_context.name for stream in streams} <= {"h264", "aac"}
        target = folder / f"{file_stem(video)}.{'mp4' if for_browsers else 'mkv'}"
        try:
            # Without `bitexact`, Matroska adds a random id, and the same clip gets another digest.
            # The plus keeps the default flags, which convert the sound of an HLS stream.
            with av.open(str(target), "w", container_options={"fflags": "+bitexact"}) as joined:
                copies = {id(s): joined.add_stream_from_template(s, True) for s in streams}
                tracks = map(_from_zero, streams)
                for packet in heapq.merge(*tracks, key=lambda p: (p.dts or 0) * p.time_base):
                    packet.stream = copies[id(packet.stream)]
                    joined.mux(packet)
        except ValueError as error:
            raise MediaError(f"its streams cannot be joined ({error})") from error
    return target
