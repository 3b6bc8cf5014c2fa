"""Compare videos by the perceptual hashes of their keyframes."""

import numpy as np

from vidrec_lab.arrays import Array, Arrays, Floats, Ints, offsets_of
from vidrec_lab.cache import cached
from vidrec_lab.collection import Collection
from vidrec_lab.media.extraction import features
from vidrec_lab.media.keyframes import keyframes

BITS = 64


def hashes_of(videos: Collection) -> tuple[Array, Ints]:
    """Every keyframe's hash, video after video, and where each video's begin."""

    def pack() -> Arrays:
        none = np.empty(0, np.uint64)
        found = [arrays["hash"] if arrays else none for arrays in features(videos, keyframes())]
        return {"hashes": np.concatenate(found), "offsets": offsets_of([len(f) for f in found])}

    packed = cached("hashes", [1, keyframes().key(videos)], pack)
    return packed["hashes"], packed["offsets"]


def hash_similarity(hashes: Array, offsets: Ints, queries: Ints) -> Floats:
    """The mean share of equal bits between a query's keyframe and its nearest in each video."""
    held = np.flatnonzero(np.diff(offsets))
    scores = np.zeros((len(queries), len(offsets) - 1))
    for line, query in enumerate(queries):
        ours = hashes[offsets[query] : offsets[query + 1]]
        for one in ours:
            nearest = np.minimum.reduceat(np.bitwise_count(hashes ^ one), offsets[held])
            scores[line, held] += (BITS - nearest) / (BITS * len(ours))
    return scores
