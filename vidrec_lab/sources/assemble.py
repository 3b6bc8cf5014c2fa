"""From what any source read, to a stored collection."""

import secrets
import warnings
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd
from PIL import Image

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft, finished
from vidrec_lab.collection.media.decode import file_digest, probe
from vidrec_lab.collection.ratings import guard_answers, identities, other_video
from vidrec_lab.collection.schema import TABLES, Origin, conform
from vidrec_lab.sources.merge import merge
from vidrec_lab.support import parallel
from vidrec_lab.support.errors import InputError, MediaError
from vidrec_lab.support.paths import user_path

MAX_PIXELS = 64_000_000


def _inspect_clip(item: tuple[str, Path]) -> dict[str, object]:
    """A row of the media table, with the file's `duration`."""
    video, path = item
    row = {"video_id": video, "path": str(path.resolve())}
    try:
        return row | {"duration": probe(path).duration, "digest": file_digest(path)}
    except MediaError as error:
        return row | {"problem": str(error)}


def _pixels(path: Path) -> int:
    """The size of a picture; or 0, with a warning, if it cannot be used."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=["JPEG", "PNG", "WEBP"]) as image,
        ):
            if (pixels := int(image.width * image.height)) <= MAX_PIXELS:
                image.draft(None, (64, 64))  # a JPEG then decodes at a fraction of its size
                image.load()
                return pixels
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        pass
    warn(f"{path} is left out: it is no whole JPEG, PNG or WebP of up to {MAX_PIXELS:,} pixels")
    return 0


def assemble(
    draft: Draft, name: str, key: bytes, origin: Origin = "real", crawled: str | None = None
) -> Collection:
    """Number the videos and users, replace names by pseudonyms, and check the files.

    Of a video's pictures, the largest that can be read is kept.
    """
    videos = Collection(name, origin, **finished(draft, key))
    rows, pictures, table = [], [], videos.videos
    clips = list(draft.media.items())
    for (_, path), row in parallel.each(_inspect_clip, clips, label="Checking media"):
        rows.append(row)
        if "problem" in row:
            warn(f"{path}: {row['problem']}")
    for video in parallel.progress(sorted({*draft.pictures} & {*videos.ids}), label="Pictures"):
        sizes = {path: _pixels(path) for path in draft.pictures[video]}
        if sizes[best := max(sizes, key=sizes.__getitem__)]:
            pictures.append((video, str(best.resolve()), file_digest(best)))
    media = pd.DataFrame(rows, columns=[*TABLES["media"], "duration"]).sort_values("video_id")
    measured = table["video_id"].map(media.set_index("video_id")["duration"]).astype(float)
    return replace(
        videos,
        videos=table.assign(duration=measured.fillna(table["duration"])),
        media=conform("media", media),
        pictures=conform("pictures", pd.DataFrame(pictures, columns=[*TABLES["pictures"]])),
        crawled=crawled or videos.crawled,
        link_origin=draft.link_origin or videos.link_origin,
    )


def crawl_date(draft: Draft, crawled: str | None) -> str | None:
    """The date as the manifest keeps it. Ages count back from it, so no video may be later."""
    if crawled is None:
        return None
    try:
        day = date.fromisoformat(str(crawled))
    except ValueError:
        raise InputError(f"the crawl date {crawled!r} is not a date like 2024-02-01") from None
    latest = pd.to_datetime(draft.videos.get("published", pd.Series())).max()
    if latest >= pd.Timestamp(day) + pd.Timedelta(days=1):
        raise InputError(f"a video was published on {latest:%Y-%m-%d}, after --crawled {day}")
    return day.isoformat()


def create(
    draft: Draft,
    folder: str | Path,
    *,
    origin: Origin = "real",
    crawled: str | None = None,
    overwrite: bool = False,
) -> Collection:
    """Assemble a draft and save it, with a new key unless the folder has one."""
    folder = user_path(folder)
    store.check_destination(folder, overwrite)
    key = store.read_key(folder) or secrets.token_bytes(32)
    videos = assemble(draft, folder.resolve().name, key, origin, crawl_date(draft, crawled))
    old = None
    with suppress(InputError):  # Importing again is how a damaged collection is mended.
        old = Collection.open(folder)
    guard_answers(old, videos, folder)
    if old and (lost := sorted(old.sets.keys() - videos.sets.keys())):
        warn(f"{folder} no longer has the vectors {', '.join(lost)}; import or embed them again")
    saved = videos.save(folder, overwrite=overwrite, key=key)
    # A later crawl would skip the videos that this lists, though they are gone.
    (folder / store.CRAWL_FILE).unlink(missing_ok=True)
    return saved


def extend(draft: Draft, folder: str | Path, *, crawled: str | None = None) -> Collection:
    """Add a draft to the collection in a folder. Users who are there keep their numbers."""
    folder = user_path(folder)
    key = store.key_for_update(folder)
    later = assemble(draft, folder.name, key, crawled=crawled)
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
