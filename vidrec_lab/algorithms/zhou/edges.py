"""What Figure 5 asks about the user graph's edges, answered a user at a time."""

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.labels import UNSEEN
from vidrec_lab.algorithms.zhou.user_graph import Lists, neighbours, unite

NO_EDGE = 2**31


@kernel()
def lightest_edge(lists: Lists, labels: Ints, users: Ints) -> tuple[int, int]:
    """Of these users' edges inside parts, the first that Figure 3 would remove, as (weight, -u).

    `users` are whole parts, in ascending order. The weight is NO_EDGE if there is none.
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


@kernel()
def heaviest_known_parts(lists: Lists, labels: Ints, users: Ints) -> Ints:
    """For each user, the part of the heaviest neighbour who has one; ties go to the first user."""
    weights, found = np.zeros(len(labels), np.int32), np.zeros(len(labels), np.int32)
    parts = np.full(len(users), UNSEEN, np.int32)
    for at in range(len(users)):
        heaviest, friend = 0, 0
        for other in neighbours(lists, users[at], weights, found):
            weight, weights[other] = weights[other], 0
            if labels[other] != UNSEEN and (weight, -other) > (heaviest, -friend):
                heaviest, friend, parts[at] = weight, other, labels[other]
    return parts


@kernel()
def follow_new_edges(
    before: Lists, after: Lists, labels: Ints, active: Array, w: int, parents: Ints, flags: Array
) -> int:
    """Lines 2 to 13 of Figure 5. Returns |E|, the number of edges whose weight rose.

    Each such edge that is now heavier than w unites its ends' parts in `parents`, and sets the
    split flag in `flags`. `active` marks the users who are on a video for the first time.
    """
    now, then = np.zeros(len(labels), np.int32), np.zeros(len(labels), np.int32)
    found = np.zeros(len(labels), np.int32)
    edges = 0
    for user in range(len(labels)):
        if not active[user]:
            continue
        neighbours(before, user, then, found)
        for other in neighbours(after, user, now, found):
            if now[other] > then[other] and (user < other or not active[other]):
                edges += 1
                if now[other] > w and min(labels[user], labels[other]) != UNSEEN:
                    unite(parents, np.int64(labels[user]), np.int64(labels[other]))
                    flags[labels[user]] = True
            now[other] = then[other] = 0
    return edges
