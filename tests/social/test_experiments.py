from itertools import combinations

import numpy as np
import pytest
from builders import collection_of
from sklearn.metrics import adjusted_rand_score

import vidrec_lab as vl
from vidrec_lab.experiments import communities, updates
from vidrec_lab.experiments.updates import EXACT, FIGURE5, POLICIES, REBUILD, STALE, Updated


def test_agreement_is_whole_where_each_user_is_a_part(small_demo):
    methods = {"each": vl.SAR(small_demo.counts()["users"], "random"), "one": vl.SAR(1, "random")}
    found = communities.agreement(small_demo, methods).set_index(["method", "follows"])["mean"]
    assert found["each", "exact Jaccard"] == pytest.approx(1)
    assert found["one", "ratio of audiences"] == pytest.approx(1)
    assert found["one", "exact Jaccard"] < 0.7


def test_the_facts_of_a_small_graph():
    videos = collection_of({"a": [1, 2, 3], "b": [1, 2], "c": [4], "d": [5]})
    assert communities.graph_facts(videos, k=4).iloc[0].to_dict() == pytest.approx(
        {"k": 4, "users": 5, "components": 3, "fewest_videos": 1, "light_edges": 2 / 3}
        | {"light_users": 0.6, "parts": 4, "lone": 3}
        | {"largest_share": 0.4, "least_share": 0.4}
    )


def test_the_papers_clustering_finds_groups_only_among_regulars():
    def found(comments):
        incidence, groups = communities.planted(comments), np.arange(200) // 50
        return adjusted_rand_score(groups, communities.partition(incidence, 4))

    assert found(3) < 0.1 and found(40) > 0.95


def test_costs_are_given_for_exact_and_approximate_methods(small_demo):
    table = communities.costs(small_demo, {"exact": vl.Social(), "SAR": vl.SAR(4, "random")})
    assert (table[["build_seconds", "query_ms"]] >= 0).all(axis=None)
    assert table["largest_share"].tolist() == pytest.approx([np.nan, 0.25], 0.01, nan_ok=True)


def test_no_video_is_in_two_samples_and_a_small_collection_counts_once(small_demo):
    assert len(list(communities.samples_of(small_demo, k=4))) == 1
    # A video is known by its number of users.
    videos = collection_of({f"v{at}": range(at + 1) for at in range(11)})
    drawn = [set(one.sum(axis=1)) for one in communities.samples_of(videos, 4, size=3)]
    assert len(drawn) == 3
    assert not any(a & b for a, b in combinations(drawn, 2))


def test_a_sample_that_needs_no_cut_keeps_its_largest_component():
    videos = collection_of({"a": [1, 2, 3], "b": [3, 4, 5], "c": [6], "d": [7]})
    assert [next(communities.samples_of(videos, k)).shape[1] for k in (2, 4)] == [5, 7]


def test_a_lone_user_counts_as_one_only_by_part():
    found = communities.measured(communities.incidence_of([[0, 1, 2]]), np.array([0, 0, 1]))
    assert (found["mean"], found["by_part"], found["lone"]) == (0, 0.5, 1)


def test_the_policies_start_level_and_then_part(small_demo):
    periods, sar = updates.periods_of(small_demo), vl.SAR(8, "spectral")

    def scores(months):
        fitted = {how: Updated(sar, periods, months, how).fit(small_demo) for how in POLICIES}
        return {how: one.scores(np.arange(len(small_demo))) for how, one in fitted.items()}

    start, end = scores(0), scores(4)
    assert len({one.tobytes() for how, one in start.items() if how != EXACT}) == 1
    assert len({one.tobytes() for one in end.values()}) == len(POLICIES)
    unborn = np.diff(periods.incidence(small_demo).indptr) == 0
    assert unborn.any() and (np.isneginf(start[REBUILD]) == unborn).all()
    assert not (end[STALE][:, unborn] > 0).any() and (end[FIGURE5][:, unborn] > 0).any()
    costs = updates.update_costs(small_demo, periods, sar)
    assert set(costs.query("unions > 0")["policy"]) == {FIGURE5}


def test_months_without_comments_are_an_empty_update(small_demo):
    periods = updates.periods_of(small_demo, start="2015-03")
    costs = updates.update_costs(small_demo, periods, vl.SAR(8))
    assert costs["comments"].sum() == 0
    assert (costs["largest_share"] == costs["share_before"]).all()
