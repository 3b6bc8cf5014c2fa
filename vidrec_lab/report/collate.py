"""Join runs on several data sets into one folder that can be published as it is."""

import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from vidrec_lab.evaluation.claims import MissingTable, overall, verdict_rows
from vidrec_lab.experiments.support import NEEDS
from vidrec_lab.report import export, joined, latex, page, record, scores
from vidrec_lab.report.joined import Part
from vidrec_lab.report.record import FIGURES, RUN, Record, cells, differing, write_csv
from vidrec_lab.report.scores import Methods
from vidrec_lab.support.errors import DataWarning, InputError
from vidrec_lab.support.files import delivered, distinct_names, write_json, write_text
from vidrec_lab.support.paths import user_path

JOINED, MAIN_TABLE = "joined", "all_methods"
# The first three show videos' frames and titles, or raters' names. The verdicts are made anew.
_LEFT_OUT = ("quickstart", "explore", "rate", "verdicts")


class _Run(NamedTuple):
    folder: Path
    about: dict[str, Any]
    records: list[Record]  # of the notebooks whose results may be published

    @property
    def said(self) -> dict[str, list[str]]:
        return {one.folder.name: list(one.said) for one in self.records}


def _open(folder: Path) -> list[_Run]:
    """The runs in a folder, one for each collection. Plain papermill leaves no `run.json`."""
    about = json.loads((folder / RUN).read_text("utf-8")) if (folder / RUN).is_file() else {}
    if not about.get("finished", True):
        raise InputError(f"the run in {folder} did not finish; run `reproduce` again")
    runs: dict[str, _Run] = {}
    for one in sorted(record.records(folder), key=lambda one: bool(one.variant)):
        ours = about if about.get("fingerprint") == one.data["fingerprint"] else one.data
        run = runs.setdefault(one.data["fingerprint"], _Run(folder, ours, []))
        if one.failed:
            message = f"{one.folder.name} failed in {folder}, so its results are left out"
            warnings.warn(message, DataWarning, stacklevel=2)
        elif one.notebook not in _LEFT_OUT:
            run.records.append(one)
    if not runs:
        raise InputError(f"{folder} holds no notebook's results that this version can read")
    return list(runs.values())


def run_verdicts(folder: Path, about: Mapping[str, Any]) -> pd.DataFrame:
    """Today's rules, applied to a run's tables on the collection that `about` describes."""
    found = record.evidence(folder, about["fingerprint"])
    try:
        return verdict_rows(found, about["data"], about["origin"], about["videos"])
    except MissingTable as error:
        raise InputError(f"in {folder.name}, {error}") from error
    except (KeyError, AttributeError) as error:
        cause = f"a table in {folder.name} lacks a column that today's rules read ({error})"
        raise InputError(f"{cause}; run `reproduce` again") from error


def _parts(runs: Mapping[str, _Run]) -> dict[tuple[str, str], list[Part]]:
    """For each notebook and result, where it is found, and the columns that tell those apart."""
    held = [(data, one) for data, run in runs.items() for one in run.records]
    found: dict[tuple[str, str], list[Part]] = {}
    for data, one in held:
        alike = [(at, other) for at, other in held if other.notebook == one.notebook]
        beside = differing([r.settings for at, r in alike if at == data and not r.variant])
        columns: dict[str, Any] = {"data": data}
        if len(alike) > len(dict(alike)):
            columns["variant"] = one.variant or record.in_words(one.settings, beside)
        varied = differing([other.settings for _, other in alike])
        columns |= cells(one.settings, (name for name in varied if name != "variants")) | columns
        for name, result in one.results.items():
            if "title" not in result.text:  # which would name other people's videos
                found.setdefault((one.notebook, name), []).append((columns, one, name))
    return found


