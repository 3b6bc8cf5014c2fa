"""Add edited copies to a collection, with the judgments that follow from making them."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vidrec_lab.algorithms.metrics import BEST
from vidrec_lab.collection import Collection, ratings, store
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.media.decode import file_digest, probe
from vidrec_lab.collection.media.edits import EDITS, write_copy
from vidrec_lab.collection.schema import conform
from vidrec_lab.sources.assemble import inspect_media
from vidrec_lab.support import parallel
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import InputError, MediaError, Unsupported
from vidrec_lab.support.files import atomic_folder, is_vacant
from vidrec_lab.support.paths import user_path


def _copy(job: tuple[Path, str, Path]) -> str:
    try:
        write_copy(*job)
    except MediaError as error:
        return str(error)
    return ""


def _originals(videos: Collection, min_seconds: float, min_fps: float) -> dict[str, Path]:
    copies = videos.judged.loc[videos.judged["kind"] == "copies", "video"]
    files = videos.playable.drop(copies, errors="ignore")
    if len(files) and files["path"].eq("").all():
        raise Unsupported(f"{videos.name} was shared without its media, so it cannot be edited")
    paths = {video: Path(path) for video, path in files["path"].items() if path}
    for video, path in paths.items():
        if not path.is_file() or file_digest(path) != files.at[video, "digest"]:
            raise Unsupported(f"{path} was moved or changed after the import; import it again")
    about = {video: probe(path) for video, path in paths.items()}
    return {
        video: path
        for video, path in paths.items()
        if about[video].duration >= min_seconds and about[video].rate >= min_fps
    }


def add_copies(
    videos: Collection,
    folder: str | Path,
    edits: Sequence[str] = tuple(EDITS),
    min_seconds: float = 0.0,
    min_fps: float = 0.0,
) -> Collection:
    """A new collection in `folder`: these videos, and each edit of each one that qualifies.

    A copy has no title and no users, and its id says nothing about its original.
    """
    folder = user_path(folder)
    if unknown := [edit for edit in edits if edit not in EDITS]:
        raise InputError(f"unknown edit {unknown[0]!r}; choose from {', '.join(EDITS)}")
    if not is_vacant(folder):
        raise InputError(f"{folder} already exists; choose a new folder")
    originals = _originals(videos, min_seconds, min_fps)
    plan = {f"copy-{digest(v, edit)[:12]}": (v, edit) for v in originals for edit in edits}
    if plan and not (plan := {copy: plan[copy] for copy in plan if copy not in videos.ids}):
        raise Unsupported(f"{videos.name} has all of these copies already")
    with atomic_folder(folder) as home:
        files = {copy: home / store.MEDIA / f"{copy}.mp4" for copy in plan}
        jobs = [(originals[plan[copy][0]], plan[copy][1], file) for copy, file in files.items()]
        # Wait for the workers first: one that outlived an interrupt would make the folder again.
        for (source, edit, file), problem in list(parallel.each(_copy, jobs, label="Editing")):
            if problem:
                warn(f"no {edit} copy of {source.name}: {problem}")
                del files[file.stem]
        if not files:
            raise Unsupported(f"{videos.name} has no video file that qualifies for a new copy")
        known = pd.DataFrame(
            [(copy, *plan[copy]) for copy in files], columns=["video", "query", "edit"]
        )
        grown = _with_copies(videos, inspect_media(files), known.assign(kind="copies", grade=BEST))
        key = store.read_key(videos.folder) if videos.folder else None
        replace(grown, name=folder.resolve().name).save(home, key=key)
        if videos.derived:
            # Small copies have their originals' features, which cannot be computed again.
            shutil.copytree(videos.derived, home / store.DERIVED)
        if videos.folder:
            ratings.copy(videos.folder, home)
    return Collection.open(folder)


def _with_copies(videos: Collection, media: pd.DataFrame, known: pd.DataFrame) -> Collection:
    def joined(name: str, more: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([getattr(videos, name), conform(name, more)])

    table = conform("videos", joined("videos", media).sort_values("video_id"))
    moved_to = pd.Index(table["video_id"]).get_indexer(videos.ids)
    return replace(
        videos,
        videos=table,
        comments=conform(
            "comments", videos.comments.assign(video=moved_to[videos.comments["video"]])
        ),
        media=conform("media", joined("media", media).sort_values("video_id")),
        judged=conform("judged", joined("judged", known)),
    )
