"""Derived arrays on disk, kept under a key of their inputs, their settings and their code."""

import hashlib
import json
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path
from tokenize import TokenError

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Arrays, read_only
from vidrec_lab.support.files import atomic_folder, write_json
from vidrec_lab.support.paths import cache_folder
from vidrec_lab.support.provenance import package_digest

_CHECKSUMS = "arrays.json"


def digest(*parts: object) -> str:
    """A short, stable name for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _checksum(array: Array) -> list[object]:
    """It is read at some gigabytes a second, and covers what the file's header says too."""
    return [zlib.crc32(array.ravel().view(np.uint8).data), array.dtype.str, *array.shape]


def _load(folder: Path) -> Arrays | None:
    """An entry's arrays, unless one is missing or is not as it was written."""
    try:
        sums = json.loads((folder / _CHECKSUMS).read_text(encoding="utf-8"))
        arrays = {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in sums}
    except (FileNotFoundError, ValueError, EOFError, SyntaxError, TypeError, TokenError):
        return None
    return arrays if sums == {name: _checksum(array) for name, array in arrays.items()} else None


def cached(kind: str, key: object, compute: Callable[[], Arrays]) -> Arrays:
    """The arrays that `compute` returns, read-only and memory-mapped. It runs once for each key.

    `key` is JSON-like, and holds the data and the settings that the result depends on. The kit's
    source is added to it, so an edit takes effect at once. Nothing is stored if `key` is None or
    that source is unknown. A damaged entry is computed again.
    """
    if key is None or (source := package_digest()) is None:
        return {name: read_only(array) for name, array in compute().items()}
    folder = cache_folder() / kind / digest(key, source)
    if (arrays := _load(folder)) is not None:
        return arrays
    from filelock import FileLock  # slow to import, and a warm start does without

    folder.parent.mkdir(parents=True, exist_ok=True)
    # Parallel runs wait for the first one, rather than repeat its work.
    with FileLock(folder.with_suffix(".lock")):
        if (arrays := _load(folder)) is not None:
            return arrays
        arrays = {name: read_only(array) for name, array in compute().items()}
        if package_digest() != source:  # `compute` may have imported a file that was just saved
            return arrays
        shutil.rmtree(folder, ignore_errors=True)
        with atomic_folder(folder) as partial:
            for name, array in arrays.items():
                np.save(partial / f"{name}.npy", array, allow_pickle=False)
            write_json(partial / _CHECKSUMS, {name: _checksum(a) for name, a in arrays.items()})
        return _load(folder) or arrays
