"""The answers of a user study, kept in an SQLite file in the collection's folder.

A correction is a later answer to the same pair, and overwrites nothing. SQLite makes each
write whole and durable, and lets several raters write at once.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from time import time_ns
from typing import NamedTuple

import pandas as pd

from vidrec_lab.errors import InputError

FILE = "ratings.sqlite"
FORMAT_VERSION = 1
_PATIENCE_SECONDS = 60
_TABLE = """CREATE TABLE answers (
    query TEXT NOT NULL, video TEXT NOT NULL, grade INTEGER NOT NULL, rater TEXT NOT NULL,
    time INTEGER NOT NULL, scale TEXT NOT NULL, UNIQUE (rater, query, video, time, grade))"""
_TYPES = {"query": "str", "video": "str", "grade": "float64", "rater": "str"}


class Answer(NamedTuple):
    """`time` is in milliseconds since 1970. Without one, the answer is given now."""

    query: str
    video: str
    grade: int
    rater: str
    time: int | None = None
    scale: str = "five"


@contextmanager
def _connected(folder: Path, mode: str) -> Iterator[sqlite3.Connection]:
    path = (folder / FILE).absolute()
    try:
        address = f"{path.as_uri()}?mode={mode}"
        with closing(sqlite3.connect(address, timeout=_PATIENCE_SECONDS, uri=True)) as store, store:
            yield store
    except sqlite3.Error as error:
        raise InputError(f"cannot use the ratings in {path}: {error}") from error


def _has_table(store: sqlite3.Connection, folder: Path) -> bool:
    (version,) = store.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise InputError(f"{folder / FILE} has format {version}; upgrade vidrec-lab to open it")
    return bool(version)


def answers(folder: Path) -> pd.DataFrame:
    """Each rater's latest answer to each pair: query, video, grade, rater."""
    rows = []
    if (folder / FILE).exists():
        # "rw" creates nothing and opens a protected file too; unlike "ro", it survives a crash.
        with _connected(folder, "rw") as store:
            if _has_table(store, folder):
                rows = store.execute(
                    "SELECT query, video, grade, rater FROM answers"
                    " ORDER BY query, video, rater, time, rowid"
                ).fetchall()
    table = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
    return table.drop_duplicates(["query", "video", "rater"], keep="last", ignore_index=True)


def add(folder: Path, given: Iterable[Answer]) -> int:
    """Put all of the answers on disk or none, and count those that were not there yet."""
    with _connected(folder, "rwc") as store:
        store.execute("BEGIN IMMEDIATE")
        if not _has_table(store, folder):
            store.execute(_TABLE)
            store.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        for answer in given:
            if answer.grade not in range(1, 6):
                raise InputError(f"a grade is a whole number from 1 to 5, not {answer.grade!r}")
            time = _now_or_later(store, answer) if answer.time is None else answer.time
            row = (answer.query, answer.video, int(answer.grade), answer.rater, time, answer.scale)
            store.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?, ?)", row)
        _one_scale(store, folder)
        return store.total_changes


def _one_scale(store: sqlite3.Connection, folder: Path, *coming: str) -> None:
    """A pair's grades are averaged, and "related" is not a 5 out of 5."""
    used = [scale for (scale,) in store.execute("SELECT DISTINCT scale FROM answers")]
    if len(scales := list(dict.fromkeys([*used, *coming]))) > 1:
        raise InputError(
            f"answers on the scales {scales[0]!r} and {scales[1]!r} cannot be mixed in {folder};"
            " withdraw those of a trial, or import the videos again as a second collection"
        )


def check_scale(folder: Path, scale: str) -> None:
    """Refuse a scale that the stored answers are not on."""
    if (folder / FILE).exists():
        with _connected(folder, "rw") as store:
            if _has_table(store, folder):
                _one_scale(store, folder, scale)


def copy(folder: Path, to: Path) -> None:
    """Give another collection these answers, whole even while someone is rating."""
    if (folder / FILE).exists():
        with _connected(folder, "rw") as store, _connected(to, "rwc") as other:
            store.backup(other)


def erase(folder: Path, rater: str) -> None:
    """Remove a rater's answers, leaving no trace of them in the file."""
    with _connected(folder, "rw") as store:
        store.execute("PRAGMA secure_delete = ON")
        store.execute("DELETE FROM answers WHERE rater = ?", (rater,))


def _now_or_later(store: sqlite3.Connection, answer: Answer) -> int:
    """A correction must win even over an answer from a clock that ran fast."""
    (latest,) = store.execute(
        "SELECT max(time) FROM answers WHERE rater = ? AND query = ? AND video = ?",
        (answer.rater, answer.query, answer.video),
    ).fetchone()
    return max(time_ns() // 1_000_000, int(latest or 0) + 1)
