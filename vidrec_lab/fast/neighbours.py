"""Every video's nearest neighbours by text or vectors, in close to linear time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Floats, Ints, offsets_of
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.support.parallel import progress
from vidrec_lab.support.threads import in_threads, thread_count

EXACT_VECTORS = 20_000  # up to this many, comparing every pair costs about as much as an index
# A text may read this many entries of the inverted lists, or its share of the second number.
ENTRIES_EACH, ENTRIES_IN_ALL = 6_000, 400_000_000
_LINKS, _BUILD_BEAM, _SEARCH_BEAM = 16, 64, 72  # the settings of the HNSW graph
_PIVOTS = 512
_SAMPLED = 8  # about this many texts are scored in full for each place in a list
_GRADES = 512  # steps into which partial cosines are sorted
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 4096, 8_000_000

Lists = tuple[Ints, Floats]


def nearest_neighbours(rows: Floats | sparse.csr_array, k: int, seed: int = 0) -> Lists:
    """Find the `k` other rows with the highest cosine to each row.

    Small inputs are searched exactly. Beyond 20,000 vectors, candidates come from USearch's HNSW
    graph. Beyond about as many texts, a text reads only the heaviest entries of its words'
    inverted lists. Either may miss a neighbour, but every score is the true cosine.
    `vidrec-lab bench --only neighbours` measures the recall.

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
    lists = np.full((size, k), -1, np.int64), np.zeros((size, k))
    if not size or not k:
        return lists
    if sparse.issparse(rows):
        _search_texts(sparse.csr_array(rows), *lists)
    elif size <= EXACT_VECTORS:
        _compare_all(np.ascontiguousarray(rows), *lists)
    elif rows.any():
        _search_graph(np.ascontiguousarray(rows), seed, *lists)
    return lists


def _in_batches(work: Callable[[slice], object], size: int, batch: int, label: str) -> None:
    with progress(total=size, label=label) as bar:
        for start in range(0, size, batch):
            work(slice(start, min(start + batch, size)))
            bar.update(min(batch, size - start))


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
    for line in range(len(cosines)):
        floor = 0.0
        for other in range(cosines.shape[1]):
            if cosines[line, other] > floor and other != first + line:
                _offer(found[line], best[line], other, float(cosines[line, other]))
                floor = best[line, -1]


def _compare_all(vectors: Floats, found: Ints, best: Floats) -> None:
    def compare(at: slice) -> None:
        _keep_best(vectors[at] @ vectors.T, at.start, found[at], best[at])

    _in_batches(compare, len(vectors), _CELLS_AT_ONCE // len(vectors), "Finding neighbours")


@kernel(fastmath=True)
def _rescore(
    vectors: Floats, members: Ints, starts: Ints, near: Ints, first: int, found: Ints, best: Floats
) -> None:
    """Score each member of the groups from `first` on against those of the groups `near` it."""
    enough = found.shape[1] + 1
    for line in range(len(near)):
        for row in members[starts[first + line] : starts[first + line + 1]]:
            for group in near[line]:
                for other in members[
                    starts[group] : min(starts[group + 1], starts[group] + enough)
                ]:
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
    leaders, groups = members[starts[:-1]], np.arange(len(starts) - 1)
    graph = Index(
        ndim=vectors.shape[1],
        metric="cos",
        dtype="i8",
        connectivity=_LINKS,
        expansion_add=_BUILD_BEAM,
        expansion_search=_SEARCH_BEAM,
    )
    wanted = found.shape[1] + 10  # the vector itself, and near ties that bytes put out of order

    def add(at: slice) -> None:
        # With several threads the graph would depend on their timing.
        graph.add(groups[at], _as_bytes(vectors[leaders[at]]), threads=1)

    def search(at: slice) -> None:
        # USearch answers a batch of one in another form, so ask for one more.
        asked = np.append(groups[at], 0)
        codes = _as_bytes(vectors[leaders[asked]])
        matches: Any = graph.search(codes, wanted, threads=thread_count())
        filled = np.arange(wanted) < matches.counts[:, None]
        near = np.where(filled, matches.keys.astype(np.int64), asked[:, None])[:-1]
        _rescore(vectors, members, starts, near, at.start, found, best)

    _in_batches(add, len(groups), _ROWS_AT_ONCE, "Indexing vectors")
    _in_batches(search, len(groups), _ROWS_AT_ONCE, "Finding neighbours")


def _parts(matrix: sparse.csr_array) -> tuple[Array, Array, Array]:
    """A sparse matrix in the one set of types that the kernel is compiled for."""
    return (
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int32),
        matrix.data.astype(np.float32),
    )


