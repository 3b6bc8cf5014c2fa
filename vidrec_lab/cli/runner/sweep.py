"""One notebook over a grid of settings, joined into one table and one plot."""

import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from vidrec_lab.cli.runner.execute import Job, Outcome, execute
from vidrec_lab.cli.runner.notebooks import Notebook, check_settings, find
from vidrec_lab.cli.runner.reproduce import folder_of, job_for, prepare, provenance
from vidrec_lab.report import modules
from vidrec_lab.report.collate import MAIN_TABLE
from vidrec_lab.report.lab import open_collection
from vidrec_lab.report.record import FORMATS, RUN, cells, records, stacked, write_csv
from vidrec_lab.report.session import settings_among
from vidrec_lab.report.sweep import save_sweep
from vidrec_lab.support import parallel
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import delivered, distinct_names, set_aside, write_json
from vidrec_lab.support.paths import runs_folder, user_path

MAX_POINTS = 10_000
_SUMMARY = (RUN, "points.csv", "seeds.csv", *(f"sweep.{end}" for end in FORMATS))
_OUTCOME = "outcome.json"


class _Point(NamedTuple):
    job: Job
    values: dict[str, Any]  # the data set, if there are several, and each setting of the grid


def _run_point(point: _Point) -> Outcome:
    job = point.job
    shutil.rmtree(job.folder, ignore_errors=True)  # an earlier try's tables must not pass for these
    outcome, _ = execute(job)
    write_json(job.folder / _OUTCOME, asdict(outcome) | {"set": job.recorded})
    return outcome


def _outcome(job: Job) -> Outcome:
    stored = json.loads((job.folder / _OUTCOME).read_text(encoding="utf-8"))
    return Outcome(stored["status"], stored["reason"], stored["seconds"])


def _is_done(job: Job) -> bool:
    """Whether the point has run without failing, with the user's modules as they are now."""
    if not (job.folder / _OUTCOME).exists() or _outcome(job).status == "failed":
        return False
    used = (record.modules for record in records(job.folder))
    return all(modules.unchanged(files, job.module_folders) for files in used)


def _grid_points(
    notebook: Notebook, grid: Mapping[str, Sequence[Any]], settings: Mapping[str, Any], sets: int
) -> list[dict[str, Any]]:
    check_settings([notebook], [*grid, *settings])
    if "out" not in notebook.defaults:
        raise InputError(f"{notebook.path.name} needs a parameter `out` to pass to vl.Lab")
    if both := set(grid) & set(settings):
        raise InputError(f"{both.pop()} is given with both --grid and --set")
    if not 0 < (size := sets * prod(map(len, grid.values()))) <= MAX_POINTS:
        raise InputError(f"a grid must have from 1 to {MAX_POINTS:,} points, not {size:,}")
    points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return [settings_among(notebook.parameters({**settings, **point})) for point in points]


def sweep(
    name: str,
    grid: Mapping[str, Sequence[Any]],
    collection: str | Path | Sequence[str | Path] = "",
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    table: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> tuple[Path, pd.DataFrame]:
    """Run a notebook at each point of a grid, on one collection or on several.

    A point that is done is not run again, unless its data or code has changed or `force` is set.
    Returns the sweep's folder, and each point's outcome.
    """
    (notebook,) = find([name])
    given = [collection] if isinstance(collection, str | Path) else collection or [""]
    typed = _grid_points(notebook, grid, settings or {}, len(given))
    opened = list({(videos := open_collection(one)).folder: videos for one in given}.values())
    names, abouts = distinct_names(videos.name for videos in opened), list(map(provenance, opened))
    default = runs_folder() / f"sweep-{notebook.name}-{'+'.join(names)[:100]}"
    folder, source = (
        (user_path(out) if out else default).resolve(),
        notebook.path.read_text("utf-8"),
    )
    points: dict[Path, _Point] = {}
    for data, videos, about in zip(names, opened, abouts, strict=True):
        for point in typed:
            # A point's folder is named by what its results depend on, so a finished one is current.
            home = folder / "points" / digest(about, source, point)[:12]
            job = job_for(notebook, point, folder_of(videos), about, home)
            values = {"data": data} if len(opened) > 1 else {}
            points[home] = _Point(job, values | cells(job.recorded, grid))
    recorded = [job.recorded for job, _ in points.values()]
    about = abouts[0] if len(abouts) == 1 else {"collections": abouts}
    about = about | {"notebook": notebook.name, "table": table, "points": recorded}
    if (folder / RUN).exists() and (
        earlier := json.loads((folder / RUN).read_text("utf-8"))
    ) != about:
        if "points" not in earlier:
            raise InputError(f"{folder} holds a run of `reproduce`; choose another folder")
        set_aside(folder, (folder / name for name in _SUMMARY))
    waiting = [point for point in points.values() if force or not _is_done(point.job)]
    print(f"{len(points) - len(waiting)} of {len(points)} points are done", file=sys.stderr)
    for videos in opened:
        prepare(videos, jobs, scheduler)
    for done, outcome in parallel.each(
        _run_point, waiting, label="", jobs=jobs, scheduler=scheduler
    ):
        where = ", ".join(f"{k}={v}" for k, v in done.values.items())
        print(f"{where}: {outcome}", file=sys.stderr)
    outcomes = pd.DataFrame(
        values | asdict(_outcome(job)) | {"folder": f"points/{job.folder.name}"}
        for job, values in points.values()
    )
    finished = [one for one in points.values() if _outcome(one.job).status != "failed"]
    with delivered(folder, "sweep") as made:
        write_csv(outcomes, made / "points.csv")
        write_json(made / RUN, about)
        if joined := _join(finished, table):
            labels = "; ".join(videos.label for videos in opened)
            save_sweep(*joined, labels, made, typed[0].get("venue", "acm"))
    return folder, outcomes


def _join(points: list[_Point], table: str | None) -> tuple[pd.DataFrame, list[str]] | None:
    """One table of each point, joined; and its columns that say which point a row is from."""
    found = [(values, record) for job, values in points for record in records(job.folder)]
    holders = {name: record for _, record in found for name in record.results}
    if not holders:
        return None
    if table is not None and table not in holders:
        raise InputError(f"the notebook wrote no table {table!r}; it has {', '.join(holders)}")
    measured = (name for name, one in holders.items() if {"metric", "mean"} <= set(one.read(name)))
    table = table or next(name for name in (MAIN_TABLE, *measured, *holders) if name in holders)
    rows = stacked([(at, record.read(table)) for at, record in found if table in record.results])
    return rows, list(rows.columns[: len(points[0].values)])
