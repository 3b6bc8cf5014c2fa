"""The columns of a collection's tables, and the names of its signals."""

from typing import Literal

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array

Origin = Literal["real", "synthetic", "mixed"]
TEXT, DATE, NUMBER = "str", "datetime64[ms]", "float64"
NOBODY = -1
PRECISIONS = pd.CategoricalDtype(["exact", "day", "month", "year"], ordered=True)
UNITS = ("ms", "D", "M", "Y")  # NumPy's, for each of `PRECISIONS`

# Dates are UTC. Missing text is "", a missing number NaN and a missing date NaT.
TABLES: dict[str, dict[str, object]] = {
    # Sorted by id, so a tie broken by row is broken by id. `owner` is a row of `users`.
    # `comment_list` is "complete", "partial" or "disabled" where a crawl found out.
    # `category` may name several, as "A|B". Clips cut from one source video share a `group`.
    "videos": {
        "video_id": TEXT,
        "title": TEXT,
        "description": TEXT,
        "tags": TEXT,
        "owner": "int32",
        "category": TEXT,
        "published": DATE,
        "duration": NUMBER,
        "views": NUMBER,
        "comment_count": NUMBER,
        "source": "bool",
        "comment_list": TEXT,
        "group": TEXT,
    },
    # In order of first appearance, so that no result depends on the pseudonyms.
    "users": {"pseudonym": TEXT},
    # `video` and `user` are rows of their tables. `mark` is a keyed digest of the comment's id,
    # or 0; it lets an update know the comment again, and no result may depend on it.
    "comments": {
        "video": "int32",
        "user": "int32",
        "time": DATE,
        "time_precision": PRECISIONS,
        "mark": "int64",
    },
    # Ids, since a target may lie outside the collection.
    "links": {"source": TEXT, "target": TEXT, "position": "int32"},
    # `problem` says why a file is unusable. `path` is "" in a collection shared without media.
    "media": {"video_id": TEXT, "path": TEXT, "digest": TEXT, "problem": TEXT},
    # A poster or thumbnail. `path` is "" in a shared copy.
    "pictures": {"video_id": TEXT, "path": TEXT, "digest": TEXT},
    # `kind` is "ratings", "copies" or "truth". Grades run from 1 to 5. An imported `rater`
    # is a number in order of first appearance, and `mark` a keyed digest of their name.
    "judged": {
        "kind": TEXT,
        "query": TEXT,
        "video": TEXT,
        "grade": NUMBER,
        "rater": TEXT,
        "edit": TEXT,
        "mark": "int64",
    },
}
# What a video has if it has each signal. Any other name means a set of vectors or series.
SIGNALS = {
    "cuboid": "playable media",
    "image": "a picture",
    "text": "a title, description or tags",
    "commenters": "a commenter in common with another video",
    "times": "a dated comment",
    "dates": "a date of publication",
    "durations": "a duration",
    "links": "a link to or from another video",
    "views": "a view count",
    "category": "a category",
}
_MISSING = {TEXT: "", "int32": NOBODY, "int64": 0, "bool": False}


def among(values: pd.Series | pd.Index, ids: pd.Index) -> Array:
    """Which of `values` are in `ids`. For text, pandas' own `isin` loops over `ids` in Python.

    >>> among(pd.Series(["b", "c", "b"]), pd.Index(["a", "b", "a"])).tolist()
    [True, False, True]
    """
    return np.asarray(ids.unique().get_indexer(pd.Index(values)) >= 0)


def conform(name: str, table: pd.DataFrame | None = None) -> pd.DataFrame:
    """`table` with exactly the columns and types of the table `name`, gaps filled in."""
    table = pd.DataFrame() if table is None else table.reset_index(drop=True)
    columns = {}
    for column, dtype in TABLES[name].items():
        missing = _MISSING.get(str(dtype))
        if column not in table:
            columns[column] = pd.Series(missing, index=table.index, dtype=dtype)
        elif missing is not None and table[column].hasnans:
            columns[column] = table[column].astype(object).fillna(missing).astype(dtype)
        else:
            columns[column] = table[column].astype(dtype)
    return pd.DataFrame(columns, copy=False)
