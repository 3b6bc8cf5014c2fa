"""A run's report: one HTML file that needs nothing else."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from vidrec_lab.claims.verdicts import verdicts
from vidrec_lab.files import write_text
from vidrec_lab.report.record import evidence, records

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("vidrec_lab.report"), autoescape=True, trim_blocks=True
)


def verdict_table(table: pd.DataFrame) -> str:
    """`claims.verdicts` as HTML."""
    return _TEMPLATES.get_template("verdicts.html").render(claims=table.to_dict("records"))


def write_report(run: Path, about: Mapping[str, Any]) -> Path:
    """The verdicts, each notebook's conclusions and figures, and what `about` records."""

    def picture(notebook: str, figure: str) -> str:
        return base64.b64encode((run / notebook / f"{figure}.png").read_bytes()).decode()

    table = verdicts(evidence(run, about["fingerprint"]), about["data"], about["origin"])
    page = _TEMPLATES.get_template("report.html").render(
        about=about, claims=table.to_dict("records"), records=records(run), picture=picture
    )
    write_text(run / "report.html", page)
    return run / "report.html"
