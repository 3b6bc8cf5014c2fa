"""Eq. 1 to 3 and 6 to 8 on networks small enough to work out by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from linked import linked, listed

from vidrec_lab import Exploratory, Judgments, Relevant, Run, evaluate
from vidrec_lab.algorithms.wu import dex, metrics, similarity, weights
from vidrec_lab.algorithms.wu.growth import breadth_first
from vidrec_lab.experiments.networks import long_tail_strength
from vidrec_lab.recommenders.network.contextual import Contextual, Network
from vidrec_lab.recommenders.network.links import pages_of
from vidrec_lab.recommenders.network.signals import signals_of

NAN = np.nan
PAGES = {"a": "b c x y", "b": "a c", "c": "d", "d": ""}


def four(**columns):
    given = {
        "views": [1, 10, 100, 10_000],  # logs scale to 0, 1/4, 1/2, 1
        "comment_count": [0, 20, 5, 10],  # 0, 1, 1/4, 1/2
        # 0, 2, 4 and 5 days old: novelty 1, 1/2, 1/4, 1/5 scales to 1, 3/8, 1/16, 0
        "published": pd.to_datetime(["2020-01-06", "2020-01-04", "2020-01-02", "2020-01-01"]),
        "title": ["running dogs", "dog runs", "cats", "cat"],
    }
    return linked(PAGES, **(given | columns))


def weigh(videos, **settings):
    graph, nodes = Relevant(**settings).weigh(signals_of(videos, pages_of(videos)))
    return graph.toarray(), nodes


def test_equation_2():
    assert weigh(four())[1] == pytest.approx([1 / 3, 13 / 24, 13 / 48, 1 / 2])
    assert weigh(four(), beta1=0.5, beta2=0.5, beta3=0)[1] == pytest.approx(
        [0, 5 / 8, 3 / 8, 3 / 4]
    )


def test_equation_3():
    # WN / #Link, in 48ths: a 16/4 = 4, b 26/2 = 13, c 13/1 = 13, d 24/1 = 24 (no links count as 1).
    # Sums: ab 17, ac 17, bc 26, cd 37, which scale to 0, 0, 0.45, 1. By stems, SIM is 1, 0, 0, 1.
    graph, _ = weigh(four(), prune=0)
    assert graph[[0, 0, 1, 2], [1, 2, 2, 3]] == pytest.approx([0.7, weights.WEAKEST, 0.135, 1])
    assert (graph == graph.T).all()


def test_equation_1_and_a_missing_signal_is_not_zero():
    text, visual = np.array([0.8, 0.8, NAN, NAN]), np.array([0.4, NAN, 0.4, NAN])
    assert similarity.similarity(text, visual, 0.25) == pytest.approx(
        [0.5, 0.8, 0.4, NAN], nan_ok=True
    )
    _, nodes = weigh(four(published=pd.NaT, comment_count=[0, 20, 5, NAN]))
    assert nodes == pytest.approx([0, 5 / 8, 3 / 8, 1])
    graph, _ = weigh(four(title=""))
    assert graph[[1, 2], [2, 3]] == pytest.approx([0.45, 1])


def test_troughs_are_runs_of_two_or_more():
    curve = np.array([9, 0, 1, 9, 0, 9, 1, 0, 0.0])
    assert dex.troughs(curve).tolist() == [[1, 3], [6, 9]]


def test_condensing_drops_the_least_similar_but_isolates_nobody():
    edges = np.array([[0, 1], [0, 2], [1, 2], [2, 3], [0, 3], [3, 4], [1, 3]])
    places, sim = np.array([1, 2, 9, 1, 1, 1, 1]), np.array([0.9, 0.1, 0.1, 0.8, 0.5, 0, NAN])
    assert np.flatnonzero(~similarity.condense(edges, places, sim, 0.34)).tolist() == [2]
    assert similarity.condense(edges, places, np.zeros(7), 0.5).all()


def test_both_methods_through_run():
    settings = {"cliques": 2, "prune": 0}
    assert listed(Relevant(**settings), four()) == {"a": ["b"], "b": ["a"], "c": ["d"], "d": ["c"]}
    assert listed(Exploratory(**settings), four()) == dict(
        zip("abcd", map(list, "ddbb"), strict=True)
    )


def test_equation_7():
    assert metrics.average_precision([5, 1, 5, 4, 1, 5]) == pytest.approx(
        (1 / 1 + 2 / 3 + 3 / 6) / 3
    )
    assert metrics.average_precision([1, 4]) == 0


@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_equation_7_agrees_with_the_engines_own_form(related):
    ranks = np.arange(len(related)) + 1
    table = pd.DataFrame(
        {"query": "q", "video": ranks.astype(str), "grade": np.where(related, 5, 1)}
    )
    lists = Run(table.assign(method="m", rank=ranks, score=1.0), {"m": ""}, ["q"], top=30)
    judged = Judgments("truth", "", ["q"], table, complete=True)
    ours, fast = evaluate(lists, judged, [30], [metrics.average_precision, "MAP-returned"])["value"]
    assert ours == pytest.approx(fast)


def test_equation_8():
    videos = linked(dict.fromkeys("abcdef", ""), views=[900, 5, 0, NAN, 70, 800])
    columns = {"query": list("xxxxyyy"), "rank": [1, 2, 3, 4, 1, 2, 3], "video": list("abcefdb")}
    lists = Run(pd.DataFrame(columns).assign(method="m"), {"m": ""}, list("xyz"), top=4)
    found = long_tail_strength(lists, videos, [0.4, 0.1])
    assert found["value"].tolist() == [3 / 4, 1 / 2, 3 / 4, 1]
    assert np.isnan(metrics.long_tail_strength(np.array([[-1, -1]]), np.ones(3))).all()
    assert metrics.long_tail(np.zeros(3)).tolist() == [1, 1, 1]


def walked(videos, seeds, size):
    pages = pages_of(videos)
    rows, new, known = breadth_first(pages.offsets, pages.targets, np.array(seeds), size)
    return rows.tolist(), dex.dex(new, known).tolist()


def test_equation_6_counts_links_beyond_the_collection_and_the_size_limit():
    assert walked(four(), range(4), 4) == ([0, 1, 2, 3], [4 / 1, 0 / 3, 1 / 1, 0 / 1])
    assert walked(four(), [1], 2) == ([1, 0], [2 / 1, 2 / 3])


def test_a_walk_keeps_page_order_and_goes_on_from_another_seed():
    videos = linked({"a": "c c a b", "b": "", "c": "", "d": "a e", "e": ""})
    assert walked(videos, [0, 1, 3], 300) == ([0, 2, 1, 3, 4], [2, 0, 0, 1 / 2, 0])


def test_lists_are_cut_by_edge_weight_and_then_ordered_by_node_weight(monkeypatch):
    edges = np.array([[0, 1], [0, 2], [0, 3], [0, 4], [4, 5], [1, 6], [2, 7], [6, 7]])
    graph = weights.undirected(edges, np.array([0.9, 0.8, 0.1, 0.5, 1, 0.3, 0.3, 1]), 9)
    nodes = np.array([0.1, 0.2, 0.3, 0.9, 0.5, 0.8, 0.6, 0.4, 1])
    network = Network(graph, nodes, np.array([0, 0, 0, 0, 1, 1, 2, 2, -1]))
    monkeypatch.setattr(Contextual, "network", lambda *_: (network, ()))
    videos = linked(dict.fromkeys("012345678", ""))

    def first(method, top):
        found = listed(method, videos, top)
        assert "8" not in found
        return "".join(found["0"])

    assert (first(Relevant(), 2), first(Relevant(), 4)) == ("21", "321")
    assert first(Relevant(within_clique=False, local_ranking=False), 4) == "1243"
    # Clique 2 is tied by 0.3 + 0.3, and so beats clique 1 at 0.5; but video 5 is heavier than 6.
    assert (first(Exploratory(), 1), first(Exploratory(), 3)) == ("6", "56")
