"""One look for every figure."""

import zlib
from collections.abc import Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib import font_manager, rcsetup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# One column, and the whole page, in inches.
WIDTHS = {"acm": (3.33, 7.0), "ieee": (3.5, 7.16)}
CHARACTER, LINE = 0.062, 0.15  # the room that type of 9 points takes, in inches
INK, GREY = "#222222", "#777777"
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, WINE, INDIGO = "#CC79A7", "#56B4E9", "#882255", "#332288"
PALETTE = (BLUE, RED, GREEN, ORANGE, PINK, SKY, INDIGO, WINE, GREY)


class Look(NamedTuple):
    """Marker and dash differ as well as colour, so a line is known in greyscale too."""

    color: str
    marker: str
    linestyle: str


PLAIN = Look(INK, "o", "-")
LOOKS = {
    "5": Look(BLUE, "o", "-"),  # the lengths of list in Zhou et al.'s figures
    "10": Look(RED, "s", "--"),
    "20": Look(GREEN, "^", ":"),
    "Dex": Look(BLUE, "", "-"),
    "mean of Dex": Look(INK, "", "--"),
    "CR": Look(BLUE, "o", "--"),
    "CR-DTW": Look(SKY, "<", "-."),
    "CR-ERP": Look(INDIGO, ">", ":"),
    "SR": Look(GREEN, "^", "-."),
    "SR-SAR": Look(GREEN, "v", ":"),
    "CSF": Look(RED, "s", "-"),
    "CSF-SAR": Look(ORANGE, "D", "--"),
    "CSF-SAR-H": Look(WINE, "d", ":"),
    "AFFRF": Look(PINK, "P", ":"),
    "CSF+": Look(INK, "*", "-"),
    "relevant": Look(RED, "p", "-"),
    "exploratory": Look(INDIGO, "h", "-"),
    "random": Look(GREY, "x", ":"),
    "exact Jaccard": Look(INK, "o", ":"),
    "SAR": Look(ORANGE, "s", "--"),
    "figure3": Look(RED, "v", "-"),
    "spectral": Look(BLUE, "D", "--"),
    "louvain": Look(GREEN, "s", "-."),
}
_SPARE = [
    Look(*look)
    for look in product(PALETTE[:-1], "osD^vPX<>ph*", ("-", "--", "-.", ":"))
    if all(look[:2] != known[:2] for known in LOOKS.values())
]
# The first that is installed is used. Four are on IEEE's list. Liberation Sans has Arial's
# measures, and STIX, which comes with Matplotlib, has those of Times.
_FONTS = ("Arial", "Helvetica", "Times New Roman", "Cambria", "Liberation Sans", "STIXGeneral")
# For the characters that it lacks. Matplotlib complains of any that is not installed.
_SPARE_FONTS = (
    "DejaVu Sans",
    "Droid Sans Fallback",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Noto Sans CJK JP",
)
_INSTALLED = set(font_manager.get_font_names())
FONT = next(name for name in _FONTS if name in _INSTALLED)
# Matplotlib's default is Type 3, which publishers reject.
TRUETYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}
RC: Any = {
    **mpl.rc_params_from_file(
        Path(__file__).with_name("paper.mplstyle"), use_default_template=False
    ),
    **TRUETYPE,
    "font.family": [FONT, *(name for name in _SPARE_FONTS if name in _INSTALLED)],
    "axes.prop_cycle": rcsetup.cycler(color=PALETTE),
}
# The kit's style, for a `with` block or, as `@styled()`, for a drawing function.
styled = partial(mpl.rc_context, RC)


def looks(names: Iterable[object]) -> dict[object, Look]:
    """A look for each line of one figure. The papers' methods always get their own.

    Any other name gets a look from its spelling, so it keeps that look from figure to figure
    unless it would clash with another's. No such look is one of the kit's.

    >>> looks(["CSF", "mine"])["CSF"] == LOOKS["CSF"]
    True
    """
    chosen = {name: LOOKS.get(str(name), PLAIN) for name in names}
    for name in (name for name in chosen if str(name) not in LOOKS):
        start = zlib.crc32(str(name).encode()) % len(_SPARE)
        taken = [part for look in chosen.values() for part in (*look, look[:2])]
        offers = (look for look in _SPARE[start:] + _SPARE[:start] if look[:2] not in taken)
        chosen[name] = min(offers, key=lambda look: sum(map(taken.count, look)), default=PLAIN)
    return chosen


def canvas(
    rows: int = 1, columns: int = 1, height: float = 1.9, wide: bool | None = None, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with panels `height` inches high: a page wide if it has several columns."""
    width = WIDTHS["acm"][columns > 1 if wide is None else wide]
    figure = Figure((width, rows * height + 0.55), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
