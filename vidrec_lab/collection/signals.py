"""Which videos of a collection have which signal. Ask through `Collection.having`.

One rule holds throughout: a signal that is the same for every video that has it tells no videos
apart, so no video counts as having it.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection.tables import Tables


def _telling(values: pd.Series) -> Array:
    """Where a value is known, provided that the known values are not all the same."""
    known = (values.notna() & values.ne("")).to_numpy()
    return np.asarray(known & (values[known].nunique() > 1))


def _files(videos: Tables, files: pd.DataFrame) -> Array:
    return _telling(files["digest"].reindex(videos.ids))


def _text(videos: Tables) -> Array:
    texts = videos.texts
    words = (text.lower().split() for text in texts if text)
    first = next(words, None)
    return np.array(list(map(bool, texts)), bool) & any(other != first for other in words)


def _commenters(videos: Tables) -> Array:
    """Owners do not count on their own videos, even where they reply to comments."""
    video, user = (videos.comments[column].to_numpy() for column in ("video", "user"))
    guest = user != videos.videos["owner"].to_numpy()[video]
    visits = sparse.csr_array(
        (np.ones(guest.sum(), dtype=bool), (video[guest], user[guest])),
        shape=(len(videos), len(videos.users)),
    )
    shared = np.bincount(visits.indices, minlength=len(videos.users)) > 1
    counts = visits @ shared.astype(np.int64)
    # Each video that has any has them all, as when one lone commenter is all that links them.
    alike = (counts[counts > 0] == shared.sum()).all()
    return np.asarray((counts > 0) & ~alike)


def _times(videos: Tables) -> Array:
    dated = videos.comments[_telling(videos.comments["time"])]
    return np.bincount(dated["video"], minlength=len(videos)) > 0


def _links(videos: Tables) -> Array:
    source, target = (videos.ids.get_indexer(videos.links[end]) for end in ("source", "target"))
    inside = (source >= 0) & (target >= 0) & (source != target)
    return np.bincount(np.r_[source[inside], target[inside]], minlength=len(videos)) > 0


def _vectors(videos: Tables, name: str) -> Array:
    table = videos.sets[name].table if name in videos.sets else pd.DataFrame()
    rows = table.to_numpy()
    filled = rows.any(axis=1)
    found = np.flatnonzero(filled)
    differ = any((rows[at] != rows[found[0]]).any() for at in found)
    return np.asarray(table.index[filled].unique().get_indexer(videos.ids) >= 0) & differ


_BUILT_IN: dict[str, Callable[[Tables], Array]] = {
    "cuboid": lambda videos: _files(videos, videos.playable),
    "image": lambda videos: _files(videos, videos.pictures.set_index("video_id")),
    "text": _text,
    "commenters": _commenters,
    "times": _times,
    "dates": lambda videos: _telling(videos.videos["published"]),
    "durations": lambda videos: _telling(videos.videos["duration"]),
    "links": _links,
    "views": lambda videos: _telling(videos.videos["views"]),
    "category": lambda videos: _telling(videos.videos["category"]),
}


def having(videos: Tables, signal: str) -> Array:
    """A bool for each video. A name that is not built in means a set of vectors or series."""
    return _BUILT_IN[signal](videos) if signal in _BUILT_IN else _vectors(videos, signal)
