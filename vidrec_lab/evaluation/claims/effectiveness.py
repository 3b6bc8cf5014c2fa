"""Zhou et al.'s claims about content measures and fusion."""

from collections.abc import Callable, Sequence

import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims.rules import (
    EFFECT,
    LEADS,
    Basis,
    Claim,
    Finding,
    NotTestable,
    Tables,
    Verdict,
    all_of,
    baseline_leads,
    basis,
    by_interval,
    every_part,
    matching,
    queries_needed,
    unless,
    where,
)
from vidrec_lab.evaluation.judgments import HELD_OUT, ONE_SIDED, PAIRS

ROBUST_SHARE, FRAGILE_SHARE, FAR_AHEAD, SOCIAL_ONLY_SHARE = 0.8, 0.5, 0.1, 0.1
NEAR_THE_PEAK = 0.101
CLAIMED_EDITS = ("reencoded", "brightened", "contrast", "logo", "letterboxed", "cropped", "flipped")
_PAPER_METHODS = (*papers.METHODS, "SR-SAR", "CSF-SAR")
_ORDERED = ("CR-DTW", "CR-ERP")
_METRIC = "MAP@10, or AUC on scattered pairs"
_SIGNALS = ("cuboid signatures", "commenters")
_READINGS = (
    "The paper's CSF is read in two ways: with exact Jaccard, and with SAR. The claim is supported"
    " if it holds under either, and not reproduced only if it fails under both."
)


def _row(rows: pd.DataFrame, name: str) -> pd.Series:
    found = matching(rows, method=name)
    if found.empty:
        raise NotTestable(f"this collection gives no judged results for {name}")
    return found.iloc[0]


def _ahead_of(rows: pd.DataFrame, rivals: Sequence[str], **effect: float) -> Finding:
    """Whether the baseline of a comparison leads each rival."""
    theirs = [_row(rows, name) for name in rivals]
    ours = _row(rows, theirs[0]["baseline"])
    parts = [baseline_leads(row, **effect) for row in theirs]
    against = ", and ".join(
        f"{row['method']} {row['mean']:.3f}, a lead of {part.measured}"
        for row, part in zip(theirs, parts, strict=True)
    )
    return every_part(parts, f"{ours['method']} has {ours['mean']:.3f}, against {against}.")


def _either_reading(found: Basis, decide: Callable[[pd.DataFrame], Finding]) -> Finding:
    """Apply a rule under each reading of the paper's CSF, and take the kinder outcome."""
    each = {name: decide(rows) for name, rows in found.deciding.groupby("reading", sort=False)}
    kindest = (Verdict.SUPPORTED, Verdict.INCONCLUSIVE, Verdict.NOT_REPRODUCED)
    chosen = min(each.values(), key=lambda one: (kindest.index(one.verdict), not one.doubt))
    figures = " ".join(f"With {name} ({one.verdict}): {one.measured}" for name, one in each.items())
    doubt = chosen.doubt or ("Only one reading could be run." if len(each) < 2 else "")
    replaced = max(one.replaced for one in each.values())
    measured = f"{found.metric}. {figures}"
    return found.grade(chosen._replace(measured=measured, doubt=doubt, replaced=replaced))


def _robust(tables: Tables) -> Finding:
    rows = where(tables["edits"], method="CR")
    rows = rows[rows["edit"].isin(CLAIMED_EDITS) & (rows["queries"] >= papers.QUERIES)]
    if rows.empty:
        raise NotTestable(f"under {papers.QUERIES} copies have an edit that the claim covers")
    verdict = all_of(by_interval(row.low, row.high, ROBUST_SHARE) for row in rows.itertuples())
    shares = ", ".join(f"{row.edit} {row.mean:.0%} of {row.queries}" for row in rows.itertuples())
    worst = rows.iloc[rows["mean"].argmin()]
    gap = worst["mean"] - ROBUST_SHARE
    finding = Finding(
        verdict,
        f"Copies ranked above every other of {worst['videos']:,} videos: {shares}.",
        doubt=""
        if worst["high"] < FRAGILE_SHARE
        else "The paper sets no bar, and a lower one passes.",
        queries_needed=queries_needed(worst["queries"], worst["low"], worst["high"], gap),
    )
    untried = [edit for edit in CLAIMED_EDITS if edit not in set(rows["edit"])]
    return unless(bool(untried), f"Not tried: {', '.join(untried)}.", finding)


