"""Download MicroLens videos, from the publisher's split archive or from single files."""

import re
import shutil
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean

from vidrec_lab.collection import store
from vidrec_lab.collection.media import shrink
from vidrec_lab.collection.media.decode import file_digest, probe
from vidrec_lab.sources.download import Unavailable, download, retried, size_of
from vidrec_lab.sources.share import EXTRACTORS
from vidrec_lab.sources.split_zip import Member, SplitZip
from vidrec_lab.support import parallel
from vidrec_lab.support.errors import DataWarning, InputError, MediaError

VIDEOS = "MicroLens-50k_videos"
MAX_FAILURES = 10  # videos in a row; then the trouble is the server's, and not one file's
SPARE_BYTES = 500_000_000  # for the tables, the cache, and the originals being made small
_FEATURE_BYTES = 200_000  # of one video
_SAMPLED = 5  # single files whose sizes stand for all


@dataclass(frozen=True)
class _Job:
    """One video to fetch into the collection's folder `home`."""

    video: str
    home: Path
    small: bool
    url: str  # of the single file, for want of a member
    archive: SplitZip
    member: Member | None


def _small_copy(home: Path, video: str) -> Path:
    return home / store.MEDIA / f"{video}.small.mp4"


def _held(home: Path, video: str, small: bool) -> Path | None:
    """The file that an earlier run left. An original also does in place of a small copy."""
    files = [home / store.MEDIA / f"{video}.mp4", *[_small_copy(home, video)] * small]
    return next((file for file in files if file.exists()), None)


def fetch_videos(
    ids: list[str], base: str, home: Path, small: bool, jobs: int | None, say: Callable[[str], None]
) -> dict[str, Path]:
    """Download the videos that the collection's folder `home` lacks; give each video's file."""
    if odd := [video for video in ids if not re.fullmatch(r"[0-9]{1,18}", video)]:
        raise InputError(f"{odd[0]!r} is not a MicroLens video id")
    if wanted := [video for video in ids if not _held(home, video, small)]:
        archive = SplitZip(f"{base}/{VIDEOS}.zip")
        members, no_archive = _members_by_video(archive)
        if not no_archive and (absent := [video for video in wanted if video not in members]):
            message = f"{len(absent):,} video(s), such as {absent[0]}, are not in {archive.url}"
            warnings.warn(message, DataWarning, stacklevel=3)
        work = [
            _Job(video, home, small, f"{base}/{VIDEOS}/{video}.mp4", archive, members.get(video))
            for video in wanted
            if no_archive or video in members
        ]
        if work:
            _state_size(work, say)
            _fetch_all(work, jobs if small else 1, no_archive)
    media = {video: file for video in ids if (file := _held(home, video, small))}
    if not media:
        raise InputError(f"{base} gave none of the videos; try a --mirror")
    return media


def _members_by_video(archive: SplitZip) -> tuple[dict[str, Member], str]:
    """The archive's videos, in whatever folder they lie; or else why there is no archive."""
    try:
        named = ((re.search(r"(?:^|[/\\])(\d+)\.mp4$", m.name), m) for m in archive.directory())
        return {match[1]: member for match, member in named if match}, ""
    except Unavailable as error:
        return {}, str(error)


def _bytes_to_download(work: list[_Job]) -> float | None:
    """Exact for an archive, and from a sample for single files; None if none of those is there."""
    if work[0].member:
        return sum(job.member.packed_size for job in work if job.member)
    sizes = []
    for job in work[:_SAMPLED]:
        with suppress(Unavailable):
            sizes.append(retried(job.url, partial(size_of, job.url)))
    return mean(sizes) * len(work) if sizes else None


def _in_units(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


def _state_size(work: list[_Job], say: Callable[[str], None]) -> None:
    """Say what the download takes, and refuse it if the disk has no room."""
    if (total := _bytes_to_download(work)) is None:
        return
    home, small = work[0].home, work[0].small
    if_small = min(total, len(work) * shrink.BYTES) + len(work) * _FEATURE_BYTES
    kept, free = if_small if small else total, shutil.disk_usage(home).free
    offer = ""
    if if_small < kept:
        offer = f" With --small, features and small copies are kept instead: {_in_units(if_small)}."
    size = (
        f"{len(work):,} videos are about {_in_units(total)} to download, and take"
        f" {_in_units(kept)} in {home}, where {_in_units(free)} is free.{offer}"
    )
    if kept + SPARE_BYTES > free:
        raise InputError(f"there is too little room. {size} Make room, or ask for fewer --videos")
    say(size)


def _fetch_all(work: list[_Job], jobs: int | None, no_archive: str) -> None:
    in_a_row = 0
    for job, problem in parallel.each(_fetch, work, label="Fetching videos", jobs=jobs):
        in_a_row = in_a_row + 1 if problem else 0
        if in_a_row == MAX_FAILURES:
            tried = f" Single files were tried because {no_archive}." if no_archive else ""
            raise InputError(
                f"{MAX_FAILURES} videos in a row failed, the last because {problem}.{tried}"
                " The server may be down, or its layout may have changed: run the command"
                " again to resume, give a --mirror, or ask for fewer --videos"
            )
        if problem:
            message = f"video {job.video} has no file: {problem}; --overwrite tries it again"
            warnings.warn(message, DataWarning, stacklevel=4)


def _fetch(job: _Job) -> str:
    """Fetch one video, and give the reason if it cannot be had."""
    folder = job.home / (Path(store.PRIVATE, "originals") if job.small else store.MEDIA)
    file = folder / f"{job.video}.mp4"
    try:
        if job.member:
            job.archive.fetch(job.member, file, probe)
        else:
            download(job.url, file, probe)
        if job.small:
            _keep_small(file, _small_copy(job.home, job.video), job.home / store.DERIVED)
    except (Unavailable, MediaError) as error:
        file.unlink(missing_ok=True)
        return str(error)
    return ""


def _keep_small(original: Path, target: Path, derived: Path) -> None:
    """Replace a video by a small copy, and store the original's features as the copy's."""
    copy = original.with_name(target.name)
    shrink.write_small_copy(original, copy)
    known = file_digest(copy)
    for extractor in EXTRACTORS:
        extractor.write(original, derived / extractor.entry(known))
    original.unlink()
    # The copy takes its place last, so one that is there always has its features.
    target.parent.mkdir(exist_ok=True)
    copy.replace(target)
