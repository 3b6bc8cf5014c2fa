import networkx as nx
import numpy as np
import pytest
from linked import chain_of_cliques, linked, listed
from scipy import linalg, sparse
from sklearn.metrics import adjusted_rand_score

from vidrec_lab import Exploratory, Relevant
from vidrec_lab.algorithms.wu import cliques as partition
from vidrec_lab.algorithms.wu.dex import dex, troughs
from vidrec_lab.algorithms.wu.growth import breadth_first
from vidrec_lab.recommenders.network.links import pages_of
from vidrec_lab.recommenders.network.signals import signals_of


def blocks(count, size, seed=0):
    graph = nx.planted_partition_graph(count, size, 0.5, 1 / (count * size), seed=seed)
    return sparse.csr_array(nx.to_scipy_sparse_array(graph), dtype=float), np.arange(
        count * size
    ) // size


@pytest.mark.parametrize("rule", ["auto", "eigengap", 5])
@pytest.mark.parametrize("bridges", [True, False])
def test_planted_cliques_are_recovered(rule, bridges):
    videos = chain_of_cliques(5, 12, bridges)
    network, _ = Relevant(cliques=rule).network(videos)
    assert adjusted_rand_score(videos.videos["category"], network.cliques) == 1


def test_troughs_lie_below_the_mean_or_the_median():
    curve = np.array([90, 3, 3, 1, 1, 3, 3])
    assert troughs(curve).tolist() == [[1, 7]]
    assert troughs(curve, median=True).tolist() == [[3, 5]]


@pytest.mark.parametrize(("start", "found"), [(0, 5), (30, 3)])
def test_dex_counts_the_cliques_that_a_walk_enters_one_at_a_time(start, found):
    """From the middle of a chain, the walk enters two at once, and they share a trough."""
    videos = chain_of_cliques(5, 12)
    pages = pages_of(videos)
    method = Relevant(cliques="dex")
    rows, *links = breadth_first(pages.offsets, pages.targets, np.array([start]), 60)
    cliques, note = method.cut(method.weigh(signals_of(videos, pages))[0], rows, dex(*links))
    assert note == f"cliques: {found}, by Dex"
    assert all(len(set(planted)) == 1 for planted in cliques.reshape(5, 12))


def planted(sizes, links, strays, seed):
    """Each video links to others of its clique, and by chance `strays` to any video."""
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    ids = np.array([f"{clique:02}-{row:03}" for row, clique in enumerate(truth)])
    pages = {}
    for video, clique in zip(ids, truth, strict=True):
        inside = rng.permutation(ids[(truth == clique) & (ids != video)])[:links]
        pages[video] = " ".join([*inside, *rng.choice(ids, rng.binomial(1, strays))])
    titles = [" ".join(f"w{word}" for word in rng.integers(30, size=3)) for _ in ids]
    return linked(pages, title=titles, views=rng.lognormal(8, 2, len(ids)).round()), truth


@pytest.mark.parametrize("strays", [0, 0.3])
@pytest.mark.parametrize(
    ("sizes", "links"), [([60, 60], 8), ([8, 15, 30, 60], 20), ([8] * 12, 7), ([10] * 40, 9)]
)
def test_default_lists_follow_planted_cliques(sizes, links, strays):
    videos, truth = planted(sizes, links, strays, seed=1)
    network, notes = Relevant().network(videos)
    assert adjusted_rand_score(truth, network.cliques) == 1
    assert notes[1] == f"cliques: {len(sizes)}, by the eigengap"
    for method, stays in (Relevant(), True), (Exploratory(), False):
        found = {q[:2] == v[:2] for q, videos_ in listed(method, videos).items() for v in videos_}
        assert found == ({stays} if stays or strays else set())


def test_without_distinct_cliques_dex_gives_k():
    ring = linked({f"{v}": f"{(v + 1) % 90} {(v + 2) % 90} {(v - 9) % 90}" for v in range(90)})
    network, notes = Relevant().network(ring)
    assert notes[1] == f"cliques: {network.k}, by Dex"
    assert (network.cliques == Relevant(cliques="dex").network(ring)[0].cliques).all()


def test_the_eigengap_does_not_count_leaves_as_cliques():
    """Two joined stars: the jump up to 1 has a mirror image above 1, which must not win."""
    for leaves in range(2, 12):
        stars = nx.disjoint_union(nx.star_graph(leaves), nx.star_graph(leaves))
        stars.add_edge(0, leaves + 1)
        weights = sparse.csr_array(nx.to_scipy_sparse_array(stars), dtype=float)
        assert partition.eigengap(weights) == partition.largest_gap(weights) == 2


@pytest.mark.parametrize("seed", range(3))
def test_noisy_planted_cliques_are_recovered(seed):
    weights, truth = blocks(7, 25, seed)
    cliques = partition.partition(weights, [partition.eigengap(weights)], seed)
    assert adjusted_rand_score(truth, cliques) == 1


@pytest.mark.parametrize(("seed", "slack"), [(None, 1e-9), (0, 1e-2)])
def test_exact_and_estimated_eigenvectors_satisfy_equation_4(seed, slack):
    weights, _ = blocks(4, 30)
    degrees = np.diag(weights.sum(axis=1))
    laplacian = degrees - weights.toarray()
    values, vectors = partition.eigenvectors(weights, 4, seed)
    assert values == pytest.approx(linalg.eigvalsh(laplacian, degrees)[:4], abs=slack / 100)
    assert laplacian @ vectors == pytest.approx(degrees @ vectors * values, abs=slack)


@pytest.mark.parametrize(("count", "at_once", "agreement"), [(16, 4, 0.9), (6, 32, 0.99)])
def test_a_cut_in_stages_recovers_them_too(monkeypatch, count, at_once, agreement):
    for name, value in {"AT_ONCE": at_once, "EXACT": 100, "PIECE": 100}.items():
        monkeypatch.setattr(partition, name, value)
    weights, truth = blocks(count, 25)
    assert adjusted_rand_score(truth, partition.partition(weights, [count])) > agreement
    assert partition.eigengap(weights) == (count if count <= at_once else None)
