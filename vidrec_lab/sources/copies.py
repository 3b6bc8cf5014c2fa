"""Add edited copies to a collection, with the judgments that follow from making them."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vidrec_lab.algorithms.metrics import BEST
from vidrec_lab.collection import Collection, ratings, store
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.collection.media.decode import file_digest, probe
from vidrec_lab.collection.media.edits import EDITS, write_copy
from vidrec_lab.sources.assemble import assemble
from vidrec_lab.sources.merge import merge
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
    chosen = {}
    for video, path in files.loc[files["path"] != "", "path"].map(Path).items():
        if not path.is_file() or file_digest(path) != files.at[video, "digest"]:
            raise Unsupported(f"{path} was moved or changed after the import; import it again")
        if (about := probe(path)).duration >= min_seconds and about.rate >= min_fps:
            chosen[str(video)] = path
    return chosen


def add_copies(
    videos: Collection,
    folder: str | Path,
    edits: Sequence[str] = (),
    min_seconds: float = 0.0,
    min_fps: float = 0.0,
) -> Collection:
    """A new collection in `folder`: these videos, and the `edits` (or all) of each that qualifies.

    A copy has no title and no users, and its id says nothing about its original.
    """
    folder, edits = user_path(folder), edits or tuple(EDITS)
    if unknown := [edit for edit in edits if edit not in EDITS]:
        raise InputError(f"unknown edit {unknown[0]!r}; choose from {', '.join(EDITS)}")
    if not is_vacant(folder):
        raise InputError(f"{folder} already exists; choose a new folder")
    originals = _originals(videos, min_seconds, min_fps)
    plan = {f"copy-{digest(v, edit)[:12]}": (v, edit) for v in originals for edit in edits}
    plan = {copy: made for copy, made in plan.items() if copy not in videos.ids}
    with atomic_folder(folder) as home:
        files = {copy: home / store.MEDIA / f"{copy}.mp4" for copy in plan}
        jobs = [(originals[plan[copy][0]], plan[copy][1], file) for copy, file in files.items()]
        # Wait for the workers first: one that outlived an interrupt would make the folder again.
        for (source, edit, file), problem in list(parallel.each(_copy, jobs, label="Editing")):
            if problem:
                warn(f"no {edit} copy of {source.name}: {problem}")
                del files[file.stem]
        if not files:
            raise Unsupported(
                f"{videos.name} has no video file that qualifies and lacks the copies"
            )
        known = pd.DataFrame([plan[copy] for copy in files], columns=["query", "edit"])
        known = known.assign(video=list(files), kind="copies", grade=BEST)
        grown = merge(videos, assemble(Draft(judged=known, media=files), "", b"", videos.origin))
        key = store.read_key(videos.folder) if videos.folder else None
        replace(grown, name=folder.resolve().name).save(home, key=key)
        if videos.derived:
            # Small copies have their originals' features, which cannot be computed again.
            shutil.copytree(videos.derived, home / store.DERIVED)
        if videos.folder:
            ratings.copy(videos.folder, home)
    return Collection.open(folder)
