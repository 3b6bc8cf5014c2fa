"""One clicked video, taken through each step of Zhou et al., for the quickstart."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.algorithms.zhou import measures, shots
from vidrec_lab.algorithms.zhou.cuboids import gram_starts
from vidrec_lab.algorithms.zhou.emd import sim_c
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import decode
from vidrec_lab.collection.media.extraction import features
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.recommenders.series import series_of


def file_of(videos: Collection, video: str) -> Path | None:
    """The video's file, if it is here and has signatures."""
    path = videos.playable["path"].get(video, "") if videos.has("cuboid") else ""
    here = path and Path(path).is_file() and len(series_of(videos)[videos.rows([video])[0]])
    return Path(path) if here else None


def pick_video(videos: Collection) -> str:
    """A good video to click: one with signatures if there is any, and with many users."""
    users = pd.Series(np.diff(videos.incidence.indptr), videos.ids)
    order = users.sort_values(ascending=False, kind="stable").index
    with_media = (video for video in order[order.isin(videos.playable.index)])
    return str(next((video for video in with_media if file_of(videos, video)), order[0]))


def frame_changes(path: Path) -> pd.DataFrame:
    """How much each frame differs from the one before, and whether it starts a shot."""
    frames = shots.mark_shots(shots.score_frames(decode.frames(path, shots.SIDE)))
    rows = [(frame.time, frame.change, frame.starts_shot) for frame in frames]
    return pd.DataFrame(rows, columns=["time", "change", "starts_shot"])


def bigrams(videos: Collection, video: str) -> tuple[Floats, Floats]:
    """Each pair of consecutive keyframes in a shot of the video.

    Returns their times, of shape (bigrams, 2), and the grey levels of their blocks, of shape
    (bigrams, 2, 64).
    """
    (found,) = features(videos.subset(videos.rows([video])), keyframes())
    assert found is not None
    pairs = gram_starts(found["shot"], 2)[:, None] + np.arange(2)
    return found["time"][pairs], found["blocks"][pairs]


def matched_pairs(distances: Floats) -> pd.DataFrame:
    """A row for each pair of signatures: its SimC, and whether kJ matches it."""
    matched = np.zeros(distances.shape, dtype=bool)
    matched[measures.matching(distances)] = True
    row, column = np.indices(distances.shape).reshape(2, -1)
    pairs = {"ours": row, "theirs": column, "SimC": sim_c(distances).ravel()}
    return pd.DataFrame(pairs | {"matched": matched.ravel()})


def explained_list(lists: Run, terms: Mapping[str, Floats], videos: Collection) -> pd.DataFrame:
    """One query's list, with each video's title, shared users and the `terms` of its score."""
    row, rows = videos.rows(lists.queries), videos.rows(lists.table["video"])
    nothing = np.zeros((1, len(videos)))
    return lists.table[["rank", "video", "score"]].assign(
        from_content=terms.get("content", nothing)[0, rows],
        from_users=terms.get("social", nothing)[0, rows],
        shared_users=(videos.incidence[rows] @ videos.incidence[row].T).toarray().ravel(),
        title=videos.videos["title"].to_numpy()[rows],
        content=lists.settings["content"].iloc[0] if "content" in terms else "",
    )
