"""Grades for pairs of a query and a video."""

import zlib
from collections.abc import Collection as Some
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.metrics import BEST, GOOD, WORST
from vidrec_lab.collection import Collection, ratings
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation.judgments.labels import Labels, places
from vidrec_lab.recommenders.runs import Queries
from vidrec_lab.sources import trec
from vidrec_lab.support.errors import InputError, Unsupported

HELD_OUT, PAIRS = "held-out", "pairs"
# Each kind of judgment in words, the best first.
ORIGINS = {
    "ratings": "raters' grades",
    PAIRS: "raters' grades of scattered pairs",
    "truth": "the generator's hidden truth (synthetic)",
    "categories": "same category",
    "copies": "known copies",
    "groups": "same source video",
    HELD_OUT: "held-out comments",
}
_SIDES = ["query", "video"]
MAX_QRELS = 20_000_000
FEWEST_TO_SPLIT = 40


def _chances(weights: pd.Series, size: int) -> pd.Series:
    """Chances that sum to `size`: 1 for the heaviest, and in proportion to weight for the rest."""
    heaviest = np.sort(weights.to_numpy())[::-1]
    scales = (size - np.arange(size)) / np.cumsum(heaviest[::-1])[::-1][:size]
    return (weights * scales.max()).clip(upper=1)


