import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of, random_series, vidrec_lab
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity

import vidrec_lab as vl
from vidrec_lab.experiments.fusion import with_feedback
from vidrec_lab.fast.scan import Measure, scan
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.affrf import attention_fusion, feedback
from vidrec_lab.recommenders.named import METHODS
from vidrec_lab.recommenders.text import words_of
from vidrec_lab.sources.demo import demo
from vidrec_lab.support.paths import cache_folder

user_sets = st.lists(st.sets(st.integers(0, 7)), min_size=2, max_size=9).filter(any)
SMALL = {"a": "xy", "b": "yz", "c": "x", "d": ""}
TITLES = ["red fox", "blue whale", "blue bird", "red fox runs"]


def scores(method, videos):
    return np.asarray(method.fit(videos).scores(np.arange(len(videos))))


def of_sets(sets):
    return collection_of({f"v{at}": sorted(users) for at, users in enumerate(sets)})


@given(user_sets, st.integers(1, 9), st.sampled_from([vl.Social(), vl.ItemKNN(3, 0.3)]))
def test_the_neighbour_kernel_lists_the_best_scores(sets, k, method):
    videos, rows = of_sets(sets), np.arange(len(sets))
    for ours, plain in zip(
        method.fit(videos).top(rows, k), best_rows(scores(method, videos), rows, k), strict=True
    ):
        assert ours == pytest.approx(plain)


@given(user_sets)
def test_the_social_baselines_match_their_definitions(sets):
    videos = of_sets(sets)
    matrix = videos.incidence.toarray()
    assert scores(vl.ItemKNN(0, 0.5), videos) == pytest.approx(cosine_similarity(matrix))
    sizes = np.maximum(matrix.sum(axis=1), 1)
    walk = (matrix / sizes[:, None]) @ (matrix / matrix.sum(axis=0)).T
    assert scores(vl.RP3beta(1, 0.5), videos) == pytest.approx(walk / np.sqrt(sizes))


def test_fusion_is_equation_9():
    videos = collection_of(SMALL, title=TITLES)
    content, social = scores(vl.Content(), videos), scores(vl.Social(), videos)
    expected = {
        "weighted": 0.3 * content + 0.7 * social,
        "mean": (content + social) / 2,
        "max": np.maximum(content, social),
    }
    for rule, fused in expected.items():
        assert scores(vl.method("CSF", fusion=rule), videos) == pytest.approx(fused)


def test_a_signal_of_weight_0_need_not_exist():
    untitled, unseen = collection_of(SMALL), collection_of(dict.fromkeys(SMALL, ""), title=TITLES)
    assert scores(vl.method("CSF", omega=1), untitled)[0, 1] == pytest.approx(1 / 3)
    assert scores(vl.method("CSF", omega=0), unseen)[0, 3] > 0
    for videos in (untitled, unseen):
        with pytest.raises(vl.Unsupported):
            vl.method("CSF").fit(videos)


def test_features_are_compared_by_cosine():
    vectors = pd.DataFrame([[1.0, 0], [2, 2], [-1, 0]], index=list("abc"))
    videos = collection_of(SMALL).with_vectors("features", vectors)
    assert scores(vl.Content(), videos)[0] == pytest.approx([1, 0.5**0.5, 0, 0])


def test_a_method_sees_no_categories_or_judgments(small_demo):
    seen = []

    class Spy:
        def fit(self, videos):
            seen.append((set(videos.videos["category"]), len(videos.judged)))
            return vl.Random().fit(videos)

    vl.run({"spy": Spy()}, small_demo, [small_demo.ids[0]])
    assert seen == [({""}, 0)]


@pytest.mark.filterwarnings("ignore::vidrec_lab.support.errors.DataWarning")
@pytest.mark.parametrize("name", sorted(set(METHODS) - {"SASRec", "GRU4Rec", "BPR", "VBPR"}))
def test_every_method_gives_clean_lists_and_does_not_refit(name, small_demo):
    queries = list(small_demo.ids[:8])
    table = vl.run({name: vl.method(name)}, small_demo, queries, top=500).table
    assert len(table) and np.isfinite(table["score"]).all()
    assert (table["query"] != table["video"]).all()
    assert not table.duplicated(["query", "video"]).any()
    stored = set(cache_folder().rglob("*"))
    again = vl.run({name: vl.method(name)}, vl.Collection.open(small_demo.folder), queries, top=500)
    pd.testing.assert_frame_equal(again.table, table)
    assert set(cache_folder().rglob("*")) == stored


@pytest.mark.parametrize("name", ["CR", "CSF"])
def test_a_methods_search_agrees_with_its_scores(name, small_demo):
    ranker, rows = vl.method(name).fit(small_demo), np.arange(len(small_demo))
    assert ranker.top(rows, 5)[1] == pytest.approx(
        best_rows(ranker.scores(rows), rows, 5)[1], rel=1e-5
    )


@pytest.mark.parametrize("name", ["CR", "CR-DTW", "SR", "CSF", "AFFRF", "frame-hash"])
def test_no_method_reads_an_id(name, small_demo):
    renamed = {old: f"n{at:03}" for at, old in enumerate(small_demo.ids)}
    tables = {t: getattr(small_demo, t).replace({"video_id": renamed}) for t in ("videos", "media")}
    other = replace(small_demo.blind, **tables)
    assert (scores(vl.method(name), other) == scores(vl.method(name), small_demo)).all()


