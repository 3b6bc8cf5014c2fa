"""Figures and tables as files."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from vidrec_lab.report import latex
from vidrec_lab.report.captions import made_up
from vidrec_lab.report.style import CHARACTER, WIDTHS, styled
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_file, write_text

# Without a date, the same figure gives the same bytes.
_FORMATS: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
PAGE_HEIGHT = 8.0  # inches, with room left for a caption
_FORMULA = r"[=+\-@\t\r]"


def text_columns(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes(exclude=["number", "bool"]))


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
    for column in table.columns.intersection(text):
        cells = table[column].fillna("")
        table[column] = cells.str.replace(f"^'('*{_FORMULA})", r"\1", regex=True)
    return table


def check_venue(venue: str) -> None:
    if venue not in WIDTHS:
        raise InputError(f"unknown venue {venue!r}; choose from {', '.join(WIDTHS)}")


def _write(figure: Figure, path: Path, footer: str) -> None:
    """Save the figure with `footer` under it, and leave the figure as it was."""
    width, height = figure.get_size_inches()
    lines = textwrap.wrap(footer, int(width / CHARACTER))
    with atomic_file(path) as partial:
        metadata = _FORMATS[path.suffix.removeprefix(".")]
        text = figure.text(0.01, 0, "\n".join(lines), va="top", color="#555555", in_layout=False)
        # The page grows downwards, so the panels are the same in every format.
        room = text.get_window_extent().height / figure.dpi + 0.06 if lines else 0
        page = Bbox.from_extents(0, -room, width, height)
        try:
            figure.savefig(partial, dpi=200, metadata=metadata, facecolor="white", bbox_inches=page)
        finally:
            text.remove()


@styled()
def save_figure(
    figure: Figure,
    stem: Path,
    table: pd.DataFrame,
    caption: str,
    venue: str = "acm",
    *,
    label: str = "",
    formats: Sequence[str] = tuple(_FORMATS),
) -> list[Path]:
    """Write a figure at the venue's column or page width, with its CSV and its LaTeX float.

    The PNG holds the caption. The PDF and SVG leave it to the `.tex`, but keep the mark of
    synthetic data. `label` is the float's label after "fig:", by default the file's name.
    """
    check_venue(venue)
    wide = bool(figure.get_figwidth() > 5)
    figure.set_figwidth(WIDTHS[venue][wide])
    # Lay it out once, and not again for each format.
    engine = figure.get_layout_engine()
    figure.draw_without_rendering()
    figure.set_layout_engine(None if engine is None else "none")
    paths = [beside(stem, suffix) for suffix in (*formats, "tex", "csv")]
    try:
        for path in paths[:-2]:
            _write(figure, path, caption if path.suffix == ".png" else made_up(caption))
    finally:
        figure.set_layout_engine(engine)
    tall = figure.get_figheight() > PAGE_HEIGHT
    write_text(paths[-2], latex.figure(f"{stem.name}.pdf", caption, label or stem.name, wide, tall))
    write_csv(table, paths[-1])
    return paths


def beside(stem: Path, suffix: str) -> Path:
    """A file of this stem. Unlike `with_suffix`, it keeps a name such as `omega_0.5` whole."""
    return stem.with_name(f"{stem.name}.{suffix}")
