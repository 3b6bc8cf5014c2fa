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

import cv2
import joblib
import pandas as pd

from vidrec_lab.cli.runner.execute import Job, Outcome, execute, ratings_digest
from vidrec_lab.cli.runner.notebooks import check_settings, find
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import extraction
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.report.collate import collate, run_verdicts
from vidrec_lab.report.joined import complete_figures
from vidrec_lab.report.lab import identity, open_collection
from vidrec_lab.report.page import write_report
from vidrec_lab.report.record import RUN, Record, in_words
from vidrec_lab.support.files import distinct_names, is_vacant, numbered, write_json
from vidrec_lab.support.paths import runs_folder, user_path

# The first two time their work, and the last reads what all the others found.
_RUN_ALONE = ("social_updates", "efficiency", "verdicts")
_LONGEST = "baselines"  # It starts first, or it would end with the other cores idle.
_LIBRARIES = ("vidrec-lab", "av", "numba", "numpy", "pandas", "pot", "scikit-learn", "scipy")


def prepare(videos: Collection, jobs: int | None, scheduler: str | None = None) -> dict[str, Any]:
    """Extract once what each notebook would. Returns the state of the data and the code."""
    if videos.mostly("cuboid") and extraction.obtainable(videos, keyframes()):
        extraction.extract(videos, keyframes(), jobs, scheduler)
    sources = sorted(Path(__file__).resolve().parents[2].rglob("*.py"))
    versions = {name: metadata.version(name) for name in _LIBRARIES}
    return identity(videos) | {
        "ratings": ratings_digest(str(videos.folder)),
        "code": hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16],
        "versions": {"python": platform.python_version(), "opencv": cv2.__version__} | versions,
    }


def _new_folder(out: str | Path | None, name: str) -> Path:
    """`out` if it is free. Otherwise a new folder in it, so that no run overwrites another."""
    parent = (user_path(out) if out else runs_folder()).resolve()
    if out and is_vacant(parent):
        return parent
    for offer in numbered(f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{Path(name).name}"):
        with suppress(FileExistsError):
            (parent / offer).mkdir(parents=True)
            break
    return parent / offer


def _has_done(record: Record, name: str, value: Any) -> bool:
    """Whether a run had this setting, or came to it by itself, as `judgments="auto"` does."""
    columns = (record.read(n)[name] for n, result in record.results.items() if name in result.text)
    return record.settings.get(name) == value or any(list(c.unique()) == [value] for c in columns)


def _with_variants(job: Job) -> dict[str, Outcome]:
    """Run a notebook, and then each of its `variants` that adds to it and keeps its settings."""
    outcome, main = execute(job)
    outcomes = {job.notebook.name: outcome}
    for one in job.parameters.get("variants", ()) if outcome.status == "done" else ():
        if (
            main
            and not one.keys() & job.settings
            and not all(_has_done(main, *s) for s in one.items())
        ):
            variant = replace(job, settings=job.settings | one, variant=in_words(one, one))
            outcomes[f"{job.notebook.name}, {variant.variant}"], _ = execute(variant)
    return outcomes


def reproduce(
    collection: str | Path = "",
    only: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
) -> tuple[Path, dict[str, Outcome]]:
    """Run all notebooks, or `only` some. Returns the run's folder and each notebook's outcome."""
    check_settings(notebooks := find(only), settings := dict(settings or {}))
    about = prepare(videos := open_collection(collection), jobs)
    folder, data = _new_folder(out, videos.name), str(videos.folder)
    work = {one.name: Job(one, settings, data, about, folder) for one in notebooks}
    about |= {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "seed": int(settings.get("seed", 0)),
        "parameters": {name: job.recorded for name, job in work.items()},
    }
    write_json(folder / RUN, about | {"finished": False})
    together = [job for name, job in work.items() if name not in _RUN_ALONE]
    together.sort(key=lambda job: job.notebook.name != _LONGEST)
    ended, table = dict[str, dict[str, Outcome]](), pd.DataFrame()
    with ThreadPool(jobs or joblib.cpu_count()) as pool:  # Each thread only waits for a kernel.
        for stage in (together, *([work[name]] for name in _RUN_ALONE if name in work)):
            names = (job.notebook.name for job in stage)
            ended.update(zip(names, pool.imap(_with_variants, stage), strict=True))
    outcomes = {name: one for notebook in work for name, one in ended[notebook].items()}
    try:
        table = run_verdicts(folder, about)
    except Exception as error:  # a rule that breaks fails the run, but the report is still of use
        outcomes["verdicts"] = Outcome("failed", f"{type(error).__name__}: {error}", 0)
        print(f"verdicts: {outcomes['verdicts'].reason}", file=sys.stderr)
    about |= {"finished": True, "outcomes": {name: asdict(one) for name, one in outcomes.items()}}
    write_json(folder / RUN, about)
    complete_figures(folder, settings.get("venue", "acm"))
    write_report(folder, about, table)
    return folder, outcomes


def reproduce_several(
    collections: Sequence[str], out: str | Path | None, **choices: Any
) -> tuple[Path, dict[str, Outcome]]:
    """Run `reproduce` on each collection, into `runs/NAME` of one folder, and collate them."""
    names = distinct_names([open_collection(one).name for one in collections])
    folder, outcomes = _new_folder(out, "collated"), dict[str, Outcome]()
    runs = [folder / "runs" / name for name in names]
    for run, collection in zip(runs, collections, strict=True):
        _, found = reproduce(collection, out=run, **choices)
        outcomes |= {f"{run.name}/{notebook}": outcome for notebook, outcome in found.items()}
    return collate(runs, folder, venue=choices["settings"].get("venue", "acm")), outcomes
