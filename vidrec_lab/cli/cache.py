"""The verb that shows and prunes the cache."""

import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

import click

from vidrec_lab.support.paths import cache_folder

# `VIDREC_LAB_CACHE` may name a folder that holds other things, so only the kit's own names count.
_ENTRY = re.compile(r"[0-9a-f]{32}(-[\w.]+)?(\.(?!lock)\w+)?")
_OF_TOOLS = ("numba", "yt-dlp")
_DAY = 24 * 3600


def _entries() -> dict[Path, tuple[int, float]]:
    """Each entry's bytes, and its days without use as far as the file system records that."""
    found, now = {}, time.time()
    for path in cache_folder().glob("*/*"):
        if path.parent.name in _OF_TOOLS or _ENTRY.fullmatch(path.name):
            with suppress(FileNotFoundError):  # a run may be replacing it
                files = [file.stat() for file in (path, *path.rglob("*")) if file.is_file()]
                used = max((max(file.st_atime, file.st_mtime) for file in files), default=0)
                found[path] = sum(file.st_size for file in files), max(now - used, 0) / _DAY
    return found


@click.command()
@click.option("--prune", is_flag=True, help="Delete the entries that have not been used of late.")
@click.option(
    "--days",
    type=click.FloatRange(min=0),
    default=30,
    show_default=True,
    help="How long an entry may lie unused; with 0, --prune deletes them all.",
)
def cache(prune: bool, days: float) -> None:
    """Show the size of the cache, or prune it. What is deleted is computed again when needed."""
    from tqdm import tqdm

    from vidrec_lab.support.files import clear_leftovers

    def size(paths: list[Path]) -> str:
        return str(tqdm.format_sizeof(sum(entries[path][0] for path in paths), "B"))

    entries = _entries()
    if prune:
        old = [path for path, (_, idle) in entries.items() if idle >= days]
        click.echo(f"Deleting {len(old):,} entries, of {size(old)}.")
        for folder in cache_folder().glob("*/"):
            clear_leftovers(folder)
        for path in old:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
            path.with_suffix(".lock").unlink(missing_ok=True)
            del entries[path]
    for kind in sorted({path.parent.name for path in entries}):
        some = [path for path in entries if path.parent.name == kind]
        click.echo(f"{kind:<16}{size(some):>9}{len(some):>9,} entries")
    click.echo(f"The cache in {cache_folder()} holds {size(list(entries))}.")


COMMANDS = [cache]
