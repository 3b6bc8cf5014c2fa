"""Figures and tables as files."""

import textwrap
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from vidrec_lab.errors import InputError
from vidrec_lab.files import atomic_file
from vidrec_lab.report.style import WIDTHS, styled

# Without a date, the same figure gives the same bytes.
_FORMATS: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
_FORMULA = r"[=+\-@\t\r]"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    guarded = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        cells = table[column].astype(str)
        guarded[column] = cells.str.replace(f"^('*{_FORMULA})", r"'\1", regex=True)
    with atomic_file(path) as partial:
        guarded.to_csv(partial, index=False, float_format="%.6g", lineterminator="\n")


def read_csv(path: Path, text: list[str]) -> pd.DataFrame:
    """What `write_csv` wrote. The columns named in `text` stay text, whatever they look like."""
    kinds = dict.fromkeys(text, str)
    table = pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=[""])
    for column in text:
        cells = table[column].fillna("")
        table[column] = cells.str.replace(f"^'('*{_FORMULA})", r"\1", regex=True)
    return table


@styled()
def save_figure(
    figure: Figure, stem: Path, table: pd.DataFrame, caption: str, venue: str = "acm"
) -> list[Path]:
    """Write PDF, SVG, PNG and the CSV behind them, at the venue's column or page width."""
    if venue not in WIDTHS:
        raise InputError(f"unknown venue {venue!r}; choose from {', '.join(WIDTHS)}")
    width = WIDTHS[venue][bool(figure.get_figwidth() > 5)]
    figure.set_figwidth(width)
    wrapped = textwrap.fill(caption, int(width * 21))
    figure.supxlabel(wrapped, x=0.01, ha="left", fontsize=6, color="#555555")
    paths = [stem.with_name(f"{stem.name}.{suffix}") for suffix in (*_FORMATS, "csv")]
    for path, metadata in zip(paths, _FORMATS.values(), strict=False):
        with atomic_file(path) as partial:
            figure.savefig(partial, dpi=200, metadata=metadata, facecolor="white")
    write_csv(table, paths[-1])
    return paths