def _kj_is_best(tables: Tables) -> Finding:
    found = basis(tables["measures"], barred=[HELD_OUT])
    finding = _ahead_of(found.deciding, _ORDERED)
    best_rival = max(_row(found.deciding, name)["mean"] for name in _ORDERED)
    readings = Basis(matching(tables["readings"], judgments=found.kind), found.kind).deciding
    others = [
        _ahead_of(Basis(rows, str(kind)).deciding, _ORDERED)
        for kind, rows in tables["measures"].query("queries > 1").groupby("judgments")
        if rows["queries"].max() >= papers.QUERIES
    ]
    chance = matching(found.deciding, method="random")["mean"].max()
    if pd.isna(chance):
        doubt = "No random list was rated to compare with."
    elif best_rival < 2 * chance and found.kind != PAIRS:
        doubt = "No measure is far above a random list here, so this judge hardly separates them."
    elif readings["mean"].max() >= best_rival:
        doubt = "Under another reading of Eq. 4, kJ is not behind."
    elif any(other.verdict != Verdict.NOT_REPRODUCED for other in others):
        doubt = "Another kind of judgment on this data does not agree."
    else:
        doubt = ""
    measured = f"{found.metric}: {finding.measured}"
    measured += "" if pd.isna(chance) else f" A random list has {chance:.3f}."
    return found.grade(finding._replace(measured=measured, doubt=finding.doubt or doubt))


def _order_is_the_cause(tables: Tables) -> Finding:
    found = basis(tables["reordered"], barred=[])
    finding = _ahead_of(found.rows, _ORDERED)
    measured = f"The share of reordered copies found: {finding.measured}"
    return found.grade(finding._replace(measured=measured))


def _rises_and_falls(rows: pd.DataFrame) -> Finding:
    curve = matching(rows, fusion="weighted").set_index("omega")
    if not {0, papers.OMEGA, 1} <= set(curve.index):
        raise NotTestable(f"the sweep has no judged results at omega 0, {papers.OMEGA} or 1")
    means, peak = curve["mean"], curve["mean"].idxmax()
    shape = ", ".join(f"{means[omega]:.3f} at omega {omega:g}" for omega in (0, papers.OMEGA, 1))
    ends = [baseline_leads(curve.loc[omega]) for omega in (0, 1)]
    finding = every_part(ends, f"{shape}, and highest at {peak:g} ({means[peak]:.3f}).")
    at_peak = baseline_leads(curve.loc[peak])
    if abs(peak - papers.OMEGA) > NEAR_THE_PEAK and at_peak.verdict == Verdict.NOT_REPRODUCED:
        finding = finding if at_peak.doubt else finding._replace(verdict=Verdict.NOT_REPRODUCED)
    if 0 < peak < 1:
        doubt = (
            "The curve does peak between its ends, and where depends on the scale of the scores."
        )
        return finding._replace(doubt=doubt)
    return finding


def _weighted_wins(rows: pd.DataFrame) -> Finding:
    finding = _ahead_of(rows, ["mean", "max"])
    rivals, weighted = (rows[(rows["fusion"] == "weighted") == kind] for kind in (False, True))
    if weighted["mean"].max() >= rivals["mean"].max():
        return finding._replace(doubt=finding.doubt or "At its best omega it is not behind.")
    return finding


def _fusion_leads(rows: pd.DataFrame, rivals: Sequence[str], **effect: float) -> Finding:
    """Whether the fusion, which is the baseline, leads each rival, and at what omega."""
    fused = _row(rows, rows["baseline"].iloc[0])
    finding = _ahead_of(rows, rivals, **effect)
    how = "tuned" if fused["tuned"] else "not tuned"
    finding = finding._replace(measured=f"{finding.measured} Omega is {fused['omega']:g}, {how}.")
    if not fused["tuned"]:
        replaced = f"Omega was neither tuned nor the paper's {papers.OMEGA}."
        finding = finding._replace(
            doubt=finding.doubt or "The paper tunes omega, and this run could not.",
            replaced=replaced * bool(fused["omega"] != papers.OMEGA),
        )
    return unless(fused["omega"] in (0, 1), "At that weight nothing is fused.", finding)


