"""Zhou et al.'s claims about cuboid signatures, and about the measure between them."""

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims.claim import Claim, Finding, NotTestable, Tables
from vidrec_lab.evaluation.claims.reasoning import LEADS, against, deciding, lead, weakest, where
from vidrec_lab.evaluation.judgments import HELD_OUT

# Section 4.1 names global transformations, frame editing and content shift.
CLAIMED_EDITS = ("reencoded", "brightened", "contrast", "logo", "shifted")
MOST = 0.5


def _robust(tables: Tables) -> Finding:
    rows = where(tables["edits"], method="CR")
    rows = rows[rows["queries"] >= papers.QUERIES].drop_duplicates("edit").set_index("edit")
    if "shifted" not in rows.index:
        raise NotTestable(f"under {papers.QUERIES} videos have a shifted copy")
    claimed = rows.index.isin(CLAIMED_EDITS)
    finding = weakest(
        against(row.mean, row.low, row.high, MOST).adding(f"{row.Index}: {row.mean:.0%}.")
        for row in rows[claimed].itertuples()
    )
    if not claimed.all():
        others = ", ".join(f"{edit} {share:.0%}" for edit, share in rows["mean"][~claimed].items())
        finding = finding.adding(f"Edits that this claim does not cover: {others}.")
    untried = ", ".join(edit for edit in CLAIMED_EDITS if edit not in rows.index)
    return finding.adding(f"Not tried: {untried}." if untried else "")


def _kappa_j_is_best(tables: Tables) -> Finding:
    rows = deciding(tables["measures"], barred=[HELD_OUT])
    return weakest(lead(rows, rival) for rival in ("CR-DTW", "CR-ERP")).observed_if(
        rows["judgments"].eq("copies").all(),
        "Known copies stand in for relevance, and the lead depends on how many were reordered.",
    )


CLAIMS = [
    Claim(
        id="P1-4",
        figure="Zhou section 4.1",
        says="Cuboids with EMD withstand global changes, edited frames and shifted content.",
        measure="the share of copies ranked above every unrelated video, for the hardest such edit",
        rule=f"The edits are {', '.join(CLAIMED_EDITS)}, of which the last must be present. The"
        " paper sets no bar, so the kit asks only that most copies are found: supported if each"
        " share's 95% interval is above one half, and not reproduced if one is below.",
        notebook="content_measures",
        evidence="edits",
        decide=_robust,
        form=".0%",
    ),
    Claim(
        id="P1-5",
        figure="Zhou Fig. 7",
        says="kJ recommends better than DTW and ERP.",
        measure="kJ's lead in MAP@10 over the closer of DTW and ERP",
        rule=f"kJ must lead both. {LEADS} Known copies give only an observation.",
        notebook="content_measures",
        evidence="zhou-fig07",
        decide=_kappa_j_is_best,
    ),
]
