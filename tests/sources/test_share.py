from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import vidrec_lab

import vidrec_lab as vl
from vidrec_lab import ratings
from vidrec_lab.collection import store
from vidrec_lab.sources.share import share

KEY = bytes(range(32))


@pytest.fixture
def own(small_demo, tmp_path):
    some = small_demo.subset(np.arange(14))
    marked = replace(some, comments=some.comments.assign(mark=1 + some.comments.index))
    return marked.save(tmp_path / "own", key=KEY)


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
