"""Zhou et al.'s claims about content measures and fusion."""

from collections.abc import Sequence

import pandas as pd

from vidrec_lab.claims.rules import (
    ONE_SIDED,
    Claim,
    Finding,
    NotTestable,
    Tables,
    Verdict,
    all_of,
    best_judgments,
    by_interval,
    unless,
    where,
)
from vidrec_lab.evaluation.compare import ALPHA
from vidrec_lab.evaluation.metrics import PAPER_METRICS
from vidrec_lab.evaluation.statistics import with_interval
from vidrec_lab.judgments import HELD_OUT

ROBUST_SHARE, FAR_ABOVE, SOCIAL_ONLY_SHARE = 0.8, 0.1, 0.1
_CLAIMED_EDITS = (
    "reencoded",
    "brightened",
    "contrast",
    "logo",
    "letterboxed",
    "cropped",
    "flipped",
)
_BEATS = (
    "Supported if at one cut-off it is ahead on all of AR, AC and MAP, and it is behind on none at"
    " any cut-off; contradicted if it is behind on one. Paired tests with Holm's correction."
)


def _paper_rows(
    table: pd.DataFrame, barred: Sequence[str] = tuple(ONE_SIDED)
) -> tuple[pd.DataFrame, str]:
    """AR, AC and MAP under the best judgments, and a sentence on what they rest on."""
    rows, words = best_judgments(table, barred)
    return rows[rows["metric"].isin(PAPER_METRICS)], f"Judged by {words}."


def _significant(rows: pd.DataFrame, sign: int) -> pd.Series:
    return (rows["p_holm"] < ALPHA) & (sign * rows["difference"] > 0)


def _baseline_beats(rivals: pd.DataFrame) -> Verdict:
    if _significant(rivals, +1).any():
        return Verdict.CONTRADICTED
    ahead = _significant(rivals, -1).groupby(rivals["cutoff"]).all()
    return Verdict.SUPPORTED if ahead.any() else Verdict.INCONCLUSIVE


def _clearest_lead(rivals: pd.DataFrame, column: str) -> str:
    """The result that contradicts a claim, if one does; it need not be in MAP@10."""
    if (ahead := rivals[_significant(rivals, +1)]).empty:
        return ""
    row = ahead.sort_values("p_holm").iloc[0]
    name = f"omega {row['omega']:g}" if column == "omega" else row[column]
    lead = with_interval(row["difference"], row["difference_low"], row["difference_high"], ".4f")
    return f" In {row['metric']}@{row['cutoff']}, {name} leads by {lead}."


def _map_at_10(rows: pd.DataFrame, names: Sequence[str]) -> str:
    means = (where(rows, method=name, metric="MAP", cutoff=10)["mean"].iloc[0] for name in names)
    return "MAP@10: " + ", ".join(f"{n} {m:.3f}" for n, m in zip(names, means, strict=True)) + "."


def _require(table: pd.DataFrame, methods: Sequence[str]) -> None:
    if missing := [method for method in methods if method not in set(table["method"])]:
        raise NotTestable(f"this collection cannot run {' or '.join(missing)}")


def _beats(
    table: pd.DataFrame,
    winner: str,
    rivals: Sequence[str],
    barred: Sequence[str] = tuple(ONE_SIDED),
) -> Finding:
    _require(table, [winner, *rivals])
    rows, basis = _paper_rows(table, barred)
    theirs = rows[rows["method"].isin(rivals)]
    means = _map_at_10(rows, [winner, *rivals])
    return Finding(_baseline_beats(theirs), f"{means}{_clearest_lead(theirs, 'method')} {basis}")


def _robust(tables: Tables) -> Finding:
    rows = tables["edits"].query("method == 'CR'")
    rows = rows[rows["edit"].isin(_CLAIMED_EDITS)]
    if rows.empty:
        raise NotTestable("none of the known copies has an edit that the claim covers")
    verdict = all_of(by_interval(row.low, row.high, ROBUST_SHARE) for row in rows.itertuples())
    shares = ", ".join(f"{row.edit} {row.mean:.0%} of {row.queries}" for row in rows.itertuples())
    finding = Finding(verdict, f"Copies ranked above every other video: {shares}.")
    untried = [edit for edit in _CLAIMED_EDITS if edit not in set(rows["edit"])]
    return unless(bool(untried), f"Not tried: {', '.join(untried)}.", finding)


def _peak(tables: Tables) -> Finding:
    rows, basis = _paper_rows(tables["fusion"].query("fusion == 'weighted'"))
    ends = rows[rows["omega"].isin([0, 1])]
    if not {0, 0.7, 1} <= set(rows["omega"]):
        raise NotTestable("the sweep has no judged results at omega 0, 0.7 or 1")
    # Beating 0.7 is not enough: the peak may still lie between the two, and near 0.7.
    peaks = rows.sort_values("mean").drop_duplicates(["metric", "cutoff"], keep="last")
    distant = peaks[(peaks["omega"] - 0.7).abs() > 0.101]
    if _significant(distant, +1).any():
        verdict = Verdict.CONTRADICTED
    else:
        rises_and_falls = distant.empty and _significant(ends, -1).all()
        verdict = Verdict.SUPPORTED if rises_and_falls else Verdict.INCONCLUSIVE
    curve = where(rows, metric="MAP", cutoff=10).set_index("omega")["mean"]
    shape = f"MAP@10 is {curve[0]:.3f} at omega 0, {curve[0.7]:.3f} at 0.7 and {curve[1]:.3f} at 1"
    peak = f"highest at {curve.idxmax():g} ({curve.max():.3f})"
    return Finding(verdict, f"{shape}; {peak}.{_clearest_lead(distant, 'omega')} {basis}")


