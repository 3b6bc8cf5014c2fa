"""What SAR and its hash table are timed against (Zhou et al. 5.4.1), compiled as they are.

Each takes one query. The two dictionaries have the `get` of `ChainedHash`.
"""

from itertools import repeat

import numpy as np
from scipy import sparse

from vidrec_lab.arrays import Array, Floats, Ints
from vidrec_lab.compiled import kernel
from vidrec_lab.social.hashing import Names, encoded, same_name, spelled
from vidrec_lab.social.labels import UNSEEN


def jaccard_nested(incidence: sparse.csr_array, users: Ints) -> Floats:
    """Eq. 5 for every video, comparing each of its users with each of the query's."""
    asked = users.astype(incidence.indices.dtype)
    return np.asarray(_nested(incidence.indptr, incidence.indices, asked))


def jaccard_hash_set(incidence: sparse.csr_array, users: Ints) -> Floats:
    """Eq. 5 for every video, looking each of its users up in a hash set of the query's."""
    asked = users.astype(incidence.indices.dtype)
    return np.asarray(_hash_set(incidence.indptr, incidence.indices, asked))


class LinearDictionary:
    """Names and their parts in a list, searched from the start: CSF-SAR without its hash table."""

    def __init__(self, names: Names, parts: Ints) -> None:
        self._keys, self._parts = spelled(names), np.array(parts, dtype=np.int32)
        self.lookups = self.comparisons = 0

    def get(self, names: Names) -> Ints:
        parts, comparisons = _linear_get(self._keys, self._parts, spelled(names))
        self.lookups += len(names)
        self.comparisons += comparisons
        return np.asarray(parts)


class NativeDictionary:
    """Names and their parts in Python's dict, with the loop over names in C too."""

    def __init__(self, names: Names, parts: Ints) -> None:
        self._parts = dict(zip(encoded(names).tolist(), np.asarray(parts).tolist(), strict=True))

    def get(self, names: Names) -> Ints:
        found = map(self._parts.get, encoded(names).tolist(), repeat(UNSEEN))
        return np.fromiter(found, np.int32, len(names))


@kernel()
def _nested(starts: Ints, users: Ints, query: Ints) -> Floats:
    scores = np.zeros(len(starts) - 1)
    for video in range(len(scores)):
        shared = 0
        for at in range(starts[video], starts[video + 1]):
            user = users[at]
            for place in range(len(query)):
                shared += query[place] == user
        scores[video] = shared / max(len(query) + starts[video + 1] - starts[video] - shared, 1)
    return scores


@kernel()
def _hash_set(starts: Ints, users: Ints, query: Ints) -> Floats:
    scores, asked = np.zeros(len(starts) - 1), set(query)
    for video in range(len(scores)):
        shared = 0
        for at in range(starts[video], starts[video + 1]):
            shared += users[at] in asked
        scores[video] = shared / max(len(query) + starts[video + 1] - starts[video] - shared, 1)
    return scores


@kernel()
def _linear_get(keys: Array, parts: Ints, names: Array) -> tuple[Ints, int]:
    found, comparisons = np.full(len(names), UNSEEN, np.int32), 0
    for row in range(len(names)):
        for at in range(len(keys)):
            comparisons += 1
            if same_name(keys, at, names, row):
                found[row] = parts[at]
                break
    return found, comparisons
