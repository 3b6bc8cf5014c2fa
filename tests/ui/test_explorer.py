from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from builders import collection_of

import vidrec_lab as vl
from vidrec_lab.algorithms.zhou.emd import emd, sim_c
from vidrec_lab.collection.media import preview
from vidrec_lab.recommenders.content import CuboidRanker
from vidrec_lab.recommenders.series import series_of

LISTED = ["method", "rank", "video", "score"]


@pytest.mark.filterwarnings("ignore::vidrec_lab.support.errors.DataWarning")
@pytest.mark.parametrize(("omega", "k"), [(0.0, 60), (0.35, 3), (1.0, 10)])
def test_the_lists_are_those_of_a_plain_run(small_demo, omega, k):
    names = ["CR", "SR", "CSF", "CSF-SAR", "SR-SAR", "popularity"]
    explorer = vl.explore(small_demo, methods=names)
    explorer.omega, explorer.k, explorer.video = omega, k, small_demo.ids[5]
    methods = {name: vl.method(name, omega=omega, k=k) for name in names}
    plain = vl.run(methods, small_demo, [explorer.video], top=10).table
    shown = explorer.lists()
    pd.testing.assert_frame_equal(shown[LISTED], plain[LISTED], check_dtype=False)
    summed = shown[shown["method"] != "popularity"]
    np.testing.assert_allclose(summed["content"] + summed["social"], summed["score"])


def test_moving_omega_scans_no_content_and_nothing_loads_media(tiny, monkeypatch):
    scans, scores = [], CuboidRanker.scores
    monkeypatch.setattr(CuboidRanker, "scores", lambda *a: scans.append(a) or scores(*a))
    for maker in ("still", "clip"):
        monkeypatch.setattr(preview, maker, lambda *_: pytest.fail("media was not asked for"))
    explorer, firsts = vl.explore(tiny), []
    explorer.lists()
    assert scans
    scans.clear()
    for omega in (0.9, 0.7, 0.1):
        explorer.omega = omega
        firsts.append(explorer.lists().query("method == 'CSF'")["video"].iloc[0])
    assert firsts == ["friend", "friend", "copy"]
    assert not scans


def test_dragging_a_slider_costs_no_other_column_its_fit(tiny):
    fits = []

    class Costly:
        def fit(self, videos):
            fits.append(videos)
            return vl.Social().fit(videos)

    explorer = vl.explore(tiny, methods={"CSF": "CSF", "costly": Costly()}, content="text")
    for step in range(40):
        explorer.omega = step / 40
        explorer.lists()
    explorer.video = "friend"
    assert set(explorer.lists()["method"]) == {"CSF", "costly"}
    assert len(fits) == 1


@pytest.mark.parametrize(
    ("rule", "weight", "both"), [("weighted", 0.2, True), ("mean", 0.5, True), ("max", 1, False)]
)
def test_the_terms_of_a_fusion_that_keeps_its_own_settings(tiny, rule, weight, both):
    own = vl.Fusion(vl.Content(), vl.Social(), 0.2, rule)
    friend = (
        vl.explore(tiny, methods={"own": own}, omega=0.9).lists().set_index("video").loc["friend"]
    )
    assert friend["social"] == pytest.approx(weight * 3 / 4)
    assert (friend["content"] > 0) == both


@pytest.mark.parametrize("normalise", [False, True])
def test_why_shows_the_matching_behind_the_score(tiny, normalise):
    explorer = vl.explore(tiny, methods={"CR": vl.Content(normalise=normalise), "SR": "SR"})
    explorer.lists()
    why = explorer._why("friend", "SR")
    assert why["people"] == {"shared": 3, "query": 4, "video": 3, "same_owner": False}
    series, shots = series_of(tiny, normalise=normalise), why["shots"]
    query, friend = tiny.rows(["query", "friend"])
    similarities = sim_c(emd(series[query], series[friend]))
    matched = similarities[tuple(np.transpose(shots["matched"]))]
    kappa = matched.sum() / (sum(shots["shape"]) - len(matched))
    assert why["content"]["value"] == pytest.approx(kappa, rel=1e-4)
    assert shots["pairs"][0]["similarity"] == pytest.approx(matched.max())
    assert explorer._why("words", "CR")["shots"] is None
    same = explorer._why("copy", "CR")["shots"]["pairs"]
    assert [pair["similarity"] for pair in same] == [1, 1]


