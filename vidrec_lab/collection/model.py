"""The collection in memory."""

import secrets
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.collection import store
from vidrec_lab.collection.schema import SIGNALS, Origin, among, conform
from vidrec_lab.collection.tables import Tables, find_signal, protected
from vidrec_lab.collection.vectors import VectorSet, checked, series_table
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import user_path

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False, repr=False)
class Collection(Tables):
    """Videos with their comments, links, media, pictures and vectors.

    `Collection.open(folder)` reads one, and `Collection.from_tables` makes one. Whatever it hands
    out is read-only, or a copy; `dataclasses.replace` gives a changed collection.

    Example:
        >>> table = pd.DataFrame({"video_id": ["a", "b", "c"], "title": ["Cats", "Dogs", ""]})
        >>> videos = Collection.from_tables(videos=table)
        >>> dict(videos.signals), videos.having("text").tolist(), videos.has("commenters")
        ({'text': 2}, [True, True, False], False)
    """

    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def open(cls, folder: str | Path) -> "Collection":
        """Read the collection that `vidrec-lab import` or `save` left in a folder."""
        return cls(**store.read(user_path(folder)))

    @classmethod
    def from_tables(
        cls,
        videos: pd.DataFrame | None = None,
        comments: pd.DataFrame | None = None,
        series: Mapping[str, ArrayLike] | None = None,
        *,
        links: pd.DataFrame | None = None,
        ratings: pd.DataFrame | None = None,
        features: pd.DataFrame | None = None,
        histories: bool = False,
        independent: Iterable[str] = (),
        name: str = "tables",
        origin: Origin = "real",
    ) -> "Collection":
        """A collection in memory, from tables with the columns of `videos.csv` and its kin.

        The tables are checked as an import's are, and users' names become pseudonyms.

        Args:
            series: An array of shape (rows, dimensions) for each video id, with its rows in order
                of time. They become the set "series", which takes the place of cuboid signatures.
            histories: Whether each user's comments are listed in order, oldest first.
            independent: Which of "features" and "series" were made without the comments.
        """
        from vidrec_lab.collection.intake import draft, readers

        if origin not in get_args(Origin):
            raise InputError(f"the origin {origin!r} is none of {', '.join(get_args(Origin))}")
        frames = {"videos": videos, "comments": comments, "links": links}
        given = readers.read_frames(frames | {"ratings": ratings, "features": features})
        if series is not None:
            given.series["series"] = series_table(series)
        given = replace(given, histories=histories, independent=independent)
        return cls(name, origin, **draft.finished(given, secrets.token_bytes(32)))

    def save(
        self, folder: str | Path, *, overwrite: bool = False, key: bytes | None = None
    ) -> "Collection":
        """Write the collection, with the `key` of its pseudonyms if given; media stays put."""
        store.save(self, user_path(folder), overwrite, key)
        home = user_path(folder).resolve()
        derived = home / store.DERIVED if (home / store.DERIVED).is_dir() else self.derived
        return replace(self, folder=home, derived=derived)

    def with_vectors(
        self, name: str, table: pd.DataFrame, note: str = "", *, independent: bool = False
    ) -> "Collection":
        """This collection with one more set of vectors, in place of any set of that name.

        Args:
            name: What `content=` calls the set: up to 64 small letters, digits, `-` and `_`.
            table: Numbers of shape (videos, dimensions), indexed by id. It may leave videos out.
            note: How the vectors were made, such as a model and its revision.
            independent: That no comment went into them. Without it, `hold_out` drops the set.

        Example:
            >>> videos = Collection.from_tables(pd.DataFrame({"video_id": ["a", "b", "c"]}))
            >>> mine = pd.DataFrame([[1, 0], [0, 1]], index=["a", "c"])
            >>> videos.with_vectors("mine", mine).having("mine").tolist()
            [True, False, True]
        """
        return self._with(name, VectorSet.own(table, note, independent))

    def with_series(
        self, name: str, arrays: Mapping[str, ArrayLike], *, independent: bool = False
    ) -> "Collection":
        """As `with_vectors`, for an array of shape (rows, dimensions) for each video id."""
        own = VectorSet.own(series_table(arrays), "", independent)
        return self._with(name, replace(own, is_series=True))

    def _with(self, name: str, given: VectorSet) -> "Collection":
        return replace(self, sets=self.sets | {name: checked(name, given, self.ids)})

    def without(self, names: Iterable[str]) -> "Collection":
        """This collection without these sets of vectors or series."""
        gone = set(names)
        return replace(self, sets={n: held for n, held in self.sets.items() if n not in gone})

    def store_vectors(
        self, name: str, table: pd.DataFrame, note: str = "", *, independent: bool = False
    ) -> "Collection":
        """As `with_vectors`, and store the result in the collection's folder."""
        return self.store_set(name, VectorSet.own(table, note, independent))

    def store_set(self, name: str, given: VectorSet) -> "Collection":
        """Add a set to the stored collection, keeping whatever others have stored meanwhile.

        If they changed a video that the set describes, nothing is stored.
        """
        if self.folder is None:
            raise InputError(f"{self.name} is not stored in a folder; `save` it first")
        ids = checked(name, given, self.ids).table.index.unique()
        with store.locked(self.folder):
            stored = Collection.open(self.folder)
            if (changed := self.contents.loc[ids].ne(stored.contents.reindex(ids))).any(axis=None):
                video = changed.any(axis=1).idxmax()
                raise InputError(f"{video!r} changed in {self.folder} meanwhile; redo its vector")
            return stored._with(name, given).save(self.folder, overwrite=True)

    def having(self, signal: str) -> Array:
        """Which videos have a signal: a bool for each, in row order.

        A signal that is the same wherever it is known tells no videos apart, so none has it.
        `schema.SIGNALS` lists the built-in names. Any other means a set of vectors or series.
        """
        return protected(self.memo(("having", signal), lambda: find_signal(self, signal)))

    def has(self, signal: str) -> bool:
        """Whether any video has the signal."""
        return bool(self.having(signal).any())

    def mostly(self, signal: str) -> bool:
        """Whether over half of the videos have the signal."""
        return 2 * int(self.having(signal).sum()) > len(self)

    @property
    def signals(self) -> Counter[str]:
        """The signals that the collection has, each with its number of videos. Others give 0."""
        names = (*SIGNALS, *sorted(self.sets))
        return Counter({name: int(self.having(name).sum()) for name in names if self.has(name)})

    @cached_property
    def blind(self) -> "Collection":
        """What a recommender may see: no categories, groups, judgments or study's folder."""
        labelled = self.videos[["category", "group"]].ne("").any(axis=None)
        if self.folder is None and self.judged.empty and not labelled:
            return self
        unlabelled = self.videos.assign(category="", group="")
        return replace(self, videos=unlabelled, judged=conform("judged"), folder=None)

    def memo(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """`compute()`, kept for as long as this collection object lives."""
        if key not in self._memo:
            self._memo[key] = compute()
        return cast(Value, self._memo[key])

    def subset(self, rows: Ints) -> "Collection":
        """The videos at `rows`, with all that belongs to them. Users keep their numbers."""
        kept = np.zeros(len(self), dtype=bool)
        kept[rows] = True
        ids = self.ids[kept]
        comments = self.comments[kept[self.comments["video"]]]
        renumbered = comments.assign(video=(np.cumsum(kept) - 1)[comments["video"]])
        judged = among(self.judged["query"], ids) & among(self.judged["video"], ids)
        return replace(
            self,
            videos=conform("videos", self.videos[kept]),
            comments=conform("comments", renumbered),
            links=conform("links", self.links[among(self.links["source"], ids)]),
            media=conform("media", self.media[among(self.media["video_id"], ids)]),
            judged=conform("judged", self.judged[judged]),
            pictures=conform("pictures", self.pictures[among(self.pictures["video_id"], ids)]),
            sets={name: held.of(ids) for name, held in self.sets.items()},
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
