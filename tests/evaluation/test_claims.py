from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import vidrec_lab as vl
from vidrec_lab.evaluation.claims import effectiveness, registration
from vidrec_lab.evaluation.claims.overall import overall
from vidrec_lab.evaluation.claims.rules import MissingTable, Tables, Verdict, leads
from vidrec_lab.evaluation.claims.verdicts import CLAIMS, Evidence, judge

BY_ID = {claim.id: claim for claim in CLAIMS}
OUTCOMES = (Verdict.SUPPORTED, Verdict.NOT_REPRODUCED, Verdict.INCONCLUSIVE)
READINGS = {"exact Jaccard": "", "SAR": "-SAR"}


def compared(means, baseline, noise=0.15, **columns):
    """Methods whose values for 50 queries have exactly these means."""
    rng, tables = np.random.default_rng(0), []
    for method, mean in means.items():
        values = rng.normal(0, noise, 50)
        rows = {"method": method, "query": range(50), "value": mean + values - values.mean()}
        tables += [pd.DataFrame(rows).assign(metric=m, cutoff=10) for m in ("MAP", "P")]
    about = {"judgments": "categories", "content": "cuboid", "videos": 80} | columns
    return vl.compare(pd.concat(tables), baseline).table.assign(**about)


def fusion(means, **columns):
    table = compared(means | {"0.7": 0.5}, "0.7", **columns)
    omega = pd.to_numeric(table["method"], errors="coerce")
    table = table.assign(omega=omega, fusion=table["method"].where(omega.isna(), "weighted"))
    return {"fusion": pd.concat(table.assign(reading=reading) for reading in READINGS)}


def paper(sr=0.2, cr=0.2, sar=0.5, chance=0.05, **columns):
    about = {"omega": 0.7, "tuned": True, "modalities": "text+visual"} | columns
    others = {"CR": cr, "AFFRF": 0.2, "random": chance}
    tables = (
        compared({f"CSF{end}": csf, f"SR{end}": sr} | others, f"CSF{end}", reading=name, **about)
        for (name, end), csf in zip(READINGS.items(), (0.5, sar), strict=True)
    )
    return {"paper_methods": pd.concat(tables)}


def interval(low, high, **columns):
    row = {"mean": (low + high) / 2, "low": low, "high": high, "queries": 50, "videos": 80}
    return pd.DataFrame([row | columns])


def edits(low, high, names=effectiveness.CLAIMED_EDITS):
    return {"edits": pd.concat(interval(low, high, method="CR", edit=name) for name in names)}


def measures(dtw, chance=0.05, other_reading=0.5, **columns):
    means = {"CR": 0.5, "CR-DTW": dtw, "CR-ERP": 0.2, "random": chance}
    table = compared(means, "CR", **columns)
    readings = compared({"other": other_reading}, "other", **columns)
    return {"measures": table, "readings": readings, "reordered": table.query("metric == 'P'")}


def social_only(low, high, chance=0.05):
    share = interval(low, high, method="SR", judgments="categories", content="cuboid")
    return {"social_only": share} | paper(sr=0.5, chance=chance)


def thesis(looks, **columns):
    about = {"omega": 0.7, "tuned": True} | columns
    return {"thesis": compared({"fused": 0.5, "looks": looks, "users": 0.2}, "fused", **about)}


RIVALS = [(0.2,), (0.8,), (0.49,)]
# For each claim: how to make its tables, and what gives each of the outcomes.
CASES = {
    "P1-4": (edits, [(0.85, 1), (0.2, 0.6), (0.6, 0.9)]),
    "P1-5a": (measures, RIVALS),
    "P1-5b": (measures, RIVALS),
    "P1-6": (lambda rival: fusion({"0": rival, "1": 0.2}), RIVALS),
    "P1-8": (paper, RIVALS),
    "P1-9": (lambda rival: paper(cr=rival), [(0.2,), (0.8,), (0.46,)]),
    "P1-17": (lambda rival: fusion({"mean": rival, "max": 0.2}), RIVALS),
    "P1-18": (social_only, [(0.2, 0.4), (0, 0.05), (0, 0.4)]),
    "P1-20": (thesis, RIVALS),
}


