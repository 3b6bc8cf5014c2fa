"""`evaluate`: the one place where a run meets the judgments."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.metrics import BEST, GOOD, LIST_METRICS, WORST, graded
from vidrec_lab.evaluation.catalogue import CATALOGUE_METRICS
from vidrec_lab.evaluation.judgments import PAIRS, Judgments
from vidrec_lab.evaluation.judgments.labels import Coded, places
from vidrec_lab.evaluation.pairs import PAIR_METRICS
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import DataWarning, InputError

Metric = str | Callable[[Floats], float]
Metrics = Sequence[Metric] | Mapping[str, Metric]
Scored = tuple[dict[str, Any], Floats]  # the columns that a block of rows share, and its values
METRICS = (*papers.METRICS, "P", "nDCG", "hit")
NO_CUTOFF = 0
ALL_QUERIES = "(all)"


class _Judge:
    """Scores lists, which come as places in `ids`, of shape (queries, cut-off) and padded with -1.

    A list is judged once for each case. A case is its query, or under held-out comments each video
    that users went to next, with their number as its share.
    """

    def __init__(
        self, run: Run, judged: Judgments, queries: pd.Index, ids: pd.Index, depth: int
    ) -> None:
        self.judged, self.queries, self.ids, self._target = judged, queries, ids, None
        if "weight" in judged.table:
            moves = judged.table[judged.table["query"].isin(queries)]
            self._line, self._target = places(queries, moves["query"]), places(ids, moves["video"])
            self._share = moves["weight"].to_numpy() / _chances(run, judged, queries)[self._line]
            self._ideal = np.broadcast_to(np.r_[BEST, [WORST] * (depth - 1)], (len(moves), depth))
            self._relevant = np.ones(len(moves), int)
        else:
            self._line, self._share = np.arange(len(queries)), np.ones(len(queries))
            least = np.nextafter(WORST, BEST) if judged.trec_eval else GOOD
            self._ideal = judged.ideal(queries, depth)
            self._relevant = judged.relevant_counts(queries, least)
        self.weights = np.bincount(self._line, self._share, len(queries))

    def _grades(self, lists: Ints) -> Floats:
        if self._target is not None:
            met = (lists[self._line] == self._target[:, None]) & (self._target[:, None] >= 0)
            return np.where(met, BEST, WORST)
        grades, filled = np.full(lists.shape, WORST), lists >= 0
        asked = Coded(np.repeat(self._line, filled.sum(axis=1)), self.queries)
        grades[filled] = self.judged.grades(asked, Coded(lists[filled], self.ids))
        return grades

    def at_cutoffs(self, own: Run, cutoffs: Sequence[int]) -> Iterator[tuple[int, Ints, Floats]]:
        """One method's lists and their grades at each cut-off. Its table holds numbers for ids."""
        nested = "chosen" not in own.table or own.table["chosen"].isna().all()
        for top in [max(cutoffs)] if nested else cutoffs:
            table, lists = own.at_length(top).table, np.full((len(self.queries), top), -1)
            lists[table["query"], table["rank"].to_numpy(int) - 1] = table["video"]
            grades = self._grades(lists)
            yield from ((n, lists[:, :n], grades[:, :n]) for n in (cutoffs if nested else [top]))

    def scores(
        self, lists: Ints, grades: Floats, metrics: Mapping[str, Metric], videos: Any
    ) -> Iterator[tuple[str, Any]]:
        """Each metric for each query; NaN for a list in which nothing is judged."""
        ideal, filled = self._ideal[:, : lists.shape[1]], (lists >= 0)[self._line]
        cases = graded(grades, ideal, self._relevant, filled, self.judged.trec_eval)
        for name, metric in metrics.items():
            if metric in CATALOGUE_METRICS:
                rows = np.append(places(videos.ids, self.ids), -1)[lists]
                yield name, CATALOGUE_METRICS[str(metric)](rows, videos)
                continue
            if callable(metric):
                each = zip(grades, cases.length, strict=True)
                values = np.array([metric(row[~np.isnan(row)]) if n else 0 for row, n in each])
            else:
                values = LIST_METRICS[metric](cases)
            values = np.where((cases.length > 0) | (metric == "judged"), values, np.nan)
            totals = np.bincount(self._line, self._share * values, len(self.queries))
            yield name, totals / np.where(self.weights > 0, self.weights, np.nan)


def _chances(run: Run, judged: Judgments, queries: pd.Index) -> Floats:
    """Each query's chance to be scored, whether the run or the judgments were sampled."""
    drawn = (getattr(side.queries, "chances", None) for side in (run, judged))
    known = [chances.reindex(queries, fill_value=1) for chances in drawn if chances is not None]
    return np.asarray(np.min([np.ones(len(queries)), *known], axis=0))


def _of_lists(
    methods: Mapping[str, Run], judge: _Judge, cutoffs: Sequence[int], metrics: Mapping[str, Metric]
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
    methods: Mapping[str, Run], judge: _Judge, metrics: Mapping[str, Metric]
) -> Iterator[Scored]:
    for method, own in methods.items():
        line, video, score = (own.table[name].to_numpy() for name in ("query", "video", "score"))
        grades = judge.judged.grades(Coded(line, judge.queries), Coded(video, judge.ids))
        known = ~np.isnan(grades)
        pairs = score[known], grades[known] >= GOOD, line[known], len(judge.queries)
        for name, metric in metrics.items():
            columns = {"method": method, "cutoff": NO_CUTOFF, "metric": name}
            yield columns, PAIR_METRICS[str(metric)](*pairs)


def evaluate(
    run: Run,
    judged: Judgments,
    cutoffs: Sequence[int] | None = None,
    metrics: Metrics | None = None,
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
    video, ids = pd.factorize(run.table["video"])
    _warn_of_own_group(run, judged, Coded(video, ids))
    method = places(list(run.methods), run.table["method"])
    line = places(queries, run.table["query"])
    numbered = run.table.assign(method=method, query=line, video=video)
    methods = {
        name: replace(run, table=numbered[(method == at) & (line >= 0)])
        for at, name in enumerate(run.methods)
    }
    judge = _Judge(run, judged, queries, ids, max(cutoffs))
    blocks = (
        [*_of_pairs(methods, judge, named)]
        if run.of_pairs
        else [*_of_lists(methods, judge, cutoffs, named)]
    )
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


def _warn_of_own_group(run: Run, judged: Judgments, listed: Coded) -> None:
    if judged.labels and (groups := judged.labels.groups) is not None:
        number = np.append(pd.factorize(groups)[0], np.nan)
        ours, theirs = (number[places(groups.index, ids)] for ids in (run.table["query"], listed))
        if (ours == theirs).any():
            message = (
                "some lists hold videos of their query's own group, which are unjudged, so these"
                " lists count as shorter; pass judged.queries to vl.run, which then leaves them out"
            )
            warnings.warn(message, DataWarning, stacklevel=3)


def _named(metrics: Metrics, run: Run) -> dict[str, Metric]:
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
    return dict(metrics)