def test_columns_suit_what_the_collection_has():
    def columns(videos):
        return list(vl.explore(videos, "a", k=2).lists()["method"].unique())

    assert columns(collection_of({"a": "", "b": ""}, title=["red car", "red bus"])) == ["CR"]
    assert columns(collection_of({"a": "xy", "b": "yz", "c": "z"})) == ["SR", "SR-SAR"]


def test_an_unhashable_method_works_and_a_failing_one_spoils_only_its_column(tiny):
    @dataclass
    class Mine:
        weights: list = field(default_factory=list)

        def fit(self, videos):
            return vl.Scorer(lambda queries: np.array([self.weights]))

    explorer = vl.explore(tiny, methods={"bad": Mine([1]), "mine": Mine([0, 2, 0, 1, 9, 0])})
    assert list(explorer.lists()["video"]) == ["flash", "old"]
    assert explorer.lists()[["content", "social"]].isna().all(axis=None)
    assert "scores have shape" in explorer.get_state()["_shown"]["columns"][0]["problem"]


def test_a_users_method_by_name_and_its_terms(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "for_explorer.py").write_text(
        """import numpy as np
class Mine:
    def fit(self, videos): return self
    def terms(self, rows): return {"words": np.arange(6.0)[None], "age": np.full((1, 6), -0.5)}
    def scores(self, rows): return sum(self.terms(rows).values())"""
    )
    best = vl.explore(tiny, methods=["for_explorer:Mine"]).lists().iloc[0]
    assert best[["video", "score", "words", "age"]].tolist() == ["words", 4.5, 5, -0.5]


def test_the_slider_moves_a_hybrid(tiny):
    """Notebook 12 reports every column with both terms under the slider's omega."""
    shown = vl.explore(tiny, "query", ["hybrid"], omega=0.2).lists()
    plain = vl.run({"hybrid": vl.method("hybrid", omega=0.2)}, tiny, ["query"], top=10).table
    pd.testing.assert_frame_equal(shown[LISTED], plain[LISTED], check_dtype=False)


@pytest.mark.parametrize("aim", ["related", "next"])
def test_the_terms_of_csf_plus_add_up_to_its_score(small_demo, aim):
    lists = vl.explore(small_demo, methods={"CSF+": vl.CSFPlus(aim=aim)}).lists()
    assert len(lists) == 10
    terms = lists.loc[:, "content":].dropna(axis=1)
    assert terms.shape[1] > 2
    np.testing.assert_allclose(terms.sum(axis=1), lists["score"], rtol=1e-5)


@pytest.mark.parametrize("name", ["TF-IDF", "CSF", "item-kNN"])
def test_an_empty_column_says_so(name):
    says = "It finds nothing for this video, which may lack what the method reads."
    videos = collection_of(
        {"a": "", "b": "xy", "c": "yz", "d": "z"}, title=["", "red", "tan", "sky"]
    )
    explorer = vl.explore(videos, "a", [name])
    assert explorer.lists().empty
    assert explorer.get_state()["_shown"]["columns"][0]["problem"] == says


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"video": "nope"}, "unknown video id 'nope'"),
        ({"video": ""}, "unknown video id ''"),
        ({"omega": 1.5}, "omega=1.5"),
        ({"k": 0}, "k=0"),
        ({"top": 0}, "top must be"),
        ({"methods": ["CSX"]}, "unknown method"),
        ({"content": "features"}, "features"),
    ],
)
def test_a_wrong_argument_is_named(tiny, arguments, message):
    with pytest.raises(vl.InputError, match=message):
        vl.explore(tiny, **arguments)


@pytest.mark.parametrize(
    ("text", "found"),
    [("FILE an", ["flash", "old"]), ("$x$", ["friend"]), ("(", []), ("old", ["old"])],
)
def test_finding_takes_words_literally(tiny, text, found):
    assert [card["id"] for card in vl.explore(tiny)._find(text, 0, 8)["cards"]] == found


def test_finding_puts_the_very_id_first_and_then_whole_words():
    titles = ["location", "catch", "a cat!", "dog"]
    explorer = vl.explore(collection_of(dict.fromkeys(["1", "2", "3", "cat"], ""), title=titles))
    assert [card["id"] for card in explorer._find("cat", 0, 8)["cards"]] == ["cat", "3", "1", "2"]
