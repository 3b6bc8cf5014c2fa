"""The tables of a collection, and the views that follow from them. All are read-only."""

import copy
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.collection.schema import DATE, NOBODY, UNITS, Origin, conform
from vidrec_lab.collection.vectors import FEATURES, VectorSet
from vidrec_lab.support.errors import InputError

_COLUMNS = {"dates": "published", "durations": "duration", "views": "views", "category": "category"}


def protected(value: Any) -> Any:
    """`value` in a form through which nobody can change it for others. No number is copied.

    An array refuses writes. A table is a shallow copy, which pandas parts from the original when
    it is written to.
    """
    match value:
        case pd.DataFrame() | pd.Series():
            return value.copy(deep=False)
        case np.ndarray():
            value.flags.writeable = False
            return value.view()
        case sparse.csr_array():
            value = copy.copy(value)
            vars(value).update(protected(vars(value)))
        case VectorSet():
            return replace(value, table=protected(value.table))
        case dict() if type(value) is dict:
            return {name: protected(item) for name, item in value.items()}
        case list():
            return value.copy()
    return value


@dataclass(frozen=True, eq=False, repr=False)
class Tables:
    """What a `Collection` holds. `collection.schema` lists the columns of the tables.

    Attributes:
        sets: The named sets of vectors and of series; `vectors` and `series` give their tables.
        crawled: The day on which the data was gathered, as an ISO date.
        links_ranked: Whether a link's `position` is a rank. If not, it only numbers the rows.
        histories: Whether the source says that each user's comments are listed oldest first.
        folder: Where the collection is stored, with the answers of its study.
        derived: Where features are kept whose media is not, as in a shared copy.
    """

    name: str
    origin: Origin
    videos: pd.DataFrame
    users: pd.DataFrame = field(default_factory=lambda: conform("users"))
    comments: pd.DataFrame = field(default_factory=lambda: conform("comments"))
    links: pd.DataFrame = field(default_factory=lambda: conform("links"))
    media: pd.DataFrame = field(default_factory=lambda: conform("media"))
    judged: pd.DataFrame = field(default_factory=lambda: conform("judged"))
    sets: dict[str, VectorSet] = field(default_factory=dict)
    crawled: str | None = None
    link_origin: str = "the site's related links"
    folder: Path | None = None
    pictures: pd.DataFrame = field(default_factory=lambda: conform("pictures"))
    links_ranked: bool = True
    histories: bool = False
    derived: Path | None = None

    if not TYPE_CHECKING:  # A type checker would take this for leave to use any name.

        def __getattribute__(self, name: str) -> Any:
            value = super().__getattribute__(name)
            return value if name.startswith("_") else protected(value)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def ids(self) -> pd.Index:
        """The video ids, in row order."""
        return pd.Index(self.videos["video_id"])

    def rows(self, ids: Iterable[str]) -> Ints:
        """The row of each id."""
        wanted = pd.Index(list(ids), dtype=object)
        rows = self.ids.get_indexer(wanted)
        if (rows < 0).any():
            unknown = wanted[rows < 0]
            more = f" (and {len(unknown) - 1} more)" if len(unknown) > 1 else ""
            raise InputError(f"unknown video id {unknown[0]!r}{more} in {self.name}")
        return rows.astype(np.int64)

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """Videos by users, 1 where the user owns or commented on the video (Zhou et al. 4.2.1)."""
        owners = self.videos["owner"].to_numpy()
        owned = np.flatnonzero(owners != NOBODY).astype(np.int32)
        rows = np.concatenate([owned, self.comments["video"].to_numpy()])
        users = np.concatenate([owners[owned], self.comments["user"].to_numpy()])
        shape = (len(self), len(self.users))
        present = sparse.csr_array((np.ones(len(rows), dtype=bool), (rows, users)), shape=shape)
        return present.astype(np.int32)

    @cached_property
    def texts(self) -> list[str]:
        """Each video's title, description and tags."""
        videos = self.videos
        words = videos["title"] + " " + videos["description"] + " " + videos["tags"]
        return list(words.str.strip().to_numpy())

    @cached_property
    def playable(self) -> pd.DataFrame:
        """The rows of `media` that have no known problem, indexed by video id."""
        return self.media[self.media["problem"] == ""].set_index("video_id")

    @cached_property
    def categories(self) -> pd.DataFrame:
        """A row for each video and category of it: `video_id`, `category`. "A|B" gives two."""
        named = self.videos.loc[self.videos["category"] != "", ["video_id", "category"]]
        parts = named.assign(category=named["category"].str.split("|")).explode("category")
        parts["category"] = parts["category"].astype(str).str.strip()
        return parts[parts["category"] != ""].drop_duplicates(ignore_index=True)

    @cached_property
    def comment_spans(self) -> pd.DataFrame:
        """When each comment was written: from `start` up to but not including `end`; else NaT.

        A time that is known only to the year spans that year, whatever its clock says. Of two
        comments whose spans overlap, nobody knows which came first.
        """
        start = self.comments["time"].to_numpy(DATE, copy=True)
        end = start.copy()
        levels = self.comments["time_precision"].cat.codes.clip(lower=0).to_numpy()
        for level, unit in enumerate(UNITS):
            whole = start[levels == level].astype(f"datetime64[{unit}]")
            start[levels == level], end[levels == level] = whole, whole + 1
        return pd.DataFrame({"start": start, "end": end}, self.comments.index)

    @property
    def is_dated(self) -> bool:
        """Whether most comments have a time, so that the times give their order."""
        return bool(2 * self.comments["time"].count() > len(self.comments))

    @property
    def vectors(self) -> dict[str, pd.DataFrame]:
        """The sets with one vector for each video, as tables indexed by video id."""
        return {name: held.table for name, held in self.sets.items() if not held.is_series}

    @property
    def series(self) -> dict[str, pd.DataFrame]:
        """The sets with several vectors for each video, whose id repeats in the index."""
        return {name: held.table for name, held in self.sets.items() if held.is_series}

    @property
    def vector_notes(self) -> dict[str, str]:
        """How each set was made, such as by which model and revision; "" if it was imported."""
        return {name: held.note for name, held in self.sets.items()}

    @property
    def may_know_comments(self) -> list[str]:
        """The sets that `embed` did not make, and nobody declared independent of the comments."""
        return [name for name, held in self.sets.items() if held.origin == "unknown"]

    @property
    def features(self) -> pd.DataFrame:
        """The vectors that came from `features.csv`, indexed by video id; empty if none did."""
        return self.vectors.get(FEATURES, pd.DataFrame())

    @cached_property
    def contents(self) -> pd.DataFrame:
        """What each video is, by id: the digests of its `file` and `picture`, and its `text`."""
        columns = {
            "file": self.playable["digest"],
            "picture": self.pictures.set_index("video_id")["digest"],
            "text": pd.Series(self.texts, self.ids, dtype=str),
        }
        return pd.DataFrame({n: c.reindex(self.ids, fill_value="") for n, c in columns.items()})

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the data. The name, the file paths and the pseudonyms play no part."""
        digest = hashlib.sha256(f"{self.origin} {self.crawled} {len(self.users)}".encode())

        def add(table: pd.DataFrame, label: str = "") -> None:
            table = table.drop(columns=["mark", "comment_list"], errors="ignore")
            digest.update(f"{label}{len(table)}".encode())
            digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())

        videos, media = self.videos.drop(columns="group"), self.media[["video_id", "digest"]]
        features = self.features.reset_index()
        for table in (videos, self.comments, self.links, media, self.judged, features):
            add(table)
        # What later formats added counts only where it is used, so format 1 keeps its fingerprints.
        added = {"groups": self.videos.loc[self.videos["group"] != "", ["video_id", "group"]]}
        added["pictures"] = self.pictures[["video_id", "digest"]]
        added |= {f"vectors {n} ": self.vectors[n].reset_index() for n in sorted(self.vectors)}
        added |= {f"series {n} ": self.series[n].reset_index() for n in sorted(self.series)}
        for label, table in added.items():
            if len(table) and label != f"vectors {FEATURES} ":
                add(table, label)
        digest.update(b"unranked" * (not self.links_ranked) + b"histories" * self.histories)
        return digest.hexdigest()[:16]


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


def find_signal(videos: Tables, signal: str) -> Array:
    """A bool for each video; `Collection.having` gives the rules."""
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
