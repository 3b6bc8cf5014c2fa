"""One clicked video, taken through each step of Zhou et al."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array, Floats
from vidrec_lab.algorithms.zhou import measures
from vidrec_lab.algorithms.zhou.cuboids import gram_starts
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media.keyframes import Keyframes
from vidrec_lab.collection.media.preview import frame_at
from vidrec_lab.recommenders import series

_WORTH_DRAWING = 8  # signatures
_MOST_KEYFRAMES = 24


def pick_video(videos: Collection) -> str:
    """A good video to click: one with some signatures that move, if any has, and many users."""
    moving = np.zeros(len(videos))
    if videos.has("cuboid"):
        found = series.series_of(videos).videos
        moving = np.array([np.count_nonzero(np.abs(one).mean(axis=1) > 1) for one in found])
    users = np.diff(videos.incidence.indptr)
    return str(videos.ids[np.lexsort((-users, -np.minimum(moving, _WORTH_DRAWING)))[0]])


def keyframes_of(videos: Collection, video: str, show: bool = True) -> Keyframes | None:
    """A video's first keyframes, with larger pictures; None if they give no signature.

    Without `show`, or without the file, the pictures are the blocks' grey levels.
    """
    rows = videos.rows([video])
    found = next(series.keyframes_of(videos.subset(rows))) if videos.has("cuboid") else None
    if found is None or not len(starts := gram_starts(found.shots, 2)):
        return None
    first, path = slice(starts[0], starts[0] + _MOST_KEYFRAMES), videos.playable["path"][video]
    blocks, times = found.blocks[first], found.times[first]

    def read() -> Array:
        if show and path and Path(path).is_file():
            frames = [frame_at(Path(path), time) for time in times]  # whose size may change
            return np.array([cv2.resize(frame, frames[0].shape[1::-1]) for frame in frames])
        return blocks.astype(np.uint8).reshape(-1, 8, 8, 1).repeat(3, axis=3)

    return Keyframes(blocks, times, found.shots[first], read)


def chosen_pairs(distances: Floats, first: Floats, second: Floats) -> pd.DataFrame:
    """A row for each `measure` and pair of signatures: its `EMD`, and whether it is `chosen`.

    `distances` are those between the signatures `first` and `second`. A measure has chosen a pair
    if its cost rises when that one distance does. A little noise settles ties.
    """
    gaps = [np.abs(rows).mean(axis=1) for rows in (first, second)]
    costs = {
        "kJ": lambda found: -measures.kappa_j(found),
        "DTW": measures.dtw,
        "ERP": lambda found: measures.erp(found, *gaps),
    }
    untied = distances + 1e-3 * np.random.default_rng(0).random(distances.shape)
    raised = untied + 1e-8 * np.eye(untied.size).reshape(-1, *untied.shape)
    row, column = np.indices(distances.shape).reshape(2, -1)
    cells = pd.DataFrame({"row": row, "column": column, "EMD": distances.ravel()})
    return pd.concat(
        cells.assign(measure=name, chosen=np.array(list(map(cost, raised))) > cost(untied))
        for name, cost in costs.items()
    )
