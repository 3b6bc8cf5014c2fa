import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from vidrec_lab.algorithms.zhou.communities import (
    extract_subcommunities,
    interest_graph,
    paper_example,
)
from vidrec_lab.fast import linkage, silhouette
from vidrec_lab.fast.silhouette import DISTANCES, silhouettes
from vidrec_lab.recommenders.communities import louvain
from vidrec_lab.recommenders.communities import partition as partitions
from vidrec_lab.recommenders.communities.louvain import communities
from vidrec_lab.recommenders.communities.partition import PARTITIONERS, partition
from vidrec_lab.support.errors import InputError

ISLANDS = sparse.csr_array(np.repeat(np.eye(4, dtype=np.int32), [2, 5, 1, 3], axis=1))


def readable(incidence, k):
    return partition(
        incidence, k, lambda present, k: extract_subcommunities(interest_graph(present), k)
    )


def graph_of(incidence):
    return nx.from_scipy_sparse_array(interest_graph(incidence))


def test_the_readable_form_follows_figure_3_line_by_line(incidences):
    for rng, incidence in incidences(60):
        graph, k = graph_of(incidence), int(rng.integers(1, incidence.shape[1] + 1))
        edges = sorted((w, -min(u, v), -max(u, v)) for u, v, w in graph.edges(data="weight"))
        while nx.number_connected_components(graph) < k:
            _, u, v = edges.pop(0)
            graph.remove_edge(-u, -v)
        labels = extract_subcommunities(interest_graph(incidence), k)
        parts = [np.flatnonzero(labels == part).tolist() for part in set(labels)]
        assert sorted(parts) == sorted(map(sorted, nx.connected_components(graph)))


def test_the_forms_agree_when_few_users_are_read_at_once(incidences, monkeypatch):
    monkeypatch.setattr(linkage, "_AT_ONCE", 1)
    monkeypatch.setattr(linkage, "_HUBS", 1)
    for rng, incidence in incidences(100, videos=25, users=60):
        k = int(rng.integers(1, len(set(incidence.indices)) + 1))
        assert partition(incidence, k).tolist() == readable(incidence, k).tolist()


def test_a_filtered_set_takes_no_pass_over_its_pairs_of_users():
    """Every edge is heavy, and the videos hold 10^11 pairs of users."""
    cells = np.random.default_rng(0).random((40, 100_000)) < 0.5
    cells[:2], cells[:, 0], cells[2:, -2:] = True, True, False
    labels = partition(sparse.csr_array(cells, dtype=np.int32), 3)
    assert np.bincount(labels).tolist() == [99_998, 1, 1] and labels[-2:].tolist() == [1, 2]


@pytest.mark.parametrize("name", ["spectral", "louvain", "random"])
def test_the_order_of_the_users_changes_no_descriptor(name, planted):
    incidence, order = planted[0], np.random.default_rng(0).permutation(240)
    first, second = partition(incidence, 9, name), partition(incidence[:, order], 9, name)
    assert adjusted_rand_score(first[order], second) == 1


def test_the_graph_of_the_papers_example():
    edges = {(u + 1, v + 1): w for u, v, w in graph_of(paper_example()).edges(data="weight")}
    assert edges == {(1, 2): 2, (1, 4): 1, (3, 4): 2, (3, 5): 2, (4, 5): 2}


@pytest.mark.parametrize("cut", [partition, readable])
def test_the_papers_example_at_every_k(cut):
    assert [cut(paper_example(), k).tolist() for k in range(1, 6)] == [
        [0, 0, 0, 0, 0],
        [0, 0, 1, 1, 1],
        [0, 0, 1, 1, 2],
        [0, 0, 1, 2, 3],
        [0, 1, 2, 3, 4],
    ]


def test_the_scalable_form_equals_the_literal_one(incidences):
    for rng, incidence in incidences(200, videos=25, users=60):
        users = len(set(incidence.indices))
        k = int(rng.integers(1, min(users, rng.choice([4, 60])) + 1))
        assert partition(incidence, k).tolist() == readable(incidence, k).tolist()


