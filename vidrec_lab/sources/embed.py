"""A vector for each video from its frames or picture, and one from its words."""

import warnings
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import stills
from vidrec_lab.collection.media.decode import file_digest
from vidrec_lab.sources import encoders
from vidrec_lab.sources.encoders import Model
from vidrec_lab.support import parallel
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import DataWarning, MediaError, Unsupported
from vidrec_lab.support.files import atomic_file
from vidrec_lab.support.paths import cache_folder

# Raise this when a change gives other vectors. They cost too much to redo at every edit.
VERSION = 1
_FILES_A_TASK, _TEXTS_A_TASK = 16, 256
_MOST_PROCESSES = 8  # each holds a copy of the model; further cores serve as threads
Results = dict[str, Array | str]  # by the digest of a file or text: its vector, or what is wrong


@dataclass(frozen=True)
class _File:
    read: Callable[[str], list[Array]]
    path: str


def _encode_files(model: Model, files: Mapping[str, _File]) -> Results:
    results: Results = {}
    frames = {}
    for known, file in files.items():
        if not Path(file.path).is_file() or file_digest(file.path) != known:
            raise Unsupported(f"{file.path} was moved or changed after the import; import it again")
        try:
            frames[known] = [encoders.scaled(model, frame) for frame in file.read(file.path)]
        except MediaError as error:
            results[known] = str(error)
    vectors = iter(encoders.encode_pictures(model, [f for some in frames.values() for f in some]))
    for known, some in frames.items():
        total = np.sum([next(vectors) for _ in some], axis=0)
        results[known] = total / np.linalg.norm(total)
    return results


def _encode_texts(model: Model, texts: Mapping[str, str]) -> Results:
    return dict(zip(texts, encoders.encode_sentences(model, list(texts.values())), strict=True))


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
                    found.update(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            file.unlink(missing_ok=True)
    return found


def _encode_all(
    encode: Callable[[Model, Any], Results],
    model: Model,
    items: Mapping[str, Any],
    a_task: int,
    label: str,
    jobs: int | None,
    scheduler: str | None,
) -> Results:
    """Encode the items that the cache lacks. Each finished task is saved, so a run resumes."""
    folder = cache_folder() / "embeddings" / digest(VERSION, encode.__name__, model.note)
    results = _recall(folder, items)
    missing = [key for key in items if key not in results]
    tasks = [
        {key: items[key] for key in missing[start : start + a_task]}
        for start in range(0, len(missing), a_task)
    ]
    threads = None
    if not (jobs or scheduler):
        jobs = min(cpu_count(), _MOST_PROCESSES) if encoders.device().type == "cpu" else 1
        threads = cpu_count() // jobs
    work = partial(_with_threads, threads, partial(encode, model))
    for _, done in parallel.each(work, tasks, label=label, jobs=jobs, scheduler=scheduler):
        results |= done
        if vectors := {key: found for key, found in done.items() if not isinstance(found, str)}:
            with atomic_file(folder / f"{digest(list(vectors))}.npz") as file:
                np.savez(file, keys=list(vectors), vectors=np.array(list(vectors.values())))
    return results


def _table(videos: Collection, vectors: Mapping[str, Array]) -> pd.DataFrame:
    ids = videos.ids[videos.ids.isin(list(vectors))]
    return pd.DataFrame(np.array([vectors[video] for video in ids]), index=ids).rename(columns=str)


def picture_vectors(
    videos: Collection, model: Model, jobs: int | None = None, scheduler: str | None = None
) -> pd.DataFrame:
    """The mean vector of a few frames of each video, or else the vector of its picture.

    Returns a row of unit length for each video that has either, indexed by video id.
    """
    vectors: dict[str, Array] = {}
    problems: dict[str, str] = {}
    sources = [
        (videos.playable.reset_index(), stills.video_stills, "Embedding frames"),
        (videos.pictures, stills.picture_stills, "Embedding pictures"),
    ]
    for table, read, label in sources:
        left = table[~table["video_id"].isin(list(vectors)) & table["path"].ne("")]
        files = {row.digest: _File(read, row.path) for row in left.itertuples()}
        results = _encode_all(_encode_files, model, files, _FILES_A_TASK, label, jobs, scheduler)
        for video, known in zip(left["video_id"], left["digest"], strict=True):
            if isinstance(result := results[known], str):
                problems[video] = result
            else:
                vectors[video] = result
    for video in sorted(problems.keys() - vectors.keys()):
        message = f"{video} has no picture vector: {problems[video]}"
        warnings.warn(message, DataWarning, stacklevel=2)
    return _table(videos, vectors)


def sentence_vectors(
    videos: Collection, model: Model, jobs: int | None = None, scheduler: str | None = None
) -> pd.DataFrame:
    """The vector of each video's title, tags and description, in that order.

    Returns a row of unit length for each video that has words, indexed by video id.
    """
    table = videos.videos
    # Tags come before the description, which is often long enough to be cut.
    parts = table["title"], table["tags"].str.replace("|", ", "), table["description"]
    texts = [". ".join(filter(None, map(str.strip, said))) for said in zip(*parts, strict=True)]
    keys = {text: digest(text) for text in sorted(dict.fromkeys(filter(None, texts)), key=len)}
    items = {key: text for text, key in keys.items()}
    label = "Embedding words"
    results = _encode_all(_encode_texts, model, items, _TEXTS_A_TASK, label, jobs, scheduler)
    said = zip(videos.ids, texts, strict=True)
    return _table(videos, {video: np.asarray(results[keys[text]]) for video, text in said if text})
