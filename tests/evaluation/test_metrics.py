from dataclasses import replace

import ir_measures
import numpy as np
import pandas as pd
import pytest
from builders import collection_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

import vidrec_lab as vl
from vidrec_lab.algorithms import metrics
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation import statistics
from vidrec_lab.recommenders.sharing import Memory
from vidrec_lab.support.errors import DataWarning

seeds = st.integers(0, 2**32 - 1)


def graded(rows, complete=False, kind="ratings"):
    table = conform("judged", pd.DataFrame(rows, columns=["query", "video", "grade"]))
    return vl.Judgments(kind, "a test", sorted(set(table["query"])), table, complete)


def listed(lists, top=10):
    rows = [("m", q, at + 1, v, 1.0) for q, videos in lists.items() for at, v in enumerate(videos)]
    table = pd.DataFrame(rows, columns=["method", "query", "rank", "video", "score"])
    return vl.Run(table, {"m": ""}, list(lists), top)


def values(run, judged, cutoff):
    table = vl.evaluate(run, judged, [cutoff], list(metrics.LIST_METRICS))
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
    rows = [("q", "a", 5), ("r", "a", 5), ("s", "a", 5), ("t", "a", 1), ("t", "b", 1)]
    run = listed({"q": "xa", "r": "xy", "s": "", "t": "ab"})
    found = values(run, graded(rows, kind="categories"), 2)
    assert found.loc["q", ["AC", "MAP", "nDCG", "judged"]].tolist() == [1, 1, 1, 0.5]
    assert np.isnan(found.loc["r", "AC"]) and found.loc["s", "AC"] == 0
    assert values(run, graded(rows, complete=True), 2)["AC"].tolist() == [0.5, 0, 0, 0]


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
        "R(rel=3)": "recall",
        "RR(rel=3)": "MRR",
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
            ranks = [rank for rank, grade in enumerate(grades, start=1) if grade > 4]
            summed = sum(hits / rank for hits, rank in enumerate(ranks, start=1))
            plain = np.mean(grades), len(ranks) / cutoff, summed / max(min(cutoff, relevant), 1)
            assert ours.loc[query, ["AR", "AC", "MAP"]].tolist() == pytest.approx(plain)
    read = vl.Judgments.from_trec(tmp_path / "qrels", best=4, trec_eval=False)
    pd.testing.assert_frame_equal(values(vl.Run.from_trec(tmp_path / "run"), read, cutoff), ours)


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
    read = replace(vl.Judgments.from_trec(tmp_path / "qrels", trec_eval=False), kind="categories")
    pd.testing.assert_frame_equal(values(run, judged, 3), values(run, read, 3))


def test_intervals_and_tests_agree_with_scipy():
    a, b = np.random.default_rng(0).exponential(size=(2, 300))
    theirs = stats.bootstrap([a], np.mean, method="BCa", rng=1).confidence_interval
    assert np.ravel(statistics.estimate(a[:, None])[1:]) == pytest.approx(theirs, abs=0.012)
    p = statistics.paired_p(a - b, np.ones(len(a)))
    assert p == pytest.approx(stats.ttest_rel(a, b).pvalue)
    assert np.ravel(statistics.wilson(21, 21)) == pytest.approx([21 / (21 + 1.96**2), 1], abs=1e-4)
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


def test_judging_half_of_the_pairs_does_not_count_against_a_short_list():
    judged = graded(zip("qqqq", "acwy", [5, 5, 1, 1], strict=True), kind="categories")
    short, padded = (values(listed({"q": videos}), judged, 8) for videos in ("abcd", "abcdwxyz"))
    pd.testing.assert_frame_equal(*(t.drop(columns="P-listed") for t in (short, padded)))
    assert short.loc["q", ["AR", "P", "MAP"]].tolist() == [3, 0.5, 1]


