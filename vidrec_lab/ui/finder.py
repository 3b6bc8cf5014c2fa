"""Find videos by the words of their titles, or by their ids."""

import re

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Ints


def matches(ids: pd.Index, words: pd.Series, text: str) -> Ints:
    """The rows whose `words`, in folded case, hold every word of `text`, the best first.

    The very id comes first, then whole words, the starts of words, and the rest. The rest are kept
    because some scripts put no spaces between words.

    >>> words = pd.Series(["location", "catch", "a cat!", "dog"])
    >>> matches(pd.Index(["1", "2", "3", "4"]), words, "Cat").tolist()
    [2, 1, 0]
    """
    wanted, rows = text.casefold().split(), np.arange(len(ids))
    for word in wanted:
        rows = rows[words.iloc[rows].str.contains(word, regex=False).to_numpy(bool)]
    fit = np.zeros(len(rows))
    for word in map(re.escape, wanted):
        start, whole = re.compile(rf"(?<!\w){word}"), re.compile(rf"(?<!\w){word}(?!\w)")
        # A whole word counts for more than the starts of all of the others.
        fit += [
            len(wanted) + 1 if whole.search(found) else bool(start.search(found))
            for found in words.iloc[rows]
        ]
    return rows[np.lexsort((-fit, ids[rows] != text.strip()))]
