"""How far each signal can be trusted in one collection, found without judgments."""

from collections.abc import Sequence

import numpy as np

from vidrec_lab.collection import Collection
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.base import batches
from vidrec_lab.recommenders.plus.signals import SHRINK, Signal, guests_only, neighbour_count

LEAST_AGREEMENT = 0.01  # a signal that nothing confirms still counts a little
_PROBES = 512


def _probes(among: np.ndarray, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(np.flatnonzero(among))[:_PROBES]


def _agreement(signal: Signal, witnesses: Sequence[Signal], seed: int) -> float:
    """What the signal gains on a witness's neighbours, as a share of what it gains on its own.

    The gain is over a random video. It is taken for the witness that gives the most.
    """
    gains, pairs = np.zeros((2, len(witnesses)))
    for queries in batches(_probes(signal.linked, seed), len(signal.linked)):
        scores = signal.scores(queries)
        itself = scores[np.arange(len(queries)), queries]
        usual = (scores.sum(axis=1) - itself) / max(signal.linked.sum() - 1, 1)
        for at, witness in enumerate(witnesses):
            line, video = witness.nearest[queries].nonzero()
            gains[at] += (scores[line, video] - usual[line])[signal.linked[video]].sum()
            pairs[at] += signal.linked[video].sum()
    # A few pairs can agree by chance, so they count for less.
    return float(np.max(gains / (pairs + SHRINK), initial=0)) / signal.unit


def _agreement_of_halves(videos: Collection, seed: int) -> float:
    """The same measure between two random halves of the commenters."""
    incidence, size = guests_only(videos).incidence, len(videos)
    side = np.random.default_rng(seed).random(incidence.shape[1]) < 0.5
    halves = [(half, half.T.tocsr()) for half in (incidence[:, side], incidence[:, ~side])]
    roots = np.sqrt(np.diff(incidence.indptr) / 2)
    confirmed = own = 0.0
    for queries in batches(_probes(videos.having("commenters"), seed), size):
        shrunk = roots[queries, None] * roots + SHRINK
        first, second = ((half[queries] @ by_user).toarray() / shrunk for half, by_user in halves)
        rows, best = best_rows(first, queries, neighbour_count(size))
        second[np.arange(len(queries)), queries] = 0
        gains = np.take_along_axis(second, rows, axis=1) - second.mean(axis=1, keepdims=True)
        confirmed, own = confirmed + gains[rows >= 0].sum(), own + best.sum()
    return confirmed / own if own else 0.0


def trust(signals: Sequence[Signal], videos: Collection, seed: int) -> dict[str, float]:
    """The root of each signal's agreement with independent evidence.

    That evidence is a signal of another family or, for commenters, the other half of the users.
    Titles whose words say nothing about who watches a video, or what it shows, thus count little.
    """
    found = {}
    for signal in signals:
        witnesses = [other for other in signals if other.family != signal.family]
        found[signal.name] = _agreement(signal, witnesses, seed) if witnesses else 0.0
    social = [signal.name for signal in signals if signal.family == "commenters"]
    if social:
        best = max(_agreement_of_halves(videos, seed), *(found[name] for name in social))
        found |= dict.fromkeys(social, best)
    return {name: max(value, LEAST_AGREEMENT) ** 0.5 for name, value in found.items()}
