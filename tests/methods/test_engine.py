import sys
from collections import namedtuple
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of, vidrec_lab
from hypothesis import given
from hypothesis import strategies as st

import vidrec_lab as vl
from vidrec_lab.algorithms.zhou import fusion
from vidrec_lab.fast import topk
from vidrec_lab.recommenders.sharing import Memory
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import DataWarning
from vidrec_lab.support.paths import cache_folder

USERS = {"a": "xy", "b": "yz", "c": "x", "d": ""}
TITLES = ["red fox", "blue whale", "blue bird", "red fox runs"]


@pytest.fixture
def videos():
    return collection_of(USERS, title=TITLES)


@dataclass
class Counting:
    """Not hashable, as a user's method may be."""

    calls: list = field(default_factory=list)

    def fit(self, videos):
        self.calls.append("fit")
        return vl.Scorer(
            lambda rows: self.calls.append("score") or np.ones((len(rows), len(videos)))
        )


def test_a_shared_part_is_fitted_and_scored_once(videos):
    part = Counting()
    methods = {f"{w}": vl.Fusion(part, vl.Social(), w) for w in (0, 0.3, 0.7)} | {"alone": part}
    vl.run(methods, videos, list("abcd"))
    assert part.calls == ["fit", "score"]


def test_methods_of_two_classes_are_never_taken_for_one(videos):
    def kind(scores):
        fit = {
            "fit": lambda *_: vl.Scorer(lambda rows: np.tile(scores, (len(rows), 1))),
            "parts": 8,
        }
        return type("Mine", (namedtuple("Settings", "l2"),), fit)(l2=1)

    lists = vl.run({"up": kind([1, 2, 3, 4]), "down": kind([4, 3, 2, 1])}, videos, ["a"], top=1)
    assert lists.table["video"].tolist() == ["d", "b"]


def test_a_memory_outlasts_a_run(videos):
    part, memory = Counting(), Memory(videos)
    for omega in 0.2, 0.4:
        vl.run({"m": vl.Fusion(part, vl.Social(), omega)}, videos, ["a"], memory=memory)
    assert part.calls == ["fit", "score"]
    ranker, rows = memory.ranker(vl.Fusion(part, vl.Social(), 0.4)), np.array([0])
    assert sum(ranker.terms(rows).values()) == pytest.approx(ranker.scores(rows))
    with pytest.raises(vl.InputError, match="another collection"):
        vl.run({"m": part}, collection_of(USERS), ["a"], memory=memory)


def test_sharing_changes_no_list(small_demo):
    names = ["CR", "SR", "CSF", "CSF-SAR-H", "relevant"]
    methods = {name: vl.method(name) for name in names} | {"max": vl.method("CSF", fusion="max")}
    methods["indexed"] = vl.Indexed(methods["CSF"], budget=12)
    methods["fused"] = vl.Fusion(methods["indexed"], methods["relevant"])
    queries = list(small_demo.ids[:6])
    alone = pd.concat(vl.run({n: m}, small_demo, queries, 5).table for n, m in methods.items())
    together = vl.run(methods, small_demo, queries, 5).table
    pd.testing.assert_frame_equal(together, alone.reset_index(drop=True), rtol=1e-5)


@given(seed=st.integers(0, 999), k=st.integers(1, 9))
def test_numpy_and_the_kernel_pick_the_same_best_rows(seed, k):
    values = [0, 0, 1, 2, np.inf, -np.inf, -1]
    scores, queries = np.random.default_rng(seed).choice(values, (6, 8)), np.arange(6)
    rows, best = np.full((6, k), -1), np.zeros((6, k))
    topk._sort(scores, queries, rows, best)
    expected = np.full((6, k), -1), np.zeros((6, k))
    topk._insert(scores, queries, *expected)
    assert np.array_equal((rows, best), expected)


def test_settings_travel_as_columns(videos):
    videos = replace(videos, videos=videos.videos.assign(category=list("xyyx")))
    methods = {f"m{w}": vl.Fusion(vl.Content(), vl.Social(), w) for w in (0.2, 0.8)}
    lists = vl.run(methods | {"SR": vl.Social()}, videos, list("abcd"))
    scores = vl.evaluate(lists, vl.Judgments.by_category(videos), [2], ["P"], settings=["content"])
    compared = vl.compare(scores, "SR")
    assert compared.table["omega"].tolist() == pytest.approx([0.2, 0.8, np.nan], nan_ok=True)
    assert compared.table["content"].tolist()[:2] == ["text", "text"]
    assert compared.wide().index.names == ["cutoff", "method"]


class Distance:
    def fit(self, videos):
        place = np.arange(len(videos)) // 2 * 2.0
        return vl.Scorer(lambda rows: -abs(place[rows, None] - place))