def test_the_forms_agree_on_heavy_tailed_comments(small_demo):
    incidence = small_demo.incidence[:, :300]
    for k in 2, 20, 250:
        assert (partition(incidence, k) == readable(incidence, k)).all()


def regulars(users, videos, seed):
    """Every user is on three videos or more, and a few are on many."""
    rng = np.random.default_rng(seed)
    counts = np.minimum(2 + rng.zipf(2, users), videos)
    return sparse.csr_array(rng.random((videos, users)).argsort(axis=0) < counts, dtype=np.int32)


@pytest.mark.parametrize("seed", range(12))
def test_the_forms_agree_where_the_cut_falls_among_heavy_edges(seed):
    incidence, k = regulars(70, 14, seed), 2 + seed % 4
    assert (partition(incidence, k) == readable(incidence, k)).all()


def test_the_literal_graph_refuses_a_large_collection():
    crowd = sparse.csr_array(np.ones((1, 100_000), np.int32))
    with pytest.raises(ValueError, match="pairs of users"):
        readable(crowd, 2)
    assert np.bincount(partition(crowd, 3)).tolist() == [99_998, 1, 1]


def test_more_components_than_k_are_all_kept():
    labels = partition(ISLANDS, 2)
    assert np.bincount(labels).tolist() == [2, 5, 1, 3]


@pytest.mark.parametrize("name", PARTITIONERS)
@pytest.mark.parametrize(("k", "cause"), [(0, "1 or more"), (2.5, "whole"), (6, "users, 5")])
def test_an_impossible_k_is_refused(name, k, cause):
    with pytest.raises(InputError, match=cause):
        partition(paper_example(), k, name)


@pytest.mark.parametrize("name", ["spectral", "louvain", "random"])
def test_each_partitioner_labels_exactly_the_present_users(name, incidences):
    for rng, incidence in incidences(40):
        present = incidence.sum(axis=0) > 0
        k = int(rng.integers(1, present.sum() + 1))
        labels = partition(incidence, k, name, seed=3)
        assert ((labels >= 0) == present).all()
        parts = len(set(labels[present]))
        assert labels.max() + 1 == parts
        assert parts == k if name == "random" else parts <= k
        assert (labels == partition(incidence, k, name, seed=3)).all()


def test_only_the_graph_aware_partitioners_recover_planted_groups(planted):
    incidence, groups = planted
    found = {
        name: adjusted_rand_score(groups, partition(incidence, 4, name)) for name in PARTITIONERS
    }
    assert min(found["spectral"], found["louvain"]) > 0.95
    assert abs(found["random"]) < 0.05


@pytest.mark.parametrize("name", ["spectral", "louvain"])
def test_separate_groups_share_k_and_only_small_ones_are_pooled(name, planted):
    incidence, groups = planted
    size = len(groups) // 4
    blocks = [incidence, *(np.ones((2, users), np.int32) for users in (size, size, 1, 2))]
    apart = sparse.csr_array(sparse.block_diag(blocks))
    truth = np.r_[groups, np.repeat([4, 5, 6], [size, size, 3])]
    labels = partition(apart, 7, name)
    assert adjusted_rand_score(truth, labels) > 0.95
    assert np.bincount(labels)[-3:].tolist() == [size, size, 3]
    assert partition(ISLANDS, 4, name).tolist() == [0, 0, 1, 1, 1, 1, 1, 2, 3, 3, 3]


@pytest.mark.parametrize("dense_videos", [500, 0])
def test_the_embedding_spans_the_user_graphs_eigenvectors(planted, monkeypatch, dense_videos):
    monkeypatch.setattr(partitions, "_DENSE_VIDEOS", dense_videos)
    weights = (planted[0].T @ planted[0]).toarray()
    roots = np.sqrt(weights.sum(axis=1))
    plain = np.linalg.eigh(weights / roots / roots[:, None])[1][:, -4:]
    ours = partitions.embedding(planted[0], 4)
    np.testing.assert_allclose(ours @ ours.T, plain @ plain.T, atol=1e-5)


