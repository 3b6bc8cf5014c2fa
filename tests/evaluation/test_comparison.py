from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of, write_clip

import vidrec_lab as vl
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation.complete import telling_content, with_signals
from vidrec_lab.experiments import breakdown, content_measures
from vidrec_lab.experiments.comparison import Entrants, Tunable
from vidrec_lab.experiments.support import lacks
from vidrec_lab.sources.assemble import assemble
from vidrec_lab.sources.folder import read_folder

KINDS = {f"v{at:02}": f"topic{at % 4}" for at in range(60)}


@pytest.fixture
def topics():
    users = {video: [kind] for video, kind in KINDS.items()}
    return collection_of(users, category=list(KINDS.values()), title=list(KINDS.values()))


def test_entrants_are_tuned_left_out_or_shown_once(topics):
    entrants = Entrants.under(topics, vl.Judgments.by_category(topics))
    knn = Tunable(vl.ItemKNN, {"shrink": [0.0, 5.0]})
    entrants.add({"CR": vl.Content(), "AFFRF": vl.AFFRF(), "kNN": knn, "hash": vl.FrameHash()})
    assert not set(entrants.tuning.queries) & set(entrants.reported.queries)
    assert entrants.notes["kNN"].startswith("tuned: shrink=")
    assert entrants.notes["hash"].startswith("left out")
    lists = vl.run(entrants.methods, topics, entrants.reported.queries)
    assert list(entrants.without_repeats(lists, {"AFFRF"}).methods) == ["CR", "kNN"]
    assert entrants.notes["AFFRF"] == "not shown: its lists equal those of CR"


def test_a_perfect_content_ranking_leaves_commenters_nothing_to_find(topics):
    judged = vl.Judgments.by_category(topics)
    lists = vl.run({"SR": vl.Social()}, topics, judged.queries)
    misled = replace(topics, videos=topics.videos.assign(title=[f"w{at // 2}" for at in range(60)]))
    for videos, share in (topics, 0), (misled, 1):
        missed = breakdown.missed_by_content(lists, vl.Content("text"), videos, judged)
        assert set(missed["value"]) == {share}


def test_cold_videos_lose_their_comments_and_social_methods_miss_them(topics):
    visible, judged, cold = breakdown.without_comments(
        topics, vl.Judgments.by_category(topics), 0.2
    )
    bands = breakdown.audience_bands(visible)
    assert len(cold) == 12 and list(bands["0"]) == list(cold) and list(bands) == ["0", "1-4"]
    lists = vl.run({"SR": vl.Social(), "CR": vl.Content()}, visible, judged.queries)
    means = breakdown.by_band(lists, judged, bands).groupby(["commenters", "side", "method"])[
        "value"
    ]
    means = means.mean()
    assert means["0", "query", "SR"] == means["0", "result", "SR"] == 0
    assert means["0", "query", "CR"] == 1
    assert means["0", "result", "CR"] + means["1-4", "result", "CR"] == pytest.approx(1)


def test_a_clip_of_the_same_source_does_not_hide_a_copy():
    videos = collection_of(dict.fromkeys("abcde", ""), group=["g", "g", "", "", ""])
    known = {"query": ["a", "b"], "video": ["c", "d"], "grade": 5, "edit": "logo", "kind": "copies"}
    copies = vl.Judgments.stored(
        replace(videos, judged=conform("judged", pd.DataFrame(known))), "copies"
    )
    table = pd.DataFrame({"method": "m", "query": "a", "rank": [1, 2, 3, 4], "video": list("bdce")})
    lists = vl.Run(table, {"m": ""}, ["a"], 4)
    assert content_measures.copies_found(lists, copies)["value"].tolist() == [0]
    cleared = content_measures.without_relatives(lists, videos, copies)
    assert content_measures.copies_found(cleared, copies)["value"].tolist() == [1]


def test_an_experiment_runs_on_the_videos_that_have_its_signals():
    users = {"a": "uv", "b": "uw", "c": "vw", "d": "", "e": "u"}
    videos = collection_of(users, title=["fox", "owl", "elk", "cat", ""])
    assert list(with_signals(videos, content="text", commenters=True).ids) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "columns",
    [
        {"users": dict.fromkeys("abcd", ""), "owner": list("xxyy"), "title": list("wxyz")},
        {"users": dict.fromkeys("abcd", "u"), "title": ["aa", "bb", "cc", "dd"]},
        {"users": {"a": "uv", "b": "u", "c": "v", "d": ""}, "title": "the same"},
    ],
)
def test_a_signal_that_knows_nothing_is_no_rival(columns):
    videos = collection_of(columns.pop("users"), category=list("ppqq"), **columns)
    assert lacks("omega_sweep", videos)


def test_cuboids_are_absent_where_nothing_moves(tmp_path):
    for level in 60, 120, 180:
        frame = np.full((72, 96, 3), level, np.uint8)
        write_video(tmp_path / f"{level}.mp4", ((at / 10, frame) for at in range(25)), rate=10)
    assert telling_content(imported(tmp_path)) == ""
    for seed in 0, 1:
        write_clip(tmp_path / f"moving{seed}.mp4", seed=seed)
    assert telling_content(imported(tmp_path)) == "cuboid"


def imported(folder):
    return assemble(read_folder(folder), "test", b"key")


def test_a_method_keeps_its_defaults_where_its_lists_are_not_rated(topics):
    ids = list(topics.ids)
    rated = pd.DataFrame({"query": ids, "video": np.roll(ids, 1), "grade": 5.0})
    entrants = Entrants.under(topics, vl.Judgments("ratings", "a test", ids, rated))
    entrants.add({"kNN": Tunable(vl.ItemKNN, {"shrink": [0.0, 5.0]}), "SR": vl.Social()})
    entrants.add({"kNN": vl.Random()})
    assert entrants.methods["kNN"] == vl.ItemKNN() and entrants.best_of(["kNN", "SR"]) == "kNN"