def _paper_rows(tables: Tables) -> Basis:
    if not tables["paper_methods"]["baseline"].str.startswith("CSF").any():
        raise NotTestable("CSF needs both content and commenters")
    return basis(tables["paper_methods"][tables["paper_methods"]["method"].isin(_PAPER_METHODS)])


def _beats_social(tables: Tables) -> Finding:
    def decide(rows: pd.DataFrame) -> Finding:
        return _fusion_leads(rows, ["SR-SAR" if rows["baseline"].iloc[0] == "CSF-SAR" else "SR"])

    return _either_reading(_paper_rows(tables), decide)


def _far_ahead(tables: Tables) -> Finding:
    found = _paper_rows(tables)
    rivals = ["CR", "AFFRF"] if "AFFRF" in set(found.rows["method"]) else ["CR"]
    finding = _either_reading(found, lambda rows: _fusion_leads(rows, rivals, share=FAR_AHEAD))
    of_cr = _either_reading(found, lambda rows: _fusion_leads(rows, ["CR"], share=FAR_AHEAD))
    modalities = set(matching(found.rows, method="AFFRF").get("modalities", ()))
    if not any({"text", "visual"} <= set(str(used).split("+")) for used in modalities):
        finding = finding._replace(replaced=finding.replaced or "AFFRF lacks text or frames here.")
    if of_cr.verdict != Verdict.NOT_REPRODUCED or of_cr.doubt:
        doubt = "It fails only against AFFRF, which the kit approximates."
        return finding._replace(doubt=of_cr.doubt if of_cr.verdict == finding.verdict else doubt)
    return finding


def _social_only(tables: Tables) -> Finding:
    found = basis(matching(tables["social_only"], method="SR"))
    row = found.rows.iloc[0]
    precision = where(tables["paper_methods"], judgments=found.kind, metric="P", cutoff=10)
    chance = _row(precision, "random")["high"]
    lucky = not _row(precision, "SR")["low"] > chance
    why = (
        "No random list was rated." if pd.isna(chance) else "SR is not clearly above a random list."
    )
    finding = Finding(
        by_interval(row["low"], row["high"], SOCIAL_ONLY_SHARE),
        f"{row['mean']:.0%} of SR's relevant results are ranked low by CR.",
        doubt="The paper says only that there are some." if row["low"] > 0 else "",
        queries_needed=queries_needed(
            row["queries"], row["low"], row["high"], row["mean"] - SOCIAL_ONLY_SHARE
        ),
    )
    # CR ranks most of a random list low too.
    if finding.verdict == Verdict.SUPPORTED:
        finding = unless(lucky, why, finding._replace(queries_needed=0))
    return found.grade(finding)


def _thesis(tables: Tables) -> Finding:
    found = basis(tables["thesis"][tables["thesis"]["method"].isin(["looks", "users", "fused"])])
    finding = _fusion_leads(found.deciding, ["looks", "users"])
    signal = _row(found.deciding, "looks")["content"]
    measured = f"{found.metric}, with the signal '{signal}' as looks: {finding.measured}"
    doubt = finding.doubt or "The paper's own cuboids might do better." * (signal != "cuboid")
    return found.grade(
        finding._replace(measured=measured, doubt=doubt), needs=("cuboid", "picture")
    )


