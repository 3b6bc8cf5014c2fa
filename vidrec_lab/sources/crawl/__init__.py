"""Crawl a collection with yt-dlp, as Zhou et al. did (5.1)."""

import re
import secrets
import shutil
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.marks import pseudonym
from vidrec_lab.collection.media.decode import probe
from vidrec_lab.sources import exports
from vidrec_lab.sources.assemble import assemble, extend
from vidrec_lab.sources.crawl.ledger import FAILED, TOO_LONG, UNAVAILABLE, Ledger
from vidrec_lab.sources.crawl.site import Entry, Factory, Failed, Site, Stopped, watch, youtube_dl
from vidrec_lab.sources.download import only_one
from vidrec_lab.sources.exports import Comment, Json
from vidrec_lab.support.errors import InputError, MediaError
from vidrec_lab.support.parallel import progress
from vidrec_lab.support.paths import user_path

Work = Callable[["Crawler", Ledger], None]
_BAR = "{l_bar}{bar}| {n:.4g}/{total:.4g} {unit} [{elapsed}<{remaining}{postfix}]"
# The queries of Zhou et al., Table 2.
PAPER_QUERIES = ("youtube", "mariah carey", "miley cyrus", "american idol", "wwe")
_MOST = 1_000_000  # for any setting
_BARE_ADDRESS = r"(?i)^(?=(www\.|m\.)?(youtube\.com|youtu\.be)/)"
MAX_FAILURES = 5  # in a row
_ADVICE = {
    FAILED: "Check the connection and the free space, and upgrade yt-dlp",
    UNAVAILABLE: "The site is probably blocking this client. Wait some hours, or change networks",
}
MIX = "mix"  # the target of the videos that other videos' Mix lists gave
# Titles and categories may be the user's own, so a refresh leaves them.
_REFRESHED = ("video_id", "owner", "views", "comment_count", "comment_list")


@dataclass(frozen=True)
class Plan:
    """The defaults follow Zhou et al. 5.1. Without `targets`, it takes their five queries."""

    targets: tuple[str, ...] = ()  # search words, or URLs of videos, playlists and channels
    hours: float = 200.0
    max_minutes: float = 10.0
    sources: int = 2  # the first videos of each target, which the user study asks about
    mix: int = 0  # links to take from each video's Mix, and to follow
    max_comments: int = _MOST  # of one video, the newest
    pause: float = 12.0  # seconds from one video to the next: guests get about 300 an hour

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "targets" and not 0 <= value <= _MOST:
                raise InputError(f"--{name.replace('_', '-')} must be from 0 to {_MOST:,}")
        if not all(target.strip() for target in self.targets):
            raise InputError("a query is empty")

    @property
    def urls(self) -> list[str]:
        """Each target as yt-dlp takes it. A search asks for all, since long clips are dropped."""
        words = [target.strip() for target in self.targets or PAPER_QUERIES]
        words = [re.sub(_BARE_ADDRESS, "https://", w) for w in words]
        return [w if re.match(r"(?i)https?://", w) else f"ytsearchall:{w}" for w in words]


class Crawled(NamedTuple):
    videos: Collection | None  # None until one video is kept
    left_out: dict[str, list[str]]  # ids that are "vanished", "unavailable", "too long" or "failed"
    stopped: str  # why it ended early, with advice; or ""


def crawl(to: str | Path, plan: Plan | None = None, factory: Factory | None = None) -> Crawled:
    """Crawl into the folder `to`. The same call again resumes, or goes on to a larger budget.

    `factory` makes the `YoutubeDL` from the kit's options, and may add its own, such as a proxy.

    Example:
        videos = crawl("data/cats", Plan(("cats", "kittens"), hours=5)).videos
    """
    to, plan = user_path(to), plan or Plan()
    store.check_destination(to, overwrite=True)
    foreign = InputError(f"{to} holds a collection that was not crawled; choose a new folder")
    if store.is_collection(to) and not (to / store.CRAWL_FILE).exists():
        raise foreign

    def gather(crawler: Crawler, ledger: Ledger) -> None:
        urls = {pseudonym(url, ledger.key): url for url in plan.urls}
        # A refresh of an imported collection leaves a ledger too, but one that kept no video.
        if not (earlier := {target for _, target, _, _ in ledger.kept()}) and store.is_collection(
            to
        ):
            raise foreign
        if not plan.targets and earlier - {*urls, MIX}:
            raise InputError(f"{to} was crawled from queries or URLs of your own; give them again")
        crawler.gather(urls)

    return _session(to, plan, factory, gather, "hours")