@dataclass(frozen=True, eq=False, repr=False)
class Judgments:
    """Grades from 1 to 5 for pairs of a query and a video. Yes and no are 5 and 1.

    A pair without a grade is unjudged, unless the judgments are `complete`: then it has grade 1.
    Make them with `of`, or with `by_category`, `by_group`, `stored`, `from_trec` or
    `vl.hold_out`. Pass their `queries` to `vl.run` as they are: they carry what it must know.

    >>> table = pd.DataFrame({"video_id": ["a", "b", "c"], "category": ["x", "x|y", "z"]})
    >>> videos = Collection.from_tables(table)
    >>> Judgments.by_category(videos).grades(["a", "a"], ["b", "c"])
    array([5., 1.])
    """

    kind: str
    origin: str  # in words, for a caption
    queries: list[str]
    table: pd.DataFrame  # query, video, grade, rater, edit; for held-out comments, `weight` too
    complete: bool = False
    labels: Labels | None = None  # in place of a row per pair
    valid_for: str = ""  # the fingerprint of the only data that a run may have seen
    trec_eval: bool = False  # whether relevance and MAP are as trec_eval defines them
    role: Literal["", "tuning", "reporting"] = ""  # set by `split`
    chances: pd.Series | None = None  # set by `sample`, where it draws by weight

    def __post_init__(self) -> None:
        groups = self.labels.groups if self.labels else None
        object.__setattr__(self, "queries", Queries(self.queries, self.pairs, groups, self.chances))

    @staticmethod
    def of(
        videos: Collection,
        kind: str = "auto",
        *,
        queries: int = 0,
        seed: int = 0,
        barred: Some[str] = (),
    ) -> tuple[Collection, "Judgments"]:
        """The collection that methods may see under one kind of judgment, and those judgments.

        Args:
            videos: The whole collection.
            kind: "ratings", "pairs", "truth", "categories", "copies", "groups" or "held-out".
                "auto" takes the first of these that has ten queries, as the papers had.
            queries: Keep a `sample` of at most this many queries; 0 keeps them all.
            seed: Draws that sample, and the order of tied comments.
            barred: Kinds that the experiment cannot use.
        """
        from vidrec_lab.evaluation.judgments import chosen  # it builds on this class

        visible, judged = chosen(videos, kind, seed, barred)
        return visible, judged.sample(queries, seed)

    @classmethod
    def _by_labels(cls, videos: Collection, kind: str, column: str) -> "Judgments":
        table = videos.videos.set_index("video_id")
        named = table[column][table[column].str.strip("| ") != ""]
        if len(named):
            labels = Labels(named, table["group"] if kind == "categories" else None)
            related, judged = labels.counts(named.index)
            if related.any() and (related < judged).any():
                queries = list(named.index[related > 0])
                return cls(kind, ORIGINS[kind], queries, conform("judged"), labels=labels)
        raise Unsupported(f"{videos.name} has no {kind} that tell its videos apart")

    @classmethod
    def by_category(cls, videos: Collection) -> "Judgments":
        """A video is relevant if it shares a category with the query.

        A video without a category is unjudged. So is one in the query's own `group`, since clips
        of one source video are alike for another reason than their category.
        """
        return cls._by_labels(videos, "categories", "category")

    @classmethod
    def by_group(cls, videos: Collection) -> "Judgments":
        """A video is relevant if it is in the query's `group`, such as a clip of the same film."""
        return cls._by_labels(videos, "groups", "group")

    @classmethod
    def stored(cls, videos: Collection, kind: str = "ratings") -> "Judgments":
        """A collection's `ratings` (imported, and from the study), `copies` or `truth`.

        The kind `pairs` is the ratings again, to be scored pair by pair and not as lists.
        """
        rated = kind in ("ratings", PAIRS)
        table = ratings.merged(videos) if rated else videos.judged[videos.judged["kind"] == kind]
        if table.empty:
            raise Unsupported(f"{videos.name} has no judgments from {ORIGINS[kind]}")
        return cls(kind, ORIGINS[kind], sorted(set(table["query"])), table, complete=not rated)

    @classmethod
    def from_trec(
        cls,
        path: str | Path,
        best: float | None = None,
        complete: bool | None = None,
        trec_eval: bool = True,
    ) -> "Judgments":
        """Read qrels. Relevance 0 becomes grade 1, and `best` (by default the highest) grade 5.

        By default they score as in trec_eval: a pair that the file leaves out is irrelevant, any
        relevance above 0 is relevant, and MAP divides by all relevant videos. With
        `trec_eval=False` they score as the kit's ratings do. `complete` decides the first of the
        three points on its own.
        """
        table = trec.read(path, ("query", "iteration", "video", "relevance"), number="relevance")
        relevance = table["relevance"].clip(lower=0)
        best = best or max(float(relevance.max()), 1.0)
        if relevance.max() > best:
            raise InputError(f"{path} has a relevance above best={best:g}")
        table = conform("judged", table.assign(grade=WORST + (BEST - WORST) * relevance / best))
        queries, whole = sorted(set(table["query"])), trec_eval if complete is None else complete
        return cls("ratings", Path(path).name, queries, table, whole, trec_eval=trec_eval)

    def to_trec(self, path: str | Path) -> None:
        """Write qrels with relevance 0 to 4: the mean grade, rounded down, less one."""
        if self.labels is None:
            pairs = self.means.reset_index()
            pairs = pairs[pairs["query"].isin(self.queries)]
        elif len(self.queries) * len(self.labels.ids) > MAX_QRELS:
            raise InputError(f"over {MAX_QRELS:,} lines of qrels; write a `sample` of the queries")
        else:
            every = pd.MultiIndex.from_product([self.queries, self.labels.ids])
            pairs = every.to_frame(index=False, name=["query", "video"])
            pairs = pairs.assign(grade=self.grades(pairs["query"], pairs["video"])).dropna()
        rows = pairs.itertuples(index=False)
        trec.write(path, ((query, 0, video, int(grade) - 1) for query, video, grade in rows))

    @cached_property
    def _matrix(self) -> tuple[pd.Index, pd.Index, sparse.csr_array]:
        """The ids of the queries and the videos, and their mean grades; 0 where there is none.

        A last row and column stay empty, for an unknown id's place of -1.
        """
        (ours, queries), (theirs, videos) = (pd.factorize(self.table[side]) for side in _SIDES)
        cells = ours.astype(np.int32), theirs.astype(np.int32)
        shape = len(queries) + 1, len(videos) + 1
        means = sparse.csr_array((self.table["grade"].to_numpy(float), cells), shape)
        if means.nnz < len(ours):  # some pairs have several raters
            means.data /= sparse.csr_array((np.ones(len(ours)), cells), shape).data
        return queries, videos, means

    @cached_property
    def means(self) -> pd.Series:
        """The mean grade over raters, by query and video, in the order of their ids."""
        return self.table.groupby(_SIDES)["grade"].mean()

    @property
    def pairs(self) -> pd.DataFrame | None:
        """The pairs to score if the kind is `pairs`, and else None."""
        return self.means.index.to_frame(index=False) if self.kind == PAIRS else None

    def grades(self, queries: Sequence[str], videos: Sequence[str]) -> Floats:
        """The grade of each pair of `queries[i]` and `videos[i]`; NaN where it is unjudged."""
        if self.labels is not None:
            return WORST + (BEST - WORST) * self.labels.related(queries, videos)
        our_ids, their_ids, means = self._matrix
        ours, theirs = places(our_ids, queries), places(their_ids, videos)
        grades = means[ours, theirs] if len(ours) else np.empty(0)
        return np.maximum(grades, WORST) if self.complete else np.where(grades, grades, np.nan)

    def ideal(self, queries: Sequence[str], depth: int) -> tuple[Floats, Ints]:
        """Each query's `depth` best grades, padded with 1, and its number of relevant videos."""
        if self.labels is not None:
            related = self.labels.counts(queries)[0]
            return np.where(np.arange(depth) < related[:, None], BEST, WORST), related
        our_ids, _, means = self._matrix
        found = means[places(our_ids, queries)]
        line, best = found.tocoo().row, np.full((len(queries), depth), WORST)
        grades = found.data[np.argsort(line * 2 * BEST - found.data)]
        place = np.arange(len(line)) - found.indptr[line]
        kept, relevant = place < depth, grades > WORST if self.trec_eval else grades >= GOOD
        best[line[kept], place[kept]] = grades[kept]
        return best, np.bincount(line[relevant], minlength=len(queries))

    def sample(self, size: int, seed: int = 0) -> "Judgments":
        """The same judgments for at most `size` of the queries; 0 keeps them all.

        Under held-out comments a few queries have most of the users. So a query's chance is in
        proportion to its weight, and `evaluate` divides its weight by that chance. The mean is
        then unbiased, and no lucky heavy query decides it.
        """
        if size < 0:
            raise InputError(f"the number of queries must be 0 (all) or more, not {size}")
        if not 0 < size < len(self.queries):
            return self
        rng, ids = np.random.default_rng(seed), pd.Index(self.queries)
        order = rng.permutation(len(ids))
        if "weight" not in self.table:
            return replace(self, queries=list(ids[np.sort(order[:size])]))
        before = 1.0 if self.chances is None else self.chances[ids]
        chances = _chances(self.table.groupby("query")["weight"].sum()[ids] / before, size)
        # Systematic sampling: lay the chances end to end, and step through them by 1.
        ends = np.cumsum(chances.to_numpy()[order])
        drawn = order[np.searchsorted(ends, rng.random() + np.arange(size))]
        return replace(self, queries=list(ids[np.sort(drawn)]), chances=chances * before)

    def split(self) -> tuple["Judgments", "Judgments"]:
        """The judgments for the queries to tune on, and for the queries to report.

        A quarter of all ids are for tuning, whatever the seed or the sample: those whose CRC-32 is
        divisible by 4. Under 40 queries, as in a user study, all are needed for reporting.
        """
        if self.role:
            raise InputError(f"these judgments are already the {self.role} part of a split")
        enough = len(self.queries) >= FEWEST_TO_SPLIT
        aside = {query: enough and zlib.crc32(query.encode()) % 4 == 0 for query in self.queries}
        return (
            replace(self, queries=[query for query in aside if aside[query]], role="tuning"),
            replace(self, queries=[query for query in aside if not aside[query]], role="reporting"),
        )

    def __repr__(self) -> str:
        return f"<Judgments from {self.origin}: {len(self.queries):,} queries>"
