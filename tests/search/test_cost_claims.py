"""The rules on query time, the index and audiences, and the rivals that they time."""

import numpy as np
import pandas as pd
import pytest
from builders import random_series
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from vidrec_lab.algorithms.zhou.hashing import user_names
from vidrec_lab.algorithms.zhou.jaccard import InvertedIndex
from vidrec_lab.evaluation.claims import data, efficiency
from vidrec_lab.evaluation.claims.rules import Tables
from vidrec_lab.evaluation.claims.verdicts import Evidence, judge
from vidrec_lab.experiments import efficiency as experiment
from vidrec_lab.experiments import grow
from vidrec_lab.experiments.social_timing import LinearDictionary, NameSets, NativeDictionary

BY_ID = {claim.id: claim for claim in (*data.CLAIMS, *efficiency.CLAIMS)}
OUTCOMES = ["supported", "not reproduced", "inconclusive"]


def ruling(claim, origin="real", **tables):
    return judge(BY_ID[claim], Evidence(Tables(tables)), origin)


def timed(claim, low, high, hashed=None, k=60, **changes):
    names = ["CSF / CSF-SAR", "CSF-SAR / CSF-SAR-H", "CSF-SAR-H / CR", "CSF / CSF-SAR-H"]
    about = {"hours": 200, "grown": False, "users": 300, "queries": 20} | changes
    ratios = pd.DataFrame({"ratio": names, "mean": (low + high) / 2, "low": low, "high": high})
    if hashed:
        ratios.loc[3, ["mean", "low", "high"]] = hashed
    return ruling(claim, ratios=ratios.assign(**about), fig12=pd.DataFrame({"k": [k]}))


@pytest.mark.parametrize(
    ("claim", "intervals"),
    [
        ("P1-11a", [(2, 3), (1.05, 1.2), (0.9, 2)]),
        ("P1-11b", [(1.05, 1.2), (0.9, 1.01), (0.9, 2)]),
        ("P1-12", [(0.9, 1.1), (2, 3), (0.9, 2)]),
    ],
)
def test_each_timing_can_give_each_verdict_but_only_on_data_like_the_papers(claim, intervals):
    rulings = [timed(claim, *interval) for interval in intervals]
    assert [one.verdict for one in rulings] == OUTCOMES
    assert {one.grade for one in rulings} == {"B"}
    assert not rulings[1].can_contradict and rulings[2].queries_needed > 20
    for unlike in ({"grown": True}, {"hours": 10}, {"users": 19}, {"queries": 6}, {"k": 5}):
        found = timed(claim, *intervals[0], **unlike)
        assert (found.verdict, found.grade) == ("observation", "C")


def test_the_kits_slow_list_does_not_refute_sub_communities():
    assert timed("P1-11a", 0.4, 0.6).can_contradict
    assert not timed("P1-11a", 0.4, 0.6, hashed=9.0).can_contradict


def audience(claim, **changes):
    row = {"videos": 2400, "typical": 50, "most": 9000, "popular": 240, "popular_views": 1e6}
    row |= {"median": 500, "low": 400, "high": 600, "nested_seconds": 3, "index_seconds": 1e-4}
    row |= {"one_video_users": 0.7, "stored_share": np.nan, "partial_share": 0}
    return ruling(claim, audience=pd.DataFrame([row | changes]))


def test_audiences_are_judged_on_popular_videos():
    cases = [{}, {"low": 9, "high": 20}, {"low": 150}]
    assert [audience("P1-2a", **case).verdict for case in cases] == OUTCOMES
    assert audience("P1-2a", **cases[1]).can_contradict
    for views in (900, np.nan):
        assert not audience("P1-2a", **cases[1], popular_views=views).can_contradict


def test_the_quadratic_comparison_is_judged_at_the_papers_size():
    rulings = [audience("P1-2b", nested_seconds=seconds) for seconds in (3, 0.1, 1)]
    assert [one.verdict for one in rulings] == OUTCOMES
    assert not rulings[1].can_contradict
    assert audience("P1-2b", nested_seconds=0.3, videos=240).verdict == "supported"
    assert audience("P1-2b", low=9, high=20).verdict == "observation"


@pytest.mark.parametrize("claim", ["P1-2a", "P1-2b"])
def test_sampled_commenters_decide_nothing(claim):
    for sampled in ({"videos": 5}, {"one_video_users": 0}, {"stored_share": 0.1}):
        assert audience(claim, **sampled).verdict == "not testable here"


def test_made_up_names_give_an_observation():
    buckets, lookups = experiment.hash_buckets(2000)
    assert buckets.groupby("names")["share"].sum().to_numpy() == pytest.approx(1, abs=0.01)
    assert lookups["comparisons"][0] == pytest.approx(lookups["uniform"][0], rel=0.05)
    found = ruling("P1-15", buckets=buckets, lookups=lookups)
    assert (found.verdict, found.grade) == ("observation", "C")


@pytest.fixture(scope="module")
def grown():
    return grow.grow(random_series([9] * 12), "test", hours=3, queries=2)


def test_figure_6_is_measured_with_its_social_half_and_against_no_bar(grown):
    table = experiment.recall_by_budget(grown, [0.1, 1.0], k=5)
    assert set(table["method"]) == {"CR", "CSF-SAR-H"}
    assert (table.query("scored_share == 1")["mean"] == 1).all()
    assert (table.query("index == 'lsb' and budget == 20")["mean"] < 1).all()
    found = ruling("P1-16", recall=table)
    assert found.verdict == "observation"
    assert found.measured.startswith("For CSF-SAR-H on spliced videos with made-up commenters")
    content_only = table.query("method == 'CR'").assign(grown=False)
    assert "leaves out its social half" in ruling("P1-16", recall=content_only).measured


def test_timings_of_grown_videos_are_an_observation(grown):
    times = experiment.query_times(grown, [1], k=60, budget=20, repeats=1)
    tables = {"fig12": experiment.medians(times), "ratios": experiment.time_ratios(times)}
    for claim in ("P1-11a", "P1-11b", "P1-12"):
        found = ruling(claim, **tables)
        assert found.verdict == "observation" and "made up" in found.measured


@given(st.integers(0, 2**32 - 1))
def test_the_timed_rivals_give_the_same_answers(seed):
    rng = np.random.default_rng(seed)
    members = rng.random((8, 30)) < rng.choice([0, 0.1, 0.6], (8, 1))
    incidence = sparse.csr_array(members, dtype=np.int32)
    sets, expected = NameSets(incidence), InvertedIndex(incidence).jaccard(np.arange(8))
    for way in (sets.by_nested_loops, sets.by_hash_set, sets.by_inverted_index):
        assert np.allclose([way(sets.names_of(row)) for row in range(8)], expected)
    names, parts = user_names(np.arange(30)), rng.integers(5, size=20)
    for kind in (LinearDictionary, NativeDictionary):
        assert kind(names[:20], parts).get(names).tolist() == [*parts, *[-1] * 10]