def refresh(to: str | Path, plan: Plan | None = None, factory: Factory | None = None) -> Crawled:
    """Add the comments that a collection's YouTube videos have had since it was made."""
    to = user_path(to)
    store.key_for_update(to)

    def revisit(crawler: Crawler, ledger: Ledger) -> None:
        ids = {*Collection.open(to).ids, *(video for video, *_ in ledger.kept())}
        crawler.refresh(sorted(filter(exports.YOUTUBE_ID.fullmatch, ids)))

    return _session(to, plan or Plan(), factory, revisit, "videos")


def _session(to: Path, plan: Plan, factory: Factory | None, work: Work, unit: str) -> Crawled:
    """Do the work, and save what was found however it ends."""
    to, stopped = to.resolve(), ""
    scratch = to / store.PRIVATE / "downloading"
    with ExitStack() as stack:
        stack.enter_context(only_one(to))
        if (key := store.read_key(to)) is None:
            if store.is_collection(to) or (to / store.CRAWL_FILE).exists():
                raise InputError(f"{to} has lost {store.KEY_FILE.as_posix()}; restore it to go on")
            store.write_key(to, key := secrets.token_bytes(32))
        shutil.rmtree(scratch, ignore_errors=True)
        ledger = Ledger(to, key)
        stack.callback(ledger.db.close)
        try:
            with progress(total=1, label="Crawling", unit=unit, bar_format=_BAR, delay=0) as bar:
                site = Site(factory or youtube_dl, scratch, plan.pause, plan.max_comments, bar)
                stack.callback(site.ydl.close)
                work(Crawler(plan, site, ledger, bar), ledger)
        except Stopped as error:
            stopped = str(error)
        finally:
            today = datetime.now(UTC).date().isoformat()
            if (draft := ledger.unsaved()) and store.is_collection(to):
                extend(draft, to, crawled=today)
            elif draft:
                assemble(draft, to.name, key, crawled=today).save(to, overwrite=True)
            ledger.mark_saved()
        left_out: dict[str, list[str]] = {}
        for video, why in ledger.left_out().items():
            left_out.setdefault(why, []).append(video)
    return Crawled(Collection.open(to) if store.is_collection(to) else None, left_out, stopped)


class _Full(Exception):
    """The next video would pass the budget."""


