"""What earlier releases stored opens whole. Each `format_N/make.py` made its files with one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from builders import fill

import vidrec_lab as vl
from vidrec_lab.collection import ratings
from vidrec_lab.collection.schema import TABLES
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.ui.answers import import_answers


@pytest.fixture(params=["format_1", "format_2"])
def old(request, tmp_path):
    return shutil.copytree(Path(__file__).parent / request.param, tmp_path / request.param)


def expected(old):
    return json.loads((old / "expected.json").read_text("utf-8"))


def grades(videos):
    return vl.Judgments.stored(videos).means.to_dict()


@pytest.mark.parametrize("name", ["collection", "shared"])
def test_every_table_opens_unchanged_under_the_same_fingerprint(old, name):
    before = {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
    videos = vl.Collection.open(old / name)
    assert (videos.name, videos.fingerprint) == ("old", expected(old)[name])
    for path in (old / name).glob("tables-*/*.parquet"):
        stored = pd.read_parquet(path).drop(columns="path", errors="ignore")
        kind, _, of_set = path.stem.partition("-")
        opened = getattr(videos, kind)[of_set] if of_set else getattr(videos, kind)
        pd.testing.assert_frame_equal(opened[stored.columns], stored)
    first = old.name == "format_1"
    assert videos.links_ranked == first != videos.histories == videos.has("image")
    assert videos.has("features") and videos.has("cuboid")
    assert videos.may_know_comments == (["features"] if first else ["features", "own"])
    assert grades(videos) == {("007", "-x"): 2, ("007", "NA"): 4.5}
    assert before == {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}


def test_the_shared_copy_gives_its_lists_without_media(old):
    methods = {name: vl.method(name) for name in ("CR", "SR")}
    lists = vl.run(methods, vl.Collection.open(old / "shared"), ["NA"], top=2).table
    found = lists[["method", "video", "score"]].to_numpy().tolist()
    assert found == [
        [*names, pytest.approx(score, rel=1e-5)] for *names, score in expected(old)["lists"]
    ]


def test_the_study_goes_on_with_a_file_of_answers(old):
    videos = vl.Collection.open(old / "collection")
    answers = Path(__file__).parent / "format_1" / "answers.json"
    assert [import_answers(videos, answers) for _ in range(2)] == [1, 0]
    assert ratings.answers(videos.folder)[["grade", "rater"]].to_numpy().tolist() == [
        [5, "Ann"],
        [4, "Bo"],
        [3, "Cy"],
    ]


def test_an_update_knows_its_users_and_comments_and_loses_nothing(old, tmp_path):
    before = vl.Collection.open(old / "collection")
    known = fill(tmp_path / "in", {"comments.csv": "video_id,user_id,comment_id\nNA,di,c3\n"})
    import_folder(known, before.folder, update=True)
    after = vl.Collection.open(before.folder)
    assert json.loads((after.folder / "manifest.json").read_text("utf-8"))["format"] == 3
    assert all(getattr(after, name).equals(getattr(before, name)) for name in TABLES)
    assert after.fingerprint == expected(old)["collection"] and grades(after) == grades(before)
    assert all(Path(path).is_file() for path in after.media["path"])
    assert after.vector_notes == before.vector_notes
    assert after.may_know_comments == before.may_know_comments
