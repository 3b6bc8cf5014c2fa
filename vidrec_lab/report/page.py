"""Reports as pages, which hold their figures and so can be sent alone."""

import base64
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from vidrec_lab.evaluation.claims import EXPLORATORY
from vidrec_lab.report import layout
from vidrec_lab.report.export import small_png
from vidrec_lab.report.record import FIGURES, Record, is_paper_figure, records, whole_figure
from vidrec_lab.support.files import write_text

_MOST_CHARACTERS, _MOST_ROWS = 180, 80
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("vidrec_lab.report"),
    autoescape=jinja2.select_autoescape(),
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
# Text that Markdown shows as typed, in a table's cell too.
_TEMPLATES.filters["md"] = lambda text: re.sub(
    r"([\\`*_\[\]<>|$&~#])", r"\\\1", " ".join(text.split())
)


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context, exploratory=EXPLORATORY)


def _shown(record: Record, name: str) -> dict[str, Any]:
    """A result for a page beside its folder."""
    files = {
        file.suffix[1:].upper(): f"{file.parent.name}/{file.name}" for file in record.files(name)
    }
    shown = {"name": name, "result": record.results[name], "files": files}
    if "PNG" in files:
        shown["picture"] = base64.b64encode(small_png(record.folder / f"{name}.png")).decode()
    elif record.notebook:
        shown["sheet"] = layout.one_float(record.read(name), _MOST_CHARACTERS, _MOST_ROWS)
    return shown | {"anchor": f"{record.folder.name}-{name}".removeprefix("joined-")}


def _figures(folder: Path) -> list[dict[str, Any]]:
    """The papers' figures in their order, Zhou's first, without a panel that its figure holds."""
    record = Record.load_or_new(folder / FIGURES)
    names = (
        n for n in record.results if whole_figure(n) == n or whole_figure(n) not in record.results
    )
    return [_shown(record, name) for name in sorted(names, key=lambda name: (name < "z", name))]


def _claims(table: pd.DataFrame, results: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each claim with the figure or table that decided it."""
    by_anchor, rows = {one["anchor"]: one for one in results}, table.to_dict("records")
    for row in rows:
        notebook, _, name = row["evidence"].partition("/")
        row["see"] = by_anchor.get(f"{FIGURES}-{name}") or by_anchor.get(f"{notebook}-{name}")
    return rows


def write_report(run: Path, about: Mapping[str, Any], verdicts: pd.DataFrame) -> None:
    """Write a run's `report.html`. `about` is its `run.json`."""
    found = [
        one for one in records(run) if one.notebook != "verdicts" and (one.results or one.said)
    ]
    found.sort(key=lambda one: [*about["outcomes"], one.notebook].index(one.notebook))
    further = [
        [_shown(r, n) for n in r.results if r.variant or not is_paper_figure(n)] for r in found
    ]
    figures, sections = _figures(run), list(zip(found, further, strict=True))
    claims = _claims(verdicts, [*figures, *chain(*further)])
    page = render(
        "report.html", sets={"": about}, claims=claims, figures=figures, sections=sections
    )
    write_text(run / "report.html", page)


def write_collated(joined: Record, claims: pd.DataFrame, **context: Any) -> None:
    """Write the pages of a collation beside its folder of `joined` results."""
    folder, others = joined.folder.parent, [_shown(joined, name) for name in joined.results]
    context |= {"figures": _figures(folder), "others": others}
    context["claims"] = _claims(claims, context["figures"] + others)
    for name in ("report.html", "verdicts.md", "skeleton.tex"):
        write_text(folder / name, render(name, **context))