def _weighted_wins(tables: Tables) -> Finding:
    table = tables["fusion"].query("omega == 0.7 or fusion != 'weighted'")
    return _beats(table.rename(columns={"fusion": "method"}), "weighted", ["mean", "max"])


def _far_above(tables: Tables) -> Finding:
    _require(tables["paper_methods"], ["CSF", "CR", "AFFRF"])
    rows, basis = _paper_rows(tables["paper_methods"].query("cutoff == 10"))
    verdict = all_of(
        by_interval(-row.difference_high, -row.difference_low, FAR_ABOVE * row.mean)
        for row in rows[rows["method"].isin(["CR", "AFFRF"])].itertuples()
    )
    used = where(tables["settings"], method="AFFRF", judgments=rows["judgments"].iloc[0])["used"]
    rival = f"AFFRF is an approximation, with {used.iloc[0]}."
    return Finding(verdict, f"{_map_at_10(rows, ['CSF', 'CR', 'AFFRF'])} {basis} {rival}")


def _social_only(tables: Tables) -> Finding:
    _require(tables["all_methods"], ["SR", "CR"])
    rows, words = best_judgments(tables["social_only"])
    row = rows.iloc[0]
    if row["content"] != "cuboid":
        raise NotTestable("visual matching needs media for most videos")
    share = f"{row['mean']:.0%} of SR's relevant results are ranked low by CR."
    verdict = by_interval(row["low"], row["high"], SOCIAL_ONLY_SHARE)
    precision = where(tables["all_methods"], judgments=row["judgments"], metric="P", cutoff=10)
    social, chance = (where(precision, method=name).iloc[0] for name in ("SR", "random"))
    # CR ranks most of a random list low too.
    lucky = not social["low"] > chance["high"]
    finding = Finding(verdict, f"{share} Judged by {words}.")
    return unless(lucky, "SR is not clearly better than a random list.", finding)


CLAIMS = [
    Claim(
        "P1-4",
        "4.1",
        "Cuboids with EMD withstand global changes, edited frames and shifted content.",
        "content_measures",
        f"For each of {', '.join(_CLAIMED_EDITS)}: the share of copies that CR ranks above every"
        f" other video. Supported if each 95% interval is above {ROBUST_SHARE:.0%}; contradicted if"
        " one is below.",
        _robust,
    ),
    Claim(
        "P1-5",
        "Fig. 7",
        "kJ recommends better than ERP and DTW.",
        "content_measures",
        f"kJ against both. {_BEATS}",
        lambda tables: _beats(tables["measures"], "CR", ["CR-DTW", "CR-ERP"], [HELD_OUT]),
    ),
    Claim(
        "P1-6",
        "Fig. 8",
        "Quality rises with omega to a peak at or near 0.7, then falls.",
        "omega_sweep",
        "On AR, AC and MAP at every cut-off. Supported if each is highest within 0.1 of 0.7, and"
        " 0.7 beats both 0 and 1 on all; contradicted if one is highest further off, and beats 0.7"
        " there. Paired tests with Holm's correction.",
        _peak,
    ),
    Claim(
        "P1-8",
        "Fig. 10",
        "CSF recommends better than SR.",
        "method_comparison",
        f"CSF against SR. {_BEATS}",
        lambda tables: _beats(tables["paper_methods"], "CSF", ["SR"]),
    ),
    Claim(
        "P1-9",
        "Fig. 10",
        "CSF is far ahead of CR and AFFRF.",
        "method_comparison",
        f"'Far' is read as {FAR_ABOVE:.0%}. Supported if CSF's lead over both, on AR, AC and MAP at"
        " 10, has a 95% interval above that; contradicted if one interval is below.",
        _far_above,
    ),
    Claim(
        "P1-17",
        "4.3",
        "The weighted sum, at the paper's omega, fuses better than the mean or the maximum.",
        "omega_sweep",
        f"Omega 0.7 against both. {_BEATS}",
        _weighted_wins,
    ),
    Claim(
        "P1-18",
        "5.3.4",
        "Shared users find relevant clips that do not match visually.",
        "method_comparison",
        "The share of SR's relevant top-10 results that CR ranks low: past a tenth of the videos,"
        " past ten, and past as many as are relevant. Supported if"
        f" its 95% interval is above {SOCIAL_ONLY_SHARE:.0%} and SR's P@10 is clearly above a"
        " random list's; contradicted if below. How many uploads are copies is not measured.",
        _social_only,
    ),
]