def test_louvain_reaches_the_modularity_of_networkx(small_demo):
    incidence = small_demo.incidence[:, :400]
    graph, labels = graph_of(incidence), communities(incidence)
    ours = [set(np.flatnonzero(labels == part)) for part in set(labels)]
    theirs = nx.community.louvain_communities(graph, seed=0)
    assert nx.community.modularity(graph, ours) > 0.97 * nx.community.modularity(graph, theirs)


def test_a_partitioner_of_your_own_is_checked():
    example = paper_example()
    assert partition(example, 2, lambda _, k: [7, -3, 7, 2, 2]).tolist() == [0, -1, 0, 1, 1]
    for wrong in [0, 1], [0.5] * 5, [-1] * 5, None:
        with pytest.raises(InputError, match="partitioner"):
            partition(example, 2, lambda _, k, wrong=wrong: wrong)
    with pytest.raises(InputError, match="choose from figure3"):
        partition(example, 2, "metis")


def test_silhouettes_equal_scikit_learns(incidences):
    compared = 0
    for rng, incidence in incidences(40):
        labels = partition(incidence, 1, lambda a, _, rng=rng: rng.integers(5, size=a.shape[1]))
        users, parts = incidence.T.toarray()[labels >= 0], labels[labels >= 0]
        if 1 < len(set(parts)) < len(parts) and len(np.unique(users, axis=0)) > 2:
            compared += 1
            for distance in DISTANCES:
                ours = silhouettes(incidence, labels, distance)
                points = users > 0 if distance == "jaccard" else users.astype(float)
                theirs = silhouette_samples(points, parts, metric=distance)
                np.testing.assert_allclose(ours, theirs, atol=1e-6)
    assert compared > 20


def test_one_part_has_no_silhouette():
    assert np.isnan(silhouettes(paper_example(), np.zeros(5, int))).all()


def test_silhouettes_stay_exact_when_the_largest_videos_are_set_apart(monkeypatch, planted):
    rng = np.random.default_rng(0)
    viral = rng.random((3, 240)) < [[0.9], [0.7], [0.5]]
    incidence = sparse.csr_array(sparse.vstack([planted[0], viral]), dtype=np.int32)
    users = incidence.T.toarray()
    for audience in 200, 100, 0:
        monkeypatch.setattr(silhouette, "_CROWD", audience)
        for distance in DISTANCES:
            ours = silhouettes(incidence, planted[1], distance)
            points = users > 0 if distance == "jaccard" else users.astype(float)
            theirs = silhouette_samples(points, planted[1], metric=distance)
            np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_louvain_finds_the_planted_groups_without_the_crowded_videos(monkeypatch, planted):
    monkeypatch.setattr(louvain, "_MOST_CROWDS", 8)
    monkeypatch.setattr(louvain, "_CROWD", 5)
    assert adjusted_rand_score(planted[1], partition(planted[0], 4, "louvain")) > 0.95


def test_louvain_gives_k_parts_and_keeps_users_with_the_same_videos_together(planted):
    doubled = sparse.csr_array(sparse.hstack([planted[0], planted[0]]))
    distinct = len(np.unique(doubled.toarray(), axis=1).T)
    assert len(set(linkage.digests(doubled))) == distinct
    for k, parts in (2, 2), (30, 30), (300, distinct):
        labels = partition(doubled, k, "louvain")
        assert labels.max() + 1 == parts
        assert (labels[:240] == labels[240:]).all()


def test_a_viral_video_takes_no_pass_over_its_pairs_of_users(planted):
    """With 10^10 such pairs, a quadratic step would never end."""
    rest = sparse.hstack([planted[0], sparse.csr_array((60, 100_000), dtype=np.int32)])
    incidence = sparse.csr_array(sparse.vstack([rest, np.ones((1, 100_240), np.int32)]))
    labels = partition(incidence, 5, "louvain")
    assert len(set(labels[240:])) == 1
    apart = np.r_[planted[1], np.full(100_000, 4)]
    np.testing.assert_allclose(silhouettes(incidence, apart)[240:], 1)
