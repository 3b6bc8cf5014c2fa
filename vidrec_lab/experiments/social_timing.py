"""What SAR and its hash table are timed against (Zhou et al. 5.4.1), compiled as they are.

The paper's descriptors are sets of strings, so every rival here starts from the query's user
names. The two dictionaries have the `get` of `ChainedHash`.
"""

from functools import cached_property
from itertools import repeat

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.hashing import (
    ChainedHash,
    Names,
    encoded,
    same_name,
    spelled,
    user_names,
)
from vidrec_lab.algorithms.zhou.labels import UNSEEN


class NameSets:
    """Each video's users as a set of names, and three ways to get Eq. 5 for one query.

    Each takes the query's names and gives a score for every video.

    >>> videos = NameSets(sparse.csr_array([[1, 1, 0], [0, 1, 1]]))
    >>> videos.by_nested_loops(videos.names_of(0)).round(2).tolist()
    [1.0, 0.33]
    """

    def __init__(self, incidence: sparse.csr_array) -> None:
        self._incidence, self._starts = incidence, incidence.indptr.astype(np.int64)
        self._names, self._sizes = user_names(incidence.indices), np.diff(self._starts)

    def names_of(self, video: int) -> Array:
        return self._names[self._starts[video] : self._starts[video + 1]]

    def by_nested_loops(self, query: Names) -> Floats:
        """Compare each name with each of the query's: the paper's quadratic comparison."""
        return self._jaccard(_nested(self._starts, spelled(self._names), spelled(query)), query)

    def by_hash_set(self, query: Names) -> Floats:
        """Look each name up in a hash table of the query's."""
        found = ChainedHash(query, np.zeros(len(query), np.int32)).get(self._names) != UNSEEN
        return self._jaccard(np.diff(np.append(0, np.cumsum(found))[self._starts]), query)

    def by_inverted_index(self, query: Names) -> Floats:
        """Look each of the query's names up in a table of all users, which lists their videos."""
        users, videos_of = self._inverted
        known = users.get(query)
        met = videos_of[known[known != UNSEEN]].indices
        return self._jaccard(np.bincount(met, minlength=len(self._sizes)), query)

    @cached_property
    def _inverted(self) -> tuple[ChainedHash, sparse.csr_array]:
        users = np.arange(self._incidence.shape[1])
        return ChainedHash(user_names(users), users), self._incidence.T.tocsr()

    def _jaccard(self, shared: Ints, query: Names) -> Floats:
        return np.asarray(shared / np.maximum(self._sizes + len(query) - shared, 1))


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
def _nested(starts: Ints, names: Array, query: Array) -> Ints:
    shared = np.zeros(len(starts) - 1, np.int64)
    for video in range(len(shared)):
        for at in range(starts[video], starts[video + 1]):
            for row in range(len(query)):
                if same_name(query, row, names, at):
                    shared[video] += 1
                    break
    return shared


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
