"""The collection in memory."""

import hashlib
import html
from collections.abc import Callable, Hashable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.arrays import Ints
from vidrec_lab.collection import store
from vidrec_lab.collection.schema import NOBODY, TABLES, conform
from vidrec_lab.errors import InputError
from vidrec_lab.files import atomic_folder

Origin = Literal["real", "synthetic", "mixed"]
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False, repr=False)
class Collection:
    """Videos with their comments, links and media. `collection.schema` lists the columns.

    Treat the tables as read-only; `dataclasses.replace` gives a changed collection.

    Example:
        videos = Collection.open("data/microlens")
        videos.counts()["comments"]
    """

    name: str
    origin: Origin
    videos: pd.DataFrame
    users: pd.DataFrame = field(default_factory=lambda: conform("users"))
    comments: pd.DataFrame = field(default_factory=lambda: conform("comments"))
    links: pd.DataFrame = field(default_factory=lambda: conform("links"))
    media: pd.DataFrame = field(default_factory=lambda: conform("media"))
    judged: pd.DataFrame = field(default_factory=lambda: conform("judged"))
    features: pd.DataFrame = field(default_factory=pd.DataFrame)  # indexed by video id
    crawled: str | None = None  # an ISO date
    link_origin: str = "the site's related links"
    folder: Path | None = None
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def open(cls, folder: str | Path) -> "Collection":
        """Read the collection that `vidrec-lab import` or `save` left in a folder."""
        tables, about = store.read(Path(folder))
        return cls(**tables, **about, folder=Path(folder).resolve())

    def save(
        self, folder: str | Path, *, overwrite: bool = False, key: bytes | None = None
    ) -> "Collection":
        """Write the collection, with the `key` of its pseudonyms if given; media stays put."""
        folder = Path(folder)
        store.check_destination(folder, overwrite)
        tables = {name: getattr(self, name) for name in (*TABLES, "features")}
        about = {name: getattr(self, name) for name in store.ABOUT}
        with nullcontext(folder) if folder.exists() else atomic_folder(folder) as home:
            if key is not None:
                store.write_key(home, key)
            store.write(home, tables, about)
        return replace(self, folder=folder.resolve())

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
    def blind(self) -> "Collection":
        """The collection as a recommender may see it: without categories or judgments."""
        if self.judged.empty and not self.videos["category"].ne("").any():
            return self
        return replace(self, videos=self.videos.assign(category=""), judged=conform("judged"))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the data. The name, the file paths and the pseudonyms play no part."""
        digest = hashlib.sha256(f"{self.origin} {self.crawled} {len(self.users)}".encode())
        media = self.media[["video_id", "digest"]]
        features = self.features.reset_index()
        for whole in (self.videos, self.comments, self.links, media, self.judged, features):
            table = whole.drop(columns=["mark", "comment_list"], errors="ignore")
            digest.update(str(len(table)).encode())
            digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:16]

    def memo(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """`compute()`, kept for as long as this collection object lives."""
        if key not in self._memo:
            self._memo[key] = compute()
        value: Value = self._memo[key]
        return value

    def subset(self, rows: Ints) -> "Collection":
        """The videos at `rows`, with their comments, links and media. Users keep their numbers."""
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
            features=self.features[self.features.index.isin(ids)],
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
