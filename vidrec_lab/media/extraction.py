"""Per-video features: computed in parallel, cached by the file's content, and so resumable."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidrec_lab import parallel
from vidrec_lab.arrays import Arrays
from vidrec_lab.cache import digest
from vidrec_lab.collection import Collection
from vidrec_lab.collection.store import DERIVED
from vidrec_lab.errors import DataWarning, MediaError, Unsupported
from vidrec_lab.files import atomic_file
from vidrec_lab.media.decode import file_digest
from vidrec_lab.paths import cache_folder


@dataclass(frozen=True)
class Extractor:
    """`function(path, *settings)` gives a video's arrays. Raise `version` when they change."""

    name: str
    version: int
    function: Callable[..., Arrays]
    settings: tuple[object, ...] = ()

    def entry(self, media_digest: str) -> Path:
        """Where one file's arrays lie, under the cache or a collection's `derived` folder."""
        return Path(self.name, f"{digest(self.version, self.settings, media_digest)}.npz")

    def key(self, videos: Collection) -> list[object]:
        """A cache key for anything computed from these features alone, row by row."""
        digests = videos.playable["digest"].reindex(videos.ids, fill_value="")
        return [self.name, self.version, self.settings, list(digests)]


def locate(videos: Collection, extractor: Extractor, media_digest: str) -> Path:
    """The file that came with the collection, if any, else the one in the cache."""
    entry = extractor.entry(media_digest)
    if videos.folder is not None and (shared := videos.folder / DERIVED / entry).exists():
        return shared
    return cache_folder() / entry


def obtainable(videos: Collection, extractor: Extractor) -> bool:
    """Whether the collection has media, and every file or its features are at hand."""
    media = videos.playable
    return len(media) > 0 and all(
        locate(videos, extractor, known).exists() or (path and Path(path).is_file())
        for path, known in zip(media["path"], media["digest"], strict=True)
    )


def _extract_one(job: tuple[Extractor, Path, str, Path]) -> None:
    extractor, path, expected, target = job
    if not path.is_file() or file_digest(path) != expected:
        raise Unsupported(f"{path} was moved or changed after the import; import it again")
    try:
        arrays = extractor.function(path, *extractor.settings)
    except MediaError as error:
        arrays = {"problem": np.array(str(error))}
    with atomic_file(target) as partial:
        np.savez(partial, allow_pickle=False, **arrays)


def extract(
    videos: Collection, extractor: Extractor, jobs: int | None = None, scheduler: str | None = None
) -> None:
    """Compute the features of every video that does not have them yet."""
    missing = {}
    for path, known in zip(videos.playable["path"], videos.playable["digest"], strict=True):
        if not (target := locate(videos, extractor, known)).exists():
            if not path:
                raise Unsupported(f"{videos.name} came without its media or such {extractor.name}")
            missing[known] = (extractor, Path(path), known, target)
    label = f"Extracting {extractor.name}"
    work = list(missing.values())
    for _ in parallel.each(_extract_one, work, label=label, jobs=jobs, scheduler=scheduler):
        pass


def _stored(videos: Collection, extractor: Extractor, media_digest: str) -> Arrays:
    with np.load(locate(videos, extractor, media_digest)) as stored:
        return dict(stored)


def problems(videos: Collection, extractor: Extractor) -> dict[str, str]:
    """Why extraction failed, by video id."""
    extract(videos, extractor)
    found = ((id_, _stored(videos, extractor, d)) for id_, d in videos.playable["digest"].items())
    return {video: str(arrays["problem"]) for video, arrays in found if "problem" in arrays}


def features(videos: Collection, extractor: Extractor) -> Iterator[Arrays | None]:
    """Each video's arrays, in row order; None where it has no usable media."""
    extract(videos, extractor)
    for video, known in videos.playable["digest"].reindex(videos.ids, fill_value="").items():
        arrays = _stored(videos, extractor, known) if known else None
        if arrays is not None and "problem" in arrays:
            message = f"{video} has no {extractor.name}: {arrays['problem']}"
            warnings.warn(message, DataWarning, stacklevel=2)
            arrays = None
        yield arrays
