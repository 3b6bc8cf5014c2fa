"""`run`: the one place where methods are fitted and their lists are made."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders import base
from vidrec_lab.recommenders.base import Lists, Ranker, Recommender, batches, notes_of, top_lists
from vidrec_lab.recommenders.runs import Queries, Run
from vidrec_lab.recommenders.sharing import Memory, sharing_groups
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.parallel import progress


def _ranked_pairs(ranker: Ranker, queries: Ints, paired: sparse.csr_array) -> Lists:
    """The videos that each query is `paired` with, best first, whatever they score."""
    rows = np.full((len(queries), np.diff(paired.indptr).max()), -1)
    scores = base.checked_scores(ranker, queries, paired.shape[1])
    for line, own in enumerate(paired[queries].tolil().rows):
        rows[line, : len(own)] = np.take(own, np.argsort(-scores[line, own], kind="stable"))
    return rows, np.take_along_axis(scores, rows, axis=1)


def _outside_group(ranker: Ranker, queries: Ints, top: int, group: Ints) -> Lists:
    """Each query's best videos that are not in its own group."""
    depth = min(top + np.bincount(group).max() - 1, len(group))
    rows, scores = top_lists(ranker, queries, depth, len(group))
    rows = np.where(group[rows] == group[queries, None], -1, rows)
    first = np.argsort(rows < 0, axis=1, kind="stable")[:, :top]
    return np.take_along_axis(rows, first, axis=1), np.take_along_axis(scores, first, axis=1)


def _as_table(
    videos: Collection, queries: Ints, lists: Lists, display_order: Floats | None
) -> pd.DataFrame:
    rows, scores = lists
    line, place = np.nonzero(rows >= 0)
    video, score, more = rows[line, place], scores[line, place], {}
    if display_order is not None:
        shown = np.lexsort((video, -display_order[video], line))
        video, score, more = video[shown], display_order[video[shown]], {"chosen": place[shown] + 1}
    columns = {"query": videos.ids[queries[line]], "rank": place + 1, "video": videos.ids[video]}
    return pd.DataFrame(columns | {"score": score} | more)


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
        queries: The ids of the clicked videos. `judged.queries` also tells what those judgments
            need: under categories a list leaves out the query's own group, and under scattered
            pairs it holds the rated videos.
        top: The length of each list.
        pairs: A table with the columns `query` and `video`. If it is given, each query's list
            holds exactly its paired videos, whatever they score, and `top` plays no part.
        memory: Keeps fits and scores for the next call.

    >>> import vidrec_lab as vl
    >>> titles = {"video_id": ["a", "b", "c"], "title": ["red fox", "blue whale", "red bird"]}
    >>> videos = vl.Collection.from_tables(pd.DataFrame(titles))
    >>> run({"CR": vl.Content()}, videos, queries=["a"]).table.round(2)
      method query  rank video  score
    0     CR     a     1     c   0.37
    """
    if top < 1:
        raise InputError(f"top must be 1 or more, not {top}")
    asked = Queries.distinct(queries)
    if not asked or not methods:
        raise InputError("a run needs at least one method and one query")
    if memory is not None and not memory.holds(videos):
        raise InputError("this memory holds the fits of another collection")
    rows, size = videos.rows(asked), len(videos)
    pairs = asked.pairs if pairs is None else pairs
    if asked.groups is not None:
        group = pd.factorize(asked.groups.reindex(videos.ids))[0]
        group = np.where(group < 0, np.arange(size), size + group)  # without one, a video is alone
    if pairs is not None:
        cells = videos.rows(pairs["query"]), videos.rows(pairs["video"])
        paired = sparse.csr_array((np.ones(len(pairs)), cells), (size, size))
        top = max(1, int(np.diff(paired.indptr)[rows].max()))

    def table_of(ranker: Ranker, batch: Ints) -> pd.DataFrame:
        if pairs is not None:
            return _as_table(videos, batch, _ranked_pairs(ranker, batch, paired), None)
        if asked.groups is not None:
            lists = _outside_group(ranker, batch, top, group)
        else:
            lists = top_lists(ranker, batch, min(top, size), size)
        return _as_table(videos, batch, lists, getattr(ranker, "display_order", None))

    tables: dict[str, list[pd.DataFrame]] = {name: [] for name in methods}
    settings = {name: base.settings_of(method) for name, method in methods.items()}
    notes: dict[str, tuple[str, ...]] = dict.fromkeys(methods, ())
    for names, fits in [(list(methods), memory)] if memory else sharing_groups(methods, videos):
        rankers = {name: fits.ranker(methods[name]) for name in names}
        label = names[0] if len(names) == 1 else f"{len(names)} methods"
        for batch in progress(list(batches(rows, size)), label=label):
            for name, ranker in rankers.items():
                tables[name].append(table_of(ranker, batch))
        for name, ranker in rankers.items():
            notes[name] = notes_of(ranker)
            settings[name] |= getattr(ranker, "settings", {})
        del rankers, ranker  # a fit can take gigabytes, so let it go before the next is made
    table = pd.concat({name: pd.concat(parts) for name, parts in tables.items()}, names=["method"])
    return Run(
        table=table.reset_index("method").reset_index(drop=True),
        methods={name: repr(method) for name, method in methods.items()},
        queries=asked,
        top=top,
        data=videos.label,
        fingerprint=videos.blind.fingerprint,
        notes=notes,
        settings=pd.DataFrame(list(settings.values()), pd.Index(list(methods), name="method")),
        videos=videos.blind,
        of_pairs=pairs is not None,
    )
