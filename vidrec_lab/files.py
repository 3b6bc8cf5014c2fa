"""Atomic writes: a reader finds the whole of a file or folder, or none of it."""

import json
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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


def _beside(target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f".partial-{uuid.uuid4().hex[:12]}{target.suffix}")


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a path to write; it replaces `target` only if the block finishes."""
    partial = _beside(target)
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """Yield a folder to fill; it becomes `target`, which must be vacant, at the end."""
    target = target.resolve()
    partial = _beside(target)
    partial.mkdir()
    try:
        yield partial
        if target.is_dir() and is_vacant(target):
            for litter in target.iterdir():
                if is_litter(litter.name):
                    litter.unlink()
            target.rmdir()  # Windows cannot rename a folder onto another, even an empty one.
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_text(target: Path, text: str) -> None:
    with atomic_file(target) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(target: Path, value: Any) -> None:
    write_text(target, json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n")
