"""Every video's nearest neighbours by text or vectors, in close to linear time."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints, offsets_of
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.support.parallel import progress
from vidrec_lab.support.threads import in_threads, thread_count

EXACT_VECTORS = 20_000  # up to this many, comparing every pair costs about as much as an index
# A text may read this many entries of the inverted lists, or its share of the second number.
ENTRIES_EACH, ENTRIES_IN_ALL = 6_000, 400_000_000
_HNSW: Any = {"connectivity": 16, "expansion_add": 64, "expansion_search": 72}
_PIVOTS = 512
_SAMPLED = 8  # about this many texts are scored in full for each place in a list
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 4096, 8_000_000


def nearest_neighbours(
    rows: Floats | sparse.csr_array, k: int, seed: int = 0
) -> tuple[Ints, Floats]:
    """Find the `k` other rows with the highest cosine to each row.

    Small inputs are searched exactly. Beyond 20,000 vectors, candidates come from USearch's HNSW
    graph. Beyond about as many texts, a text reads only the heaviest entries of its words'
    inverted lists. Either may miss a neighbour, but every score is the true cosine.

    Args:
        rows: Shape (n, dimensions), dense or sparse. Each row has length 1, or is all zeros.
        k: The length of each list.
        seed: Sets the order in which vectors join the graph. The same seed gives the same lists.

    Returns:
        The neighbours' row numbers and their cosines, both of shape (n, k), best first. Ties go
        to the lower row. Only positive cosines are listed; lists are padded with -1 and 0.

    >>> vectors = np.array([[1.0, 0.0], [0.6, 0.8], [0.0, 1.0]])
    >>> neighbours, cosines = nearest_neighbours(vectors, k=2)
    >>> neighbours.tolist()
    [[1, -1], [2, 0], [1, -1]]
    >>> cosines.tolist()
    [[0.6, 0.0], [0.8, 0.6], [0.8, 0.0]]
    """
    size = rows.shape[0]
    found, best = np.full((size, k), -1, np.int64), np.zeros((size, k))
    if sparse.issparse(rows):
        _search_texts(sparse.csr_array(rows), found, best)
    elif size <= EXACT_VECTORS:
        for at in _batches(size, _CELLS_AT_ONCE // max(size, 1)):
            _keep_best(rows[at] @ rows.T, at[0], found, best)
    elif rows.any():
        _search_graph(np.ascontiguousarray(rows), seed, found, best)
    return found, best


def _batches(size: int, batch: int, label: str = "Finding neighbours") -> Iterable[Ints]:
    return progress(
        [np.arange(at, min(at + batch, size)) for at in range(0, size, batch)], label=label
    )


@kernel()
def _offer(found: Ints, best: Floats, row: int, score: float) -> None:
    """Put `row` into a list that is sorted by falling score and then by row, if it belongs."""
    place = len(found)
    while place and (best[place - 1], row) < (score, found[place - 1]):
        place -= 1
        if place + 1 < len(found):
            found[place + 1], best[place + 1] = found[place], best[place]
    if place < len(found):
        found[place], best[place] = row, score


@kernel()
def _keep_best(cosines: Floats, first: int, found: Ints, best: Floats) -> None:
    for row in range(first, first + len(cosines)):
        floor = 0.0
        for other, cosine in enumerate(cosines[row - first]):
            if cosine > floor and other != row:
                _offer(found[row], best[row], other, float(cosine))
                floor = best[row, -1]


@kernel(fastmath=True)
def _rescore(
    vectors: Floats, members: Ints, starts: Ints, near: Ints, first: int, found: Ints, best: Floats
) -> None:
    """Score each member of the groups from `first` on against those of the groups `near` it."""
    for line in range(len(near)):
        for row in members[starts[first + line] : starts[first + line + 1]]:
            for group in near[line]:
                for other in members[starts[group] : starts[group + 1]][: found.shape[1] + 1]:
                    cosine = 0.0
                    for axis in range(vectors.shape[1]):
                        cosine += vectors[row, axis] * vectors[other, axis]
                    # Offering each to the other finds neighbours that one search alone missed.
                    for one, two in ((row, other), (other, row)):
                        if one != two and cosine >= best[one, -1] and two not in found[one]:
                            _offer(found[one], best[one], two, cosine)


def _as_bytes(vectors: Floats) -> Ints:
    return np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8)


def _groups(vectors: Floats, seed: int) -> tuple[Ints, Ints]:
    """Group the rows that are equal as bytes, and give the members and where each group starts.

    A crowd of equal vectors would cut the graph apart, so only one of them joins it. The groups
    are ordered by their nearest among some random rows, which keeps the part of the graph that
    is in use within the processor's cache.
    """
    rows = np.flatnonzero(vectors.any(axis=1))
    pivots = vectors[np.random.default_rng(seed).permutation(rows)[:_PIVOTS]].T
    parts = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
    nearest = np.concatenate([(vectors[part] @ pivots).argmax(axis=1) for part in parts])
    firsts: dict[bytes, int] = {}
    codes = (code for part in parts for code in _as_bytes(vectors[part]))
    first = np.array([firsts.setdefault(code.tobytes(), at) for at, code in enumerate(codes)])
    _, group, sizes = np.unique(
        nearest[first] * len(rows) + first, return_inverse=True, return_counts=True
    )
    return rows[np.argsort(group, kind="stable")], offsets_of(sizes)


def _search_graph(vectors: Floats, seed: int, found: Ints, best: Floats) -> None:
    from usearch.index import Index

    members, starts = _groups(vectors, seed)
    leaders = members[starts[:-1]]
    graph = Index(ndim=vectors.shape[1], metric="cos", dtype="i8", **_HNSW)
    wanted = found.shape[1] + 10  # the vector itself, and near ties that bytes put out of order
    for at in _batches(len(leaders), _ROWS_AT_ONCE, "Indexing vectors"):
        # With several threads the graph would depend on their timing.
        graph.add(at, _as_bytes(vectors[leaders[at]]), threads=1)
    for at in _batches(len(leaders), _ROWS_AT_ONCE):
        asked = np.append(at, 0)  # USearch answers a batch of one in another form
        codes = _as_bytes(vectors[leaders[asked]])
        matches: Any = graph.search(codes, wanted, threads=thread_count())
        filled = np.arange(wanted) < matches.counts[:, None]
        near = np.where(filled, matches.keys.astype(np.int64), asked[:, None])[:-1]
        _rescore(vectors, members, starts, near, at[0], found, best)


def _search_texts(texts: sparse.csr_array, found: Ints, best: Floats) -> None:
    size = texts.shape[0]
    # With rare words first, what their short lists leave of the budget passes to the common ones.
    rarest_first = np.argsort(np.bincount(texts.indices, minlength=texts.shape[1]), kind="stable")
    texts = texts[:, rarest_first].sorted_indices().astype(np.float32)
    lists = texts.T.tocsr()
    word = np.repeat(np.arange(texts.shape[1]), np.diff(lists.indptr))
    heaviest_first = np.argsort(4.0 * word - lists.data, kind="stable")  # quicker than lexsort
    # Unsigned numbers spare the kernel a check for negative indices.
    own = texts.indptr.astype(np.uint32), texts.indices.astype(np.uint32), texts.data
    holders = lists.indices[heaviest_first].astype(np.uint32)
    inverted = lists.indptr.astype(np.int64), holders, lists.data[heaviest_first]
    budget = min(max(ENTRIES_EACH, ENTRIES_IN_ALL // max(size, 1)), texts.nnz)
    read = partial(_read, own, inverted, budget, found, best)
    for rows in _batches(size, 4 * _ROWS_AT_ONCE):
        in_threads(lambda at: read(rows[at]), len(rows), len(rows) * min(budget, size))  # noqa: B023


@kernel()
def _read(texts: Any, inverted: Any, budget: int, found: Ints, best: Floats, asked: Ints) -> None:
    """Add up partial cosines along the inverted lists, then score the highest in full."""
    (starts, words, weights), (list_starts, holders, held_weights) = texts, inverted
    sums, query = np.zeros(len(found), np.float32), np.zeros(len(list_starts), np.float32)
    met, totals = np.empty(budget + 1, np.uint32), np.empty(budget + 1, np.float32)
    for row in asked:
        own, unread, weight_left = range(starts[row], starts[row + 1]), 0, 0.0
        for at in own:
            query[words[at]] = weights[at]
            unread += list_starts[words[at] + 1] - list_starts[words[at]]
            weight_left += abs(weights[at])
        count, left, is_cut = 0, budget, unread > budget
        for at in own:
            first, weight = list_starts[words[at]], weights[at]
            length = taken = list_starts[words[at] + 1] - first
            if unread > left:
                taken = min(length, left, int(left * abs(weight) / max(weight_left, 1e-9)))
            unread, left, weight_left = unread - length, left - taken, weight_left - abs(weight)
            for place in range(np.uint64(first), np.uint64(first + taken)):
                met[np.uint64(count)] = other = holders[place]
                count += sums[other] == 0
                sums[other] += weight * held_weights[place]
        # The k best of a sample set a floor that at least k others reach.
        sample, floors = np.full(found.shape[1] + 1, -1), np.zeros(found.shape[1] + 1)
        for other in met[:count:_SAMPLED]:
            if sums[other] > floors[-1]:
                _offer(sample, floors, other, sums[other])
        floor, kept = np.float32(max(floors[-1] - 1e-5, 0)), np.uint64(0)
        for at in range(count):
            other, total = met[at], sums[met[at]]
            met[kept], totals[kept], sums[other] = other, total, 0
            kept += np.uint64(total > floor)
        # This loop has no branch, so the processor fetches many texts at once for the next one.
        for other in met[:kept]:
            one, last = starts[other], starts[other + 1] - 1
            query[-1] += words[one] + words[last] + weights[one] + weights[last]
        for at, other in enumerate(met[:kept]):
            if other != row and (is_cut or totals[at] >= best[row, -1] - 1e-5):
                cosine = np.float32(0)
                for place in range(np.uint64(starts[other]), np.uint64(starts[other + 1])):
                    cosine += query[words[place]] * weights[place]
                if cosine >= best[row, -1]:
                    _offer(found[row], best[row], other, cosine)
        for at in own:
            query[words[at]] = 0
