"""Sampled networks, methods held to them, and the means over them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from linked import chain_of_cliques, linked
from scipy import stats

import vidrec_lab as vl
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation.crossed import compare_networks, crossed_interval
from vidrec_lab.evaluation.long_tail import average_precision, long_tail_strength
from vidrec_lab.experiments import exploratory_lists, network_shape, relevant_lists
from vidrec_lab.experiments.networks import EVERY, HUBS, relatedness, sample_networks
from vidrec_lab.recommenders.base import Scorer
from vidrec_lab.recommenders.network.site import LinkOrder, TextGraph
from vidrec_lab.report import network as draw


def lists_in(sample, methods, top):
    return vl.run(sample.hold(methods), sample.videos, sample.ids, top=top)


@pytest.fixture(scope="module")
def planted():
    return sample_networks(chain_of_cliques(4, 10, views=np.arange(40.0) + 1), 3, cliques=4)


def test_values_on_planted_cliques(planted):
    methods = {"relevant": vl.Relevant(cliques=4), "exploratory": vl.Exploratory(cliques=4)}
    views = planted.videos.videos.set_index("video_id")["views"]

    def measure(sample, _):
        lists = lists_in(sample, methods, top=20)
        scores = vl.evaluate(lists, planted.judged, [20], {"AP": average_precision, "P": "P"})
        return pd.concat(
            [relevant_lists.with_lengths(scores, lists), long_tail_strength(lists, views)]
        )

    table = compare_networks(planted.score(measure, asked=[EVERY]), baseline="relevant")
    means = table.set_index(["method", "metric"])["mean"]
    assert means["relevant"][["AP", "P", "videos listed"]].tolist() == pytest.approx([1, 0.45, 9])
    # The mainstream is the last four videos; of the cliques, only the third lists one, among two.
    assert means["exploratory"][["AP", "LTS"]].tolist() == [0, 3.5 / 4]
    assert table.query("method == 'exploratory' and metric == 'AP'")["difference"].item() == -1
    first = planted.each[0]
    assert relevant_lists.work_saved(first)["share of neighbours kept"] == pytest.approx(360 / 366)
    reach = exploratory_lists.reach(lists_in(first, methods, top=4), ["exploratory"])
    assert reach["exploratory", "coverage"] == pytest.approx(0.1)


def test_a_network_of_everything_lists_what_recommend_does(planted):
    sample = planted.each[0]
    methods = {
        kind.__name__: kind(cliques=4, seed=sample.settings.seed)
        for kind in (vl.Relevant, vl.Exploratory)
    }
    whole = vl.run(methods, sample.videos, sample.ids, top=5)
    pd.testing.assert_frame_equal(lists_in(sample, methods, top=5).table, whole.table)


class Farthest:
    """A user's method, all of whose scores are negative."""

    def fit(self, videos):
        return Scorer(lambda rows: -1.0 / (1 + abs(rows[:, None] - np.arange(len(videos)))))


def test_a_held_method_lists_the_best_of_its_network_and_keeps_its_settings():
    videos = chain_of_cliques(6, 10, title=[f"word{v % 7} thing{v % 3}" for v in range(60)])
    sample = sample_networks(videos, 1, network_size=25).each[0]
    methods = {"mine": Farthest(), "ours": vl.Relevant(gamma=0.1), "text": TextGraph(neighbours=3)}
    lists = lists_in(sample, methods, top=5)
    assert set(lists.table["video"]) <= set(sample.ids)
    own = lists.table[lists.table["query"] == sample.ids[0]].groupby("method")["video"].agg(list)
    assert own["mine"] == list(sample.ids[::-1][:5]) and len(own["text"]) == 3
    assert lists.settings["gamma"]["ours"] == 0.1


