"""The kinds of judgment that a collection can give, and which of them is the best."""

from collections.abc import Collection as Some
from collections.abc import Iterator, Mapping

from vidrec_lab.algorithms import papers
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments.held_out import split_comments, warn_of_vectors
from vidrec_lab.evaluation.judgments.model import HELD_OUT, ORIGINS, PAIRS, Judgments
from vidrec_lab.support.errors import InputError, Unsupported

# One signal wins these by construction, so they cannot weigh it against the other.
ONE_SIDED = {
    HELD_OUT: "held-out comments favour social methods",
    "copies": "known copies favour content methods",
    "groups": "clips of one source video favour content methods",
}


def judgments_of(videos: Collection, kind: str, seed: int = 0) -> tuple[Collection, Judgments]:
    """The collection that methods may see under one kind of judgment, and those judgments."""
    if kind not in ORIGINS:
        raise InputError(f"unknown judgments {kind!r}; choose from {', '.join(ORIGINS)}")
    if kind == HELD_OUT:
        return videos.memo((HELD_OUT, seed), lambda: split_comments(videos, seed))
    if kind == "categories":
        return videos, Judgments.by_category(videos)
    if kind == "groups":
        return videos, Judgments.by_group(videos)
    return videos, Judgments.stored(videos, kind)


def _are_scattered(rated: Judgments) -> bool:
    """Whether most queries have too few graded videos to fill the shortest list."""
    return bool(rated.means.groupby("query").size().median() < min(papers.CUTOFFS))


def offered(
    videos: Collection, seed: int = 0, barred: Some[str] = ()
) -> Iterator[tuple[Collection, Judgments]]:
    """Each kind of judgment that a collection can give, the best first, made only when reached.

    Ratings count as `pairs` if they are too scattered to judge lists, and else as `ratings`.
    """
    for kind in (kind for kind in ORIGINS if kind not in barred):
        try:
            visible, judged = judgments_of(videos, kind, seed)
        except Unsupported:
            continue
        if kind not in ("ratings", PAIRS) or _are_scattered(judged) == (kind == PAIRS):
            yield visible, judged


def available_kinds(videos: Collection) -> list[str]:
    """The kinds of judgment that a collection can give, the best first."""
    return [judged.kind for _, judged in offered(videos)]


def chosen_judgments(
    videos: Collection, kind: str, seed: int, barred: Some[str]
) -> tuple[Collection, Judgments]:
    """What `Judgments.of` gives, before it is sampled."""
    if isinstance(kind, list | tuple):
        raise InputError(f"name one kind of judgment, not {kind}; a sweep can run several")
    if kind in barred:
        raise Unsupported(f"this experiment cannot use {ORIGINS[kind]} as its judgments")
    views = offered(videos, seed, barred) if kind == "auto" else [judgments_of(videos, kind, seed)]
    found = []
    for view in views:
        found.append(view)
        if len(view[1].queries) >= papers.QUERIES:
            found = [view]
            break
    if not found:
        raise Unsupported(f"{videos.name} has no judgments that this experiment can use")
    if found[0][1].kind == HELD_OUT:
        warn_of_vectors(videos)
    return found[0]


def best_kind(queries: Mapping[str, int], barred: Some[str] = ()) -> str | None:
    """The best kind of judgment that is not `barred`, given the number of queries that each has.

    It is the first in `ORIGINS` that has as many queries as the papers had, or else the first.

    >>> best_kind({"held-out": 900, "categories": 500, "ratings": 3})
    'categories'
    """
    kinds = [kind for kind in ORIGINS if queries.get(kind) and kind not in barred]
    return min(kinds, key=lambda kind: queries[kind] < papers.QUERIES, default=None)


def main_metric(kind: str) -> str:
    """The metric by which methods are tuned and ranked under a kind of judgment."""
    return {HELD_OUT: "hit", PAIRS: "AUC", "copies": "MAP", "groups": "MAP"}.get(kind, "P")
