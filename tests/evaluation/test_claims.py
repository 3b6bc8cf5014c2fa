import numpy as np
import pandas as pd
import pytest

import vidrec_lab as vl
from vidrec_lab.claims import effectiveness, efficiency
from vidrec_lab.claims.rules import Tables, Verdict, best_judgments
from vidrec_lab.claims.verdicts import CLAIMS, Evidence, judge

BY_ID = {claim.id: claim for claim in CLAIMS}
OUTCOMES = (Verdict.SUPPORTED, Verdict.CONTRADICTED, Verdict.INCONCLUSIVE)


def compared(means, baseline, judgments="categories"):
    """Methods whose per-query values have exactly these means, and much noise."""
    rng, tables = np.random.default_rng(0), []
    for method, mean in means.items():
        noise = rng.normal(0, 0.1, 50)
        rows = pd.DataFrame(
            {"method": method, "query": range(50), "value": mean + noise - noise.mean()}
        )
        tables += [rows.assign(metric=m, cutoff=c) for m in ("AR", "AC", "MAP") for c in (5, 10)]
    return vl.compare(pd.concat(tables), baseline).table.assign(
        judgments=judgments, content="cuboid"
    )


def fusion(means):
    table = compared(means | {"0.7": 0.5}, "0.7")
    omega = pd.to_numeric(table["method"], errors="coerce")
    return {
        "fusion": table.assign(
            omega=omega, fusion=table.pop("method").where(omega.isna(), "weighted")
        )
    }


def interval(low, high, **columns):
    return pd.DataFrame(
        [{"mean": (low + high) / 2, "low": low, "high": high, "queries": 50, **columns}]
    )


def ratios(low, high, hours=200):
    names = ("CSF / CSF-SAR", "CSF-SAR / CSF-SAR-H", "CSF / CSF-SAR-H", "CSF-SAR-H / CR")
    return {
        "ratios": pd.concat(
            interval(low, high, ratio=r, hours=hours, origin="mixed") for r in names
        )
    }


def recall(low, high, origin="real"):
    return {"recall": interval(low, high, index="lsb", origin=origin, emd_share=0.3)}


def edits(low, high, names=effectiveness._CLAIMED_EDITS):
    return {"edits": pd.concat(interval(low, high, method="CR", edit=name) for name in names)}


def far_above(rival):
    used = pd.DataFrame([{"method": "AFFRF", "judgments": "categories", "used": "text alone"}])
    means = {"CSF": 0.5, "CR": rival, "AFFRF": 0.2}
    return {"paper_methods": compared(means, "CSF"), "settings": used}


def social_only(low, high, chance=0.1):
    everyone = compared({"SR": 0.5, "CR": 0.5, "random": chance}, "SR")
    everyone = everyone.replace({"metric": {"AC": "P"}})
    share = interval(low, high, judgments="categories", content="cuboid")
    return {"social_only": share, "all_methods": everyone}


RIVALS = [(0.2,), (0.8,), (0.5,)]
# For each claim: how to make its tables, and what gives supported, contradicted and inconclusive.
CASES = {
    "P1-4": (edits, [(0.85, 1), (0.2, 0.6), (0.6, 0.9)]),
    "P1-5": (
        lambda r: {"measures": compared({"CR": 0.5, "CR-DTW": r, "CR-ERP": 0.2}, "CR")},
        RIVALS,
    ),
    "P1-6": (lambda r: fusion({"0": r, "1": 0.2}), RIVALS),
    "P1-8": (lambda r: {"paper_methods": compared({"CSF": 0.5, "SR": r}, "CSF")}, RIVALS),
    "P1-9": (far_above, [(0.2,), (0.5,), (0.455,)]),
    "P1-11": (ratios, [(2, 3), (0.9, 1.1), (0.9, 2)]),
    "P1-12": (ratios, [(0.9, 1.1), (2, 3), (0.9, 2)]),
    "P1-15": (
        lambda c: {"lookups": pd.DataFrame([{"names": "x", "comparisons": c, "uniform": 1.5}])},
        [(1.5,), (3,), (1.7,)],
    ),
    "P1-16": (recall, [(0.96, 1), (0.3, 0.5), (0.9, 1)]),
    "P1-17": (lambda r: fusion({"mean": r, "max": 0.2}), RIVALS),
    "P1-18": (social_only, [(0.2, 0.4), (0, 0.05), (0, 0.4)]),
}


def verdict(claim, tables, origin="real"):
    return judge(BY_ID[claim], Evidence(Tables(tables)), origin).verdict


def test_every_checkable_claim_has_a_rule():
    assert list(BY_ID) == [f"P1-{n}" for n in range(1, 19)] + [f"P2-{n}" for n in range(1, 10)]
    assert set(CASES) == {claim.id for claim in effectiveness.CLAIMS + efficiency.CLAIMS}