def _search_texts(texts: sparse.csr_array, found: Ints, best: Floats) -> None:
    size = texts.shape[0]
    # With rare words first, what their short lists leave of the budget passes to the common ones.
    rarest_first = np.argsort(np.bincount(texts.indices, minlength=texts.shape[1]), kind="stable")
    texts = texts[:, rarest_first].sorted_indices()
    starts, holders, weights = _parts(texts.T.tocsr())
    word = np.repeat(np.arange(texts.shape[1]), np.diff(starts))
    heaviest_first = np.argsort(4.0 * word - weights, kind="stable")  # quicker than lexsort
    tables = *_parts(texts), starts, holders[heaviest_first], weights[heaviest_first]
    budget = min(max(ENTRIES_EACH, ENTRIES_IN_ALL // size), texts.nnz)

    def search(batch: slice) -> None:
        asked = np.arange(batch.start, batch.stop)
        steps = len(asked) * min(budget, size)
        in_threads(lambda at: _read(*tables, budget, asked[at], found, best), len(asked), steps)

    _in_batches(search, size, 4 * _ROWS_AT_ONCE, "Finding neighbours")


@kernel()
def _read(
    starts: Ints,
    words: Ints,
    weights: Floats,
    list_starts: Ints,
    holders: Ints,
    held_weights: Floats,
    budget: int,
    asked: Ints,
    found: Ints,
    best: Floats,
) -> None:
    """Add up partial cosines along the inverted lists, then score the highest in full."""
    partial, query = np.zeros(len(found), np.float32), np.zeros(len(list_starts), np.float32)
    met, sums = np.empty(budget + 1, np.int32), np.empty(budget + 1, np.float32)
    tally = np.empty(_GRADES + 1, np.int32)
    for row in asked:
        unread, weight_left = 0, 0.0
        for at in range(starts[row], starts[row + 1]):
            query[words[at]] = weights[at]
            unread += list_starts[words[at] + 1] - list_starts[words[at]]
            weight_left += abs(weights[at])
        count, left, is_cut = 0, budget, unread > budget
        for at in range(starts[row], starts[row + 1]):
            first, weight = list_starts[words[at]], weights[at]
            length = taken = list_starts[words[at] + 1] - first
            if unread > left:
                taken = min(length, left, int(left * abs(weight) / max(weight_left, 1e-9)))
            unread, left, weight_left = unread - length, left - taken, weight_left - abs(weight)
            for place in range(np.uint64(first), np.uint64(first + taken)):
                other = np.uint32(holders[place])
                met[np.uint64(count)] = other
                count += partial[other] == 0
                partial[other] += weight * held_weights[place]
        # The k best of a sample set a floor that at least k others reach.
        tally[:] = 0
        for at in range(0, count, _SAMPLED):
            tally[min(max(int(partial[met[at]] * _GRADES), 0), _GRADES)] += 1
        grade, above = _GRADES, tally[_GRADES]
        while grade and above <= found.shape[1]:
            grade -= 1
            above += tally[grade]
        floor, kept = np.float32((grade - 0.01) / _GRADES), np.uint64(0)
        for at in range(count):
            other = np.uint32(met[at])
            total, partial[other] = partial[other], 0
            met[kept], sums[kept] = other, total
            kept += np.uint64((total > floor) & (total != 0))
        # Touch each text's first and last word in a loop without branches, so that the processor
        # fetches many texts at once. The next loop would wait for each in turn.
        for at in range(np.int64(kept)):
            first, last = np.uint64(starts[met[at]]), np.uint64(starts[met[at] + 1] - 1)
            query[-1] += words[first] + words[last] + weights[first] + weights[last]
        for at in range(np.int64(kept)):
            if met[at] != row and (is_cut or sums[at] >= best[row, -1] - 1e-5):
                cosine = np.float32(0)
                for place in range(np.uint64(starts[met[at]]), np.uint64(starts[met[at] + 1])):
                    cosine += query[np.uint32(words[place])] * weights[place]
                if cosine >= best[row, -1]:
                    _offer(found[row], best[row], met[at], float(cosine))
        for at in range(starts[row], starts[row + 1]):
            query[words[at]] = 0
