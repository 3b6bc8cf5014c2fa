"""What a collection says about its signals, vectors, categories and times."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of
from hypothesis import given
from hypothesis import strategies as st

import vidrec_lab as vl
from vidrec_lab.collection import ratings
from vidrec_lab.collection.schema import conform

THREE = {"a": "", "b": "", "c": ""}
UNIT = pd.DataFrame(np.eye(2, dtype=np.float32), index=["c", "a"])


def test_signals_are_counted_by_video():
    users = {"a": "xy", "b": "x", "c": "y", "d": "z"}
    videos = collection_of(users, title=["Cats", "Dogs", "", ""], views=[1, 2, 2, None])
    assert videos.signals == {"text": 2, "commenters": 3, "views": 3}
    assert videos.signals["cuboid"] == 0 and not videos.has("no-such-vectors")
    assert videos.mostly("commenters") and not videos.mostly("text")


def test_a_signal_that_tells_nothing_apart_is_absent():
    alike = collection_of(
        {"a": "so", "b": "so", "c": "su"}, owner="o", title=["Clip", "clip ", ""], category="x"
    )
    assert not alike.with_vectors("same", pd.DataFrame([[1], [1], [0]], list("abc"))).signals


@given(st.lists(st.sets(st.sampled_from("wxyz")), min_size=1, max_size=5))
def test_commenters_against_plain_sets(audiences):
    videos = collection_of({str(at): sorted(users) for at, users in enumerate(audiences)})
    shared = [
        frozenset(user for user in users if sum(user in other for other in audiences) > 1)
        for users in audiences
    ]
    differ = len(set(filter(None, shared))) > 1
    assert videos.having("commenters").tolist() == [differ and bool(users) for users in shared]


def test_blind_has_no_label_and_no_way_to_the_ratings(tmp_path):
    labelled = collection_of(THREE, group=list("ggh")).save(tmp_path / "labelled")
    assert labelled.fingerprint != labelled.blind.fingerprint == collection_of(THREE).fingerprint
    plain = collection_of(THREE).save(tmp_path / "plain")
    ratings.add(plain.folder, [ratings.Answer("a", "b", 5, "Ann")])
    assert plain.blind.folder is None and plain.blind.blind is plain.blind
    with pytest.raises(vl.InputError, match="no judgments"):
        vl.Judgments.stored(plain.blind)


def test_a_video_may_have_several_categories():
    videos = collection_of(THREE, category=["Action | Comedy|", "comedy|COMEDY", ""])
    assert list(videos.videos["category"]) == ["Action|Comedy", "Comedy", ""]
    assert videos.categories.to_numpy().tolist() == [
        ["a", "Action"],
        ["a", "Comedy"],
        ["b", "Comedy"],
    ]


def test_a_comment_spans_all_that_its_precision_leaves_open():
    videos = collection_of({"a": "wxyz"})
    times = pd.to_datetime(["2024-02-29 10:00"] * 3 + [None])
    when = videos.comments.assign(time=times, time_precision=["day", "month", "year", None])
    spans = replace(videos, comments=conform("comments", when)).comment_spans
    assert spans.iloc[:3].astype(str).to_numpy().tolist() == [
        ["2024-02-29", "2024-03-01"],
        ["2024-02-01", "2024-03-01"],
        ["2024-01-01", "2025-01-01"],
    ]
    assert spans.iloc[3].isna().all()


def test_storing_vectors_keeps_what_others_stored_meanwhile(tmp_path):
    videos = collection_of(THREE).save(tmp_path / "c")
    videos.store_vectors("one", UNIT, "model at 1")
    stored = videos.subset(np.array([0, 2])).store_vectors("two", 2 * UNIT)
    opened = vl.Collection.open(videos.folder)
    assert len(opened) == 3 and opened.vector_notes == {"one": "model at 1", "two": ""}
    assert opened.fingerprint == stored.fingerprint != videos.fingerprint
    assert opened.vectors["two"].to_numpy().tolist() == [[0, 2], [2, 0]]


def test_vectors_of_a_video_that_changed_meanwhile_are_not_stored(tmp_path):
    videos = collection_of(THREE, title=list("xyz")).save(tmp_path / "c")
    collection_of(THREE, title=list("xyq")).save(tmp_path / "c", overwrite=True)
    with pytest.raises(vl.InputError, match="'c' changed"):
        videos.store_vectors("one", UNIT)


@pytest.mark.parametrize(
    ("name", "table", "cause"),
    [
        ("../up", UNIT, "cannot name"),
        ("text", UNIT, "already names a signal"),
        ("v", UNIT.set_axis(["a", "nope"]), "'nope' is not a video"),
        ("v", UNIT.set_axis(["a", "a"]), "'a' has two rows"),
        ("v", UNIT.replace(0, np.nan), "missing or huge"),
        ("v", UNIT.replace(0, np.inf), "missing or huge"),
        ("v", UNIT.assign(word="cat"), "not all numbers"),
    ],
)
def test_wrong_vectors_are_refused(name, table, cause):
    with pytest.raises(vl.InputError, match=cause):
        collection_of(THREE).with_vectors(name, table)
