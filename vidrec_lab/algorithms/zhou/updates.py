"""Figure 5 of Zhou et al.: keep the sub-communities and their indexes in step with new comments."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Ints, offsets_of
from vidrec_lab.algorithms.zhou.communities import figure3
from vidrec_lab.algorithms.zhou.edges import (
    NO_EDGE,
    follow_new_edges,
    heaviest_known_parts,
    lightest_edge,
)
from vidrec_lab.algorithms.zhou.hashing import ChainedHash, user_names
from vidrec_lab.algorithms.zhou.labels import UNSEEN, part_sizes, pooled, renumbered
from vidrec_lab.algorithms.zhou.sar import Descriptors, descriptor_vectors
from vidrec_lab.algorithms.zhou.user_graph import Lists, join, lists_of, singletons
from vidrec_lab.support.errors import InputError


@dataclass
class Update:
    """What one batch did. `edges`, `relabelled`, `cells` and `checked` are the counts of Eq. 8."""

    comments: int = 0  # pairs of video and user that are new
    new_videos: int = 0
    new_users: int = 0
    unseen_users: int = 0  # still in no part, for want of a neighbour who is in one
    w: int = 0
    unions: int = 0
    splits: int = 0
    edges: int = 0  # |E|, the edges whose weight rose
    relabelled: int = 0  # writes to the hash table
    cells: int = 0  # writes to a descriptor's dimension, and so to an inverted file
    checked: int = 0  # users of the parts that were split, once for each split
    users_involved: int = 0  # in the parts that were united or split
    videos_involved: int = 0  # that those users are on


def update_cost(update: Update, c_h: float, t1: float, t2: float, t3: float) -> float:
    """Zhou et al., Eq. 8: edges * c_h + relabelled * t1 + cells * t2 + checked * t3.

    The paper's sums over unions and splits are replaced by the operations counted in them.

    Args:
        c_h: The cost of looking up the parts of a new edge's users.
        t1: The cost of a write to the hash table.
        t2: The cost of a write to one dimension of a descriptor.
        t3: The cost of checking a user while a part is split.

    >>> update_cost(Update(edges=10, relabelled=2, cells=3, checked=0), c_h=1, t1=5, t2=2, t3=4)
    26
    """
    return update.edges * c_h + update.relabelled * t1 + update.cells * t2 + update.checked * t3


def _as_dicts(matrix: sparse.csr_array) -> list[dict[int, int]]:
    keys, values, starts = matrix.indices.tolist(), matrix.data.tolist(), matrix.indptr
    spans = map(slice, starts[:-1], starts[1:])
    return [dict(zip(keys[span], values[span], strict=True)) for span in spans]


def _present(lists: Lists) -> Array:
    return np.diff(lists.user_starts) > 0


class Communities:
    """A partition with its hash `table`, descriptor `vectors` and inverted `files`.

    `vectors[video]` maps a part to a count of users, and `files[part]` a video to the same count.

    >>> from vidrec_lab.algorithms.zhou.user_graph import paper_example
    >>> kept = Communities(paper_example(), figure3(paper_example(), k=2))
    >>> everyone_on_every_video = sparse.csr_array(np.ones((8, 5), dtype=int))
    >>> done = kept.update(everyone_on_every_video)
    >>> done.unions, done.splits
    (1, 1)
    """

    def __init__(self, incidence: sparse.csr_array, labels: Ints) -> None:
        self.incidence, self.labels = incidence, renumbered(labels)
        self.table = ChainedHash.of_partition(self.labels)
        vectors = descriptor_vectors(incidence, self.labels)
        self.vectors, self.files = _as_dicts(vectors), _as_dicts(vectors.T.tocsr())
        self._lists, self._by_user = lists_of(incidence), incidence.T.tocsr()
        self._counts = Update()

    def descriptors(self) -> Descriptors:
        """The vectors as they stand, ready for queries."""
        parts = np.fromiter(chain.from_iterable(self.vectors), np.int32)
        counts = np.fromiter(chain.from_iterable(map(dict.values, self.vectors)), np.int32)
        starts = offsets_of([len(vector) for vector in self.vectors]).astype(np.int32)
        shape = len(self.vectors), len(self.files)
        return Descriptors(sparse.csr_array((counts, parts, starts), shape=shape))

    def update(self, arrivals: sparse.csr_array, restructure: bool = True) -> Update:
        """Take in a batch: videos by users, numbered as before, with any new ones at the end.

        Pairs that are already known change nothing. Without `restructure`, new users and comments
        are entered, but no parts are united or split. The number of parts never changes.
        """
        if np.less(arrivals.shape, self.incidence.shape).any():
            raise InputError(
                f"a batch must cover the known {self.incidence.shape} videos and users, "
                f"but its shape is {arrivals.shape}"
            )
        self._grow(*arrivals.shape)
        fresh = ((arrivals != 0).astype(np.int32) > self.incidence).astype(np.int32)
        counts = self._counts = Update(comments=fresh.nnz)
        if fresh.nnz:
            before = self._lists
            self._enter(fresh)
            if restructure:
                self._restructure(before, np.bincount(fresh.indices, minlength=fresh.shape[1]) > 0)
        counts.unseen_users = int(np.sum(_present(self._lists) & (self.labels == UNSEEN)))
        return counts

    def _grow(self, videos: int, users: int) -> None:
        if (videos, users) != self.incidence.shape:
            self.incidence = self.incidence.copy()
            self.incidence.resize((videos, users))
            self.labels = np.pad(self.labels, (0, users - len(self.labels)), constant_values=UNSEEN)
            self.vectors += [{} for _ in range(videos - len(self.vectors))]
            self._lists = lists_of(self.incidence)

    def _enter(self, fresh: sparse.csr_array) -> None:
        """Count known users' new comments, and give each new user a part."""
        counts, before = self._counts, self._lists
        known = np.flatnonzero(self.labels != UNSEEN)
        counts.w = lightest_edge(before, self.labels, known)[0] % NO_EDGE
        counts.new_videos = int(np.sum((np.diff(fresh.indptr) > 0) & (self.incidence.sum(1) == 0)))
        self.incidence = self.incidence + fresh
        self._lists, self._by_user = lists_of(self.incidence), self.incidence.T.tocsr()
        counts.new_users = int(np.sum(_present(self._lists) & ~_present(before)))
        added = descriptor_vectors(fresh, self.labels).tocoo()
        cells = zip(added.row.tolist(), added.col.tolist(), added.data.tolist(), strict=True)
        for video, part, count in cells:
            self._add(video, part, count)
        strangers = np.flatnonzero(_present(self._lists) & (self.labels == UNSEEN))
        parts = heaviest_known_parts(self._lists, self.labels, strangers)
        for part in np.unique(parts[parts != UNSEEN]).tolist():
            self._move(strangers[parts == part], part)

    def _restructure(self, before: Lists, active: Array) -> None:
        """Unite the parts that a heavy new edge joins, then split until there are as many again."""
        counts, sizes = self._counts, part_sizes(self.labels)
        parents, flags = singletons(len(sizes)), np.zeros(len(sizes), dtype=bool)
        counts.edges = follow_new_edges(
            before, self._lists, self.labels, active, counts.w, parents, flags
        )
        groups = join(parents, np.zeros(0, np.int64), 1)
        involved = np.zeros(len(self.labels), dtype=bool)
        free, flagged = [], {}
        for group in np.unique(groups[flags]):
            parts = np.flatnonzero(groups == group)
            kept, *others = parts[np.argsort(-sizes[parts], kind="stable")].tolist()
            for part in others:
                self._move(self._members(part), kept)
            free += others
            flagged[kept] = self._lightest(kept)
            involved[self._members(kept)] = bool(others)
        counts.unions = len(free)
        # A union of j parts has j users or more, so a flagged part can be split at every turn.
        for part in sorted(free):
            weakest = min(flagged, key=flagged.__getitem__)
            users = self._members(weakest)
            halves = pooled(figure3(self._by_user[users].T.tocsr(), 2), 2)
            self._move(users[halves != part_sizes(halves).argmax()], part)
            flagged |= {half: self._lightest(half) for half in (weakest, part)}
            involved[users] = True
            counts.splits += 1
            counts.checked += len(users)
        counts.users_involved = int(involved.sum())
        counts.videos_involved = int(np.count_nonzero(self.incidence @ involved))

    def _members(self, part: int) -> Ints:
        return np.flatnonzero(self.labels == part)

    def _lightest(self, part: int) -> tuple[bool, int, int]:
        """A part's place in the queue for splitting. One user cannot be split, so comes last."""
        users = self._members(part)
        weight, end = lightest_edge(self._lists, self.labels, users)
        return len(users) < 2, weight, end

    def _move(self, users: Ints, part: int) -> None:
        """Put users of one part, or of none, in another: lines 9, 10, 19 and 20."""
        old = int(self.labels[users[0]])
        self.labels[users] = part
        self.table.put(user_names(users), self.labels[users])
        self._counts.relabelled += len(users)
        videos, counts = np.unique(self._by_user[users].indices, return_counts=True)
        for video, count in zip(videos.tolist(), counts.tolist(), strict=True):
            self._add(video, part, count)
            if old != UNSEEN:
                self._add(video, old, -count)

    def _add(self, video: int, part: int, change: int) -> None:
        self._counts.cells += 1
        if count := self.vectors[video].get(part, 0) + change:
            self.vectors[video][part] = self.files[part][video] = count
        else:
            del self.vectors[video][part], self.files[part][video]
