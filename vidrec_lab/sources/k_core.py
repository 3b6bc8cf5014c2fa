"""Filter a draft to its k-core, as studies of recommenders usually do."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection, store
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.collection.intake.people import is_nobody
from vidrec_lab.sources.assemble import create
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import user_path


def import_core(
    read: Callable[[Path], Draft],
    path: str | Path,
    to: str | Path,
    *,
    crawled: str | None = None,
    overwrite: bool = False,
    core: int | None = None,
) -> Collection:
    """Make a collection in `to` of what `read` finds at `path`: all of it, or its `core`."""
    store.check_destination(user_path(to), overwrite)
    return create(k_core(read(user_path(path)), core), to, crawled=crawled, overwrite=overwrite)


def k_core(draft: Draft, k: int | None) -> Draft:
    """The largest part in which each user commented on k videos, and each video has k commenters.

    Example:
        >>> rows = pd.DataFrame({"video_id": list("aabbc"), "user_id": list("xyxyx")})
        >>> k_core(Draft(comments=rows), 2).comments["video_id"].tolist()
        ['a', 'a', 'b', 'b']
    """
    if k is None:
        return draft
    video, ids = pd.factorize(draft.comments["video_id"])
    user, names = pd.factorize(draft.comments["user_id"].astype(str).fillna(""))
    pairs = pd.DataFrame({"video": video, "user": user})[~is_nobody(names)[user]]
    left, right = pairs.drop_duplicates().to_numpy().T
    while not (kept := (np.bincount(left)[left] >= k) & (np.bincount(right)[right] >= k)).all():
        left, right = left[kept], right[kept]
    if not len(left):
        raise InputError(f"the comments have no {k}-core; choose a smaller --core")
    comments = draft.comments[np.isin(user, right)]
    return only(replace(draft, comments=comments), ids[np.unique(left)])


def only(draft: Draft, videos: Iterable[str]) -> Draft:
    """A draft of these videos alone. The others go, with all that belongs to them."""
    ids = pd.Index(videos)

    def of_these(sets: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        return {name: one[kept] for name, one in sets.items() if any(kept := one.index.isin(ids))}

    return replace(
        draft,
        videos=draft.videos[draft.videos["video_id"].isin(ids)],
        comments=draft.comments[draft.comments["video_id"].isin(ids)],
        links=draft.links[draft.links["source"].isin(ids)],
        judged=draft.judged[draft.judged["query"].isin(ids) & draft.judged["video"].isin(ids)],
        vectors=of_these(draft.vectors),
        series=of_these(draft.series),
        media={id_: path for id_, path in draft.media.items() if id_ in ids},
    )
