import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from vidrec_lab.collection import ratings
from vidrec_lab.collection.ratings import Answer
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.support.errors import InputError


def grades(folder):
    return list(ratings.answers(folder)["grade"])


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_reading_writes_nothing(tmp_path):
    assert list(ratings.answers(tmp_path)) == ["query", "video", "grade", "rater"]
    assert not contents(tmp_path)
    ratings.add(tmp_path, [Answer("q", "v", 4, "Ann")])
    (tmp_path / ratings.FILE).chmod(0o444)
    tmp_path.chmod(0o555)
    before = contents(tmp_path)
    assert grades(tmp_path) == [4]
    assert contents(tmp_path) == before


def test_ids_and_names_stay_as_typed_in_an_oddly_named_folder(tmp_path):
    (folder := tmp_path / "a #1? 100% é").mkdir()
    ratings.add(folder, [Answer("007", "NA", 2, "O'Brien; --")])
    assert ratings.answers(folder).to_numpy().tolist() == [["007", "NA", 2, "O'Brien; --"]]


def test_the_latest_answer_stands_in_whatever_order_it_arrives(tmp_path):
    old, new = Answer("q", "v", 1, "Ann", 100), Answer("q", "v", 5, "Ann", 200)
    ratings.add(tmp_path, [new])
    ratings.add(tmp_path, [old, new])
    assert len(ratings.read(tmp_path, "answers")) == 2
    assert grades(tmp_path) == [5]


def test_a_correction_beats_an_answer_from_a_fast_clock(tmp_path):
    ratings.add(tmp_path, [Answer("q", "v", 1, "Ann", 2**50)])
    ratings.add(tmp_path, [Answer("q", "v", 3, "Ann")])
    assert grades(tmp_path) == [3]


@pytest.mark.parametrize("grade", [0, 6, 2.5, "3"])
def test_one_bad_grade_stores_nothing(tmp_path, grade):
    with pytest.raises(InputError, match="from 1 to 5"):
        ratings.add(tmp_path, [Answer("q", "v", 4, "Ann"), Answer("q", "w", grade, "Ann")])
    assert grades(tmp_path) == []


def python(script, *arguments):
    start = "import os, sys, pathlib; from vidrec_lab.collection import ratings\n"
    start += "folder = pathlib.Path(sys.argv[1])\n"
    command = [sys.executable, "-c", start + script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@pytest.mark.slow
def test_raters_at_once_lose_nothing(tmp_path):
    script = """print(flush=True); sys.stdin.read()
for n in range(40): ratings.add(folder, [ratings.Answer("q", str(n), 3, sys.argv[2])])"""
    raters = [python(script, tmp_path, name) for name in "AB"]
    for rater in raters:
        rater.stdout.readline()
    for rater in raters:
        rater.stdin.close()
    assert [rater.wait() for rater in raters] == [0, 0]
    assert ratings.answers(tmp_path)["rater"].value_counts().to_dict() == {"A": 40, "B": 40}


def test_a_crash_in_the_middle_of_a_write_keeps_the_earlier_answers(tmp_path):
    ratings.add(tmp_path, [Answer("q", "v", 4, "Ann")])
    script = """def given():
    yield from (ratings.Answer("q", str(n) * 300, 3, "Bo", n) for n in range(5000))
    os._exit(9)
ratings.add(folder, given())"""
    assert python(script, tmp_path).wait() == 9
    assert (tmp_path / f"{ratings.FILE}-journal").exists()
    assert grades(tmp_path) == [4]


def test_a_newer_or_damaged_store_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / ratings.FILE)) as store:
        store.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="upgrade"):
        ratings.answers(tmp_path)
    (tmp_path / ratings.FILE).write_text("something else" * 20)
    with pytest.raises(InputError, match="not a database"):
        ratings.add(tmp_path, [Answer("q", "v", 4, "Ann")])
    assert (tmp_path / ratings.FILE).read_text() == "something else" * 20


def test_a_file_of_format_1_opens_unchanged_and_keeps_every_answer_when_written(tmp_path):
    rows = [("q", "v", 2, "Ann", 1, "five"), ("q", "v", 4, "Ann", 2, "five")]
    with closing(sqlite3.connect(tmp_path / ratings.FILE)) as store, store:
        store.execute(
            """CREATE TABLE answers (
            query TEXT NOT NULL, video TEXT NOT NULL, grade INTEGER NOT NULL, rater TEXT NOT NULL,
            time INTEGER NOT NULL, scale TEXT NOT NULL,
            UNIQUE (rater, query, video, time, grade))"""
        )
        store.execute("PRAGMA user_version = 1")
        store.executemany("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)", rows)
    before = contents(tmp_path)
    assert grades(tmp_path) == [4]
    assert ratings.read(tmp_path, "browsers") == ratings.read(tmp_path, "study") == []
    assert ratings.withdrawn_until(tmp_path, ["Ann"]) == -1
    assert contents(tmp_path) == before
    ratings.add(tmp_path, [Answer("q", "w", 5, "Bo")], {"token": "Bo"})
    assert (grades(tmp_path), ratings.read(tmp_path, "browsers")) == ([4, 5], [("token", "Bo")])
    with closing(sqlite3.connect(tmp_path / ratings.FILE)) as store:
        assert store.execute("SELECT * FROM answers").fetchall()[:2] == rows


def test_sqlite_gets_a_plain_path_as_a_windows_network_folder_needs(tmp_path, monkeypatch):
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda to, **how: opened.append(to) or connect(to, **how)
    )
    ratings.add(tmp_path, [Answer("q", "v", 4, "Ann")])
    assert grades(tmp_path) == [4]
    assert set(opened) == {tmp_path / ratings.FILE}


def test_someone_in_the_imported_ratings_and_in_the_study_is_one_rater(tmp_path):
    (source := tmp_path / "in").mkdir()
    (source / "videos.csv").write_text("video_id,title\nq,One\nv,Two\nw,Three\n")
    rows = ["query,video,rating,rater", "q,v,1,ann  lee", "q,w,2,Ann Lee", "q,v,3,Bo"]
    (source / "ratings.csv").write_text("\n".join(rows))
    videos = import_folder(source, tmp_path / "out")
    ratings.add(videos.folder, [Answer("q", "v", 5, "Ann Lee"), Answer("q", "gone", 5, "Cy")])
    found = ratings.merged(videos)[["rater", "video", "grade"]].to_numpy().tolist()
    assert sorted(found) == [["Ann Lee", "v", 5], ["Ann Lee", "w", 2], ["rater #2", "v", 3]]
