"""The order of the rows in a user's tables changes no result."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest

import vidrec_lab as vl
from vidrec_lab.recommenders.named import METHODS

VIDEOS, USERS = 60, 150
LEFT_OUT = {"frame-hash", "SASRec", "GRU4Rec", "BPR", "VBPR"}  # they need media, or Cornac
SETTINGS = {
    "CR-DTW": {"content": "series"},
    "CR-ERP": {"content": "series"},
    **{name: {"k": 8} for name in METHODS if "SAR" in name},
}
CASES = [(name, SETTINGS.get(name, {})) for name in METHODS if name not in LEFT_OUT] + [
    ("SR-SAR", {"k": 8, "partitioner": "spectral"}),
    ("SR-SAR", {"k": 8, "partitioner": "louvain"}),
    ("CSF+", {"aim": "next"}),
]


def tables(dated):
    """Five topics, with many ties. As in a real export, the comments are sorted by video."""
    rng, ids, topic = (
        np.random.default_rng(0),
        np.char.add("v", np.arange(VIDEOS).astype(str)),
        np.arange(VIDEOS) % 5,
    )
    videos = {
        "video_id": ids,
        "title": [f"topic{at} word{rng.integers(20)} word{rng.integers(20)}" for at in topic],
        "category": topic.astype(str),
        "views": rng.integers(1, 50, VIDEOS),
    }
    likes = np.where(topic[:, None] == np.arange(USERS) % 5, 0.25, 0.02)
    video, user = np.nonzero(rng.random(likes.shape) < likes)
    comments = pd.DataFrame({"video_id": ids[video], "user_id": np.char.add("u", user.astype(str))})
    if dated:
        comments["time"] = pd.Timestamp("2020") + pd.to_timedelta(
            rng.integers(30, size=len(user)), "D"
        )
    source, place = np.divmod(np.arange(4 * VIDEOS), 4)
    target = (source + np.array([5, 10, 1, 15])[place]) % VIDEOS
    links = {"source": ids[source], "target": ids[target], "position": place + 1}
    series = {video: rng.normal(at, 1, (3, 2)) for video, at in zip(ids, topic, strict=True)}
    return {
        "videos": pd.DataFrame(videos),
        "comments": comments,
        "links": pd.DataFrame(links),
    }, series


@cache
def collection(dated, shuffle):
    frames, series = tables(dated)
    if shuffle:
        frames = {name: rows.sample(frac=1, random_state=shuffle) for name, rows in frames.items()}
        series = dict(reversed(series.items()))
    return vl.Collection.from_tables(**frames, series=series, independent=["series"])


def means(method, videos, kind):
    visible, judged = vl.Judgments.of(videos, kind)
    with warnings.catch_warnings(action="ignore"):
        lists = vl.run({"m": method}, visible, judged.queries, top=5)
    return vl.summarise(vl.evaluate(lists, judged, metrics=["MAP"])).iloc[0]


@pytest.mark.parametrize(("name", "settings"), CASES)
def test_shuffling_the_rows_changes_no_mean(name, settings):
    method = vl.method(name, **settings)
    undated = [] if name.startswith("window") else [(False, "categories"), (False, "held-out")]
    for dated, kind in [*undated, (True, "held-out")]:
        ordered, shuffled = (means(method, collection(dated, seed), kind) for seed in (0, 1))
        if "SAR" in name and "partitioner" not in settings:
            # Figure 3 cuts edges of equal weight in the order of the users' numbers.
            assert shuffled["low"] <= ordered["high"] and ordered["low"] <= shuffled["high"]
        else:
            assert shuffled["mean"] == pytest.approx(ordered["mean"]), kind


def test_a_window_takes_no_order_from_rows_that_are_not_histories():
    with pytest.raises(vl.Unsupported, match="order"):
        vl.Window().fit(collection(dated=False, shuffle=0))