@pytest.mark.parametrize("claim", CASES)
def test_each_rule_can_give_each_outcome(claim):
    make, inputs = CASES[claim]
    assert tuple(verdict(claim, make(*given)) for given in inputs) == OUTCOMES
    assert verdict(claim, {}) == Verdict.NOT_TESTABLE
    assert verdict(claim, make(*inputs[0]), "synthetic") == Verdict.NOT_TESTABLE


def test_the_wrong_kind_of_evidence_decides_nothing():
    held_out = compared({"CSF": 0.5, "SR": 0.2}, "CSF", "held-out")
    assert verdict("P1-8", {"paper_methods": held_out}) == Verdict.NOT_TESTABLE
    assert verdict("P1-16", recall(0.96, 1, "mixed")) == Verdict.NOT_TESTABLE
    assert verdict("P1-11", ratios(2, 3, hours=5)) == Verdict.NOT_TESTABLE


def test_copies_decide_between_content_measures_but_not_between_signals():
    copies = compared({"CSF": 0.5, "SR": 0.2}, "CSF", "copies")
    labels = compared({"CSF": 0.5, "SR": 0.8}, "CSF")
    assert verdict("P1-8", {"paper_methods": copies}) == Verdict.NOT_TESTABLE
    assert verdict("P1-8", {"paper_methods": pd.concat([copies, labels])}) == Verdict.CONTRADICTED
    measures = compared({"CR": 0.5, "CR-DTW": 0.2, "CR-ERP": 0.2}, "CR", "copies")
    assert verdict("P1-5", {"measures": measures}) == Verdict.SUPPORTED


def test_every_verdict_on_text_says_that_it_stands_in():
    table = compared({"CSF": 0.5, "SR": 0.2}, "CSF")
    assert "stands in" not in best_judgments(table)[1]
    assert best_judgments(table.assign(content="text"))[1].endswith("text stands in for cuboids")


def test_a_contradiction_names_the_result_behind_it():
    table = compared({"CSF": 0.5, "SR": 0.5}, "CSF")
    ahead = (table["method"] == "SR") & (table["metric"] == "AC") & (table["cutoff"] == 5)
    table.loc[ahead, ["difference", "p_holm"]] = 0.002, 0.001
    found = BY_ID["P1-8"].decide(Tables(paper_methods=table))
    assert found.verdict == Verdict.CONTRADICTED
    assert "In AC@5, SR leads by 0.0020" in found.measured


def test_a_pass_that_was_barely_tried_is_inconclusive():
    assert verdict("P1-4", edits(0.85, 1, ["logo"])) == Verdict.INCONCLUSIVE
    assert verdict("P1-18", social_only(0.8, 0.9, chance=0.5)) == Verdict.INCONCLUSIVE


def test_a_few_or_unjudged_queries_decide_nothing():
    few = {name: t.assign(queries=9) for name, t in far_above(0.5).items()}
    assert verdict("P1-9", few) == Verdict.NOT_TESTABLE
    table = fusion({"0": 0.2, "1": 0.2})["fusion"]
    table.loc[table["omega"] == 0.7, ["mean", "queries"]] = np.nan, 0
    assert verdict("P1-6", {"fusion": table}) == Verdict.NOT_TESTABLE


def test_a_study_that_has_only_begun_does_not_displace_other_labels():
    begun = compared({"CSF": 0.5, "SR": 0.8}, "CSF", "ratings").assign(queries=2)
    labels = compared({"CSF": 0.5, "SR": 0.2}, "CSF")
    assert verdict("P1-8", {"paper_methods": pd.concat([begun, labels])}) == Verdict.SUPPORTED
    whole = begun.assign(queries=10)
    assert verdict("P1-8", {"paper_methods": pd.concat([whole, labels])}) == Verdict.CONTRADICTED


def test_partly_made_up_data_decides_only_claims_of_cost():
    decided = {
        claim
        for claim, (make, inputs) in CASES.items()
        if verdict(claim, make(*inputs[0]), "mixed") != Verdict.NOT_TESTABLE
    }
    assert decided == {"P1-11", "P1-12", "P1-15"}


def test_the_kits_slow_dictionary_does_not_refute_sub_communities():
    table = ratios(2.0, 3.0)["ratios"]
    table.loc[table["ratio"].eq("CSF / CSF-SAR").to_numpy(), ["low", "high"]] = 0.9, 1.1
    assert verdict("P1-11", {"ratios": table}) == Verdict.INCONCLUSIVE


def test_the_peak_is_the_highest_point_at_every_cutoff():
    table = fusion({"0": 0.2, "0.5": 0.7, "0.6": 0.8, "1": 0.2})["fusion"]
    assert verdict("P1-6", {"fusion": table}) == Verdict.SUPPORTED
    table.loc[(table["omega"] == 0.5) & (table["cutoff"] == 5), "mean"] = 0.9
    assert verdict("P1-6", {"fusion": table}) == Verdict.CONTRADICTED
