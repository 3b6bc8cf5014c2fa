"""What a crawl has done so far. Each video is one SQLite transaction, so a kill loses only that.

It holds pseudonyms and digests: no user's name, no comment's text, and no query or address.
"""

import io
import json
import sqlite3
from collections.abc import Sequence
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
CREATE TABLE IF NOT EXISTS visited (video TEXT PRIMARY KEY);
"""


class Ledger:
    def __init__(self, folder: Path, key: bytes) -> None:
        self.media, self.key = folder / store.MEDIA, key
        self.db = sqlite3.connect(folder / store.CRAWL_FILE)
        self.db.executescript(_TABLES)

    def kept(self) -> list[tuple[str, str, float, list[str]]]:
        """In the order of the crawl: each video, its target, its seconds and its Mix."""
        rows = self.db.execute("SELECT * FROM kept ORDER BY rowid")
        return [(*row[:3], json.loads(row[3])) for row in rows]

    def left_out(self) -> dict[str, str]:
        """Why each video was passed over."""
        return dict(self.db.execute("SELECT video, why FROM left_out ORDER BY video"))

    def visited(self) -> dict[str, int]:
        """For each video, a number that is higher the later its comments were last read."""
        return dict(self.db.execute("SELECT video, rowid FROM visited"))

    def leave_out(self, video: str, why: str) -> None:
        with self.db:
            self.db.execute("REPLACE INTO left_out (video, why) VALUES (?, ?)", (video, why))

    def add(
        self,
        row: Json,
        said: list[Comment],
        target: str = "",
        mix: Sequence[str] = (),
        file: str = "",
    ) -> None:
        """Record a new video under its `target`, with its Mix and its `file`; or else a refresh."""
        video, related = row["video_id"], json.dumps(mix)
        comments = draft_of([], said).comments
        comments["mark"] = marks(comments.pop("comment_id"), self.key)
        comments["user_id"] = self._masked(comments["user_id"].tolist())
        row = row | {"owner": self._masked([row["owner"]])[0]}
        unsaved = (json.dumps(row), comments.to_parquet(), related, file)
        with self.db:
            self.db.execute("INSERT INTO unsaved VALUES (?, ?, ?, ?)", unsaved)
            self.db.execute("DELETE FROM left_out WHERE video = ?", (video,))
            self.db.execute("REPLACE INTO visited VALUES (?)", (video,))
            if target:
                kept = (video, target, row["duration"], related)
                self.db.execute("INSERT INTO kept VALUES (?, ?, ?, ?)", kept)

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
        for video, said, related, file in self.db.execute("SELECT * FROM unsaved ORDER BY rowid"):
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
        self.db.executescript("DELETE FROM unsaved; VACUUM")
