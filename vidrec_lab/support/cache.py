"""Derived arrays on disk, kept under a key of their inputs, their settings and their code."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock

from vidrec_lab.algorithms.arrays import Arrays
from vidrec_lab.support.files import atomic_folder, write_json
from vidrec_lab.support.paths import cache_folder
from vidrec_lab.support.provenance import code_digest

_NAMES = "arrays.json"


def digest(*parts: object) -> str:
    """A short, stable name for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _load(folder: Path) -> Arrays:
    names = json.loads((folder / _NAMES).read_text(encoding="utf-8"))
    return {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names}


def _load_if_whole(folder: Path) -> Arrays | None:
    try:
        return _load(folder)
    except (FileNotFoundError, ValueError, EOFError):
        return None


def cached(kind: str, key: object, compute: Callable[[], Arrays]) -> Arrays:
    """The arrays that `compute` returns, read-only and memory-mapped. It runs once for each key.

    `key` is JSON-like, and holds the data and the settings that the result depends on. The code
    that `compute` can reach is added to it, so an edit takes effect at once. An entry with a
    missing or truncated file is computed again.
    """
    folder = cache_folder() / kind / digest(key, code_digest(compute))
    if (arrays := _load_if_whole(folder)) is not None:
        return arrays
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Parallel runs wait for the first one, rather than repeat its work.
    with FileLock(folder.with_suffix(".lock")):
        if _load_if_whole(folder) is None:
            computed = compute()
            shutil.rmtree(folder, ignore_errors=True)
            with atomic_folder(folder) as partial:
                for name, array in computed.items():
                    np.save(partial / f"{name}.npy", array, allow_pickle=False)
                write_json(partial / _NAMES, list(computed))
        return _load(folder)
