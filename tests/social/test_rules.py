"""Each rule gets both verdicts, and none where it could not have come out the other way."""

import numpy as np
import pandas as pd
import pytest
from builders import collection_of

import vidrec_lab as vl
from vidrec_lab.evaluation.claims import Tables, judge
from vidrec_lab.evaluation.claims.communities import CLAIMS
from vidrec_lab.experiments import communities

YES, NO, NEITHER = "supported", "not reproduced", "observation"
GRAPH = pd.DataFrame([{"k": 60, "components": 1, "fewest_videos": 1, "largest_share": 0.5}])


def verdict(claim, **tables):
    return judge(next(one for one in CLAIMS if one.id == claim), Tables(tables)).verdict


def compared(means, baseline):
    rng, queries = np.random.default_rng(0), np.arange(50)
    columns = {"metric": "MAP", "cutoff": 10, "judgments": "categories", "query": queries}
    scores = [
        pd.DataFrame(columns | {"method": name, "value": rng.normal(mean, 0.01, 50)})
        for name, mean in means.items()
    ]
    return vl.compare(pd.concat(scores), baseline).table


def clubs(occasional):
    """Sixty clubs of three users with three videos each, in a chain; and one-time commenters."""
    own = [[3 * club, 3 * club + 1, 3 * club + 2] for club in range(60) for _ in range(3)]
    chain = [[3 * club + 2, 3 * club + 3] for club in range(59)]
    return own + 2 * chain + [[3 * (user % 60), 180 + user] for user in range(occasional)]


@pytest.mark.parametrize(
    ("ours", "theirs", "components", "expected"),
    [
        ("figure3", "random", 1, YES),
        ("random", "figure3", 1, NO),
        ("figure3", "random", 60, NEITHER),
    ],
)
def test_the_silhouette(ours, theirs, components, expected):
    incidence = communities.incidence_of(clubs(0))
    rows = [
        {"partitioner": name}
        | communities.measured(incidence, communities.partition(incidence, 60, how))
        for name, how in {"figure3": ours, "spectral": theirs}.items()
    ]
    samples = pd.DataFrame(rows).assign(sample=0, k=60, components=components)
    assert verdict("P1-1", samples=samples) == expected


@pytest.mark.parametrize(("occasional", "expected"), [(0, YES), (60, NO)])
def test_the_approximation(occasional, expected):
    videos = collection_of({f"v{at}": users for at, users in enumerate(clubs(occasional))})
    table = communities.agreement(videos, {"figure3": vl.SAR()})
    assert verdict("P1-3", agreement=table, graph=communities.graph_facts(videos, 60)) == expected


def test_an_approximation_that_random_parts_give_too_decides_nothing():
    videos = collection_of({f"v{at}": range(at, at + 4) for at in range(60)})
    table = communities.agreement(
        videos, {name: vl.SAR(60, name) for name in ("figure3", "random")}
    )
    assert verdict("P1-3", agreement=table, graph=GRAPH) == NEITHER


@pytest.mark.parametrize(
    ("means", "components", "expected"),
    [
        ([0.3, 0.4, 0.4, 0.5], 1, YES),
        ([0.3, 0.3, 0.3, 0.5], 1, NO),
        ([0.3, 0.4, 0.5, 0.5], 1, NO),
        ([0.3, 0.3, 0.3, 0.3], 1, NEITHER),
        ([0.3, 0.3, 0.3, 0.5], 90, NEITHER),
    ],
)
def test_the_number_of_parts(means, components, expected):
    names = "k = 20", "k = 60", "k = 80", "exact Jaccard"
    table = compared(dict(zip(names, means, strict=True)), "k = 60")
    table, graph = (
        table.assign(swept="figure3", content="text"),
        GRAPH.assign(components=components),
    )
    assert verdict("P1-7", by_k=table, graph=graph) == expected


@pytest.mark.parametrize(
    ("last", "stale", "unions", "expected"),
    [(0.4, 0.3, 5, YES), (0.3, 0.3, 5, NO), (0.4, 0.4, 5, NEITHER), (0.4, 0.3, 0, NEITHER)],
)
def test_the_updates(last, stale, unions, expected):
    means = {f"figure3, Figure 5, month {at}": 0.4 if at < 4 else last for at in range(1, 5)}
    table = compared(means | {"figure3, no update, month 4": stale}, "figure3, Figure 5, month 1")
    batch = {"partitioner": "figure3", "policy": "Figure 5", "months": 4, "unions": unions}
    costs = pd.DataFrame([batch | {"share_before": 0.1, "largest_share": 0.2}])
    assert verdict("P1-10", by_month=table.assign(unions=unions), update_costs=costs) == expected
