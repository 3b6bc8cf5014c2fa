from dataclasses import replace

import ir_measures
import numpy as np
import pandas as pd
import pytest
from builders import collection_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import vidrec_lab as vl
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation import metrics, statistics

seeds = st.integers(0, 2**32 - 1)


def graded(rows, complete=False):
    table = conform("judged", pd.DataFrame(rows, columns=["query", "video", "grade"]))
    return vl.Judgments("ratings", "a test", sorted(set(table["query"])), table, complete)


def listed(lists, top=10):
    rows = [("m", q, at + 1, v, 1.0) for q, videos in lists.items() for at, v in enumerate(videos)]
    table = pd.DataFrame(rows, columns=["method", "query", "rank", "video", "score"])
    return vl.Run(table, {"m": ""}, list(lists), top)


def values(run, judged, cutoff):
    table = vl.evaluate(run, judged, [cutoff], metrics.METRICS + metrics.OTHER_METRICS)
    return table.pivot(index="query", columns="metric", values="value")


def test_a_worked_example():
    judged = graded([("q", "a", 5), ("q", "b", 4), ("q", "c", 5), ("q", "c", 4), ("q", "d", 5)])
    found = values(listed({"q": "abc"}), judged, 4).loc["q"]
    assert found["AR"] == (5 + 4 + 4.5 + 1) / 4
    assert (found["AC"], found["P"], found["hit"]) == (2 / 4, 3 / 4, 1)
    assert found[["MAP-raw", "MAP", "MAP-returned"]].tolist() == pytest.approx(
        [5 / 3, 5 / 9, 5 / 6]
    )


def test_unjudged_is_not_irrelevant():
    rows = [("q", "a", 5), ("r", "a", 5), ("s", "a", 5)]
    run = listed({"q": "xa", "r": "xy", "s": ""})
    found = values(run, graded(rows), 2)
    assert found.loc["q", ["AC", "MAP", "nDCG", "judged"]].tolist() == [1, 1, 1, 0.5]
    assert np.isnan(found.loc["r", "AC"]) and found.loc["s", "AC"] == 0
    assert values(run, graded(rows, complete=True), 2)["AC"].tolist() == [0.5, 0, 0]


@given(seed=seeds, cutoff=st.integers(1, 10))
def test_metrics_agree_with_the_plain_forms_and_with_trec_eval(seed, cutoff, tmp_path):
    rng, videos = np.random.default_rng(seed), [f"v {n}%" for n in range(14)]
    grade = {(q, v): int(rng.integers(1, 6)) for q in "pq" for v in videos}
    judged = graded([(*pair, value) for pair, value in grade.items()])
    lists = {q: rng.permutation(videos)[: rng.integers(1, 11)].tolist() for q in "pq"}
    ours = values(listed(lists), judged, cutoff)
    listed(lists).to_trec(tmp_path / "run")
    judged.to_trec(tmp_path / "qrels")
    names = {
        "P(rel=4)": "AC",
        "P(rel=3)": "P",
        "nDCG": "nDCG",
        "Success(rel=3)": "hit",
        "AP(rel=4)": "MAP-raw",
    }
    for name, metric in names.items():
        files = (
            ir_measures.read_trec_qrels(str(tmp_path / "qrels")),
            ir_measures.read_trec_run(str(tmp_path / "run")),
        )
        for query, _, value in ir_measures.iter_calc(
            [ir_measures.parse_measure(f"{name}@{cutoff}")], *files
        ):
            relevant = sum(grade[query, video] == 5 for video in videos)
            assert ours.loc[query, metric] == pytest.approx(
                value * (relevant if "AP" in name else 1)
            )
            grades = ([grade[query, video] for video in lists[query]] + [1] * cutoff)[:cutoff]
            plain = (
                metrics.average_rating(grades),
                metrics.accuracy(grades),
                metrics.average_precision(grades, relevant),
            )
            assert ours.loc[query, ["AR", "AC", "MAP"]].tolist() == pytest.approx(plain)
    read = vl.Run.from_trec(tmp_path / "run"), vl.Judgments.from_trec(tmp_path / "qrels", best=4)
    pd.testing.assert_frame_equal(values(*read, cutoff), ours)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("q Q0 a 1 0.5\n", "line 1"),
        ("\nq Q0 a 1 high m\n", "line 2"),
        ("q Q0 a 1 2 m\nq Q0 a 2 1 m", "twice"),
    ],
)
def test_a_bad_trec_run_is_named(tmp_path, text, message):
    (tmp_path / "run").write_text(text)
    with pytest.raises(vl.InputError, match=message):
        vl.Run.from_trec(tmp_path / "run")


def test_categories_judge_as_their_pairs_would(tmp_path):
    videos = collection_of(dict.fromkeys("abcdef", ""), category=["x", "x", "x", "y", "y", ""])
    judged, run = vl.Judgments.by_category(videos), listed({"a": "fdb", "d": "eab"})
    judged.to_trec(tmp_path / "qrels")
    assert values(run, judged, 3)["AC"].tolist() == [1 / 2, 1 / 3]
    pd.testing.assert_frame_equal(
        values(run, judged, 3), values(run, vl.Judgments.from_trec(tmp_path / "qrels"), 3)
    )


