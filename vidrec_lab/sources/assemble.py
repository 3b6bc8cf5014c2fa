"""From what any source read, to a stored collection."""

import secrets
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.identity import guard_answers, identities, other_video
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft, finished
from vidrec_lab.collection.media.decode import file_digest, probe
from vidrec_lab.collection.schema import Origin, conform
from vidrec_lab.sources.merge import merge
from vidrec_lab.sources.pictures import inspect_pictures
from vidrec_lab.support import parallel
from vidrec_lab.support.errors import InputError, MediaError
from vidrec_lab.support.paths import user_path


def _inspect(item: tuple[str, Path]) -> dict[str, object]:
    video, path = item
    row = {"video_id": video, "path": str(path.resolve())}
    try:
        return row | {"duration": probe(path).duration, "digest": file_digest(path)}
    except MediaError as error:
        return row | {"problem": str(error)}


def inspect_media(files: dict[str, Path]) -> pd.DataFrame:
    """The media table for these files, with their `duration`. Each unusable one is named."""
    done = parallel.each(_inspect, list(files.items()), label="Checking media")
    rows = sorted((row for _, row in done), key=lambda row: str(row["video_id"]))
    for row in rows:
        if "problem" in row:
            warn(f"{files[str(row['video_id'])]}: {row['problem']}")
    return pd.DataFrame(rows, columns=["video_id", "path", "digest", "problem", "duration"])


def assemble(
    draft: Draft, name: str, key: bytes, origin: Origin = "real", crawled: str | None = None
) -> Collection:
    """Number the videos and users, replace names by pseudonyms, and check the media."""
    videos = Collection(name, origin, **finished(draft, key))
    media, table, ids = inspect_media(draft.media), videos.videos, videos.ids
    measured = table["video_id"].map(media.set_index("video_id")["duration"]).astype(float)
    return replace(
        videos,
        videos=table.assign(duration=measured.fillna(table["duration"])),
        media=conform("media", media),
        pictures=inspect_pictures({v: files for v, files in draft.pictures.items() if v in ids}),
        crawled=crawled or videos.crawled,
        link_origin=draft.link_origin or videos.link_origin,
    )


def check_crawl_date(draft: Draft, crawled: str | None) -> None:
    """Ages count back from the crawl date, so no video may be published after it."""
    if (crawled := iso_date(crawled)) and "published" in draft.videos:
        day = pd.to_datetime(draft.videos["published"]).dt.normalize().max()
        if day > pd.Timestamp(crawled):
            raise InputError(f"a video was published on {day:%Y-%m-%d}, after --crawled {crawled}")


def _check_replacement(new: Collection, folder: Path) -> None:
    try:
        old = Collection.open(folder)
    except InputError:  # importing again is how a damaged collection is mended
        guard_answers(None, new, folder)
        return
    guard_answers(old, new, folder)
    if lost := sorted(old.sets.keys() - new.sets.keys()):
        warn(f"{folder} no longer has the vectors {', '.join(lost)}; import or embed them again")


def iso_date(crawled: str | None) -> str | None:
    """A crawl date as the manifest keeps it."""
    try:
        return None if crawled is None else date.fromisoformat(str(crawled)).isoformat()
    except ValueError:
        raise InputError(f"the crawl date {crawled!r} is not a date like 2024-02-01") from None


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
    folder = user_path(folder)
    store.check_destination(folder, overwrite)
    check_crawl_date(draft, crawled)
    key = store.read_key(folder) or secrets.token_bytes(32)
    videos = assemble(draft, name or folder.resolve().name, key, origin, iso_date(crawled))
    _check_replacement(videos, folder)
    saved = videos.save(folder, overwrite=overwrite, key=key)
    # A later crawl would skip the videos that this lists, though they are gone.
    (folder / store.CRAWL_FILE).unlink(missing_ok=True)
    return saved


def extend(draft: Draft, folder: str | Path, *, crawled: str | None = None) -> Collection:
    """Add a draft to the collection in a folder. Users who are there keep their numbers."""
    folder = user_path(folder)
    key = store.key_for_update(folder)
    later = assemble(draft, folder.name, key, crawled=iso_date(crawled))
    # Two updates at once would each save without the other's rows.
    with store.locked(folder):
        known = Collection.open(folder)
        merged = merge(known, later)
        guard_answers(known, merged, folder)
        if other := other_video(*(identities(side, known.judged) for side in (known, merged))):
            raise InputError(
                f"{folder} has judgments about {other}. Give the new video an id of its own; or,"
                " if it is the same video, import all the files together, with --overwrite"
            )
        return merged.save(folder, overwrite=True)
