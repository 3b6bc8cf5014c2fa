"""The order in which users came to videos, and which videos lie close together in that order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.support.errors import Unsupported


def first_visits(videos: Collection) -> pd.DataFrame:
    """Each user's first comment on each video: `user`, `video` and `moment`, oldest first.

    The moments come from the times, if most comments have one. Otherwise they come from the order
    of the rows, but only if the source says that these are users' histories. Else they are NaT.
    """
    visits = videos.comments[["user", "video"]]
    rows = np.arange(len(visits)).astype("datetime64[ms]")
    undated = rows if videos.histories else np.full_like(rows, "NaT")
    visits = visits.assign(moment=videos.comment_spans["start"] if videos.is_dated else undated)
    return visits.sort_values(["user", "moment", "video"]).drop_duplicates(["user", "video"])


def histories(videos: Collection) -> pd.DataFrame:
    """The `first_visits` whose moment is known, each with its `step` in the user's history.

    Steps count from 0, and times that are equal at their precision share a step.
    """
    visits = videos.memo("first visits", lambda: first_visits(videos)).dropna()
    steps = visits.groupby("user")["moment"].rank(method="dense").astype(np.int64) - 1
    if not steps.any():
        raise Unsupported(
            f"the order of users' comments is unknown in {videos.name}; this method needs "
            "times that tell them apart, or a source whose rows are histories"
        )
    return visits[["user", "video"]].assign(step=steps).reset_index(drop=True)


@dataclass(frozen=True)
class WindowCounts:
    """How closely videos follow one another in users' histories. `window_counts` makes it."""

    moments_of: sparse.csr_array  # videos by moments; a moment is one step of one user
    videos_at: sparse.csr_array  # its transpose
    later: sparse.csr_array  # moments by moments: the weight of a pair of their videos
    earlier: sparse.csr_array  # its transpose

    def rows(self, queries: Ints, backward: float = 0.0) -> sparse.csr_array:
        """Queries by videos: the count after each query, plus `backward` times that before it."""
        start = self.moments_of[queries]
        counts = (start @ self.later + backward * (start @ self.earlier)) @ self.videos_at
        counts.data[counts.indices == np.repeat(queries, np.diff(counts.indptr))] = 0
        return counts


def window_counts(visits: pd.DataFrame, videos: int, weights: Floats) -> WindowCounts:
    """For each user who came to video v exactly d places after q, count `weights[d - 1]`.

    Where visits share a step, the count is the mean over all the orders that they could have had.
    Pairs of videos are formed only for the queries asked, so a large tie takes no extra memory.

    >>> visits = pd.DataFrame({"user": 0, "video": [0, 1, 2], "step": [0, 1, 1]})
    >>> window_counts(visits, 3, np.array([1.0, 0.5])).rows(np.array([0])).toarray()
    array([[0.  , 0.75, 0.75]])
    """
    opens = visits[["user", "step"]].diff().ne(0).any(axis=1).to_numpy()
    starts, users = np.flatnonzero(opens), visits["user"].to_numpy()[opens]
    ends = np.append(starts[1:], len(visits))
    sizes, count, width = ends - starts, len(starts), len(weights)
    # total[n] is the summed weight of all pairs among n visits in a row.
    steps = np.pad(weights, (2, 2 * sizes.max()))
    total = steps.cumsum().cumsum()
    first = np.arange(count)
    cells = [(first, first, total[sizes] / np.maximum(sizes * (sizes - 1), 1))]
    for ahead in range(1, width + 1):
        first = first[first + ahead < count]
        gap = starts[first + ahead] - ends[first]
        near = (users[first + ahead] == users[first]) & (gap < width)
        first, gap = first[near], gap[near]
        ours, theirs = sizes[first], sizes[first + ahead]
        across = total[ours + gap + theirs] - total[ours + gap] - total[gap + theirs] + total[gap]
        cells.append((first, first + ahead, across.clip(0) / (ours * theirs)))
    rows, columns, values = map(np.concatenate, zip(*cells, strict=True))
    later = sparse.csr_array((values, (rows, columns)), shape=(count, count))
    places = visits["video"].to_numpy(), opens.cumsum() - 1
    moments_of = sparse.csr_array((np.ones(len(visits)), places), shape=(videos, count))
    return WindowCounts(moments_of, moments_of.T.tocsr(), later, later.T.tocsr())
