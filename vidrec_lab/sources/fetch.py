"""Download MicroLens-50k, the public set that has both raw video and commenters."""

import hashlib
import re
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse
from tqdm import tqdm

from vidrec_lab.collection import Collection, store
from vidrec_lab.errors import DataWarning, InputError
from vidrec_lab.files import atomic_file
from vidrec_lab.media.decode import probe
from vidrec_lab.sources.assemble import Draft, create
from vidrec_lab.sources.download import Refused, Unavailable, download, only_one
from vidrec_lab.sources.microlens import read_categories, read_microlens
from vidrec_lab.tables import open_text

PUBLISHER = "https://recsys.westlake.edu.cn/MicroLens-50k-Dataset/"
TERMS = (
    "MicroLens is a research data set by Ni et al. (2023), Westlake University. No modified copy\n"
    "of it may be offered to others. Cite it, and read the publisher's own terms at\n"
    "https://github.com/westlake-repl/MicroLens"
)
SHA256 = {
    "MicroLens-50k_pairs.csv": "7ff8b91bcc84f5434ac2c5be7d0b7d7730f5e84f79f9648b5ae67a7641f97bbd",
    "MicroLens-50k_titles.csv": "244aad5380cbbe0fb43458cfcda5ebe820f534384602f80a64dbbcd07dd30e49",
    "MicroLens-50k_likes_and_views.txt": (
        "9031dcd6fd575abc28776b6fe55a9b5a5a6446ff1d25bbb97d0e9437f480dfb2"
    ),
}
CATEGORIES = "tags_to_summary.csv"
MAX_REFUSALS = 5  # videos in a row; then the trouble is the server's, and not one file's
_PEEL = 0.02  # the share of videos dropped in one round


def fetch_microlens(
    to: str | Path,
    *,
    videos: int | Literal["all"] = 0,
    mirror: str | None = None,
    categories: str | Path | None = None,
    overwrite: bool = False,
) -> Collection:
    """Download the set and make a collection in `to`. Files that are there are not fetched again.

    With `videos=N`, the collection is N densely co-commented videos and their files. With 0, it
    is all the tables and no file.
    """
    to, base = Path(to), (mirror or PUBLISHER).rstrip("/")
    if not re.fullmatch(r"(?i)https?://[!-~]+", base):
        raise InputError(f"the mirror {base!r} is not an http:// or https:// address")
    if videos != "all" and not (isinstance(videos, int) and videos >= 0):
        raise InputError(f"--videos is a number or 'all', not {videos!r}")
    if categories is not None:
        read_categories(Path(categories))
    store.check_destination(to, overwrite)
    with only_one(to):
        tables = to / store.PRIVATE / "microlens"
        for name, expected in tqdm(SHA256.items(), desc="Fetching tables", delay=1):
            download(f"{base}/{name}", tables / name, partial(_check_sum, expected=expected))
        _get_categories(base, tables / CATEGORIES, categories)
        draft = read_microlens(tables)
        if videos:
            ids = densest_first(draft.comments)[: None if videos == "all" else videos]
            draft = _with_videos(draft, ids, base, to / store.MEDIA)
        return create(draft, to, overwrite=overwrite)


def _check_sum(path: Path, expected: str) -> None:
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != expected:
        raise InputError(
            f"wrong checksum (SHA-256 {found[:12]}, not {expected[:12]}). Try a --mirror; or, if"
            " you trust the file, download it yourself and use `import microlens`"
        )


def _get_categories(base: str, target: Path, own: str | Path | None) -> None:
    """They belong to a larger release, and may not lie beside this one."""
    if own is not None:
        with open_text(Path(own)) as file, atomic_file(target) as copy:
            copy.write_text(file.read(), encoding="utf-8")
        return
    try:
        download(f"{base}/{CATEGORIES}", target, read_categories)
    except InputError:
        message = f"no categories: get {CATEGORIES} of MicroLens-100k, and give it as --categories"
        warnings.warn(message, DataWarning, stacklevel=3)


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


def _with_videos(draft: Draft, ids: list[str], base: str, folder: Path) -> Draft:
    if odd := [video for video in ids if not re.fullmatch(r"[0-9]{1,18}", video)]:
        raise InputError(f"{odd[0]!r} is not a MicroLens video id")
    media, refusals = {}, 0
    for video in tqdm(ids, desc="Fetching videos", delay=1, mininterval=1):
        try:
            download(f"{base}/MicroLens-50k_videos/{video}.mp4", folder / f"{video}.mp4", probe)
            media[video], refusals = folder / f"{video}.mp4", 0
        except (Unavailable, Refused) as error:
            refusals += isinstance(error, Refused)
            if refusals >= MAX_REFUSALS:
                raise
            cause = error.__cause__ if isinstance(error, Refused) else error
            message = f"video {video} has no file: {cause}; --overwrite tries it again"
            warnings.warn(message, DataWarning, stacklevel=3)
    if not media:
        raise InputError(f"{base} gave none of the videos; try a --mirror")
    return replace(
        draft,
        videos=draft.videos[draft.videos["video_id"].isin(ids)],
        comments=draft.comments[draft.comments["video_id"].isin(ids)],
        media=media,
    )
