"""What counts as a good recommendation: the kinds of judgment, and which of them is the best."""

from collections.abc import Collection as Some
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from vidrec_lab.algorithms import papers
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments.held_out import hold_out, split_comments, warn_of_vectors
from vidrec_lab.evaluation.judgments.model import HELD_OUT, ORIGINS, PAIRS, Judgments
from vidrec_lab.support.errors import InputError, Unsupported

__all__ = ["HELD_OUT", "ONE_SIDED", "ORIGINS", "PAIRS", "Judgments", "hold_out", "main_metric"]
_SHORTEST = min(papers.CUTOFFS)
# One signal wins these by construction, so they cannot weigh it against the other.
ONE_SIDED = {
    HELD_OUT: "held-out comments favour social methods",
    "copies": "known copies favour content methods",
    "groups": "clips of one source video favour content methods",
}


def _made(videos: Collection, kind: str, seed: int) -> tuple[Collection, Judgments]:
    if kind == HELD_OUT:
        return videos.memo((HELD_OUT, seed), lambda: split_comments(videos, seed))
    make = {"categories": Judgments.by_category, "groups": Judgments.by_group}.get(kind)
    return videos, make(videos) if make else Judgments.stored(videos, kind)


def offered(
    videos: Collection, seed: int = 0, barred: Some[str] = ()
) -> Iterator[tuple[Collection, Judgments]]:
    """Each kind of judgment that a collection can give, the best first, made only when reached.

    Ratings count as `pairs` where most queries have too few to fill the shortest list.
    """
    for kind in (kind for kind in ORIGINS if kind not in barred):
        with suppress(Unsupported):
            visible, judged = _made(videos, kind, seed)
            scattered = judged.table.groupby("query")["video"].nunique().median() < _SHORTEST
            if kind not in ("ratings", PAIRS) or scattered == (kind == PAIRS):
                yield visible, judged


def chosen(
    videos: Collection, kind: str, seed: int, barred: Some[str]
) -> tuple[Collection, Judgments]:
    """What `Judgments.of` gives, before it is sampled."""
    if kind not in (known := ["auto", *ORIGINS]):
        raise InputError(f"judgments must be one of {', '.join(known)}, not {kind!r}")
    if kind in barred:
        raise Unsupported(f"this experiment cannot use {ORIGINS[kind]} as its judgments")
    enough = (one for one in offered(videos, seed, barred) if len(one[1].queries) >= papers.QUERIES)
    best = chain(enough, offered(videos, seed, barred))
    if (found := next(best, None) if kind == "auto" else _made(videos, kind, seed)) is None:
        raise Unsupported(f"{videos.name} has no judgments that this experiment can use")
    if found[1].kind == HELD_OUT:
        warn_of_vectors(videos)
    return found


def main_metric(kind: str) -> str:
    """The metric by which methods are tuned and ranked under a kind of judgment."""
    return {HELD_OUT: "hit", PAIRS: "AUC", "copies": "MAP", "groups": "MAP"}.get(kind, "P")