def test_a_gap_in_the_ranks_is_an_empty_place_and_hides_nothing_below_it():
    whole = listed({"q": "axb"})
    run = replace(whole, table=whole.table[whole.table["video"] != "x"])
    found = values(run, graded([("q", "a", 5), ("q", "b", 5)]), 5).loc["q"]
    assert found[["P", "MAP"]].tolist() == pytest.approx([2 / 5, (1 + 2 / 3) / 2])


def test_lists_that_are_mostly_unrated_get_no_mean():
    judged = graded([("q", video, 5) for video in "ab"])
    table = vl.compare(vl.evaluate(listed({"q": "abvwxyz"}), judged, [2, 7], ["P"]), "m")
    assert table.table["mean"].tolist() == pytest.approx([1, np.nan], nan_ok=True)
    assert table.wide()["rated"].tolist() == ["100%", "29%"]


def test_a_partly_done_study_compares_methods_on_the_sources_that_are_rated_for_all():
    judged = graded([(query, video, 5) for query in "pqr" for video in "abc"])
    shown = {
        "first": {"p": "ab", "q": "ab", "r": "xa"},
        "second": {"p": "bc", "q": "cx", "r": "ab"},
        "not in the study": {"p": "xy", "q": "yx", "r": ""},
    }
    table = pd.concat(listed(lists).table.assign(method=name) for name, lists in shown.items())
    scores = vl.evaluate(vl.Run(table, dict.fromkeys(shown, ""), list("pqr"), 2), judged, [1, 2])
    scored = scores.dropna(subset="value").groupby(["cutoff", "method"])["query"].unique()
    assert scored.map("".join).to_dict() == {
        (cutoff, method): sources
        for cutoff, sources in [(1, "pq"), (2, "p")]
        for method in ("first", "second")
    }
    assert vl.summarise(scores.query("metric == 'P'"))["queries"].tolist() == [2, 1, 2, 1, 0, 0]


def test_an_edit_of_a_metric_is_what_runs(monkeypatch):
    monkeypatch.setattr(metrics, "summed_precision", lambda lists: np.full(len(lists.grades), 7.0))
    assert values(listed({"q": "a"}), graded([("q", "a", 5)]), 1).loc["q", "MAP"] == 7


def test_a_users_metric_runs_beside_the_kits():
    judged = graded([("q", "a", 5), ("q", "b", 2)])
    wanted = {"plain": np.mean, "AR": "AR", "worst": min}
    found = vl.evaluate(listed({"q": "ab"}), judged, [3], wanted).set_index("metric")["value"]
    assert found.to_dict() == pytest.approx({"plain": 8 / 3, "AR": 8 / 3, "worst": 1})
    with pytest.raises(vl.InputError, match="one name"):
        vl.evaluate(listed({"q": "ab"}), judged, [3], [lambda grades: 0, lambda grades: 1])


@pytest.mark.parametrize("join", [vl.summarise, lambda scores: vl.compare(scores, "m")])
def test_repeated_rows_are_refused(join):
    scores = vl.evaluate(listed({"q": "a"}), graded([("q", "a", 5)]))
    with pytest.raises(vl.InputError, match="two rows for query=q"):
        join(pd.concat([scores, scores]))


def test_a_setting_is_no_reason_to_compare_apart_but_a_data_set_is():
    points = [(part, k, f"{part} {k}") for part in "xy" for k in (1, 2)]
    rows = [(*point, q, q + point[1] * (1 + (point[0] == "y"))) for point in points for q in (0, 1)]
    scores = pd.DataFrame(rows, columns=["part", "k", "method", "query", "value"])
    assert vl.compare(scores, "x 1").table["difference"].tolist() == [0, 1, 1, 3]
    assert vl.compare(scores, {"k": 1}).table["difference"].tolist() == [0, 1, 0, 2]
    other = scores.assign(value=10 * scores["value"], crawl="b")
    both = pd.concat([scores.assign(crawl="a"), other])
    assert vl.compare(both, "x 1").table["difference"].tolist() == [0, 1, 1, 3, 0, 10, 10, 30]
    with pytest.raises(vl.InputError, match="baseline"):
        vl.compare(both[(both["crawl"] == "a") | (both["method"] != "x 1")], "x 1")


