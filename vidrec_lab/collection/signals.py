"""Which videos of a collection have which signal. Ask through `Collection.having`.

One rule holds throughout: a signal that is the same for every video that has it tells no videos
apart, so no video counts as having it.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection.tables import Tables

_COLUMNS = {"dates": "published", "durations": "duration", "views": "views", "category": "category"}


def _telling(values: pd.Series) -> Array:
    """Where a value is known, provided that the known values are not all the same."""
    known = (values.notna() & values.ne("")).to_numpy()
    return np.asarray(known & (values[known].nunique() > 1))


def _commenters(videos: Tables) -> Array:
    """Owners do not count on their own videos, even where they reply to comments."""
    video, user = (videos.comments[column].to_numpy() for column in ("video", "user"))
    guest = user != videos.videos["owner"].to_numpy()[video]
    ones, shape = np.ones(guest.sum(), dtype=bool), (len(videos), len(videos.users))
    visits = sparse.csr_array((ones, (video[guest], user[guest])), shape=shape)
    shared = np.bincount(visits.indices, minlength=len(videos.users)) > 1
    counts = visits @ shared.astype(np.int64)
    # Each video that has any has them all, as when one lone commenter is all that links them.
    alike = (counts[counts > 0] == shared.sum()).all()
    return np.asarray((counts > 0) & ~alike)


def _vectors(videos: Tables, name: str) -> Array:
    table = videos.sets[name].table if name in videos.sets else pd.DataFrame()
    rows = table.to_numpy()
    filled = rows.any(axis=1)
    found = np.flatnonzero(filled)
    differ = any((rows[at] != rows[found[0]]).any() for at in found)
    return np.asarray(table.index[filled].unique().get_indexer(videos.ids) >= 0) & differ


def having(videos: Tables, signal: str) -> Array:
    """A bool for each video. A name that is not built in means a set of vectors or series."""
    if signal in _COLUMNS:
        return _telling(videos.videos[_COLUMNS[signal]])
    if signal in ("cuboid", "image"):
        files = videos.playable if signal == "cuboid" else videos.pictures.set_index("video_id")
        return _telling(files["digest"].reindex(videos.ids))
    if signal == "text":
        words = (text.lower().split() for text in videos.texts if text)
        differ = any(one != other for one, other in pairwise(words))
        return np.array(list(map(bool, videos.texts)), bool) & differ
    if signal == "times":
        dated = videos.comments[_telling(videos.comments["time"])]
        return np.bincount(dated["video"], minlength=len(videos)) > 0
    if signal == "links":
        ends = np.array([videos.ids.get_indexer(videos.links[e]) for e in ("source", "target")])
        inside = ends[:, (ends >= 0).all(axis=0) & (ends[0] != ends[1])]
        return np.bincount(inside.ravel(), minlength=len(videos)) > 0
    return _commenters(videos) if signal == "commenters" else _vectors(videos, signal)
