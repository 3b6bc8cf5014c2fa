"""From what any source read, to a collection."""

import hashlib
import secrets
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from vidrec_lab import parallel
from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.model import Origin
from vidrec_lab.collection.schema import conform
from vidrec_lab.errors import DataWarning, InputError, MediaError
from vidrec_lab.media.decode import file_digest, probe


@dataclass
class Draft:
    """Typed tables that still name videos by id and users by their raw names."""

    videos: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["video_id"]))
    comments: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["video_id", "user_id"])
    )
    links: pd.DataFrame = field(default_factory=lambda: conform("links"))
    judged: pd.DataFrame = field(default_factory=lambda: conform("judged"))
    features: pd.DataFrame = field(default_factory=pd.DataFrame)
    media: dict[str, Path] = field(default_factory=dict)


def pseudonym(name: str, key: bytes) -> str:
    return hashlib.blake2b(name.encode(), key=key, digest_size=12).hexdigest()


def _inspect(item: tuple[str, Path]) -> dict[str, object]:
    video, path = item
    row = {"video_id": video, "path": str(path.resolve())}
    try:
        return row | {"duration": probe(path).duration, "digest": file_digest(path)}
    except MediaError as error:
        return row | {"problem": str(error)}


def inspect_media(files: dict[str, Path]) -> pd.DataFrame:
    """The media table for these files, with their `duration`. Each unusable one is named."""
    checked = parallel.each(_inspect, list(files.items()), label="Checking media")
    rows = sorted((row for _, row in checked), key=lambda row: str(row["video_id"]))
    for row in rows:
        if "problem" in row:
            name = Path(str(row["path"])).name
            warnings.warn(f"{name}: {row['problem']}", DataWarning, stacklevel=2)
    return pd.DataFrame(rows, columns=["video_id", "path", "digest", "problem", "duration"])


def assemble(
    draft: Draft, name: str, key: bytes, origin: Origin = "real", crawled: str | None = None
) -> Collection:
    """Number the videos and users, replace names by pseudonyms, and check the media."""
    named = [
        draft.videos["video_id"],
        draft.comments["video_id"],
        draft.links["source"],
        draft.judged["query"],
        draft.judged["video"],
    ]
    ids = {video for column in named for video in column.unique()}
    index = pd.Index(sorted(ids | set(draft.features.index) | set(draft.media)), dtype=str)
    if index.empty:
        raise InputError("found no videos to import")
    videos = draft.videos.set_index("video_id").reindex(index).rename_axis("video_id")
    owners = videos.get("owner", pd.Series("", index)).astype(str).fillna("")
    comments = draft.comments[draft.comments["user_id"] != ""]
    names = pd.concat([owners[owners != ""], comments["user_id"].astype(str)], ignore_index=True)
    numbers, users = pd.factorize(names)
    owned = int((owners != "").sum())
    owner = np.full(len(index), -1)
    owner[(owners != "").to_numpy()] = numbers[:owned]
    media = inspect_media(draft.media)
    videos = conform("videos", videos.assign(owner=owner).reset_index())
    measured = media.set_index("video_id")["duration"].reindex(index).to_numpy(float)
    videos["duration"] = np.where(np.isnan(measured), videos["duration"], measured)
    comments = comments.assign(video=index.get_indexer(comments["video_id"]), user=numbers[owned:])
    comments = conform("comments", comments)
    latest = pd.Series([videos["published"].max(), comments["time"].max()]).max()
    return Collection(
        name=name,
        origin=origin,
        videos=videos,
        users=conform("users", pd.DataFrame({"pseudonym": [pseudonym(u, key) for u in users]})),
        comments=comments,
        links=conform("links", draft.links),
        media=conform("media", media),
        judged=conform("judged", draft.judged),
        features=draft.features.sort_index(),
        crawled=crawled or (None if pd.isna(latest) else latest.date().isoformat()),
    )


def create(
    draft: Draft,
    folder: str | Path,
    *,
    origin: Origin = "real",
    crawled: str | None = None,
    overwrite: bool = False,
    name: str | None = None,
) -> Collection:
    """Assemble a draft and save it, with a new key unless the folder has one."""
    folder = Path(folder)
    store.check_destination(folder, overwrite)
    key = store.read_key(folder) or secrets.token_bytes(32)
    videos = assemble(draft, name or folder.resolve().name, key, origin, crawled)
    return videos.save(folder, overwrite=overwrite, key=key)
