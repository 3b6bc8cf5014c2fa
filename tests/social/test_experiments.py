from itertools import combinations

import numpy as np
import pytest
from builders import collection_of

import vidrec_lab as vl
from vidrec_lab.experiments import partitions, silhouette, updates
from vidrec_lab.experiments.k_sweep import agreement
from vidrec_lab.recommenders.communities.periods import periods_of
from vidrec_lab.recommenders.updated import EXACT, FIGURE5, POLICIES, REBUILD, STALE, Updated
from vidrec_lab.support.errors import DataWarning

SMALL = {"a": [1, 2, 3], "b": [1, 2], "c": [4], "d": [5]}


def test_agreement_is_whole_where_each_user_is_a_part(small_demo):
    methods = [vl.SAR(k, "random") for k in (small_demo.counts()["users"], 1)]
    each, one = (agreement(small_demo, [method]).set_index("measure")["mean"] for method in methods)
    assert each[["overlap", "exact"]].tolist() == pytest.approx([1, 1])
    assert one["size ratio"] == pytest.approx(1)
    assert one["overlap"] < 0.7


def test_sizes_and_edge_weights_of_a_small_collection():
    videos = collection_of(SMALL)
    sizes = partitions.partition_sizes(videos, [2], "figure3")
    assert sizes[["parts", "lone", "users"]].to_numpy().tolist() == [[3, 2, 3], [3, 2, 1]]
    assert partitions.edge_weights(videos)["share"].tolist() == pytest.approx(
        [2 / 3, 1 / 3, 0, 0, 0]
    )
    with pytest.warns(DataWarning, match="above the 5 users"):
        assert partitions.usable_ks(videos, [20, 2]) == [2]
    for wrong in [0, 2], [], 6:
        with pytest.raises(vl.InputError, match="k"):
            partitions.usable_ks(videos, wrong)


def test_the_graph_is_said_to_be_filtered_only_without_occasional_commenters():
    plain = partitions.graph_facts(collection_of(SMALL))
    assert plain.iloc[0].tolist() == [5, 3, 1, 0.6]
    assert "3 components. Of the commenters, 60%" in partitions.graph_in_words(plain)
    filtered = partitions.graph_facts(collection_of({"a": [1, 2], "b": [1, 2]}))
    assert "2 videos or more, so the data is filtered" in partitions.graph_in_words(filtered)


def test_two_lambda_partitioners_stay_two_from_the_notebook_to_the_scores():
    videos = collection_of({"a": [1, 2], "b": [2, 3], "c": [3, 4]}, category=["x", "x", "y"])
    both = partitions.named([lambda _, k: [0, 0, 1, 1], lambda _, k: [0, 1, 1, 1]])
    sizes = partitions.partition_sizes(videos, [2], both)
    assert sizes.groupby("partitioner")["users"].max().to_dict() == {"<lambda>": 2, "<lambda> 2": 3}
    lists = vl.run({name: vl.SAR(2, one) for name, one in both.items()}, videos, ["a", "b"])
    scores = vl.evaluate(lists, vl.Judgments.by_category(videos))
    assert set(scores["partitioner"]) == set(both)
    assert list(partitions.named({"figure3": lambda _, k: [0]})) == ["figure3 2"]


def test_no_video_is_in_two_samples_and_a_small_collection_counts_once(small_demo):
    whole = silhouette.silhouette_samples(small_demo, k=4, partitioners="figure3", samples=5)
    assert set(whole["sample"]) == {0}
    one_each = collection_of({f"v{at}": [at, at + 100] for at in range(11)})
    drawn = [graph for *_, graph in silhouette._graphs(one_each.incidence, 4, 3, 5, seed=0)]
    assert len(drawn) == 3
    assert not any(set(a.indices) & set(b.indices) for a, b in combinations(drawn, 2))


def test_a_sample_that_needs_no_cut_is_also_cut_in_its_largest_component():
    videos = collection_of({"a": [1, 2, 3], "b": [3, 4, 5], "c": [6], "d": [7]})
    table = silhouette.silhouette_samples(videos, k=2, partitioners="figure3")
    shapes = table.drop_duplicates("graph")[["graph", "users", "components", "parts"]]
    assert shapes.to_numpy().tolist() == [
        [silhouette.EVERYONE, 7, 3, 3],
        [silhouette.CONNECTED, 5, 1, 2],
    ]


def test_the_policies_start_level_and_then_part(small_demo):
    periods, sar, rows = periods_of(small_demo), vl.SAR(8, "spectral"), np.arange(len(small_demo))

    def fitted(months):
        return {how: Updated(sar, periods, months, how).fit(small_demo) for how in POLICIES}

    start, end = ({how: one.scores(rows) for how, one in fitted(at).items()} for at in (0, 4))
    assert len({scores.tobytes() for how, scores in start.items() if how != EXACT}) == 1
    assert len({scores.tobytes() for scores in end.values()}) == len(POLICIES)
    unborn = np.diff(periods.incidence(small_demo).indptr) == 0
    assert unborn.any() and (np.isneginf(start[REBUILD]) == unborn).all()
    assert not (end[STALE][:, unborn] > 0).any() and (end[FIGURE5][:, unborn] > 0).any()
    assert {how for how, one in fitted(4).items() if one.settings["unions"]} == {FIGURE5}


def test_the_fit_recovers_known_constants(small_demo):
    costs = updates.update_costs(small_demo, periods_of(small_demo), k=8)
    counts = costs[list(updates.CONSTANTS.values())].astype(float)
    constants, batches = updates.fit_cost_model(
        costs.assign(seconds=counts @ [2, 30, 400, 5] / 1e9)
    )
    assert constants["nanoseconds"].tolist() == pytest.approx([2, 30, 400, 5])
    np.testing.assert_allclose(batches["predicted_seconds"], batches["seconds"])
    assert ((batches["videos_involved"] > 0) == (batches["unions"] > 0)).all()


def test_months_without_comments_are_an_empty_update(small_demo):
    costs = updates.update_costs(small_demo, periods_of(small_demo, start="2015-03"), 8, "figure3")
    assert costs["comments"].sum() == 0
    assert (costs["like_rebuild"].dropna() == 1).all()
    with pytest.raises(vl.Unsupported, match="too few new comments"):
        updates.fit_cost_model(costs)
