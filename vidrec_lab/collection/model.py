"""The collection in memory."""

import hashlib
import html
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.collection import signals, store
from vidrec_lab.collection.schema import DATE, NOBODY, TABLES, UNITS, conform
from vidrec_lab.collection.vectors import FEATURES, checked
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import user_path

Origin = Literal["real", "synthetic", "mixed"]
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False, repr=False)
class Collection:
    """Videos with their comments, links, media, pictures and vectors.

    `Collection.open(folder)` reads one, and `collection.schema` lists the columns of its tables.
    Treat the tables as read-only; `dataclasses.replace` gives a changed collection.

    Attributes:
        vectors: Named sets of vectors, each a table of numbers indexed by video id.
        vector_notes: How each set was made, such as a model and its revision; "" if imported.
        crawled: The day on which the data was gathered, as an ISO date.
        links_ranked: Whether a link's `position` is a rank. If not, it only numbers the rows.
        histories: Whether the source says that each user's comments are listed oldest first.
        folder: Where the collection is stored, with the answers of its study.
        derived: Where features are kept whose media is not, as in a shared copy.

    Example:
        >>> table = pd.DataFrame({"video_id": ["a", "b", "c"], "title": ["Cats", "Dogs", ""]})
        >>> videos = Collection("pets", "real", conform("videos", table))
        >>> dict(videos.signals), videos.having("text").tolist(), videos.has("commenters")
        ({'text': 2}, [True, True, False], False)
    """

    name: str
    origin: Origin
    videos: pd.DataFrame
    users: pd.DataFrame = field(default_factory=lambda: conform("users"))
    comments: pd.DataFrame = field(default_factory=lambda: conform("comments"))
    links: pd.DataFrame = field(default_factory=lambda: conform("links"))
    media: pd.DataFrame = field(default_factory=lambda: conform("media"))
    judged: pd.DataFrame = field(default_factory=lambda: conform("judged"))
    vectors: dict[str, pd.DataFrame] = field(default_factory=dict)
    crawled: str | None = None
    link_origin: str = "the site's related links"
    folder: Path | None = None
    pictures: pd.DataFrame = field(default_factory=lambda: conform("pictures"))
    vector_notes: dict[str, str] = field(default_factory=dict)
    links_ranked: bool = True
    histories: bool = False
    derived: Path | None = None
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def open(cls, folder: str | Path) -> "Collection":
        """Read the collection that `vidrec-lab import` or `save` left in a folder."""
        return cls(**store.read(user_path(folder)))

    def save(
        self, folder: str | Path, *, overwrite: bool = False, key: bytes | None = None
    ) -> "Collection":
        """Write the collection, with the `key` of its pseudonyms if given; media stays put."""
        tables = {name: getattr(self, name) for name in TABLES}
        about = {name: getattr(self, name) for name in store.ABOUT}
        folder = user_path(folder)
        store.save(folder, tables, self.vectors, about, overwrite=overwrite, key=key)
        derived = store.derived_in(folder.resolve()) or self.derived
        return replace(self, folder=folder.resolve(), derived=derived)

    def __len__(self) -> int:
        return len(self.videos)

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
        return list(words.str.strip())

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
    def features(self) -> pd.DataFrame:
        """The vectors that came from `features.csv`, indexed by video id; empty if none did."""
        return self.vectors.get(FEATURES, pd.DataFrame())

    def with_vectors(self, name: str, table: pd.DataFrame, note: str = "") -> "Collection":
        """This collection with one more set of vectors, in place of any set of that name.

        Args:
            name: What `content=` calls the set: small letters, digits, `-` and `_`.
            table: Numbers of shape (videos, dimensions), indexed by id. It may leave videos out.
            note: How the vectors were made, such as a model and its revision.

        Example:
            >>> table = conform("videos", pd.DataFrame({"video_id": ["a", "b", "c"]}))
            >>> mine = pd.DataFrame([[1, 0], [0, 1]], index=["a", "c"])
            >>> Collection("pets", "real", table).with_vectors("mine", mine).having("mine").tolist()
            [True, False, True]
        """
        return replace(
            self,
            vectors=self.vectors | {name: checked(name, table, self.ids)},
            vector_notes=self.vector_notes | {name: note},
        )

    def store_vectors(self, name: str, table: pd.DataFrame, note: str = "") -> "Collection":
        """Add a set of vectors to the stored collection, as `with_vectors` does, and return that.

        Whatever others have stored since this collection was opened is kept. If they changed a
        video that `table` describes, nothing is stored.
        """
        if self.folder is None:
            raise InputError(f"{self.name} is not stored in a folder; `save` it first")
        table = checked(name, table, self.ids)
        with store.locked(self.folder):
            stored = Collection.open(self.folder)
            if len(changed := table.index.intersection(self.changed_in(stored))):
                raise InputError(
                    f"{changed[0]!r} changed in {self.folder} while its vector was being made;"
                    " make the vectors again"
                )
            return stored.with_vectors(name, table, note).save(self.folder, overwrite=True)

    def changed_in(self, other: "Collection") -> pd.Index:
        """The ids of the videos that have another file, picture or text in `other`."""
        both = self.ids.intersection(other.ids)
        return both[(self.contents.loc[both] != other.contents.loc[both]).any(axis=1)]

    @cached_property
    def contents(self) -> pd.DataFrame:
        """What each video is, by id: the digests of its `file` and `picture`, and its `text`."""
        columns = {
            "file": self.playable["digest"],
            "picture": self.pictures.set_index("video_id")["digest"],
            "text": pd.Series(self.texts, self.ids, dtype=str),
        }
        return pd.DataFrame({n: c.reindex(self.ids, fill_value="") for n, c in columns.items()})

    def having(self, signal: str) -> Array:
        """Which videos have a signal: a bool for each, in row order.

        A signal that is the same wherever it is known tells no videos apart, so none has it.

        Args:
            signal: "cuboid" (playable media), "image" (a picture), "text", "commenters" (shares
                one with another video; its owner is none), "times" (a dated comment), "dates"
                (of publication), "links" (to or from another video here), "views", "category",
                or the name of a set of vectors. No video has a signal of any other name.
        """
        return self.memo(("having", signal), lambda: signals.having(self, signal))

    def has(self, signal: str) -> bool:
        """Whether any video has the signal."""
        return bool(self.having(signal).any())

    def mostly(self, signal: str) -> bool:
        """Whether over half of the videos have the signal."""
        return 2 * int(self.having(signal).sum()) > len(self)

    @property
    def signals(self) -> Counter[str]:
        """The signals that the collection has, each with its number of videos. Others give 0."""
        names = (*signals.BUILT_IN, *sorted(self.vectors))
        return Counter({name: int(self.having(name).sum()) for name in names if self.has(name)})

    @cached_property
    def blind(self) -> "Collection":
        """What a recommender may see: no categories, groups, judgments or study's folder."""
        labelled = self.videos[["category", "group"]].ne("").any(axis=None)
        if self.folder is None and self.judged.empty and not labelled:
            return self
        unlabelled = self.videos.assign(category="", group="")
        return replace(self, videos=unlabelled, judged=conform("judged"), folder=None)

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
        # What format 2 added counts only where it is used, so format 1 keeps its fingerprints.
        added = {
            "groups": self.videos.loc[self.videos["group"] != "", ["video_id", "group"]],
            "pictures": self.pictures[["video_id", "digest"]],
            **{
                f"vectors {name} ": self.vectors[name].reset_index()
                for name in sorted(self.vectors.keys() - {FEATURES})
            },
        }
        for label, table in added.items():
            if len(table):
                add(table, label)
        digest.update(b"unranked" * (not self.links_ranked) + b"histories" * self.histories)
        return digest.hexdigest()[:16]

    def memo(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """`compute()`, kept for as long as this collection object lives."""
        if key not in self._memo:
            self._memo[key] = compute()
        value: Value = self._memo[key]
        return value

    def subset(self, rows: Ints) -> "Collection":
        """The videos at `rows`, with all that belongs to them. Users keep their numbers."""
        kept = np.zeros(len(self), dtype=bool)
        kept[rows] = True
        ids = self.ids[kept]
        comments = self.comments[kept[self.comments["video"]]]
        renumbered = comments.assign(video=(np.cumsum(kept) - 1)[comments["video"]])
        judged = self.judged["query"].isin(ids) & self.judged["video"].isin(ids)
        return replace(
            self,
            videos=conform("videos", self.videos[kept]),
            comments=conform("comments", renumbered),
            links=conform("links", self.links[self.links["source"].isin(ids)]),
            media=conform("media", self.media[self.media["video_id"].isin(ids)]),
            judged=conform("judged", self.judged[judged]),
            pictures=conform("pictures", self.pictures[self.pictures["video_id"].isin(ids)]),
            vectors={name: table[table.index.isin(ids)] for name, table in self.vectors.items()},
        )

    def counts(self) -> dict[str, int | float]:
        """How much the collection holds. `users` includes owners."""
        return {
            "videos": len(self),
            "users": int(np.count_nonzero(np.bincount(self.incidence.indices))),
            "comments": len(self.comments),
            "links": len(self.links),
            "hours": round(float(self.videos["duration"].sum()) / 3600, 3),
            "with_media": len(self.playable),
            "failed_media": len(self.media) - len(self.playable),
            "with_picture": len(self.pictures),
            "with_text": sum(map(bool, self.texts)),
            "with_category": int(self.videos["category"].ne("").sum()),
            "with_features": len(self.features),
            "judgments": len(self.judged),
        }

    @property
    def label(self) -> str:
        """The name, origin and size, as figures and reports give them."""
        return f"{self.name} ({self.origin}, {len(self):,} video{'s' * (len(self) != 1)})"

    def __repr__(self) -> str:
        return f"<Collection {self.label}>"

    def _repr_html_(self) -> str:
        held = {name.replace("_", " "): f"{n:,}" for name, n in self.counts().items() if n}
        heading = f'<b class="tex2jax_ignore mathjax_ignore">{html.escape(self.label)}</b>'
        return heading + str(pd.DataFrame([held]).to_html(index=False, border=0))
