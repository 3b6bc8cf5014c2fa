"""Per-video features: computed in parallel, cached by the file's content, and so resumable."""

import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from threading import RLock

import numpy as np

from vidrec_lab.algorithms.arrays import Arrays
from vidrec_lab.collection import Collection
from vidrec_lab.support import parallel
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import DataWarning, MediaError, Unsupported
from vidrec_lab.support.files import atomic_file
from vidrec_lab.support.paths import cache_folder

# Raise this when `decode` gives other frames for some file. The cache is then filled again, while
# the features that came with a collection stay valid, since its media may be gone.
DECODER_VERSION = 2
_extracting: defaultdict[str, RLock] = defaultdict(RLock)


@dataclass(frozen=True)
class Extractor:
    """`function(path, *settings)` gives a video's arrays. Raise `version` when they change."""

    name: str
    version: int | str
    function: Callable[..., Arrays]
    settings: tuple[object, ...] = ()

    def entry(self, media_digest: str) -> Path:
        """Where one file's arrays lie under a collection's `derived` folder."""
        return Path(self.name, f"{digest(self.version, self.settings, media_digest)}.npz")

    def key(self, videos: Collection) -> list[object]:
        """A cache key for anything computed from these features alone, row by row."""
        digests = videos.playable["digest"].reindex(videos.ids, fill_value="")
        brought = _brought(videos, self)
        return [self.name, self.version, DECODER_VERSION, brought, self.settings, list(digests)]

    def write(self, path: Path, target: Path) -> None:
        """Store the arrays of the video file `path` at `target`, or else the file's fault."""
        from vidrec_lab.collection.media.decode import file_digest  # PyAV is slow to import

        try:
            arrays = self.function(path, *self.settings)
        except MediaError as error:
            file_digest(path)  # This fails too if the disk is at fault, and nothing is remembered.
            arrays = {"problem": np.array(str(error))}
        with atomic_file(target) as partial:
            np.savez(partial, allow_pickle=False, **arrays)


def _brought(videos: Collection, extractor: Extractor) -> bool:
    return videos.derived is not None and (videos.derived / extractor.name).is_dir()


def is_whole(features: Path) -> bool:
    """Whether a file of features exists and passes its checksums."""
    try:
        with zipfile.ZipFile(features) as archive:
            return bool(archive.namelist()) and archive.testzip() is None
    except (FileNotFoundError, zipfile.BadZipFile, EOFError, NotImplementedError):
        return False


def locate(videos: Collection, extractor: Extractor, media_digest: str) -> Path:
    """The features that came with the collection, if they are whole, else those in the cache."""
    entry = extractor.entry(media_digest)
    if videos.derived is not None and is_whole(videos.derived / entry):
        return videos.derived / entry
    return cache_folder() / entry.with_stem(f"{entry.stem}-{DECODER_VERSION}")


def obtainable(videos: Collection, extractor: Extractor) -> bool:
    """Whether the collection was given media, or came with these features in its place.

    The answer does not depend on the state of the files: if one has moved or is damaged,
    `features` says so, and no method drops the signal in silence.
    """
    paths = videos.playable["path"]
    return len(paths) > 0 and (bool((paths != "").any()) or _brought(videos, extractor))


def _extract_one(job: tuple[Extractor, Path, str, Path]) -> None:
    from vidrec_lab.collection.media.decode import file_digest

    extractor, path, expected, target = job
    if not path.is_file() or file_digest(path) != expected:
        raise Unsupported(f"{path} was moved or changed after the import; import it again")
    extractor.write(path, target)


def extract(
    videos: Collection, extractor: Extractor, jobs: int | None = None, scheduler: str | None = None
) -> None:
    """Compute the features of every video that lacks them, or whose stored ones are damaged."""
    label, missing = f"Extracting {extractor.name}", {}
    # Threads that ask at once wait for the first one, rather than repeat its work.
    with _extracting[extractor.name]:
        for video, path, known in videos.playable[["path", "digest"]].itertuples():
            if is_whole(target := locate(videos, extractor, known)):
                continue
            if not path:
                lacking = f"such {extractor.name} of {video} are missing from it or damaged"
                raise Unsupported(f"{videos.name} came without its media, and {lacking}")
            missing[known] = (extractor, Path(path), known, target)
        work = list(missing.values())
        list(parallel.each(_extract_one, work, label=label, jobs=jobs, scheduler=scheduler))


def stored(videos: Collection, extractor: Extractor, media_digest: str) -> Arrays:
    """One file's arrays, or its `problem`. Call `extract` first, which mends what is damaged."""
    with np.load(locate(videos, extractor, media_digest)) as arrays:
        return dict(arrays)


def _each(videos: Collection, extractor: Extractor) -> Iterator[tuple[str, Arrays]]:
    extract(videos, extractor)
    for video, known in videos.playable["digest"].reindex(videos.ids, fill_value="").items():
        arrays = stored(videos, extractor, known) if known else {}
        if skipped := int(arrays.get("skipped", 0)):
            frames = "1 damaged frame was" if skipped == 1 else f"{skipped:,} damaged frames were"
            warnings.warn(f"{video}: {frames} skipped", DataWarning, stacklevel=3)
        yield str(video), arrays


def known_problem(videos: Collection, extractor: Extractor, media_digest: str) -> str:
    """Why a file's extraction failed; "" if it did not, or has not been tried."""
    if not is_whole(locate(videos, extractor, media_digest)):
        return ""
    return str(stored(videos, extractor, media_digest).get("problem", ""))


def problems(videos: Collection, extractor: Extractor) -> dict[str, str]:
    """Extract, and say why it failed, by video id. Skipped frames give a `DataWarning`."""
    found = _each(videos, extractor)
    return {video: str(arrays["problem"]) for video, arrays in found if "problem" in arrays}


def features(videos: Collection, extractor: Extractor) -> Iterator[Arrays | None]:
    """Each video's arrays, in row order; None where it has no usable media."""
    for video, arrays in _each(videos, extractor):
        if (problem := arrays.get("problem")) is not None:
            warnings.warn(f"{video} has no {extractor.name}: {problem}", DataWarning, stacklevel=2)
        yield arrays if arrays and problem is None else None
