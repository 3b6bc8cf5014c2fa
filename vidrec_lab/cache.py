"""Derived arrays on disk, under a key of input, parameters and algorithm version."""

import hashlib
import json
from collections.abc import Callable

import numpy as np
from filelock import FileLock

from vidrec_lab.arrays import Arrays
from vidrec_lab.files import atomic_folder
from vidrec_lab.paths import cache_folder


def digest(*parts: object) -> str:
    """A short, stable name for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def cached(kind: str, key: object, compute: Callable[[], Arrays]) -> Arrays:
    """The arrays that `compute` returns, read-only and memory-mapped; computed once per key.

    `key` is JSON-like and holds everything that the result depends on, the version included.
    """
    folder = cache_folder() / kind / digest(key)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Parallel runs wait for the first one, rather than repeat its work.
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                with atomic_folder(folder) as partial:
                    for name, array in compute().items():
                        np.save(partial / f"{name}.npy", array, allow_pickle=False)
    return {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}
