"""`evaluate`: the one place where a run meets the judgments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.metrics import GOOD, LIST_METRICS, METRICS, Metric, list_metrics
from vidrec_lab.evaluation.catalogue import QUERY_METRICS, RUN_METRICS
from vidrec_lab.evaluation.judgments import BEST, PAIRS, WORST, Judgments
from vidrec_lab.evaluation.judgments.labels import places
from vidrec_lab.evaluation.pairs import PAIR_METRICS
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import InputError

Metrics = Sequence[Metric] | Mapping[str, Metric]
LEAST_RATED = 0.5  # the share of a method's listed videos that people must have rated
NO_CUTOFF = 0
ALL_QUERIES = "(all)"


class _Cases:
    """What a list is judged against: its query, or under held-out comments each next video."""

    def __init__(self, judged: Judgments, queries: pd.Index, depth: int, chances: Floats) -> None:
        self.judged, self._queries, self.weights = judged, queries, None
        if "weight" not in judged.table:
            least = np.nextafter(WORST, BEST) if judged.trec_eval else GOOD
            self._ideal = judged.ideal(queries, depth)
            self._relevant = judged.relevant_counts(queries, least)
            return
        moves = judged.table[judged.table["query"].isin(queries)]
        self._line = queries.get_indexer(moves["query"])
        self._share = moves["weight"].to_numpy() / chances[self._line]
        self.weights = np.bincount(self._line, self._share, len(queries))
        self._target, self._targets = pd.factorize(moves["video"])
        self._ideal = np.broadcast_to(np.r_[BEST, [WORST] * (depth - 1)], (len(moves), depth))
        self._relevant = np.ones(len(moves), int)

    def graded(
        self, listed: pd.DataFrame, cells: Any, shape: tuple[int, int]
    ) -> tuple[Floats, Array]:
        """The grade at each place of each case's list, and which places are filled."""
        filled = np.zeros(shape, bool)
        filled[cells] = True
        if self.weights is None:
            grades = np.full(shape, WORST)
            asked = pd.Categorical.from_codes(cells[0], self._queries)
            grades[cells] = self.judged.grades(asked, listed["video"])
        else:
            targets = np.full(shape, -1)
            targets[cells] = places(self._targets, listed["video"])
            grades = np.where(targets[self._line] == self._target[:, None], BEST, WORST)
            filled = filled[self._line]
        return grades, filled

    def score(
        self, grades: Floats, filled: Array, metrics: Mapping[str, Metric]
    ) -> dict[str, Floats]:
        """Each metric for each query, at the cut-off that `grades` is cut to."""
        ideal, as_trec = self._ideal[:, : grades.shape[1]], self.judged.trec_eval
        values = list_metrics(
            grades, ideal, filled, relevant=self._relevant, trec_eval=as_trec, metrics=metrics
        )
        return {name: self._by_query(found) for name, found in values.items()}

    def _by_query(self, values: Floats) -> Floats:
        if self.weights is None:
            return values
        totals = np.bincount(self._line, self._share * values, len(self.weights))
        return np.asarray(totals / np.where(self.weights > 0, self.weights, np.nan))


def _of_lists(
    run: Run,
    listed: pd.DataFrame,
    cases: _Cases,
    queries: pd.Index,
    cutoffs: Sequence[int],
    metrics: Mapping[str, Metric],
) -> Iterator[dict[str, Any]]:
    """The columns of one method's table for each cut-off and metric."""
    shape = len(queries), max(cutoffs)
    listed = listed[listed["rank"] <= max(cutoffs)]
    cells = listed["line"].to_numpy(), listed["rank"].to_numpy(int) - 1
    (grades, filled), rows = cases.graded(listed, cells, shape), np.full(shape, -1)
    of_grades = {name: m for name, m in metrics.items() if m not in QUERY_METRICS | RUN_METRICS}
    if run.videos is not None and len(of_grades) < len(metrics):
        rows[cells] = places(run.videos.ids, listed["video"])
    by_people = cases.judged.kind in ("ratings", PAIRS) and not cases.judged.complete
    for cutoff in cutoffs:
        scored = cases.score(grades[:, :cutoff], filled[:, :cutoff], of_grades)
        rated = 1 - float(np.isnan(grades[:, :cutoff]).sum() / max(filled[:, :cutoff].sum(), 1))
        for name, metric in metrics.items():
            columns = {"query": queries, "metric": name, "cutoff": cutoff}
            if run.videos is not None and metric in RUN_METRICS:
                values: Array = np.array([RUN_METRICS[metric](rows[:, :cutoff], len(run.videos))])
                columns["query"] = [ALL_QUERIES]
            elif run.videos is not None and metric in QUERY_METRICS:
                values = QUERY_METRICS[metric](rows[:, :cutoff], run.videos)
            elif by_people and rated < LEAST_RATED and metric != "judged":
                values = np.full(len(queries), np.nan)
            else:
                values = scored[name]
            columns["value"] = values
            if cases.weights is not None:
                columns["weight"] = 1.0 if metric in RUN_METRICS else cases.weights
            yield columns | ({"judged": rated} if by_people else {})