@given(seed=seeds)
def test_categories_and_groups_judge_as_a_plain_loop_does(seed):
    rng = np.random.default_rng(seed)
    names = ["x", "x", "y", "x|y", "z|y", "z", ""]
    category = dict(zip("abcdefghij", ["x", "x", "z", *rng.choice(names, 7)], strict=True))
    group = dict(zip(category, ["", "", "", *rng.choice(["", "g", "h"], 7)], strict=True))
    videos = collection_of(
        dict.fromkeys(category, ""), category=list(category.values()), group=list(group.values())
    )
    judged = vl.Judgments.by_category(videos)
    for query in judged.queries:
        others = [video for video in category if video != query]
        plain = [
            np.nan
            if not category[video] or group[video] == group[query] != ""
            else 1 + 4 * bool(set(category[query].split("|")) & set(category[video].split("|")))
            for video in others
        ]
        assert judged.grades([query] * 9, others) == pytest.approx(plain, nan_ok=True)
        assert judged.ideal([query], 4)[1].tolist() == [plain.count(5)]


def test_auto_passes_over_a_kind_with_under_ten_queries():
    videos = collection_of(dict.fromkeys("abcdefghijkl", ""), category=list("xy" * 6))
    rated = {"query": "a", "video": list("bcdef"), "grade": 5, "kind": "ratings"}
    videos = replace(videos, judged=conform("judged", pd.DataFrame(rated)))
    assert vl.Judgments.of(videos, queries=3)[1].kind == "categories"
    assert vl.Judgments.of(videos, barred=["categories"])[1].kind == "ratings"
    for wrong in "categorys", ["categories", "ratings"]:
        with pytest.raises(vl.InputError):
            vl.Judgments.of(videos, wrong)


def test_clips_of_one_source_are_a_kind_of_their_own():
    videos = collection_of(dict.fromkeys("abcd", ""), category=list("xxxy"), group=list("gghi"))
    assert vl.Judgments.of(videos)[1].kind == "categories"
    assert vl.Judgments.of(videos, barred=["categories"])[1].kind == "groups"
    assert vl.Judgments.by_group(videos).grades(["a", "a"], ["b", "c"]).tolist() == [5, 1]


class Table:
    def __init__(self, scores):
        self.scores = scores.__getitem__

    def fit(self, videos):
        return self


def scattered(seed, size=150):
    rng = np.random.default_rng(seed)
    videos = collection_of({f"v{at:03}": "" for at in range(size)})
    ours = np.repeat(np.arange(size), 3)
    theirs = (ours + np.tile([1, 2, 3], size)) % size
    # Queries differ in level, so pairs of one query are not independent.
    scores = np.round(rng.normal(size=(size, size)) + rng.normal(size=(size, 1)), 1)
    good = scores[ours, theirs] + rng.normal(0, 2, len(ours)) > 0
    rows = {"query": videos.ids[ours], "video": videos.ids[theirs], "grade": 1 + 4 * good}
    videos = replace(videos, judged=conform("judged", pd.DataFrame(rows).assign(kind="ratings")))
    return videos, scores, scores[ours, theirs].reshape(size, 3), good.reshape(size, 3)


def test_auc_on_scattered_pairs_agrees_with_sklearn_and_with_resampling_queries():
    videos, table, scores, good = scattered(0)
    judged = vl.Judgments.of(videos)[1]
    lists = vl.run({"m": Table(table)}, videos, judged.queries)
    given = vl.run({"m": Table(table)}, videos, list(judged.queries), pairs=judged.pairs)
    pd.testing.assert_frame_equal(lists.table, given.table)
    assert len(lists.table) == scores.size
    found = vl.summarise(vl.evaluate(lists, judged)).set_index("metric")
    assert found.loc["AUC", "mean"] == pytest.approx(roc_auc_score(good.ravel(), scores.ravel()))
    each = [roc_auc_score(*row) for row in zip(good, scores, strict=True) if 0 < row[0].sum() < 3]
    assert found.loc["query-AUC", ["mean", "queries"]].tolist() == pytest.approx(
        [np.mean(each), len(each)]
    )
    draws = np.random.default_rng(0).integers(len(good), size=(400, len(good)))
    redrawn = [roc_auc_score(good[draw].ravel(), scores[draw].ravel()) for draw in draws]
    assert found.loc["AUC", ["low", "high"]].tolist() == pytest.approx(
        np.percentile(redrawn, [2.5, 97.5]), abs=0.01
    )


