"""Join runs on several data sets into one folder that can be published as it is."""

import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from vidrec_lab.evaluation.claims import overall
from vidrec_lab.evaluation.claims.rules import MissingTable, Verdict
from vidrec_lab.evaluation.claims.verdicts import CLAIMS
from vidrec_lab.report import export, latex, page
from vidrec_lab.report.families import families
from vidrec_lab.report.joined import Joined
from vidrec_lab.report.record import DRAWN, RUN, Record, distinct_names, records, run_verdicts
from vidrec_lab.report.scores import Methods
from vidrec_lab.support import parallel
from vidrec_lab.support.errors import DataWarning, InputError
from vidrec_lab.support.files import write_json, write_text
from vidrec_lab.support.paths import user_path

SETS, JOINED, WRITTEN = "sets", "joined", "collated.json"
MAIN_TABLE = "method_comparison/all_methods"
# The first two show videos' frames and titles. The verdicts are made anew.
_LEFT_OUT = ("quickstart", "explore", "verdicts")


@dataclass(frozen=True)
class _Run:
    folder: Path
    about: dict[str, Any]
    records: dict[str, Record]  # of the notebooks whose results may be published

    def has(self, result: str) -> bool:
        """Whether the run has the result "notebook/name", and it names no videos by title."""
        notebook, _, name = result.partition("/")
        tables = self.records[notebook].tables if notebook in self.records else {}
        return name in tables and "title" not in tables[name]

    @property
    def results(self) -> list[str]:
        held = (f"{name}/{table}" for name, one in self.records.items() for table in one.tables)
        return list(filter(self.has, held))


