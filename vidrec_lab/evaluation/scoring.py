"""`evaluate`: the one place where a run meets the judgments."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.metrics import BEST, GOOD, LIST_METRICS, PAIR_METRICS, WORST, graded
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.evaluation.catalogue import CATALOGUE_METRICS
from vidrec_lab.evaluation.judgments import PAIRS, Judgments
from vidrec_lab.evaluation.judgments.labels import places
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import InputError

Metric = str | Callable[[Floats], float]
Named = Mapping[str, Metric]
Scored = tuple[dict[str, Any], Floats]  # the columns that a block of rows share, and its values
METRICS = (*papers.METRICS, "P", "nDCG", "hit")
NO_CUTOFF = 0
ALL_QUERIES = "(all)"


class _Judge:
    """Grades the lists of a run, and scores them.

    A list is judged once for each case. A case is its query, or under held-out comments each video
    that users went to next, with their number as its share.
    """

    def __init__(self, run: Run, judged: Judgments, queries: pd.Index, depth: int) -> None:
        self.judged, self.queries, self._target = judged, queries, None
        if "weight" in judged.table:
            moves = judged.table[judged.table["query"].isin(queries)]
            self._line = places(queries, moves["query"])
            self._target, targets = pd.factorize(moves["video"])
            self.marks: Array = places(targets, run.table["video"])
            # Either the run or the judgments may have been sampled.
            drawn = (getattr(side.queries, "chances", None) for side in (run, judged))
            known = [one.reindex(queries, fill_value=1) for one in drawn if one is not None]
            chances = np.min([np.ones(len(queries)), *known], axis=0)
            self._share = moves["weight"].to_numpy() / chances[self._line]
            self._ideal = np.broadcast_to(np.r_[BEST, [WORST] * (depth - 1)], (len(moves), depth))
            self._relevant = np.ones(len(moves), int)
        else:
            self._line, self._share = np.arange(len(queries)), np.ones(len(queries))
            self.marks = judged.grades(run.table["query"], run.table["video"])
            self._ideal, self._relevant = judged.ideal(queries, depth)
        self.weights = np.bincount(self._line, self._share, len(queries))

    def at_cutoffs(self, own: Run, cutoffs: Sequence[int]) -> Iterator[tuple[int, Ints, Floats]]:
        """At each cut-off, a method's lists, padded with -1, and the grades of each case.

        Its table has numbers for ids. A line's `mark` is its grade, or its place among the targets.
        """
        nested = "chosen" not in own.table or own.table["chosen"].isna().all()
        for top in [max(cutoffs)] if nested else cutoffs:
            table, shape = own.at_length(top).table, (len(self.queries), top)
            cells = table["query"].to_numpy() * top + table["rank"].to_numpy(int) - 1
            lists, grades = np.full(shape, -1), np.full(shape, WORST)
            lists.ravel()[cells], grades.ravel()[cells] = table["video"], table["mark"]
            if self._target is not None:
                met = np.where(lists < 0, -1, grades)[self._line] == self._target[:, None]
                grades = np.where(met, BEST, WORST)
            yield from ((n, lists[:, :n], grades[:, :n]) for n in (cutoffs if nested else [top]))

    def scores(
        self, lists: Ints, grades: Floats, metrics: Named, videos: Any
    ) -> Iterator[tuple[str, Any]]:
        """Each metric for each query; NaN for a list in which nothing is judged."""
        ideal, filled = self._ideal[:, : lists.shape[1]], (lists >= 0)[self._line]
        cases = graded(grades, ideal, self._relevant, filled, self.judged.trec_eval)
        for name, metric in metrics.items():
            if metric in CATALOGUE_METRICS:
                yield name, CATALOGUE_METRICS[str(metric)](lists, videos)
                continue
            if callable(metric):
                each = zip(grades, cases.length, strict=True)
                values = np.array([metric(row[~np.isnan(row)]) if n else 0 for row, n in each])
            else:
                values = LIST_METRICS[metric](cases)
            values = np.where((cases.length > 0) | (metric == "judged"), values, np.nan)
            totals = np.bincount(self._line, self._share * values, len(self.queries))
            yield name, totals / np.where(self.weights > 0, self.weights, np.nan)


def _of_lists(
    methods: Mapping[str, Run], judge: _Judge, cutoffs: Sequence[int], metrics: Named
) -> Iterator[Scored]:
    found = [
        (name, *one) for name, own in methods.items() for one in judge.at_cutoffs(own, cutoffs)
    ]
    by_people = judge.judged.kind in ("ratings", PAIRS) and not judge.judged.complete
    rated: dict[int, dict[str, Array]] = {cutoff: {} for cutoff in cutoffs}
    for method, cutoff, lists, grades in found if by_people else ():
        whole: Array = np.asarray(~np.isnan(grades).any(axis=1))
        # A method without one wholly rated list was not in the study, and costs the others nothing.
        if whole.all() or (lists[whole] >= 0).any():
            rated[cutoff][method] = whole
    for method, cutoff, lists, grades in found:
        columns = {"method": method, "cutoff": cutoff}
        if by_people:
            columns["judged"] = 1 - np.isnan(grades).sum() / max((lists >= 0).sum(), 1)
        for name, values in judge.scores(lists, grades, metrics, methods[method].videos):
            if by_people and metrics[name] not in ("judged", *CATALOGUE_METRICS):
                shared = method in rated[cutoff] and np.all([*rated[cutoff].values()], axis=0)
                values = np.where(shared, values, np.nan)
            yield columns | {"metric": name}, values


def _of_pairs(
    methods: Mapping[str, Run], judge: _Judge, _: Sequence[int], metrics: Named
) -> Iterator[Scored]:
    for method, own in methods.items():
        score, grade, line = own.table[["score", "mark", "query"]].dropna().to_numpy(float).T
        pairs = score, grade >= GOOD, line.astype(int), len(judge.queries)
        for name, metric in metrics.items():
            columns = {"method": method, "cutoff": NO_CUTOFF, "metric": name}
            yield columns, PAIR_METRICS[str(metric)](*pairs)


def evaluate(
    run: Run,
    judged: Judgments,
    cutoffs: Sequence[int] | None = None,
    metrics: Sequence[Metric] | Named | None = None,
    settings: Sequence[str] = (),
) -> pd.DataFrame:
    """Score a run: a row for each method, query, metric and cut-off, with its `value`.

    Places that a short list leaves empty count as grade 1. The value is NaN for a list in which
    nothing is judged. Under people's ratings, a query is scored at a cut-off only if the lists of
    all the methods are rated that far, so that they are compared on the same queries.

    Args:
        run: The lists, from `vl.run` or `Run.from_trec`.
        judged: The judgments. Only the queries that both have are scored.
        cutoffs: The list lengths. The default is those of 5, 10 and 20 that the run reaches. A run
            of given pairs has no cut-off, which is written as 0.
        metrics: Names, or functions from one list's grades to a number; a dict names them. The
            default is AR, AC, MAP, P, nDCG and hit, or for a run of given pairs AUC and query-AUC.
        settings: Settings to add as columns. Those that differ between methods are always added.

    Returns:
        The columns `method`, `query`, `metric`, `cutoff`, `value`, the kind of `judgments`, and the
        settings. Under held-out comments, `weight` is the number of users that each query stands
        for. Under ratings, `judged` is the share of the method's listed videos that have one.

    >>> table = pd.DataFrame({"query": "q", "video": ["a", "b"], "grade": [1, 5]})
    >>> judged = Judgments("truth", "an example", ["q"], table, complete=True)
    >>> lists = Run(table.assign(method="m", rank=[1, 2], score=1.0), {"m": ""}, ["q"], top=2)
    >>> evaluate(lists, judged, metrics={"MRR": "MRR", "best": max})[["metric", "value"]]
      metric  value
    0    MRR    0.5
    1   best    5.0
    """
    named = _named(metrics or (tuple(PAIR_METRICS) if run.of_pairs else METRICS), run)
    reached = [cutoff for cutoff in papers.CUTOFFS if cutoff <= run.top] or [run.top]
    cutoffs = list(dict.fromkeys(cutoffs or reached))
    if judged.valid_for and run.fingerprint and run.fingerprint != judged.valid_for:
        raise InputError("this run could see the hidden comments; use hold_out's own collection")
    if not run.of_pairs and (min(cutoffs) < 1 or (run.fingerprint and max(cutoffs) > run.top)):
        raise InputError(f"cut-offs must lie between 1 and the run's top of {run.top}")
    queries = pd.Index(run.queries)
    queries = queries[places(judged.queries, queries) >= 0]
    if queries.empty:
        raise InputError(f"none of the run's queries has judgments from {judged.origin}")
    if judged.labels and (groups := judged.labels.groups) is not None:
        number = np.append(pd.factorize(groups)[0], np.nan)
        ours, theirs = (number[places(groups.index, run.table[at])] for at in ("query", "video"))
        if (ours == theirs).any():
            warn("lists hold their query's own group, which is unjudged; run on judged.queries")
    judge = _Judge(run, judged, queries, max(cutoffs))
    method = places(list(run.methods), run.table["method"])
    line = places(queries, run.table["query"])
    # Looking ids up is most of the work, and few metrics ask which videos a list holds.
    asks = any(one in CATALOGUE_METRICS for one in named.values())
    video = places(run.videos.ids, run.table["video"]) if run.videos and asks else 0
    numbered = run.table.assign(method=method, query=line, video=video, mark=judge.marks)
    methods = {
        name: replace(run, table=numbered[(method == at) & (line >= 0)])
        for at, name in enumerate(run.methods)
    }
    blocks = [*(_of_pairs if run.of_pairs else _of_lists)(methods, judge, cutoffs, named)]
    shared = pd.DataFrame([columns for columns, _ in blocks]).assign(judgments=judged.kind)
    if shown := list(dict.fromkeys([*settings, *run.settings.columns[run.settings.nunique() > 1]])):
        shared = shared.join(run.settings.reindex(columns=shown), on="method")
    # A metric of a whole run has one value, on a line after the queries'.
    lines = [[len(queries)] if np.ndim(v) == 0 else np.arange(len(queries)) for _, v in blocks]
    table = shared.take(np.repeat(shared.index, list(map(len, lines)))).reset_index(drop=True)
    table.insert(1, "query", queries.append(pd.Index([ALL_QUERIES]))[np.concatenate(lines)])
    table.insert(2, "metric", table.pop("metric"))
    table.insert(4, "value", np.hstack([values for _, values in blocks]))
    if "weight" in judged.table:
        table.insert(5, "weight", np.append(judge.weights, 1.0)[np.concatenate(lines)])
    return table


def _named(metrics: Sequence[Metric] | Named, run: Run) -> Named:
    if not isinstance(metrics, Mapping):
        listed = [metrics] if isinstance(metrics, str) else list(dict.fromkeys(metrics))
        metrics = {getattr(metric, "__name__", str(metric)): metric for metric in listed}
        if len(metrics) < len(listed):
            raise InputError("two metrics have one name; pass a dict that names each")
    known = list(PAIR_METRICS if run.of_pairs else [*LIST_METRICS, *CATALOGUE_METRICS])
    for metric in metrics.values():
        if metric not in known and (run.of_pairs or not callable(metric)):
            hint = "; AUC needs judgments of the kind pairs" if metric in PAIR_METRICS else ""
            raise InputError(f"unknown metric {metric!r}; choose from {', '.join(known)}{hint}")
        if run.videos is None and metric in CATALOGUE_METRICS:
            raise InputError(f"{metric} needs the collection, which a run from a file lacks")
    return metrics
