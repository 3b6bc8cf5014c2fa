"""What the content method sees in one video."""

import io

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.algorithms.zhou.cuboids import GRID, merge_blocks
from vidrec_lab.collection.media.keyframes import Keyframes
from vidrec_lab.report.style import BLUE, INK, RED, styled

_KEYFRAMES_SHOWN = 7


class _Shown(Figure):
    """A figure that a notebook can show without saving it, and so without publishing frames."""

    def _repr_png_(self) -> bytes:
        with styled(), io.BytesIO() as png:
            self.savefig(png, dpi=130)
            return png.getvalue()


@styled()
def signature(frames: Keyframes, start: int, v: Floats, mu: Floats) -> Figure:
    """A strip of keyframes, and the cuboids (`v`, `mu`) from keyframe `start` to the next."""
    figure = _Shown((7, 3.2), layout="constrained")
    above, below = figure.subfigures(2, height_ratios=[1, 1.9], squeeze=False).flat
    first = max(0, min(start - 2, len(frames) - _KEYFRAMES_SHOWN))
    for at, axes in enumerate(above.subplots(1, _KEYFRAMES_SHOWN), first):
        axes.axis("off")
        if at < len(frames):
            axes.imshow(frames.pictures[at])
            title = f"shot {frames.shots[at] + 1}, {frames.times[at]:.1f} s"
            axes.set_title(title, color=RED if at - start in (0, 1) else INK)
    outlined, changed, weights = below.subplots(1, 3)
    regions = merge_blocks(frames.blocks[start], 3.0).reshape(GRID, GRID)
    whole, shape = (0, GRID, GRID, 0), np.divide(*frames.pictures[start].shape[:2])
    outlined.imshow(frames.pictures[start], extent=whole, aspect=shape)
    row, column = np.nonzero(np.diff(regions, axis=1))
    outlined.vlines(column + 1, row, row + 1, "yellow", linewidth=0.8)
    row, column = np.nonzero(np.diff(regions, axis=0))
    outlined.hlines(row + 1, column, column + 1, "yellow", linewidth=0.8)
    reach = max(np.abs(v).max(), 1)
    colours = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
    below.colorbar(changed.imshow(v[regions, 0], aspect=shape, **colours), shrink=0.7)
    for axes, title in ((outlined, f"its {len(mu)} cuboids"), (changed, "their change v")):
        axes.set_title(title)
        axes.axis("off")
    weights.vlines(v[:, 0], 0, mu, BLUE)
    weights.set(
        title="the signature", xlabel="v, in grey levels", ylabel="weight μ", ylim=(0, None)
    )
    return figure


@styled()
def pairs(cells: pd.DataFrame) -> Figure:
    """The matrix of distances once for each measure, with the pairs that it chooses outlined."""
    figure = _Shown((7, 2.6), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    for axes, (name, rows) in zip(panels, cells.groupby("measure", sort=False), strict=True):
        matrix = rows.pivot(index="row", columns="column", values="EMD")
        image = axes.imshow(matrix, cmap="Blues_r", vmin=0, interpolation="nearest")
        chosen = rows[rows["chosen"]]
        for corner in chosen[["column", "row"]].to_numpy() - 0.5:
            axes.add_patch(Rectangle(corner, 1, 1, fill=False, color=RED, linewidth=1.2))
        axes.set_title(f"{name}: {np.isclose(chosen['EMD'], 0).sum()} of {len(matrix)} exact pairs")
        axes.set_xlabel("the copy's signatures")
        axes.locator_params(integer=True)
        axes.grid(False)
    panels[0].set_ylabel("the video's signatures")
    figure.colorbar(image, ax=panels, label="EMD", shrink=0.8)
    return figure