def test_links_that_leave_the_crawl_are_not_charged_to_the_site():
    videos = linked({"a": "x b", "b": "y", "c": "a", "d": ""}, category=list("ppqq"))
    lists = vl.run({"site": LinkOrder()}, videos, ["a", "b", "c"])
    metrics = {"AP": average_precision, "precision": "P-listed"}
    scores = relevant_lists.with_lengths(
        vl.evaluate(lists, relatedness(videos), [20], metrics), lists
    )
    expected = [1, np.nan, 0, 1, np.nan, 0, 1, 0, 1]
    assert scores["value"].tolist() == pytest.approx(expected, nan_ok=True)


def test_samples_are_seeded_and_blind():
    videos = chain_of_cliques(6, 10)
    one, again, other = (sample_networks(videos, 4, 25, seed=seed) for seed in (0, 0, 1))
    rows = [[sample.rows.tolist() for sample in samples.each] for samples in (one, again, other)]
    assert rows[0] == rows[1] != rows[2]
    assert {len(sample) for sample in rows[0]} == {25}
    assert (one.videos.videos["category"] == "").all()
    assert sample_networks(videos, 1, judgments=["held-out"]).judged.kind == ""


def test_the_note_says_when_other_videos_stand_in_for_the_papers_queries(planted):
    assert "for 30 of the 30 the best linked stand in" in planted.hubs_note
    dense = sample_networks(chain_of_cliques(2, 33), 1)
    assert len(dense.each[0].queries[HUBS]) == 10 and "stand in" not in dense.hubs_note


@pytest.mark.parametrize(("kind", "queries"), [("ratings", 1), ("copies", 12)])
def test_a_few_ratings_or_known_copies_do_not_displace_categories(kind, queries):
    videos = chain_of_cliques(2, 10)
    pairs = {"query": videos.ids[:queries], "video": videos.ids[-1], "grade": 5.0, "kind": kind}
    assert relatedness(replace(videos, judged=conform("judged", pd.DataFrame(pairs)))).kind == (
        "categories"
    )


def test_repeating_the_same_videos_does_not_shrink_an_interval():
    values = np.random.default_rng(0).normal(size=(100, 1))
    networks, videos = np.indices((20, 100)).reshape(2, -1)
    low, high = crossed_interval(values[videos], networks, videos)
    assert high - low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)


def test_one_network_gives_the_means_and_differences_of_compare():
    keys = pd.MultiIndex.from_product([list("ab"), range(40), [5, 10]])
    scores = keys.to_frame(index=False, name=["method", "query", "cutoff"])
    scores["value"] = np.random.default_rng(0).random(len(scores))
    ours, theirs = compare_networks(scores.assign(network=0), "a"), vl.compare(scores, "a").table
    for column in "mean", "difference", "queries":
        assert ours[column].tolist() == pytest.approx(theirs[column].tolist())
    assert ours["difference_low"].tolist() == pytest.approx(theirs["difference_low"], abs=0.02)
    with pytest.raises(vl.InputError, match="baseline 'c' is missing"):
        compare_networks(scores.assign(network=0), "c")


def test_a_method_that_is_mostly_unrated_over_all_networks_gets_no_mean():
    columns = {"method": list("aabb"), "network": [0, 1, 0, 1], "judged": [0.9, 0.7, 0.6, 0.1]}
    scores = pd.DataFrame(columns).assign(query="q", metric="P", value=[1, 0, 1, np.nan])
    table = compare_networks(scores)
    assert table[["method", "mean"]].to_numpy().tolist() == [["a", 0.5]]
    assert table["judged"].item() == pytest.approx(0.8)


@pytest.mark.filterwarnings("error")
def test_a_bare_network_is_described_without_nan():
    videos = linked({"a": "b x", "b": "", "c": "d", "d": "c", "e": "y", "f": ""}, views=0.0)
    samples = sample_networks(videos, 2)
    for measure in network_shape.construction, network_shape.dex_meaning, relevant_lists.work_saved:
        assert samples.average(measure)["mean"].notna().all()
    assert samples.average(network_shape.view_normality).empty
    title = draw.cliques(samples.each[0].network()).axes[0].get_title()
    assert title == "4 videos in 2 cliques; 2 isolated videos are not drawn"
