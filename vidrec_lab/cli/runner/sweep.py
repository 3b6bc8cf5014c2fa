"""One notebook over a grid of settings, joined into one table and one plot."""

import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import pandas as pd

from vidrec_lab.cli.runner.execute import Job, execute
from vidrec_lab.cli.runner.notebooks import check_settings, find
from vidrec_lab.cli.runner.reproduce import prepare
from vidrec_lab.report.collate import MAIN_TABLE
from vidrec_lab.report.lab import open_collection
from vidrec_lab.report.record import FORMATS, RUN, cells, records, stacked, write_csv
from vidrec_lab.report.sweep import save_sweep
from vidrec_lab.support import files, parallel
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import runs_folder, user_path

MAX_POINTS = 10_000
_SUMMARY = (RUN, "points.csv", "seeds.csv", *(f"sweep.{end}" for end in FORMATS))


def _run_point(job: Job) -> None:
    shutil.rmtree(job.folder, ignore_errors=True)  # an earlier try's tables must not pass for these
    files.write_json(job.folder / "outcome.json", asdict(execute(job)[0]))


def _outcome(job: Job) -> dict[str, Any]:
    path = job.folder / "outcome.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {"status": "failed"}


def _own_code(job: Job) -> list[str]:
    """Digests of the notebook, and of every module of the user's that it could import."""
    folders = dict.fromkeys(map(Path, job.module_folders))
    packages = (init.parent for folder in folders for init in folder.glob("*/__init__.py"))
    loose = (file for folder in folders for at in ("*.py", "*/*.py") for file in folder.glob(at))
    found = {job.notebook.path, *loose, *(file for one in packages for file in one.rglob("*.py"))}
    return [files.file_digest(path) for path in sorted(found) if path.is_file()]


def sweep(
    name: str,
    grid: Mapping[str, Sequence[Any]],
    collections: Sequence[str | Path] = (),
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    table: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> tuple[Path, pd.DataFrame]:
    """Run a notebook at each point of a grid that is not done. Returns its folder and outcomes."""
    (notebook,), settings, collections = find([name]), dict(settings or {}), collections or [""]
    if "out" not in notebook.defaults:
        raise InputError(f"{notebook.path.name} needs a parameter `out` to pass to vl.Lab")
    if both := set(grid) & set(settings):
        raise InputError(f"{both.pop()} is given with both --grid and --set")
    if not 0 < (size := len(collections) * prod(map(len, grid.values()))) <= MAX_POINTS:
        raise InputError(f"a grid must have from 1 to {MAX_POINTS:,} points, not {size:,}")
    chosen = [settings | dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    for point in chosen:
        check_settings([notebook], point)
    opened = list(map(open_collection, collections))
    names = files.distinct_names(videos.name for videos in opened)
    usual = runs_folder() / f"sweep-{notebook.name}-{'+'.join(names)[:100]}"
    folder = (user_path(out) if out else usual).resolve()
    points: dict[Path, tuple[Job, dict[str, Any]]] = {}
    states = [prepare(videos, jobs, scheduler) for videos in opened]
    for data, videos, state in zip(names, opened, states, strict=True):
        start = Job(notebook, {}, str(videos.folder), state, folder)
        code, columns = _own_code(start), {"data": data} if len(opened) > 1 else {}
        for point in chosen:
            # A point's folder is named by what its results depend on, so a finished one is current.
            home = folder / "points" / digest(state, code, notebook.parameters(point))[:12]
            job = replace(start, settings=point, folder=home)
            points[home] = job, columns | cells(job.recorded, grid)
    recorded = {home.name: job.recorded for home, (job, _) in points.items()}
    about = {"notebook": notebook.name, "table": table, "collections": states, "points": recorded}
    if (folder / RUN).exists() and (earlier := json.loads((folder / RUN).read_bytes())) != about:
        if "points" not in earlier:
            raise InputError(f"{folder} holds a run of `reproduce`; choose another folder")
        files.set_aside(folder, (folder / file for file in _SUMMARY))
    waiting = [job for job, _ in points.values() if force or _outcome(job)["status"] == "failed"]
    print(f"{len(points) - len(waiting)} of {len(points)} points are done", file=sys.stderr)
    list(parallel.each(_run_point, waiting, label="Points", jobs=jobs, scheduler=scheduler))
    rows = (
        at | _outcome(job) | {"folder": f"points/{job.folder.name}"} for job, at in points.values()
    )
    with files.delivered(folder, "sweep") as made:
        write_csv(outcomes := pd.DataFrame(rows), made / "points.csv")
        files.write_json(made / RUN, about)
        if joined := _join([(at, job.folder) for job, at in points.values()], table):
            labels = "; ".join(videos.label for videos in opened)
            save_sweep(*joined, labels, made, settings.get("venue", "acm"))
    return folder, outcomes


def _join(
    points: list[tuple[dict[str, Any], Path]], table: str | None
) -> tuple[pd.DataFrame, list[str]] | None:
    """One table of each point, joined; and its columns that say which point a row is from."""
    found = [
        (at, record) for at, folder in points for record in records(folder) if not record.failed
    ]
    if not (holders := {name: record for _, record in found for name in record.results}):
        return None
    if table is not None and table not in holders:
        raise InputError(f"the notebook wrote no table {table!r}; it has {', '.join(holders)}")
    measured = (name for name, one in holders.items() if {"metric", "mean"} <= set(one.read(name)))
    table = table or next(name for name in (MAIN_TABLE, *measured, *holders) if name in holders)
    rows = stacked([(at, record.read(table)) for at, record in found if table in record.results])
    return rows, list(rows.columns[: len(points[0][0])])
