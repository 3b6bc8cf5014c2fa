"""Safe writes: a reader finds the whole of a file or none of it, and nobody's file is lost."""

import errno
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from vidrec_lab.support.errors import InputError

WRITTEN = ".written.json"
_DAY = 86_400
_PARTIAL = re.compile(r"\.partial-[0-9a-f]+(\..*)?")
# This process's own partial folders. On NFS, a process is not kept out by its own locks.
_FILLING: set[Path] = set()
_LITTER = re.compile(
    r"\.DS_Store|\._.*|\.partial-.*|\.ipynb_checkpoints|__MACOSX|Thumbs\.db|desktop\.ini", re.I
)


def is_litter(name: str) -> bool:
    """Whether a file is one that a system or an interrupted write leaves behind unasked."""
    return bool(_LITTER.fullmatch(name))


def is_vacant(folder: Path) -> bool:
    """Whether a folder is absent, or empty but for litter such as `.DS_Store`."""
    if not folder.is_dir():
        return not folder.exists()
    return all(path.is_file() and is_litter(path.name) for path in folder.iterdir())


def clear_leftovers(folder: Path) -> None:
    """Remove what killed writers left in a folder. A half-made collection may hold its key.

    A folder's writer holds a lock for as long as it lives. A single file has none, and goes once
    nobody has written to it for a day.
    """
    yesterday = time.time() - _DAY
    with suppress(OSError):
        for name in filter(_PARTIAL.fullmatch, os.listdir(folder)):  # noqa: PTH208
            path = folder.resolve() / name
            with suppress(OSError):  # It is in use, or someone else's, or gone by now.
                if path.is_dir() and path not in _FILLING:
                    with _claimed(path):
                        shutil.rmtree(path)
                elif not path.with_suffix("").is_dir() and path.stat().st_mtime < yesterday:
                    path.unlink()  # a partial file, or a lock whose folder is gone


@contextmanager
def _claimed(partial: Path) -> Iterator[None]:
    """Hold the lock beside a partial folder, or raise an `OSError` if another process does."""
    from filelock import FileLock

    lock = Path(f"{partial}.lock")
    held = FileLock(lock).acquire(blocking=False)
    try:
        with held:
            yield
    finally:
        with suppress(OSError):
            lock.unlink()


@contextmanager
def _naming(target: Path) -> Iterator[None]:
    """A failed write names no file, or only the partial one, which the user never chose."""
    try:
        yield
    except OSError as error:
        # NumPy reports a short write without its number.
        number = errno.ENOSPC if re.search(r"and \d+ written", str(error)) else error.errno
        if number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(number, os.strerror(number), str(target)) from error
        raise


def _beside(target: Path, suffix: str = "") -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f".partial-{uuid.uuid4().hex[:12]}{suffix}")


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a path to write; it replaces `target` only if the block finishes."""
    partial = _beside(target, target.suffix)
    try:
        with _naming(target):
            yield partial
            partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """Yield a folder to fill; it becomes `target`, which must be vacant, at the end."""
    target = target.resolve()
    partial = _beside(target)
    clear_leftovers(target.parent)
    with _naming(target), _claimed(partial):
        try:
            _FILLING.add(partial)
            partial.mkdir()
            yield partial
            if target.is_dir() and is_vacant(target):
                for name in filter(is_litter, os.listdir(target)):  # noqa: PTH208
                    (target / name).unlink()
                target.rmdir()  # Windows cannot rename a folder onto another, even an empty one.
            partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
            _FILLING.discard(partial)


def write_text(target: Path, text: str) -> None:
    with atomic_file(target) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(target: Path, value: Any) -> None:
    write_text(target, json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n")


def safe_name(text: str) -> str:
    """Text as a name for a file or a link."""
    return re.sub(r"[^\w.+]+", "-", text).strip("-.") or "data"


def numbered(name: str) -> Iterator[str]:
    """The name, and then `name-2`, `name-3` and so on."""
    return (name if number == 1 else f"{name}-{number}" for number in count(1))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Safe names, with a number after each one that repeats.

    >>> distinct_names(["my set", "films", "my set"])
    ['my-set', 'films', 'my-set-2']
    """
    chosen: dict[str, str] = {}
    for name in names:
        free = next(one for one in numbered(safe_name(name)) if one.casefold() not in chosen)
        chosen[free.casefold()] = free
    return list(chosen.values())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of such a block on this folder. It is for brief work."""
    from filelock import SoftFileLock  # which leaves no file behind

    folder.mkdir(parents=True, exist_ok=True)
    with SoftFileLock(folder / ".lock", timeout=120):
        yield


def set_aside(folder: Path, files: Iterable[Path]) -> None:
    """Move these files into a new folder, `previous`, or `previous-2` if that is there."""
    place = next(folder / name for name in numbered("previous") if not (folder / name).exists())
    place.mkdir()
    for file in filter(Path.exists, files):
        file.replace(place / file.name)


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


@contextmanager
def delivered(target: Path, owner: str, inherited: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a folder to fill, whose files then take the place of the `owner`'s earlier ones.

    `target` keeps a list of who wrote what. Nothing is written if that would replace any other
    file, or one that was edited since. `inherited` names further files that are the owner's.
    """
    with tempfile.TemporaryDirectory() as scratch:
        yield (made := Path(scratch))
        files = sorted(filter(Path.is_file, made.rglob("*")))
        new = {path.relative_to(made).as_posix(): file_digest(path) for path in files}
        with locked(target):
            listed = target / WRITTEN
            owners = json.loads(listed.read_text("utf-8")) if listed.exists() else {}
            old = dict.fromkeys(inherited) | owners.get(owner, {})
            inside = (n for n in old if (target / n).resolve().is_relative_to(target.resolve()))
            held = {n: file_digest(target / n) for n in {*inside, *new} if (target / n).exists()}
            ours = {name for name in held.keys() & old if old[name] in (None, held[name])}
            if clashes := sorted(n for n in held.keys() - ours if held[n] != new.get(n, held[n])):
                cause = "is another result, or was edited; move it, or choose another folder"
                raise InputError(f"{target / clashes[0]} {cause}")
            for name in new.keys() - (held.keys() - ours):
                with atomic_file(target / name) as partial:
                    shutil.copyfile(made / name, partial)
            for name in ours - new.keys():
                (target / name).unlink()
                with suppress(OSError):
                    os.removedirs((target / name).parent)
            # A file that was there already with the same content stays its owner's.
            owners[owner] = {n: new[n] for n in new if n in ours or n not in held}
            write_json(listed, owners)
