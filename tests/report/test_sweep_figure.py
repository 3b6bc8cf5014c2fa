from itertools import product

import pandas as pd
import pytest

from vidrec_lab.report.sweep import save_sweep

METRICS = ["AC", "MAP", "P", "nDCG", "hit", "recall", "MRR"]
JOINED = pd.DataFrame(
    {"seed": seed, "k": k, "method": name, "metric": metric, "cutoff": 10, "omega": len(name)}
    | {"mean": seed + k, "low": -1, "high": 99}
    for seed, k, name, metric in product((0, 1, 5), (10, 20), ("SR", "CSF"), METRICS)
)


def seeds_of(joined, grid, folder):
    save_sweep(joined, grid, "some data", folder, "acm")
    return pd.read_csv(folder / "seeds.csv")


def test_seeds_give_a_mean_and_a_spread_for_every_metric(tmp_path):
    table = seeds_of(JOINED, ["seed", "k"], tmp_path)
    assert len(table) == 2 * 2 * len(METRICS)
    assert list(table.loc[0, "mean":]) == pytest.approx([12, 7**0.5, 10, 15, 3], rel=1e-5)
    drawing = (tmp_path / "sweep.svg").read_text()
    assert all(name in drawing for name in ("MRR@10", "hit rate@10", "method=CSF"))


def test_any_table_can_be_swept(tmp_path):
    timed = pd.DataFrame({"seed": [0, 1], "seconds": [1, 2.0]})
    assert seeds_of(timed, ["seed"], tmp_path)["mean"].tolist() == [1.5]
    save_sweep(words := pd.DataFrame({"seed": [0, 1], "word": "a"}), ["seed"], "", tmp_path, "acm")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "sweep.csv"), words)


def test_a_value_that_is_tuned_for_each_seed_does_not_part_the_seeds(tmp_path):
    tuned = {"seed": [0, 0, 1, 1], "omega": [0.1, 0.2, 0.3, 0.4], "reading": [*"abab"], "mean": 1}
    assert seeds_of(pd.DataFrame(tuned), ["seed"], tmp_path)["seeds"].tolist() == [2, 2]
