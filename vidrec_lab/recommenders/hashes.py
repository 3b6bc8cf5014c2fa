"""Compare videos by the perceptual hashes of their keyframes."""

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints, offsets_of
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media.extraction import features
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.support.cache import cached

BITS = 64


def hashes_of(videos: Collection) -> tuple[Array, Ints]:
    """Every keyframe's hash, video after video, and where each video's begin."""

    def pack() -> Arrays:
        none = np.empty(0, np.uint64)
        found = [arrays["hash"] if arrays else none for arrays in features(videos, keyframes())]
        return {"hashes": np.concatenate(found), "offsets": offsets_of([len(f) for f in found])}

    packed = cached("hashes", keyframes().key(videos), pack)
    return packed["hashes"], packed["offsets"]


def hash_similarity(hashes: Array, offsets: Ints, query: int) -> Floats:
    """The mean share of equal bits between a query's keyframe and its nearest in each video."""
    ours, shown = hashes[offsets[query] : offsets[query + 1]], np.flatnonzero(np.diff(offsets))
    equal = np.zeros(len(offsets) - 1)
    for one in ours:
        equal[shown] += BITS - np.minimum.reduceat(np.bitwise_count(hashes ^ one), offsets[shown])
    return equal / (BITS * max(len(ours), 1))
