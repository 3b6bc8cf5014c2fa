"""The order of a crawl: which video is next, and when to stop."""

import shutil
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tqdm import tqdm

from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.media.decode import probe
from vidrec_lab.sources.crawl.ledger import FAILED, TOO_LONG, UNAVAILABLE, Ledger, Visit
from vidrec_lab.sources.crawl.plan import SEARCH, Plan
from vidrec_lab.sources.crawl.site import Entry, Failed, Site, Stopped, watch
from vidrec_lab.sources.exports import Json, on_youtube, yt_dlp_comment, yt_dlp_video
from vidrec_lab.support.errors import MediaError

MAX_FAILURES = 5  # in a row
_ADVICE = {
    FAILED: "Check the connection and the free space, and upgrade yt-dlp",
    UNAVAILABLE: "The site is probably blocking this client. Wait some hours, or change networks",
}
_MIX = "mix"
# Titles and categories may be the user's own, so a refresh leaves them.
_REFRESHED = ("video_id", "owner", "views", "comment_count", "comment_list")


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
        # Only a video's length is final. One that was unavailable or private may be back.
        long = {video for video, (_, seconds) in self._left_out.items() if self._too_long(seconds)}
        self._done = long | {video for video, *_ in kept}
        self._failures = 0
        self._next_turn = 0.0

    def gather(self, urls: dict[str, str]) -> None:
        """Take from the target that has given least, so a resumed crawl makes the same choices."""
        lists = {target: self._listing(url) for target, url in urls.items()}
        self._progress.reset(self._plan.hours)
        self._progress.update(self._seconds / 3600)
        with suppress(_Full):
            while waiting := [*lists, *[_MIX] * bool(self._plan.mix and self._related)]:
                target = min(waiting, key=self._taken.__getitem__)
                if target == _MIX:
                    self._try(watch(self._related.popleft()), target)
                elif entry := next(lists[target], None):
                    self._try(entry, target)
                else:
                    del lists[target]
        # YouTube ends a search after 500 to 1,000 results.
        ended = [
            f"{url.removeprefix(SEARCH)!r} ({self._taken[target]:,} kept)"
            for target, url in urls.items()
            if url.startswith(SEARCH) and target not in lists
        ]
        if ended:
            hours = f"{self._seconds / 3600:.3g} of the {self._plan.hours:g} hours asked for"
            warn(f"these searches have no more results: {', '.join(ended)}. The crawl has {hours}")

    def refresh(self, videos: list[str]) -> None:
        """Fetch the comments and counts of these videos again."""
        self._progress.reset(len(videos))
        for video in videos:
            with self._attempt(video):
                visit = self._visit(self._page(watch(video)), video)
                visit.video = {name: visit.video[name] for name in _REFRESHED}
                self._ledger.add(visit)
            self._progress.update()
        self._ledger.end_refresh()

    def _try(self, entry: Entry, target: str) -> None:
        if entry.id not in self._done:
            self._done.add(entry.id)
            with self._attempt(entry.id):
                self._take(entry, target)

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

    def _too_long(self, seconds: float | None) -> bool:
        return (seconds or 0) > 60 * self._plan.max_minutes

    def _fits(self, video: str, seconds: float | None) -> bool:
        if self._too_long(seconds):
            self._ledger.leave_out(video, TOO_LONG, seconds)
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
        visit = self._visit(info, entry.id)
        source = target != _MIX and self._taken[target] < self._plan.sources
        visit.video |= {"duration": seconds, "source": source}
        if self._plan.mix and on_youtube(info):
            visit.related = self._site.mix(entry.id, self._plan.mix)
        self._ledger.media.mkdir(exist_ok=True)
        visit.file = Path(shutil.move(file, self._ledger.media / file.name)).name
        self._ledger.add(visit, target)
        self._related += visit.related
        self._taken[target] += 1
        self._seconds += seconds
        self._progress.update(seconds / 3600)

    def _visit(self, info: Json, video: str) -> Visit:
        comments, state = self._site.comments(info)
        self._failures = 0
        info = info | {"id": video, "epoch": time.time()}  # Ages are counted back from now.
        comments = comments[: self._plan.max_comments]
        row = yt_dlp_video(info) | {"comment_list": state}
        if state == "complete":
            row["comment_count"] = len(comments)
        return Visit(row, [yt_dlp_comment(info, comment) for comment in comments])
