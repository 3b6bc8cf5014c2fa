"""Which videos lie close together in users' histories, for CSF+."""

import numpy as np
import pandas as pd
from scipy import sparse

REACH, DECAY = 7, 0.6


def in_order(comments: pd.DataFrame) -> pd.DataFrame | None:
    """Each user's first comment on each video, oldest first; None where no order is known.

    It is known from times that are good to the day, or from a file that lists user after user.
    """
    dated = comments["time"].notna() & ~comments["time_precision"].isin(["month", "year"])
    if 2 * dated.sum() > len(comments):
        comments = comments[dated].sort_values(["user", "time"], kind="stable")
    elif np.count_nonzero(np.diff(comments["user"])) + 1 != comments["user"].nunique():
        return None
    return comments.drop_duplicates(["user", "video"])


def closeness(ordered: pd.DataFrame, videos: int) -> sparse.csr_array:
    """From video to video: 1 for each user who went straight on, less for each step between."""
    user, video = ordered["user"].to_numpy(), ordered["video"].to_numpy()
    graph = sparse.csr_array((videos, videos))
    for steps in range(1, REACH + 1):
        same = user[steps:] == user[:-steps]
        weights = np.full(same.sum(), DECAY ** (steps - 1))
        ends = video[:-steps][same], video[steps:][same]
        graph += sparse.csr_array((weights, ends), shape=graph.shape)
    return graph
