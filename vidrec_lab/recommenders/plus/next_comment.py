"""CSF+ for `aim=next`: the collection trains its own ranker on its latest comments."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Arrays, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments import hold_out
from vidrec_lab.recommenders.base import batches
from vidrec_lab.recommenders.plus.candidates import Candidates, first_estimate
from vidrec_lab.recommenders.plus.related import joint_graph
from vidrec_lab.recommenders.plus.signals import Signal
from vidrec_lab.support.cache import cached, digest
from vidrec_lab.support.parallel import progress

# What `aim=next` also reads about single videos, and the column that holds each.
FACTS = {"views": "views", "dates": "published", "durations": "duration"}
LEAST_MOVES = 200  # with fewer to learn from, the first estimate stands
_MOST_CELLS, _LEAST_QUERIES = 300_000_000, 2_000  # bound the queries that are learned from
_MISSES = 120_000  # about this many candidates that nobody went to are kept
_TREES = {
    "max_iter": 250,
    "learning_rate": 0.04,
    "max_leaf_nodes": 20,
    "min_samples_leaf": 100,
    "l2_regularization": 10.0,
    "max_features": 0.4,
}
_FLOOR = 1e-9


def _lessons(
    videos: Collection, candidates_in: Callable[[Collection], Candidates], seed: int
) -> Arrays:
    """Hide the latest comments, describe candidates without them, and note where users went."""
    earlier, hidden = hold_out(videos, seed)
    size, candidates = len(videos), candidates_in(earlier)
    ends = tuple(videos.rows(hidden.table[end]) for end in ("query", "video"))
    moves = sparse.csr_array((hidden.table["weight"], ends), shape=(size, size))
    totals, rng = moves.sum(axis=1), np.random.default_rng(seed)
    asked = np.flatnonzero(totals)
    most = min(len(asked), max(_MOST_CELLS // size, _LEAST_QUERIES))
    asked = np.sort(rng.choice(asked, most, replace=False, p=totals[asked] / totals.sum()))
    # Nobody can have gone to a video that was published after the last comment.
    existed = ~(videos.videos["published"] > videos.comment_spans["end"].max()).to_numpy()
    tables = []
    for queries in progress(list(batches(asked, size)), label="Learning the next comment"):
        line, video, table = candidates.describe(queries)
        went = moves[queries].toarray()[line, video]
        keep = min(1.0, _MISSES * len(queries) / len(asked) / max(len(table), 1))
        kept = (went > 0) | (existed[video] & (rng.random(len(table)) < keep))
        chances = totals[queries[line]] / np.where(went > 0, 1, keep)
        tables.append(table.assign(went=went, chances=chances)[kept])
    table = pd.concat(tables)
    return {"names": table.columns.to_numpy(str), "values": table.to_numpy(np.float32)}


def _learn(lessons: pd.DataFrame, seed: int) -> Callable[[pd.DataFrame], Floats]:
    """Boosted trees that say by what factor the first estimate is off, by Poisson regression."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    if np.count_nonzero(lessons["went"]) < LEAST_MOVES:
        return first_estimate
    table = lessons.drop(columns=["went", "chances"])
    used = [name for name in table if table[name].nunique() > 1]

    def with_estimate(pairs: pd.DataFrame) -> tuple[Floats, Floats]:
        estimate = first_estimate(pairs) + _FLOOR
        return np.column_stack([pairs[used], estimate]), estimate

    features, estimate = with_estimate(table)
    expected = estimate * lessons["chances"]
    trees = HistGradientBoostingRegressor(
        loss="poisson", early_stopping=False, random_state=seed, **_TREES
    ).fit(features, lessons["went"] / expected, sample_weight=expected)

    def chance(pairs: pd.DataFrame) -> Floats:
        features, estimate = with_estimate(pairs)
        return np.asarray(trees.predict(features) * estimate)

    return chance


@dataclass(frozen=True)
class NextRanker:
    """A score is the estimated chance that the next comment is on that video."""

    candidates: Candidates
    chance: Callable[[pd.DataFrame], Floats]
    size: int
    notes: tuple[str, ...]

    def _spread(self, queries: Ints, line: Ints, video: Ints, values: Floats) -> Floats:
        scores = np.zeros((len(queries), self.size))
        scores[line, video] = values
        return scores

    def scores(self, queries: Ints) -> Floats:
        line, video, pairs = self.candidates.describe(queries)
        return self._spread(queries, line, video, self.chance(pairs))

    def terms(self, queries: Ints) -> dict[str, Floats]:
        """How the score changes as each signal becomes known, one after the other.

        Until then, a signal has the median value of the query's candidates.
        """
        line, video, pairs = self.candidates.describe(queries)
        known = pairs.groupby(line).transform("median")
        signal_of = pairs.columns.str.split(":").str[0]
        reached = self.chance(known)
        parts = {"a usual candidate": reached}
        for signal in signal_of.unique().drop("query"):
            known.loc[:, signal_of == signal] = pairs.loc[:, signal_of == signal]
            before, reached = reached, self.chance(known)
            parts[signal] = reached - before
        return {name: self._spread(queries, line, video, part) for name, part in parts.items()}


def fit_next(
    videos: Collection,
    content: Sequence[Signal],
    factors: Mapping[str, float],
    in_order: bool,
    seed: int,
) -> NextRanker:
    """Learn from the moves that the collection holds, and then rank with all of its comments."""
    size = len(videos)
    alike = joint_graph(content, factors) if content else sparse.csr_array((size, size))
    settings = [(s.name, s.key, f"{factors[s.name]:.4g}") for s in content], in_order, seed

    def candidates_in(known: Collection) -> Candidates:
        return Candidates(
            known, content, alike, in_order, digest(known.fingerprint, settings), seed
        )

    key = [videos.fingerprint, settings]
    stored = cached("plus-next-lessons", key, lambda: _lessons(videos, candidates_in, seed))
    lessons = pd.DataFrame(stored["values"], columns=stored["names"])
    candidates, chance = candidates_in(videos), _learn(lessons, seed)
    used = [signal.name for signal in content] + ["commenters"] + ["history"] * candidates.in_order
    used += filter(videos.has, FACTS)
    moves = np.count_nonzero(lessons["went"])
    how = (
        "too few moves to learn from"
        if chance is first_estimate
        else f"learned from {moves:,} moves"
    )
    return NextRanker(
        candidates, chance, size, (f"signals: {', '.join(used)}", f"next comment: {how}")
    )
