"""Sampled networks, their queries, and the intervals over them."""

import numpy as np
import pandas as pd
import pytest
from linked import chain_of_cliques, linked, listed
from scipy import stats

import vidrec_lab as vl
from vidrec_lab.experiments import networks as wu
from vidrec_lab.recommenders.network.links import pages_of
from vidrec_lab.report import plots


def compared(scores, baseline="a"):
    return wu.both(*(vl.compare(wu.averaged(scores, by), baseline) for by in ("network", "query")))


def test_networks_are_seeded_and_blind_and_keep_the_links_that_leave_them():
    videos = chain_of_cliques(6, 10)
    one, again, other = (wu.grow(videos, 4, 25, seed) for seed in (0, 0, 1))
    walks = [[list(network.dex.index) for network in grown] for grown in (one, again, other)]
    assert walks[0] == walks[1] != walks[2]
    for network in one:
        assert len(network.videos) == 25 and not network.videos.has("category")
        on_page = np.diff(pages_of(videos).offsets)[videos.rows(network.videos.ids)]
        assert (np.diff(pages_of(network.videos).offsets) == on_page).all()


@pytest.mark.parametrize("links", [True, False])
def test_a_network_of_everything_lists_what_recommend_does(links):
    titles = [f"word{v // 10} thing{v % 3} own{v}" for v in range(40)]
    bare = linked({f"v{v:02}": "" for v in range(40)}, title=titles)
    videos = chain_of_cliques(4, 10, title=titles) if links else bare
    (network,) = grown = wu.grow(videos, 1)
    assert listed(vl.Relevant(cliques=4), network.videos) == listed(vl.Relevant(cliques=4), videos)
    assert wu.facts(grown)["site links"].item() == links


def test_the_two_sets_of_queries():
    sizes = {"a": 40, "b": 20, "c": 5}
    names = {kind: [f"{kind}{n}" for n in range(size)] for kind, size in sizes.items()}
    pages = {video: " ".join(clique) for clique in names.values() for video in clique}
    videos = linked(pages, category=[video[0] for video in pages])
    grown = wu.grow(videos, 1)
    kinds = wu.queries(grown, videos).groupby("asked")["query"].agg(lambda ids: ids.str[0].sum())
    assert kinds.to_dict() == {wu.HUBS: "a" * 10, wu.MINORITY: "b" * 10}
    few = wu.queries(grown, videos, among=["c0", "a1"])
    assert few[["query", "neighbours"]].to_numpy().tolist() == [["a1", 39], ["c0", 4]]
    with pytest.raises(vl.Unsupported, match="no network holds"):
        wu.queries(grown, videos, among=[])


def test_trough_scores_average_to_the_mann_whitney_chance():
    pages = {"a": "b c", "b": "c", "c": "d", "d": "e", "e": "f c", "f": ""}
    network = wu.Sample(linked(pages), pd.Series([0, 0, 9, 9, 9, 0.0], list("acbdef")))
    inside, outside = [1, 2 / 6], [1, 1, 1 / 3, 0]
    chance = stats.mannwhitneyu(inside, outside).statistic / 8
    assert wu.trough_scores([network])["value"].mean() == pytest.approx(chance)


def test_repeating_the_same_videos_does_not_shrink_an_interval():
    values = np.random.default_rng(0).normal(0.5, 0.1, 100)
    networks, videos = np.indices((20, 100)).reshape(2, -1)
    scores = pd.DataFrame({"network": networks, "query": videos, "value": values[videos]})
    row = compared(scores.assign(method="a")).iloc[0]
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)


@pytest.mark.parametrize(("of_network", "of_video"), [(0.1, 0.02), (0.02, 0.1)])
def test_an_interval_keeps_its_promise_where_networks_overlap(of_network, of_video):
    """Each of 300 made-up crawls has ten networks, which ask ten of the same thirty videos."""
    rng = np.random.default_rng(0)
    crawl, network, _ = np.indices((300, 10, 10)).reshape(3, -1)
    query = rng.random((3000, 30)).argsort(axis=1)[:, :10].ravel()
    value = rng.normal(0.5, of_network, (300, 10))[crawl, network]
    value += rng.normal(0, of_video, (300, 30))[crawl, query] + rng.normal(0, 0.05, len(crawl))
    columns = {"cutoff": crawl, "network": network, "query": query, "value": value}
    table = compared(pd.DataFrame(columns).assign(method="a"))
    assert 0.92 <= np.mean((table["low"] < 0.5) & (table["high"] > 0.5)) < 0.995


@pytest.mark.filterwarnings("error")
def test_a_bare_network_is_described_and_drawn():
    videos = linked({"a": "b x", "b": "", "c": "d", "d": "c", "e": "y", "f": ""}, views=0.0)
    assert "missing, so left out: titles, frames" in wu.facts(wu.grow(videos))["note"].item()
    title = plots.network.cliques(vl.Relevant().network(videos)[0], 0, []).axes[0].get_title()
    assert title == "6 videos in 2 cliques"
    with pytest.raises(vl.Unsupported, match="no link"):
        wu.grow(linked({"a": "", "b": ""}, title=["red fox", "blue sky"]))
