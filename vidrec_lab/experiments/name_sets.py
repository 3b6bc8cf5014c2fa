"""What SAR and its hash table are timed against (Zhou et al. 5.4.1), compiled as they are.

The paper's descriptors are sets of strings, so every rival here starts from the query's user names.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.communities import UNSEEN
from vidrec_lab.algorithms.zhou.hashing import ChainedHash, same_name, spelled, user_names
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.sar import SAR

SocialScores = Callable[[int], Floats]  # from a query's row to a score for every video


def social_scores(videos: Collection, k: int = papers.K) -> dict[str, SocialScores]:
    """Four ways to score a query's users against every video.

    "nested loops" and "inverted index" give the exact overlap of Eq. 5. "list" and "hash table"
    give its approximation by k sub-communities, and differ in how they find a user's.
    """
    incidence = videos.incidence
    starts, names = incidence.indptr.astype(np.int64), user_names(incidence.indices)
    letters, sizes, users = spelled(names), np.diff(starts), np.arange(incidence.shape[1])
    numbers, videos_of = ChainedHash(user_names(users), users), sparse.csr_array(incidence.T)
    sar = SAR(min(k, int(videos.counts()["users"])), pool=True).fit(videos)
    # Users are numbered as they appear, so a list in that order would find the first at once.
    known = np.random.default_rng(0).permutation(np.flatnonzero(sar.labels != UNSEEN))
    keys, parts = user_names(known), sar.labels[known]
    listed, table = spelled(keys), ChainedHash(keys, parts)

    def query(row: int) -> Array:
        return names[starts[row] : starts[row + 1]]

    def jaccard(shared: Ints, row: int) -> Floats:
        return np.asarray(shared / np.maximum(sizes + sizes[row] - shared, 1))

    def indexed(row: int) -> Ints:
        return np.bincount(videos_of[numbers.get(query(row))].indices, minlength=len(sizes))

    def approximate(found: Ints) -> Floats:
        return sar.descriptors.relevance(sar.descriptors.histogram(found))

    return {
        "nested loops": lambda row: jaccard(_nested(starts, letters, spelled(query(row))), row),
        "inverted index": lambda row: jaccard(indexed(row), row),
        "list": lambda row: approximate(_from_list(listed, parts, spelled(query(row)))),
        "hash table": lambda row: approximate(table.get(query(row))),
    }


@kernel()
def _nested(starts: Ints, names: Array, query: Array) -> Ints:
    """The names that each video shares with the query, by comparing every pair of them."""
    shared = np.zeros(len(starts) - 1, np.int64)
    for video in range(len(shared)):
        for at in range(starts[video], starts[video + 1]):
            for row in range(len(query)):
                if same_name(query, row, names, at):
                    shared[video] += 1
                    break
    return shared


@kernel()
def _from_list(keys: Array, parts: Ints, names: Array) -> Ints:
    """Each name's sub-community, by searching a list from its start."""
    found = np.full(len(names), UNSEEN, np.int32)
    for row in range(len(names)):
        for at in range(len(keys)):
            if same_name(keys, at, names, row):
                found[row] = parts[at]
                break
    return found
