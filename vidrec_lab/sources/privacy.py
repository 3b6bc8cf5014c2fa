"""What a collection keeps of people in place of their names."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from vidrec_lab.arrays import Array, Ints
from vidrec_lab.collection import Collection, store
from vidrec_lab.errors import InputError

# One "[deleted]" under every video would link them all.
_NOBODY = (
    r" *|[\[(<]?(deleted|removed)([ _-](user|account))?[\])>]?|\[(unknown|anonymous)\]"
    # How R, pandas, SQL, JavaScript and spreadsheets write a missing value.
    r"|-+|\?|[\[(<]?(na|#?n/a|nan|null|nil|none|undefined)[\])>]?|\\N"
)
_RATER = "rater #"
_BATCH = 500_000


def pseudonym(name: str, key: bytes) -> str:
    """A keyed hash: the same for the same name, and of no use without the key."""
    return hashlib.blake2b(name.encode(), key=key, digest_size=12).hexdigest()


def is_nobody(names: pd.Index) -> Array:
    """Which names stand for an empty or deleted author."""
    return np.asarray(names.str.fullmatch(_NOBODY, case=False), dtype=bool)


def marks(ids: pd.Series, key: bytes) -> Ints:
    """A keyed 64-bit digest (SipHash) of each id; 0 where there is none."""
    ids = ids.astype(str).fillna("")
    hash_key = pseudonym("\0marks", key)[:16]
    found = np.zeros(len(ids), dtype=np.int64)
    for start in range(0, len(ids), _BATCH):
        batch = ids.iloc[start : start + _BATCH].to_numpy(object)
        digests = pd.util.hash_array(batch, hash_key=hash_key, categorize=False)
        found[start : start + _BATCH] = np.where(batch == "", 0, digests.view(np.int64))
    return found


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
