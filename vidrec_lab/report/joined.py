"""One result of several runs as one table, and such a table as figures and floats."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from vidrec_lab.evaluation.judgments import main_metric
from vidrec_lab.report import export, latex, layout, plots, record, scores
from vidrec_lab.report.captions import caption_of_sets, made_up
from vidrec_lab.report.record import Record, Result
from vidrec_lab.report.scores import MEASURED_BY, Methods
from vidrec_lab.support.files import safe_name, write_text

Part = tuple[Mapping[str, Any], Record, str]  # the columns that tell it apart, and a result's name
_OWN = {"data": "source", "variant": "kind"}  # columns that make way for those of a join
Edit = Callable[[Figure], object] | None


def join(parts: Sequence[Part]) -> tuple[Result, pd.DataFrame]:
    """The rows of these results, which are drawn as the first is."""
    about: dict[str, list[list[str]]] = {}
    for columns, one, name in parts:
        (source, note), data = one.results[name].about[""][0], columns["data"]
        start = "" if data == one.data["name"] else f"{data}, which is "
        about.setdefault(data, []).append([start + (source or one.data["data"]), note])
    rows = record.stacked([(at, one.read(name).rename(columns=_OWN)) for at, one, name in parts])
    first = parts[0][1].results[parts[0][2]]
    options = {k: _OWN.get(v, v) if isinstance(v, str) else v for k, v in first.options.items()}
    title = ". ".join({name: one.results[name].title for _, one, name in parts}.values())
    return _of_rows(replace(first, title=title, about=about, options=options), rows), rows


def _of_rows(result: Result, rows: pd.DataFrame, caption: str = "") -> Result:
    """A result as it is said of some of its rows. No `caption` takes the mark off made-up data."""
    several = "" not in result.about
    words = caption_of_sets(result.about, rows, result.title) if several else result.caption
    words = f"{caption} {made_up(words)}.".removesuffix(" .") if caption else words
    return replace(result, caption=words, text=record.text_columns(rows))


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


def save_table(
    result: Result, rows: pd.DataFrame, stem: Path, methods: Methods, caption: str = ""
) -> None:
    """Write `stem.tex`: one float, or several if the data sets do not fit side by side."""
    rows = scores.chosen(_headline(rows), methods)
    pages = (
        layout.widths(layout.sheet(rows).cells).sum() / (0.8 * layout.PAGE_WIDTH)
        if "mean" in rows
        else 1
    )
    parts = _in_parts(rows, pages, stem.name).items()
    floats = (latex.booktabs(part, _of_rows(result, part, caption).caption, n) for n, part in parts)
    write_text(Path(f"{stem}.tex"), "\n".join(floats))


def save_figures(
    result: Result,
    rows: pd.DataFrame,
    stem: Path,
    venue: str,
    methods: Methods = None,
    caption: str = "",
    edit: Edit = None,
) -> dict[str, Result]:
    """Draw a result, on as many pages as its data sets need. Returns each figure by its name.

    A table gets a dot for each method at the usual cut-off, if it has one score for each.
    """
    if not result.shape and len(rows) and {"method", "metric", "mean"} <= set(rows):
        rows = scores.at_usual_cutoff(_headline(rows))
        keys = list(rows.columns.intersection(["data", "variant", "method", *MEASURED_BY]))
        if not rows.duplicated(keys).any():
            result = replace(
                result, shape="dots", options={"panel": "data"} if "data" in rows else {}
            )
    if result.shape not in plots.__all__ or rows.empty:
        return {}
    rows = scores.chosen(rows, methods, scores.choosing_column(result.options))
    options = {k: v for k, v in result.options.items() if k != "methods" or not methods}

    def draw(part: pd.DataFrame) -> Figure:
        if "variant" in part:  # each gets a row, as a data set does
            part = part.assign(data=(part["data"] + ", " + part["variant"]).str.removesuffix(", "))
        figure: Figure = getattr(plots, result.shape)(part, **options)
        return figure

    whole, saved = draw(rows), {}
    parts = _in_parts(rows, whole.get_figheight() / export.PAGE_HEIGHT, stem.name)
    for name, part in parts.items():
        figure, saved[name] = whole if part is rows else draw(part), _of_rows(result, part, caption)
        if edit:
            edit(figure)
        export.save_figure(figure, stem.with_name(name), part, saved[name].caption, venue)
    return saved


def complete_figures(run: Path, venue: str) -> None:
    """In a run's `figures/`, add a panel that one notebook drew to the figure of another."""
    drawn = {name: one for one in record.records(run) if not one.variant for name in one.results}
    for panel in filter(record.is_paper_figure, drawn):
        if (name := record.whole_figure(panel)) != panel and name in drawn:
            data = {"data": drawn[name].data["name"]}
            whole = join([(data, drawn[one], one) for one in (name, panel)])
            with record.gathering(run, f"{drawn[name].folder.name}-{name}") as made:
                made.results = save_figures(*whole, made.folder / name, venue)