def test_measures_of_the_catalogue():
    users = {"a": "uvw", "b": "u", "c": "v", "d": ""}
    videos = collection_of(users, title=["fox", "fox", "owl", "elk"], category=list("xxyy"))
    scores = np.array([[0, 0, 2, 1], [1, 0, 0, 0], [2, 1, 0, 0], [0, 0, 0, 0]])
    lists = vl.run({"m": Table(scores)}, videos, list("abc"), top=2)
    wanted = ["novelty", "diversity", "coverage", "Gini"]
    table = vl.evaluate(lists, vl.Judgments.by_category(videos), metrics=wanted)
    found = table.groupby("metric")["value"].agg(list)
    assert found["diversity"] == pytest.approx([1, np.nan, 0], nan_ok=True)
    assert found["novelty"][1] == pytest.approx(-np.log2(4 / 9))
    assert (found["coverage"], found["Gini"]) == ([1], [pytest.approx(3 / 20)])


def test_the_same_lists_score_the_same_however_they_were_made(tmp_path):
    videos = collection_of(
        dict.fromkeys("abcdefg", ""), category=list("xxxxyyx"), group=[*"ggg", "", "", "", ""]
    )
    others = np.array([0, 0, 0, 4, 3, 2, 1.0])
    rows = {"plain": others, "group first": others + np.array([0, 9, 9, 0, 0, 0, 0])}
    methods = {name: Table(row[None]) for name, row in rows.items()}
    visible, judged = vl.Judgments.of(videos)
    lists = vl.run(methods, visible, judged.queries[:1], top=3)
    assert lists.table["video"].tolist() == list("defdef")
    remembered = vl.run(methods, visible, judged.queries[:1], top=3, memory=Memory(visible))
    lists.to_trec(tmp_path / "run")
    for same in lists, remembered, vl.Run.from_trec(tmp_path / "run"):
        scores = vl.evaluate(same, judged, [1, 3], ["P"])
        assert scores["value"].tolist() == pytest.approx([1, 1 / 3] * 2)
    with pytest.warns(DataWarning, match="own group"):
        vl.evaluate(vl.run(methods, visible, ["a"], top=3), judged)


@given(seed=seeds, cutoff=st.integers(1, 6))
def test_a_cutoff_scores_the_list_that_is_asked_for_at_that_length(seed, cutoff):
    rng = np.random.default_rng(seed)
    videos = collection_of(dict.fromkeys("abcdefgh", ""), category=list("xxxxyyyy"))
    methods = {name: Table(rng.random((8, 8))) for name in ("plain", "sorted again")}
    methods["sorted again"].display_order = rng.random(8)
    judged = vl.Judgments.by_category(videos)
    short, long = (vl.run(methods, videos, judged.queries, top) for top in (cutoff, 7))
    pd.testing.assert_frame_equal(long.at_length(cutoff).table.reset_index(drop=True), short.table)
    pd.testing.assert_frame_equal(*(vl.evaluate(one, judged, [cutoff]) for one in (short, long)))


def test_a_comparison_under_ratings_shows_how_many_sources_count():
    rows = pd.DataFrame({"query": list("pqr"), "video": "v", "grade": 5})
    lists = vl.Run(rows.assign(method="m", rank=1, score=1.0), {"m": ""}, list("pqr"), top=1)
    judged = vl.Judgments("ratings", "an example", list("pqr"), rows[:2])
    wide = vl.compare(vl.evaluate(lists, judged), "m").wide()
    assert wide[["rated", "queries"]].to_numpy().tolist() == [["67%", 2]]
