import numpy as np
import pandas as pd
import pytest

import vidrec_lab as vl
from vidrec_lab.evaluation.claims import (
    MissingTable,
    Tables,
    all_claims,
    judge,
    lead,
    overall,
    verdict_rows,
)

BY_ID = {claim.id: claim for claim in all_claims()}
YES, NO, UNSURE, SEEN = "supported", "not reproduced", "inconclusive", "observation"


def compared(means, baseline, noise=0.1, queries=50, metric="MAP", **columns):
    """Methods whose values have exactly these means."""
    rng, tables = np.random.default_rng(0), []
    for method, mean in means.items():
        values = rng.normal(0, noise, queries)
        tables.append(pd.DataFrame({"method": method, "value": mean + values - values.mean()}))
    scores = pd.concat(tables).reset_index(names="query")
    scores = scores.assign(metric=metric, cutoff=0 if metric == "AUC" else 10)
    about = {"judgments": "categories", "content": "cuboid", "social": "exact", "k": 60} | columns
    return vl.compare(scores, baseline).table.assign(**about)


def weights(means, **columns):
    table = compared({"0": 0.2, "0.7": 0.5, "1": 0.2, "random": 0.05} | means, "0.7", **columns)
    return {"weights": table.assign(omega=pd.to_numeric(table["method"], errors="coerce"))}


def methods(name="paper_methods", **changes):
    means = {"CSF": 0.5, "CR": 0.2, "SR": 0.2, "AFFRF": 0.2, "random": 0.05}
    means = {method: changes.pop(method, mean) for method, mean in means.items()}
    about = {"omega": 0.7, "modalities": "text+visual"} | changes
    return {name: compared({m: mean for m, mean in means.items() if mean}, "CSF", **about)}


def stacked(*runs):
    return {name: pd.concat(run[name] for run in runs) for name in runs[0]}


@pytest.mark.parametrize(
    ("claim", "tables", "verdict"),
    [
        ("P1-6", weights({}), YES),
        ("P1-6", weights({"0.6": 0.6}), YES),
        ("P1-6", weights({"0.3": 0.51}), YES),
        ("P1-6", weights({"0.3": 0.7}), NO),
        ("P1-6", weights({"1": 0.6}), NO),
        ("P1-6", weights({"0": 0.49}), UNSURE),
        ("P1-6", weights({"random": 0.5}), SEEN),
        ("P1-6", weights({}, content="text"), SEEN),
        ("P1-6", weights({}, social="sar", k=20), SEEN),
        ("P1-6", stacked(weights({"1": 0.6}), weights({}, social="sar")), YES),
        ("P1-6", stacked(weights({"1": 0.6}), weights({}, social="sar", k=20)), NO),
        ("P1-6", weights({}, judgments="held-out"), "not testable here"),
        ("P1-6", weights({}, queries=9), "not testable here"),
        ("P1-8", methods(), YES),
        ("P1-8", methods(SR=0.6), NO),
        ("P1-8", methods(SR=0.6) | methods("tuned", omega=0.9), YES),
        ("P1-8", methods(SR=0.6) | methods("tuned", omega=0), NO),
        ("P1-8", methods(SR=0.97, CSF=0.99), SEEN),
        ("P1-8", stacked(methods(SR=0.6), methods(SR=0.05, social="sar")), NO),
        ("P1-8", methods(omega=0.3), "not testable here"),
        ("P1-9", methods(), YES),
        ("P1-9", methods(CR=0.5, noise=0.02), NO),
        ("P1-9", methods() | methods("tuned", AFFRF=0.6), NO),
        ("P1-9", methods(AFFRF=None), SEEN),
        ("P1-9", methods(modalities="visual+aural"), SEEN),
        ("P1-20", methods(content="picture"), YES),
        ("P1-20", methods(CR=0.6), NO),
        ("P1-20", methods(SR=0.6), NO),
        ("P1-20", methods(content="text"), SEEN),
        ("P1-20", methods(metric="AUC", judgments="pairs", CSF=0.8, SR=0.6, CR=0.6), YES),
        ("P1-20", methods(metric="AUC", judgments="pairs"), SEEN),
    ],
)
def test_each_rule_can_pass_and_fail(claim, tables, verdict):
    found = judge(BY_ID[claim], Tables(tables))
    assert found.verdict == verdict, found.details
    assert verdict == "not testable here" or found.low <= found.value <= found.high


def test_the_thesis_gives_the_lead_over_the_better_signal_at_the_papers_weight():
    tables = methods(SR=0.3) | methods("tuned", omega=0.5, CSF=0.9)
    assert judge(BY_ID["P1-20"], Tables(tables)).value == pytest.approx(0.2)


def test_a_reading_that_nobody_rated_does_not_hide_the_other():
    table = stacked(methods(), methods(social="sar"))["paper_methods"]
    table["queries"] *= (table["social"] == "exact") | (table["method"] != "CSF")
    assert judge(BY_ID["P1-8"], Tables({"paper_methods": table})).verdict == YES


def test_a_lead_that_is_clear_but_tiny_is_not_reproduced():
    assert lead(compared({"a": 0.51, "b": 0.5}, "a", noise=0.005), "b").verdict == NO


def test_made_up_data_and_missing_tables_give_no_verdict():
    claim = BY_ID["P1-8"]
    for origin in "synthetic", "mixed":
        found = judge(claim, Tables(methods()), origin)
        assert found.verdict == "not testable here" and "'supported'" in found.details
    assert judge(claim, None).verdict == "not run"
    assert "no users" in judge(claim, Tables({}, skipped="no users")).details
    assert "too few" in judge(claim, Tables({}, {"paper_methods": "too few"})).details
    with pytest.raises(MissingTable, match="reads the table paper_methods"):
        judge(claim, Tables({}))


@pytest.mark.parametrize(
    ("sets", "verdict", "data"),
    [
        ([{}, {"SR": 0.3}, {"content": "text"}], YES, "set 1"),
        ([{}, {"SR": 0.6}], "mixed", "set 1"),
        ([{"SR": 0.6}, {"SR": 0.49}], NO, "set 0"),
        ([{"SR": 0.49}, {"content": "text"}], UNSURE, "set 0"),
        ([{"judgments": "copies"}], "not testable here", ""),
    ],
)
def test_data_sets_join_into_one_row_a_claim(sets, verdict, data):
    rows = pd.concat(
        verdict_rows({"method_comparison": Tables(methods(**one))}, f"set {at}", "real", 100 + at)
        for at, one in enumerate(sets)
    )
    joined = overall(rows).set_index("claim")
    assert list(joined.index) == [claim.id for claim in all_claims()]
    assert joined.loc["P1-8", ["verdict", "data"]].tolist() == [verdict, data]
    numbers = rows[rows["claim"] == "P1-8"].set_index("data")["number"]
    assert joined.loc["P1-8", "number"] == numbers.get(data, "")