def _of_pairs(
    listed: pd.DataFrame, judged: Judgments, queries: pd.Index, metrics: Mapping[str, Metric]
) -> Iterator[dict[str, Any]]:
    grades = judged.grades(listed["query"], listed["video"])
    known = ~np.isnan(grades)
    line: Ints = listed["line"].to_numpy()[known]
    pairs = listed["score"].to_numpy()[known], grades[known] >= GOOD, line, len(queries)
    for name, metric in metrics.items():
        values = PAIR_METRICS[str(metric)](*pairs)
        yield {"query": queries, "metric": name, "cutoff": NO_CUTOFF, "value": values}


def _chances(run: Run, judged: Judgments, queries: pd.Index) -> Floats:
    """Each query's chance to be scored, whether the run or the judgments were sampled."""
    drawn = (getattr(side.queries, "chances", None) for side in (run, judged))
    known = [chances.reindex(queries, fill_value=1) for chances in drawn if chances is not None]
    return np.asarray(np.min([np.ones(len(queries)), *known], axis=0))


def evaluate(
    run: Run,
    judged: Judgments,
    cutoffs: Sequence[int] | None = None,
    metrics: Metrics | None = None,
    settings: Sequence[str] = (),
) -> pd.DataFrame:
    """Score a run: a row for each method, query, metric and cut-off, with its `value`.

    Places that a short list leaves empty count as grade 1. The value is NaN for a list in which
    nothing is judged, and for every list of a method whose listed videos are mostly unrated.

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
        settings. Under held-out comments, `weight` is the number of users behind each query. Under
        ratings, `judged` is the share of the method's listed videos that have one.

    >>> table = pd.DataFrame({"query": "q", "video": ["a", "b"], "grade": [1, 5]})
    >>> judged = Judgments("truth", "an example", ["q"], table, complete=True)
    >>> lists = Run(table.assign(method="m", rank=[1, 2], score=1.0), {"m": ""}, ["q"], top=2)
    >>> evaluate(lists, judged, metrics={"MRR": "MRR", "best": max})[["metric", "value"]]
      metric  value
    0    MRR    0.5
    1   best    5.0
    """
    named = _named(metrics or (tuple(PAIR_METRICS) if run.of_pairs else METRICS), run)
    cutoffs = list(cutoffs or [one for one in papers.CUTOFFS if one <= run.top] or [run.top])
    if judged.valid_for and run.fingerprint and run.fingerprint != judged.valid_for:
        raise InputError("this run could see the hidden comments; use hold_out's own collection")
    if not run.of_pairs and (min(cutoffs) < 1 or (run.fingerprint and max(cutoffs) > run.top)):
        raise InputError(f"cut-offs must lie between 1 and the run's top of {run.top}")
    queries = pd.Index(run.queries)
    queries = queries[places(pd.Index(judged.queries).unique(), queries) >= 0]
    if queries.empty:
        raise InputError(f"none of the run's queries has judgments from {judged.origin}")
    table = run.table.assign(line=places(queries, run.table["query"]))
    method = places(pd.Index(list(run.methods)), table["method"])
    cases, parts = _Cases(judged, queries, max(cutoffs), _chances(run, judged, queries)), []
    for at, name in enumerate(run.methods):
        listed = table[(method == at) & (table["line"] >= 0)]
        if run.of_pairs:
            found = _of_pairs(listed, judged, queries, named)
        elif "chosen" in listed and listed["chosen"].notna().any():
            own = replace(run, table=listed)
            found = (
                columns
                for cutoff in dict.fromkeys(cutoffs)
                for columns in _of_lists(
                    run, own.at_length(cutoff).table, cases, queries, [cutoff], named
                )
            )
        else:
            found = _of_lists(run, listed, cases, queries, list(dict.fromkeys(cutoffs)), named)
        parts += [pd.DataFrame({"method": name} | columns) for columns in found]
    scores = pd.concat(parts, ignore_index=True).assign(judgments=judged.kind)
    varying = run.settings.columns[run.settings.nunique() > 1]
    if columns := list(dict.fromkeys([*settings, *varying])):
        scores = scores.join(run.settings.reindex(columns=columns), on="method")
    return scores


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
