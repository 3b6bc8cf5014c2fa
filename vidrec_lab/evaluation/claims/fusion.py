"""Zhou et al.'s claims about fusing content with commenters: Figures 8 and 10, and the thesis."""

from collections.abc import Callable, Sequence

import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims import LEADS, Claim, Finding, NotTestable, Tables, deciding, lead
from vidrec_lab.evaluation.claims.reasoning import SMALLEST_GAIN, above_chance, kindest, weakest
from vidrec_lab.evaluation.complete import VISUAL
from vidrec_lab.evaluation.judgments import ORIGINS

NEAR_THE_PEAK = 0.101
FAR_AHEAD = 0.1  # of the rival's mean
_METRIC = "in MAP@10 (AUC on scattered pairs)"
_EITHER = (
    "The paper's social relevance is read as exact Jaccard and as SAR, and the claim stands if it"
    " holds under either. The number is that of the first reading with the best verdict."
    " Held-out comments, copies and groups favour one signal, and never decide."
)


def _either_reading(
    tables: Sequence[pd.DataFrame],
    decide: Callable[[pd.DataFrame], Finding],
    signals: Sequence[str] = ("cuboid",),
) -> Finding:
    """The kindest outcome over these tables and the readings in them, the paper's own first."""
    found, stand_in = [], ""
    for table in tables:
        rows = deciding(table)
        # A reading whose fusion has no judged lists, as in a study that left it out, says nothing.
        rows = rows[rows["social"].isin(rows.query("method == baseline")["social"])]
        if rows.empty:
            raise NotTestable("the fusion's lists are not judged")
        papers_k = rows["social"].eq("exact") | rows["k"].eq(papers.K)
        as_stated = rows["content"].isin(signals) & papers_k
        if as_stated.any():
            rows = rows[as_stated]
        elif (content := rows["content"].iloc[0]) not in signals:
            stand_in = f"The signal '{content}' stands in for the paper's content signal."
        else:
            stand_in = f"The run did not use the paper's k of {papers.K}."
        for (social, _), some in rows.groupby(["social", "content"], sort=False):
            one, ours = decide(some), some.query("method == baseline").iloc[0]
            about = f"{social} overlap and ω = {ours['omega']:g}, on {ours['queries']:,} queries"
            found.append(one._replace(details=f"With {about} ({one.verdict}): {one.details}"))
    basis = f"Judged by {ORIGINS[ours['judgments']]}, in {ours['metric']}."
    return kindest(found).adding(basis).observed_if(stand_in, stand_in)


def _rises_and_falls(rows: pd.DataFrame) -> Finding:
    curve = rows.dropna(subset="omega").set_index("omega")
    if not {0, papers.OMEGA, 1} <= set(curve.index):
        raise NotTestable(f"the sweep has no judged results at omega 0, {papers.OMEGA} or 1")
    peak = curve["mean"].idxmax()
    parts = [lead(rows, curve.loc[end, "method"]) for end in (0, 1)]
    if 0 < peak < 1 and abs(peak - papers.OMEGA) > NEAR_THE_PEAK:
        behind = lead(rows, curve.loc[peak, "method"])
        if behind.high < 0 and -behind.value >= SMALLEST_GAIN * curve["mean"][papers.OMEGA]:
            parts.append(behind)
    return weakest(parts).adding(f"The curve is highest at {peak:g}.")


def _settings(tables: Tables) -> list[pd.DataFrame]:
    """The comparison at the paper's ω, and the one at a tuned ω if it has enough queries."""
    paper, tuned = tables["paper_methods"], tables.get("tuned")
    if not paper["omega"].eq(papers.OMEGA).any():
        raise NotTestable(f"the run did not use the paper's omega of {papers.OMEGA}")
    enough = tuned is not None and tuned["queries"].max() >= papers.QUERIES
    return [paper, tables["tuned"]] if enough else [paper]


def _beats_social(rows: pd.DataFrame) -> Finding:
    found = lead(rows, "SR").observed_if(rows["omega"].eq(0).any(), "Nothing is fused at ω = 0.")
    # Any content signal would beat an SR that knows nothing, as after a collapsed clustering.
    return found.observed_if(not above_chance(rows, "SR"), "SR is no better than chance.")


def _far_ahead(rows: pd.DataFrame) -> Finding:
    affrf = rows[rows["method"] == "AFFRF"]
    whole = len(affrf) and "text+visual" in affrf["modalities"].iloc[0]
    found = weakest(lead(rows, rival, FAR_AHEAD) for rival in ["CR", *affrf["method"]])
    return found.observed_if(not whole, "AFFRF needs both titles and frames.")


def _beats_each_signal(rows: pd.DataFrame) -> Finding:
    return weakest([lead(rows, "CR"), lead(rows, "SR")])


CLAIMS = [
    Claim(
        id="P1-6",
        figure="Zhou Fig. 8",
        says="Quality rises with the social weight ω to a peak near 0.7, and then falls.",
        measure=f"the lead of ω = 0.7 {_METRIC} over the better end, or over a distant peak",
        rule="ω = 0.7 must lead both 0 and 1, and no weight that is over 0.1 away may clearly lead"
        f" it. {LEADS} {_EITHER}",
        notebook="omega_sweep",
        evidence="zhou-fig08",
        decide=lambda tables: _either_reading([tables["weights"]], _rises_and_falls),
    ),
    Claim(
        id="P1-8",
        figure="Zhou Fig. 10",
        says="Fusing content with commenters (CSF) recommends better than commenters alone (SR).",
        measure=f"CSF's lead over SR {_METRIC}",
        rule=f"CSF must lead SR, at ω = 0.7 or at an ω tuned on other queries. {LEADS} {_EITHER}",
        notebook="method_comparison",
        evidence="zhou-fig10",
        decide=lambda tables: _either_reading(_settings(tables), _beats_social),
    ),
    Claim(
        id="P1-9",
        figure="Zhou Fig. 10",
        says="CSF is far ahead of content alone (CR) and of a multimodal recommender (AFFRF).",
        measure=f"CSF's lead over the better of CR and AFFRF {_METRIC}",
        rule="CSF must lead both by twice the usual bar. Where there are enough queries, ω is tuned"
        " and AFFRF gets its feedback on a quarter of them. AFFRF is the kit's approximation, and"
        f" needs titles and frames. {LEADS} {_EITHER}",
        notebook="method_comparison",
        evidence="zhou-fig10",
        decide=lambda tables: _either_reading(_settings(tables)[-1:], _far_ahead),
    ),
    Claim(
        id="P1-20",
        figure="Zhou's thesis",
        says="What a video looks like, fused with who engaged with it, beats either alone.",
        measure=f"the fusion's lead over the better signal {_METRIC}",
        rule="Eq. 9 must lead each signal, at ω = 0.7 on every query or at an ω tuned on other"
        f" queries. Looks are cuboids, or vectors of pictures or frames. {LEADS} {_EITHER}",
        notebook="method_comparison",
        evidence="zhou-fig10",
        decide=lambda tables: _either_reading(_settings(tables), _beats_each_signal, VISUAL),
    ),
]
