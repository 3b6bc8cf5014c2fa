"""The answers of a user study, kept in an SQLite file in the collection's folder.

A correction is a later answer to the same pair, and overwrites nothing. SQLite makes each
write whole and durable, and lets several raters write at once. Answers name videos by id, so
`guard_answers` keeps an id from coming to mean another video.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from time import time_ns
from typing import Any, NamedTuple

import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.collection.marks import folded, marks
from vidrec_lab.collection.schema import among, conform
from vidrec_lab.collection.store import read_key
from vidrec_lab.support.errors import InputError

FILE = "ratings.sqlite"
FORMAT_VERSION = 2
_PATIENCE_SECONDS = 60
# Format 1 has only the first table. A file gains those that it lacks when it is written to.
_TABLES = (
    """answers (
    query TEXT NOT NULL, video TEXT NOT NULL, grade INTEGER NOT NULL, rater TEXT NOT NULL,
    time INTEGER NOT NULL, scale TEXT NOT NULL, UNIQUE (rater, query, video, time, grade))""",
    "browsers (browser TEXT PRIMARY KEY, rater TEXT NOT NULL)",
    "withdrawn (digest TEXT NOT NULL, until INTEGER NOT NULL)",
    "study (plan TEXT NOT NULL)",
    "former (video TEXT PRIMARY KEY, file TEXT, title TEXT, picture TEXT)",
)
_TYPES = {"query": "str", "video": "str", "grade": "float64", "rater": "str"}
IDENTITY = ["file", "title", "picture"]
_SCALES = "SELECT DISTINCT scale FROM answers"
_ONE_ANSWER = ["query", "video", "rater"]


class Answer(NamedTuple):
    """`time` is in milliseconds since 1970. Without one, the answer is given now."""

    query: str
    video: str
    grade: int
    rater: str
    time: int | None = None
    scale: str = "five"


@contextmanager
def _connected(folder: Path) -> Iterator[sqlite3.Connection]:
    # A plain path, since SQLite refuses the file: address of a Windows network path.
    path = (folder / FILE).absolute()
    try:
        with closing(sqlite3.connect(path, timeout=_PATIENCE_SECONDS)) as store, store:
            (version,) = store.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(f"{path} has format {version}; upgrade vidrec-lab to open it")
            yield store
    except sqlite3.Error as error:
        raise InputError(f"cannot use the ratings in {path}: {error}") from error


def read(folder: Path | None, table: str, statement: str = "") -> list[Any]:
    """Rows of a table; none if the file or the table is not there. Reading changes nothing."""
    if folder is None or not (folder / FILE).exists():
        return []
    with _connected(folder) as store:
        held = store.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone()
        return store.execute(statement or f"SELECT * FROM {table}").fetchall() if held else []


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """One transaction, on a file of today's format. What it deletes is overwritten."""
    with _connected(folder) as store:
        store.execute("PRAGMA secure_delete = ON")
        store.execute("BEGIN IMMEDIATE")
        for table in _TABLES:
            store.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        store.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        yield store


def answers(folder: Path | None) -> pd.DataFrame:
    """Each rater's latest answer to each pair: query, video, grade, rater."""
    columns, order = ", ".join(_TYPES), "query, video, rater, time, rowid"
    rows = read(folder, "answers", f"SELECT {columns} FROM answers ORDER BY {order}")
    table = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
    return table.drop_duplicates(_ONE_ANSWER, keep="last", ignore_index=True)


def merged(videos: Collection, newcomer: str | None = None) -> pd.DataFrame:
    """The imported ratings and the study's answers together, with the columns of `videos.judged`.

    Someone who is in `ratings.csv` and in the study under one name is one rater, whose answer in
    the study stands; `newcomer` is such a name that has no answer in the study yet. Answers about
    videos that the collection no longer has are left out.
    """
    imported = videos.judged[videos.judged["kind"] == "ratings"]
    if videos.folder is None:
        return imported.reset_index(drop=True)
    given = answers(videos.folder)
    names = pd.Series([*given["rater"].unique(), *filter(None, [newcomer])], dtype="str")
    with suppress(PermissionError):  # Raters who share a folder cannot read its owner's key.
        if len(names) and imported["mark"].any() and (key := read_key(videos.folder)):
            known = imported["mark"].map(dict(zip(marks(folded(names), key), names, strict=True)))
            imported = imported.assign(
                rater=imported["rater"].mask(known.notna(), known),
                mark=imported["mark"].mask(known.notna(), 0),
            )
    table = pd.concat([imported, conform("judged", given.assign(kind="ratings"))])
    replaced = table["rater"].ne("") & table.duplicated(_ONE_ANSWER, keep="last")
    present = among(table["query"], videos.ids) & among(table["video"], videos.ids)
    return conform("judged", table[present & ~replaced])


