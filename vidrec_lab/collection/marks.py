"""Keyed digests, by which a collection knows a name again without keeping it."""

import hashlib

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Ints

_BATCH = 500_000


def folded(words: pd.Series) -> pd.Series:
    """Names that people type, unlike ids, are the same in any letter case and spacing."""
    return words.str.normalize("NFKC").str.casefold().str.replace(r"\s+", " ", regex=True)


def pseudonym(name: str, key: bytes) -> str:
    """A keyed hash: the same for the same name, and of no use without the key."""
    return hashlib.blake2b(name.encode(), key=key, digest_size=12).hexdigest()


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
