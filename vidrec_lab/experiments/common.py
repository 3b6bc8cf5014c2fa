"""Which judgments an experiment on quality uses."""

from collections.abc import Collection as Some
from collections.abc import Sequence

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments import PAIRS, Judgments, available_kinds, judgments_of
from vidrec_lab.support.errors import Unsupported

View = tuple[Collection, Judgments]


def judged_views(
    videos: Collection,
    judgments: str | Sequence[str] = (),
    queries: int = 0,
    seed: int = 0,
    *,
    barred: Some[str] = (PAIRS,),
) -> list[View]:
    """For each kind of judgment, what methods may see, and a seeded sample of the queries.

    By default these are all the kinds that the collection has, but a generator's truth stands in
    for the categories and copies that it was made from. Kinds that are `barred` are left out. Bar
    nothing only if you pass `pairs=judged.pairs` to `run`, as scattered pairs need.
    """
    wanted = [judgments] if isinstance(judgments, str) else list(judgments)
    if not (wanted := [kind for kind in wanted if kind]):
        wanted = available_kinds(videos)
        if "truth" in wanted:
            wanted = [kind for kind in wanted if kind not in ("categories", "copies")]
    views = [judgments_of(videos, kind, seed) for kind in wanted if kind not in barred]
    if not views:
        raise Unsupported(f"{videos.name} has no judgments that this experiment can use")
    return [(visible, judged.sample(queries, seed)) for visible, judged in views]
