"""Reports as pages: what was found, and the figure or table behind each verdict."""

import base64
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import pandas as pd
from PIL import Image

from vidrec_lab.evaluation.claims.rules import Verdict
from vidrec_lab.report import layout
from vidrec_lab.report.record import Record, records
from vidrec_lab.support.files import write_text

# In the order that a page gives them.
MEANINGS = {
    Verdict.SUPPORTED: "The data shows what the paper says.",
    Verdict.CONTRADICTED: "The data shows otherwise, on evidence good enough to say so.",
    Verdict.NOT_REPRODUCED: "The data did not show it. That alone does not refute the paper.",
    Verdict.INCONCLUSIVE: "It was measured, and the rule could not tell.",
    Verdict.OBSERVATION: "Part of the claim had a stand-in, so the figures give no verdict.",
    Verdict.NOT_TESTABLE: "The data lacks something that the claim needs, or is made up.",
    Verdict.NOT_RUN: "Its notebook was left out, or failed.",
}
UNTESTED = (Verdict.NOT_TESTABLE, Verdict.NOT_RUN)
KEY = (
    "P1 is Zhou et al. 2015, and P2 is Wu et al. 2008. Grade A evidence is the paper's method and"
    " signals, judged by people on comparable data. Grade B is the same method and signals on other"
    " data, or with a proxy judge. In grade C, something that the claim needs was replaced."
)
_MOST_ROWS, _MOST_COLUMNS = 80, 14


def markdown(text: object) -> str:
    r"""Text that Markdown shows as typed, in a table's cell too.

    >>> print(markdown("a|b <i> $5"))
    a\|b \<i\> \$5
    """
    return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", " ".join(str(text).split()))


def summary(verdicts: pd.Series) -> str:
    """How many claims got each verdict.

    >>> summary(pd.Series(["supported", "observation", "supported"]))
    'Of 3 claims, 2 are supported and 1 has only an observation.'
    """
    if verdicts.isin(UNTESTED).all():
        return f"None of the {len(verdicts)} claims was tested."
    parts = []
    for verdict in MEANINGS:
        if verdict not in UNTESTED and (n := int(verdicts.eq(verdict).sum())):
            has, are = ("has", "is") if n == 1 else ("have", "are")
            only = verdict == Verdict.OBSERVATION
            parts.append(f"{n} {has} only an observation" if only else f"{n} {are} {verdict}")
    if n := int(verdicts.isin(UNTESTED).sum()):
        parts.append(f"{n} could not be tested or {'was' if n == 1 else 'were'} not run")
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"Of {len(verdicts)} claims, {listed}."


def registration(rows: pd.DataFrame) -> str:
    """A sentence on when the rules were fixed, and on those that have changed since."""
    if not (commit := rows["registered"].iloc[0]):
        return "The rules were not fixed in advance."
    changed = ", ".join(rows.loc[rows["changed"], "claim"].unique())
    since = (
        f"These are new or have changed since: {changed}." if changed else "None has changed since."
    )
    return f"The rules were fixed at commit {commit}. {since}"


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("vidrec_lab.report"),
    autoescape=jinja2.select_autoescape(),
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.filters["md"] = markdown
TEMPLATES.globals |= {"meanings": MEANINGS, "untested": UNTESTED, "key": KEY}


def small_png(path: Path) -> bytes:
    """A figure in 256 colours, which takes about a third of the room."""
    packed = io.BytesIO()
    with Image.open(path) as image:
        # The default method would turn a colour that few pixels have into grey.
        image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(packed, "png")
    return packed.getvalue()


@dataclass(frozen=True)
class Shown:
    """A figure or a table on a page."""

    anchor: str
    heading: str
    caption: str
    said: list[str]
    files: dict[str, str]  # the address of each format
    picture: str = ""  # a figure's address
    sheet: layout.Sheet | None = None
    rows: int = 0  # of the whole table


def shown_results(
    folder: Path, record: Record, numbers: dict[str, int], embed: bool
) -> list[Shown]:
    """A folder's figures and tables for a page beside it. `numbers` counts those shown so far."""
    found = []
    for name in record.tables:
        kind = "Figure" if name in record.figures else "Table"
        numbers[kind] = numbers.get(kind, 0) + 1
        files = {
            suffix.upper(): quote(f"{folder.name}/{name}.{suffix}")
            for suffix in ("pdf", "svg", "png", "csv", "tex")
            if (folder / f"{name}.{suffix}").exists()
        }
        body: dict[str, Any] = {"picture": files.get("PNG", "")}
        if kind == "Table":
            ways = layout.sheets(record.read(folder, name))
            sheet = next((way for way in ways if len(way.headers) <= _MOST_COLUMNS), ways[-1])
            body = {"sheet": sheet.keeping(list(sheet.cells), _MOST_ROWS), "rows": len(sheet.cells)}
        elif embed:
            encoded = base64.b64encode(small_png(folder / f"{name}.png")).decode()
            body = {"picture": f"data:image/png;base64,{encoded}"}
        heading = f"{kind} {numbers[kind]}: {record.title(name)}"
        caption = record.captions.get(name, "").removeprefix(record.title(name)).lstrip(". ")
        said = [text for text in record.said if record.beside.get(text) == name]
        found.append(Shown(f"{folder.name}/{name}", heading, caption, said, files, **body))
    return found


def verdict_table(table: pd.DataFrame) -> str:
    """`claims.verdicts` as HTML, for a notebook."""
    return TEMPLATES.get_template("verdicts.html").render(claims=table.to_dict("records"))


def write_report(run: Path, about: Mapping[str, Any], verdicts: pd.DataFrame | None) -> Path:
    """Write a run's `report.html`, which holds its figures and so can be sent alone.

    `about` is the run's `run.json`. `verdicts` is None if the rules could not be applied.
    """
    found, numbers = records(run), dict[str, int]()
    # A user's notebook may give its results another name than its file has.
    names = [
        name for name in {**about["outcomes"], **found} if name in found and name != "verdicts"
    ]
    sections = {
        name: (found[name], shown_results(run / name, found[name], numbers, embed=True))
        for name in names
        if found[name].tables or found[name].said
    }
    page = TEMPLATES.get_template("report.html").render(
        about=about,
        claims=[] if verdicts is None else verdicts.to_dict("records"),
        summary="" if verdicts is None else summary(verdicts["verdict"]),
        registration="" if verdicts is None else registration(verdicts),
        sections=sections,
        headings={one.anchor: one.heading for _, some in sections.values() for one in some},
    )
    write_text(run / "report.html", page)
    return run / "report.html"
