from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of
from hypothesis import given
from hypothesis import strategies as st

import vidrec_lab as vl
from vidrec_lab.collection.schema import PRECISIONS
from vidrec_lab.support.errors import DataWarning


def dated(videos, days):
    return replace(videos, comments=videos.comments.assign(time=pd.to_datetime(days, unit="D")))


def of_histories(histories):
    """Rows that list user after user, each in order."""
    videos = collection_of(
        {video: [u for u, h in enumerate(histories) if video in h] for video in "abcdef"}
    )
    rows = [
        (videos.rows([video])[0], user) for user, seen in enumerate(histories) for video in seen
    ]
    comments = videos.comments.assign(video=[r[0] for r in rows], user=[r[1] for r in rows])
    return replace(videos, comments=comments, histories=True)


def moves(judged):
    return judged.table[["query", "video"]].agg("".join, axis=1).tolist()


def test_held_out_comments_are_hidden_and_in_time_order():
    videos = dated(collection_of({"a": "uv", "b": "u", "c": "uuw"}), [3, 1, 1, 4, 5, 2])
    visible, judged = vl.hold_out(videos, split="last")
    assert moves(judged) == ["ac"]
    assert visible.incidence.sum(axis=1).tolist() == [2, 1, 1]
    with pytest.raises(vl.InputError, match="hidden comments"):
        vl.evaluate(vl.run({"SR": vl.Social()}, videos, ["a"]), judged)
    lists = vl.run({"SR": vl.Social()}, visible, ["a"])
    assert set(vl.evaluate(lists, judged, metrics=["hit"])["value"]) == {0}


@given(st.lists(st.permutations("abcdef").map(lambda p: p[:3]), min_size=2, max_size=12))
def test_every_user_counts_once(histories):
    visible, judged = vl.hold_out(of_histories(histories))
    lists = vl.run({"random": vl.Random()}, visible, judged.queries, top=2)
    listed = lists.table.groupby("query")["video"].agg(list)
    ranks = [(listed[query] + [last]).index(last) + 1 for _, query, last in histories]
    means = vl.summarise(vl.evaluate(lists, judged, metrics=["hit", "MRR"]))
    plain = np.mean([[rank <= 2, (rank <= 2) / rank] for rank in ranks], axis=0)
    assert means["mean"].tolist() == pytest.approx(plain)
    assert set(means["queries"]) == {len({history[1] for history in histories})}


def test_a_move_weighs_as_many_users_as_made_it():
    videos = of_histories(["ab", "ab", "ac", "de"])
    assert vl.hold_out(videos)[1].table["weight"].tolist() == [2, 1, 1]


def test_with_times_nothing_after_one_date_is_seen():
    videos = collection_of({"a": "uvwx", "b": "uvwx", "c": "u", "d": "u"}, views=[4, 3, 2, 1])
    visible, judged = vl.hold_out(dated(videos, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]))
    assert judged.origin == "held-out comments (from 1970-01-10 on)"
    assert len(visible.comments) == 8 and not visible.has("views")
    assert moves(judged) == ["bc", "cd"] and judged.table["weight"].tolist() == [0.5, 0.5]


def test_one_dated_comment_does_not_remove_the_others():
    videos = of_histories(["ab", "cd", "ef"])
    assert moves(vl.hold_out(dated(videos, [1, *[None] * 5]))[1]) == ["ab", "cd", "ef"]


@pytest.mark.parametrize("precision", [None, "exact", "year"])
def test_neither_rows_nor_a_downloads_clock_give_an_order(precision):
    videos = collection_of({f"v{at:02}": [at // 2] for at in range(80)})
    clock = pd.to_timedelta(np.arange(80) * (precision == "year"), unit="s")
    comments = videos.comments
    if precision:
        levels = pd.Series(precision, comments.index, PRECISIONS)
        comments = comments.assign(time=pd.Timestamp("2024-03-01") + clock, time_precision=levels)
    backward = comments[::-1].assign(time=comments["time"].to_numpy()).reset_index(drop=True)
    first, second = (
        vl.hold_out(replace(videos, comments=rows))[1] for rows in (comments, backward)
    )
    pd.testing.assert_frame_equal(first.table, second.table)
    assert 0.25 < (first.table["query"] < first.table["video"]).mean() < 0.75
    assert first.origin.endswith("100% of them in unknown order")


def test_the_weighted_test_keeps_its_level_when_users_cluster_by_query():
    rng, rejected = np.random.default_rng(0), []
    for _ in range(60):
        weight = np.tile(rng.integers(1, 30, 80), 2)
        rows = {"method": np.repeat(["a", "b"], 80), "query": np.tile(np.arange(80), 2)}
        scores = pd.DataFrame(rows | {"value": rng.random(160), "weight": weight})
        row = vl.compare(scores, "a").table.iloc[1]
        rejected.append((row["p"] < 0.05, row["difference_low"] * row["difference_high"] > 0))
    assert (np.mean(rejected, axis=0) <= 0.12).all()


def test_vectors_that_may_know_the_comments_are_hidden_with_them():
    videos = of_histories(["ab", "cd", "ef"])
    foreseeing = pd.DataFrame(np.repeat(np.eye(3), 2, axis=0), index=videos.ids)
    videos = videos.with_vectors("trained", foreseeing).with_series("steps", {"a": [[1.0]]})
    videos = videos.with_vectors("declared", foreseeing, independent=True)
    for hide in vl.hold_out, lambda videos: vl.Judgments.of(videos, "held-out"):
        with pytest.warns(DataWarning, match="trained"):
            visible, _ = hide(videos)
        assert (list(visible.vectors), list(visible.series)) == (["declared"], [])


def test_one_user_for_each_query_makes_the_queries_count_equally():
    videos = of_histories(["ab", "ac", "ad", "ef"])
    every, one = (vl.hold_out(videos, users=users)[1].table for users in ("all", "one"))
    assert every.groupby("query")["weight"].sum().to_dict() == {"a": 3, "e": 1}
    assert one[["query", "weight"]].to_numpy().tolist() == [["a", 1], ["e", 1]]
    assert len(one.merge(every)) == 2
