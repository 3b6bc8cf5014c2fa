"""One result of several runs as one table, and such a table as figures and floats."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from vidrec_lab.evaluation.judgments import main_metric
from vidrec_lab.report import export, latex, layout, plots, scores
from vidrec_lab.report.captions import caption_of_sets, made_up
from vidrec_lab.report.record import (
    Record,
    Result,
    is_paper_figure,
    records,
    stacked,
    text_columns,
    whole_figure,
)
from vidrec_lab.report.scores import MEASURED_BY, Methods
from vidrec_lab.support.files import safe_name, write_text

Part = tuple[Mapping[str, Any], Record, str]  # the columns that tell it apart, and a result's name


def join(parts: Sequence[Part]) -> tuple[Result, pd.DataFrame]:
    """The rows of these results, which are drawn as the first is."""
    said: dict[str, list[tuple[str, str]]] = {}
    for columns, record, name in parts:
        source, note = record.results[name].about[""]
        label, data = source or record.data["data"], columns["data"]
        label = label if data == record.data["name"] else f"{data}, which is {label}"
        said.setdefault(data, []).append((label, note))
    about = {
        data: ["; ".join(dict(pairs)), " ".join(dict.fromkeys(note for _, note in pairs)).strip()]
        for data, pairs in said.items()
    }
    own = {"data": "source", "variant": "kind"}  # columns that make way for those of the join
    rows = stacked([(at, record.read(name).rename(columns=own)) for at, record, name in parts])
    first = parts[0][1].results[parts[0][2]]
    options = {k: own.get(v, v) if isinstance(v, str) else v for k, v in first.options.items()}
    words = caption_of_sets(about, rows, first.title)
    return Result(first.title, words, text_columns(rows), about, first.shape, options), rows


def complete_figures(run: Path, venue: str) -> None:
    """In a run's `figures/`, add a panel that one notebook drew to the figure of another."""
    drawn = {
        n: one for one in records(run) if not one.variant for n in one.results if is_paper_figure(n)
    }
    for panel in drawn:
        if (name := whole_figure(panel)) != panel and name in drawn:
            result, rows = join(
                [({"data": drawn[n].data["name"]}, drawn[n], n) for n in (name, panel)]
            )
            (about,) = result.about.values()
            result, rows = replace(result, about={"": about}), rows.drop(columns="data")
            with tempfile.TemporaryDirectory() as scratch:
                whole = Record(
                    Path(scratch), results=save_figures(result, rows, Path(scratch, name), venue)
                )
                export.gather(whole, name, run, name, f"{drawn[name].folder.name}-{name}")


def _headline(rows: pd.DataFrame) -> pd.DataFrame:
    """Where data sets stand side by side, one metric for each and for each kind of judgment."""
    if not {"data", "metric", "judgments"} <= set(rows):
        return rows
    kept = []
    for (_, kind), some in scores.at_usual_cutoff(rows).groupby(["data", "judgments"], sort=False):
        usual = [name for name in (main_metric(str(kind)), "MAP") if name in set(some["metric"])]
        kept.append(some[some["metric"] == usual[0]] if usual else some)
    return pd.concat(kept, ignore_index=True)


def _in_parts(rows: pd.DataFrame, pages: float, name: str) -> dict[str, pd.DataFrame]:
    """Whole data sets on each of so many pages. A later page is named for its first."""
    if "data" not in rows or pages <= 1:
        return {name: rows}
    sets = list(rows["data"].unique())
    groups = np.array_split(sets, min(len(sets), int(np.ceil(pages))))
    names = [name, *(f"{name}-{safe_name(str(group[0]))}" for group in groups[1:])]
    return {n: rows[rows["data"].isin(group)] for n, group in zip(names, groups, strict=True)}


def _described(result: Result, rows: pd.DataFrame, methods: Methods, caption: str) -> Result:
    """What the record says of some of a result's rows, once its methods are renamed."""
    title = scores.renamed_in(result.title, methods, rows.get("method", ()))
    words = result.caption.replace(result.title, title, 1)
    if "" not in result.about:
        words = caption_of_sets(result.about, rows, title)
    if caption:  # Made-up data is marked whatever the caption.
        words = f"{caption} {made_up(words)}.".removesuffix(" .")
    return replace(result, title=title, caption=words, text=text_columns(rows))


def save_tables(
    result: Result, rows: pd.DataFrame, stem: Path, methods: Methods, caption: str = ""
) -> None:
    """Write `stem.tex`: one float, or several if the data sets do not fit side by side."""
    rows = _headline(rows)
    result = _described(result, rows, methods, "")
    rows = scores.chosen(rows, methods)
    pages = layout.sheet(rows).width / (0.9 * layout.PAGE_WIDTH) if "mean" in rows else 1
    floats = (
        latex.booktabs(part, _described(result, part, None, caption).caption, name)
        for name, part in _in_parts(rows, pages, stem.name).items()
    )
    write_text(Path(f"{stem}.tex"), "\n".join(floats))


def overview(result: Result, rows: pd.DataFrame) -> tuple[Result, pd.DataFrame] | None:
    """A dot for each method at the usual cut-off, if the table has one score for each."""
    if rows.empty or not {"method", "metric", "mean"} <= set(rows):
        return None
    rows = scores.at_usual_cutoff(_headline(rows))
    keys = rows.columns.intersection(["data", "variant", "method", *MEASURED_BY])
    return None if rows.duplicated(list(keys)).any() else (replace(result, shape="dots"), rows)


def choosing_column(result: Result) -> str:
    """The column whose values `methods` chooses from."""
    given = result.options
    usual = (
        "cutoff" if result.shape == "zhou" and given.get("x", "cutoff") != "cutoff" else "method"
    )
    if result.shape == "dots":
        return scores.choosing_column(
            given.get("row", usual), given.get("panel"), given.get("line")
        )
    return scores.choosing_column(given.get("line", usual), given.get("panel"))


def save_figures(
    result: Result,
    rows: pd.DataFrame,
    stem: Path,
    venue: str,
    methods: Methods = None,
    caption: str = "",
    edit: Callable[[Figure], object] | None = None,
) -> dict[str, Result]:
    """Draw a result, on as many pages as its data sets need. Returns each figure by its name."""
    column = choosing_column(result)
    scores.chosen(rows, methods, column)  # which refuses an unknown name
    names = scores.names_of(methods, rows.get(column, ()))

    def draw(part: pd.DataFrame) -> tuple[Figure, dict[str, str]]:
        held = set(part[column].map(scores.plain)) if names else ()
        ours = {old: new for old, new in names.items() if old in held}
        if "variant" in part:  # each gets a row, as a data set does
            part = part.assign(data=(part["data"] + ", " + part["variant"]).str.removesuffix(", "))
        return getattr(plots, result.shape)(
            part, **result.options | ({"methods": ours} if ours else {})
        ), ours

    if names:
        rows = rows[rows[column].map(scores.plain).isin(names)]
    whole, saved = draw(rows), {}
    parts = _in_parts(rows, whole[0].get_figheight() / export.PAGE_HEIGHT, stem.name)
    for name, part in parts.items():
        figure, ours = whole if len(parts) == 1 else draw(part)
        if edit:
            edit(figure)
        saved[name], shown = (
            _described(result, part, ours, caption),
            scores.chosen(part, ours, column),
        )
        export.save_figure(figure, stem.with_name(name), shown, saved[name].caption, venue)
    return saved
