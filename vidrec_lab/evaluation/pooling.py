"""Which pairs a user study asks about (Zhou et al. 5.1), their cost, and what they decide."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.collection import Collection
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.media import preview
from vidrec_lab.evaluation.claims import all_claims
from vidrec_lab.evaluation.complete import content_signal, with_signals
from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.recommenders.engine import run
from vidrec_lab.recommenders.named import method
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.recommenders.sharing import Memory
from vidrec_lab.support.errors import InputError, Unsupported

PAIR = ["query", "video"]
NAMED_METHODS = (*papers.METHODS, "SR-SAR", "CSF-SAR", "CR-DTW", "CR-ERP", "random")
OMEGAS = tuple(tenths / 10 for tenths in range(1, 10))  # at 0 and 1, a fusion is one of its parts
KS = (20, 40, 60, 80)
CUTOFF = 10  # the claims that ratings can decide are decided on the top 10
DECIDING, READING, LONGEST_WATCH = 5, 4, 30  # the kit's guesses at a rater's pace, in seconds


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


def _default_methods() -> dict[str, Recommender]:
    """The named methods, and the other settings of CSF and CSF-SAR that notebooks 03 and 04 try."""
    methods = {name: method(name) for name in NAMED_METHODS}
    for name, omega in product(("CSF", "CSF-SAR"), OMEGAS):
        if omega != papers.OMEGA:
            methods[f"{name} omega {omega:g}"] = method(name, omega=omega)
    return methods | {f"CSF-SAR k {k}": method("CSF-SAR", k=k) for k in KS if k != papers.K}


def by_picture(videos: Collection) -> dict[str, Recommender]:
    """CR and CSF on picture vectors, where notebook 05 tests Zhou et al.'s thesis with those."""
    if videos.mostly("cuboid") or not videos.mostly("picture"):
        return {}
    return {f"{name} picture": method(name, content="picture") for name in ("CR", "CSF")}


def _supported(methods: dict[str, Recommender], memory: Memory) -> dict[str, Recommender]:
    """Those of the methods that can be fitted, with a warning about the others."""
    kept, causes = {}, {}
    for name, settings in methods.items():
        try:
            memory.ranker(settings)
            kept[name] = settings
        except Unsupported as error:
            causes[name] = str(error)
    if said := [name for name in causes if name in NAMED_METHODS] or list(causes):
        warn(f"the study leaves out {', '.join(said)}: {'; '.join(dict.fromkeys(causes.values()))}")
    return kept


def _listed(given: Any) -> list[str]:
    """Names or ids as text, whether one or several were given, and as text or as numbers."""
    return list(map(str, given if pd.api.types.is_list_like(given) else [given]))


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
    complete = videos
    with suppress(Unsupported):
        some = with_signals(videos, content_signal(videos), videos.has("commenters"))
        complete = some if set(queries) <= set(some.ids) else videos  # no source may be lost
    memory = of_all if complete is videos else Memory(complete, fits=64)
    chosen = _supported(_default_methods() | by_picture(complete), memory)
    if set(chosen | added) == {"random"}:
        raise Unsupported(f"{videos.name} supports none of {', '.join(papers.METHODS)}")
    lists = run(chosen, complete, queries or source_videos(complete), top, memory=memory)
    added = _supported({"CSF+": method("CSF+")}, of_all) | added
    if not (added := {name: one for name, one in added.items() if name not in chosen}):
        return lists
    more = run(added, videos, lists.queries, top, memory=of_all)
    table = pd.concat([lists.table, more.table], ignore_index=True)
    settings, notes = pd.concat([lists.settings, more.settings]), lists.notes | more.notes
    names = lists.methods | more.methods
    return replace(more, table=table, methods=names, settings=settings, notes=notes)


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


def _marked(table: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """The lines of a run, with `judged` for whether some answer is about their pair."""
    return table.assign(judged=table.set_index(PAIR).index.isin(answers.set_index(PAIR).index))


def coverage(lists: Run, answers: pd.DataFrame) -> pd.DataFrame:
    """By method, query and cut-off: the videos `listed`, those `judged`, and their `share`."""
    table = _marked(lists.table, answers)
    heads = pd.concat(table[table["rank"] <= n].assign(cutoff=n) for n in depths(lists))
    counts = heads.groupby(["method", "query", "cutoff"], sort=False, as_index=False).agg(
        listed=("judged", "size"), judged=("judged", "sum")
    )
    return counts.assign(share=counts["judged"] / counts["listed"])


def hours(videos: Collection, pairs: pd.DataFrame) -> float:
    """How long one rater may need for these rows of `assignments`.

    They take in each candidate, and each source once for every depth at which it comes up.
    """
    seen = [*pairs["video"], *pairs.drop_duplicates(["query", "depth"])["query"]]
    lengths = videos.videos["duration"].iloc[videos.rows(seen)].fillna(LONGEST_WATCH)
    playable = [video in preview.files(videos, "clip") for video in seen]
    looking = lengths.clip(READING, LONGEST_WATCH).where(playable, READING).sum()
    return float(looking + DECIDING * len(pairs)) / 3600


def in_words(time: float) -> str:
    """A guess at a number of hours, no more exact than it deserves.

    >>> in_words(0.002), in_words(0.51), in_words(3.26)
    ('about a minute', 'about 31 minutes', 'about 3.3 hours')
    """
    if time >= 1.5:
        return f"about {time:.1f} hours"
    return f"about {minutes} minutes" if (minutes := round(60 * time)) > 1 else "about a minute"


def needs(videos: Collection) -> dict[str, list[Recommender]]:
    """The methods whose lists each claim compares, for the claims that ratings can decide."""
    looks = list(by_picture(videos).values()) or [method("CR"), method("CSF")]
    return {
        "P1-5": [method("CR"), method("CR-DTW"), method("CR-ERP")],
        "P1-6": [method("CR"), method("SR"), *(method("CSF", omega=w) for w in OMEGAS)],
        "P1-7": [method("CSF-SAR", k=k) for k in KS],
        "P1-8": [method(name) for name in papers.METHODS],
        "P1-9": [method(name) for name in papers.METHODS],
        "P1-20": [method("SR"), *looks],
    }


def _state(lists: Run, answers: pd.DataFrame, wanted: list[Recommender]) -> tuple[bool, int, str]:
    """Whether these methods can be compared, how many of their pairs are unrated, and why."""
    names = {lists.methods[name]: name for name in lists.table["method"].unique()}
    if missing := sum(repr(one) not in names for one in wanted):
        return False, 0, f"the pool lacks {missing} of its {len(wanted)} method(s)"
    if lists.top < CUTOFF or len(lists.queries) < papers.QUERIES:
        return False, 0, f"it needs the top {CUTOFF} of {papers.QUERIES} sources"
    head = lists.only([names[repr(one)] for one in wanted]).at_length(CUTOFF).table
    unrated = _marked(head, answers).query("not judged").drop_duplicates(PAIR)
    whole = len(lists.queries) - unrated["query"].nunique()
    ready = whole >= papers.QUERIES
    progress = f"{whole:,} source(s) fully rated, {len(unrated):,} pair(s) left"
    return ready, len(unrated), f"{'ready' if ready else 'not yet'}: {progress}"


def decidable(videos: Collection, lists: Run, answers: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim. It is `ready` when its lists are rated for the paper's ten sources."""
    wanted, says = needs(videos), {claim.id: claim.says for claim in all_claims()}
    rows = [(claim, says[claim], *_state(lists, answers, wanted[claim])) for claim in wanted]
    return pd.DataFrame(rows, columns=["claim", "says", "ready", "pairs_left", "state"])
