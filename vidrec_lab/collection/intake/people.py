"""Who counts as a person, and what a collection keeps of raters in place of their names."""

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array

# One "[deleted]" under every video would link them all.
_NOBODY = (
    r" *|\*+|[\[(<]?(deleted|removed|redacted|withheld|unknown|anonymous|anonymi[sz]ed)"
    r"([ _-]?(user|account|author))?[\])>]?"
    # How R, pandas, SQL, JavaScript and spreadsheets write a missing value.
    r"|-+|\?|[\[(<]?(na|#?n/a|nan|null|nil|none|undefined)[\])>]?|\\N"
)
_RATER = "rater #"
_CHANNEL = r"^(?:(?:https?://)?(?:www\.|m\.)?youtube\.com)?/?channel/(UC[\w-]+)/?$"


def is_nobody(names: pd.Index) -> Array:
    """Which names stand for an empty or deleted author."""
    return np.asarray(names.str.fullmatch(_NOBODY, case=False), dtype=bool)


def without_address(users: pd.Series) -> pd.Series:
    """Tools give a YouTube channel as `UC…`, as `/channel/UC…` or as its whole address.

    >>> without_address(pd.Series(["/channel/UCa", "UCa", "ann"])).tolist()
    ['UCa', 'UCa', 'ann']
    """
    return users.astype(str).str.replace(_CHANNEL, r"\1", regex=True)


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
