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
from vidrec_lab.evaluation.catalogue import QUERY_METRICS, RUN_METRICS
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


class _Cases:
    """What a list is judged against: its query, or under held-out comments each next video.

    Lists come as places in `ids`, of shape (queries, cut-off) and padded with -1.
    """

    def __init__(
        self, run: Run, judged: Judgments, queries: pd.Index, ids: pd.Index, depth: int
    ) -> None:
        self.judged, self.queries, self.ids, self.weights = judged, queries, ids, None
        if "weight" not in judged.table:
            least = np.nextafter(WORST, BEST) if judged.trec_eval else GOOD
            self._ideal = judged.ideal(queries, depth)
            self._relevant = judged.relevant_counts(queries, least)
            return
        moves = judged.table[judged.table["query"].isin(queries)]
        self._line, self._target = places(queries, moves["query"]), places(ids, moves["video"])
        self._share = moves["weight"].to_numpy() / _chances(run, judged, queries)[self._line]
        self.weights = np.bincount(self._line, self._share, len(queries))
        self._ideal = np.broadcast_to(np.r_[BEST, [WORST] * (depth - 1)], (len(moves), depth))
        self._relevant = np.ones(len(moves), int)

    def grades(self, lists: Ints) -> Floats:
        """The grade at each place of each case's list, and 1 in an empty place."""
        if self.weights is not None:
            found = (lists[self._line] == self._target[:, None]) & (self._target[:, None] >= 0)
            return np.where(found, BEST, WORST)
        grades, filled = np.full(lists.shape, WORST), lists >= 0
        lines = np.repeat(np.arange(len(lists)), filled.sum(axis=1))
        pairs = Coded(lines, self.queries), Coded(lists[filled], self.ids)
        grades[filled] = self.judged.grades(*pairs)
        return grades

    def score(self, grades: Floats, filled: Array, metrics: Sequence[Metric]) -> Iterator[Floats]:
        """Each metric for each query; NaN for a list in which nothing is judged."""
        filled = filled if self.weights is None else filled[self._line]
        ideal = self._ideal[:, : grades.shape[1]]
        lists = graded(grades, ideal, self._relevant, filled, self.judged.trec_eval)
        for metric in metrics:
            if callable(metric):
                each = zip(grades, lists.length, strict=True)
                values = np.array([metric(row[~np.isnan(row)]) if n else 0 for row, n in each])
            else:
                values = LIST_METRICS[metric](lists)
            yield self._by_query(
                np.where((lists.length > 0) | (metric == "judged"), values, np.nan)
            )

    def _by_query(self, values: Floats) -> Floats:
        if self.weights is None:
            return values
        totals = np.bincount(self._line, self._share * values, len(self.weights))
        return np.asarray(totals / np.where(self.weights > 0, self.weights, np.nan))


def _chances(run: Run, judged: Judgments, queries: pd.Index) -> Floats:
    """Each query's chance to be scored, whether the run or the judgments were sampled."""
    drawn = (getattr(side.queries, "chances", None) for side in (run, judged))
    known = [chances.reindex(queries, fill_value=1) for chances in drawn if chances is not None]
    return np.asarray(np.min([np.ones(len(queries)), *known], axis=0))


def _at_cutoffs(
    own: Run, cases: _Cases, cutoffs: Sequence[int]
) -> Iterator[tuple[int, Ints, Floats]]:
    """One method's lists and their grades at each cut-off. Its table holds numbers for ids."""

    def at_length(top: int) -> tuple[Ints, Floats]:
        table, lists = own.at_length(top).table, np.full((len(cases.queries), top), -1)
        lists[table["query"], table["rank"].to_numpy(int) - 1] = table["video"]
        return lists, cases.grades(lists)

    if "chosen" in own.table and own.table["chosen"].notna().any():
        yield from ((cutoff, *at_length(cutoff)) for cutoff in cutoffs)
    else:
        lists, grades = at_length(max(cutoffs))
        yield from ((cutoff, lists[:, :cutoff], grades[:, :cutoff]) for cutoff in cutoffs)


def _of_lists(
    methods: Mapping[str, Run], cases: _Cases, cutoffs: Sequence[int], metrics: Mapping[str, Metric]
) -> Iterator[Scored]:
    of_grades = {name: m for name, m in metrics.items() if m not in QUERY_METRICS | RUN_METRICS}
    by_people = cases.judged.kind in ("ratings", PAIRS) and not cases.judged.complete
    rated = _rated_throughout(methods, cases, cutoffs) if by_people else {}
    for method, own in methods.items():
        for cutoff, lists, grades in _at_cutoffs(own, cases, cutoffs):
            columns, filled = {"method": method, "cutoff": cutoff}, lists >= 0
            scored = cases.score(grades, filled, list(of_grades.values()))
            if by_people:
                columns["judged"] = 1 - np.isnan(grades).sum() / max(filled.sum(), 1)
            if own.videos is not None and len(of_grades) < len(metrics):
                lists = np.append(places(own.videos.ids, cases.ids), -1)[lists]
            for name, metric in metrics.items():
                if own.videos is not None and metric in RUN_METRICS:
                    values: Array = np.array([RUN_METRICS[metric](lists, len(own.videos))])
                elif own.videos is not None and metric in QUERY_METRICS:
                    values = QUERY_METRICS[metric](lists, own.videos)
                elif by_people and metric != "judged":
                    values = np.where(rated[method, cutoff], next(scored), np.nan)
                else:
                    values = next(scored)
                yield columns | {"metric": name}, values


