"""Reports as pages, which hold their figures and so can be sent alone."""

import base64
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import jinja2
import pandas as pd

from vidrec_lab.evaluation.claims import EXPLORATORY
from vidrec_lab.report import layout
from vidrec_lab.report.export import small_png
from vidrec_lab.report.record import FIGURES, RECORD, Record, is_paper_figure, records, whole_figure
from vidrec_lab.support.files import write_text

_MOST_CHARACTERS, _MOST_ROWS = 180, 80


def markdown(text: object) -> str:
    r"""Text that Markdown shows as typed, in a table's cell too.

    >>> print(markdown("a|b <i> $5"))
    a\|b \<i\> \$5
    """
    return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", " ".join(str(text).split()))


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("vidrec_lab.report"),
    autoescape=jinja2.select_autoescape(),
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.filters["md"] = markdown
TEMPLATES.globals["exploratory"] = EXPLORATORY


def _shown(record: Record, name: str, said: Mapping[str, str]) -> dict[str, Any]:
    """A result for a page beside its folder. `said` has the sentences that may follow it."""
    result, place = record.results[name], quote(record.folder.name)
    files = {path.suffix[1:].upper(): f"{place}/{quote(path.name)}" for path in record.files(name)}
    shown = {"anchor": f"{place}/{quote(name)}", "name": name, "result": result, "files": files}
    if "PNG" in files:
        shown["picture"] = base64.b64encode(small_png(record.folder / f"{name}.png")).decode()
    elif "TEX" in files and record.notebook:
        shown["sheet"] = layout.one_float(record.read(name), _MOST_CHARACTERS, _MOST_ROWS)
    return shown | {"said": [text for text, follows in said.items() if follows == name]}


def _figures(record: Record, said: Mapping[str, str]) -> list[dict[str, Any]]:
    """The papers' figures in their order, Zhou's first, without a panel that its figure holds."""
    names = [
        n for n in record.results if whole_figure(n) == n or whole_figure(n) not in record.results
    ]
    said = {text: name if name in names else whole_figure(name) for text, name in said.items()}
    return [_shown(record, name, said) for name in sorted(names, key=lambda n: (n < "z", n))]


def _claims(table: pd.DataFrame, results: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each claim with the figure or table that decided it."""
    by_place = {one["anchor"].replace("/", "-").removeprefix("joined-"): one for one in results}
    rows = table.to_dict("records")
    for row in rows:
        notebook, _, name = row["evidence"].partition("/")
        places = (f"{FIGURES}-{whole_figure(name)}", f"{FIGURES}-{name}", f"{notebook}-{name}")
        row["see"] = next((by_place[place] for place in places if place in by_place), None)
    return rows


def verdict_table(table: pd.DataFrame) -> str:
    """`claims.verdict_rows` as HTML, for a notebook."""
    return TEMPLATES.get_template("verdicts.html").render(claims=table.to_dict("records"))


def write_report(run: Path, about: Mapping[str, Any], verdicts: pd.DataFrame | None) -> None:
    """Write a run's `report.html`. `verdicts` is None if the rules could not be applied."""
    order = list(about["outcomes"])
    found = [
        one for one in records(run) if one.notebook != "verdicts" and (one.results or one.said)
    ]
    found.sort(key=lambda one: [*order, one.notebook].index(one.notebook))
    gathered = Record.load(run / FIGURES) if (run / FIGURES / RECORD).exists() else Record(run)
    said = {text: name for one in found if not one.variant for text, name in one.said.items()}
    figures = _figures(gathered, said)
    sections = [
        (
            one,
            [
                _shown(one, n, one.said)
                for n in one.results
                if one.variant or not is_paper_figure(n)
            ],
        )
        for one in found
    ]
    results = [*figures, *(shown for _, some in sections for shown in some)]
    claims = [] if verdicts is None else _claims(verdicts, results)
    context = {"sets": {"": about}, "figures": figures, "claims": claims, "sections": sections}
    write_text(run / "report.html", TEMPLATES.get_template("report.html").render(context))


def write_collated(
    folder: Path,
    sets: Mapping[str, Any],
    claims: pd.DataFrame,
    rows: pd.DataFrame,
    gathered: Record,
    joined: Record,
) -> None:
    """Write the pages of a collation. `rows` are the `claims`, run by run."""
    figures, others = _figures(gathered, {}), [_shown(joined, name, {}) for name in joined.results]
    floats = [one["files"]["TEX"] for one in (*figures, *others) if "TEX" in one["files"]]
    context = {
        "sets": sets,
        "figures": figures,
        "claims": _claims(claims, [*figures, *others]),
        "rows": rows.to_dict("records"),
        "others": others,
        "floats": ["verdicts.tex", *map(unquote, floats)],
    }
    for name in ("report.html", "verdicts.md", "skeleton.tex"):
        write_text(folder / name, TEMPLATES.get_template(name).render(context))
