from dataclasses import replace
from functools import cache
from itertools import permutations

import numpy as np
import ot
import pytest
from builders import random_series
from dtaidistance import dtw as outside_dtw
from hypothesis import assume, given
from hypothesis import strategies as st
from plain_content import similarity
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from vidrec_lab.algorithms.zhou import cuboids, measures
from vidrec_lab.algorithms.zhou.emd import emd, transport
from vidrec_lab.fast import assignment
from vidrec_lab.fast.kappa_j import emd_matrix
from vidrec_lab.fast.scan import DISTANCES, MEASURES, Measure, Scanner, cosine, scan
from vidrec_lab.recommenders.hashes import hash_similarity
from vidrec_lab.support.threads import threads

seeds = st.integers(0, 2**32 - 1)


def keyframes(rng, count):
    return (rng.integers(0, 4, (count, 64)) * 40 + rng.random((count, 64))).astype(np.float32)


@given(seeds)
def test_blocks_merge_as_connected_components(seed):
    (frame,) = keyframes(np.random.default_rng(seed), 1)
    ours = cuboids.merge_blocks(frame, 3.0)
    level = (frame // 40).reshape(8, 8)
    theirs = sum(ndimage.label(level == n)[0] * 64**n for n in range(4)).ravel()
    assert ((ours[:, None] == ours) == (theirs[:, None] == theirs)).all()


@given(seeds, st.integers(2, 4))
def test_stored_signatures_give_the_emd_of_their_cuboids(seed, q):
    blocks = keyframes(np.random.default_rng(seed), q + 1)
    expected = transport(*cuboids.cuboids(blocks[:q]), *cuboids.cuboids(blocks[1:]))
    stored = cuboids.signatures(blocks, np.arange(2), q)
    assert emd(stored, stored) == pytest.approx(np.array([[0, 1], [1, 0]]) * expected, abs=1e-3)


def test_no_signature_crosses_a_cut():
    shots = np.array([0, 0, 0, 1, 2, 2])
    assert cuboids.gram_starts(shots, 2).tolist() == [0, 1, 4]
    assert cuboids.gram_starts(shots, 3).tolist() == [0]
    assert cuboids.gram_starts(shots[:2], 4).tolist() == []


def test_signatures_ignore_brightness_and_mirroring_but_not_gain():
    blocks = keyframes(np.random.default_rng(0), 2)

    def signature(frames):
        return cuboids.signatures(frames, np.array([0]))

    mirrored = blocks.reshape(2, 8, 8)[:, :, ::-1].reshape(2, 64)
    assert signature(blocks + 30) == pytest.approx(signature(blocks), abs=1e-3)
    assert signature(mirrored) == pytest.approx(signature(blocks), abs=1e-3)
    assert signature(blocks / 2) == pytest.approx(signature(blocks) / 2, abs=1e-3)


def test_unrelated_still_shots_match_perfectly():
    stills = [np.repeat(keyframes(np.random.default_rng(n), 1), 2, axis=0) for n in (1, 2)]
    first, second = (cuboids.signatures(still, np.array([0])) for still in stills)
    assert similarity(first, second, Measure()) == 1


@given(seeds, st.integers(1, 40), st.integers(1, 40))
def test_the_kernel_agrees_with_scipy_and_pot(seed, n, m):
    series = random_series([n, m], seed)
    ours = emd_matrix(series[0], series[1])
    assert ours == pytest.approx(emd(series[0], series[1]), rel=1e-5)
    assert ours[-1, 0] == pytest.approx(
        ot.emd2_1d(series[0][-1], series[1][0], metric="cityblock"), rel=1e-4
    )


def test_threads_change_nothing():
    series = random_series([150] * 200)
    with threads(1):
        alone = scan(series[0], series, Measure())
    with threads(3):
        assert (scan(series[0], series, Measure()) == alone).all()


@given(seeds, st.integers(1, 4), st.integers(0, 2))
def test_kj_takes_the_best_of_all_matchings(seed, n, more):
    distances = np.random.default_rng(seed).exponential(2, (n, n + more))
    totals = (sum(1 / (1 + distances[range(n), p])) for p in permutations(range(n + more), n))
    assert measures.kappa_j(distances) == pytest.approx(max(totals) / (n + more))


def test_kj_is_jaccard_when_signatures_are_equal_or_unrelated():
    distances = np.where(np.array(list("abcd"))[:, None] == np.array(list("cde")), 0.0, 99.0)
    assert measures.kappa_j(distances, threshold=1) == 2 / 5


@given(seeds, st.integers(1, 70), st.integers(0, 30), st.booleans(), st.sampled_from([0, 0.2, 1]))
def test_the_compiled_matching_is_optimal_from_any_prices(seed, n, more, tied, dearest):
    rng, m = np.random.default_rng(seed), n + more
    distances = rng.exponential(2, (n, -(-m // 16) * 16)).astype(np.float32)
    distances[:, m:] = 0  # the padding must never be chosen, however good it looks
    weights = assignment.weights_of(distances.round() if tied else distances, m, 1.0, np.inf)
    best = weights[linear_sum_assignment(weights[:n, :m], maximize=True)].sum(dtype=np.int64)
    prices = dearest * rng.random(m, np.float32).round(1 if tied else 6)
    chosen = assignment.assign(weights, prices, best / assignment.ONE)
    assert len(set(chosen) & set(range(m))) == n
    assert weights[range(n), chosen].sum(dtype=np.int64) == best


@given(seeds, st.sampled_from([0.01, 1, 300]), st.sampled_from([0.2, 9.0]), st.booleans())
def test_the_bound_holds_from_still_shots_to_flashes(seed, gain, scale, limited):
    series = random_series([70, 1, 33, 64, 70, 110], seed)
    series.values[:] *= gain
    measure, rows = Measure("kj", scale, gain if limited else np.inf), np.arange(6)
    plain = np.array([similarity(series[0], series[row], measure) for row in rows])
    scanner = Scanner(series[0], series, measure)
    assume(scanner.is_bounded)
    assert (scanner.bounds(rows, np.zeros(6)) >= plain).all()
    assert scanner.scores(rows, plain) == pytest.approx(plain, abs=1e-5)
    assert (scanner.scores(rows) == scan(series[0], series, measure)).all()


@given(seeds, st.sampled_from([0, 5, 150]), st.sampled_from([1.0, 30.0]))
def test_the_bound_holds_where_a_video_mixes_small_and_large_changes(seed, offset, scale):
    series, rng = random_series([70, 1, 33, 64, 70, 110], seed), np.random.default_rng(seed)
    gain, shift = rng.lognormal(0, 2, (348, 1)), offset * rng.integers(-1, 2, (348, 1))
    series.values[:] = (series.values * gain + shift).clip(-255, 255)
    measure, rows = Measure("kj", scale), np.arange(6)
    plain = np.array([similarity(series[0], series[row], measure) for row in rows])
    assert (Scanner(series[0], series, measure).bounds(rows, np.zeros(6)) >= plain).all()


def test_the_bound_is_tight():
    series, rows = random_series([90, 70, 90, 110]), np.arange(4)
    scanner = Scanner(series[0], series, Measure())
    assert (scanner.bounds(rows, np.zeros(4)) < 1.12 * scanner.scores(rows)).all()


@given(
    seeds,
    st.sampled_from(["kj", "excerpt"]),
    st.sampled_from([0.2, 1.0, 9.0]),
    st.sampled_from([1.0, np.inf]),
)
def test_the_scan_agrees_with_the_plain_form(seed, name, scale, threshold):
    series, measure = random_series([9, 0, 1, 9, 17, 40], seed), Measure(name, scale, threshold)
    plain = np.array([similarity(series[0], series[row], measure) for row in range(6)])
    assert scan(series[0], series, measure) == pytest.approx(plain, abs=1e-5)
    assert plain[:2].tolist() == [1, 0]
    assert similarity(series[5], series[0], measure) == pytest.approx(plain[5])
    # A bound must never rule out a video whose score is just enough.
    assert Scanner(series[0], series, measure).scores(np.arange(6), plain) == pytest.approx(
        plain, abs=1e-5
    )


@given(
    seeds,
    st.sampled_from([*MEASURES, np.max]),
    st.sampled_from([*DISTANCES, cdist, lambda a, b: np.tanh(a[:, :1] - b[:, 0]) / 2 + 0.49]),
    st.sampled_from([5, 64]),
)
def test_every_distance_and_measure_scans_as_it_does_pair_by_pair(seed, name, distance, width):
    series = random_series([9, 0, 1, 9, 17, 40], seed)
    series = replace(series, values=series.values[:, : 64 if distance == "emd" else width])
    measure = Measure(name, 2.0, 9.0, distance)
    plain = [similarity(series[0], series[row], measure) for row in range(6)]
    assert scan(series[0], series, measure) == pytest.approx(plain, rel=1e-4, abs=1e-5)


def test_signatures_in_huge_units_are_matched_as_well():
    series = random_series([30, 30, 40])
    series.values[:] *= 1e8
    plain = [similarity(series[0], series[row], Measure()) for row in range(3)]
    assert scan(series[0], series, Measure()) == pytest.approx(plain, rel=1e-5)


def test_chamfer_finds_an_excerpt_in_any_order():
    video = random_series([20])[0]
    assert similarity(video[9:3:-1], video, Measure("chamfer")) == 1
    assert similarity(video, video[9:3:-1], Measure("chamfer")) < 0.9


def test_the_cosine_distance_is_scipys_in_tenths():
    rows = random_series([6])[0]
    assert cosine(rows, rows[:2]) == pytest.approx(10 * cdist(rows, rows[:2], "cosine"), abs=1e-4)


def test_only_kj_ignores_the_order_of_segments():
    video = random_series([20])[0]
    scores = {
        n: similarity(video, np.roll(video, 8, axis=0), Measure(n)) for n in ("kj", "dtw", "erp")
    }
    assert scores["kj"] == 1
    assert max(scores["dtw"], scores["erp"]) < 0.8


@given(seeds, st.integers(1, 12), st.integers(1, 12))
def test_dtw_and_erp(seed, n, m):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=n), rng.normal(size=m)
    distances = np.abs(a[:, None] - b)
    assert measures.dtw(distances**2) == pytest.approx(outside_dtw.distance(a, b) ** 2)

    @cache
    def erp(i, j):
        if i == n or j == m:
            return abs(a[i:]).sum() + abs(b[j:]).sum()
        skips = abs(a[i]) + erp(i + 1, j), abs(b[j]) + erp(i, j + 1)
        return min(distances[i, j] + erp(i + 1, j + 1), *skips)

    assert measures.erp(distances, abs(a), abs(b)) == pytest.approx(erp(0, 0))


@given(seeds)
def test_hash_similarity_counts_bits(seed):
    hashes = np.random.default_rng(seed).integers(2**64, size=30, dtype=np.uint64)
    nearest = np.bitwise_count(hashes[:4, None] ^ hashes[4:]).min(axis=1)
    scores = hash_similarity(hashes, np.array([0, 4, 4, 30]), 0)
    assert scores == pytest.approx([1, 0, 1 - nearest.mean() / 64])
