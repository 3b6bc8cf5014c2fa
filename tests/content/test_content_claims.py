"""The rules of P1-4 and P1-5, and the tables behind them."""

import numpy as np
import pandas as pd
import pytest
from builders import collection_of, random_series

import vidrec_lab as vl
from vidrec_lab.algorithms.zhou import measures
from vidrec_lab.algorithms.zhou.emd import emd
from vidrec_lab.evaluation.claims import Tables, judge
from vidrec_lab.evaluation.claims.content import CLAIMS
from vidrec_lab.experiments import content_measures, walkthrough

ROBUST, BEST = CLAIMS


@pytest.mark.parametrize(
    ("shares", "verdict"),
    [
        ({"shifted": 0.9, "logo": 1.0, "cropped": 0.1}, "supported"),
        ({"shifted": 0.2, "logo": 1.0}, "not reproduced"),
        ({"shifted": 0.9, "logo": 0.2}, "not reproduced"),
        ({"shifted": 0.5}, "inconclusive"),
        ({"logo": 1.0}, "not testable here"),
    ],
)
def test_robustness_is_judged_on_the_edits_that_the_paper_names(shares, verdict):
    rows = [(edit, at, at < 100 * share) for edit, share in shares.items() for at in range(100)]
    found = pd.DataFrame(rows, columns=["edit", "query", "value"])
    edits = content_measures.shares_by_edit(found.assign(method="CR", judgments="copies"))
    finding = judge(ROBUST, Tables({"edits": edits}))
    assert finding.verdict == verdict
    assert ("cropped 10%" in finding.details) == ("cropped" in shares)


@pytest.mark.parametrize(
    ("means", "kind", "verdict"),
    [
        ((0.4, 0.3, 0.2, 0.1), "categories", "supported"),
        ((0.3, 0.2, 0.4, 0.1), "categories", "not reproduced"),
        ((1.0, 1.0, 1.0, 0.1), "categories", "observation"),
        ((0.1, 0.1, 0.1, 0.1), "categories", "observation"),
        ((0.4, 0.3, 0.2, 0.1), "copies", "observation"),
    ],
)
def test_kj_must_lead_both_rivals_between_chance_and_the_ceiling(means, kind, verdict):
    rng, names = np.random.default_rng(0), ("CR", "CR-DTW", "CR-ERP", "random")
    noise = rng.normal(0, 0.02, 80)
    scores = pd.concat(
        pd.DataFrame({"method": name, "query": range(80), "value": mean + noise * (mean < 1)})
        for name, mean in zip(names, means, strict=True)
    )
    table = vl.compare(scores.assign(metric="MAP", cutoff=10, judgments=kind), "CR").table
    assert judge(BEST, Tables({"measures": table})).verdict == verdict


def test_a_clip_of_the_same_source_is_not_a_wrong_answer():
    videos = collection_of(dict.fromkeys(["q", "kin", "copy", "far"], ""), group=["g", "g", "", ""])
    known = pd.DataFrame({"query": ["q"], "video": "copy", "edit": "logo", "grade": 5})
    copies = vl.Judgments("copies", "", ["q"], known, complete=True)
    listed = {"method": "m", "query": "q", "rank": [1, 2, 3], "video": ["kin", "copy", "far"]}
    lists = vl.Run(pd.DataFrame(listed).assign(score=1.0), {"m": ""}, ["q"], 3)
    assert content_measures.copies_found(lists, copies)["value"].tolist() == [0]
    cleared = content_measures.without_relatives(lists, videos, copies)
    assert content_measures.copies_found(cleared, copies)["value"].tolist() == [1]


def test_the_pairs_that_are_drawn_cost_what_the_measures_give():
    series = random_series([7, 11])
    distances, gaps = emd(*series.videos), [abs(one).mean(axis=1) for one in series.videos]
    chosen = dict(
        list(walkthrough.chosen_pairs(distances, *series.videos).query("chosen").groupby("measure"))
    )
    assert (1 / (1 + chosen["kJ"]["EMD"])).sum() / 11 == pytest.approx(measures.kappa_j(distances))
    assert chosen["DTW"]["EMD"].sum() == pytest.approx(measures.dtw(distances))
    paired = chosen["ERP"]
    skipped = np.delete(gaps[0], paired["row"]).sum() + np.delete(gaps[1], paired["column"]).sum()
    assert paired["EMD"].sum() + skipped == pytest.approx(measures.erp(distances, *gaps))
