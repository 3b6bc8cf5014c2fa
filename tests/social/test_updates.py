from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from builders import collection_of
from scipy import sparse

from vidrec_lab.algorithms.zhou.communities import interest_graph, paper_example, renumbered
from vidrec_lab.algorithms.zhou.hashing import user_names
from vidrec_lab.algorithms.zhou.sar import descriptor_vectors
from vidrec_lab.algorithms.zhou.updates import Communities, Update
from vidrec_lab.collection.schema import conform
from vidrec_lab.experiments.updates import periods_of
from vidrec_lab.recommenders.communities.partition import papers_cut, partition
from vidrec_lab.support.errors import InputError, Unsupported


def batch(shape, *pairs):
    return sparse.csr_array((np.ones(len(pairs)), tuple(zip(*pairs, strict=True))), shape=shape)


def in_example():
    return Communities(paper_example(), partition(paper_example(), 2), partition)


def assert_in_step(kept):
    labels = kept.labels
    assert (kept.table.get(user_names(np.arange(len(labels)))) == labels).all()
    assert (kept.vectors != descriptor_vectors(kept.incidence, labels)).nnz == 0


def plain_figure5(before, after, labels):
    """Figure 5 on the NetworkX graphs. Returns the labels, w and |E|."""
    old, new = (nx.from_scipy_sparse_array(interest_graph(one)) for one in (before, after))
    labels = np.pad(labels, (0, after.shape[1] - len(labels)), constant_values=-1)
    k, known = labels.max() + 1, labels.copy()

    def inner(graph):
        edges = graph.edges(data="weight")
        return [(w, -min(u, v)) for u, v, w in edges if labels[u] == labels[v] >= 0]

    w = min(inner(old), default=[0])[0]
    for user in new:
        friends = [
            known[v] for v in new[user] for _ in range(new[user][v]["weight"]) if known[v] >= 0
        ]
        if known[user] < 0 and friends:
            labels[user] = np.bincount(friends).argmax()
    edges = [e for e in new.edges(data=True) if e[2] != old.get_edge_data(*e[:2])]
    flagged = np.zeros(len(labels), dtype=bool)
    for u, v, edge in edges:
        if edge["weight"] > w and min(labels[u], labels[v]) >= 0:
            labels[labels == labels[v]] = labels[u]
            flagged[labels == labels[u]] = True
    while len(set(labels) - {-1}) < k:
        _, end = min(edge for edge in inner(new) if flagged[-edge[1]])
        users = np.flatnonzero(labels == labels[-end])
        pieces = partition(after[:, users], 2)
        labels[users[pieces != np.bincount(pieces).argmax()]] = labels.max() + 1
    return renumbered(labels), w, len(edges)


@pytest.mark.parametrize(("partitioner", "cut"), [("figure3", partition), ("random", papers_cut())])
def test_every_batch_follows_figure_5_and_leaves_the_indexes_in_step(incidences, partitioner, cut):
    unions = unseen = 0
    for rng, base in incidences(30, videos=8, users=16):
        k = int(rng.integers(1, len(set(base.indices)) + 1))
        kept = Communities(base, partition(base, k, partitioner), cut)
        parts = kept.vectors.shape[1]
        for _ in range(4):
            before, labels = kept.incidence, kept.labels.copy()
            shape = before.shape + rng.integers(3, size=2)
            arrivals = rng.random(shape) < rng.choice([0.02, 0.1])
            done = kept.update(sparse.csr_array(arrivals))
            arrivals[: before.shape[0], : before.shape[1]] |= before.toarray() > 0
            assert (kept.incidence.toarray() == arrivals).all()
            assert_in_step(kept)
            assert set(kept.labels) - {-1} == set(range(parts))
            if done.comments:
                expected, w, edges = plain_figure5(before, kept.incidence, labels)
                assert renumbered(kept.labels).tolist() == expected.tolist()
                assert (done.w, done.edges) == (w, edges)
            unions, unseen = unions + done.unions, unseen + done.unseen_users
    assert unions > 25
    assert unseen > 0


def test_a_heavy_new_edge_unites_and_the_lightest_is_cut():
    kept = in_example()
    done = kept.update(batch((10, 5), (8, 0), (8, 3), (9, 0), (9, 3)))
    assert renumbered(kept.labels).tolist() == [0, 0, 0, 0, 1]
    assert (done.w, done.edges, done.unions) == (2, 1, 1)
    assert (done.relabelled, done.checked) == (3, 5)


def test_without_restructuring_no_known_user_moves():
    kept = in_example()
    done = kept.update(batch((10, 5), (8, 0), (8, 3), (9, 0), (9, 3)), restructure=False)
    assert kept.labels.tolist() == [0, 0, 1, 1, 1]
    assert done.comments == 4
    assert_in_step(kept)


def test_a_new_user_waits_for_a_known_neighbour():
    kept = in_example()
    done = kept.update(batch((9, 7), (5, 5), (8, 6)))
    assert kept.labels[5:].tolist() == [1, -1]
    assert (done.new_users, done.unseen_users) == (2, 1)
    assert kept.update(batch((9, 7), (8, 1))).unseen_users == 0
    assert kept.labels[6] == 0
    assert_in_step(kept)


@pytest.mark.parametrize("arrivals", [sparse.csr_array((8, 5)), paper_example()])
def test_an_empty_or_repeated_update_changes_nothing(arrivals):
    kept = in_example()
    assert kept.update(arrivals) == Update()
    assert kept.labels.tolist() == [0, 0, 1, 1, 1]
    assert_in_step(kept)


def test_a_batch_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match="must cover"):
        in_example().update(sparse.csr_array((8, 4)))


def dated(*comments):
    """One user per comment, all on the video a. The video b has an owner and comes out later."""
    videos = collection_of(
        {"a": range(len(comments)), "b": []},
        owner=["", "owner"],
        published=pd.to_datetime([None, "2024-11-05"]),
    )
    times, precisions = zip(*comments, strict=True)
    table = videos.comments.assign(time=pd.to_datetime(times), time_precision=precisions)
    return replace(videos, comments=conform("comments", table))


RECENT = [("2024-09-30", "day"), ("2024-10-01", "month"), ("2025-01-17", "month")]


def test_the_base_is_twelve_months_and_the_updates_the_last_four():
    videos = dated(("2023-09-30", "day"), ("2023-10-01", "day"), (None, None), *RECENT)
    periods = periods_of(videos)
    assert str(periods) == "Base: 2023-10 to 2024-09. Updates: 2024-10 to 2025-01."
    users = [periods.incidence(videos, months).sum(axis=1).tolist() for months in range(5)]
    assert users == [[2, 0], [3, 0], [3, 1], [3, 1], [4, 1]]
    assert periods_of(videos, base_months=0).incidence(videos).nnz == 3


def test_a_base_dated_in_years_is_taken_whole():
    videos = dated(("2023-01-17", "year"), ("2024-01-17", "year"), *RECENT)
    assert periods_of(videos, start="2024-10").incidence(videos).nnz == 3


@pytest.mark.parametrize("date", ["2024-11-17", "2024-01-01"])
def test_update_months_dated_in_years_are_refused(date):
    with pytest.raises(Unsupported, match="dated only to the year"):
        periods_of(dated((date, "year"), *RECENT))


def test_periods_that_cannot_be_made_are_refused():
    with pytest.raises(Unsupported, match="no comments in the base"):
        periods_of(dated(*RECENT[1:]))
    with pytest.raises(InputError, match="such as 2024-10"):
        periods_of(dated(*RECENT), start="10/24")
    with pytest.raises(InputError, match="months must"):
        periods_of(dated(*RECENT), months=0)
