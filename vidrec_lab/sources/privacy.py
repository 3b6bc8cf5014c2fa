"""Who counts as a person, and what a collection keeps of raters in place of their names."""

from pathlib import Path

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.collection import Collection, store
from vidrec_lab.support.errors import InputError

# One "[deleted]" under every video would link them all.
_NOBODY = (
    r" *|[\[(<]?(deleted|removed)([ _-](user|account))?[\])>]?|\[(unknown|anonymous)\]"
    # How R, pandas, SQL, JavaScript and spreadsheets write a missing value.
    r"|-+|\?|[\[(<]?(na|#?n/a|nan|null|nil|none|undefined)[\])>]?|\\N"
)
_RATER = "rater #"


def is_nobody(names: pd.Index) -> Array:
    """Which names stand for an empty or deleted author."""
    return np.asarray(names.str.fullmatch(_NOBODY, case=False), dtype=bool)


def number_raters(judged: pd.DataFrame) -> pd.DataFrame:
    """Name raters by order of first appearance. A rater's later grade for a pair stands."""
    named = judged["rater"] != ""
    if not named.any():
        return judged
    who = judged["rater"].mask(judged["mark"] != 0, "\0" + judged["mark"].astype(str))[named]
    numbers = pd.Series(pd.factorize(who)[0] + 1, who.index).astype(str)
    judged = judged.assign(rater=(_RATER + numbers).reindex(judged.index, fill_value=""))
    answer = ["kind", "query", "video", "rater"]
    judged["grade"] = judged["grade"].mask(named, judged.groupby(answer)["grade"].transform("last"))
    return judged[~(named & judged.duplicated(answer))].reset_index(drop=True)


def key_for_update(folder: Path) -> bytes:
    """The key without which later data cannot be matched to a collection's users."""
    if not store.is_collection(folder):
        Collection.open(folder)  # says what is wrong
    if (key := store.read_key(folder)) is None:
        raise InputError(
            f"{folder} has no {store.KEY_FILE.as_posix()}, so new users cannot be matched to its"
            " own; update the collection that it was shared from"
        )
    return key
