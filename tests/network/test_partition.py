import networkx as nx
import numpy as np
import pytest
from linked import chain_of_cliques
from scipy import linalg, sparse
from sklearn.metrics import adjusted_rand_score

from vidrec_lab import Relevant
from vidrec_lab.bench.network import measure
from vidrec_lab.network import partition
from vidrec_lab.network.links import breadth_first, pages_of
from vidrec_lab.network.signals import signals_of


def blocks(count, size, seed=0):
    graph = nx.planted_partition_graph(count, size, 0.5, 1 / (count * size), seed=seed)
    return sparse.csr_array(nx.to_scipy_sparse_array(graph), dtype=float), np.arange(
        count * size
    ) // size


@pytest.mark.parametrize("dense_below", [0, 1000])
def test_both_solvers_satisfy_equation_4(monkeypatch, dense_below):
    monkeypatch.setattr(partition, "DENSE_IS_FASTER", dense_below)
    weights, _ = blocks(4, 30)
    degrees = np.diag(weights.sum(axis=1))
    laplacian = degrees - weights.toarray()
    values, vectors = partition.eigenvectors(weights, 4)
    assert values == pytest.approx(linalg.eigvalsh(laplacian, degrees)[:4], abs=1e-6)
    assert laplacian @ vectors == pytest.approx(degrees @ vectors * values, abs=1e-3)


@pytest.mark.parametrize("rule", ["eigengap", 5])
@pytest.mark.parametrize("bridges", [True, False])
def test_planted_cliques_are_recovered(rule, bridges):
    videos = chain_of_cliques(5, 12, bridges)
    network, _ = Relevant(cliques=rule).network(videos)
    assert adjusted_rand_score(videos.videos["category"], network.cliques) == 1


@pytest.mark.parametrize(("start", "found"), [(0, 5), (30, 3)])
def test_dex_counts_the_cliques_that_a_walk_enters_one_at_a_time(start, found):
    """From the middle of a chain, the walk enters two at once, and they share a trough."""
    videos = chain_of_cliques(5, 12)
    pages = pages_of(videos)
    network = Relevant().build(
        signals_of(videos, pages), breadth_first(pages, np.array([start]), 60)
    )
    assert network.k == found
    assert all(len(set(planted)) == 1 for planted in network.cliques.reshape(5, 12))


@pytest.mark.parametrize("seed", range(3))
def test_noisy_planted_cliques_are_recovered(seed):
    weights, truth = blocks(7, 25, seed)
    cliques = partition.partition(weights, lambda _: [partition.eigengap(weights)], seed)
    assert adjusted_rand_score(truth, cliques) == 1


def test_a_cut_in_stages_recovers_them_too(monkeypatch):
    for name, value in {"AT_ONCE": 4, "DENSE_FITS": 100, "DENSE_IS_FASTER": 100}.items():
        monkeypatch.setattr(partition, name, value)
    weights, truth = blocks(16, 25)
    assert adjusted_rand_score(truth, partition.normalised_cut(weights, 16)) > 0.95


def test_modularity_agrees_with_networkx():
    weights, truth = blocks(3, 10)
    expected = nx.community.modularity(nx.Graph(weights), map(set, partition.groups(truth)))
    assert partition.modularity(weights, truth) == pytest.approx(expected)


def test_the_benchmark_lists_on_topic():
    found = measure(videos=1000, queries=100)
    assert all(key.startswith("network_") for key in found)
    assert found["network_links"] == 20_000
    assert found["network_listed_on_topic"] > 0.9