_NOT_ONE_SIDED = f"These judgments never decide it: {', '.join(ONE_SIDED)}."
CLAIMS = [
    Claim(
        id="P1-4",
        where="4.1",
        says="Cuboids with EMD withstand global changes, edited frames and shifted content.",
        notebook="content_measures",
        tables=("edits",),
        metric="the share of copies that CR ranks above every other video, for the worst edit",
        effect=f"a share of {ROBUST_SHARE:.0%}, which is the kit's bar and not the paper's",
        signals=("cuboid signatures",),
        rule=f"The edits are {', '.join(CLAIMED_EDITS)}. Supported if each share's 95% interval is"
        f" above {ROBUST_SHARE:.0%}, and not reproduced if one is below. That counts toward"
        f" 'contradicted' only if it is below {FRAGILE_SHARE:.0%} too.",
        decide=_robust,
    ),
    Claim(
        id="P1-5a",
        where="Fig. 7",
        says="kJ recommends better than ERP and DTW.",
        notebook="content_measures",
        tables=("fig7", "measures", "readings"),
        metric=_METRIC,
        effect=EFFECT,
        signals=("cuboid signatures",),
        rule=f"kJ against each. {LEADS} It also needs the better rival to have twice a random"
        " list's mean, and every reading of Eq. 4 and kind of judgment to agree.",
        decide=_kj_is_best,
    ),
    Claim(
        id="P1-5b",
        where="5.3.1",
        says="ERP and DTW miss videos whose segments were reordered, and kJ finds them.",
        notebook="content_measures",
        tables=("reordered",),
        metric="the share of reordered copies that rank above every other video",
        effect=EFFECT,
        signals=("cuboid signatures",),
        rule=f"kJ against each, on copies whose two parts changed places. {LEADS}",
        decide=_order_is_the_cause,
    ),
    Claim(
        id="P1-6",
        where="Fig. 8",
        says="Quality rises with the social weight omega to a peak at or near 0.7, and then falls.",
        notebook="omega_sweep",
        tables=("omega", "fusion"),
        metric=_METRIC,
        effect=EFFECT,
        signals=_SIGNALS,
        settings={"omega": papers.OMEGA, "k": papers.K},
        rule=f"Omega 0.7 against 0 and against 1. {LEADS} It is also not reproduced if the peak is"
        " over 0.1 away, and leads 0.7 by the smallest effect. A peak anywhere between the ends"
        f" never counts toward 'contradicted'. {_READINGS}",
        decide=lambda tables: _either_reading(basis(tables["fusion"]), _rises_and_falls),
    ),
    Claim(
        id="P1-8",
        where="Fig. 10",
        says="Fusing content with commenters (CSF) recommends better than commenters alone (SR).",
        notebook="method_comparison",
        tables=("fig10", "paper_methods"),
        metric=_METRIC,
        effect=EFFECT,
        signals=_SIGNALS,
        settings={"k": papers.K},
        rule=f"CSF, with omega tuned on other queries or else 0.7, against SR. {LEADS} {_READINGS}",
        decide=_beats_social,
    ),
    Claim(
        id="P1-9",
        where="Fig. 10",
        says="CSF is far ahead of content alone (CR) and of a multimodal recommender (AFFRF).",
        notebook="method_comparison",
        tables=("fig10", "paper_methods"),
        metric=_METRIC,
        effect=f"twice {EFFECT}",
        signals=(*_SIGNALS, "text"),
        settings={"k": papers.K},
        rule=f"CSF, with omega tuned on other queries or else 0.7, against each. {LEADS} AFFRF is"
        f" approximated, so it alone never counts toward 'contradicted'. {_READINGS}",
        decide=_far_ahead,
    ),
    Claim(
        id="P1-17",
        where="4.3",
        says="The weighted sum fuses better than the mean or the maximum.",
        notebook="omega_sweep",
        tables=("rules", "fusion"),
        metric=_METRIC,
        effect=EFFECT,
        signals=_SIGNALS,
        settings={"omega": papers.OMEGA, "k": papers.K},
        rule=f"Omega 0.7 against each. {LEADS} It also needs every other omega to be behind."
        f" {_READINGS}",
        decide=lambda tables: _either_reading(basis(tables["fusion"]), _weighted_wins),
    ),
    Claim(
        id="P1-18",
        where="5.3.4",
        says="Shared users find relevant clips that do not match visually.",
        notebook="method_comparison",
        tables=("social_only", "paper_methods"),
        metric="the share of SR's relevant top 10 that CR ranks low",
        effect=f"a share of {SOCIAL_ONLY_SHARE:.0%}",
        signals=_SIGNALS,
        rule="Low is past a tenth of the videos, past ten, and past as many as are relevant."
        " Supported if the 95% interval is above the smallest effect, and SR's P@10 is clearly"
        " above a random list's. Not reproduced if the interval is below.",
        decide=_social_only,
    ),
    Claim(
        id="P1-20",
        where="abstract, 1",
        says="What a video looks like, fused with who engaged with it, beats either alone.",
        notebook="method_comparison",
        tables=("thesis",),
        metric=_METRIC,
        effect=EFFECT,
        signals=("cuboid signatures or picture vectors", "commenters"),
        rule=f"Eq. 9, with omega tuned on other queries or else 0.7, against each signal. {LEADS}"
        f" With picture vectors it never counts toward 'contradicted'. {_NOT_ONE_SIDED}",
        decide=_thesis,
    ),
]
