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
    alike = twice.sort_values("time_precision", kind="stable").groupby(_SAME_ID)
    comments.loc[twice.index, _WHEN] = alike[_WHEN].transform("first")
    return comments.drop(twice.index[twice.duplicated(_SAME_ID)]).reset_index(drop=True)


def pair_off(known: pd.DataFrame, later: pd.DataFrame) -> tuple[Ints, Ints]:
    """The index labels of the rows that are alike in every column, paired one to one."""

    def numbered(rows: pd.DataFrame) -> pd.DataFrame:
        turn = rows.groupby(list(rows), dropna=False, sort=False).cumcount()
        return rows.assign(turn=turn, row=rows.index)

    pairs = numbered(known).merge(numbered(later), on=[*known, "turn"])
    return pairs["row_x"].to_numpy(), pairs["row_y"].to_numpy()


def add_comments(
    known: pd.DataFrame, later: pd.DataFrame, who: list[str], id_column: str, no_id: object
) -> pd.DataFrame:
    """`known`, then the comments of `later` that it lacks. `once_each` settles those with ids.

    Where either has no id, two are one if they agree in `who`, and in time as far as the vaguer
    one goes. The closest times pair off first. The id and the more precise time are kept.
    """
    both = pd.concat([known, later], ignore_index=True)
    both[_WHEN] = conform("comments", both.filter(_WHEN))[_WHEN]
    vague = np.where(both["time"].isna(), _UNDATED, both["time_precision"].cat.codes.clip(lower=0))
    is_new, bare = both.index >= len(known), both[id_column].eq(no_id).to_numpy()
    free, repeated = bare | ~both[id_column].duplicated().to_numpy(), np.zeros(len(both), bool)

    def seen(rows: Array, level: int, shift: int = 0) -> pd.DataFrame:
        """`who` of these rows, and their time as a source of that vagueness would give it."""
        if level == _UNDATED:
            return both.loc[rows, who]
        times = both["time"].to_numpy()[rows].astype(f"datetime64[{UNITS[level]}]")
        return both.loc[rows, who].assign(time=times.view(np.int64) + shift)

    for level, shift in _STEPS:
        by_time = [(vague == level, vague <= level), (vague < level, vague == level)]
        by_id = [(~bare if shift else True, bare), (bare, ~bare)]
        for (old_timed, new_timed), (old_named, new_named) in product(by_time, by_id):
            old, new = free & ~is_new & old_timed & old_named, free & is_new & new_timed & new_named
            if old.any() and new.any():
                old, new = pair_off(seen(old, level), seen(new, level, shift))
                free[old], free[new], repeated[new] = False, False, True
                sharper = vague[new] < vague[old]
                for column, taken in (*((c, sharper) for c in _WHEN), (id_column, ~bare[new])):
                    both.loc[old[taken], column] = both[column].array[new[taken]]
    return both[~repeated].reset_index(drop=True)
