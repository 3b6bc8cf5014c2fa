"""Download MicroLens-50k from its publisher: the public set with raw video and commenters."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal
from urllib.parse import urljoin

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.sources.assemble import create
from vidrec_lab.sources.download import only_one, retried, whole_table
from vidrec_lab.sources.fetch_videos import fetch_videos
from vidrec_lab.sources.microlens import read_categories, read_microlens
from vidrec_lab.sources.recipes import RECIPES
from vidrec_lab.sources.tables import open_text
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_file, write_text
from vidrec_lab.support.paths import user_path

PUBLISHER = "https://recsys.westlake.edu.cn/MicroLens-50k-Dataset/"
SHA256 = {
    "MicroLens-50k_pairs.csv": "7ff8b91bcc84f5434ac2c5be7d0b7d7730f5e84f79f9648b5ae67a7641f97bbd",
    "MicroLens-50k_titles.csv": "244aad5380cbbe0fb43458cfcda5ebe820f534384602f80a64dbbcd07dd30e49",
    "MicroLens-50k_likes_and_views.txt": (
        "9031dcd6fd575abc28776b6fe55a9b5a5a6446ff1d25bbb97d0e9437f480dfb2"
    ),
}
CATEGORIES = "tags_to_summary.csv"
CATEGORIES_RELEASE = "MicroLens-100k-Dataset"  # a folder beside the base address
_PEEL = 0.02  # the share of videos dropped in one round


def fetch_microlens(
    to: str | Path,
    *,
    videos: int | Literal["all"] = 0,
    mirror: str | None = None,
    categories: str | Path | None = None,
    overwrite: bool = False,
    small: bool = False,
    jobs: int | None = None,
    say: Callable[[str], None] = print,
) -> Collection:
    """Download the set and make a collection. Files that are there are not fetched again.

    Args:
        to: The collection's folder.
        videos: How many densely co-commented videos to take, with their files. With 0, the
            collection holds all the tables and no video file.
        mirror: An address to use in place of the publisher's.
        categories: Your own copy of `tags_to_summary.csv`.
        overwrite: Whether to replace a collection that is in `to`.
        small: Whether to keep each video's features and a small copy in place of the original.
        jobs: The processes that make small copies; by default, one for each core.
        say: Receives the terms, and the size of the download before it starts.
    """
    to, base = user_path(to), (mirror or PUBLISHER).rstrip("/")
    if not re.fullmatch(r"(?i)https?://[!-~]+", base):
        raise InputError(f"the mirror {base!r} is not an http:// or https:// address")
    if videos != "all" and not (isinstance(videos, int) and videos >= 0):
        raise InputError(f"--videos is a number or 'all', not {videos!r}")
    if small and not videos:
        raise InputError("--small makes small copies of videos, so it needs --videos")
    if categories is not None:
        read_categories(categories := user_path(categories))
    store.check_destination(to, overwrite)
    say(RECIPES["microlens"].terms)
    with only_one(to):
        tables = to / store.PRIVATE / "microlens"
        try:
            for name in SHA256:
                _get_table(f"{base}/{name}", tables / name)
        except InputError as error:
            offer = "With --from-git, the tables come from copies in public repositories"
            raise InputError(f"{error}. {offer}, without the videos") from error
        _get_categories(base, tables / CATEGORIES, categories)
        draft = read_microlens(tables)
        if videos:
            ids = densest_first(draft.comments)[: None if videos == "all" else videos]
            draft = replace(
                draft,
                videos=draft.videos[draft.videos["video_id"].isin(ids)],
                comments=draft.comments[draft.comments["video_id"].isin(ids)],
                media=fetch_videos(ids, base, to, small, jobs, say),
            )
        create(draft, to, overwrite=overwrite)
    return Collection.open(to)


def _get_table(url: str, target: Path) -> None:
    """Download a table unless it is there. Only the categories have no known checksum."""
    if target.exists():
        return
    content = retried(url, partial(whole_table, url))
    with atomic_file(target) as file:
        file.write_bytes(content)
        if target.name == CATEGORIES:
            read_categories(file)
        elif hashlib.sha256(content).hexdigest() != SHA256[target.name]:
            advice = "if you trust it, download it yourself and use `import microlens`"
            raise InputError(f"{url} has a wrong checksum; {advice}")


def _get_categories(base: str, target: Path, own: str | Path | None) -> None:
    """They belong to the 100k release. A mirror may keep them with the other tables instead."""
    if own is not None:
        with open_text(Path(own)) as file:
            write_text(target, file.read())
        return
    causes = []
    for folder in (urljoin(f"{base}/", f"../{CATEGORIES_RELEASE}"), base):
        try:
            _get_table(f"{folder}/{CATEGORIES}", target)
            return
        except InputError as error:
            causes.append(error)
    advice = f"get {CATEGORIES} of MicroLens-100k, and give it as --categories"
    warn(f"no categories: {causes[0]}; {advice}")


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
