"""What a crawl has done so far. Each video is one SQLite transaction, so a kill loses only that.

It holds pseudonyms and digests: no user's name, no comment's text, and no query or address.
"""

import io
import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from vidrec_lab.collection import store
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.collection.intake.people import is_nobody
from vidrec_lab.collection.marks import marks, pseudonym
from vidrec_lab.sources.exports import Comment, Json, draft_of

TOO_LONG, VANISHED, UNAVAILABLE, FAILED = "too long", "vanished", "unavailable", "failed"
MIX_ORIGIN = "YouTube Mix lists, a proxy for related links"
_TABLES = """
CREATE TABLE IF NOT EXISTS kept (video TEXT UNIQUE, target TEXT, seconds REAL, related TEXT);
CREATE TABLE IF NOT EXISTS left_out (video TEXT PRIMARY KEY, why TEXT, seconds REAL);
CREATE TABLE IF NOT EXISTS unsaved (video TEXT, comments BLOB, related TEXT, file TEXT);
CREATE TABLE IF NOT EXISTS due (video TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS capped (video TEXT PRIMARY KEY, comments INTEGER);
CREATE TABLE IF NOT EXISTS targets (target TEXT PRIMARY KEY);
"""


@dataclass
class Visit:
    """What one visit to a video found, with its users still named."""

    video: Json
    comments: list[Comment]
    related: list[str] = field(default_factory=list)
    file: str = ""  # its name in the media folder
    capped: bool = False  # whether the limit on comments cut the list


def was_crawled(folder: Path) -> bool:
    """A refresh of an imported collection leaves a ledger too, but one without targets."""
    if not (folder / store.CRAWL_FILE).exists():
        return False
    with closing(Ledger(folder, b"")) as ledger:
        return bool(ledger.targets())


class Ledger:
    def __init__(self, folder: Path, key: bytes) -> None:
        self._folder, self._key = folder, key
        self._db = sqlite3.connect(folder / store.CRAWL_FILE)
        self._db.executescript(_TABLES)

    def close(self) -> None:
        self._db.close()

    def kept(self) -> list[tuple[str, str, float, list[str]]]:
        """In the order of the crawl: each video, its target, its seconds and its Mix."""
        rows = self._db.execute("SELECT * FROM kept ORDER BY rowid")
        return [(*row[:3], json.loads(row[3])) for row in rows]

    def left_out(self) -> dict[str, tuple[str, float | None]]:
        """Why each video was passed over, and its seconds if it was too long."""
        rows = self._db.execute("SELECT * FROM left_out ORDER BY video")
        return {video: (why, seconds) for video, why, seconds in rows}

    def targets(self, adding: Iterable[str] = ()) -> set[str]:
        """The digests of all that this crawl was ever asked for."""
        with self._db:
            self._db.executemany("INSERT OR IGNORE INTO targets VALUES (?)", zip(adding))
        return {target for (target,) in self._db.execute("SELECT * FROM targets")}

    def due(self, videos: Iterable[str]) -> list[str]:
        """What an interrupted refresh has left; or else all of `videos`, as a new one."""
        with self._db:
            if not self._db.execute("SELECT 1 FROM due").fetchone():
                self._db.executemany("INSERT INTO due VALUES (?)", zip(videos))
        return [video for (video,) in self._db.execute("SELECT * FROM due ORDER BY rowid")]

    def end_refresh(self) -> None:
        """The videos that gave nothing stay due until here, so a resumed refresh tries them."""
        with self._db:
            self._db.execute("DELETE FROM due")

    def capped_below(self, limit: int) -> list[str]:
        """The videos whose comments were cut at a lower limit than this."""
        rows = self._db.execute(
            "SELECT video FROM capped WHERE comments < ? ORDER BY rowid", (limit,)
        )
        return [video for (video,) in rows]

    def leave_out(self, video: str, why: str, seconds: float | None = None) -> None:
        with self._db:
            self._db.execute("REPLACE INTO left_out VALUES (?, ?, ?)", (video, why, seconds))

    def add(self, visit: Visit, target: str | None = None) -> None:
        """Record a new video under its `target`, or without one a refresh."""
        video, related = visit.video["video_id"], json.dumps(visit.related)
        comments = draft_of([], visit.comments).comments
        comments["mark"] = marks(comments.pop("comment_id"), self._key)
        comments["user_id"] = self._masked(comments["user_id"].tolist())
        row = visit.video | {"owner": self._masked([visit.video["owner"]])[0]}
        unsaved = (json.dumps(row), comments.to_parquet(), related, visit.file)
        with self._db:
            self._db.execute("INSERT INTO unsaved VALUES (?, ?, ?, ?)", unsaved)
            self._db.execute("DELETE FROM left_out WHERE video = ?", (video,))
            self._db.execute("DELETE FROM due WHERE video = ?", (video,))
            self._db.execute("DELETE FROM capped WHERE video = ?", (video,))
            if visit.capped:
                self._db.execute("INSERT INTO capped VALUES (?, ?)", (video, len(visit.comments)))
            if target is not None:
                kept = (video, target, row["duration"], related)
                self._db.execute("INSERT INTO kept VALUES (?, ?, ?, ?)", kept)

    def _masked(self, names: list[str]) -> list[str]:
        nobody = is_nobody(pd.Index(names, dtype=str))
        pairs = zip(names, nobody, strict=True)
        return ["" if empty else pseudonym(name, self._key) for name, empty in pairs]

    def unsaved(self) -> Draft | None:
        """The visits that the collection does not hold yet.

        Users come in the order of the crawl, so their numbers do not depend on when it was saved.
        """
        videos: dict[str, Json] = {}
        comments, users, links, media = [], [], [], {}
        for video, said, related, file in self._db.execute("SELECT * FROM unsaved ORDER BY rowid"):
            row = json.loads(video)
            id_ = row["video_id"]
            videos[id_] = videos.get(id_, {}) | row
            comments.append(pd.read_parquet(io.BytesIO(said)).astype({"user_id": str}))
            users += [pd.Series([row["owner"]], dtype=str), comments[-1]["user_id"]]
            links += [(id_, target, at) for at, target in enumerate(json.loads(related), 1)]
            if file:
                media[id_] = self._folder / store.MEDIA / file
        if not videos:
            return None
        return Draft(
            draft_of(list(videos.values()), []).videos,
            pd.concat([table for table in comments if len(table)] or comments, ignore_index=True),
            pd.DataFrame(links, columns=["source", "target", "position"]),
            media=media,
            pseudonyms=pd.concat(users).unique().tolist(),
            link_origin=MIX_ORIGIN if links else None,
        )

    def mark_saved(self) -> None:
        with self._db:
            self._db.execute("DELETE FROM unsaved")
        self._db.execute("VACUUM")