def _rated_throughout(
    methods: Mapping[str, Run], cases: _Cases, cutoffs: Sequence[int]
) -> dict[tuple[str, int], Array]:
    """For each method and cut-off, the queries on which every method's list is rated that far.

    A method without one such list was not in the study. It gets no query, and costs others none.
    """
    shared, took_part = np.ones((max(cutoffs) + 1, len(cases.queries)), bool), {}
    for method, own in methods.items():
        for cutoff, lists, grades in _at_cutoffs(own, cases, cutoffs):
            whole = ~np.isnan(grades).any(axis=1)
            took_part[method, cutoff] = whole.all() or (lists[whole] >= 0).any()
            shared[cutoff] &= whole | (not took_part[method, cutoff])
    return {key: shared[key[1]] & took for key, took in took_part.items()}


def _of_pairs(
    methods: Mapping[str, Run], cases: _Cases, metrics: Mapping[str, Metric]
) -> Iterator[Scored]:
    for method, own in methods.items():
        line, video, score = (own.table[name].to_numpy() for name in ("query", "video", "score"))
        grades = cases.judged.grades(Coded(line, cases.queries), Coded(video, cases.ids))
        known = ~np.isnan(grades)
        pairs = score[known], grades[known] >= GOOD, line[known], len(cases.queries)
        for name, metric in metrics.items():
            columns = {"method": method, "metric": name, "cutoff": NO_CUTOFF}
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
    method, line = (
        places(list(run.methods), run.table["method"]),
        places(queries, run.table["query"]),
    )
    numbered = run.table.assign(method=method, query=line, video=video)
    methods = {
        name: replace(run, table=numbered[(method == at) & (line >= 0)])
        for at, name in enumerate(run.methods)
    }
    _warn_of_own_group(run, judged, Coded(video, ids))
    cases = _Cases(run, judged, queries, ids, max(cutoffs))
    found = (
        _of_pairs(methods, cases, named)
        if run.of_pairs
        else _of_lists(methods, cases, cutoffs, named)
    )
    varying = run.settings.columns[run.settings.nunique() > 1]
    shown = run.settings.reindex(columns=list(dict.fromkeys([*settings, *varying])))
    return _table(list(found), cases, named, shown)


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


def _table(
    blocks: list[Scored], cases: _Cases, metrics: Mapping[str, Metric], settings: pd.DataFrame
) -> pd.DataFrame:
    shared = pd.DataFrame([columns for columns, _ in blocks]).assign(judgments=cases.judged.kind)
    shared = shared.join(settings, on="method") if len(settings.columns) else shared
    lengths, size = [len(values) for _, values in blocks], len(cases.queries)
    of_run = (metrics[name] in RUN_METRICS for name in shared["metric"])
    line = np.concatenate([[size] if whole else np.arange(size) for whole in of_run])
    table = shared.take(np.repeat(shared.index, lengths)).reset_index(drop=True)
    table["query"] = cases.queries.append(pd.Index([ALL_QUERIES]))[line]
    table["value"] = np.concatenate([values for _, values in blocks])
    if cases.weights is not None:
        table["weight"] = np.append(cases.weights, 1.0)[line]
    first = [
        name for name in ("method", "query", "metric", "cutoff", "value", "weight") if name in table
    ]
    return table[[*first, *table.columns.drop(first)]]


def _named(metrics: Metrics, run: Run) -> dict[str, Metric]:
    if not isinstance(metrics, Mapping):
        listed = [metrics] if isinstance(metrics, str) else list(dict.fromkeys(metrics))
        metrics = {getattr(metric, "__name__", str(metric)): metric for metric in listed}
        if len(metrics) < len(listed):
            raise InputError("two metrics have one name; pass a dict that names each")
    known = list(PAIR_METRICS if run.of_pairs else [*LIST_METRICS, *QUERY_METRICS, *RUN_METRICS])
    for metric in metrics.values():
        if metric not in known and (run.of_pairs or not callable(metric)):
            hint = "; AUC needs judgments of the kind pairs" if metric in PAIR_METRICS else ""
            raise InputError(f"unknown metric {metric!r}; choose from {', '.join(known)}{hint}")
        if run.videos is None and metric in QUERY_METRICS | RUN_METRICS:
            raise InputError(f"{metric} needs the collection, which a run from a file lacks")
    return dict(metrics)