def test_the_demo_is_seeded_and_no_method_is_perfect_on_it(small_demo, tmp_path):
    assert demo(tmp_path / "again", originals=36).fingerprint == small_demo.fingerprint
    assert small_demo.comments["time"].dt.to_period("M").nunique() == 16
    judged = vl.Judgments.stored(small_demo, "truth")
    methods = {name: vl.method(name) for name in ("random", "CR", "SR", "CSF", "AFFRF", "CSF+")}
    values = vl.evaluate(vl.run(methods, small_demo, judged.queries), judged, [10], ["nDCG"])
    means = values.groupby("method")["value"].mean()
    assert means.idxmin() == "random" and means.max() < 0.97


def test_csf_plus_finds_an_excerpt_that_kj_misses():
    series = random_series([10, 10, 10, 80])
    series.values[50:60] = series[0]
    assert scan(series[0], series, Measure("kj"))[1:].argmax() != 2
    assert (
        scan(series[0] * 4, replace(series, values=series.values * 4), Measure("excerpt"))[
            1:
        ].argmax()
        == 2
    )


def test_attention_fusion_rewards_a_modality_that_stands_out():
    even = np.array([0.5, 0.5])
    assert attention_fusion(np.array([0.4, 0.4]), even) == pytest.approx(0.4)
    assert attention_fusion(np.array([0.8, 0.0]), even) == pytest.approx(0.4 + 0.8 / 2.4)
    moved = feedback(even, clicked=np.array([[0.9], [0.2]]), skipped=np.array([[0.1], [0.2]]))
    assert moved[0] > 0.6 and moved.sum() == pytest.approx(1)


def test_affrf_names_its_modalities(small_demo):
    assert list(vl.AFFRF().fit(small_demo).modalities) == ["text", "visual", "aural"]
    assert vl.AFFRF().fit(collection_of(SMALL, title=TITLES)).notes == ("modalities: text 1.00",)


def test_clicks_never_touch_a_scored_query(small_demo):
    judged = vl.Judgments.stored(small_demo, "truth")
    scored = judged.queries[::2]
    touched = judged.table["query"].isin(scored) | judged.table["video"].isin(scored)
    learnt = with_feedback(vl.AFFRF(), small_demo, judged, scored)
    assert learnt != vl.AFFRF()
    assert (
        with_feedback(vl.AFFRF(), small_demo, replace(judged, table=judged.table[~touched]), scored)
        == learnt
    )


@pytest.fixture
def folder(tmp_path):
    return (
        collection_of({"-a": "xy", "007": "yz", "NA": "x", "d": ""}, title=TITLES)
        .save(tmp_path / "c")
        .folder
    )


def test_recommend_prints_csv_and_names_its_content(folder, tmp_path):
    (tmp_path / "q.txt").write_bytes(b"\xef\xbb\xbf-a\r\n\r\nd\r\n")
    result = vidrec_lab(
        "recommend",
        folder,
        "--method",
        "csf",
        "--queries",
        tmp_path / "q.txt",
        "--csv",
        "--set",
        "omega=0.9",
        "--top",
        2,
    )
    table = pd.read_csv(io.StringIO(result.stdout), dtype=str, keep_default_na=False)
    assert list(table) == ["query", "rank", "video", "score"]
    assert table.iloc[:, :3].agg(" ".join, axis=1).tolist() == ["-a 1 NA", "-a 2 007", "d 1 -a"]
    assert "content: text" in result.stderr
    assert (
        "nothing related to d"
        in vidrec_lab("recommend", folder, "--method", "SR", "--video", "d").stderr
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--video nope", "unknown video id 'nope'"),
        ("--video -a --method XYZ", "unknown method"),
        ("--video -a --set omga=1", "no setting 'omga'"),
        ("--video -a --set name=x", "no setting 'name'"),
        ("--video -a --method relevant --set cliques=x", "'dex'"),
        ("--video -a --set omega=1.5", "omega=1.5"),
        ("--video -a --set omega=nan", "omega=nan"),
        ("--video -a --set content=cuboid", "needs playable media"),
        ("--video -a --method CR-DTW", "needs playable media"),
        ("--video -a --method SR-SAR --set k=0", "k=0"),
        ("--video -a --set index=lsb", "an index needs cuboids"),
        ("--queries missing.txt", "missing.txt"),
    ],
)
def test_a_mistake_gets_one_line(folder, arguments, message):
    result = vidrec_lab("recommend", folder, "--method", "CSF", *arguments.split())
    assert result.exit_code == 1 and not result.stdout
    assert message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("हिंदी गाना", ["हिंदी", "गाना"]),
        ("Cafe\u0301, CAFÉ ❤\ufe0fa b2", ["café", "café", "b2"]),
        ("猫の video", ["猫", "の", "video"]),
        ("แมวดำ", ["แม", "มว", "วด", "ดำ"]),
    ],
)
def test_words_in_other_scripts(title, words):
    assert words_of(title) == words