def _open(folder: Path) -> _Run:
    if not (folder / RUN).is_file():
        raise InputError(f"{folder} has no {RUN}; give the folder of a run that `reproduce` made")
    try:
        about = json.loads((folder / RUN).read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{folder / RUN} is damaged: {error}") from error
    if "sketch" not in about:
        raise InputError(f"{folder} is a sweep, or a run of an earlier version; run `reproduce`")
    if not about["finished"]:
        raise InputError(f"the run in {folder} did not finish; run `reproduce` again")
    for name, outcome in about["outcomes"].items():
        if outcome["status"] == "failed":
            message = f"{name} failed in {folder}, so its results are left out"
            warnings.warn(message, DataWarning, stacklevel=2)
    usable = {
        name: record
        for name, record in records(folder).items()
        if name not in _LEFT_OUT
        and not record.failed
        and record.fingerprint == about["fingerprint"]
    }
    return _Run(folder, about, usable)


def _verdicts(
    runs: Mapping[str, _Run], family: Mapping[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each claim and run, and a row for each claim."""
    tables = []
    for name, run in runs.items():
        try:
            tables.append(run_verdicts(run.folder, run.about).assign(run=name, family=family[name]))
        except MissingTable as error:
            raise InputError(f"in {run.folder}, {error}") from error
        except (KeyError, AttributeError) as error:
            cause = f"a table in {run.folder} lacks a column that today's rules read ({error})"
            raise InputError(f"{cause}; run `reproduce` again") from error
    rows = pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
    joined = overall.overall(rows.assign(data=rows["run"]))
    by_claim = joined.set_index("claim")
    rows.insert(5, "overall", rows["claim"].map(by_claim["verdict"]))
    rows.insert(6, "overall_grade", rows["claim"].map(by_claim["grade"]))
    return rows, joined


def _copy(run: _Run, deciding: Sequence[str], target: Path) -> None:
    """A run's record, its tables, and the figures that decide its verdicts."""
    write_json(target / RUN, run.about)
    for notebook, record in run.records.items():
        names = [name for name in record.tables if run.has(f"{notebook}/{name}")]
        kept = replace(record, tables={name: record.tables[name] for name in names})
        kept.save(target / notebook)
        for name in names:
            suffixes = ["csv", DRAWN, *(["pdf", "png"] * (f"{notebook}/{name}" in deciding))]
            for file in filter(
                Path.exists, (run.folder / notebook / f"{name}.{s}" for s in suffixes)
            ):
                content = page.small_png(file) if file.suffix == ".png" else file.read_bytes()
                (target / notebook / file.name).write_bytes(content)


def _join_results(
    runs: Mapping[str, _Run], rows: pd.DataFrame, joined: Joined
) -> dict[str, list[str]]:
    """Join the main table, the results that decide verdicts, and those of users' own notebooks."""
    theirs = {claim.notebook for claim in CLAIMS} | {"rate"}
    own = (one for run in runs.values() for one in run.results if one.split("/")[0] not in theirs)
    written = {}
    deciding = [result for result in rows["evidence"].unique() if result not in ("", MAIN_TABLE)]
    wanted = dict.fromkeys([MAIN_TABLE, *own, *deciding])
    for result in parallel.progress(wanted, label="Joining results"):
        notebook, _, name = result.partition("/")
        sources = {
            data: (run.folder / notebook, run.records[notebook])
            for data, run in runs.items()
            if run.has(result) and len(run.records[notebook].read(run.folder / notebook, name))
        }
        written[result] = joined.add(name, sources, result in deciding) if sources else []
    if joined.methods and not joined.chose:
        raise InputError(f"no result holds all of the methods {', '.join(joined.methods)}")
    return written


def _claims(
    rows: pd.DataFrame,
    joined: pd.DataFrame,
    runs: Mapping[str, _Run],
    written: Mapping[str, list[str]],
) -> list[dict[str, Any]]:
    """Each claim for a page: its overall verdict, and each run's with a link to its evidence."""

    def linked(row: dict[str, Any]) -> dict[str, Any]:
        if not (run := runs[row["run"]]).has(row["evidence"]):
            return row
        notebook, _, name = row["evidence"].partition("/")
        record = run.records[notebook]
        file = f"{SETS}/{row['run']}/{row['evidence']}.{'png' if name in record.figures else 'csv'}"
        return row | {"link": quote(file), "title": record.title(name)}

    claims = []
    for one in joined.to_dict("records"):
        some = list(map(linked, rows[rows["claim"] == one["claim"]].to_dict("records")))
        anchors = {f"{JOINED}/{name}" for row in some for name in written.get(row["evidence"], ())}
        tested = [row for row in some if row["verdict"] not in page.UNTESTED]
        untested = [row for row in some if row["verdict"] == Verdict.NOT_TESTABLE]
        claims.append(some[0] | one | {"tested": tested, "untested": untested, "joined": anchors})
    return claims


def _deliver(made: Path, target: Path) -> None:
    """Move the files into `target`. Of those that were there, only an earlier collation's go."""
    files = sorted(path.relative_to(made).as_posix() for path in made.rglob("*") if path.is_file())
    earlier = (
        json.loads((target / WRITTEN).read_text("utf-8")) if (target / WRITTEN).exists() else []
    )
    for file in files:
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(made / file, target / file)
    for file in set(earlier) - set(files):
        path = (target / file).resolve()
        if any(path.is_relative_to((target / ours).resolve()) for ours in (SETS, JOINED)):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs(path.parent)
    write_json(target / WRITTEN, files)


def collate(
    runs: Sequence[str | Path], to: str | Path, methods: Methods = None, venue: str = "acm"
) -> Path:
    """Join the runs of `reproduce` on several data sets, and give each claim an overall verdict.

    The folder `to` gets the verdicts as CSV, Markdown and HTML, tables and figures that set the
    data sets side by side, a LaTeX skeleton, and each run's tables. It needs no other file, and
    holds no frame of a video and no executed notebook. Other files in `to` are left alone.

    Args:
        runs: The runs' folders.
        methods: The methods to show, in order, in each result that has them all. A dictionary
            also renames them.
        venue: "acm" or "ieee".

    Example:
        collate(["results/runs/films", "results/runs/microlens"], to="paper")
    """
    export.check_venue(venue)
    target = user_path(to)
    given = [runs] if isinstance(runs, str | Path) else runs
    if not (found := list(map(_open, dict.fromkeys(user_path(one).resolve() for one in given)))):
        raise InputError("there is no run to collate")
    if (target / RUN).exists():
        raise InputError(f"{target} is a run's own folder; choose another")
    sets = [run.about["name"] for run in found]
    names = (
        name if sets.count(name) == 1 else run.folder.name
        for name, run in zip(sets, found, strict=True)
    )
    named = dict(zip(distinct_names(names), found, strict=True))
    family = families({name: run.about for name, run in named.items()})
    rows, by_claim = _verdicts(named, family)
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch)
        for name, run in named.items():
            _copy(run, list(rows.loc[rows["run"] == name, "evidence"]), made / SETS / name)
        labels = {
            name: run.about["data"]
            if name == run.about["name"]
            else f"{name}, which is {run.about['data']}"
            for name, run in named.items()
        }
        joined = Joined(made / JOINED, labels, venue, methods)
        joined.verdicts(rows, by_claim)
        written = _join_results(named, rows, joined)
        export.write_csv(rows, made / "verdicts.csv")
        write_text(made / "skeleton.tex", latex.skeleton(JOINED, list(joined.record.tables)))
        context = {
            "sets": {name: run.about for name, run in named.items()},
            "folder": SETS,
            "families": family,
            "claims": _claims(rows, by_claim, named, written),
            "summary": page.summary(by_claim["verdict"]),
            "rule": overall.RULE,
            "registration": page.registration(rows),
            "results": page.shown_results(made / JOINED, joined.record, {}, embed=False),
        }
        for file, template in {
            "report.html": "collated.html",
            "verdicts.md": "verdicts.md",
        }.items():
            write_text(made / file, page.TEMPLATES.get_template(template).render(context))
        _deliver(made, target)
    return target
