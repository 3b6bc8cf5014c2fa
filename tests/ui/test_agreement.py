from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from vidrec_lab.evaluation.statistics import agreement

# The four observers and twelve units of Krippendorff, "Computing Krippendorff's Alpha-Reliability".
OBSERVERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def answers_of(units):
    rows = [("q", str(unit), float(g)) for unit, grades in enumerate(units) for g in grades]
    return pd.DataFrame(rows, columns=["query", "video", "grade"])


def test_krippendorffs_worked_example():
    units = [[g for g in unit if g != "."] for unit in zip(*OBSERVERS, strict=True)]
    assert agreement(answers_of(units))["alpha"][0] == pytest.approx(0.815, abs=5e-4)


@given(st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=4), min_size=2, max_size=8))
@settings(max_examples=10)
def test_alpha_is_its_plain_definition(units):
    pairable = [unit for unit in units if len(unit) > 1]
    values = [grade for unit in pairable for grade in unit]
    assume(len(set(values)) > 1)
    rank = dict(zip(values, pd.Series(values).rank(), strict=True))

    def spread(grades):
        return sum((rank[a] - rank[b]) ** 2 for a, b in permutations(grades, 2)) / (len(grades) - 1)

    plain = 1 - sum(map(spread, pairable)) / spread(values)
    assert agreement(answers_of(units))["alpha"][0] == pytest.approx(plain)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("units", [[], [[1], [5]], [[3, 3], [3, 3]]])
def test_there_is_no_alpha_without_overlap_or_variety(units):
    assert agreement(answers_of(units))[["alpha", "low", "high"]].isna().all(axis=None)


def test_the_interval_tells_chance_from_agreement():
    rng = np.random.default_rng(0)
    guesses = rng.integers(1, 6, (150, 2))
    chance = agreement(answers_of(guesses)).iloc[0]
    guesses[:120, 1] = guesses[:120, 0]
    careful = agreement(answers_of(guesses)).iloc[0]
    assert chance.low < 0 < chance.high < careful.low < careful.alpha < careful.high < 1
    assert careful.pairs == 150
