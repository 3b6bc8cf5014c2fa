"""The chained hash table from user names to sub-communities (Zhou et al. 4.2.3, Figure 4)."""

from base64 import b64encode
from collections.abc import Sequence
from itertools import count
from math import isqrt

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.communities import UNSEEN

LEFT, RIGHT, SEED = 5, 2, 31  # the paper gives no values
_END = -1  # of a chain
Names = Array | Sequence[str]


@kernel(inline="always")
def shift_add_xor(names: Array, row: int, buckets: int) -> int:
    """The bucket of one of the `names`, which are rows of bytes (Zhou et al., Eq. 7).

        h = seed;   for each byte c:  h = h xor ((h << L) + (h >> R) + c);   bucket = h mod T

    The words are unsigned and of 32 bits. The hash decides how long a lookup takes, and no score.

    >>> shift_add_xor(spelled(["a"]), 0, 1000)  # 31 xor (992 + 7 + 97) is 1,111
    111
    """
    h = SEED
    for place in range(names.shape[1]):
        if names[row, place] == 0:
            break
        h ^= ((h << LEFT) + (h >> RIGHT) + names[row, place]) & 0xFFFFFFFF
    return h % buckets


class ChainedHash:
    """A table from user names to sub-communities (Zhou et al., Figure 4).

    An entry is a key, a part and the place of the next entry in the same bucket. A new entry heads
    its bucket's chain. The number of buckets is a prime, never below the number of keys. A name is
    any string without a NUL.

    >>> ChainedHash(["ann", "bo"], parts=[0, 1]).get(["bo", "cy"]).tolist()
    [1, -1]
    """

    def __init__(self, names: Names = (), parts: Ints | Sequence[int] = ()) -> None:
        self._keys, self._parts, self._size = np.zeros((0, 1), np.uint8), np.zeros(0, np.int32), 0
        self._rebuild(len(names), spelled(names).shape[1])
        self.put(names, parts)

    @classmethod
    def of_partition(cls, labels: Ints) -> "ChainedHash":
        """The table of every user who has a part, under `user_names`."""
        known = np.flatnonzero(labels >= 0)
        return cls(user_names(known), labels[known])

    def get(self, names: Names) -> Ints:
        """The part of each name; -1 for one that is not in the table."""
        return self._parts[self._places(spelled(names), add=False)]

    def put(self, names: Names, parts: Ints | Sequence[int]) -> None:
        """Set each name's part, adding the names that are new."""
        keys, values = spelled(names), np.array(parts, dtype=np.int32)
        if len(keys) != len(values):
            raise ValueError(f"{len(keys)} names but {len(values)} parts")
        most = self._size + len(keys)
        if most > len(self._heads) or keys.shape[1] > self._keys.shape[1]:
            self._rebuild(2 * most, max(keys.shape[1], self._keys.shape[1]))
        self._parts[self._places(keys, add=True)] = values

    def _places(self, names: Array, add: bool) -> Ints:
        found, self._size = _walk(self._heads, self._next, self._keys, self._size, names, add)
        return np.asarray(found)

    def _rebuild(self, least: int, width: int) -> None:
        keys, parts, self._size = self._keys[: self._size], self._parts[: self._size], 0
        buckets = next(n for n in count(max(least, 2)) if all(n % np.arange(2, isqrt(n) + 1)))
        self._heads, self._next = np.full((2, buckets), _END, np.int32)
        self._keys = np.zeros((buckets, width), np.uint8)
        self._parts = np.full(buckets + 1, UNSEEN, np.int32)  # The last place is that of _END.
        self._parts[self._places(keys, add=True)] = parts


@kernel()
def _walk(
    heads: Ints, chain: Ints, keys: Array, size: int, names: Array, add: bool
) -> tuple[Ints, int]:
    """Follow each name's chain to its entry. A name with none gets a new one, if `add` is set.

    Returns the place of each name's entry, or _END, and the new number of entries.
    """
    found = np.empty(len(names), np.int64)
    for row in range(len(names)):
        bucket = shift_add_xor(names, row, len(heads))
        at = heads[bucket]
        while at != _END and not same_name(keys, at, names, row):
            at = chain[at]
        if at == _END and add:
            at, size = size, size + 1
            chain[at], heads[bucket] = heads[bucket], at
            for place in range(names.shape[1]):
                keys[at, place] = names[row, place]
        found[row] = at
    return found, size


@kernel(inline="always")
def same_name(keys: Array, at: int, names: Array, row: int) -> bool:
    """One string comparison, between rows of two arrays from `spelled`."""
    width = min(keys.shape[1], names.shape[1])
    for place in range(width):
        if keys[at, place] != names[row, place]:
            return False
    if keys.shape[1] > width:
        return bool(keys[at, width] == 0)
    return bool(names.shape[1] == width or names[row, width] == 0)


def user_names(users: Ints) -> Array:
    """A distinct name of eight characters for each user's number, as an array of bytes.

    Pseudonyms differ with each import's key, so times that were measured on them would too.
    """
    scrambled = (np.asarray(users).astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4B)  # odd
    low_bytes = scrambled.astype(">u8").view(np.uint8).reshape(-1, 8)[:, 2:]
    return np.frombuffer(bytearray(b64encode(low_bytes.tobytes())), "S8")


def spelled(names: Names) -> Array:
    """Names as rows of UTF-8 bytes, padded with zeros. An array of byte strings is taken as is."""
    if not (isinstance(names, np.ndarray) and names.dtype.kind == "S"):
        names = np.array([name.encode() for name in names], dtype="S")
    return np.ascontiguousarray(names).view(np.uint8).reshape(len(names), names.itemsize)
