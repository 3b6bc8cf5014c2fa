"""Run the notebooks on a collection, into a folder of their own."""

import hashlib
import platform
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib import metadata
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import joblib

from vidrec_lab.cli.runner.execute import Job, Outcome, execute, ratings_digest
from vidrec_lab.cli.runner.notebooks import Notebook, check_settings, find
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import extraction
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.report.collate import collate, run_verdicts
from vidrec_lab.report.joined import complete_figures
from vidrec_lab.report.lab import identity, open_collection
from vidrec_lab.report.page import write_report
from vidrec_lab.report.record import RUN, Record, in_words
from vidrec_lab.support.files import distinct_names, is_vacant, numbered, write_json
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
    return identity(videos) | {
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
    for offer in numbered(f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{Path(name).name}"):
        with suppress(FileExistsError):
            (folder := (out or runs_folder()) / offer).mkdir(parents=True)
            break
    return folder.resolve()


def _checked(only: Sequence[str], settings: Mapping[str, Any]) -> list[Notebook]:
    notebooks = find(only)
    check_settings(notebooks, list(settings))
    for notebook in notebooks:
        for variant in notebook.parameters(settings).get("variants", ()):
            check_settings([notebook], list(variant))
    return notebooks


def _has_done(record: Record, name: str, value: Any) -> bool:
    """Whether a run had this setting, or came to it by itself, as `judgments="auto"` does."""
    columns = (
        record.read(one)[name] for one, result in record.results.items() if name in result.text
    )
    return record.settings.get(name) == value or any(list(c.unique()) == [value] for c in columns)


def _with_variants(job: Job, given: Mapping[str, Any]) -> dict[str, Outcome]:
    """Run a notebook, and then each of its `variants` that adds something to that run.

    A variant is left out if it would change one of the settings that the user has `given`.
    """
    outcomes = {}

    def run(one: Job) -> Record | None:
        name = f"{one.notebook.name}, {one.variant}".removesuffix(", ")
        outcomes[name], record = execute(one)
        print(
            f"{one.notebook.path.stem}{name.removeprefix(one.notebook.name)}: {outcomes[name]}\n",
            end="",
            file=sys.stderr,
        )
        return record if outcomes[name].status == "done" else None

    if main := run(job):
        for variant in job.parameters.get("variants", ()):
            if not variant.keys() & given and not all(
                _has_done(main, *one) for one in variant.items()
            ):
                run(
                    replace(
                        job, parameters=job.parameters | variant, variant=in_words(variant, variant)
                    )
                )
    return outcomes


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
    }
    write_json(folder / RUN, about | {"finished": False})
    together = [job for name, job in work.items() if name not in _RUN_ALONE]
    outcomes: dict[str, Outcome] = {}
    # The work is done in kernels, so a thread is enough to look after each.
    with ThreadPool(jobs or joblib.cpu_count()) as pool:
        for stage in (together, *([work[name]] for name in _RUN_ALONE if name in work)):
            for found in pool.map(lambda job: _with_variants(job, settings), stage, chunksize=1):
                outcomes |= found
    order = [*work, *outcomes]
    outcomes, table = {name: outcomes[name] for name in order}, None
    try:
        table = run_verdicts(folder, about)
    except Exception as error:  # a rule that breaks fails the run, but the report is still of use
        outcomes["verdicts"] = Outcome("failed", f"{type(error).__name__}: {error}", 0)
        print(f"verdicts: {outcomes['verdicts']}", file=sys.stderr)
    about |= {"finished": True, "outcomes": {name: asdict(one) for name, one in outcomes.items()}}
    write_json(folder / RUN, about)
    complete_figures(folder, settings.get("venue", "acm"))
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
        print(f"Running on {name}", file=sys.stderr)
        run, found = reproduce(collection, only, settings, folder / "runs" / name, jobs)
        outcomes |= {f"{name}/{notebook}": outcome for notebook, outcome in found.items()}
        whole += [run] * ("verdicts" not in found or found["verdicts"].status != "failed")
    if whole:
        collate(whole, folder, venue=settings.get("venue", "acm"))
    return folder, outcomes
