"""Keeping the sub-communities in step with new comments (Zhou et al. 4.2.4, 4.2.5, Figure 5)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.communities import (
    UNSEEN,
    Lists,
    lists_of,
    membership,
    neighbours,
    part_sizes,
    renumbered,
)
from vidrec_lab.algorithms.zhou.hashing import ChainedHash, user_names
from vidrec_lab.algorithms.zhou.sar import descriptor_vectors

NO_EDGE = 2**31  # the weight of the lightest edge where there is none
Cut = Callable[[sparse.csr_array, int], Ints]  # from (incidence, k) to each user's part


@dataclass
class Update:
    """What one batch did. The last four are the operations that Eq. 8 counts."""

    comments: int = 0  # pairs of video and user that are new
    new_users: int = 0
    unseen_users: int = 0  # still in no part, for want of a neighbour who is in one
    w: int = 0  # the lightest edge inside any part before the batch, or 0
    unions: int = 0  # there are as many splits
    edges: int = 0  # |E|, the edges whose weight rose
    relabelled: int = 0  # writes to the hash table
    cells: int = 0  # writes to a dimension of a descriptor
    checked: int = 0  # users of the parts that were split, once for each split


class Communities:
    """A partition's `labels`, with its hash `table` and descriptor `vectors`, kept up to date.

    Args:
        incidence: Shape (videos, users).
        labels: Each user's part, shape (users,).
        cut: What splits a part: a function of (incidence, k). The paper's is its Figure 3.

    >>> from vidrec_lab.algorithms.zhou import communities as c
    >>> def figure3(incidence, k):
    ...     return c.extract_subcommunities(c.interest_graph(incidence), k)
    >>> kept = Communities(c.paper_example(), np.array([0, 0, 1, 1, 1]), figure3)
    >>> kept.update(sparse.csr_array(np.ones((8, 5)))).unions, kept.labels.tolist()
    (1, [1, 1, 1, 1, 0])
    """

    def __init__(self, incidence: sparse.csr_array, labels: Ints, cut: Cut) -> None:
        self.incidence, self.labels, self.cut = incidence, renumbered(labels), cut
        self.table = ChainedHash.of_partition(self.labels)
        self.vectors = descriptor_vectors(incidence, self.labels)

    def update(self, arrivals: sparse.csr_array, restructure: bool = True) -> Update:
        """Take in a batch of comments (Zhou et al., Figure 5). The number of parts is kept.

        1. A new user joins the part to which their edges weigh most. The paper has no such step.
        2. A new edge that is heavier than w unites the parts of its two users (lines 1 to 13).
        3. The flagged part with the lightest edge is split, once for each union (lines 14 to 18).
        4. The table and the descriptors follow the users who moved (lines 9, 10, 19 and 20).

        Args:
            arrivals: Videos by users, numbered as before, with any new ones at the end. Pairs
                that are already known change nothing.
            restructure: False leaves out steps 2 and 3.
        """
        if np.less(arrivals.shape, self.incidence.shape).any():
            raise ValueError(
                f"a batch must cover the known {self.incidence.shape} videos and users, "
                f"but its shape is {arrivals.shape}"
            )
        (videos, users), k = arrivals.shape, self.vectors.shape[1]
        before, vectors = _grown(self.incidence, videos, users), _grown(self.vectors, videos, k)
        old = np.pad(self.labels, (0, users - len(self.labels)), constant_values=UNSEEN)
        fresh = ((arrivals != 0).astype(np.int32) > before).astype(np.int32)
        after, labels, done = before + fresh, old.copy(), Update(comments=fresh.nnz)
        change, active = fresh @ membership(old, k), fresh.sum(axis=0) > 0
        done.new_users = int(np.sum(active & (before.sum(axis=0) == 0)))

        waiting = np.flatnonzero((old == UNSEEN) & (after.sum(axis=0) > 0))
        if fresh.nnz and len(waiting):
            weights = (after[:, waiting].T @ (vectors + change)).tocsr()  # to each part
            labels[waiting] = np.where(np.diff(weights.indptr), weights.argmax(axis=1), UNSEEN)
        done.unseen_users = int(np.sum(labels[waiting] == UNSEEN))

        if fresh.nnz and restructure:
            then, now = lists_of(before), lists_of(after)
            done.w = lightest_edge(then, old, np.flatnonzero(old != UNSEEN))[0] % NO_EDGE
            into, flagged, done.edges = unite(then, now, labels, part_sizes(labels), active, done.w)
            labels[labels != UNSEEN] = into[labels[labels != UNSEEN]]
            free = np.flatnonzero(into != np.arange(k))
            done.unions = len(free)
            done.checked = split(after, labels, np.unique(into[flagged]), free, self.cut)

        moved = np.flatnonzero(labels != old)
        change += after[:, moved] @ (membership(labels[moved], k) - membership(old[moved], k))
        self.table.put(user_names(moved), labels[moved])
        self.incidence, self.labels, self.vectors = after, labels, vectors + change
        done.relabelled, done.cells = len(moved), change.nnz
        return done


def _grown(matrix: sparse.csr_array, rows: int, columns: int) -> sparse.csr_array:
    grown = matrix.copy()
    grown.resize((rows, columns))
    return grown


@kernel()
def unite(
    before: Lists, after: Lists, labels: Ints, sizes: Ints, active: Array, w: int
) -> tuple[Ints, Array, int]:
    """Figure 5, lines 1 to 13: each new edge that is heavier than w unites and flags its parts.

    An edge is new if its weight rose, and it counts at its whole weight. Old edges never lapse.

    Args:
        sizes: Each part's number of users. A union keeps the number of its largest part.
        active: Whether each user has a new comment.

    Returns:
        The part that each part is now in, whether each is flagged, and the number of new edges.
    """
    now, then = np.zeros(len(labels), np.int32), np.zeros(len(labels), np.int32)
    found = np.zeros(len(labels), np.int32)
    into, flagged, edges = np.arange(len(sizes)), np.zeros(len(sizes), np.bool_), 0
    for user in np.flatnonzero(active):
        neighbours(before, user, then, found)
        for other in neighbours(after, user, now, found):
            if now[other] > then[other] and (user < other or not active[other]):
                edges += 1
                if now[other] > w and min(labels[user], labels[other]) != UNSEEN:
                    kept, gone = into[labels[user]], into[labels[other]]
                    flagged[kept] = True
                    if sizes[kept] < sizes[gone]:
                        kept, gone = gone, kept
                    if kept != gone:
                        into[into == gone] = kept
            now[other] = then[other] = 0
    return into, flagged, edges


def split(incidence: sparse.csr_array, labels: Ints, flagged: Ints, free: Ints, cut: Cut) -> int:
    """Figure 5, lines 14 to 18: fill each `free` part by cutting a `flagged` one in two.

    The flagged part with the lightest edge goes first, and both halves keep the flag. `labels` is
    changed in place. Returns the number of users in the parts that were cut.
    """
    lists, by_user, checked = lists_of(incidence), incidence.T.tocsr(), 0

    def turn(part: int) -> tuple[int, ...]:
        users = np.flatnonzero(labels == part)
        return len(users) < 2, *lightest_edge(lists, labels, users)  # one user cannot be split

    turns = {part: turn(part) for part in flagged} if len(free) else {}
    # A union of j parts has j users or more, so there is always a part that can be split.
    for part in free:
        weakest = min(turns, key=turns.__getitem__)
        users = np.flatnonzero(labels == weakest)
        pieces = cut(by_user[users].T.tocsr(), 2)
        labels[users[pieces != part_sizes(pieces).argmax()]] = part
        turns |= {half: turn(half) for half in (weakest, part)}
        checked += len(users)
    return checked


@kernel()
def lightest_edge(lists: Lists, labels: Ints, users: Ints) -> tuple[int, int]:
    """Of the edges (u, v) inside parts, the first that Figure 3 would remove, as (weight, -u).

    `users` are whole parts, in ascending order.
    """
    weights, found = np.zeros(len(labels), np.int32), np.zeros(len(labels), np.int32)
    lightest, end = NO_EDGE, 0
    for user in users[::-1]:
        for other in neighbours(lists, user, weights, found):
            if other > user and labels[other] == labels[user] and weights[other] < lightest:
                lightest, end = weights[other], user
            weights[other] = 0
        if lightest == 1:
            break
    return lightest, -end


def update_cost(update: Update, c_h: float, t1: float, t2: float, t3: float) -> float:
    """The time of an update (Zhou et al., Eq. 8), with its sums written as counted operations.

        T = edges * c_h + relabelled * t1 + cells * t2 + checked * t3

    Args:
        c_h: The cost of looking up the parts of a new edge's users.
        t1: The cost of a write to the hash table.
        t2: The cost of a write to one dimension of a descriptor.
        t3: The cost of checking a user while a part is split.

    >>> update_cost(Update(edges=10, relabelled=2, cells=3, checked=0), c_h=1, t1=5, t2=2, t3=4)
    26
    """
    return update.edges * c_h + update.relabelled * t1 + update.cells * t2 + update.checked * t3
