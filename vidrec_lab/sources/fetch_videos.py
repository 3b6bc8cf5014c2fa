"""Download MicroLens videos from the publisher's split archive."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from zipfile import ZipInfo

from tqdm import tqdm

from vidrec_lab.collection import store
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.media import shrink
from vidrec_lab.collection.media.decode import file_digest, probe
from vidrec_lab.sources.download import Unavailable
from vidrec_lab.sources.share import EXTRACTORS
from vidrec_lab.sources.split_zip import SplitZip
from vidrec_lab.support import parallel
from vidrec_lab.support.errors import InputError, MediaError

ARCHIVE = "MicroLens-50k_videos.zip"
MAX_FAILURES = 10  # videos in a row; then the trouble is the server's, and not one file's
SPARE_BYTES = 500_000_000  # for the tables, the cache, and the originals being made small
_FEATURE_BYTES = 200_000  # of one video


def _held(home: Path, video: str, small: bool) -> Path | None:
    """The file that an earlier run left. An original also does in place of a small copy."""
    names = [f"{video}.mp4", *[f"{video}.small.mp4"] * small]
    return next((file for name in names if (file := home / store.MEDIA / name).exists()), None)


def fetch_videos(
    ids: list[str], base: str, home: Path, small: bool, jobs: int | None, say: Callable[[str], None]
) -> dict[str, Path]:
    """Download the videos that the collection's folder `home` lacks; give each video's file."""
    if wanted := [video for video in ids if not _held(home, video, small)]:
        archive = SplitZip(f"{base}/{ARCHIVE}")
        named = ((re.search(r"(?:^|[/\\])(\d+)\.mp4$", m.filename), m) for m in archive.directory())
        members = {match[1]: member for match, member in named if match}
        if absent := [video for video in wanted if video not in members]:
            warn(f"{len(absent):,} video(s), such as {absent[0]}, are not in {archive.url}")
        work = [(video, members[video]) for video in wanted if video in members]
        say(_size_that_fits([member.compress_size for _, member in work], home, small))
        _fetch_all(partial(_fetch, archive, home, small), work, jobs if small else 1)
    media = {video: file for video in ids if (file := _held(home, video, small))}
    if not media:
        raise InputError(f"{base} gave none of the videos; try a --mirror")
    return media


def _size_that_fits(sizes: list[int], home: Path, small: bool) -> str:
    """What the download takes, in words. It is refused if the disk has no room."""
    in_units = partial(tqdm.format_sizeof, suffix="B")
    if_small = min(sum(sizes), len(sizes) * shrink.BYTES) + len(sizes) * _FEATURE_BYTES
    kept, free = if_small if small else sum(sizes), shutil.disk_usage(home).free
    size = (
        f"{len(sizes):,} videos are {in_units(sum(sizes))} to download, and take about"
        f" {in_units(kept)} in {home}, where {in_units(free)} is free."
    )
    if if_small < kept:
        size += f" With --small, features and small copies are kept instead: {in_units(if_small)}."
    if kept + SPARE_BYTES > free:
        raise InputError(f"there is too little room. {size} Make room, or ask for fewer --videos")
    return size


def _fetch_all(fetch: partial[str], work: list[tuple[str, ZipInfo]], jobs: int | None) -> None:
    in_a_row = 0
    for (video, _), problem in parallel.each(fetch, work, label="Fetching videos", jobs=jobs):
        in_a_row = in_a_row + 1 if problem else 0
        if in_a_row == MAX_FAILURES:
            raise InputError(
                f"{MAX_FAILURES} videos in a row failed, the last because {problem}. The server"
                " may be down: run the command again to resume, or give a --mirror"
            )
        if problem:
            warn(f"video {video} has no file: {problem}; --overwrite tries it again")


def _fetch(archive: SplitZip, home: Path, small: bool, job: tuple[str, ZipInfo]) -> str:
    """Fetch one video, and give the reason if it cannot be had."""
    video, member = job
    file = original = home / store.PRIVATE / "originals" / f"{video}.mp4"
    try:
        archive.fetch(member, original)
        probe(original)
        if small:
            shrink.write_small_copy(original, file := original.with_suffix(".small.mp4"))
            known = file_digest(file)
            for extractor in EXTRACTORS:  # The original's features are stored as the copy's.
                extractor.write(original, home / store.DERIVED / extractor.entry(known))
        # A file takes its place last, so one that is there is sound and has its features.
        (home / store.MEDIA).mkdir(exist_ok=True)
        shutil.move(file, home / store.MEDIA / file.name)
    except (Unavailable, MediaError) as error:
        return str(error)
    finally:
        original.unlink(missing_ok=True)
    return ""
