"""Run the notebooks on a collection, into a folder of their own."""

import hashlib
import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

from tqdm import tqdm

from vidrec_lab.cli.runner.execute import Job, Outcome, execute, ratings_digest
from vidrec_lab.cli.runner.notebooks import Notebook, check_settings, find
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import extraction
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.report.collate import collate
from vidrec_lab.report.families import sketch
from vidrec_lab.report.lab import open_collection
from vidrec_lab.report.page import write_report
from vidrec_lab.report.record import RUN, distinct_names, run_verdicts
from vidrec_lab.support import parallel
from vidrec_lab.support.files import is_vacant, write_json
from vidrec_lab.support.paths import cache_folder, runs_folder, user_path, working_folder

# The first two time their work, and the last reads what all the others found.
_RUN_ALONE = ("social_updates", "efficiency", "verdicts")
_LIBRARIES = ("vidrec-lab", "av", "numba", "numpy", "pandas", "pot", "scikit-learn", "scipy")


def folder_of(videos: Collection) -> Path:
    assert videos.folder is not None, "a collection that was opened has a folder"
    return videos.folder


def provenance(videos: Collection) -> dict[str, Any]:
    """The data and the software behind a result."""
    import cv2

    sources = sorted(Path(__file__).resolve().parents[2].rglob("*.py"))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    versions = {name: metadata.version(name) for name in _LIBRARIES}
    return {
        "data": videos.label,
        "name": videos.name,
        "videos": len(videos),
        "origin": videos.origin,
        "fingerprint": videos.fingerprint,
        "ratings": ratings_digest(folder_of(videos)),
        "code": code,
        "versions": {"python": platform.python_version(), "opencv": cv2.__version__} | versions,
    }


def job_for(
    notebook: Notebook,
    settings: Mapping[str, Any],
    collection: Path,
    about: Mapping[str, Any],
    folder: Path,
) -> Job:
    """A notebook's run into `folder`, on the state of the collection that `provenance` gave."""
    parameters = notebook.parameters(
        {**settings, "collection": str(collection), "out": str(folder)}
    )
    places = folder, cache_folder(), working_folder().resolve(), collection
    return Job(notebook, parameters, *places, about["fingerprint"], about["ratings"])


def prepare(videos: Collection, jobs: int | None, scheduler: str | None = None) -> None:
    """Extract once, in parallel and with progress, what several notebooks would each extract."""
    if videos.mostly("cuboid") and extraction.obtainable(videos, keyframes()):
        extraction.extract(videos, keyframes(), jobs, scheduler)


def _new_folder(out: str | Path | None, name: str) -> Path:
    """`out` if it is free. Otherwise a new folder in it, so that no run overwrites another."""
    out = user_path(out) if out else None
    if out is not None and is_vacant(out):
        out.mkdir(parents=True, exist_ok=True)
        return out.resolve()
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{Path(name).name}"
    for attempt in count(1):
        folder = (out or runs_folder()) / (name if attempt == 1 else f"{name}-{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder.resolve()


def _checked(only: Sequence[str], settings: Mapping[str, Any]) -> list[Notebook]:
    notebooks = find(only)
    check_settings(notebooks, list(settings))
    for notebook in notebooks:
        notebook.parameters(settings)
    return notebooks


def reproduce(
    collection: str | Path = "",
    only: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
) -> tuple[Path, dict[str, Outcome]]:
    """Run all notebooks, or `only` some. Returns the run's folder and each notebook's outcome."""
    settings = settings or {}
    notebooks = _checked(only, settings)
    videos = open_collection(collection)
    about = provenance(videos)
    prepare(videos, jobs)
    folder = _new_folder(out, videos.name)
    work = {one.name: job_for(one, settings, folder_of(videos), about, folder) for one in notebooks}
    about |= {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "seed": int(settings.get("seed", 0)),
        "parameters": {name: job.recorded for name, job in work.items()},
        "sketch": sketch(videos),
    }
    write_json(folder / RUN, about | {"finished": False})
    together = [job for name, job in work.items() if name not in _RUN_ALONE]
    outcomes: dict[str, Outcome] = {}
    for stage in (together, *([work[name]] for name in _RUN_ALONE if name in work)):
        for job, outcome in parallel.each(execute, stage, label="", jobs=jobs):
            outcomes[job.notebook.name] = outcome
            tqdm.write(f"{job.notebook.path.stem}: {outcome}", file=sys.stderr)
    outcomes, table = {name: outcomes[name] for name in work}, None
    try:
        table = run_verdicts(folder, about)
    except Exception as error:  # a rule that breaks fails the run, but the report is still of use
        outcomes["verdicts"] = Outcome("failed", f"{type(error).__name__}: {error}", 0)
        tqdm.write(f"verdicts: {outcomes['verdicts']}", file=sys.stderr)
    about |= {"finished": True, "outcomes": {name: asdict(one) for name, one in outcomes.items()}}
    write_json(folder / RUN, about)
    write_report(folder, about, table)
    return folder, outcomes


def reproduce_several(
    collections: Sequence[str | Path],
    only: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
) -> tuple[Path, dict[str, Outcome]]:
    """Run `reproduce` on each collection, into `runs/NAME` of one folder, and collate them there.

    Returns that folder, and the outcomes by "collection/notebook".
    """
    settings = settings or {}
    _checked(only, settings)
    names = distinct_names([open_collection(one).name for one in collections])
    folder, whole = _new_folder(out, "collated"), []
    outcomes: dict[str, Outcome] = {}
    for name, collection in zip(names, collections, strict=True):
        tqdm.write(f"Running on {name}", file=sys.stderr)
        run, found = reproduce(collection, only, settings, folder / "runs" / name, jobs)
        outcomes |= {f"{name}/{notebook}": outcome for notebook, outcome in found.items()}
        whole += [run] * ("verdicts" not in found or found["verdicts"].status != "failed")
    if whole:
        collate(whole, folder, venue=settings.get("venue", "acm"))
    return folder, outcomes
