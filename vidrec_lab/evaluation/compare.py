"""From per-query scores to means, intervals and paired tests."""

import html
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vidrec_lab.errors import InputError
from vidrec_lab.evaluation.statistics import holm, interval, paired_p

ALPHA = 0.05


def _by_query(scores: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The distinct settings, in order of appearance, and a column of values for each."""
    keys = [column for column in scores if column not in ("query", "value")]
    group = scores.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    query, queries = pd.factorize(scores["query"])
    settings = scores[keys].iloc[np.unique(group, return_index=True)[1]].reset_index(drop=True)
    values = np.full((len(queries), len(settings)), np.nan)
    values[query, group] = scores["value"]
    return settings, pd.DataFrame(values)


def _means(settings: pd.DataFrame, values: pd.DataFrame, seed: int) -> pd.DataFrame:
    low, high = interval(values.to_numpy(), seed)
    return settings.assign(mean=values.mean(), low=low, high=high, queries=values.count())


def summarise(scores: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """The `mean` over queries, with a 95% bootstrap interval from `low` to `high`.

    `scores` has `query` and `value`; there is a row for each combination of its other columns.

    Example:
        summarise(vl.evaluate(lists, judged))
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
        """Means as text, a method a row; an arrow marks a significant difference."""
        table = self.table
        cells = table.assign(cell=marked_means(table))
        keys = table.columns[: table.columns.get_loc("mean")].drop(["method", "metric"])
        groups = [key for key in keys if key == "cutoff" or table[key].nunique() > 1]
        rows = [*sorted(groups, key="cutoff".__eq__), "method"]
        order = cells[rows].drop_duplicates().sort_values(rows[:-1], kind="stable")
        wide = cells.pivot(index=rows, columns="metric", values="cell")
        wide = wide.loc[pd.MultiIndex.from_frame(order), table["metric"].unique()]
        return wide.rename_axis(columns=None)

    @property
    def legend(self) -> str:
        return f"▲ above, ▼ below {self.baseline} (paired t-test, Holm's correction, p < {ALPHA})"

    def __repr__(self) -> str:
        return f"{self.wide().to_string()}\n{self.legend}"

    def _repr_html_(self) -> str:
        body = f"{self.wide().to_html(border=0)}<small>{html.escape(self.legend)}</small>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def compare(scores: pd.DataFrame, baseline: str, seed: int = 0) -> Comparison:
    """Means, intervals, and corrected paired tests of each method against `baseline`.

    Example:
        compare(vl.evaluate(lists, judged), baseline="SR").table
    """
    settings, values = _by_query(scores)
    keys = list(settings.columns.drop("method"))
    family = settings.groupby(keys, sort=False, dropna=False).ngroup()
    bases = family[settings["method"] == baseline]
    if len(bases) != family.nunique():
        methods = ", ".join(settings["method"].unique())
        raise InputError(f"the baseline {baseline!r} is missing from scores of {methods}")
    base_column = family.map(pd.Series(bases.index, index=bases))
    differences = values - values[base_column].to_numpy()
    low, high = interval(differences.to_numpy(), seed)
    table = _means(settings, values, seed).assign(
        difference=differences.mean(), difference_low=low, difference_high=high
    )
    tested = table.index[table["method"] != baseline]
    p = pd.Series([paired_p(differences[at].to_numpy()) for at in tested], tested, dtype=float)
    corrected = p.groupby(family[tested]).transform(lambda values: holm(values.to_numpy()))
    return Comparison(table.assign(p=p, p_holm=corrected, baseline=baseline), baseline)