def _write_results(
    runs: Mapping[str, _Run], made: Path, methods: Methods, venue: str
) -> tuple[Record, Record]:
    """Write the papers' figures, and every result's CSV. Returns the two folders' records."""
    figures, tables, chose = Record(made / FIGURES), Record(made / JOINED), []

    def choice(result: record.Result, rows: pd.DataFrame) -> Methods:
        held = set(rows.get(scores.choosing_column(result.options), pd.Series()).map(scores.plain))
        chose.append(held >= set(scores.names_of(methods, held)))
        return methods if chose[-1] else None

    papers: dict[str, dict[str, list[Part]]] = {}
    for (notebook, name), parts in _parts(runs).items():
        result, rows = joined.join(parts)
        stem = tables.folder / f"{notebook}-{name}"
        tables.results[stem.name] = result
        write_csv(rows, Path(f"{stem}.csv"))
        if result.shape and record.is_paper_figure(name):
            main = [part for part in parts if not part[1].variant]
            papers.setdefault(record.whole_figure(name), {}).setdefault(name, main)
        elif len(rows) and (name == MAIN_TABLE or notebook not in NEEDS):
            chosen, drawn = choice(result, rows), Path(f"{stem}-figure")
            if not result.shape:
                joined.save_table(result, rows, stem, chosen)
            tables.results |= joined.save_figures(result, rows, drawn, venue, chosen)
    for name, panels in papers.items():
        if parts := [part for panel in sorted(panels) for part in panels[panel]]:
            whole, stem = joined.join(parts), figures.folder / name
            figures.results |= joined.save_figures(*whole, stem, venue, choice(*whole))
    if methods and not any(chose):
        raise InputError(f"no result holds all of the methods {', '.join(methods)}")
    figures.save()
    tables.save()
    return figures, tables


def collate(
    runs: Sequence[str | Path], to: str | Path, methods: Methods = None, venue: str = "acm"
) -> Path:
    """Join runs on several data sets or with several settings, and give each claim one verdict.

    The folder `to` gets the verdicts, the papers' figures with a row for each data set, every
    result as one CSV, a page and a LaTeX skeleton. It holds no frame or title of a video. Those
    files replace an earlier collation's, and no others.

    Args:
        runs: The folders that `reproduce` made, or that notebooks wrote to.
        methods: The methods to show, in order, in each result that has them all. A dictionary
            also renames them.
        venue: "acm" or "ieee".

    Example:
        collate(["results/runs/films", "results/runs/microlens"], to="paper")
    """
    export.check_venue(venue)
    given, target = [runs] if isinstance(runs, str | Path) else runs, user_path(to)
    folders = dict.fromkeys(user_path(one).resolve() for one in given)
    if not (found := [run for folder in folders for run in _open(folder)]):
        raise InputError("there is no run to collate")
    sets = [run.about["name"] for run in found]
    names = (
        n if sets.count(n) == 1 else run.folder.name for n, run in zip(sets, found, strict=True)
    )
    named = dict(zip(distinct_names(names), found, strict=True))
    rows = pd.concat(run_verdicts(run.folder, run.about).assign(run=n) for n, run in named.items())
    rows = rows.sort_index(kind="stable").reset_index(drop=True)
    claims = overall(rows.assign(data=rows["run"])).drop(columns="run")
    rows.insert(4, "overall", rows["claim"].map(claims.set_index("claim")["verdict"]))
    listed = target / "collated.json"  # where the last release listed its files
    earlier = [listed.name, *json.loads(listed.read_text("utf-8"))] if listed.exists() else []
    with delivered(target, "collate", earlier) as made:
        figures, tables = _write_results(named, made, methods, venue)
        write_csv(rows, made / "verdicts.csv")
        write_csv(claims, made / "overall.csv")
        short = claims[["claim", "figure", "verdict", "data", "number"]]
        labels = "; ".join(run.about["data"] for run in found)
        words = f"The verdict on each claim, with its 95% interval. Data: {labels}."
        write_text(made / "verdicts.tex", latex.booktabs(short, words, "verdicts"))
        about = {name: run.about | {"said": run.said} for name, run in named.items()}
        write_json(made / "runs.json", about)
        page.write_collated(made, about, claims, rows, figures, tables)
    return target
