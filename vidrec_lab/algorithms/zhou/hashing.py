"""The chained hash table from user names to sub-communities (Zhou et al. 4.2.3, Figure 4)."""

from collections.abc import Sequence
from itertools import count
from math import isqrt

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.labels import UNSEEN

LEFT, RIGHT, SEED = 5, 2, 31
_END = -1
Names = Array | Sequence[str]


def shift_add_xor(name: str, size: int, seed: int = SEED) -> int:
    """Hash a name to a bucket from 0 to `size` - 1 (Zhou et al., Eq. 7).

        h = seed;   for each byte c:  h = h xor ((h << 5) + (h >> 2) + c);   bucket = h mod size

    The bytes are UTF-8, and the words are unsigned and of 32 bits. `ChainedHash` runs a compiled
    copy, `_bucket`, in its place. The hash decides only how long a lookup takes, and no score.

    >>> shift_add_xor("a", size=1000)  # 31 xor (992 + 7 + 97) is 1,111
    111
    """
    h = seed
    for c in name.encode():
        h ^= ((h << LEFT) + (h >> RIGHT) + c) & 0xFFFFFFFF
    return h % size


def user_names(users: Ints) -> Array:
    """A distinct name of 12 letters and digits for each user's ordinal, as an array of bytes.

    Pseudonyms differ with each import's key, so bucket lengths measured on them would too.
    """
    letters = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz234567", np.uint8)
    mask = np.uint64(2**60 - 1)
    mixed = np.asarray(users).astype(np.uint64) + np.uint64(1)
    for odd in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):  # each step is one-to-one on 60 bits
        mixed = mixed * np.uint64(odd) & mask
        mixed ^= mixed >> np.uint64(31)
    places = [letters[mixed >> np.uint64(shift) & np.uint64(31)] for shift in range(0, 60, 5)]
    return np.stack(places, axis=1).view("S12").ravel()


def encoded(names: Names) -> Array:
    """Names as an array of UTF-8 byte strings."""
    if isinstance(names, np.ndarray) and names.dtype.kind == "S":
        return np.ascontiguousarray(names)
    return np.array([name.encode() for name in names], dtype="S")


def spelled(names: Names) -> Array:
    """Names as rows of bytes, padded with zeros."""
    strings = encoded(names)
    return strings.view(np.uint8).reshape(len(strings), strings.itemsize)


def _prime_from(least: int) -> int:
    return next(n for n in count(max(least, 2)) if all(n % d for d in range(2, isqrt(n) + 1)))


class ChainedHash:
    """A table from user names to sub-communities. A new entry heads its bucket's chain.

    The number of buckets is a prime, never below the number of keys. `lookups` and `comparisons`
    count the names that `get` was asked for, and the string comparisons that they took.

    >>> ChainedHash(["ann", "bo"], parts=[0, 1]).get(["bo", "cy"]).tolist()
    [1, -1]
    """

    def __init__(self, names: Names = (), parts: Ints | Sequence[int] = ()) -> None:
        self.lookups = self.comparisons = self._size = 0
        self._keys, self._parts = np.zeros((0, 1), np.uint8), np.zeros(0, np.int32)
        self._rebuild(len(names), spelled(names).shape[1])
        self.put(names, parts)

    @classmethod
    def of_partition(cls, labels: Ints) -> "ChainedHash":
        """The table of every user who has a part, under `user_names`."""
        known = np.flatnonzero(labels >= 0)
        return cls(user_names(known), labels[known])

    def __len__(self) -> int:
        return self._size

    def get(self, names: Names) -> Ints:
        """The part of each name; -1 for one that is not in the table."""
        parts, comparisons = _get(self._heads, self._next, self._keys, self._parts, spelled(names))
        self.lookups += len(names)
        self.comparisons += comparisons
        return np.asarray(parts)

    def put(self, names: Names, parts: Ints | Sequence[int]) -> None:
        """Set each name's part, adding the names that are new."""
        keys, values = spelled(names), np.array(parts, dtype=np.int32)
        if len(keys) != len(values):
            raise ValueError(f"{len(keys)} names but {len(values)} parts")
        if keys.shape[1] > self._keys.shape[1]:
            self._rebuild(len(self._heads), keys.shape[1])
        while (done := self._insert(keys, values)) < len(keys):
            keys, values = keys[done:], values[done:]
            self._rebuild(max(2 * self._size, self._size + len(keys)), self._keys.shape[1])

    def bucket_lengths(self) -> Ints:
        """How many keys each bucket holds."""
        lengths = np.zeros(len(self._heads), dtype=np.int64)
        buckets, at = np.arange(len(lengths)), self._heads
        while len(buckets := buckets[at != _END]):
            lengths[buckets] += 1
            at = self._next[at[at != _END]]
        return lengths

    def _insert(self, keys: Array, parts: Ints) -> int:
        chains = self._heads, self._next, self._keys, self._parts
        self._size, done = _put(*chains, self._size, keys, parts)
        return int(done)

    def _rebuild(self, least: int, width: int) -> None:
        keys, parts = self._keys[: self._size], self._parts[: self._size]
        buckets = _prime_from(least)
        self._heads, self._next = np.full((2, buckets), _END, np.int32)
        self._keys, self._parts = np.zeros((buckets, width), np.uint8), np.zeros(buckets, np.int32)
        self._size = 0
        self._insert(keys, parts)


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


@kernel(inline="always")
def _bucket(names: Array, row: int, size: int) -> int:
    h = SEED
    for place in range(names.shape[1]):
        if names[row, place] == 0:
            break
        h ^= ((h << LEFT) + (h >> RIGHT) + names[row, place]) & 0xFFFFFFFF
    return h % size


@kernel()
def _get(heads: Ints, chain: Ints, keys: Array, parts: Ints, names: Array) -> tuple[Ints, int]:
    found, comparisons = np.full(len(names), UNSEEN, np.int32), 0
    for row in range(len(names)):
        at = heads[_bucket(names, row, len(heads))]
        while at != _END:
            comparisons += 1
            if same_name(keys, at, names, row):
                found[row] = parts[at]
                break
            at = chain[at]
    return found, comparisons


@kernel()
def _put(
    heads: Ints, chain: Ints, keys: Array, parts: Ints, size: int, names: Array, values: Ints
) -> tuple[int, int]:
    """The new size, and how many names were set before the table filled."""
    for row in range(len(names)):
        bucket = _bucket(names, row, len(heads))
        at = heads[bucket]
        while at != _END and not same_name(keys, at, names, row):
            at = chain[at]
        if at == _END:
            if size == len(heads):
                return size, row
            at, size = size, size + 1
            chain[at], heads[bucket] = heads[bucket], at
            for place in range(names.shape[1]):
                keys[at, place] = names[row, place]
        parts[at] = values[row]
    return size, len(names)
