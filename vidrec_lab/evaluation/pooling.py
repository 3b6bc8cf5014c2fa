"""Which pairs a user study asks about (Zhou et al. 5.1), and how much of each list it covers."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.complete import content_signal, with_signals
from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.recommenders.engine import Memory, run
from vidrec_lab.recommenders.named import method
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import DataWarning, InputError, Unsupported

PAIR = ["query", "video"]
NAMED_METHODS = (*papers.METHODS, "SR-SAR", "CSF-SAR", "CR-DTW", "CR-ERP", "random")
OMEGAS = tuple(tenths / 10 for tenths in range(1, 10))  # at 0 and 1, a fusion is one of its parts
KS = (20, 40, 60, 80)


def source_videos(videos: Collection, count: int = papers.QUERIES) -> list[str]:
    """The videos that a crawl marked as sources; else the most popular of each category in turn.

    Popular means most viewed, then most commented on. Larger categories go first.
    """
    table = videos.videos
    if table["source"].any():
        return list(videos.ids[table["source"]])
    table = table.assign(users=np.diff(videos.incidence.indptr))
    table = table.sort_values(["views", "users"], ascending=False, kind="stable")
    groups = table.groupby("category")
    table = table.assign(turn=groups.cumcount(), smallness=-groups["video_id"].transform("size"))
    return list(table.sort_values(["turn", "smallness"], kind="stable")["video_id"][:count])


def swept_methods() -> dict[str, Recommender]:
    """The other settings of CSF and CSF-SAR that notebooks 03 and 04 try."""
    weights = {
        f"{name} omega {omega:g}": method(name, omega=omega)
        for name in ("CSF", "CSF-SAR")
        for omega in OMEGAS
        if omega != papers.OMEGA
    }
    return weights | {f"CSF-SAR k {k}": method("CSF-SAR", k=k) for k in KS if k != papers.K}


def by_picture(videos: Collection) -> dict[str, Recommender]:
    """CR and CSF on picture vectors, where notebook 05 tests Zhou et al.'s thesis with those."""
    if videos.mostly("cuboid") or not videos.mostly("picture"):
        return {}
    return {f"{name} picture": method(name, content="picture") for name in ("CR", "CSF")}


def _as_in_the_notebooks(videos: Collection, sources: Sequence[str]) -> Collection:
    """The videos that have both signals, unless that would leave out one of the `sources`."""
    try:
        complete = with_signals(videos, content_signal(videos), videos.has("commenters"))
    except Unsupported:
        return videos
    return complete if set(sources) <= set(complete.ids) else videos


def _supported(methods: dict[str, Recommender], memory: Memory) -> dict[str, Recommender]:
    """Those of the methods that can be fitted, with one warning for each cause of the others."""
    left_out: dict[str, list[str]] = {}
    for name, settings in methods.items():
        try:
            memory.ranker(settings)
        except Unsupported as error:
            left_out.setdefault(str(error), []).append(name)
    for cause, names in left_out.items():
        said = ", ".join(name for name in names if name in NAMED_METHODS) or ", ".join(names)
        warnings.warn(f"the study leaves out {said}: {cause}", DataWarning, stacklevel=3)
    missing = {name for names in left_out.values() for name in names}
    return {name: settings for name, settings in methods.items() if name not in missing}


