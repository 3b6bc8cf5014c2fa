from itertools import product

import pandas as pd
import pytest

from vidrec_lab.report.sweep import over_seeds, plot_sweep, save_sweep

METRICS = ["AC", "MAP", "P", "nDCG", "hit", "recall", "MRR"]
JOINED = pd.DataFrame(
    {"seed": seed, "k": k, "method": name, "metric": metric, "cutoff": 10, "omega": len(name)}
    | {"mean": seed + k, "low": -1, "high": 99}
    for seed, k, name, metric in product((0, 1, 5), (10, 20), ("SR", "CSF"), METRICS)
)


def test_seeds_give_a_mean_and_a_spread_for_every_metric():
    table = over_seeds(JOINED, ["seed", "k"], "seed", "mean")
    assert len(table) == 2 * 2 * len(METRICS)
    assert list(table.loc[0, "mean":]) == pytest.approx([12, 7**0.5, 10, 15, 3])
    figure, note = plot_sweep(table, ["k"], "mean")
    assert [len(axes.lines) for axes in figure.axes] == [2] * len(METRICS) and not note


@pytest.mark.parametrize(
    "joined",
    [
        pd.DataFrame({"seed": [0, 1], "seconds": [1, 2.0]}),
        pd.DataFrame({"seed": [0, 1], "word": "a"}),
    ],
)
def test_any_table_can_be_swept(tmp_path, joined):
    save_sweep(joined, ["seed"], "some data", tmp_path, "acm")
    assert pd.read_csv(tmp_path / "seeds.csv")["mean"].tolist() == [
        1.5 if "seconds" in joined else 1
    ]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "sweep.csv"), joined, check_dtype=False)


def test_a_value_that_is_tuned_for_each_seed_does_not_part_the_seeds():
    tuned = {"seed": [0, 0, 1, 1], "omega": [0.1, 0.2, 0.3, 0.4], "reading": [*"abab"], "mean": 1}
    assert over_seeds(pd.DataFrame(tuned), ["seed"], "seed", "mean")["seeds"].tolist() == [2, 2]