def test_held_out_comments_are_hidden_and_in_time_order():
    videos = collection_of({"a": "uv", "b": "u", "c": "uuw"})
    videos.comments["time"] = pd.to_datetime([3, 1, 1, 4, 5, 2], unit="D")
    visible, judged = vl.hold_out(videos)
    assert judged.table[["query", "video"]].to_numpy().tolist() == [["a", "c"]]
    assert visible.incidence.sum(axis=1).tolist() == [2, 1, 1]
    with pytest.raises(vl.InputError, match="hidden comments"):
        vl.evaluate(vl.run({"SR": vl.Social()}, videos, ["a"]), judged)
    assert set(
        vl.evaluate(vl.run({"SR": vl.Social()}, visible, ["a"]), judged, metrics=["hit"])["value"]
    ) == {0}


def test_intervals_and_tests_agree_with_scipy():
    a, b = np.random.default_rng(0).exponential(size=(2, 300))
    theirs = stats.bootstrap([a], np.mean, method="percentile", rng=1).confidence_interval
    assert np.ravel(statistics.interval(a[:, None])) == pytest.approx(theirs, abs=0.012)
    assert statistics.paired_p(a - b) == pytest.approx(stats.ttest_rel(a, b).pvalue)
    wilson = stats.binomtest(19, 21).proportion_ci(method="wilson")
    assert statistics.wilson(19, 21) == pytest.approx(wilson, abs=1e-6)
    assert statistics.holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx(
        [0.09, 0.04, 0.09, 0.9]
    )


def test_a_comparison_is_paired_and_corrected():
    rng = np.random.default_rng(0)
    base = rng.random(60)
    methods = {"base": base, "better": base + 0.02 + rng.normal(0, 0.01, 60), "same": base}
    scores = pd.concat(
        pd.DataFrame({"method": m, "query": range(60), "metric": "P", "cutoff": 10, "value": v})
        for m, v in methods.items()
    )
    result = vl.compare(scores.sample(frac=1, random_state=0), "base")
    table = result.table.set_index("method")
    assert table.loc["better", "low"] < table.loc["base", "high"]
    assert table.loc["better", "difference_low"] > 0
    assert table.loc["better", "p_holm"] == 2 * table.loc["better", "p"] < 1e-6
    assert table.loc["same", "p_holm"] == 1
    assert result.wide()["P"].str.contains("▲").groupby("method").any().to_dict() == {
        "base": False,
        "better": True,
        "same": False,
    }
    with pytest.raises(vl.InputError, match="baseline"):
        vl.compare(scores, "nope")


def test_few_queries_often_pick_another_winner():
    noisy = np.random.default_rng(0).normal([0.1, 0], 1, (5000, 2))
    expected = stats.norm.cdf(np.diff(noisy.mean(axis=0)[::-1])[0] / np.sqrt(2 / 10))
    assert statistics.winning_shares(noisy, 10)[0][0] == pytest.approx(expected, abs=0.03)
    assert statistics.winning_shares(noisy, 10)[1] == pytest.approx(1 - expected, abs=0.03)
    shares, upsets = statistics.winning_shares(np.ones((20, 2)), 10)
    assert (shares.tolist(), upsets) == ([0.5, 0.5], 0)


def test_rows_do_not_decide_which_of_two_equal_times_is_hidden():
    videos = collection_of({f"v{at:02}": [at // 2] for at in range(80)})
    tied = videos.comments.assign(time=pd.Timestamp("2024-01-01"))
    first, second = (vl.hold_out(replace(videos, comments=rows))[1] for rows in (tied, tied[::-1]))
    pd.testing.assert_frame_equal(first.table, second.table)
    assert 0.25 < (first.table["query"] < first.table["video"]).mean() < 0.75
    assert first.origin == "held-out comments, 100% of them in unknown order"


def test_rating_half_of_the_pairs_does_not_count_against_a_short_list():
    judged = graded([("q", "a", 5), ("q", "c", 5), ("q", "w", 1), ("q", "y", 1)])
    short, padded = (values(listed({"q": videos}), judged, 8) for videos in ("abcd", "abcdwxyz"))
    pd.testing.assert_frame_equal(short, padded)
    assert short.loc["q", ["AR", "P", "MAP"]].tolist() == [3, 0.5, 1]


def test_a_gap_in_the_ranks_is_an_empty_place_and_hides_nothing_below_it():
    whole = listed({"q": "axb"})
    run = replace(whole, table=whole.table[whole.table["video"] != "x"])
    found = values(run, graded([("q", "a", 5), ("q", "b", 5)]), 5).loc["q"]
    assert found[["P", "MAP"]].tolist() == pytest.approx([2 / 5, (1 + 2 / 3) / 2])
