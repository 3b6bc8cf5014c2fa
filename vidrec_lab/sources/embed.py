"""Learned vectors of each video's keyframes, of the video as a whole, and of its words."""

import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection import Collection
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.media import extraction, stills
from vidrec_lab.collection.media.decode import file_digest
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.collection.vectors import VectorSet, series_table
from vidrec_lab.sources import encoders
from vidrec_lab.sources.encoders import Model
from vidrec_lab.support import parallel
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import MediaError, Unsupported
from vidrec_lab.support.files import atomic_file
from vidrec_lab.support.paths import cache_folder

# Raise this when a change gives other vectors. They cost too much to redo at every edit.
VERSION = 2
MOST_FRAMES = 64  # of one video's keyframes, evenly spread
_A_TASK = {"clips": 8, "pictures": 128, "words": 512}
_MOST_PROCESSES = 8  # each holds a copy of the model; further cores serve as threads
Results = dict[str, Array | str]  # the rows of each input, or what is wrong with it


def _encode_files(model: Model, files: Mapping[str, "partial[list[Array]]"]) -> Results:
    results: Results = {}
    frames = {}
    for known, read in files.items():
        if not Path(path := read.args[0]).is_file() or file_digest(path) != known:
            raise Unsupported(f"{path} was moved or changed after the import; import it again")
        try:
            frames[known] = read()
        except MediaError as error:
            results[known] = str(error)
    vectors = iter(encoders.encode_pictures(model, [f for some in frames.values() for f in some]))
    return results | {key: np.array([next(vectors) for _ in some]) for key, some in frames.items()}


def _encode_texts(model: Model, texts: Mapping[str, str]) -> Results:
    vectors = encoders.encode_sentences(model, list(texts.values()))
    return dict(zip(texts, vectors[:, None], strict=True))


def _with_threads(threads: int | None, encode: Callable[[Any], Results], task: Any) -> Results:
    import torch

    torch.set_num_threads(threads or torch.get_num_threads())
    return encode(task)


def _recall(folder: Path, wanted: Mapping[str, Any]) -> Results:
    """The wanted vectors that earlier runs left in the cache. A damaged file is dropped."""
    found: Results = {}
    for file in sorted(folder.glob("[!.]*.npz")):
        try:
            with np.load(file) as stored:
                if any(key in wanted for key in stored["keys"]):
                    arrays = np.split(stored["vectors"], np.cumsum(stored["lengths"])[:-1])
                    found.update(zip(stored["keys"].tolist(), arrays, strict=True))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            file.unlink(missing_ok=True)
    return found


@dataclass(frozen=True)
class Embedder:
    """Runs one model over a collection, on `jobs` processes or on a Dask `scheduler`."""

    model: Model
    jobs: int | None = None
    scheduler: str | None = None

    def sets_of_pictures(self, videos: Collection) -> dict[str, VectorSet]:
        """The series "frames", and "picture": their mean, or else the vector of a thumbnail."""
        found = self._encoded("clips", _encode_files, dict(self._clips(videos)))
        frames = {video: rows for video, rows in found.items() if not isinstance(rows, str)}
        pictures = {
            video: (known, partial(stills.picture_stills, path))
            for video, path, known in videos.pictures.itertuples(index=False)
            if path and video not in frames
        }
        means = {}
        for video, rows in (found | self._encoded("pictures", _encode_files, pictures)).items():
            if isinstance(rows, str):
                warn(f"{video} has no picture vector: {rows}")
            else:
                means[video] = [rows.sum(axis=0) / np.linalg.norm(rows.sum(axis=0))]
        return {"picture": self._set(means), "frames": self._set(frames, is_series=True)}

    def sets_of_words(self, videos: Collection) -> dict[str, VectorSet]:
        """The set "sentence", of each video's title, tags and description."""
        table = videos.videos
        # Tags come before the description, which is often long enough to be cut.
        parts = table["title"], table["tags"].str.replace("|", ", "), table["description"]
        texts = [". ".join(filter(None, map(str.strip, said))) for said in zip(*parts, strict=True)]
        # Texts of like length waste the least on padding.
        said = sorted(zip(videos.ids, texts, strict=True), key=lambda pair: len(pair[1]))
        items = {video: (digest(text), text) for video, text in said if text}
        return {"sentence": self._set(self._encoded("words", _encode_texts, items))}

    def _set(self, arrays: Mapping[str, Any], is_series: bool = False) -> VectorSet:
        return VectorSet(series_table(arrays), self.model.note, "embed", is_series)

    def _clips(self, videos: Collection) -> Iterator[tuple[str, tuple[str, Any]]]:
        files = videos.playable[["path", "digest"]].reindex(videos.ids, fill_value="")
        extraction.extract(videos, keyframes(), self.jobs, self.scheduler)
        features = extraction.features(videos, keyframes())
        for (video, path, known), found in zip(files.itertuples(), features, strict=True):
            if path and found is not None:
                chosen = np.unique(np.linspace(0, len(found["time"]) - 1, MOST_FRAMES).round())
                times = found["time"][chosen.astype(int)].tolist()
                yield video, (known, partial(stills.video_stills, path, times))

    def _encoded(self, what: str, encode: Callable[..., Results], given: dict[str, Any]) -> Results:
        """Encode each video's (digest, input), unless the cache has it. A broken run resumes."""
        items = dict(given.values())
        folder = cache_folder() / "embeddings" / digest(VERSION, what, self.model.note)
        results, size = _recall(folder, items), _A_TASK[what]
        missing = [pair for pair in items.items() if pair[0] not in results]
        tasks = [dict(missing[start : start + size]) for start in range(0, len(missing), size)]
        jobs, threads = self.jobs, None
        if tasks and not (jobs or self.scheduler):
            jobs = min(cpu_count(), _MOST_PROCESSES) if encoders.device().type == "cpu" else 1
            threads = cpu_count() // jobs
        work = partial(_with_threads, threads, partial(encode, self.model))
        label = f"Embedding {what}"
        for _, done in parallel.each(work, tasks, label=label, jobs=jobs, scheduler=self.scheduler):
            results |= done
            if rows := {key: found for key, found in done.items() if not isinstance(found, str)}:
                lengths, vectors = list(map(len, rows.values())), np.vstack(list(rows.values()))
                with atomic_file(folder / f"{digest(list(rows))}.npz") as file:
                    np.savez(file, keys=list(rows), lengths=lengths, vectors=vectors)
        return {video: results[key] for video, (key, _) in given.items()}
