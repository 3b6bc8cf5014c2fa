"""`run`: the one place where methods are fitted and their lists are made."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import (
    Lists,
    Ranker,
    Recommender,
    as_table,
    batches,
    checked_scores,
    notes_of,
    top_lists,
)
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.recommenders.settings import settings_of
from vidrec_lab.recommenders.sharing import Memory, sharing_groups
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.parallel import progress

__all__ = ["Memory", "run"]


def _candidates(pairs: pd.DataFrame, videos: Collection, queries: Ints) -> dict[int, Ints]:
    """For each query's row, the rows of the videos that it is paired with."""
    rows = pd.DataFrame({side: videos.rows(pairs[side]) for side in ("query", "video")})
    paired = {query: np.unique(group) for query, group in rows.groupby("query")["video"]}
    return {query: paired.get(query, np.empty(0, np.int64)) for query in queries.tolist()}


def _ranked_pairs(
    ranker: Ranker, queries: Ints, candidates: dict[int, Ints], depth: int, videos: int
) -> Lists:
    rows, best = np.full((len(queries), depth), -1), np.zeros((len(queries), depth))
    for line, scores in enumerate(checked_scores(ranker, queries, videos)):
        paired = candidates[queries[line]]
        paired = paired[np.argsort(-scores[paired], kind="stable")]
        rows[line, : len(paired)], best[line, : len(paired)] = paired, scores[paired]
    return rows, best


def _spare(ranker: Ranker, queries: Ints, listed: Ints, group: Ints) -> Lists:
    """For each listed video of the query's own `group`, the next best video from outside it."""
    top, own = listed.shape[1], group[queries, None]
    rows, best = np.full(listed.shape, -1), np.zeros(listed.shape)
    wanted = ((listed >= 0) & (group[listed] == own)).sum(axis=1)
    if len(lines := np.flatnonzero(wanted)):
        depth = min(top + np.bincount(group)[own[lines]].max(), len(group))
        deeper = top_lists(ranker, queries[lines], depth, len(group))
        for line, found, scores in zip(lines, *deeper, strict=True):
            fresh = (found >= 0) & (group[found] != own[line]) & ~np.isin(found, listed[line])
            kept = np.flatnonzero(fresh)[: wanted[line]]
            rows[line, : len(kept)], best[line, : len(kept)] = found[kept], scores[kept]
    return rows, best


def _groups(videos: Collection) -> Ints | None:
    """A number for each video's group, where categories are judged outside groups."""
    named = videos.videos["group"]
    if not (videos.has("category") and named[named != ""].duplicated().any()):
        return None
    return np.where(named == "", np.arange(len(named)), len(named) + pd.factorize(named)[0])


def run(
    methods: Mapping[str, Recommender],
    videos: Collection,
    queries: Sequence[str],
    top: int = 20,
    *,
    pairs: pd.DataFrame | None = None,
    memory: Memory | None = None,
) -> Run:
    """Fit each method, and list its best videos for each query.

    A part that several methods share, such as the content signal in a sweep over omega, is fitted
    and scored once.

    Args:
        methods: Each method under the name that the results will give it.
        videos: The collection. The methods see it without its categories and judgments.
        queries: The ids of the clicked videos.
        top: The length of each list.
        pairs: A table with the columns `query` and `video`. If it is given, each query's list
            holds exactly its paired videos, whatever they score, and `top` plays no part.
        memory: Keeps fits and scores for the next call.

    >>> import vidrec_lab as vl
    >>> from vidrec_lab.collection.schema import conform
    >>> titles = {"video_id": ["a", "b", "c"], "title": ["red fox", "blue whale", "red bird"]}
    >>> videos = Collection("three", "synthetic", conform("videos", pd.DataFrame(titles)))
    >>> run({"CR": vl.Content()}, videos, queries=["a"]).table.round(2)
      method query  rank video  score
    0     CR     a     1     c   0.37
    """
    if top < 1:
        raise InputError(f"top must be 1 or more, not {top}")
    asked = [queries] if isinstance(queries, str) else list(dict.fromkeys(queries))
    if not asked or not methods:
        raise InputError("a run needs at least one method and one query")
    if memory is not None and not memory.holds(videos):
        raise InputError("this memory holds the fits of another collection")
    rows, size = videos.rows(asked), len(videos)
    candidates = None if pairs is None else _candidates(pairs, videos, rows)
    if candidates is not None:
        top = max(1, *map(len, candidates.values()))

    def lists_of(ranker: Ranker, batch: Ints) -> Lists:
        if candidates is None:
            return top_lists(ranker, batch, min(top, size), size)
        return _ranked_pairs(ranker, batch, candidates, top, size)

    tables: dict[str, list[pd.DataFrame]] = {name: [] for name in methods}
    group, spare = _groups(videos) if pairs is None and memory is None else None, []
    settings = {name: settings_of(method) for name, method in methods.items()}
    notes: dict[str, tuple[str, ...]] = dict.fromkeys(methods, ())
    for names, fits in [(list(methods), memory)] if memory else sharing_groups(methods, videos):
        rankers = {name: fits.ranker(methods[name]) for name in names}
        label = names[0] if len(names) == 1 else f"{len(names)} methods"
        for batch in progress(list(batches(rows, size)), label=label):
            for name, ranker in rankers.items():
                lists = lists_of(ranker, batch)
                tables[name].append(as_table(name, videos, batch, lists))
                if group is not None:
                    more = as_table(name, videos, batch, _spare(ranker, batch, lists[0], group))
                    spare.append(more.assign(rank=more["rank"] + lists[0].shape[1]))
        notes |= {name: notes_of(ranker) for name, ranker in rankers.items()}
        for name in names:
            settings[name] |= getattr(rankers[name], "settings", {})
        del rankers, ranker  # a fit can take gigabytes, so let it go before the next is made
    return Run(
        table=pd.concat([part for parts in tables.values() for part in parts], ignore_index=True),
        methods={name: repr(method) for name, method in methods.items()},
        queries=asked,
        top=top,
        data=videos.label,
        fingerprint=videos.blind.fingerprint,
        notes=notes,
        settings=pd.DataFrame(list(settings.values()), pd.Index(list(methods), name="method")),
        videos=videos.blind,
        spare=pd.concat(spare, ignore_index=True) if spare else None,
        of_pairs=pairs is not None,
    )
