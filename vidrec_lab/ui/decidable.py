"""Which of the papers' claims the ratings so far can decide."""

import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation import pooling
from vidrec_lab.evaluation.claims.verdicts import CLAIMS
from vidrec_lab.evaluation.scoring import LEAST_RATED
from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.recommenders.named import method
from vidrec_lab.recommenders.runs import Run

CUTOFF = 10  # each of these claims is decided on the top 10
THESIS = "P1-20"  # the one claim that pictures can decide as well as cuboids


def _named(*names: str) -> list[Recommender]:
    return [method(name) for name in names]


def needs(videos: Collection) -> dict[str, list[Recommender]]:
    """The methods whose lists each claim compares, for the claims that ratings can decide."""
    fusions = ("CSF", "CSF-SAR")
    weights = [method(name, omega=omega) for name in fusions for omega in pooling.OMEGAS]
    rules = [method(name, fusion=rule) for name in fusions for rule in pooling.OTHER_FUSIONS]
    looks = list(pooling.by_picture(videos).values()) or _named("CR", "CSF")
    return {
        "P1-5a": _named("CR", "CR-DTW", "CR-ERP"),
        "P1-6": _named("CR", "SR", "SR-SAR") + weights,
        "P1-7a": [method("CSF-SAR", k=k) for k in (20, 60)],
        "P1-7b": [method("CSF-SAR", k=k) for k in (20, 60, 80)],
        "P1-8": _named(*fusions, "SR", "SR-SAR"),
        "P1-9": _named(*fusions, "CR", "AFFRF"),
        "P1-17": _named(*fusions) + rules,
        "P1-18": _named("SR", "random"),
        THESIS: _named("SR") + looks,
    }


def _state(lists: Run, answers: pd.DataFrame, wanted: list[Recommender]) -> tuple[bool, int, str]:
    """Whether these methods can be compared, how many of their pairs are unrated, and why."""
    names = {settings: name for name, settings in lists.methods.items()}
    if missing := sum(repr(one) not in names for one in wanted):
        return False, 0, f"the pool lacks {missing} of its {len(wanted)} method(s)"
    if lists.top < CUTOFF:
        return False, 0, f"it needs the top {CUTOFF}, and the pool has the top {lists.top}"
    if len(lists.queries) < papers.QUERIES:
        return False, 0, f"it needs {papers.QUERIES} sources, and the pool has {len(lists.queries)}"
    own = lists.only([names[repr(one)] for one in wanted])
    head = own.table[own.table["rank"] <= CUTOFF]
    if silent := [name for name in own.methods if name not in set(head["method"])]:
        return False, 0, f"{silent[0]} lists nothing for these sources"
    head = head.assign(rated=pooling.is_rated(head, answers))
    left = len(head[~head["rated"]].drop_duplicates(pooling.PAIR))
    if not left:
        return True, 0, "ready: all of its pairs are rated"
    share = head.groupby("method")["rated"].mean().min()
    sources = head.groupby(["method", "query"])["rated"].any().groupby("method").sum()
    listing = head.groupby("method")["query"].nunique().clip(upper=papers.QUERIES)
    if share >= LEAST_RATED and (sources >= listing).all():
        return True, left, f"ready, on at least {share:.0%} of its lists; {left:,} pair(s) left"
    return False, left, f"not yet: {left:,} pair(s) left"


def decidable(videos: Collection, lists: Run, answers: pd.DataFrame) -> pd.DataFrame:
    """A row per claim that ratings can decide: `claim`, `says`, `ready`, `pairs_left`, `state`.

    A claim is `ready` when its notebook would find enough ratings to give every method in it a
    mean. `pairs_left` is 0 too where no number of ratings of this pool would do.
    """
    rows, wanted = [], needs(videos)
    for claim in (claim for claim in CLAIMS if claim.id in wanted):
        ready, left, state = _state(lists, answers, wanted[claim.id])
        visual = videos.mostly("cuboid") or (claim.id == THESIS and videos.mostly("picture"))
        if (ready or left) and videos.origin != "real":
            state += f"; but {videos.origin} data gives no verdict"
        elif (ready or left) and not visual:
            state += "; but without media for most videos, it may give only an observation"
        rows.append((claim.id, claim.says, ready, left, state))
    return pd.DataFrame(rows, columns=["claim", "says", "ready", "pairs_left", "state"])
