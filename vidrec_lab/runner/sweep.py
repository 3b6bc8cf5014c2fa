"""One notebook over a grid of settings, joined into one table and one plot."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from vidrec_lab import parallel
from vidrec_lab.cache import digest
from vidrec_lab.collection import Collection
from vidrec_lab.errors import InputError
from vidrec_lab.files import write_json
from vidrec_lab.lab import open_collection
from vidrec_lab.paths import runs_folder
from vidrec_lab.ratings import answers
from vidrec_lab.report import export
from vidrec_lab.report.captions import caption
from vidrec_lab.report.record import RECORD, Record
from vidrec_lab.report.sweep import plot_sweep
from vidrec_lab.runner.execute import Job, Outcome, execute
from vidrec_lab.runner.notebooks import check_settings, find
from vidrec_lab.runner.reproduce import job_for, prepare, provenance, without_paths

MAX_POINTS = 10_000
_OUTCOME = "outcome.json"


def _run_point(job: Job) -> Outcome:
    outcome = execute(job)
    write_json(job.folder / _OUTCOME, asdict(outcome) | {"set": without_paths(job.parameters)})
    return outcome


def _outcome(job: Job) -> Outcome | None:
    if not (job.folder / _OUTCOME).exists():
        return None
    stored = json.loads((job.folder / _OUTCOME).read_text(encoding="utf-8"))
    return Outcome(stored["status"], stored["reason"], stored["seconds"])


def _point(job: Job, names: Sequence[str]) -> dict[str, Any]:
    values = {name: job.parameters[name] for name in names}
    return {k: json.dumps(v) if isinstance(v, list) else v for k, v in values.items()}


def sweep(
    name: str,
    grid: Mapping[str, Sequence[Any]],
    collection: str | Path = "",
    settings: Mapping[str, Any] | None = None,
    out: Path | None = None,
    table: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> tuple[Path, pd.DataFrame]:
    """Run each point that has not run yet. Returns the folder, and each point's outcome."""
    (notebook,), settings = find([name]), dict(settings or {})
    check_settings([notebook], [*grid, *settings])
    if "out" not in notebook.defaults:
        raise InputError(f"{notebook.path.name} needs a parameter `out` to pass to vl.Lab")
    if both := set(grid) & set(settings):
        raise InputError(f"{both.pop()} is given with both --grid and --set")
    if not 0 < (size := prod(map(len, grid.values()))) <= MAX_POINTS:
        raise InputError(f"a grid must have from 1 to {MAX_POINTS:,} points, not {size:,}")
    points = [settings | dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    typed = [without_paths(notebook.parameters(point)) for point in points]
    videos = open_collection(collection)
    folder = (out or runs_folder() / f"sweep-{notebook.name}-{Path(videos.name).name}").resolve()
    about = provenance(videos)
    # A point's folder is named by all that its results depend on, so a finished one is current.
    rated = answers(videos.folder).to_csv(index=False) if videos.folder else ""
    inputs = digest(about, notebook.path.read_text(encoding="utf-8"), rated)
    homes = {folder / "points" / digest(inputs, point)[:12]: point for point in typed}
    work = [job_for(notebook, point, videos, home) for home, point in homes.items()]
    waiting = [job for job in work if not (was := _outcome(job)) or was.status == "failed"]
    tqdm.write(f"{len(work) - len(waiting)} of {len(work)} points are done", file=sys.stderr)
    prepare(videos, jobs, scheduler)
    for job, outcome in parallel.each(
        _run_point, waiting, label="", jobs=jobs, scheduler=scheduler
    ):
        where = ", ".join(f"{k}={v}" for k, v in _point(job, list(grid)).items())
        tqdm.write(f"{where}: {outcome}", file=sys.stderr)
    outcomes = pd.DataFrame(
        _point(job, list(grid)) | vars(_outcome(job)) | {"folder": f"points/{job.folder.name}"}
        for job in work
    )
    export.write_csv(outcomes, folder / "points.csv")
    write_json(folder / "run.json", about | {"notebook": notebook.name, "points": typed})
    finished = [job for job, s in zip(work, outcomes["status"], strict=True) if s != "failed"]
    _join(finished, list(grid), table, videos, folder)
    return folder, outcomes


def _join(
    work: list[Job], names: list[str], table: str | None, videos: Collection, folder: Path
) -> None:
    for stale in ("csv", "pdf", "svg", "png"):
        (folder / f"sweep.{stale}").unlink(missing_ok=True)
    found = [
        (job, Record.load(record.parent).read_tables(record.parent))
        for job in work
        for record in job.folder.glob(f"*/{RECORD}")
    ]
    tables = {name: rows for _, tables in reversed(found) for name, rows in tables.items()}
    if not tables:
        return
    if table is not None and table not in tables:
        raise InputError(f"the notebook wrote no table {table!r}; it has {', '.join(tables)}")
    measured = (name for name, rows in tables.items() if {"metric", "mean"} <= set(rows))
    table = table or next(measured, next(iter(tables)))
    # A setting may share its name with a column, and not its values: `content=auto`, for one.
    columns = {name: f"set_{name}" if name in tables[table] else name for name in names}
    joined = pd.concat(
        [
            pd.DataFrame(_point(job, names), rows[table].index)
            .rename(columns=columns)
            .join(rows[table])
            for job, rows in found
            if table in rows
        ],
        ignore_index=True,
    )
    figure = plot_sweep(joined, list(columns.values()))
    venue = work[0].parameters.get("venue", "acm")
    export.save_figure(figure, folder / "sweep", joined, caption(videos.label, joined), venue)