def add(folder: Path, given: Iterable[Answer], browsers: Mapping[str, str] | None = None) -> None:
    """Put all of the answers on disk or none. `browsers` has the rater behind each token."""
    latest = "SELECT ifnull(max(time), 0) FROM answers WHERE query = ? AND video = ? AND rater = ?"
    with writing(folder) as store:
        for query, video, grade, rater, time, scale in given:
            if grade not in range(1, 6):
                raise InputError(f"a grade is a whole number from 1 to 5, not {grade!r}")
            if time is None:  # A correction must win even over an answer from a fast clock.
                (before,) = store.execute(latest, (query, video, rater)).fetchone()
                time = max(time_ns() // 1_000_000, before + 1)
            row = query, video, int(grade), rater, time, scale
            store.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?)", row)
        check_scales([scale for (scale,) in store.execute(_SCALES)], folder)
        store.executemany("INSERT OR REPLACE INTO browsers VALUES (?, ?)", (browsers or {}).items())


def scales(folder: Path | None) -> list[str]:
    """The scale of the stored answers, if there are any."""
    return [scale for (scale,) in read(folder, "answers", _SCALES)]


def check_scales(used: list[str], folder: Path | None) -> None:
    """Refuse two scales. A pair's grades are averaged, and "related" is not a 5 out of 5."""
    if len(set(used)) > 1:
        raise InputError(
            f"answers on the scales {used[0]!r} and {used[-1]!r} cannot be mixed in {folder};"
            " withdraw those of a trial, or import the videos again as a second collection"
        )


def copy(folder: Path, to: Path) -> None:
    """Give another collection these answers, whole even while someone is rating."""
    if (folder / FILE).exists():
        with _connected(folder) as store, _connected(to) as other:
            store.backup(other)


def _digest(name: str) -> str:
    return hashlib.sha256(folded(pd.Series([name])).iloc[0].encode()).hexdigest()[:16]


def erase(folder: Path, rater: str) -> None:
    """Remove a rater's answers and name.

    The time stays, under digests of the name and of its browsers, so that an old file of theirs
    does not bring the answers back.
    """
    with writing(folder) as store:
        times = store.execute("SELECT time FROM answers WHERE rater = ?", (rater,))
        until = max([time_ns() // 1_000_000, *(time for (time,) in times)])
        tokens = store.execute("SELECT browser FROM browsers WHERE rater = ?", (rater,))
        for name in [rater, *(token for (token,) in tokens)]:
            store.execute("INSERT INTO withdrawn VALUES (?, ?)", (_digest(name), until))
        for table in ("answers", "browsers"):
            store.execute(f"DELETE FROM {table} WHERE rater = ?", (rater,))


def withdrawn_until(folder: Path, names: Iterable[str]) -> int:
    """The time up to which the answers of these raters or browsers are withdrawn, or -1."""
    wanted, rows = set(map(_digest, names)), read(folder, "withdrawn")
    return int(max((until for digest, until in rows if digest in wanted), default=-1))


def identities(videos: Collection, grades: pd.DataFrame) -> pd.DataFrame:
    """The file, title and picture of each graded id; "" for what the collection lacks."""
    graded = pd.Index([*grades["query"], *grades["video"]], dtype=str).unique()
    known = videos.contents.assign(title=videos.videos["title"].array)
    return known[IDENTITY].reindex(graded, fill_value="")


def other_video(before: pd.DataFrame, after: pd.DataFrame) -> str | None:
    """A graded id that would mean another video: by its file, or else its title or its picture."""
    if (unknown := before.isna().any(axis=1)).any():
        return f"{unknown.idxmax()!r}, of which the damaged collection has no record"
    undecided = pd.Series(True, before.index)
    for column in IDENTITY:
        known = undecided & before[column].ne("") & after[column].ne("")
        if (changed := known & (before[column] != after[column])).any():
            return f"{changed.idxmax()!r}, which now has another {column}"
        undecided &= ~known
    return None


def _remembered(folder: Path) -> pd.DataFrame:
    rows = read(folder, "former")
    return pd.DataFrame(rows, columns=["video", *IDENTITY], dtype=str).set_index("video")


def remember_rated(videos: Collection, grades: pd.DataFrame, folder: Path) -> None:
    """Keep with the answers what each graded video is. What the collection has dropped stays."""
    present = identities(videos, grades)
    known = present.where(present.ne(""), _remembered(folder).reindex(present.index, fill_value=""))
    with writing(folder) as store:
        store.executemany("INSERT OR REPLACE INTO former VALUES (?, ?, ?, ?)", known.itertuples())


def guard_answers(old: Collection | None, new: Collection, folder: Path) -> None:
    """Refuse to put `new` beside answers about other videos. `old` is None if it is damaged."""
    if (given := answers(folder)).empty:
        return
    if old is not None:
        remember_rated(old, given, folder)
    after = identities(new, given)
    before = _remembered(folder).reindex(after.index)
    if other := other_video(before, after):
        raise InputError(
            f"{folder / FILE} has answers about {other}. Choose a new folder; or, if it is"
            " the same video, move that file away and put it back afterwards"
        )
