import io

import numpy as np
import pandas as pd
import pytest
from builders import collection_of

import vidrec_lab as vl
from vidrec_lab.claims.communities import CLAIMS
from vidrec_lab.claims.rules import NotTestable, Tables, Verdict
from vidrec_lab.errors import DataWarning
from vidrec_lab.experiments import k_sweep as sweep
from vidrec_lab.experiments import silhouette, updates
from vidrec_lab.social.periods import periods_of

DECIDE = {claim.id: claim.decide for claim in CLAIMS}
YES, NO, OPEN = Verdict.SUPPORTED, Verdict.CONTRADICTED, Verdict.INCONCLUSIVE
KS, BOTH = [20, 60, 80], ["figure3", "spectral"]


@pytest.fixture(scope="module")
def measured(small_demo):
    periods = periods_of(small_demo)
    costs = updates.update_costs(small_demo, periods, k=8)
    return {
        "k_sweep": {
            "agreement": sweep.agreement(small_demo, KS, BOTH),
            "effectiveness": sweep.k_sweep(small_demo, KS, BOTH, [0.2], "text", ["truth"]),
        },
        "silhouette": {"samples": silhouette.silhouette_samples(small_demo, 8, size=30, samples=2)},
        "social_updates": {
            "costs": costs,
            "cost_model": updates.fit_cost_model(costs)[1],
            "effectiveness": updates.update_effectiveness(small_demo, periods, 8, content="text"),
        },
    }


def test_the_sweep_reports_what_the_named_methods_score(small_demo, measured):
    table = measured["k_sweep"]["effectiveness"].query("metric == 'MAP'")
    judged = vl.Judgments.stored(small_demo, "truth")
    methods = {
        ("spectral", 20, 0.7): vl.method("CSF-SAR", k=20, partitioner="spectral", content="text"),
        ("figure3", 60, 0.2): vl.method("CSF-SAR-H", omega=0.2, content="text"),
        (sweep.EXACT, 80, 1.0): vl.Social(),
    }
    for setting, method in methods.items():
        scores = vl.evaluate(
            vl.run({"": method}, small_demo, judged.queries), judged, [10], ["MAP"]
        )
        found = table.set_index(["partitioner", "k", "omega"]).loc[setting, "mean"]
        assert found == pytest.approx(scores["value"].mean())


def test_agreement_is_whole_where_each_user_is_a_part(small_demo):
    table = sweep.agreement(small_demo, [small_demo.counts()["users"]], "random")
    means = table.set_index("measure")["mean"]
    assert means[["overlap", "exact"]].tolist() == pytest.approx([1, 1])
    one_part = sweep.agreement(small_demo, [1], "random").set_index("measure")["mean"]
    assert one_part["size ratio"] == pytest.approx(1)
    assert one_part["overlap"] < 0.7


def test_sizes_and_edge_weights_of_a_small_collection():
    videos = collection_of({"a": [1, 2, 3], "b": [1, 2], "c": [4], "d": [5]})
    sizes = sweep.partition_sizes(videos, [2], "figure3")
    assert sizes[["parts", "lone", "users"]].to_numpy().tolist() == [[3, 2, 3], [3, 2, 1]]
    assert sweep.edge_weights(videos)["share"].tolist() == pytest.approx([2 / 3, 1 / 3, 0, 0, 0])
    with pytest.warns(DataWarning, match="above the 5 users"):
        assert sweep.usable_ks(videos, [20, 2]) == [2]
    for wrong in [0, 2], [], 6:
        with pytest.raises(vl.InputError, match="k"):
            sweep.usable_ks(videos, wrong)


def test_the_policies_start_level_and_each_gap_is_from_the_rebuild(measured):
    table = measured["social_updates"]["effectiveness"].query("metric == 'AR'")
    means, gaps = (
        table.pivot(index=["partitioner", "months"], columns="policy", values=column)
        for column in ("mean", "gap")
    )
    assert (means.xs(0, level="months").drop(columns=sweep.EXACT).nunique(axis=1) == 1).all()
    assert means.loc["spectral", 4].nunique() > 2
    np.testing.assert_allclose(gaps, means.sub(means[updates.REBUILD], axis=0), atol=1e-9)


def test_the_fit_recovers_known_constants(measured):
    costs = measured["social_updates"]["costs"]
    counts = costs[list(updates.CONSTANTS.values())].astype(float)
    constants, batches = updates.fit_cost_model(
        costs.assign(seconds=counts @ [2, 30, 400, 5] / 1e9)
    )
    assert constants["nanoseconds"].tolist() == pytest.approx([2, 30, 400, 5])
    np.testing.assert_allclose(batches["predicted_seconds"], batches["seconds"])