def ruling(claim, tables, origin="real", videos=80):
    absent = dict.fromkeys(BY_ID[claim].tables, "left out of this test")
    return judge(BY_ID[claim], Evidence(Tables(tables, absent)), origin, videos)


def test_every_checkable_claim_has_a_rule_and_declares_it():
    numbers = {claim.rstrip("abcd") for claim in BY_ID}
    assert numbers == {f"P1-{n}" for n in [*range(1, 19), 20]} | {f"P2-{n}" for n in range(1, 10)}
    assert len(BY_ID) == len(CLAIMS)
    assert all(claim.tables and claim.metric and claim.effect and claim.signals for claim in CLAIMS)
    assert set(CASES) == {claim.id for claim in effectiveness.CLAIMS}


@pytest.mark.parametrize("claim", CASES)
def test_each_rule_can_give_each_outcome(claim):
    make, inputs = CASES[claim]
    found = [ruling(claim, make(*given)) for given in inputs]
    assert tuple(one.verdict for one in found) == OUTCOMES
    assert {one.grade for one in found} == {"B"} and found[2].queries_needed > 50
    for origin in "synthetic", "mixed":
        assert ruling(claim, make(*inputs[0]), origin).verdict == Verdict.NOT_TESTABLE


@pytest.mark.parametrize("claim", CLAIMS, ids=BY_ID)
def test_a_table_that_is_missing_without_a_reason_fails_loudly(claim):
    with pytest.raises(MissingTable, match=claim.tables[0]):
        judge(claim, Evidence(Tables({"renamed": pd.DataFrame()})), "real")
    assert ruling(claim.id, {}).verdict == Verdict.NOT_TESTABLE
    assert "no media" in judge(claim, Evidence(Tables({}), skipped="no media"), "real").measured
    assert judge(claim, None, "real").verdict == Verdict.NOT_RUN


def test_a_stand_in_or_another_setting_gives_only_an_observation():
    for claim, tables in [
        ("P1-8", paper(content="text")),
        ("P1-6", fusion({"0": 0.2, "1": 0.2}, content="picture")),
        ("P1-8", paper(omega=0.0, tuned=False)),
        ("P1-8", paper(k=5)),
        ("P1-9", paper(modalities="visual")),
        ("P1-20", thesis(0.2, content="sentence")),
    ]:
        assert ruling(claim, tables)[::2][:2] == (Verdict.OBSERVATION, "C")
    assert ruling("P1-20", thesis(0.2, content="picture")).verdict == Verdict.SUPPORTED


def test_grade_a_needs_rated_lists_and_comparable_data():
    for kind, used, grade in (
        ("ratings", 2400, "A"),
        ("ratings", 41, "B"),
        ("categories", 2400, "B"),
    ):
        assert ruling("P1-8", paper(judgments=kind, videos=used), videos=2400).grade == grade


def test_a_shallow_study_or_an_added_method_changes_no_verdict():
    labels = paper()["paper_methods"]
    shallow = paper(sr=0.8, judgments="ratings")["paper_methods"].assign(cutoff=5)
    added = labels.query("method == 'CR'").assign(method="TF-IDF", content="text")
    for more in shallow, added:
        tables = {"paper_methods": pd.concat([labels, more])}
        assert ruling("P1-8", tables) == ruling("P1-8", paper())


def test_an_unrated_random_list_does_not_block_a_verdict():
    tables = measures(0.2)
    tables["measures"].loc[tables["measures"]["method"] == "random", "queries"] = 0
    assert ruling("P1-5a", tables).verdict == Verdict.SUPPORTED


def test_the_papers_csf_gets_the_kinder_of_its_two_readings():
    assert ruling("P1-8", paper(sr=0.6, sar=0.9)).verdict == Verdict.SUPPORTED
    assert ruling("P1-8", paper(sr=0.8)).can_contradict


