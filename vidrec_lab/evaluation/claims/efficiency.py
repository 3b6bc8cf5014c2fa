"""Zhou et al.'s claims about query time, the hash function and the index."""

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims.data import SEVERAL_HUNDRED
from vidrec_lab.evaluation.claims.rules import (
    Claim,
    Finding,
    Tables,
    Verdict,
    below,
    leads,
    matching,
    queries_needed,
    where,
)
from vidrec_lab.evaluation.statistics import with_interval

MUCH_FASTER, FASTER, ABOUT_AS_FAST = 1.25, 1.05, 1.25
FEWEST_HOURS = 50  # the smallest size of Figure 12
SCORED_SHARE = 0.1
_TIMES = "the geometric mean over queries of the ratio of times, at the largest size"
_LIKE_THE_PAPER = (
    f" An observation unless {papers.QUERIES} queries were timed on {FEWEST_HOURS} hours or more of"
    f" the collection's own videos, with {SEVERAL_HUNDRED} real users on the average video."
)
_LEADS = (
    "Supported if the ratio is at least the smallest effect and its 95% interval is above 1. Not"
    " reproduced if the whole interval is below the smallest effect."
)


def _ratio(tables: Tables, slower: str, faster: str) -> pd.Series:
    """The ratio of two methods' query times at the largest size."""
    ratios = tables["ratios"]
    return where(ratios, hours=ratios["hours"].max(), ratio=f"{slower} / {faster}").iloc[0]


def _unlike_the_paper(ratio: pd.Series) -> str:
    """Why a timing can only be an observation, if that is so."""
    if ratio["grown"]:
        return "The videos were spliced to this size, and their commenters are made up."
    if ratio["hours"] < FEWEST_HOURS:
        return f"The paper timed {FEWEST_HOURS} hours and more."
    if ratio["users"] < SEVERAL_HUNDRED:
        return f"A video has {ratio['users']:,.0f} users here, and several hundred in the paper."
    return (
        f"Under {papers.QUERIES} queries were timed." if ratio["queries"] < papers.QUERIES else ""
    )


def _timed(ratio: pd.Series, finding: Finding, more: str = "") -> Finding:
    slower, faster = ratio["ratio"].split(" / ")
    times = with_interval(ratio["mean"], ratio["low"], ratio["high"], ".2f")
    measured = (
        f"At {ratio['hours']:g} hours, {slower} takes {times} times as long as {faster}, over"
        f" {ratio['queries']:,} queries. {more}"
    )
    return finding._replace(measured=measured.strip(), replaced=_unlike_the_paper(ratio))


def _is_slower(ratio: pd.Series, effect: float) -> Finding:
    lead, low, high, least = np.log([ratio["mean"], ratio["low"], ratio["high"], effect])
    return leads(lead, low, high, least, ratio["queries"])


def _sub_communities_are_faster(tables: Tables) -> Finding:
    ratio, hashed = _ratio(tables, "CSF", "CSF-SAR"), _ratio(tables, "CSF", "CSF-SAR-H")
    found = _is_slower(ratio, MUCH_FASTER)
    if _is_slower(hashed, MUCH_FASTER).verdict != Verdict.NOT_REPRODUCED:
        found = found._replace(doubt="The list that the kit's CSF-SAR scans may be to blame.")
    return _timed(ratio, found, f"Against CSF-SAR-H it takes {hashed['mean']:.2f} times as long.")


def _hashing_is_faster(tables: Tables) -> Finding:
    ratio = _ratio(tables, "CSF-SAR", "CSF-SAR-H")
    guess = "The paper does not say how CSF-SAR finds a user; here it scans a list."
    return _timed(ratio, _is_slower(ratio, FASTER), guess)


def _social_is_free(tables: Tables) -> Finding:
    ratio = _ratio(tables, "CSF-SAR-H", "CR")
    low, high = ratio["low"], ratio["high"]
    found = Finding(
        below(low, high, ABOUT_AS_FAST),
        "",
        doubt="The kit's EMD needs no solver, so content takes less of a query than in the paper.",
        queries_needed=queries_needed(ratio["queries"], low, high, ABOUT_AS_FAST - ratio["mean"]),
    )
    return _timed(ratio, found)


