"""The rule on query time, and the rivals that it times."""

import numpy as np
import pandas as pd
import pytest
from builders import collection_of, random_series
from hypothesis import given
from hypothesis import strategies as st

import vidrec_lab as vl
from vidrec_lab.evaluation.claims import Tables, judge
from vidrec_lab.evaluation.claims.efficiency import CLAIMS
from vidrec_lab.experiments import efficiency, grow


def verdict(exact, content, **unlike):
    """The verdict on 20 queries for which CSF and CR take so many times as long as CSF-SAR-H."""
    about = {"hours": 200, "grown": False, "users": 300, "queries": 20} | unlike
    rng, count = np.random.default_rng(0), about.pop("queries")
    times = pd.concat(
        pd.DataFrame(
            {"method": name, "query": range(count), "value": mean * rng.lognormal(0, 0.1, count)}
        )
        for name, mean in {"CSF": exact, "CR": content, "CSF-SAR-H": 1}.items()
    )
    ratios = efficiency.time_ratios(times.assign(**about), "CSF-SAR-H")
    return judge(CLAIMS[0], Tables({"ratios": ratios})).verdict


@pytest.mark.parametrize(
    ("exact", "content", "expected"),
    [
        (5, 1, "supported"),
        (1, 1, "not reproduced"),
        (5, 0.3, "not reproduced"),
        (1.25, 1, "inconclusive"),
    ],
)
def test_the_rule_can_give_each_verdict(exact, content, expected):
    assert verdict(exact, content) == expected


@pytest.mark.parametrize("unlike", [{"grown": True}, {"hours": 10}, {"users": 19}, {"queries": 6}])
def test_data_unlike_the_papers_decides_nothing(unlike):
    assert verdict(5, 1, **unlike) == "observation"


def test_the_index_finds_everything_only_with_a_whole_budget():
    grown = grow.grow(random_series([9] * 12), "test", hours=3, queries=2)
    social = efficiency.social_scores(grown.videos, 5)["hash table"]
    exact = efficiency.exact_search(grown, social)
    few, everything = (efficiency.lsb_search(grown, social, budget) for budget in (20, 1000))
    assert efficiency.recall(few, exact, grown) < efficiency.recall(everything, exact, grown) == 1


@given(st.integers(0, 2**32 - 1))
def test_the_timed_rivals_give_the_kits_own_scores(seed):
    rng = np.random.default_rng(seed)
    people = {f"v{at}": [0, *rng.choice(30, rng.integers(12), replace=False)] for at in range(8)}
    videos, rows = collection_of(people), np.arange(8)
    exact, approximate = (
        one.fit(videos).scores(rows) for one in (vl.Social(), vl.SAR(3, pool=True))
    )
    for name, way in efficiency.social_scores(videos, k=3).items():
        expected = approximate if name in ("list", "hash table") else exact
        assert np.allclose([way(row) for row in rows], expected), name
