"""Crawl a collection with yt-dlp, as Zhou et al. did (5.1)."""

import secrets
import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.marks import pseudonym
from vidrec_lab.sources.assemble import assemble, extend
from vidrec_lab.sources.crawl.crawler import Crawler
from vidrec_lab.sources.crawl.ledger import Ledger
from vidrec_lab.sources.crawl.plan import Plan
from vidrec_lab.sources.crawl.site import Factory, Site, Stopped, youtube_dl
from vidrec_lab.sources.download import only_one
from vidrec_lab.sources.exports import YOUTUBE_ID
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.parallel import progress
from vidrec_lab.support.paths import user_path

__all__ = ["Crawled", "Plan", "crawl", "refresh"]
Work = Callable[[Crawler, Ledger], None]
_BAR = "{l_bar}{bar}| {n:.4g}/{total:.4g} {unit} [{elapsed}<{remaining}{postfix}]"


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
        # A refresh of an imported collection leaves a ledger too, but one without targets.
        if not (asked_before := ledger.targets()) and store.is_collection(to):
            raise foreign
        if not plan.targets and asked_before and not asked_before >= urls.keys():
            raise InputError(f"{to} was crawled from queries or URLs of your own; give them again")
        ledger.targets(adding=urls)
        crawler.gather(urls)

    return _session(to, plan, factory, gather, "hours")


def refresh(to: str | Path, plan: Plan | None = None, factory: Factory | None = None) -> Crawled:
    """Add the comments that a collection's YouTube videos have had since it was made."""
    to = user_path(to)
    store.key_for_update(to)

    def revisit(crawler: Crawler, ledger: Ledger) -> None:
        ids = {*Collection.open(to).ids, *(video for video, *_ in ledger.kept())}
        crawler.refresh(ledger.due(sorted(filter(YOUTUBE_ID.fullmatch, ids))))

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
        ledger = stack.enter_context(closing(Ledger(to, key)))
        try:
            with progress(total=1, label="Crawling", unit=unit, bar_format=_BAR, delay=0) as bar:
                site = Site(factory or youtube_dl, scratch, plan, bar)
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
        for video, (why, _) in ledger.left_out().items():
            left_out.setdefault(why, []).append(video)
    return Crawled(Collection.open(to) if store.is_collection(to) else None, left_out, stopped)