def _hash_is_uniform(tables: Tables) -> Finding:
    told = " and ".join(
        f"{row.comparisons / row.uniform:.2f} for {row.names}"
        for row in tables["lookups"].itertuples()
    )
    return Finding(
        Verdict.OBSERVATION,
        f"The comparisons in a lookup, over those under a uniform hash, are {told}.",
        replaced="The names are made up, because a collection stores no real ones.",
    )


def _recall_in_words(rows: pd.DataFrame) -> str:
    """One method's recall on one set of videos, at the budget that is nearest to a tenth."""
    budgets = rows[rows["budget"] > 0]
    row = budgets.iloc[np.argmin(abs(budgets["scored_share"] - SCORED_SHARE))]
    videos = "spliced videos with made-up commenters" if row["grown"] else "the collection's videos"
    half = ", which leaves out its social half," if row["method"] == "CR" else ""
    found = with_interval(row["mean"], row["low"], row["high"], ".2f")
    return (
        f"For {row['method']}{half} on {videos}, Figure 6 scores {row['scored_share']:.0%} of the"
        f" videos and has a recall@20 of {found}."
    )


def _figure6_finds_the_best(tables: Tables) -> Finding:
    rows = where(tables["recall"], index="lsb")
    own, grown = (matching(rows, grown=flag, method="CSF-SAR-H") for flag in (False, True))
    shown = [own] if len(own) else [grown, matching(rows, grown=False)]
    return Finding(
        Verdict.OBSERVATION,
        " ".join(_recall_in_words(some) for some in shown if len(some)),
        replaced="The paper gives neither a test for stopping nor a recall, so a budget stands in.",
    )


CLAIMS = [
    Claim(
        id="P1-11a",
        where="Fig. 12a",
        says="CSF-SAR answers much faster than CSF with exact sJ.",
        notebook="efficiency",
        tables=("fig12", "ratios"),
        metric=_TIMES,
        effect=f"{MUCH_FASTER} times as long",
        signals=("cuboids", "commenters"),
        settings={"k": papers.K},
        rule=f"Both start from users' names, and CSF compares every pair of them. {_LEADS}"
        + _LIKE_THE_PAPER,
        decide=_sub_communities_are_faster,
        of_cost=True,
    ),
    Claim(
        id="P1-11b",
        where="Fig. 12a",
        says="With the hash table, CSF-SAR-H answers faster than CSF-SAR.",
        notebook="efficiency",
        tables=("fig12", "ratios"),
        metric=_TIMES,
        effect=f"{FASTER} times as long",
        signals=("cuboids", "commenters"),
        settings={"k": papers.K},
        rule=f"CSF-SAR finds each user by scanning a list. {_LEADS}{_LIKE_THE_PAPER}",
        decide=_hashing_is_faster,
        of_cost=True,
    ),
    Claim(
        id="P1-12",
        where="Fig. 12b",
        says="CSF-SAR-H is about as fast as CR.",
        notebook="efficiency",
        tables=("fig12", "ratios"),
        metric=_TIMES,
        effect=f"{ABOUT_AS_FAST} times as long",
        signals=("cuboids", "commenters"),
        settings={"k": papers.K},
        rule=f"Supported if the ratio's 95% interval is below {ABOUT_AS_FAST}, and not reproduced"
        f" if it is above; that never counts toward 'contradicted'.{_LIKE_THE_PAPER}",
        decide=_social_is_free,
        of_cost=True,
    ),
    Claim(
        id="P1-15",
        where="4.2.3",
        says="Shift-add-xor spreads users' names evenly over the buckets.",
        notebook="efficiency",
        tables=("buckets", "lookups"),
        metric="string comparisons in a lookup, over those under a uniform hash",
        effect="none, as there is no verdict",
        signals=("users' names",),
        rule="Always an observation: a collection keeps pseudonyms, so the names are made up.",
        decide=_hash_is_uniform,
        of_cost=True,
    ),
    Claim(
        id="P1-16",
        where="4.4, Fig. 6",
        says="Figure 6 finds the K best videos without scoring them all.",
        notebook="efficiency",
        tables=("recall",),
        metric=f"recall@20 of CSF-SAR-H, at the budget nearest to {SCORED_SHARE:.0%} of the videos",
        effect="none, as the paper states no recall",
        signals=("cuboids", "commenters"),
        rule="Always an observation: the paper says neither when the search stops nor how many of"
        " the best videos it may miss. A random choice has a recall equal to its share of videos.",
        decide=_figure6_finds_the_best,
        of_cost=True,
    ),
]
