"""Each rule on sub-communities can go each way, and says when its evidence is weak."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from vidrec_lab.evaluation.claims.communities import CLAIMS
from vidrec_lab.evaluation.claims.rules import Tables
from vidrec_lab.evaluation.claims.verdicts import Evidence, judge
from vidrec_lab.experiments.silhouette import CONNECTED, EVERYONE, OVER_PARTS, OVER_USERS
from vidrec_lab.experiments.ties import AT_ONCE
from vidrec_lab.recommenders.updated import FIGURE5, REBUILD, STALE

BY_ID = {claim.id: claim for claim in CLAIMS}
YES, OPEN, SEEN, UNTESTABLE = "supported", "inconclusive", "observation", "not testable here"
AGAINST, DOUBTFUL = "not reproduced, and can contradict", "not reproduced"


def parts(fewest=1, components=1, shuffled=0.99):
    orders = {"order": ["as imported", "shuffled", AT_ONCE], "largest_share": [0.99, shuffled, 0.3]}
    graph = pd.DataFrame([{"fewest_videos": fewest, "components": components}])
    return {"graph": graph, "tie_orders": pd.DataFrame(orders)}


def silhouettes(*ours, by_part=0.0, components=1, connected=None, **graph):
    """Spectral clustering always has 0.2."""
    graphs = {EVERYONE: (ours, components)} | ({CONNECTED: (connected, 1)} if connected else {})
    rows = [
        {"graph": name, "components": count, "sample": at, "average": average}
        | {"partitioner": partitioner, "silhouette": value if partitioner == "figure3" else 0.2}
        for name, (values, count) in graphs.items()
        for at, usual in enumerate(values)
        for average, value in ((OVER_USERS, usual), (OVER_PARTS, by_part))
        for partitioner in ("figure3", "spectral")
    ]
    table = pd.DataFrame(rows).assign(distance="jaccard", k=60, videos=2000, largest_share=0.9)
    return {"silhouette": table, "samples": table} | parts(**graph)


def correlations(ours, control=0.1, k=60, **graph):
    means = {"figure3": ours, "random": control}
    rows = [
        {"partitioner": name, "measure": measure, "mean": means[name]}
        for name, measure in product(means, ["exact", "size ratio", "overlap"])
    ]
    table = pd.DataFrame(rows).eval("low = mean - 0.02").eval("high = mean + 0.02")
    return {"agreement": table.assign(k=k, top=10, queries=300)} | parts(**graph)


def quality(rows, spread, columns):
    usual = {"partitioner": "figure3", "omega": 0.7, "content": "cuboid", "judgments": "categories"}
    table = pd.DataFrame(rows).assign(metric="MAP", cutoff=10, queries=100, **usual | columns)
    change = table["difference"]
    return table.assign(
        mean=1 + change, difference_low=change - spread, difference_high=change + spread
    )


def by_k(rise, later, spread=0.001, graph=None, **columns):
    table = quality({"k": [20, 60, 80], "difference": [-rise, 0, later]}, spread, columns)
    return {"fig9": table, "effectiveness": table} | parts(**graph or {})


def by_month(ours, stale=-0.3, rebuilt=0.0, spread=0.01, unions=3, **columns):
    rows = [
        {"policy": policy, "months": months, "difference": change * (months == 4)}
        for policy, change in {FIGURE5: ours, STALE: stale, REBUILD: rebuilt}.items()
        for months in range(5)
    ]
    table = quality(rows, spread, columns | {"k": 60, "unions": unions})
    return {"fig11": table, "effectiveness": table}


def batches(error=0.1, reached=0.1, unions=3, comments=500, count=12):
    seconds = np.arange(1.0, count + 1)
    ours = pd.DataFrame({"seconds": seconds, "predicted_seconds": seconds + error * seconds.std()})
    ours = ours.assign(partitioner="figure3", policy=FIGURE5, k=60, months=np.arange(count) % 5)
    ours = ours.assign(unions=unions, comments=comments, videos=100, videos_involved=100 * reached)
    costs = pd.concat([ours, ours.assign(policy=REBUILD)], ignore_index=True)
    return {"cost_model": ours, "costs": costs, "time": costs}


CASES = [
    ("P1-1", silhouettes(0.5, 0.4), YES),
    ("P1-1", silhouettes(0.1, 0.0), AGAINST),
    ("P1-1", silhouettes(0.5, 0.0), OPEN),
    ("P1-1", silhouettes(0.21), DOUBTFUL),
    ("P1-1", silhouettes(0.0, by_part=0.9), DOUBTFUL),
    ("P1-1", silhouettes(0.0, fewest=5), DOUBTFUL),
    ("P1-1", silhouettes(0.0, components=100), SEEN),
    ("P1-1", silhouettes(0.0, components=100, connected=[0.5]), YES),
    ("P1-1", silhouettes(0.5, components=100, connected=[0.0]), DOUBTFUL),
    ("P1-1", silhouettes(np.nan), UNTESTABLE),
    ("P1-3", correlations(0.7), YES),
    ("P1-3", correlations(0.7, control=0.7), OPEN),
    ("P1-3", correlations(0.5), OPEN),
    ("P1-3", correlations(0.1), AGAINST),
    ("P1-3", correlations(0.3), DOUBTFUL),
    ("P1-3", correlations(0.1, fewest=5), DOUBTFUL),
    ("P1-3", correlations(0.1, components=60), DOUBTFUL),
    ("P1-3", correlations(0.1, shuffled=0.4), DOUBTFUL),
    ("P1-3", correlations(0.7, k=10), UNTESTABLE),
    ("P1-7a", by_k(0.1, 0.0), YES),
    ("P1-7a", by_k(0.0, 0.0), DOUBTFUL),
    ("P1-7a", by_k(-0.1, 0.0), AGAINST),
    ("P1-7a", by_k(0.04, 0.0, spread=0.05), OPEN),
    ("P1-7a", by_k(0.1, 0.0, content="text"), SEEN),
    ("P1-7a", by_k(0.1, 0.0, content="", omega=1.0), SEEN),
    ("P1-7a", by_k(0.0, 0.0, graph={"components": 90}), SEEN),
    ("P1-7a", by_k(0.1, 0.0, judgments="copies"), UNTESTABLE),
    ("P1-7b", by_k(0.1, 0.0), YES),
    ("P1-7b", by_k(0.0, 0.0), OPEN),
    ("P1-7b", by_k(0.1, 0.1), AGAINST),
    ("P1-7b", by_k(0.1, -0.1), AGAINST),
    ("P1-7b", by_k(0.2, 0.0, spread=0.1), OPEN),
    ("P1-7b", by_k(0.1, 0.0, content="picture"), SEEN),
    ("P1-10", by_month(0.0), YES),
    ("P1-10", by_month(0.2), YES),
    ("P1-10", by_month(0.0, stale=0.0), OPEN),
    ("P1-10", by_month(0.0, spread=0.1), OPEN),
    ("P1-10", by_month(-0.2), AGAINST),
    ("P1-10", by_month(-0.2, rebuilt=-0.2), DOUBTFUL),
    ("P1-10", by_month(0.0, unions=0), SEEN),
    ("P1-10", by_month(-0.2, unions=0), SEEN),
    ("P1-10", by_month(0.0, content="text"), SEEN),
    ("P1-10", by_month(0.0, content="", omega=1.0), SEEN),
    ("P1-13", batches(), SEEN),
    ("P1-13", batches(comments=0), UNTESTABLE),
    ("P1-14a", batches(error=0.1), YES),
    ("P1-14a", batches(error=0.5), OPEN),
    ("P1-14a", batches(error=1.0), DOUBTFUL),
    ("P1-14a", batches(unions=0), SEEN),
    ("P1-14a", batches(count=5), UNTESTABLE),
    ("P1-14b", batches(reached=0.1), YES),
    ("P1-14b", batches(reached=0.4), OPEN),
    ("P1-14b", batches(reached=0.9), DOUBTFUL),
    ("P1-14b", batches(reached=0.0, unions=0), SEEN),
]


def ruling(claim, tables):
    return judge(BY_ID[claim], Evidence(Tables(tables)), "real", videos=5000)


@pytest.mark.parametrize(("claim", "tables", "expected"), CASES)
def test_each_rule_can_go_each_way(claim, tables, expected):
    found = ruling(claim, tables)
    assert str(found.verdict) + ", and can contradict" * found.can_contradict == expected
    assert found.grade == {SEEN: "C", UNTESTABLE: ""}.get(expected, "B")
    assert "nan" not in found.measured


@pytest.mark.parametrize("claim", BY_ID)
def test_no_rule_takes_another_partitioner_for_the_papers(claim):
    tables = next(tables for name, tables, _ in CASES if name == claim)
    renamed = {name: table.replace("figure3", "mine") for name, table in tables.items()}
    assert ruling(claim, renamed).verdict == UNTESTABLE


def test_an_undecided_claim_says_how_many_queries_it_needs():
    assert ruling("P1-10", by_month(0.0, spread=0.1)).queries_needed == 400
    assert ruling("P1-7b", by_k(0.0, 0.0)).queries_needed == 0


def test_ratings_by_people_give_grade_a():
    assert ruling("P1-7a", by_k(0.1, 0.0, judgments="ratings")).grade == "A"