def test_a_tiny_gap_neither_supports_nor_counts_against_a_claim():
    for gap in 0.0035, -0.0035:
        found = leads(gap, gap - 0.001, gap + 0.001, effect=0.025, queries=9000)
        assert found.verdict == Verdict.NOT_REPRODUCED and found.doubt


def test_a_failure_that_another_reading_lifts_cannot_contradict():
    assert ruling("P1-5a", measures(0.8)).can_contradict
    for claim, tables in [
        ("P1-5a", measures(0.8, other_reading=0.9)),
        ("P1-5a", measures(0.8, chance=0.45)),
        ("P1-6", fusion({"0": 0.2, "0.3": 0.9, "1": 0.2})),
        ("P1-17", fusion({"mean": 0.8, "max": 0.2, "0.4": 0.85})),
        ("P1-8", paper(sr=0.8, tuned=False)),
    ]:
        found = ruling(claim, tables)
        assert found.verdict == Verdict.NOT_REPRODUCED and not found.can_contradict


def test_one_sided_judgments_decide_between_measures_but_not_between_signals():
    for kind in "held-out", "copies", "groups":
        assert ruling("P1-8", paper(judgments=kind)).verdict == Verdict.NOT_TESTABLE
    assert ruling("P1-5a", measures(0.2, judgments="copies")).verdict == Verdict.SUPPORTED


def test_a_pass_that_was_barely_tried_is_inconclusive():
    assert ruling("P1-4", edits(0.85, 1, ["logo"])).verdict == Verdict.INCONCLUSIVE
    assert ruling("P1-18", social_only(0.8, 0.9, chance=0.5)).verdict == Verdict.INCONCLUSIVE
    assert ruling("P1-8", paper(omega=0.0)).verdict == Verdict.INCONCLUSIVE


def test_a_study_that_has_only_begun_does_not_displace_other_labels():
    labels, rated = (
        paper(**how)["paper_methods"] for how in ({}, {"sr": 0.8, "judgments": "ratings"})
    )
    for queries, verdict in (2, Verdict.SUPPORTED), (10, Verdict.NOT_REPRODUCED):
        both = pd.concat([rated.assign(queries=queries), labels])
        assert ruling("P1-8", {"paper_methods": both}).verdict == verdict
    few = {"paper_methods": labels.assign(queries=9)}
    assert ruling("P1-8", few).verdict == Verdict.NOT_TESTABLE


FAILED, WEAK, HELD = ("not reproduced", True), ("not reproduced", False), ("supported", False)


@pytest.mark.parametrize(
    ("runs", "verdict"),
    [
        ([("x", "B", *FAILED)], "not reproduced"),
        ([("x", "A", *FAILED), ("y", "B", *HELD)], "contradicted"),
        ([("x", "B", *FAILED), ("y", "B", *FAILED)], "contradicted"),
        ([("x", "B", *FAILED), ("x", "B", *FAILED)], "not reproduced"),
        ([("x", "B", *FAILED), ("y", "B", *WEAK)], "not reproduced"),
        ([("x", "B", *FAILED), ("y", "B", *FAILED), ("z", "B", *HELD)], "inconclusive"),
        ([("x", "C", "observation", False), ("y", "", "not run", False)], "observation"),
    ],
)
def test_only_a_join_of_independent_runs_contradicts(runs, verdict):
    rows = pd.DataFrame(runs, columns=["family", "grade", "verdict", "can_contradict"])
    assert overall(rows.assign(claim="P1-1", data=rows["family"]))["verdict"].tolist() == [verdict]


def test_a_rule_that_changes_is_marked(monkeypatch):
    claim = BY_ID["P1-4"]
    register = {"commit": "abc1234", "rules": {claim.id: registration.rule_digest(claim)}}
    monkeypatch.setattr(registration, "_register", lambda: register)
    assert registration.registration(claim) == ("abc1234", False)
    assert registration.registration(replace(claim, effect="another"))[1]
    monkeypatch.setattr(effectiveness, "FRAGILE_SHARE", 0.4)
    assert registration.registration(claim)[1]
