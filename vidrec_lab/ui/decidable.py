"""Which of the papers' claims the ratings so far can decide."""

import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation import pooling
from vidrec_lab.evaluation.claims import all_claims
from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.recommenders.named import method
from vidrec_lab.recommenders.runs import Run

CUTOFF = 10  # each of these claims is decided on the top 10
THESIS = "P1-20"  # the one claim that pictures can decide as well as cuboids


def _named(*names: str) -> list[Recommender]:
    return [method(name) for name in names]


def needs(videos: Collection) -> dict[str, list[Recommender]]:
    """The methods whose lists each claim compares, for the claims that ratings can decide."""
    weights = [method("CSF", omega=omega) for omega in pooling.OMEGAS]
    looks = list(pooling.by_picture(videos).values()) or _named("CR", "CSF")
    return {
        "P1-5": _named("CR", "CR-DTW", "CR-ERP"),
        "P1-6": _named("CR", "SR") + weights,
        "P1-7": [method("CSF-SAR", k=k) for k in pooling.KS],
        "P1-8": _named(*papers.METHODS),
        "P1-9": _named(*papers.METHODS),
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
    unrated = head[~pooling.is_rated(head, answers)].drop_duplicates(pooling.PAIR)
    whole = len(lists.queries) - unrated["query"].nunique()
    ready = whole >= papers.QUERIES
    progress = f"{whole:,} source(s) fully rated, {len(unrated):,} pair(s) left"
    return ready, len(unrated), f"{'ready' if ready else 'not yet'}: {progress}"


def decidable(videos: Collection, lists: Run, answers: pd.DataFrame) -> pd.DataFrame:
    """A row per claim that ratings can decide: `claim`, `says`, `ready`, `pairs_left`, `state`.

    A claim is `ready` when all of its lists are rated for as many sources as the paper had.
    `pairs_left` is 0 too where no number of ratings of this pool would do.
    """
    rows, wanted = [], needs(videos)
    for claim in (claim for claim in all_claims() if claim.id in wanted):
        ready, left, state = _state(lists, answers, wanted[claim.id])
        visual = videos.mostly("cuboid") or (claim.id == THESIS and videos.mostly("picture"))
        if (ready or left) and videos.origin != "real":
            state += f"; but {videos.origin} data gives no verdict"
        elif (ready or left) and not visual:
            state += "; but without media for most videos, it may give only an observation"
        rows.append((claim.id, claim.says, ready, left, state))
    return pd.DataFrame(rows, columns=["claim", "says", "ready", "pairs_left", "state"])
