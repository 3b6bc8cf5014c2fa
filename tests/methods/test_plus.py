from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of

import vidrec_lab as vl
from vidrec_lab.social import histories
from vidrec_lab.text import tfidf


def comments_of(users, videos, days=None, precision="day"):
    time = pd.to_datetime(days or [None] * len(users), unit="D")
    return pd.DataFrame({"user": users, "video": videos, "time": time, "time_precision": precision})


def test_order_comes_from_times_or_from_a_file_that_lists_user_after_user():
    mixed = [0, 1, 0, 1, 0], [5, 6, 7, 8, 5]
    assert list(histories.in_order(comments_of(*mixed, [9, 4, 3, 5, 1]))["video"]) == [5, 7, 6, 8]
    assert histories.in_order(comments_of(*mixed, [9, 4, 3, 5, 1], "year")) is None
    assert histories.in_order(comments_of(*mixed)) is None
    assert list(histories.in_order(comments_of([1, 1, 0], [7, 5, 6]))["video"]) == [7, 5, 6]


@pytest.mark.parametrize("seed", range(5))
def test_closeness_equals_a_walk_along_each_history(seed):
    rng = np.random.default_rng(seed)
    paths = [rng.permutation(20)[: rng.integers(1, 12)] for _ in range(rng.integers(1, 6))]
    expected = np.zeros((20, 20))
    for path in paths:
        for at, video in enumerate(path):
            for between, later in enumerate(path[at + 1 :][: histories.REACH]):
                expected[video, later] += histories.DECAY**between
    users = np.repeat(range(len(paths)), [len(path) for path in paths])
    found = histories.closeness(comments_of(users, np.concatenate(paths)), 20)
    assert found.toarray() == pytest.approx(expected)


def test_phrases_tell_the_order_of_words_apart():
    texts = ["red hot chili", "red hot soup", "hot red soup", "unique"]
    words, phrases = (tfidf(texts, phrases=phrases).toarray() for phrases in (False, True))
    assert words[0] @ words[1] == pytest.approx(words[0] @ words[2])
    assert phrases[0] @ phrases[1] > phrases[0] @ phrases[2]
    assert not phrases[3].any()


def test_csf_plus_says_when_it_reads_the_order_of_comments(small_demo):
    undated = replace(small_demo, comments=small_demo.comments.assign(time=pd.NaT))
    for videos, ordered in (small_demo, True), (undated, False):
        ranker = vl.CSFPlus("text").fit(videos)
        assert any(note.startswith("history") for note in ranker.notes) == ordered
        without = vl.CSFPlus("text", history=0).fit(videos)
        assert (ranker.scores(np.arange(5)) > without.scores(np.arange(5))).any()


@pytest.mark.parametrize(
    "users", [{"a": "x"}, {"a": "x", "b": "y"}, {"a": "xy", "b": "x", "c": ""}]
)
def test_csf_plus_runs_on_the_smallest_collections(users):
    videos = collection_of(users)
    table = vl.run({"CSF+": vl.CSFPlus()}, videos, list(users)).table
    linked = {("a", "b"), ("b", "a")} if len(users) == 3 else set()
    assert set(zip(table["query"], table["video"], strict=True)) == linked


def test_content_alone_is_a_search_too(small_demo):
    silent = replace(small_demo, comments=small_demo.comments[:0])
    silent = replace(silent, videos=silent.videos.assign(owner=-1))
    plain = vl.CSFPlus(graph=0, calibrate=False, appearance=False, normalise=False, excerpts=False)
    lists = vl.run({"CSF+": plain, "CR": vl.Content()}, silent, silent.ids[:3]).table
    ours, papers = (list(rows["video"]) for _, rows in lists.groupby("method"))
    assert ours == papers
