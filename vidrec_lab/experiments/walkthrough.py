"""One clicked video, taken through each step of Zhou et al., for the quickstart."""

from pathlib import Path

import numpy as np
import pandas as pd

from vidrec_lab.arrays import Array
from vidrec_lab.collection import Collection
from vidrec_lab.content import measures
from vidrec_lab.content.cuboids import GRID, cuboids, gram_starts, merge_blocks
from vidrec_lab.content.emd import emd_matrix, sim_c
from vidrec_lab.content.series import series_of
from vidrec_lab.errors import Unsupported
from vidrec_lab.media import decode, shots
from vidrec_lab.media.extraction import features
from vidrec_lab.media.keyframes import keyframes
from vidrec_lab.recommenders.base import Recommender, run
from vidrec_lab.recommenders.content import Content, resolve_signal
from vidrec_lab.recommenders.fusion import Fusion
from vidrec_lab.recommenders.social import Social


def file_of(videos: Collection, video: str) -> Path | None:
    """The video's file, if it is here and has signatures."""
    path = videos.playable["path"].get(video, "")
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


def liveliest_bigram(videos: Collection, video: str) -> tuple[list[float], Array, pd.DataFrame]:
    """The two keyframes' times, each block's cuboid, and the cuboids' v and mu."""
    (found,) = features(videos.subset(videos.rows([video])), keyframes())
    assert found is not None
    starts, blocks = gram_starts(found["shot"], 2), found["blocks"]
    start = starts[np.abs(blocks[starts + 1] - blocks[starts]).mean(axis=1).argmax()]
    values, weights = cuboids(blocks[start : start + 2])
    labels = merge_blocks(blocks[start], 3.0).reshape(GRID, GRID)
    table = pd.DataFrame({"v": values[:, 0], "mu": weights})
    return found["time"][start : start + 2].tolist(), labels, table


def nearest_by_kj(videos: Collection, video: str) -> tuple[str, float, pd.DataFrame] | None:
    """The most similar video, its kJ, and the SimC of each pair of signatures."""
    best = run({"CR": Content("cuboid")}, videos, [video], 1).table
    if best.empty:
        return None
    ours, theirs = (series_of(videos)[row] for row in videos.rows([video, best["video"][0]]))
    distances = emd_matrix(ours, theirs)
    matched = np.zeros(distances.shape, dtype=bool)
    matched[measures.matching(distances)] = True
    row, column = np.indices(distances.shape).reshape(2, -1)
    pairs = {"ours": row, "theirs": column, "SimC": sim_c(distances).ravel()}
    return best["video"][0], best["score"][0], pd.DataFrame(pairs | {"matched": matched.ravel()})


def explained_list(
    videos: Collection, video: str, omega: float = 0.7, top: int = 10
) -> pd.DataFrame:
    """CSF's list with each signal's part of the score, from the signals that the collection has."""
    signals: dict[str, Recommender] = {"content": Content(), "social": Social()}
    row, scores = videos.rows([video]), {}
    for name, signal in signals.items():
        try:
            scores[name] = signal.fit(videos.blind).scores(row)[0]
        except Unsupported:
            continue
    if not scores:
        raise Unsupported(f"{videos.name} has neither content nor users")
    omega = omega if len(scores) == 2 else float("social" in scores)
    table = run({"CSF": Fusion(Content(), Social(), omega)}, videos, [video], top).table
    rows, nothing = videos.rows(table["video"]), np.zeros(len(videos))
    return table[["rank", "video", "score"]].assign(
        from_content=(1 - omega) * scores.get("content", nothing)[rows],
        from_users=omega * scores.get("social", nothing)[rows],
        shared_users=(videos.incidence[rows] @ videos.incidence[row].T).toarray().ravel(),
        title=videos.videos["title"].to_numpy()[rows],
        content=resolve_signal(videos) if "content" in scores else "",
    )
