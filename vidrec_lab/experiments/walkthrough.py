"""One clicked video, taken through each step of Zhou et al."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.zhou import jaccard, measures
from vidrec_lab.algorithms.zhou.cuboids import gram_starts
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media.decode import frames_at
from vidrec_lab.collection.media.keyframes import Keyframes
from vidrec_lab.recommenders import series
from vidrec_lab.recommenders.runs import Run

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
    """A video's first keyframes, at full size; None if they give no signature.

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
            frames = frames_at(path, times.tolist())  # whose size may change on the way
            return np.array([cv2.resize(frame, frames[0].shape[1::-1]) for frame in frames])
        return blocks.astype(np.uint8).reshape(-1, 8, 8, 1).repeat(3, axis=3)

    return Keyframes(blocks, times, found.shots[first], read)


def _aligned(distances: Floats, *gaps: Floats) -> Ints:
    """Walk back from the end, asking DTW, or with `gaps` ERP, which step was the cheapest."""

    def cost(n: int, m: int) -> float:
        start = distances[:n, :m]
        return float(measures.erp(start, gaps[0][:n], gaps[1][:m]) if gaps else measures.dtw(start))

    (n, m), pairs = distances.shape, []
    while n and m:
        here = distances[n - 1, m - 1]
        costs = (here, gaps[0][n - 1], gaps[1][m - 1]) if gaps else (here,) * 3
        steps = (n - 1, m - 1), (n - 1, m), (n, m - 1)
        best = int(np.argmin([cost(*step) + one for step, one in zip(steps, costs, strict=True)]))
        if best == 0 or not gaps:
            pairs.append((n - 1, m - 1))
        n, m = steps[best]
    return np.array(pairs[::-1], int).reshape(-1, 2)


def chosen_pairs(distances: Floats, first: Floats, second: Floats) -> pd.DataFrame:
    """A row for each `measure` and pair of signatures: its `EMD`, and whether it is `chosen`.

    `distances` are those between the signatures `first` and `second`.
    """
    gaps = (np.abs(rows).mean(axis=1) for rows in (first, second))
    chosen = {
        "kJ": np.column_stack(measures.matching(distances)),
        "DTW": _aligned(distances),
        "ERP": _aligned(distances, *gaps),
    }
    row, column = np.indices(distances.shape).reshape(2, -1)
    cells = pd.DataFrame({"row": row, "column": column, "EMD": distances.ravel()})
    return pd.concat(
        cells.assign(measure=name, chosen=cells.index.isin(pairs @ [distances.shape[1], 1]))
        for name, pairs in chosen.items()
    )


def explained_list(lists: Run, omega: float, videos: Collection) -> pd.DataFrame:
    """One query's list under Eq. 9, with each video's title and each signal's part of its score."""
    row, rows = videos.rows(lists.queries), videos.rows(lists.table["video"])
    shared = (videos.incidence[rows] @ videos.incidence[row].T).toarray().ravel()
    users = np.diff(videos.incidence.indptr)
    from_users = omega * jaccard.social_relevance(shared, users[row], users[rows])
    return lists.table[["rank", "video", "score"]].assign(
        from_content=lists.table["score"] - from_users,
        from_users=from_users,
        shared_users=shared,
        title=videos.videos["title"].to_numpy()[rows],
    )
