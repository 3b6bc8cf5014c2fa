"""Figures as files."""

import io
import textwrap
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from vidrec_lab.report import latex
from vidrec_lab.report.captions import made_up
from vidrec_lab.report.record import write_csv
from vidrec_lab.report.style import CHARACTER, WIDTHS, styled
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_file, write_text

# Without a date, the same figure gives the same bytes. A plot gains nothing from harder packing.
_FORMATS: dict[str, Any] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},
}
PAGE_HEIGHT = 8.0  # inches, with room left for a caption


def check_venue(venue: str) -> None:
    if venue not in WIDTHS:
        raise InputError(f"unknown venue {venue!r}; choose from {', '.join(WIDTHS)}")


def _write(figure: Figure, path: Path, footer: str) -> None:
    """Save the figure with `footer` under it, and leave the figure as it was."""
    width, height = figure.get_size_inches()
    lines = textwrap.wrap(footer, int(width / CHARACTER))
    text = figure.text(0.01, 0, "\n".join(lines), va="top", color="#555555", in_layout=False)
    # The page grows downwards, so the panels are the same in every format.
    room = text.get_window_extent().height / figure.dpi + 0.06 if lines else 0
    page, options = Bbox.from_extents(0, -room, width, height), _FORMATS[path.suffix[1:]]
    try:
        with atomic_file(path) as partial:
            figure.savefig(partial, dpi=200, facecolor="white", bbox_inches=page, **options)
    finally:
        text.remove()


@styled()
def save_figure(
    figure: Figure,
    stem: Path,
    table: pd.DataFrame,
    caption: str,
    venue: str = "acm",
    label: str = "",
) -> None:
    """Write a figure at the venue's column or page width, with its CSV and its LaTeX float.

    The PNG holds the caption, followed by the figure's own label. The PDF and SVG leave it to the
    `.tex`, but keep the mark of synthetic data. `label` is the float's label after "fig:".
    """
    wide, caption = bool(figure.get_figwidth() > 5), f"{caption} {figure.get_label()}".strip()
    figure.set_figwidth(WIDTHS[venue][wide])
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)  # or each format would lay it out and draw it twice
    try:
        for end in _FORMATS:
            _write(figure, Path(f"{stem}.{end}"), caption if end == "png" else made_up(caption))
    finally:
        figure.set_layout_engine(engine)
    tall = figure.get_figheight() > PAGE_HEIGHT
    printed = latex.figure(f"{stem.name}.pdf", caption, label or stem.name, wide, tall)
    write_text(Path(f"{stem}.tex"), printed)
    write_csv(table, Path(f"{stem}.csv"))


def small_png(path: Path) -> bytes:
    """A figure in 256 colours, which takes about a third of the room."""
    packed = io.BytesIO()
    with Image.open(path) as image:
        # The default method would turn a colour that few pixels have into grey.
        image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(packed, "png")
    return packed.getvalue()
