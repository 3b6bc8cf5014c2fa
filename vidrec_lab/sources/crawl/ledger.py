"""What a crawl has done so far. Each video is one SQLite transaction, so a kill loses only that.

It holds pseudonyms and digests: no user's name, no comment's text, and no query or address.
"""

import io
import json
import sqlite3
from collections.abc import Iterable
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
CREATE TABLE IF NOT EXISTS targets (target TEXT PRIMARY KEY);
"""


@dataclass
class Visit:
    """What one visit to a video found, with its users still named."""

    video: Json
    comments: list[Comment]
    related: list[str] = field(default_factory=list)
    file: str = ""  # its name in the media folder


class Ledger:
    def __init__(self, folder: Path, key: bytes) -> None:
        self.media, self.key = folder / store.MEDIA, key
        self._db = sqlite3.connect(folder / store.CRAWL_FILE)
        self._db.executescript(_TABLES)

    def close(self) -> None:
        self._db.close()

    def _run(self, sql: str, *values: object) -> list[str]:
        """Run one statement as a transaction, and give the first column of what it finds."""
        with self._db:
            return [row[0] for row in self._db.execute(sql, values)]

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
        for target in adding:
            self._run("INSERT OR IGNORE INTO targets VALUES (?)", target)
        return set(self._run("SELECT * FROM targets"))

    def due(self, videos: list[str]) -> list[str]:
        """What an interrupted refresh has left; or else all of `videos`, as a new one."""
        if left := self._run("SELECT * FROM due ORDER BY rowid"):
            return left
        with self._db:
            self._db.executemany("INSERT INTO due VALUES (?)", zip(videos))
        return videos

    def end_refresh(self) -> None:
        """The videos that gave nothing stay due until here, so a resumed refresh tries them."""
        self._run("DELETE FROM due")

    def leave_out(self, video: str, why: str, seconds: float | None = None) -> None:
        self._run("REPLACE INTO left_out VALUES (?, ?, ?)", video, why, seconds)

    def add(self, visit: Visit, target: str | None = None) -> None:
        """Record a new video under its `target`, or without one a refresh."""
        video, related = visit.video["video_id"], json.dumps(visit.related)
        comments = draft_of([], visit.comments).comments
        comments["mark"] = marks(comments.pop("comment_id"), self.key)
        comments["user_id"] = self._masked(comments["user_id"].tolist())
        row = visit.video | {"owner": self._masked([visit.video["owner"]])[0]}
        unsaved = (json.dumps(row), comments.to_parquet(), related, visit.file)
        with self._db:
            self._db.execute("INSERT INTO unsaved VALUES (?, ?, ?, ?)", unsaved)
            for table in ("left_out", "due"):
                self._db.execute(f"DELETE FROM {table} WHERE video = ?", (video,))
            if target is not None:
                kept = (video, target, row["duration"], related)
                self._db.execute("INSERT INTO kept VALUES (?, ?, ?, ?)", kept)

    def _masked(self, names: list[str]) -> list[str]:
        nobody = is_nobody(pd.Index(names, dtype=str))
        pairs = zip(names, nobody, strict=True)
        return ["" if empty else pseudonym(name, self.key) for name, empty in pairs]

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
                media[id_] = self.media / file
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
        self._run("DELETE FROM unsaved")
        self._db.execute("VACUUM")
