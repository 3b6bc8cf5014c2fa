"""What the effectiveness experiments share."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.errors import Unsupported
from vidrec_lab.evaluation.metrics import METRICS, evaluate
from vidrec_lab.judgments import HELD_OUT, PAPER_QUERIES, Judgments, available_kinds, judgments_of
from vidrec_lab.recommenders.base import Recommender, run


def judged_views(
    videos: Collection, kinds: str | Sequence[str] = (), queries: int = 0, seed: int = 0
) -> Iterator[tuple[Collection, Judgments]]:
    """For each kind of judgment, what methods may see and a seeded sample of the queries.

    By default, every kind that the collection has; but a generator's truth stands in for the
    categories and copies that it was made from.
    """
    wanted = [kinds] if isinstance(kinds, str) else list(kinds)
    if not wanted:
        wanted = available_kinds(videos)
        if "truth" in wanted:
            wanted = [kind for kind in wanted if kind not in ("categories", "copies")]
    if not wanted:
        raise Unsupported(f"{videos.name} has no judgments")
    for kind in wanted:
        visible, judged = judgments_of(videos, kind, seed)
        yield visible, judged.sample(queries, seed)


def score(
    methods: Mapping[str, Recommender],
    visible: Collection,
    judged: Judgments,
    cutoffs: Sequence[int] = (5, 10, 20),
    metrics: Sequence[str] = METRICS,
) -> pd.DataFrame:
    """Run and evaluate, with the kind of `judgments` as a column."""
    lists = run(methods, visible, judged.queries, top=max(cutoffs))
    return evaluate(lists, judged, cutoffs, metrics).assign(judgments=judged.kind)


def labelled_view(videos: Collection, kind: str = "", queries: int = 0, seed: int = 0) -> Judgments:
    """The judgments of a kind, by default the best, but never held-out comments."""
    kinds = [one for one in ([kind] if kind else available_kinds(videos)) if one != HELD_OUT]
    if not kinds:
        raise Unsupported("this experiment needs judgments other than held-out comments")
    found = [judgments_of(videos, one)[1] for one in kinds]
    enough = (judged for judged in found if len(judged.queries) >= PAPER_QUERIES)
    return next(enough, found[0]).sample(queries, seed)
