"""Which rows and columns of a table of scores are worth showing to a reader."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.evaluation.judgments import HELD_OUT
from vidrec_lab.support.errors import InputError

Methods = Sequence[str] | Mapping[str, str] | None
MEASURED_BY = ("judgments", "metric", "cutoff")
USUAL_CUTOFF = 10


def telling(table: pd.DataFrame) -> pd.DataFrame:
    """The rows without the metrics that only repeat another.

    Under yes-or-no judgments AR is 1 + 4·AC, so it goes. Under held-out judgments the hit rate
    replaces both.

    >>> rows = pd.DataFrame({"metric": ["AR", "AC", "MAP"], "mean": [2.0, 0.25, 0.1]})
    >>> list(telling(rows)["metric"])
    ['AC', 'MAP']
    """
    if not {"metric", "mean"} <= set(table) or not table["metric"].isin(["AR", "AC"]).any():
        return table
    kinds = table["judgments"].fillna("") if "judgments" in table else pd.Series("", table.index)
    kept = []
    for kind, rows in table.groupby(kinds.to_numpy(), sort=False):
        ar, ac = (np.sort(rows.loc[rows["metric"] == name, "mean"]) for name in ("AR", "AC"))
        if kind == HELD_OUT and (hit := rows["metric"].eq("hit")).any():
            kept += [rows[hit], rows[~rows["metric"].isin(["AR", "AC", "hit"])]]
        else:
            same = len(ar) == len(ac) and np.allclose(ar, 1 + 4 * ac, atol=1e-4, equal_nan=True)
            kept.append(rows[~rows["metric"].isin(["AR"] * bool(same))])
    return pd.concat(kept)


def metric_label(metric: object, cutoff: object = None) -> str:
    """A metric and its cut-off as a heading.

    >>> metric_label("hit", 10.0), metric_label(None, 5), metric_label("AUC")
    ('hit rate@10', 'top 5', 'AUC')
    """
    name = "" if pd.isna(metric) else {"hit": "hit rate"}.get(str(metric), str(metric))
    if pd.isna(cutoff) or not cutoff:
        return name
    return f"{name}@{plain(cutoff)}" if name else f"top {plain(cutoff)}"


def plain(value: object) -> str:
    """A setting's value as text: 10.0 is "10", and a missing value is empty."""
    return "" if pd.isna(value) else f"{value:g}" if isinstance(value, float) else str(value)


def at_usual_cutoff(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of each metric at its cut-off nearest to ten."""
    if "cutoff" not in table:
        return table
    away = (table["cutoff"] - USUAL_CUTOFF - 0.25).abs().fillna(0)
    keys = [table[name] for name in ("data", "judgments", "metric") if name in table]
    nearest = away.groupby(keys, dropna=False).transform("min") if keys else away.min()
    return table[away == nearest]


def naming_columns(table: pd.DataFrame, given: Sequence[str], value: str = "mean") -> list[str]:
    """The first few settings that, with the `given` columns, tell the rows apart.

    A setting is a column before `value`, a column of text, k or omega.
    """
    before = table.columns[: table.columns.get_loc(value)]
    text = table.select_dtypes(exclude=["number", "bool"]).columns
    settings = [*before, *text, *table.columns.intersection(["k", "omega"])]
    chosen: list[str] = []

    def distinct(columns: list[str]) -> int:
        return len(table[columns].drop_duplicates()) if columns else 1

    # Words come before numbers, since a number may be a tuned value that only follows the words.
    for name in sorted(settings, key=lambda name: (name != "method", name not in text)):
        known = [*given, *chosen]
        if name not in (*known, value) and distinct([*known, name]) > distinct(known):
            chosen.append(name)
    return sorted(chosen, key=lambda name: (name != "method", settings.index(name)))


def choosing_column(options: Mapping[str, Any]) -> str:
    """The column whose values `methods` chooses from, given the options of `curves` or `dots`."""
    drawn = [options[name] for name in ("row", "line") if options.get(name)]
    return str(drawn[0]) if drawn and "method" not in drawn else "method"


def names_of(methods: Methods, held: Iterable[object]) -> dict[str, str]:
    """Each chosen method's name in a table that has `held`, and the name to show for it.

    A list may rename a method as "OLD=NEW". OLD may itself hold an equals sign.

    >>> names_of(["k = 5=Few", "k = 9"], ["k = 5", "k = 9"])
    {'k = 5': 'Few', 'k = 9': 'k = 9'}
    """
    if isinstance(methods, Mapping):
        return dict(methods)
    known, names = sorted(map(plain, held), key=len, reverse=True), {}
    for given in [methods] if isinstance(methods, str) else methods or ():
        old = next((name for name in known if f"{given}=".startswith(f"{name}=")), given)
        names[old] = given[len(old) + 1 :] or old
    return names


def chosen(table: pd.DataFrame, methods: Methods, column: str = "method") -> pd.DataFrame:
    """The rows of these methods, in their order. A dictionary also renames them.

    The column `known_as` then has their old names, by which they keep their looks.

    >>> rows = pd.DataFrame({"method": ["CR", "SR", "CSF"], "mean": [1, 2, 3]})
    >>> chosen(rows, {"CSF": "Ours", "CR": "CR"}).to_dict("list")
    {'method': ['Ours', 'CR'], 'mean': [3, 1], 'known_as': ['CSF', 'CR']}
    """
    if not methods:
        return table
    held = table.get(column, pd.Series()).map(plain)
    names = names_of(methods, held.unique())
    if unknown := [name for name in names if name not in set(held)]:
        offered = ", ".join(held.unique()) or "none"
        raise InputError(f"no {column} is named {unknown[0]!r}; the table has {offered}")
    if len(set(names.values())) < len(names):
        raise InputError(f"two rows of {column} would get the same name")
    if "known_as" not in table and any(old != new for old, new in names.items()):
        table = table.assign(known_as=held)
    rows = pd.concat(table[held == old].assign(**{column: new}) for old, new in names.items())
    renamed = rows.replace({"baseline": names}) if column == "method" else rows
    return renamed.reset_index(drop=True)