def test_months_without_comments_are_an_empty_update(small_demo):
    costs = updates.update_costs(small_demo, periods_of(small_demo, start="2015-03"), 8, "figure3")
    assert costs["comments"].sum() == 0
    assert (costs["like_rebuild"].dropna() == 1).all()
    with pytest.raises(vl.Unsupported, match="too few new comments"):
        updates.fit_cost_model(costs)
    with pytest.raises(NotTestable):
        DECIDE["P1-13"](Tables(costs=costs))


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_a_rule_reads_saved_tables_and_needs_figure_3(claim, measured):
    tables = measured[claim.notebook]
    saved = {name: pd.read_csv(io.StringIO(t.to_csv(index=False))) for name, t in tables.items()}
    assert "nan" not in claim.decide(Tables(saved)).measured
    for lacking in {}, {name: t[t["partitioner"] != "figure3"] for name, t in saved.items()}:
        with pytest.raises(NotTestable):
            claim.decide(Tables(lacking))


def silhouettes(*ours):
    return lambda t: t.assign(
        silhouette=np.where(t["partitioner"] == "figure3", np.take(ours, t["sample"]), 0.2)
    )


def by_k(rise, later, doubt=0.001):
    def change(table):
        difference = table["k"].map({20: -rise, 60: 0, 80: later})
        return table.assign(
            mean=1 + difference,
            difference_low=difference - doubt,
            difference_high=difference + doubt,
        )

    return change


def by_month(difference, gap, stale_gap=-0.3):
    names = "difference_low", "difference_high", "gap_low", "gap_high"

    def change(table):
        table = table.assign(mean=1.0, **dict(zip(names, (*difference, *gap), strict=True)))
        table.loc[table["policy"] == updates.STALE, ["gap_low", "gap_high"]] = stale_gap
        return table

    return change


def lasting(seconds, unions=3, comments=250_000):
    return lambda t: t.assign(seconds=seconds, unions=unions, comments=comments)


def costing(error, involved, unions=3):
    def change(table):
        seconds = np.arange(len(table), dtype=float)
        predicted = seconds + error * seconds.std()
        return table.assign(unions=unions).assign(
            seconds=seconds, predicted_seconds=predicted, users_involved=involved * table["users"]
        )

    return change


@pytest.mark.parametrize(
    ("claim", "name", "change", "verdict"),
    [
        ("P1-1", "samples", silhouettes(0.5, 0.4), YES),
        ("P1-1", "samples", silhouettes(0.1, 0.0), NO),
        ("P1-1", "samples", silhouettes(0.5, 0.0), OPEN),
        ("P1-3", "agreement", lambda t: t.assign(low=0.6, high=0.8), YES),
        ("P1-3", "agreement", lambda t: t.assign(low=0.1, high=0.4), NO),
        ("P1-3", "agreement", lambda t: t.assign(low=0.4, high=0.6), OPEN),
        (
            "P1-3",
            "agreement",
            lambda t: t.assign(low=0.6, high=0.8).replace("spectral", "random"),
            OPEN,
        ),
        ("P1-7", "effectiveness", by_k(0.1, 0.0), YES),
        ("P1-7", "effectiveness", by_k(0.0, 0.0), NO),
        ("P1-7", "effectiveness", by_k(0.1, 0.1), NO),
        ("P1-7", "effectiveness", by_k(0.1, 0.0, doubt=0.05), OPEN),
        ("P1-10", "effectiveness", by_month((-0.01, 0.2), (0.0, 0.0)), YES),
        ("P1-10", "effectiveness", by_month((-0.01, 0.2), (0.0, 0.0), stale_gap=0.0), OPEN),
        ("P1-10", "effectiveness", by_month((-0.3, -0.2), (0.0, 0.0)), NO),
        ("P1-10", "effectiveness", by_month((0, 0), (-0.3, -0.2)), NO),
        ("P1-10", "effectiveness", by_month((-0.1, 0.1), (0.0, 0.0)), OPEN),
        ("P1-13", "costs", lasting(300.0), YES),
        ("P1-13", "costs", lasting(300.0, unions=0), OPEN),
        ("P1-13", "costs", lasting(300.0, comments=500), OPEN),
        ("P1-13", "costs", lasting(2000.0), NO),
        ("P1-13", "costs", lasting(1200.0), OPEN),
        ("P1-14", "cost_model", costing(0.1, 0.1), YES),
        ("P1-14", "cost_model", costing(0.1, 0.0, unions=0), OPEN),
        ("P1-14", "cost_model", costing(1.0, 0.1), NO),
        ("P1-14", "cost_model", costing(0.1, 0.9), NO),
        ("P1-14", "cost_model", costing(0.5, 0.1), OPEN),
        ("P1-14", "cost_model", costing(0.1, 0.4), OPEN),
    ],
)
def test_each_rule_can_go_each_way(measured, claim, name, change, verdict):
    notebook = next(one.notebook for one in CLAIMS if one.id == claim)
    assert DECIDE[claim](Tables({name: change(measured[notebook][name])})).verdict == verdict
