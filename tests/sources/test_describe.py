from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of, write_clip

from vidrec_lab.experiments import describe
from vidrec_lab.sources.assemble import Draft, assemble
from vidrec_lab.support.errors import DataWarning

USERS = {"a": [1, 2, 3, 3], "b": [2, 3], "c": [3, 4], "d": [5], "e": []}


def test_overlap_and_tails():
    videos = collection_of(USERS)
    overlap = describe.overlap(videos).set_index("per video")
    assert list(overlap["most"]) == [3, 2, 1, pytest.approx(2 / 3)]
    assert list(overlap["least"]) == [1, 0, 0, 0]
    tails = describe.tails(videos).groupby("measure")["share"].agg(list).to_dict()
    assert tails == {"commenters on a video": [0.8, 0.6, 0.2], "videos of a user": [1, 0.4, 0.2]}


def test_the_popular_tenth_goes_by_views_and_has_the_textbook_interval():
    videos = collection_of({f"v{size:03}": range(size) for size in range(1, 101)})
    row = describe.audience(videos).iloc[0]
    assert (row["low"], row["median"], row["high"], row["typical"]) == (92, 95.5, 99, 50.5)
    assert row["nested_seconds"] > 0 and np.isnan(row["popular_views"])
    viewed = replace(videos, videos=videos.videos.assign(views=np.arange(100.0, 0, -1)))
    assert describe.audience(viewed).loc[0, ["median", "popular_views"]].tolist() == [5.5, 95.5]


def test_signals_are_counted_and_named():
    table = describe.signals(collection_of(USERS)).set_index("signal")
    assert table["videos"].to_dict() == dict.fromkeys(table.index, 0) | {"commenters": 3}
    assert "a vector" not in set(table["meaning"])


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
    assert support["runs"]["collection"] == "yes" and "commenters" in support["lacks"]["silhouette"]


def test_the_table_of_support_knows_what_makes_a_notebook_skip():
    lacks = describe.supported(collection_of(USERS)).set_index("notebook")["lacks"]
    assert lacks["silhouette"] == "60 users, or a lower k"
    assert lacks["rate"] == "media, pictures or titles"
    bare = describe.supported(collection_of({"a": [], "b": []})).set_index("notebook")["lacks"]
    assert bare["quickstart"] == "content or users"