def test_negated_distances_are_ranked_with_the_nearest_first(videos, small_demo):
    assert vl.run({"m": Distance()}, videos, ["c"]).table["video"].tolist() == ["d", "a", "b"]
    fused = vl.Fusion(vl.Content(), Distance(), 0.01)
    ranker, rows = fused.fit(small_demo), np.arange(3)
    assert ranker.top(rows, 30)[1] == pytest.approx(
        -np.sort(-np.where(np.eye(3, len(small_demo)), -9, ranker.scores(rows)))[:, :30], abs=1e-6
    )


def test_an_edit_of_equation_9_is_what_runs(small_demo, monkeypatch):
    monkeypatch.setattr(fusion, "fuse", lambda content, social, *_: content * 0 + 7)
    lists = vl.run({"CSF": vl.method("CSF")}, small_demo, small_demo.ids[:2])
    assert set(lists.table["score"]) == {7}


def test_a_wrong_or_unused_content_setting_is_named(videos):
    with pytest.raises(vl.InputError, match="unknown content 'txet'") as wrong:
        vl.Content("txet").fit(videos)
    assert not isinstance(wrong.value, vl.Unsupported)
    with pytest.warns(DataWarning, match="text makes no use of scale, step, q"):
        vl.Content(step=2, q=3, scale=2).fit(videos)


def test_auto_takes_the_signal_that_most_videos_have():
    videos = collection_of(USERS, title=["red fox", "owl", "", ""])
    videos = videos.with_vectors("features", pd.DataFrame(np.eye(4), index=list("abcd")))
    assert vl.Content().fit(videos).settings == {"content": "features"}


MINE = """
import numpy as np
import vidrec_lab as vl

class Near:
    def __init__(self, target=1.0, name="x"):
        self.target = target
    def fit(self, videos):
        rows = np.arange(len(videos))
        return vl.Scorer(lambda queries: np.tile(-abs(rows - self.target), (len(queries), 1)))
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks" / "my_methods.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_methods", None)


def test_a_users_method_goes_by_module_and_name(mine, videos):
    videos.save("c")
    asked = ["recommend", "c", "--video", "a", "--top", 1, "--csv", "--method"]
    assert "a,1,d," in vidrec_lab(*asked, "my_methods:Near", "--set", "target=3").stdout
    for arguments, message in [
        (["my_methods:Far"], "nothing called Far"),
        (["theirs:Near"], "no theirs.py"),
        (["my_methods:np"], "no fit"),
        (["my_methods:Near", "--set", "l2=1"], "no setting 'l2'"),
        (["my_methods:Near", "--set", "target=far"], "target=far"),
    ]:
        result = vidrec_lab(*asked, *arguments)
        assert result.exit_code == 1 and message in result.stderr


def test_tuning_never_looks_at_a_reported_query(mine):
    ids = [f"v{at:03}" for at in range(120)]
    videos = collection_of(dict.fromkeys(ids, ""))
    blank = vl.Judgments("truth", "a test", ids, pd.DataFrame(), complete=True)
    aside = set(blank.split()[0].queries)
    wanted = ["v100" if query in aside else "v010" for query in ids]
    judged = replace(blank, table=pd.DataFrame({"query": ids, "video": wanted, "grade": 5.0}))
    tuned = vl.tune("my_methods:Near", {"target": [10, 100, 110]}, videos, judged, cutoff=1)
    assert (tuned.settings, tuned.best.target, tuned.on_edge) == ({"target": 100}, 100, ())
    assert tuned.tried["best"].tolist() == [False, True, False]
    assert set(tuned.reported.queries) == set(ids) - aside
    with pytest.warns(DataWarning, match=r"edge \(target=100\)"):
        vl.tune("my_methods:Near", {"target": [10, 100]}, videos, judged, cutoff=1)
    widened = vl.tune("my_methods:Near", {"target": [3, 100]}, videos, judged, cutoff=1, widen=2)
    assert (widened.tried["target"].tolist(), widened.on_edge) == ([3, 100, 300], ())
    with pytest.raises(vl.InputError, match="reporting part"):
        vl.tune("my_methods:Near", {"target": [10]}, videos, tuned.reported)


def test_the_end_of_a_settings_range_is_no_edge(small_demo):
    judged = vl.Judgments.stored(small_demo, "truth")
    assert vl.tune("CSF", {"omega": [0.0, 1.0]}, small_demo, judged).on_edge == ()


@pytest.mark.parametrize("keep", [None, 0, 140])
def test_a_missing_empty_or_truncated_cache_file_is_made_again(keep):
    def compute():
        return {"first": np.arange(50), "second": np.ones(3)}

    kind = f"damaged-{keep}"
    cached(kind, 1, compute)
    (path,) = (cache_folder() / kind).glob("*/first.npy")
    whole = path.read_bytes()
    path.unlink()
    if keep is not None:
        path.write_bytes(whole[:keep])
    assert cached(kind, 1, compute)["first"].tolist() == list(range(50))
