"""Atomic writes: a reader finds the whole of a file or folder, or none of it."""

import errno
import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

_DAY = 86_400
_PARTIAL = re.compile(r"\.partial-[0-9a-f]+(\..*)?")
_SHORT_WRITE = r"(problem writing element .*|\d+ requested and \d+ written)"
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
        number = errno.ENOSPC if re.fullmatch(_SHORT_WRITE, str(error)) else error.errno
        unnamed = error.filename is None or ".partial-" in str(error.filename)
        if number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and unnamed:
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
