"""Count a comment once, though several files or updates hold it."""

from itertools import product

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.collection.schema import PRECISIONS, UNITS, conform

_SAME_ID = ["video", "user", "mark"]
_WHEN = ["time", "time_precision"]
_UNDATED = len(PRECISIONS.categories)
# Vagueness and shift. Tools that give ids work times out from "3 months ago", a unit off at worst.
_STEPS = [*product(range(_UNDATED), [0]), *product(range(1, _UNDATED), [-1, 1]), (_UNDATED, 0)]


def once_each(comments: pd.DataFrame) -> pd.DataFrame:
    """Keep a comment with an id where it was first seen, with the most precise time seen."""
    comments = comments.reset_index(drop=True)
    marked = comments["mark"][comments["mark"] != 0]
    twice = comments.loc[marked.index[marked.duplicated(keep=False)]]
    if twice.empty:
        return comments
    best = twice.sort_values("time_precision", kind="stable").drop_duplicates(_SAME_ID)
    first = twice.drop_duplicates(_SAME_ID)
    timed = first[_SAME_ID].merge(best, on=_SAME_ID, how="left").set_index(first.index)
    for column in _WHEN:
        comments.loc[first.index, column] = timed[column]
    return comments.drop(twice.index.difference(first.index)).reset_index(drop=True)


def pair_off(known: pd.DataFrame, later: pd.DataFrame) -> tuple[Ints, Ints]:
    """The index labels of the rows that are alike in every column, paired one to one."""

    def numbered(rows: pd.DataFrame) -> pd.DataFrame:
        turn = rows.groupby(list(rows), dropna=False, sort=False).cumcount()
        return rows.assign(turn=turn, row=rows.index)

    pairs = numbered(known).merge(numbered(later), on=[*known, "turn"])
    return pairs["row_x"].to_numpy(), pairs["row_y"].to_numpy()


def _vagueness(comments: pd.DataFrame) -> Array:
    levels = comments["time_precision"].cat.codes.clip(lower=0)
    return np.where(comments["time"].isna(), _UNDATED, levels)


def _seen_to(
    level: int, comments: pd.DataFrame, rows: Array, who: list[str], shift: int = 0
) -> pd.DataFrame:
    """`who` of these rows, and their time as a source of that vagueness would give it."""
    chosen = comments.loc[rows, who]
    if level == _UNDATED:
        return chosen
    times = comments["time"].to_numpy()[rows].astype(f"datetime64[{UNITS[level]}]")
    return chosen.assign(time=times.view(np.int64) + shift)


def add_comments(
    known: pd.DataFrame, later: pd.DataFrame, who: list[str], id_column: str, no_id: object
) -> pd.DataFrame:
    """`known`, then the comments of `later` that it lacks. `once_each` settles those with ids.

    Where either has no id, two are one if they agree in `who`, and in time as far as the vaguer
    one goes. The closest times pair off first. The id and the more precise time are kept.
    """
    known, later = (
        rows.reset_index(drop=True).assign(**conform("comments", rows.filter(_WHEN))[_WHEN])
        for rows in (known, later)
    )
    old_bare, new_bare = (rows[id_column].eq(no_id).to_numpy() for rows in (known, later))
    old_vague, new_vague = _vagueness(known), _vagueness(later)
    first = ~pd.concat([known[id_column], later[id_column]]).duplicated().to_numpy()
    old_free, new_free = old_bare | first[: len(known)], new_bare | first[len(known) :]
    repeated = np.zeros(len(later), dtype=bool)
    for level, shift in _STEPS:
        by_time = [
            (old_vague == level, new_vague <= level),
            (old_vague < level, new_vague == level),
        ]
        by_id = [(~old_bare if shift else True, new_bare), (old_bare, ~new_bare)]
        for (old_timed, new_timed), (old_named, new_named) in product(by_time, by_id):
            old, new = old_free & old_timed & old_named, new_free & new_timed & new_named
            if not (old.any() and new.any()):
                continue
            old, new = pair_off(
                _seen_to(level, known, old, who), _seen_to(level, later, new, who, shift)
            )
            old_free[old], new_free[new], repeated[new] = False, False, True
            sharper = new_vague[new] < old_vague[old]
            for column, taken in (*((c, sharper) for c in _WHEN), (id_column, ~new_bare[new])):
                if taken.any():
                    known.loc[old[taken], column] = later[column].array[new[taken]]
    return pd.concat([known, later[~repeated]], ignore_index=True)
