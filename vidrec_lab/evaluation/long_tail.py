"""The measures of Wu et al. 5.1, and how evenly lists spread over a catalogue."""

from collections.abc import Hashable, Sequence
from collections.abc import Set as AbstractSet

import numpy as np

from vidrec_lab.arrays import Array, Floats, Ints


def average_precision(related: Sequence[bool]) -> float:
    """Eq. 7: the mean of i over the position of the i-th related video; 0 if none is.

    It divides by the related videos returned, so one hit at the top scores 1. `MAP-returned` in
    `evaluation.metrics` is its fast form.
    """
    positions = [position for position, hit in enumerate(related, start=1) if hit]
    ratios = [i / position for i, position in enumerate(positions, start=1)]
    return sum(ratios) / len(ratios) if ratios else 0.0


def long_tail_strength(listed: Sequence[Hashable], mainstream: AbstractSet[Hashable]) -> float:
    """Eq. 8: the share of a list, which must not be empty, that is not mainstream."""
    return sum(video not in mainstream for video in listed) / len(listed)


def long_tail(views: Floats, mainstream: float = 0.1) -> Floats:
    """0 for the most viewed `mainstream` share and those that tie with it, else 1; NaN if unknown.

    A video that nobody viewed is never mainstream.
    """
    ranked = np.sort(views[~np.isnan(views)])[::-1]
    top = int(np.ceil(round(mainstream * len(ranked), 9)))
    least = ranked[top - 1] if top else np.inf
    return np.where(np.isnan(views), np.nan, (views < least) | (views == 0))


def list_means(lists: Ints, values: Array) -> Floats:
    """Each list's mean of the `values` of its places; NaN for a list with no known value.

    Lists are padded with -1. With `long_tail(views)[lists]` as values, this is Eq. 8.
    """
    known = (lists >= 0) & ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, values, 0).sum(axis=1) / known.sum(axis=1))


def coverage(lists: Ints, catalogue: int) -> float:
    """The share of the catalogue that is in some list."""
    return len(np.unique(lists[lists >= 0])) / catalogue


def gini(lists: Ints, catalogue: int) -> float:
    """The Gini index of how often each video is listed: 0 if all equally, near 1 if one alone."""
    listed = np.sort(np.unique(lists[lists >= 0], return_counts=True)[1])
    times = np.pad(listed, (catalogue - len(listed), 0))
    balance = 2 * np.arange(1, catalogue + 1) - catalogue - 1
    return float(balance @ times / (catalogue * times.sum())) if times.any() else 0.0
