"""A sample of the queries gives an unbiased mean, and an interval that keeps its promise."""

import numpy as np
import pandas as pd
import pytest

import vidrec_lab as vl
from vidrec_lab.evaluation.statistics import estimate

QUERIES, SAMPLES = 4000, 400


@pytest.fixture(scope="module")
def held_out():
    """Queries of very unequal weight, with rare hits that are likelier on the heavy ones."""
    rng = np.random.default_rng(0)
    users = np.minimum(rng.zipf(1.9, QUERIES), 600)
    hits = rng.binomial(users, rng.beta(0.5, 8 / np.log2(users + 1) ** 0.5))
    ids = [f"q{at}" for at in range(QUERIES)]
    moves = pd.concat(
        pd.DataFrame({"query": ids, "video": video, "grade": 5.0, "weight": weight})
        for video, weight in {"listed": hits, "other": users - hits}.items()
    )
    judged = vl.Judgments("held-out", "a test", ids, moves[moves["weight"] > 0], complete=True)
    table = pd.DataFrame({"method": "m", "query": ids, "rank": 1, "video": "listed", "score": 1})
    return vl.Run(table, {"m": ""}, ids, top=1), judged, hits.sum() / users.sum()


@pytest.mark.parametrize("size", [100, 1000])
def test_the_mean_is_unbiased_and_its_interval_holds_it(held_out, size):
    lists, judged, truth = held_out
    whole = vl.evaluate(lists, judged, metrics=["hit"]).set_index("query")
    values, weights = np.empty((2, size, SAMPLES))
    for seed in range(SAMPLES):
        sample = judged.sample(size, seed)
        rows = whole.loc[list(sample.queries)]
        values[:, seed], weights[:, seed] = (
            rows["value"],
            rows["weight"] / sample.chances[rows.index],
        )
    # What follows is what `summarise` gives, for all the samples at once.
    means, low, high = estimate(values, weights=weights)
    last = vl.summarise(vl.evaluate(lists, sample, metrics=["hit"])).iloc[0]
    assert last[["mean", "low", "high"]].tolist() == pytest.approx([means[-1], low[-1], high[-1]])
    assert means.mean() == pytest.approx(truth, abs=3 * means.std() / SAMPLES**0.5)
    assert ((low <= truth) & (truth <= high)).mean() >= 0.92


@pytest.mark.parametrize("size", [100, 1000, 3000])
def test_the_interval_of_rare_hits_is_neither_too_narrow_nor_too_wide(size):
    _, low, high = estimate((np.random.default_rng(0).random((size, 1000)) < 0.065).astype(float))
    assert 0.92 <= ((low <= 0.065) & (high >= 0.065)).mean() <= 0.98


def test_a_sample_counts_the_same_on_either_side_and_when_it_is_sampled_again(held_out):
    lists, judged, _ = held_out
    sample = judged.sample(500).sample(50, seed=1)
    of_sample = vl.Run(lists.table, lists.methods, sample.queries, top=1)
    scores = [vl.evaluate(*both) for both in [(lists, sample), (of_sample, judged)]]
    pd.testing.assert_frame_equal(*scores)
    assert len(set(sample.queries)) == 50
    assert vl.evaluate(lists, sample, metrics=["hit"])["weight"].sum() == pytest.approx(
        judged.table["weight"].sum()
    )
