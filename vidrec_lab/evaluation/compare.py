"""From scores for each query to means, intervals and paired tests."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.evaluation.statistics import estimate, holm, paired_p
from vidrec_lab.support.errors import InputError

ALPHA = 0.05
# Rows that differ in one of these are never compared with each other.
_APART = ("data", "judgments", "metric", "cutoff")


def _by_query(scores: pd.DataFrame) -> tuple[pd.DataFrame, Floats, Floats]:
    """The distinct keys, in order of appearance; the values and weights as (queries, keys)."""
    keys = [column for column in scores if column not in ("query", "value", "weight")]
    group = scores.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    distinct = scores[keys].iloc[np.unique(group, return_index=True)[1]].reset_index(drop=True)
    query, queries = pd.factorize(scores["query"])
    cells = group * len(queries) + query
    if (twice := np.bincount(cells)[cells] > 1).any():
        row = scores[twice].iloc[0]
        which = ", ".join(f"{key}={row[key]}" for key in ("query", *keys) if pd.notna(row[key]))
        raise InputError(
            f"the scores have two rows for {which}; add a column that tells them apart"
        )
    values, weights = np.full((2, len(distinct), len(queries)), np.nan).transpose(0, 2, 1)
    values[query, group] = scores["value"]
    weights[query, group] = scores["weight"].fillna(1) if "weight" in scores else 1
    return distinct, values, weights


def _means(keys: pd.DataFrame, values: Floats, weights: Floats, seed: int) -> pd.DataFrame:
    mean, low, high = estimate(values, seed, weights)
    table = keys.assign(mean=mean, low=low, high=high, queries=(~np.isnan(values)).sum(axis=0))
    return table[[*table.columns.drop("judged"), "judged"]] if "judged" in table else table


def summarise(scores: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """The `mean` over queries, with a 95% bootstrap interval from `low` to `high`.

    `scores` has the columns `query` and `value`, and perhaps a `weight` for each query. The result
    has a row for each combination of its other columns. Repeated rows are refused.

    >>> scores = pd.DataFrame({"method": "m", "query": ["a", "b"], "value": [0.0, 1.0]})
    >>> summarise(scores.assign(weight=[1, 3]))[["method", "mean", "queries"]]
      method  mean  queries
    0      m  0.75        2
    """
    return _means(*_by_query(scores), seed)


def marked_means(table: pd.DataFrame) -> pd.Series:
    """Each `mean` as text, with an arrow where it was tested and differs from its baseline."""
    means = table["mean"].map("{:.3f}".format).where(table["mean"].notna(), "unjudged")
    if "p_holm" not in table:
        return means
    arrows = np.where(table["difference"] > 0, "▲", "▼")
    return means + np.where(table["p_holm"] < ALPHA, arrows, "")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """`summarise`'s table, and each method's paired `difference` from the baseline.

    The difference has the interval `difference_low` to `difference_high`, and the p-values `p`
    and `p_holm`, the latter corrected over the methods that share a metric and cut-off.
    """

    table: pd.DataFrame
    baseline: str

    def wide(self) -> pd.DataFrame:
        """The means as text, a row for each method. An arrow marks a significant difference."""
        table, cells = self.table, self.table.assign(cell=marked_means(self.table))
        keys = table.columns[: table.columns.get_loc("mean")].drop(["method", "metric"])
        # A setting that the method's name implies needs no column.
        varies = table.groupby("method")[keys].nunique(dropna=False).max() > 1
        rows = [key for key in keys if key != "cutoff" and varies[key]]
        rows += [key for key in ("cutoff", "method") if key in table]
        order = cells.drop_duplicates(rows).sort_values(rows[:-1], kind="stable")
        wide = cells.pivot(index=rows, columns="metric", values="cell")
        wide = wide.loc[order.set_index(rows).index, table["metric"].unique()].fillna("")
        if "judged" in table and table["judged"].notna().any():
            wide["rated"] = order["judged"].map("{:.0%}".format, "ignore").fillna("").to_numpy()
            wide["queries"] = order["queries"].to_numpy()
        return wide.rename_axis(columns=None)

    @property
    def legend(self) -> str:
        return f"▲ above, ▼ below {self.baseline} (paired t-test, Holm's correction, p < {ALPHA})"

    def __repr__(self) -> str:
        return f"{self.wide().to_string()}\n{self.legend}"

    def _repr_html_(self) -> str:
        body = f"{self.wide().to_html(border=0)}<small>{html.escape(self.legend)}</small>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _families(keys: pd.DataFrame, is_base: pd.Series, name: str) -> pd.Series:
    """A number for each set of rows that share one baseline.

    A column parts the rows if each part then has a baseline. Any other column is a setting.
    """

    def parted_by(columns: list[str]) -> pd.Series | None:
        whole = pd.Series(0, keys.index)
        family = keys.groupby(columns, sort=False, dropna=False).ngroup() if columns else whole
        return family if is_base.groupby(family).any().all() else None

    columns = [column for column in _APART if column in keys]
    for column in keys.columns.drop([*columns, "method", "judged"], errors="ignore"):
        columns += [column] * (parted_by([*columns, column]) is not None)
    family = parted_by(columns)
    methods = keys.get("method", pd.Series(keys.index.astype(str)))
    if family is None or (family.groupby(methods).size() > family.nunique()).any():
        listed = ", ".join(map(str, methods.unique()))
        raise InputError(f"the baseline {name!r} is missing from all or some scores of {listed}")
    if family[is_base].duplicated().any():
        raise InputError(f"several methods match the baseline {name!r}; name more of its settings")
    return family


def compare(scores: pd.DataFrame, baseline: str | Mapping[str, Any], seed: int = 0) -> Comparison:
    """Means, intervals, and corrected paired tests of each method against a baseline.

    Args:
        scores: A table from `evaluate`, or several joined. Methods are compared within each metric,
            cut-off and kind of judgment, and within any other column in which the baseline varies.
        baseline: A method's name, or the settings that mark it, such as `{"k": 60}`. In a sweep
            over k and partitioners, that compares each k with 60 under the same partitioner.
        seed: Draws the bootstrap's resamples.

    >>> values = {"method": ["a", "a", "b", "b"], "query": [1, 2, 1, 2], "value": [1, 2, 2, 4]}
    >>> compare(pd.DataFrame(values), baseline="a").table["difference"].tolist()
    [0.0, 1.5]
    """
    keys, values, weights = _by_query(scores)
    marks = {"method": baseline} if isinstance(baseline, str) else dict(baseline)
    name = baseline if isinstance(baseline, str) else ", ".join(f"{k} = {marks[k]}" for k in marks)
    is_base = keys.reindex(columns=list(marks)).eq(pd.Series(marks, dtype=object)).all(axis=1)
    family = _families(keys, is_base, name)
    base_column = family.map(pd.Series(keys.index[is_base], index=family[is_base]))
    differences = values - values[:, base_column]
    difference, low, high = estimate(differences, seed, weights)
    tested = keys.index[~is_base]
    p = pd.Series([paired_p(differences[:, at], weights[:, at]) for at in tested], tested, float)
    table = _means(keys, values, weights, seed).assign(
        difference=difference,
        difference_low=low,
        difference_high=high,
        p=p,
        p_holm=p.groupby(family[tested]).transform(lambda values: holm(values.to_numpy())),
        baseline=name,
    )
    return Comparison(table, name)
