from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import vidrec_lab, write_clip
from PIL import Image

import vidrec_lab as vl
from vidrec_lab.collection import ratings, store
from vidrec_lab.collection.media import extraction
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.collection.media.keypoints import PICTURE_KEYPOINTS, pictures_as_media
from vidrec_lab.sources.assemble import Draft, create
from vidrec_lab.sources.share import share

KEY = bytes(range(32))


@pytest.fixture
def own(small_demo, tmp_path):
    some = small_demo.subset(np.arange(14))
    marked = replace(some, comments=some.comments.assign(mark=1 + some.comments.index))
    return marked.save(tmp_path / "own", key=KEY)


@pytest.mark.slow
def test_the_copy_gives_the_same_lists_with_an_empty_cache(own, tmp_path, monkeypatch):
    assert vidrec_lab("share", own.folder, "--to", tmp_path / "out").exit_code == 0
    names = ("CR", "CR-DTW", "SR", "CSF", "AFFRF", "relevant")
    methods = {name: vl.method(name) for name in names} | {"hash": vl.FrameHash()}
    expected = vl.run(methods, own, list(own.ids), 5)
    monkeypatch.setenv("VIDREC_LAB_CACHE", str(tmp_path / "empty"))
    copy = vl.Collection.open((tmp_path / "out").rename(tmp_path / "elsewhere"))
    found = vl.run(methods, copy, list(copy.ids), 5)
    assert copy.fingerprint == own.fingerprint and found.notes == expected.notes
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert set(found.table["method"]) == set(methods)


@pytest.mark.slow
def test_the_copy_has_the_ratings_and_nothing_private(own, tmp_path):
    a, b = own.ids[:2]
    ratings.add(own.folder, [ratings.Answer(a, b, 2, "Zoe"), ratings.Answer(a, b, 5, "Ann")])
    copy = share(own, tmp_path / "out")
    rated = vl.Judgments.stored(copy)
    assert rated.means.equals(vl.Judgments.stored(own).means)
    assert set(rated.table["rater"]) == {"rater #1", "rater #2"}
    assert set(copy.media["path"]) == {""} and not copy.comments["mark"].any()
    files = [path for path in copy.folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".parquet", ".npz"}
    assert store.read_key(copy.folder) is None
    for secret in (KEY, KEY.hex().encode(), str(tmp_path.parent).encode()):
        assert not any(secret in path.read_bytes() for path in files)
    with pytest.raises(vl.InputError, match="already exists"):
        share(own, copy.folder)


def test_the_copy_has_vectors_but_no_picture_and_no_models_folder(tmp_path):
    for shade, name in enumerate("ab"):
        Image.new("RGB", (8, 8), (shade, 0, 0)).save(tmp_path / f"{name}.png")
    pictures = {name: [tmp_path / f"{name}.png"] for name in "ab"}
    videos = create(
        Draft(pd.DataFrame({"video_id": list("ab")}), pictures=pictures), tmp_path / "c"
    )
    table = pd.DataFrame(np.eye(2), index=list("ab"))
    notes = {
        "hub": "maker/model at 1a2b",
        "posix": "/home/Ann Lee/models/mine at 1a2b",
        "windows": r"from C:\Users\Ann\mine",
    }
    for name, note in notes.items():
        videos = videos.store_vectors(name, table, note)
    copy = share(videos, tmp_path / "out")
    assert copy.fingerprint == videos.fingerprint and copy.signals == videos.signals
    assert list(copy.vector_notes.values()) == ["maker/model at 1a2b", "mine at 1a2b", "from mine"]
    assert set(copy.pictures["path"]) == {""} and not list(copy.folder.rglob("*.png"))
    assert extraction.obtainable(pictures_as_media(copy.blind), PICTURE_KEYPOINTS)


def test_a_damaged_cache_file_is_made_again_and_not_copied(tmp_path):
    videos = create(Draft(media={"a": write_clip(tmp_path / "a.mp4", (6,))}), tmp_path / "c")
    extraction.extract(videos, keyframes())
    known = videos.playable["digest"].iloc[0]
    whole = extraction.stored(videos, keyframes(), known)
    cached = extraction.locate(videos, keyframes(), known)
    cached.write_bytes(cached.read_bytes()[:100])
    copy = share(videos, tmp_path / "out")
    assert extraction.locate(copy.blind, keyframes(), known).is_relative_to(copy.folder)
    np.testing.assert_equal(extraction.stored(copy, keyframes(), known), whole)
