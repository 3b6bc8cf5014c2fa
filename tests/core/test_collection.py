import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of

import vidrec_lab as vl
from vidrec_lab.collection import store
from vidrec_lab.support.cache import cached
from vidrec_lab.support.files import atomic_file, atomic_folder

USERS = {"NA": "ab", "007": "bc", "-x": "", "null": "cca"}


def test_a_saved_collection_opens_whole(tmp_path):
    videos = collection_of(USERS, title=["=1", "$x$", "", "ü"], owner=["o", "", "o", "a"])
    videos.save(tmp_path / "c")
    opened = vl.Collection.open(tmp_path / "c")
    assert list(opened.ids) == ["-x", "007", "NA", "null"]
    assert opened.fingerprint == videos.fingerprint
    pd.testing.assert_frame_equal(opened.videos, videos.videos)
    pd.testing.assert_frame_equal(opened.comments, videos.comments)
    assert (opened.counts()["users"], opened.counts()["comments"]) == (4, 7)


def test_the_owner_is_in_the_set_and_repeats_count_once():
    videos = collection_of({"a": "xxy", "b": "y"}, owner=["x", "z"])
    assert videos.incidence.sum(axis=1).tolist() == [2, 2]
    assert videos.incidence.max() == 1


def test_saving_never_overwrites_unasked(tmp_path):
    first, second = collection_of(USERS), collection_of({"z": "a"})
    first.save(tmp_path / "c")
    with pytest.raises(vl.InputError, match="already holds"):
        second.save(tmp_path / "c")
    with pytest.raises(vl.InputError, match="not a collection"):
        second.save(tmp_path, overwrite=True)
    second.save(tmp_path / "c", overwrite=True)
    assert list(vl.Collection.open(tmp_path / "c").ids) == ["z"]
    assert len(list((tmp_path / "c").glob("tables-*"))) == 1


def test_an_interrupted_save_leaves_what_was_there(tmp_path, monkeypatch):
    collection_of(USERS).save(tmp_path / "old")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(store.files, "write_json", interrupt)
    for name in ("old", "new"):
        with pytest.raises(KeyboardInterrupt):
            collection_of({"z": "a"}).save(tmp_path / name, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["old"]
    assert len(vl.Collection.open(tmp_path / "old")) == 4


@pytest.mark.parametrize("atomic", [atomic_file, atomic_folder])
def test_a_failed_write_leaves_nothing(tmp_path, atomic):
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / "out") as partial:
        (partial / "x" if partial.is_dir() else partial).write_text("half")
        raise ZeroDivisionError
    assert not list(tmp_path.iterdir())


def test_a_newer_or_damaged_collection_is_named(tmp_path):
    folder = collection_of(USERS).save(tmp_path / "c").folder
    next(folder.glob("tables-*/videos.parquet")).write_bytes(b"junk")
    with pytest.raises(vl.InputError, match="damaged"):
        vl.Collection.open(folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(vl.InputError, match="upgrade"):
        vl.Collection.open(folder)


def test_the_fingerprint_follows_the_data_and_not_its_name():
    videos = collection_of(USERS, category=list("xxyy"))
    assert replace(videos, name="other").fingerprint == videos.fingerprint
    assert collection_of(USERS, category=list("xyxy")).fingerprint != videos.fingerprint
    assert collection_of(USERS, category=list("xyxy")).blind.fingerprint == videos.blind.fingerprint
    assert collection_of(USERS | {"-x": "a"}).fingerprint != collection_of(USERS).fingerprint


def test_a_subset_keeps_each_videos_users():
    videos = collection_of(USERS)
    part = videos.subset(np.array([1, 3]))
    assert list(part.ids) == ["007", "null"]
    assert (part.incidence != videos.incidence[[1, 3]]).nnz == 0


def test_the_cache_computes_once_and_maps_its_arrays():
    calls = []

    def compute():
        calls.append(1)
        return {"x": np.arange(3)}

    results = [cached("test", key, compute)["x"] for key in ("a", "a", "b")]
    assert len(calls) == 2
    assert results[1].tolist() == [0, 1, 2]
    assert isinstance(results[1].base, np.memmap)
