"""Find the files in a folder, and tell which video each clip or picture belongs to."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from vidrec_lab.collection import store
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import is_litter

PICTURE_SUFFIXES = frozenset([".jpg", ".jpeg", ".png", ".webp"])
MAX_FILES = 1_000_000
_MOST_NAMED = 50


def _wanted(path: Path) -> bool:
    if misspelt := re.search("[\ud800-\udfff]", path.name):
        warn(f"{str(path)!a} was not imported: its name is not UTF-8; rename it")
    return not (misspelt or is_litter(path.name) or path.name.startswith(".git"))


def files_in(folder: Path) -> list[Path]:
    """The files in and below a folder, in a fixed order. Collections within it are left alone."""
    if not folder.is_dir():
        raise InputError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}")
    if store.is_collection(folder):
        raise InputError(f"{folder} is a collection already")
    found: list[Path] = []
    visited = set()
    for home, folders, files in os.walk(folder, onerror=lambda e: warn(str(e)), followlinks=True):
        here = Path(home)
        if here.resolve() in visited or store.is_collection(here):
            folders.clear()
            continue
        visited.add(here.resolve())
        folders[:] = [name for name in sorted(folders) if _wanted(here / name)]
        found += filter(_wanted, (here / name for name in sorted(files)))
        if len(found) > MAX_FILES:
            raise InputError(f"{folder} holds over {MAX_FILES:,} files, the limit for one import")
    return found


def name_unread(files: list[Path], folder: Path) -> None:
    """Say which files were of no kind that the import reads."""
    # Stray pictures come in thousands, and must not push a misnamed table out of sight.
    files = sorted(files, key=lambda path: (path.suffix.lower() in PICTURE_SUFFIXES, path))
    if files:
        names = ", ".join(path.relative_to(folder).as_posix() for path in files[:_MOST_NAMED])
        more = f" and {len(files) - _MOST_NAMED:,} more" * (len(files) > _MOST_NAMED)
        warn(f"in {folder}, not understood, so not imported: {names}{more}")


def _video_id(path: Path, named: dict[Path, str], ids: set[str]) -> str:
    """The file's name, unless it is yt-dlp's `Title [id].ext` for a video that the data names."""
    # yt-dlp adds `.f137` to a track that it did not merge, and `.12` to one of many thumbnails.
    added = r"\.\d+$" if path.suffix.lower() in PICTURE_SUFFIXES else r"\.f\d[\w-]*$"
    unmerged = re.sub(added, "", path.stem)
    for stem in (path.stem, unmerged):
        if (beside := path.parent / stem) in named:
            return named[beside]
    bracketed = re.search(r"\[([^\[\]]+)\]$", unmerged)
    if bracketed and bracketed[1] in ids and path.stem not in ids:
        return bracketed[1]
    # macOS may store an accent apart from its letter; a table's ids have no spaces around them.
    composed = unicodedata.normalize("NFC", path.stem.strip())
    return composed if composed in ids and path.stem not in ids else path.stem


def pictures_of(
    files: Iterable[Path], named: dict[Path, str], ids: set[str]
) -> tuple[dict[str, list[Path]], list[Path]]:
    """The images that are named by one of the `ids`, by id; and all the other files.

    `named` gives the id for the path of each yt-dlp download, less its extension.
    """
    pictures, others = defaultdict(list), []
    for path in files:
        image = path.suffix.lower() in PICTURE_SUFFIXES and path.is_file()
        if image and (video := _video_id(path, named, ids)) in ids:
            pictures[video].append(path)
        else:
            others.append(path)
    return dict(pictures), others


def clips_of(clips: list[Path], named: dict[Path, str], ids: set[str]) -> dict[str, Path]:
    """Each video's file. A clip that belongs to none of the `ids` is a video of its own."""
    files: dict[str, Path] = {}
    # yt-dlp's chapters and unmerged tracks have other names than the file beside the `.info.json`.
    for path in sorted(clips, key=lambda path: path.with_suffix("") not in named):
        if (first := files.setdefault(video := _video_id(path, named, ids), path)) == path:
            continue
        if (first.with_suffix("") in named) == (path.with_suffix("") in named):
            raise InputError(f"{first} and {path} both have the id {video!r}; rename one")
        warn(f"{path} was not imported: {first.name} is the video {video}")
    return files
