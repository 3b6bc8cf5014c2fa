"""Zhou et al.'s claims about query time, the hash function and the index."""

import pandas as pd

from vidrec_lab.claims.rules import (
    Claim,
    Finding,
    NotTestable,
    Tables,
    Verdict,
    all_of,
    below,
    by_interval,
    where,
)
from vidrec_lab.evaluation.statistics import with_interval

WELL_BELOW, ABOUT_AS_FAST, RECALL, UNIFORM, LUMPY = 1.25, 1.25, 0.95, 1.05, 1.25
PAPER_HOURS = 50


def _ratio(tables: Tables, slower: str, faster: str) -> pd.Series:
    """The ratio of two methods' query times at the largest size."""
    ratios = tables["ratios"]
    if (hours := ratios["hours"].max()) < PAPER_HOURS:
        raise NotTestable(f"the largest size is {hours:g} hours, below the paper's {PAPER_HOURS}")
    return where(ratios, hours=hours, ratio=f"{slower} / {faster}").iloc[0]


def _told(*ratios: pd.Series) -> str:
    told = "; ".join(
        f"{r['ratio']} {with_interval(r['mean'], r['low'], r['high'], '.2f')}" for r in ratios
    )
    grown = (
        ", grown from this collection with made-up commenters"
        if ratios[0]["origin"] == "mixed"
        else ""
    )
    return f"Ratio of query times at {ratios[0]['hours']:g} hours{grown}: {told}."


def _order(tables: Tables) -> Finding:
    hashing, sar = _ratio(tables, "CSF-SAR", "CSF-SAR-H"), _ratio(tables, "CSF", "CSF-SAR")
    hashed = _ratio(tables, "CSF", "CSF-SAR-H")
    gain, best_gain = (by_interval(r["low"], r["high"], WELL_BELOW) for r in (sar, hashed))
    if gain == Verdict.CONTRADICTED and best_gain != Verdict.CONTRADICTED:
        gain = Verdict.INCONCLUSIVE  # the kit's slow dictionary is to blame, not sub-communities
    verdict = all_of([by_interval(hashing["low"], hashing["high"], 1), gain])
    return Finding(verdict, _told(hashing, sar, hashed))


def _social_is_free(tables: Tables) -> Finding:
    ratio = _ratio(tables, "CSF-SAR-H", "CR")
    return Finding(below(ratio["low"], ratio["high"], ABOUT_AS_FAST), _told(ratio))


def _uniform(tables: Tables) -> Finding:
    rows = tables["lookups"]
    excess = rows["comparisons"] / rows["uniform"]
    worst = excess.max()
    verdict = Verdict.SUPPORTED if worst <= UNIFORM else Verdict.INCONCLUSIVE
    told = ", ".join(f"{e:.2f} for {names}" for names, e in zip(rows["names"], excess, strict=True))
    measured = f"Comparisons per lookup of made-up names, over those of a uniform hash: {told}."
    return Finding(Verdict.CONTRADICTED if worst > LUMPY else verdict, measured)


def _finds_the_best(tables: Tables) -> Finding:
    rows = tables["recall"].query("index == 'lsb' and origin != 'mixed' and emd_share <= 0.5")
    if rows.empty:
        raise NotTestable("the collection is too small for an index to save half the EMDs")
    best = rows.loc[rows["mean"].idxmax()]
    measured = (
        f"With {best['emd_share']:.0%} of a scan's EMDs, Figure 6 finds {best['mean']:.0%} of the"
        f" exact top 20 ({best['low']:.0%} to {best['high']:.0%}), on the collection's own videos."
    )
    return Finding(by_interval(best["low"], best["high"], RECALL), measured)


CLAIMS = [
    Claim(
        "P1-11",
        "Fig. 12a",
        "CSF-SAR-H answers faster than CSF-SAR, which is much faster than CSF.",
        "efficiency",
        "At the largest size, with nested loops for CSF. The paper does not say how CSF-SAR finds a"
        " user; here it scans a list. Supported if the 95% intervals put CSF-SAR / CSF-SAR-H above"
        f" 1 and CSF / CSF-SAR above {WELL_BELOW}. Contradicted if the first is below, or if the"
        " second is and CSF / CSF-SAR-H is too, so that no faster lookup would help.",
        _order,
        of_cost=True,
    ),
    Claim(
        "P1-12",
        "Fig. 12b",
        "CSF-SAR-H is about as fast as CR.",
        "efficiency",
        f"At the largest size. Supported if the 95% interval of CSF-SAR-H / CR is below"
        f" {ABOUT_AS_FAST}; contradicted if above.",
        _social_is_free,
        of_cost=True,
    ),
    Claim(
        "P1-15",
        "4.2.3",
        "Shift-add-xor spreads names evenly, so a lookup costs a few comparisons.",
        "efficiency",
        f"For random-looking and for numbered names. Supported if lookups take at most {UNIFORM}"
        f" times the comparisons of a uniform hash; contradicted if above {LUMPY} times.",
        _uniform,
        of_cost=True,
    ),
    Claim(
        "P1-16",
        "4.4",
        "Figure 6 finds the K best videos with fewer EMD evaluations.",
        "efficiency",
        "At the best budget that saves half the EMDs, never on a grown collection. Supported if the"
        f" 95% interval of recall@20 is above {RECALL}; contradicted if below.",
        _finds_the_best,
    ),
]
