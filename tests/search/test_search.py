from dataclasses import replace

import numpy as np
import pytest
from builders import random_series
from hypothesis import given
from hypothesis import strategies as st
from plain_content import similarity
from scipy.spatial.distance import cdist

from vidrec_lab.algorithms.zhou import lsb
from vidrec_lab.algorithms.zhou.emd import emd
from vidrec_lab.experiments import grow
from vidrec_lab.fast import exact, indexed
from vidrec_lab.fast.cells import CellIndex
from vidrec_lab.fast.scan import Measure, scan
from vidrec_lab.fast.series import Series
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.support.errors import InputError

seeds = st.integers(0, 2**32 - 1)


def top(scores, k, row=0):
    return best_rows(scores[None], np.array([row]), k)[0][0].tolist()


def query_on(seed, weight=1.0, name="kj"):
    rng = np.random.default_rng(seed)
    series = random_series([12, *rng.integers(0, 30, 79)], seed)
    bonus = (1 - weight) * rng.random(80) * (rng.random(80) < 0.3) / 4
    return exact.Query(0, series, Measure(name), weight, bonus)


@given(seeds, st.integers(1, 30))
def test_best_rows_is_a_stable_sort_without_the_query_or_zeros(seed, k):
    scores = np.random.default_rng(seed).integers(0, 4, 20).astype(float)
    order = [row for row in np.argsort(-scores, kind="stable") if row != 3 and scores[row] > 0]
    assert top(scores, k, 3) == (order + [-1] * k)[:k]


@given(
    seeds,
    st.integers(1, 12),
    st.sampled_from([0.3, 1.0]),
    st.sampled_from(["kj", "excerpt", "dtw"]),
)
def test_bounds_never_change_the_answer(seed, k, weight, name):
    query = query_on(seed, weight, name)
    content = [similarity(query.signatures, query.series[row], query.measure) for row in range(80)]
    plain, found = weight * np.array(content) + query.bonus, exact.search(query, k)
    assert found[top(found, k)] == pytest.approx(plain[top(plain, k)], abs=1e-6)
    assert plain[top(found, k)] == pytest.approx(plain[top(plain, k)], abs=1e-6)


def test_a_negative_bonus_turns_the_bounds_off():
    query = replace(query_on(0), bonus=-np.arange(80) / 10 - 1)
    assert exact.search(query, 3)[1:] == pytest.approx(query.scores(np.arange(1, 80)))


def test_bounds_spare_most_matchings():
    assert np.count_nonzero(exact.search(query_on(0), 3)) < 30


def test_the_cell_index_loses_little_by_trusting_its_bounds():
    series = random_series([40] * 150)
    index, shared = CellIndex.of(series), 0
    for row in range(10):
        query = exact.Query(row, series, Measure(), 1.0, np.zeros(150))
        found, best = indexed.by_cells(query, index, 148, 10), exact.search(query, 10)
        assert found[top(found, 10, row)] == pytest.approx(query.scores(top(found, 10, row)))
        shared += len(set(top(found, 10, row)) & set(top(best, 10, row)))
    assert shared >= 97


@pytest.mark.parametrize("lengths", [[0, 5, 70, 0, 3], [0] * 5])
def test_a_query_without_signatures_is_ranked_by_its_bonus(lengths):
    query = exact.Query(0, random_series(lengths), Measure(), 0.3, np.arange(5) / 10)
    assert top(exact.search(query, 2), 2) == [4, 3]


def test_equal_videos_tie_by_row():
    one = random_series([5])
    clones = Series(np.tile(one.values, (40, 1)), np.arange(41) * 5, one.times, one.shots, "clones")
    assert top(exact.search(exact.Query(0, clones, Measure(), 1.0, np.zeros(40)), 3), 3) == [
        1,
        2,
        3,
    ]


def test_videos_too_long_to_compare_are_refused():
    long = Series(np.zeros((20_000, 64), np.float32), np.array([0, 20_000]), None, None, "long")
    with pytest.raises(InputError, match="too long"):
        scan(long[0], long, Measure())


def test_the_embedding_keeps_the_emd():
    points = random_series([6])[0]
    embedded = lsb.embed(points)
    assert cdist(embedded, embedded, "cityblock") == pytest.approx(emd(points, points), rel=1e-4)


@given(seeds)
def test_z_order_interleaves_from_the_top_bit(seed):
    cells = np.random.default_rng(seed).integers(2**lsb.BITS, size=lsb.PROJECTIONS)
    bits = "".join(map("".join, zip(*(f"{cell:0{lsb.BITS}b}" for cell in cells), strict=True)))
    assert lsb.z_order(cells[None]).tolist() == [int(bits, 2)]


@pytest.mark.parametrize("weight", [0.3, 1.0])
def test_each_index_is_exact_with_a_full_budget(weight):
    query = query_on(1, weight)
    best = top(exact.search(query, 10), 10)
    assert top(indexed.figure6(query, indexed.forest_of(query.series), 80), 10) == best
    assert top(indexed.by_cells(query, CellIndex.of(query.series), 80, 10), 10) == best


def test_figure_6_interleaves_its_two_streams_within_the_budget():
    query = query_on(2, 0.3)
    query = replace(query, series=random_series([12] * 80))
    forest = indexed.forest_of(query.series)
    found = np.flatnonzero(indexed.figure6(query, forest, 25))
    assert len(set(found) - {0}) == len(found) == 25
    assert top(query.bonus, 1)[0] in np.flatnonzero(indexed.figure6(query, forest, 2))
    assert any(query.bonus[found] == 0)
    assert 5 <= np.count_nonzero(indexed.figure6(query, forest, 5, first_k=True)) <= 5 + 12


def test_each_index_meets_a_near_copy_first():
    series = random_series([20] * 200)
    series.values[series.span(77)] = series[0] * 1.001
    query = exact.Query(0, series, Measure(), 1.0, np.zeros(200))
    assert indexed.figure6(query, indexed.forest_of(series), 5)[77] > 0
    assert np.flatnonzero(indexed.by_cells(query, CellIndex.of(series), 1, 1)).tolist() == [77]


def test_a_grown_collection_has_the_size_asked_and_no_clones():
    sized = grow.grow(random_series([9] * 12), "test", hours=2, queries=3)
    assert sized.hours == pytest.approx(2, rel=0.01)
    assert (len(sized.videos), len(sized.videos.comments)) == (30, 10_000)
    assert sized.videos.origin == "mixed"
    assert len(np.unique(sized.series.values, axis=0)) == len(sized.series.values)
    assert (np.diff(sized.series.values, axis=1) >= 0).all()
    half, most = sized.first(1), sized.first(1.5)
    assert set(sized.videos.ids[sized.queries]) < set(half.videos.ids) < set(most.videos.ids)
    assert (half.series[half.queries[1]] == sized.series[sized.queries[1]]).all()


def test_the_queries_shots_stay_out_of_the_pool():
    source = random_series([6, 6])
    source.values[:6], source.values[6:] = 1, 1000
    sized = grow.grow(source, "test", hours=1, queries=2)
    large = [bool((abs(sized.series[row]).mean(axis=1) > 30).any()) for row in range(15)]
    assert large in ([True] * 2 + [False] * 13, [False] * 2 + [True] * 13)