def _listed(given: Iterable[object] | str | int) -> list[str]:
    """Names or ids as text, whether one or several were given, and as text or as numbers."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [str(given)]
    return [str(one) for one in given]


def _joined(first: Run, second: Run) -> Run:
    """The lists of two runs for the same queries. The second may have seen more videos."""
    return replace(
        second,
        table=pd.concat([first.table, second.table], ignore_index=True),
        methods=first.methods | second.methods,
        notes=first.notes | second.notes,
        settings=pd.concat([first.settings, second.settings]),
    )


def study_lists(
    videos: Collection,
    methods: Sequence[str] = (),
    sources: Sequence[str | int] = (),
    top: int = max(papers.CUTOFFS),
    *,
    extra: Sequence[str] = (),
) -> Run:
    """The lists that a study pools.

    Args:
        videos: The collection.
        methods: Names, `module:Name` among them. By default, the methods and settings that
            notebooks 02 to 05 compare for Zhou et al.'s figures, and CSF+, as far as the
            collection supports them. As there, the paper's methods then run on the videos that
            have both signals, and CSF+ on all.
        sources: The ids of the source videos; by default `source_videos(videos)`.
        top: The length of each list.
        extra: Names of methods to pool as well. They run on all videos.

    >>> titles = {"video_id": ["1", "2", "3"], "title": ["red fox", "blue whale", "red bird"]}
    >>> videos = Collection.from_tables(videos=pd.DataFrame(titles))
    >>> pool(study_lists(videos, ["CR"], sources=[1])).to_numpy().tolist()
    [['1', '3']]
    """
    queries = _listed(sources)
    videos.rows(queries)  # A wrong id or name should not wait for the fits.
    chosen, added = ({name: method(name) for name in _listed(names)} for names in (methods, extra))
    of_all = Memory(videos, fits=64)
    if chosen:
        return run(chosen | added, videos, queries or source_videos(videos), top, memory=of_all)
    complete = _as_in_the_notebooks(videos, queries)
    memory = of_all if complete is videos else Memory(complete, fits=64)
    named = {name: method(name) for name in NAMED_METHODS}
    chosen = _supported(named | swept_methods() | by_picture(complete), memory)
    if set(chosen | added) == {"random"}:
        raise Unsupported(f"{videos.name} supports none of {', '.join(papers.METHODS)}")
    lists = run(chosen, complete, queries or source_videos(complete), top, memory=memory)
    added = _supported({"CSF+": method("CSF+")}, of_all) | added
    if added := {name: one for name, one in added.items() if name not in chosen}:
        return _joined(lists, run(added, videos, lists.queries, top, memory=of_all))
    return lists


def pool(lists: Run) -> pd.DataFrame:
    """Each listed pair of query and video once, sorted by id to hide its method and rank."""
    pairs = lists.table[PAIR].drop_duplicates()
    if pairs.empty:
        raise InputError("the lists are empty, so there is nothing to rate")
    return pairs.sort_values(PAIR, ignore_index=True)


def depths(lists: Run) -> list[int]:
    """The cut-offs that the lists reach: those of the paper, and their own length."""
    return sorted({cutoff for cutoff in papers.CUTOFFS if cutoff < lists.top} | {lists.top})


def assignments(lists: Run, raters: Sequence[str] = (), overlap: float = 1.0) -> pd.DataFrame:
    """When each pooled pair is asked about, and of whom.

    A pair's `depth` is the shortest cut-off at which some method lists it. Rating by depth settles
    most first: a pair near the top counts at every cut-off, and each finished depth gives every
    method whole lists. An order by method would let tiredness fall on some methods only.

    Args:
        lists: The lists to pool.
        raters: The names among which to split the pairs. Each gets an equal part of every source
            and depth, so that a strict rater weighs on all lists alike.
        overlap: The share of the pairs that every rater gets.

    Returns:
        The columns `query`, `video`, `depth` and `rater`, which is "" for everyone.

    >>> table = pd.DataFrame({"query": "q", "video": list("abcdef"), "rank": range(1, 7)})
    >>> dealt = assignments(Run(table, {}, ["q"], top=10), ["Ann", "Bo"], overlap=1 / 3)
    >>> dealt["depth"].tolist(), dealt["rater"].tolist()
    ([5, 5, 5, 5, 5, 10], ['', 'Ann', 'Bo', '', 'Ann', 'Bo'])
    """
    if not 0 <= overlap <= 1:
        raise InputError(f"overlap is a share from 0 to 1, not {overlap}")
    best = pool(lists).join(lists.table.groupby(PAIR)["rank"].min(), on=PAIR)
    cutoffs = np.array(depths(lists))
    dealt = best[PAIR].assign(depth=cutoffs[np.searchsorted(cutoffs, best["rank"])], rater="")
    dealt = dealt.sort_values(["depth", *PAIR], ignore_index=True)
    if len(raters):
        alone = np.diff(np.ceil(np.round(np.arange(len(dealt) + 1) * overlap, 9))) == 0
        dealt.loc[alone, "rater"] = np.resize(np.array(raters, dtype=object), alone.sum())
    return dealt


def is_rated(pairs: pd.DataFrame, answers: pd.DataFrame) -> Array:
    """For each row of `pairs`, whether some answer has its `query` and `video`."""
    asked, rated = (pd.MultiIndex.from_frame(table[PAIR]) for table in (pairs, answers))
    return np.asarray(asked.isin(rated))


def coverage(lists: Run, answers: pd.DataFrame) -> pd.DataFrame:
    """By method, query and cut-off: the videos `listed`, those `judged`, and their `share`."""
    table = lists.table.assign(judged=is_rated(lists.table, answers))
    heads = pd.concat(table[table["rank"] <= n].assign(cutoff=n) for n in depths(lists))
    counts = heads.groupby(["method", "query", "cutoff"], sort=False, as_index=False).agg(
        listed=("judged", "size"), judged=("judged", "sum")
    )
    return counts.assign(share=counts["judged"] / counts["listed"])
