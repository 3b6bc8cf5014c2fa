"""What two videos have in common: commenters, and matched keyframes."""

import base64

import cv2
import numpy as np

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.algorithms.zhou.emd import sim_c
from vidrec_lab.algorithms.zhou.measures import matching
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import NOBODY
from vidrec_lab.recommenders.content import CuboidRanker
from vidrec_lab.ui.widget import Json

PAIRS_SHOWN = 4
_MATRIX_SIDE = 300


def shared_people(videos: Collection, query: int, video: int) -> Json:
    """The number of `shared` commenters, that of each video, and whether one owner has both."""
    where, who = videos.comments["video"].to_numpy(), videos.comments["user"].to_numpy()
    ours, theirs = (np.unique(who[where == row]) for row in (query, video))
    owners = videos.videos["owner"].to_numpy()
    return {
        "shared": len(np.intersect1d(ours, theirs, assume_unique=True)),
        "query": len(ours),
        "video": len(theirs),
        "same_owner": bool(owners[query] == owners[video] != NOBODY),
    }


def _picture(similarities: Floats) -> str:
    height, width = (min(side, _MATRIX_SIDE) for side in similarities.shape)
    small = cv2.resize(similarities.astype(float), (width, height), interpolation=cv2.INTER_AREA)
    coloured = cv2.applyColorMap((255 * small).round().astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    png = cv2.imencode(".png", coloured)[1].tobytes()
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def matched_shots(ranker: CuboidRanker, query: int, video: int) -> Json | None:
    """The SimC matrix, kJ's matching on it, and the best match of the best pairs of shots.

    None if either video has no signatures.
    """
    series, how = ranker.series, ranker.measure
    if not len(series[query]) or not len(series[video]):
        return None
    distances = how.distances(series[query], series[video])
    similarities = sim_c(distances, how.scale)
    rows, columns = matching(distances, how.scale, how.threshold)
    ours, theirs = series.span(query), series.span(video)
    best: dict[tuple[int, int], Json] = {}
    for at in np.argsort(-similarities[rows, columns], kind="stable"):
        row, column = int(rows[at]), int(columns[at])
        best.setdefault(
            (series.shots[ours][row], series.shots[theirs][column]),
            {
                "cell": [row, column],
                "times": [float(series.times[ours][row]), float(series.times[theirs][column])],
                "similarity": float(similarities[row, column]),
            },
        )
    return {
        "matrix": _picture(similarities / similarities.max()),
        "highest": float(similarities.max()),
        "shape": list(distances.shape),
        "matched": np.column_stack([rows, columns]).tolist(),
        "pairs": list(best.values())[:PAIRS_SHOWN],
    }
