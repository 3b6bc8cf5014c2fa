"""What the cache holds, and how to delete part of it."""

import re
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vidrec_lab.support.files import clear_leftovers
from vidrec_lab.support.paths import cache_folder

# `VIDREC_LAB_CACHE` may name a folder that holds other things, so only the kit's own names count.
_ENTRY = re.compile(r"[0-9a-f]{32}(-[\w.]+)?(\.(?!lock)\w+)?")
_OF_TOOLS = ("numba", "yt-dlp")
_DAY = 24 * 3600


class Entry(NamedTuple):
    kind: str
    path: Path
    size: int  # in bytes
    idle_days: float  # since it was last read or written, as far as the file system records


def entries() -> list[Entry]:
    """Every entry of the cache: a fit, a video's features, a preview, or compiled code."""
    found, now = [], time.time()
    for path in cache_folder().glob("*/*"):
        if path.parent.name in _OF_TOOLS or _ENTRY.fullmatch(path.name):
            with suppress(FileNotFoundError):  # a run may be replacing it
                files = [file.stat() for file in (path, *path.rglob("*")) if file.is_file()]
                used = max((max(file.st_atime, file.st_mtime) for file in files), default=0)
                size = sum(file.st_size for file in files)
                found.append(Entry(path.parent.name, path, size, max(now - used, 0) / _DAY))
    return found


def delete(some: Iterable[Entry]) -> None:
    """Delete these entries, and what killed writers left. Work in progress stays."""
    for kind in cache_folder().glob("*/"):
        clear_leftovers(kind)
    for entry in some:
        if entry.path.is_dir() and not entry.path.is_symlink():
            shutil.rmtree(entry.path)
        else:
            entry.path.unlink(missing_ok=True)
        entry.path.with_suffix(".lock").unlink(missing_ok=True)
