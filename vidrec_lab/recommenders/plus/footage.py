"""What CSF+ takes from keyframes: how a video moves and how it looks, inside any black bars."""

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, offsets_of
from vidrec_lab.algorithms.zhou import cuboids
from vidrec_lab.algorithms.zhou.cuboids import BLOCKS, GRID
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media.extraction import features
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.collection.media.stills import inside_bars
from vidrec_lab.fast.series import Series

STILL = 0.25  # grey levels of mean change, below which a signature says nothing
_BAR = 3.0  # the brightest that a block of a black bar gets
_BLANK = 2.0  # the standard deviation of the blocks of a frame of one colour


def _stretched(grids: Floats, inside: slice) -> Floats:
    """Spread the columns `inside` of (keyframes, 8, 8) grids over all eight."""
    lit = grids[:, :, inside].copy()
    if not 2 < lit.shape[2] < GRID:
        return grids
    # A bar seldom ends with a block. How dark the outer columns are tells how much it covers.
    levels = lit.mean(axis=(0, 1))
    share = np.clip(levels[[0, -1]].sum() / max(levels[[1, -2]].sum(), 1e-6), 0.1, 1)
    lit[:, :, [0, -1]] /= share
    widths = np.r_[share, np.ones(len(levels) - 2), share]
    centres = (np.cumsum(widths) - widths / 2) / widths.sum()
    wanted = (np.arange(GRID) + 0.5) / GRID
    return lit @ np.array([np.interp(wanted, centres, one) for one in np.eye(len(widths))])


def without_bars(blocks: Floats) -> Floats:
    """Block means of shape (keyframes, 64), as they would be had the video no black bars."""
    grids = blocks.reshape(-1, GRID, GRID)
    rows, columns = inside_bars(grids.max(axis=0), _BAR)
    grids = _stretched(_stretched(grids, columns).swapaxes(1, 2), rows).swapaxes(1, 2)
    return grids.reshape(-1, BLOCKS).astype(np.float32)


def _unit(values: Floats) -> Floats:
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-6)


def look_of(blocks: Floats, colours: Floats) -> Floats:
    """Where a video is bright, where it changes, and its colours. Blank keyframes do not count."""
    shown = _unit(blocks[blocks.std(axis=1) > _BLANK]).reshape(-1, GRID, GRID)
    if not len(shown):
        return np.zeros(BLOCKS + len(colours))
    mean, spread = shown.mean(axis=0), shown.std(axis=0)
    # Left and right are averaged, so that a mirrored copy looks the same.
    bright, changing = ((one + one[:, ::-1])[:, : GRID // 2].ravel() for one in (mean, spread))
    # The first colour is black, which bars and blank frames are.
    tints = np.sqrt(np.r_[0, colours[1:]] / max(colours[1:].sum(), 1e-9))
    return np.r_[_unit(bright), _unit(changing) * (spread.mean() > 0.005), tints]


def footage_of(videos: Collection) -> tuple[Series, Floats]:
    """Each video's signatures, less the still ones, and its `look_of`; zeros without media."""
    values, looks = [np.empty((0, BLOCKS), np.float32)] * len(videos), {}
    for row, found in enumerate(features(videos, keyframes())):
        if found is not None:
            blocks = without_bars(found["blocks"])
            grams = cuboids.signatures(blocks, cuboids.gram_starts(found["shot"], 2))
            values[row] = cuboids.normalised(grams[np.abs(grams).mean(axis=1) >= STILL])
            looks[row] = look_of(blocks, found["colours"])
    table = np.zeros((len(videos), max(map(len, looks.values()), default=2)), np.float32)
    table[list(looks)] = list(looks.values()) or 0
    return laid_end_to_end(values), table


def laid_end_to_end(videos: list[Floats]) -> Series:
    """A series without times or shots, which only the explorer's drawings would ask for."""
    values, offsets = np.concatenate(videos), offsets_of([len(video) for video in videos])
    return Series(values, offsets, np.zeros(len(values)), np.zeros(len(values), np.int32), None)
