"""Eq. 1 to 3 and 6 to 8 on networks small enough to work out by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from linked import linked, listed

from vidrec_lab import Exploratory, Judgments, Relevant, Run, evaluate
from vidrec_lab.algorithms.wu import dex, weights
from vidrec_lab.algorithms.wu.lists import Network, undirected
from vidrec_lab.evaluation import long_tail as tail
from vidrec_lab.recommenders.network.links import NO_PARENT, breadth_first, pages_of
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
    assert weights.similarity(text, visual, 0.25) == pytest.approx(
        [0.5, 0.8, 0.4, NAN], nan_ok=True
    )
    _, nodes = weigh(four(published=pd.NaT, comment_count=[0, 20, 5, NAN]))
    assert nodes == pytest.approx([0, 5 / 8, 3 / 8, 1])
    graph, _ = weigh(four(title=""))
    assert graph[[1, 2], [2, 3]] == pytest.approx([0.45, 1])


def test_equation_6_counts_links_beyond_the_collection_and_the_size_limit():
    pages = pages_of(four())
    walk = breadth_first(pages, np.arange(4), 4)
    assert walk.parents.tolist() == [NO_PARENT, 0, 0, 2]
    assert dex.dex(walk.new, walk.known).tolist() == [4 / 1, 0 / 3, 1 / 1, 0 / 1]
    short = breadth_first(pages, np.array([1]), 2)
    assert short.rows.tolist() == [1, 0]
    assert dex.dex(short.new, short.known).tolist() == [2 / 1, 2 / 3]


def test_a_walk_keeps_page_order_and_goes_on_from_another_seed():
    pages = pages_of(linked({"a": "c c a b", "b": "", "c": "", "d": "a e", "e": ""}))
    walk = breadth_first(pages, np.array([0, 1, 3]), 300)
    assert walk.rows.tolist() == [0, 2, 1, 3, 4]
    assert (walk.new.tolist(), walk.known.tolist()) == ([2, 0, 0, 1, 0], [0, 0, 0, 1, 0])


def test_troughs_are_runs_of_two_or_more():
    curve = np.array([9, 0, 1, 9, 0, 9, 1, 0, 0.0])
    assert dex.troughs(curve).tolist() == [[1, 3], [6, 9]]
    assert dex.troughs(curve, "median").tolist() == [[7, 9]]
    assert dex.strict_minima(curve) == 2


def test_condensing_drops_the_least_similar_but_isolates_nobody():
    edges = np.array([[0, 1], [0, 2], [1, 2], [2, 3], [0, 3], [3, 4], [1, 3]])
    places, sim = np.array([1, 2, 9, 1, 1, 1, 1]), np.array([0.9, 0.1, 0.1, 0.8, 0.5, 0, NAN])
    assert np.flatnonzero(~weights.condense(edges, places, sim, 0.34)).tolist() == [2]
    assert weights.condense(edges, places, np.zeros(7), 0.5).all()


def test_lists_are_cut_by_edge_weight_and_then_ordered_by_node_weight():
    edges = np.array([[0, 1], [0, 2], [0, 3], [0, 4], [4, 5], [1, 6], [2, 7], [6, 7]])
    graph = undirected(edges, np.array([0.9, 0.8, 0.1, 0.5, 1, 0.3, 0.3, 1]), 9)
    nodes = np.array([0.1, 0.2, 0.3, 0.9, 0.5, 0.8, 0.6, 0.4, 1])
    network = Network(graph, nodes, np.array([0, 0, 0, 0, 1, 1, 2, 2, -1]))
    queries = np.array([0, 8])
    assert network.relevant().top(queries, 2)[0].tolist() == [[2, 1], [-1, -1]]
    assert network.relevant().top(queries, 4)[0][0].tolist() == [3, 2, 1, -1]
    assert network.relevant(False, False).top(queries, 4)[0][0].tolist() == [1, 2, 4, 3]
    # Clique 2 is tied by 0.3 + 0.3, and so beats clique 1 at 0.5; but video 5 is heavier than 6.
    assert network.exploratory().top(queries, 1)[0].tolist() == [[6], [-1]]
    assert network.exploratory().top(queries, 3)[0][0].tolist() == [5, 6, -1]


def test_both_methods_through_run():
    settings = {"cliques": 2, "prune": 0}
    assert listed(Relevant(**settings), four()) == {"a": ["b"], "b": ["a"], "c": ["d"], "d": ["c"]}
    assert listed(Exploratory(**settings), four()) == dict(
        zip("abcd", map(list, "ddbb"), strict=True)
    )


def test_equation_7():
    assert tail.average_precision([5, 1, 5, 4, 1, 5]) == pytest.approx((1 / 1 + 2 / 3 + 3 / 6) / 3)
    assert tail.average_precision([1, 4]) == 0


@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_equation_7_agrees_with_the_engines_own_form(related):
    ranks = np.arange(len(related)) + 1
    table = pd.DataFrame(
        {"query": "q", "video": ranks.astype(str), "grade": np.where(related, 5, 1)}
    )
    lists = Run(table.assign(method="m", rank=ranks, score=1.0), {"m": ""}, ["q"], top=30)
    judged = Judgments("truth", "", ["q"], table, complete=True)
    ours, fast = evaluate(lists, judged, [30], [tail.average_precision, "MAP-returned"])["value"]
    assert ours == pytest.approx(fast)


def test_equation_8():
    views = pd.Series([900, 5, 0, NAN, 70, 800], list("abcdef"))
    table = pd.DataFrame({"method": "m", "query": list("xxxxyyy"), "video": list("abcefdb")})
    found = tail.long_tail_strength(Run(table, {"m": ""}, list("xyz"), top=4), views, 0.4)
    assert found["value"].tolist() == pytest.approx([3 / 4, 1 / 2, NAN], nan_ok=True)
    beyond = tail.long_tail(views.to_numpy(), 0.4)
    assert beyond == pytest.approx([0, 1, 1, NAN, 1, 0], nan_ok=True)
    lists = np.array([[0, 1, 2, 4], [5, 3, 1, -1], [-1, -1, -1, -1]])
    assert tail.list_means(lists, beyond[lists]) == pytest.approx([3 / 4, 1 / 2, NAN], nan_ok=True)
    assert tail.long_tail(np.zeros(3)).tolist() == [1, 1, 1]


@given(st.lists(st.integers(-1, 7), min_size=1, max_size=30).filter(lambda v: max(v) >= 0))
def test_gini_and_coverage_agree_with_their_definitions(videos):
    times = np.array([videos.count(video) for video in range(8)])
    plain = np.abs(times[:, None] - times).mean() / (2 * times.mean())
    assert tail.gini(np.array([videos]), 8) == pytest.approx(plain)
    assert tail.coverage(np.array([videos]), 8) == np.mean(times > 0)
