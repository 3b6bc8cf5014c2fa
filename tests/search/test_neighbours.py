"""Nearest neighbours by text or vectors, against a sort of every cosine."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from vidrec_lab.fast import neighbours
from vidrec_lab.fast.neighbours import nearest_neighbours


def texts(size, seed=0):
    """Titles of eight words: half from a topic's few, half common everywhere."""
    rng = np.random.default_rng(seed)
    topical = 100 + 10 * rng.integers(30, size=(size, 1)) + rng.integers(10, size=(size, 4))
    words = np.hstack([topical, rng.zipf(1.5, (size, 4)) % 100])
    counts = sparse.csr_array((np.ones(words.size), (np.arange(words.size) // 8, words.ravel())))
    rarity = 1 + np.log(size / np.maximum((counts > 0).sum(axis=0), 1))
    return sparse.csr_array(normalize(counts * rarity), dtype=np.float32)


def vectors(size, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(20, 24))
    rows = normalize(centres[rng.integers(20, size=size)] + rng.normal(size=(size, 24)))
    rows[::50] = 0
    return rows


def cosines_of(rows):
    dense = rows.toarray() if sparse.issparse(rows) else rows
    cosines = np.maximum(dense @ dense.T, 0)
    np.fill_diagonal(cosines, 0)
    return cosines


def recall(rows, found, scores):
    """The share of places that hold a true neighbour, once the scores prove to be true."""
    cosines, k = cosines_of(rows), found.shape[1]
    true = np.where(found >= 0, np.take_along_axis(cosines, found, axis=1), 0)
    assert np.allclose(scores, true, atol=1e-6)
    assert np.array_equal(found >= 0, scores > 0)
    assert (np.diff(scores, axis=1) <= 0).all()
    assert all(len(set(line[line >= 0])) == (line >= 0).sum() for line in found)
    return np.mean(scores >= np.sort(cosines, axis=1)[:, [-k]] - 1e-6)


@pytest.mark.parametrize("make", [texts, vectors])
@pytest.mark.parametrize(("size", "k"), [(12, 11), (400, 7)])
def test_small_inputs_are_searched_exactly(make, size, k):
    rows = make(size, seed=size)
    assert recall(rows, *nearest_neighbours(rows, k)) == 1


@pytest.mark.parametrize("make", [texts, vectors])
def test_large_inputs_keep_most_neighbours_and_repeat_themselves(make, monkeypatch):
    limits = {"EXACT_VECTORS": 0, "ENTRIES_EACH": 500, "ENTRIES_IN_ALL": 0, "_ROWS_AT_ONCE": 1469}
    for name, value in limits.items():
        monkeypatch.setattr(neighbours, name, value)
    rows = make(1500)  # 1,470 vectors are not zero, which leaves a last batch of one
    found, scores = nearest_neighbours(rows, 10)
    assert recall(rows, found, scores) > 0.95
    assert np.array_equal(found, nearest_neighbours(rows, 10)[0])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_ties_go_to_the_lower_row_and_lists_are_padded(form):
    rows = form(np.array([[1.0, 0], [0, 0], [1, 0], [0, 1], [1, 0]]))
    found, _ = nearest_neighbours(rows, 6)
    assert found[:, :3].tolist() == [[2, 4, -1], [-1] * 3, [0, 4, -1], [-1] * 3, [0, 2, -1]]
    assert nearest_neighbours(form(np.zeros((3, 1))), 2)[0].tolist() == [[-1, -1]] * 3


def test_a_crowd_of_equal_vectors_does_not_hide_the_others(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_VECTORS", 0)
    rows = vectors(1500)
    rows[700:] = rows[1]
    assert recall(rows, *nearest_neighbours(rows, 10)) > 0.95
    assert (nearest_neighbours(np.zeros((3, 4)), 2)[0] == -1).all()
