from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of, write_clip

from vidrec_lab.claims.data import CLAIMS
from vidrec_lab.claims.rules import NotTestable, Tables, Verdict
from vidrec_lab.errors import DataWarning
from vidrec_lab.experiments import describe
from vidrec_lab.sources.assemble import Draft, assemble

USERS = {"a": [1, 2, 3, 3], "b": [2, 3], "c": [3, 4], "d": [5], "e": []}


def test_overlap_and_tails():
    videos = collection_of(USERS)
    overlap = describe.overlap(videos).set_index("per video")
    assert list(overlap["most"]) == [3, 2, 1, pytest.approx(2 / 3)]
    assert list(overlap["least"]) == [1, 0, 0, 0]
    tails = describe.tails(videos).groupby("measure")["share"].agg(list).to_dict()
    assert tails == {"commenters on a video": [0.8, 0.6, 0.2], "videos of a user": [1, 0.4, 0.2]}


def test_the_medians_interval_is_the_textbook_one():
    videos = collection_of({f"v{size}": range(size) for size in range(1, 101)})
    row = describe.audience(videos).iloc[0]
    assert (row["low"], row["median"], row["high"], row["most"]) == (40, 50.5, 61, 100)


def test_dates():
    videos = collection_of({"a": [1, 2, 3, 4]})
    times = pd.to_datetime(["2024-01-05", "2024-01-20", "2020-03-01", None])
    levels = pd.Series(["day", "day", "year", None], dtype=videos.comments["time_precision"].dtype)
    videos = replace(videos, comments=videos.comments.assign(time=times, time_precision=levels))
    shares = describe.date_precision(videos).set_index("precision")["share"].to_dict()
    assert shares == {"day": 0.5, "year": 0.25, "undated": 0.25}
    months = describe.comments_by_month(videos).to_numpy().tolist()
    assert months == [["2020-03", "year", 1], ["2024-01", "day", 2]]


def test_missing_and_failed_media(tmp_path):
    files = {name: write_clip(tmp_path / f"{name}.mp4", seed=901) for name in "abc"}
    files["b"].write_bytes(b"")
    with pytest.warns(DataWarning):
        videos = assemble(Draft(pd.DataFrame({"video_id": ["d"]}), media=files), "x", b"key")
    files["c"].unlink()
    states = describe.media_states(videos)
    assert list(states["state"]) == ["playable", "failed", "failed", "none"]
    assert "empty" in states["cause"]["b"] and "moved" in states["cause"]["c"]


def test_a_bare_collection_is_described_too():
    videos = collection_of({"a": []})
    for table in (
        describe.tails,
        describe.audience,
        describe.date_precision,
        describe.comments_by_month,
    ):
        assert table(videos).empty
    support = describe.supported(videos).set_index("notebook")
    assert support["runs"]["collection"] == "yes" and "users" in support["lacks"]["silhouette"]


def decide(**changes):
    row = {"videos": 2400, "median": 500, "low": 400, "high": 600, "most": 9000}
    row |= {"one_video_users": 0.7, "stored_share": np.nan, "partial_share": 0}
    row |= {"seconds_low": 2, "seconds": 3, "seconds_high": 4}
    return CLAIMS[0].decide(Tables(audience=pd.DataFrame([row | changes]))).verdict


def test_the_rule_can_give_each_outcome():
    assert decide() == decide(videos=240, seconds_low=0.2) == Verdict.SUPPORTED
    assert decide(low=150) == decide(seconds_low=0.5) == Verdict.INCONCLUSIVE
    assert decide(low=9, high=20) == decide(seconds_low=0, seconds_high=0.1) == Verdict.CONTRADICTED
    for sampled in ({"videos": 5}, {"one_video_users": 0}, {"stored_share": 0.1}):
        with pytest.raises(NotTestable):
            decide(**sampled)


def test_the_table_of_support_knows_what_makes_a_notebook_skip():
    lacks = describe.supported(collection_of(USERS)).set_index("notebook")["lacks"]
    assert lacks["silhouette"] == "60 users, or a lower k" and lacks["rate"] == "media or titles"
    bare = describe.supported(collection_of({"a": [], "b": []})).set_index("notebook")["lacks"]
    assert bare["quickstart"] == "content or users"
