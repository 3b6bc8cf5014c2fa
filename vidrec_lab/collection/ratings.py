"""The answers of a user study, kept in an SQLite file in the collection's folder.

A correction is a later answer to the same pair, and overwrites nothing. SQLite makes each
write whole and durable, and lets several raters write at once.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from time import time_ns
from typing import Any, NamedTuple

import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.collection.marks import folded, marks
from vidrec_lab.collection.schema import conform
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


def _read(folder: Path, table: str, statement: str = "") -> list[Any]:
    """Rows of a table; none if the file or the table is not there. Reading changes nothing."""
    if not (folder / FILE).exists():
        return []
    with _connected(folder) as store:
        held = store.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone()
        return store.execute(statement or f"SELECT * FROM {table}").fetchall() if held else []


@contextmanager
def _writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """One transaction, on a file of today's format. What it deletes is overwritten."""
    with _connected(folder) as store:
        store.execute("PRAGMA secure_delete = ON")
        store.execute("BEGIN IMMEDIATE")
        for table in _TABLES:
            store.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        store.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        yield store


def answers(folder: Path) -> pd.DataFrame:
    """Each rater's latest answer to each pair: query, video, grade, rater."""
    columns, order = ", ".join(_TYPES), "query, video, rater, time, rowid"
    rows = _read(folder, "answers", f"SELECT {columns} FROM answers ORDER BY {order}")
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
    if len(names) and imported["mark"].any() and (key := _key(videos.folder)):
        known = imported["mark"].map(dict(zip(marks(folded(names), key), names, strict=True)))
        imported = imported.assign(
            rater=imported["rater"].mask(known.notna(), known),
            mark=imported["mark"].mask(known.notna(), 0),
        )
    table = pd.concat([imported, conform("judged", given.assign(kind="ratings"))])
    replaced = table["rater"].ne("") & table.duplicated(_ONE_ANSWER, keep="last")
    present = table["query"].isin(videos.ids) & table["video"].isin(videos.ids)
    return conform("judged", table[present & ~replaced])


def _key(folder: Path) -> bytes | None:
    try:
        return read_key(folder)
    except PermissionError:  # Raters who share a folder cannot read its owner's key.
        return None


def add(folder: Path, given: Iterable[Answer], browsers: Mapping[str, str] | None = None) -> int:
    """Put all of the answers on disk or none, and count those that were not there yet.

    `browsers` maps the token of each browser that the answers came from to its rater.
    """
    with _writing(folder) as store:
        for answer in given:
            if answer.grade not in range(1, 6):
                raise InputError(f"a grade is a whole number from 1 to 5, not {answer.grade!r}")
            time = _now_or_later(store, answer) if answer.time is None else answer.time
            row = (answer.query, answer.video, int(answer.grade), answer.rater, time, answer.scale)
            store.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?)", row)
        added = store.total_changes
        _one_scale(store.execute(_SCALES).fetchall(), folder)
        store.executemany("INSERT OR REPLACE INTO browsers VALUES (?, ?)", (browsers or {}).items())
        return added


def _now_or_later(store: sqlite3.Connection, answer: Answer) -> int:
    """A correction must win even over an answer from a clock that ran fast."""
    (latest,) = store.execute(
        "SELECT max(time) FROM answers WHERE rater = ? AND query = ? AND video = ?",
        (answer.rater, answer.query, answer.video),
    ).fetchone()
    return max(time_ns() // 1_000_000, int(latest or 0) + 1)


def _one_scale(rows: list[tuple[str]], folder: Path) -> None:
    """A pair's grades are averaged, and "related" is not a 5 out of 5."""
    if len(scales := [scale for (scale,) in dict.fromkeys(rows)]) > 1:
        raise InputError(
            f"answers on the scales {scales[0]!r} and {scales[1]!r} cannot be mixed in {folder};"
            " withdraw those of a trial, or import the videos again as a second collection"
        )


def scale_of(folder: Path) -> str | None:
    """The scale of the stored answers, if there are any."""
    return next((scale for (scale,) in _read(folder, "answers", _SCALES)), None)


def check_scale(folder: Path, scale: str) -> None:
    """Refuse a scale that the stored answers are not on."""
    _one_scale([*_read(folder, "answers", _SCALES), (scale,)], folder)


def browsers(folder: Path) -> dict[str, str]:
    """The rater behind each browser whose saved answers were imported, by its token."""
    return dict(_read(folder, "browsers"))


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
    with _writing(folder) as store:
        times = store.execute("SELECT time FROM answers WHERE rater = ?", (rater,))
        until = max([time_ns() // 1_000_000, *(time for (time,) in times)])
        tokens = store.execute("SELECT browser FROM browsers WHERE rater = ?", (rater,))
        for name in [rater, *(token for (token,) in tokens)]:
            store.execute("INSERT INTO withdrawn VALUES (?, ?)", (_digest(name), until))
        for table in ("answers", "browsers"):
            store.execute(f"DELETE FROM {table} WHERE rater = ?", (rater,))


def withdrawn_until(folder: Path, names: Iterable[str]) -> int:
    """The time up to which the answers of these raters or browsers are withdrawn, or -1."""
    wanted, rows = set(map(_digest, names)), _read(folder, "withdrawn")
    return int(max((until for digest, until in rows if digest in wanted), default=-1))


def remember_plan(folder: Path, plan: str) -> None:
    """Keep the description of the current study, in place of the last one."""
    with _writing(folder) as store:
        store.execute("DELETE FROM study")
        store.execute("INSERT INTO study VALUES (?)", (plan,))


def remembered_plan(folder: Path) -> str | None:
    """What `remember_plan` last kept."""
    return next((plan for (plan,) in _read(folder, "study")), None)


def remember_videos(folder: Path, videos: pd.DataFrame) -> None:
    """Keep the `IDENTITY` of rated videos, by id, so that it outlives the collection's tables."""
    with _writing(folder) as store:
        rows = videos[IDENTITY].itertuples()
        store.executemany("INSERT OR REPLACE INTO former VALUES (?, ?, ?, ?)", rows)


def remembered_videos(folder: Path) -> pd.DataFrame:
    """What `remember_videos` last kept of each video."""
    rows = _read(folder, "former")
    return pd.DataFrame(rows, columns=["video", *IDENTITY], dtype=str).set_index("video")
