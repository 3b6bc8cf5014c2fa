"""Join runs on several data sets into one folder that can be published as it is."""

import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from vidrec_lab.evaluation.claims import MissingTable, overall, verdict_rows
from vidrec_lab.experiments.support import NEEDS
from vidrec_lab.report import export, joined, latex, page, record, scores
from vidrec_lab.report.record import FIGURES, RUN, Record, differing, write_csv
from vidrec_lab.report.scores import Methods
from vidrec_lab.support.errors import DataWarning, InputError
from vidrec_lab.support.files import delivered, distinct_names, write_json, write_text
from vidrec_lab.support.paths import user_path

MAIN_TABLE = "all_methods"
# The first three show videos' frames and titles, or raters' names. The verdicts are made anew.
_LEFT_OUT = ("quickstart", "explore", "rate", "verdicts")


def _open(folder: Path) -> tuple[dict[str, Any], list[Record]]:
    """How a run was made, and the records that may be published. papermill leaves no `run.json`."""
    about = json.loads((folder / RUN).read_text("utf-8")) if (folder / RUN).is_file() else {}
    if not about.get("finished", True):
        raise InputError(f"the run in {folder} did not finish; run `reproduce` again")
    if not (found := record.records(folder)):
        raise InputError(f"{folder} holds no notebook's results that this version can read")
    about, usable = about or dict(max(found, key=lambda one: one.started).data), []
    for one in found:
        if one.failed or one.data["fingerprint"] != about["fingerprint"]:
            message = f"{one.folder} is left out, since it failed or is of other data"
            warnings.warn(message, DataWarning, stacklevel=2)
        elif one.notebook not in _LEFT_OUT:
            usable.append(one)
    return about | {"said": {one.folder.name: list(one.said) for one in usable}}, usable


def run_verdicts(folder: Path, about: Mapping[str, Any]) -> pd.DataFrame:
    """Today's rules, applied to a run's tables on the collection that `about` describes."""
    found = record.evidence(folder, about["fingerprint"])
    try:
        return verdict_rows(found, about["data"], about["origin"], about["videos"])
    except MissingTable as error:
        raise InputError(f"in {folder.name}, {error}") from error


def _parts(held: Sequence[tuple[str, Record]]) -> dict[tuple[str, str], list[joined.Part]]:
    """For each notebook and result, where it is found, and the columns that tell those apart."""
    found: dict[tuple[str, str], list[joined.Part]] = {}
    for data, one in held:
        alike = [(at, other) for at, other in held if other.notebook == one.notebook]
        beside = differing([r.settings for at, r in alike if at == data and not r.variant])
        columns: dict[str, Any] = {"data": data}
        if len(alike) > len(dict(alike)):
            columns["variant"] = one.variant or record.in_words(one.settings, beside)
        columns |= record.cells(one.settings, differing([r.settings for _, r in alike])) | columns
        for name, result in one.results.items():
            if "title" not in result.text:  # which would name other people's videos
                found.setdefault((one.notebook, name), []).append((columns, one, name))
    return found


def _write_results(
    held: Sequence[tuple[str, Record]], made: Path, methods: Methods, venue: str
) -> Record:
    """Write the papers' figures, and every result's CSV. Returns the record of the latter."""
    figures, tables, chose = Record(made / FIGURES), Record(made / "joined"), []

    def choice(result: record.Result, rows: pd.DataFrame) -> Methods:
        names = set(map(scores.plain, rows.get(scores.choosing_column(result.options), ())))
        chose.append(names >= set(scores.names_of(methods, names)))
        return methods if chose[-1] else None

    papers: dict[str, list[joined.Part]] = {}
    for (notebook, name), parts in _parts(held).items():
        (result, rows), stem = joined.join(parts), tables.folder / f"{notebook}-{name}"
        tables.results[stem.name] = result
        write_csv(rows, Path(f"{stem}.csv"))
        main = [part for part in parts if not part[1].variant]
        if main and notebook in NEEDS and record.is_paper_figure(name):
            papers.setdefault(record.whole_figure(name), []).extend(main)
        elif name == MAIN_TABLE or notebook not in NEEDS:
            chosen, drawn = choice(result, rows), Path(f"{stem}-figure")
            if not result.shape:
                joined.save_table(result, rows, stem, chosen)
            tables.results |= joined.save_figures(result, rows, drawn, venue, chosen)
    for name, parts in papers.items():
        whole = joined.join(sorted(parts, key=lambda part: part[2]))
        figures.results |= joined.save_figures(*whole, figures.folder / name, venue, choice(*whole))
    if methods and not any(chose):
        raise InputError(f"no result holds all of the methods {', '.join(methods)}")
    figures.save()
    tables.save()
    return tables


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
    if not (
        found := {folder: _open(folder) for folder in (user_path(run).resolve() for run in given)}
    ):
        raise InputError("there is no run to collate")
    own = [about["name"] for about, _ in found.values()]
    names = (
        name if own.count(name) == 1 else run.name for name, run in zip(own, found, strict=True)
    )
    folders = dict(zip(distinct_names(names), found, strict=True))
    sets = {name: found[folder][0] for name, folder in folders.items()}
    rows = pd.concat(run_verdicts(folders[name], sets[name]).assign(run=name) for name in sets)
    rows = rows.sort_index(kind="stable").reset_index(drop=True)
    claims = overall(rows.assign(data=rows["run"])).drop(columns="run")
    rows.insert(4, "overall", rows["claim"].map(claims.set_index("claim")["verdict"]))
    listed = target / "collated.json"  # where the last release listed its files
    earlier = [listed.name, *json.loads(listed.read_text("utf-8"))] if listed.exists() else []
    with delivered(target, "collate", earlier) as made:
        held = [(name, one) for name, folder in folders.items() for one in found[folder][1]]
        tables = _write_results(held, made, methods, venue)
        write_csv(rows, made / "verdicts.csv")
        write_csv(claims, made / "overall.csv")
        write_json(made / "runs.json", sets)
        short = claims[["claim", "figure", "verdict", "data", "number"]]
        words = f"The verdicts. Data: {'; '.join(about['data'] for about in sets.values())}."
        write_text(made / "verdicts.tex", latex.booktabs(short, words, "verdicts"))
        page.write_collated(tables, claims, sets=sets, rows=rows.to_dict("records"))
    return target