class Crawler:
    def __init__(self, plan: Plan, site: Site, ledger: Ledger, progress: tqdm) -> None:
        self._plan, self._site, self._ledger, self._progress = plan, site, ledger, progress
        kept = ledger.kept()
        self._left_out = ledger.left_out()
        self._taken = Counter(target for _, target, _, _ in kept)
        self._seconds = sum(seconds for _, _, seconds, _ in kept)
        self._related = deque(video for *_, related in kept for video in related)
        self._done = {video for video, *_ in kept}
        self._failures, self._next_turn = 0, 0.0

    def gather(self, urls: dict[str, str]) -> None:
        """Take from the target that has given least, so a resumed crawl makes the same choices."""
        lists = {target: self._listing(url) for target, url in urls.items()}
        self._progress.reset(self._plan.hours)
        self._progress.update(self._seconds / 3600)
        with suppress(_Full):
            while waiting := [*lists, *[MIX] * bool(self._plan.mix and self._related)]:
                target = min(waiting, key=self._taken.__getitem__)
                entries = lists.get(target) or iter([watch(self._related.popleft())])
                if not (entry := next(entries, None)):
                    del lists[target]
                elif entry.id not in self._done:
                    self._done.add(entry.id)
                    with self._attempt(entry.id):
                        self._take(entry, target)
            # YouTube ends a search after 500 to 1,000 results.
            warn(f"the site has no more results; the crawl has {self._seconds / 3600:.3g} hours")

    def refresh(self, videos: list[str]) -> None:
        """Fetch these videos' comments and counts again, from the longest unvisited one on."""
        self._progress.reset(len(videos))
        visited = self._ledger.visited()
        for video in sorted(videos, key=lambda video: visited.get(video, 0)):
            with self._attempt(video):
                row, comments = self._visit(self._page(watch(video)), video)
                self._ledger.add({name: row[name] for name in _REFRESHED}, comments)
            self._progress.update()

    def _listing(self, url: str) -> Iterator[Entry]:
        try:
            yield from self._site.listing(url)
        except Failed as error:
            if error.why == FAILED:  # Going on would fill the budget from the other targets alone.
                raise Stopped(f"{url} could not be listed: {error}") from error
            warn(f"{url} gives no videos: {error}")

    @contextmanager
    def _attempt(self, video: str) -> Iterator[None]:
        """One video's trouble is noted, and the crawl goes on; trouble with many stops it."""
        try:
            yield
        except (Failed, MediaError) as error:
            self._ledger.leave_out(video, why := getattr(error, "why", FAILED))
            if why == FAILED:
                warn(f"{video!r} failed: {error}")
            # Videos that failed on an earlier run must not bar the way for ever.
            self._failures += why in _ADVICE and video not in self._left_out
            if self._failures >= MAX_FAILURES:
                said = f"{MAX_FAILURES} videos in a row could not be had ({error}). {_ADVICE[why]}"
                raise Stopped(said) from error
        finally:
            shutil.rmtree(self._site.scratch, ignore_errors=True)

    def _page(self, entry: Entry) -> Json:
        time.sleep(max(0.0, self._next_turn - time.monotonic()))
        self._next_turn = time.monotonic() + self._plan.pause
        return self._site.page(entry)

    def _fits(self, video: str, seconds: float | None) -> bool:
        if (seconds or 0) > 60 * self._plan.max_minutes:
            self._ledger.leave_out(video, TOO_LONG)
            return False
        if self._seconds + (seconds or 0) > 3600 * self._plan.hours:
            raise _Full
        return True

    def _take(self, entry: Entry, target: str) -> None:
        # A duration may be unknown until the page is read, or even the file.
        if not self._fits(entry.id, entry.duration):
            return
        info = self._page(entry)
        live = info.get("live_status") in ("is_live", "is_upcoming") or info.get("is_live")
        if not self._fits(entry.id, float("inf") if live else info.get("duration")):
            return
        # The media comes first: its address expires, and comments can take hours.
        file = self._site.download(info, entry.id)
        seconds = info.get("duration") or probe(file).duration
        if probe(file).duration < 0.9 * seconds - 2:
            raise Failed("its file is shorter than its page says")
        if not self._fits(entry.id, seconds):
            return
        row, comments = self._visit(info, entry.id)
        source = target != MIX and self._taken[target] < self._plan.sources
        has_mix = self._plan.mix and exports.on_youtube(info)
        mix = self._site.mix(entry.id, self._plan.mix) if has_mix else []
        self._ledger.media.mkdir(exist_ok=True)
        shutil.move(file, self._ledger.media / file.name)
        row |= {"duration": seconds, "source": source}
        self._ledger.add(row, comments, target, mix, file.name)
        self._related += mix
        self._taken[target] += 1
        self._seconds += seconds
        self._progress.update(seconds / 3600)

    def _visit(self, info: Json, video: str) -> tuple[Json, list[Comment]]:
        comments, state = self._site.comments(info)
        self._failures = 0
        info = info | {"id": video, "epoch": time.time()}  # Ages are counted back from now.
        comments = comments[: self._plan.max_comments]
        row = exports.yt_dlp_video(info) | {"comment_list": state}
        if state == "complete":
            row["comment_count"] = len(comments)
        return row, [exports.yt_dlp_comment(info, comment) for comment in comments]
