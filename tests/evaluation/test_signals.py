"""Which signal an experiment uses, and on which videos."""

import numpy as np
import pandas as pd
import pytest
from builders import collection_of, write_clip

import vidrec_lab as vl
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.experiments import fusion
from vidrec_lab.experiments.signals import content_signal
from vidrec_lab.experiments.support import lacks
from vidrec_lab.sources.assemble import assemble
from vidrec_lab.sources.folder import read_folder

USERS = {"a": "uv", "b": "uw", "c": "vw", "d": "", "e": "u"}
TITLES = ["fox", "owl", "elk", "cat", ""]


def test_an_experiment_runs_on_the_videos_that_have_its_signals():
    videos, signal = fusion.with_both_signals(collection_of(USERS, title=TITLES))
    assert (list(videos.ids), signal) == (["a", "b", "c"], "text")


def test_looks_puts_pictures_before_words():
    videos = collection_of(USERS, title=TITLES)
    assert fusion.with_both_signals(videos, "looks")[1] == "text"
    videos = videos.with_vectors("picture", pd.DataFrame(np.eye(3), index=list("abc")))
    assert [fusion.with_both_signals(videos, c)[1] for c in ("auto", "looks")] == [
        "text",
        "picture",
    ]


def test_affrf_on_titles_alone_is_not_multimodal(small_demo):
    assert fusion.is_multimodal(small_demo)
    assert not fusion.is_multimodal(collection_of(USERS, title=TITLES))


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
    with pytest.raises(vl.Unsupported, match="no content signal"):
        fusion.with_both_signals(imported(tmp_path))
    for seed in 0, 1:
        write_clip(tmp_path / f"moving{seed}.mp4", seed=seed)
    assert content_signal(imported(tmp_path)) == "cuboid"


def imported(folder):
    return assemble(read_folder(folder), "test", b"key")
