"""Download MicroLens-50k from its publisher: the public set with raw video and commenters."""

import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from urllib.parse import urljoin
from zipfile import ZipInfo

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.media import shrink
from vidrec_lab.collection.media.decode import file_digest, probe
from vidrec_lab.sources.assemble import create
from vidrec_lab.sources.download import BadFile, SplitZip, get, only_one
from vidrec_lab.sources.k_core import only
from vidrec_lab.sources.microlens import read_categories, read_microlens
from vidrec_lab.sources.recipes import RECIPES
from vidrec_lab.sources.share import EXTRACTORS
from vidrec_lab.sources.tables import read_text
from vidrec_lab.support import parallel
from vidrec_lab.support.errors import InputError, MediaError
from vidrec_lab.support.files import atomic_file, write_text

PUBLISHER = "https://recsys.westlake.edu.cn/MicroLens-50k-Dataset/"
SHA256 = {
    "MicroLens-50k_pairs.csv": "7ff8b91bcc84f5434ac2c5be7d0b7d7730f5e84f79f9648b5ae67a7641f97bbd",
    "MicroLens-50k_titles.csv": "244aad5380cbbe0fb43458cfcda5ebe820f534384602f80a64dbbcd07dd30e49",
    "MicroLens-50k_likes_and_views.txt": (
        "9031dcd6fd575abc28776b6fe55a9b5a5a6446ff1d25bbb97d0e9437f480dfb2"
    ),
}
CATEGORIES = "tags_to_summary.csv"
ARCHIVE = "MicroLens-50k_videos.zip"
SPARE_BYTES = 500_000_000  # for the tables, the cache, and the originals being made small
_SMALL_BYTES = shrink.BYTES + 200_000  # of a small copy, with its features
_PEEL = 0.02  # the share of videos dropped in one round


def fetch_microlens(
    to: Path,
    videos: str,
    mirror: str | None,
    categories: Path | None,
    overwrite: bool,
    small: bool,
    jobs: int | None,
    say: Callable[[str], None],
) -> Collection:
    """Do `vidrec-lab fetch microlens`. `say` receives the terms, and then the download's size."""
    base = (mirror or PUBLISHER).rstrip("/")
    if not re.fullmatch(r"(?i)https?://[!-~]+", base):
        raise InputError(f"the mirror {base!r} is not an http:// or https:// address")
    if not re.fullmatch("all|[0-9]+", videos):
        raise InputError(f"--videos is a number or 'all', not {videos!r}")
    count = None if videos == "all" else int(videos)
    if small and count == 0:
        raise InputError("--small makes small copies of videos, so it needs --videos")
    store.check_destination(to, overwrite)
    say(RECIPES["microlens"]["terms"])
    with only_one(to):
        tables = to / store.PRIVATE / "microlens"
        try:
            for name in SHA256:
                _get_table(f"{base}/{name}", tables / name)
        except InputError as error:
            offer = "With --from-git, the tables come from copies in public repositories"
            raise InputError(f"{error}. {offer}, without the videos") from error
        if categories:
            read_categories(categories)
            write_text(tables / CATEGORIES, read_text(categories))
        try:  # They belong to the 100k release.
            url = urljoin(f"{base}/", f"../MicroLens-100k-Dataset/{CATEGORIES}")
            _get_table(url, tables / CATEGORIES)
        except InputError as error:
            warn(f"no categories: {error}; get that file, and give it as --categories")
        draft = read_microlens(tables)
        if count != 0:
            ids = densest_first(draft.comments)[:count]
            draft = replace(only(draft, ids), media=_fetch_videos(ids, base, to, small, jobs, say))
        return create(draft, to, overwrite=overwrite)


def _get_table(url: str, target: Path) -> None:
    """Download a table unless it is there. Only the categories have no known checksum."""
    if target.exists():
        return
    with atomic_file(target) as file:
        file.write_bytes(content := get(url)[0])
        if target.name == CATEGORIES:
            read_categories(file)
        elif sha256(content).hexdigest() != SHA256[target.name]:
            advice = "if you trust it, download it yourself and use `import microlens`"
            raise InputError(f"{url} has a wrong checksum; {advice}")


def densest_first(comments: pd.DataFrame) -> list[str]:
    """Videos in an order whose every prefix shares many commenters within itself.

    Greedy peeling: the videos that share least with those that remain are dropped, round by round.
    """
    pairs = comments[["video_id", "user_id"]].drop_duplicates()
    rows, ids = pd.factorize(pairs["video_id"], sort=True)
    users = pd.factorize(pairs["user_id"])[0]
    incidence = sparse.csr_array((np.ones(len(rows)), (rows, users)))
    remaining, dropped = np.arange(len(ids)), []
    while len(remaining):
        within = incidence[remaining]
        shared = within @ (within.sum(axis=0) - 1)
        weakest_first = remaining[np.argsort(shared, kind="stable")]
        cut = max(1, int(_PEEL * len(remaining)))
        dropped.append(weakest_first[:cut])
        remaining = weakest_first[cut:]
    return list(ids[np.concatenate(dropped)[::-1]])


def _held(home: Path, video: str, small: bool) -> Path | None:
    """The file that an earlier run left. An original also does in place of a small copy."""
    names = [f"{video}.mp4", *[f"{video}.small.mp4"] * small]
    return next((file for name in names if (file := home / store.MEDIA / name).exists()), None)


def _fetch_videos(
    ids: list[str], base: str, home: Path, small: bool, jobs: int | None, say: Callable[[str], None]
) -> dict[str, Path]:
    """Download the videos that the collection's folder `home` lacks; give each video's file."""
    if wanted := [video for video in ids if not _held(home, video, small)]:
        archive = SplitZip(f"{base}/{ARCHIVE}")
        named = ((re.search(r"(?:^|[/\\])(\d+)\.mp4$", m.filename), m) for m in archive.members)
        members = {match[1]: member for match, member in named if match}
        if absent := [video for video in wanted if video not in members]:
            warn(f"{len(absent):,} video(s), such as {absent[0]}, are not in {archive.url}")
        work = [(video, members[video]) for video in wanted if video in members]
        size = sum(member.compress_size for _, member in work)
        kept, free = len(work) * _SMALL_BYTES if small else size, shutil.disk_usage(home).free
        say(f"{len(work):,} videos are {size / 1e6:,.0f} MB, and {kept / 1e6:,.0f} MB will be kept")
        if kept + SPARE_BYTES > free:
            raise InputError(f"{home} has only {free / 1e6:,.0f} MB; try --small or fewer --videos")
        fetch, jobs = partial(_fetch, archive, home, small), jobs if small else 1
        for (video, _), problem in parallel.each(fetch, work, label="Fetching videos", jobs=jobs):
            if problem:
                warn(f"video {video} has no file: {problem}; --overwrite tries it again")
    media = {video: file for video in ids if (file := _held(home, video, small))}
    if not media:
        raise InputError(f"{base} gave none of the videos; try a --mirror")
    return media


def _fetch(archive: SplitZip, home: Path, small: bool, job: tuple[str, ZipInfo]) -> str:
    """Fetch one video, and give the reason if it is unfit. Trouble with the server is raised."""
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
    except (BadFile, MediaError) as error:
        return str(error)
    finally:
        original.unlink(missing_ok=True)
    return ""
