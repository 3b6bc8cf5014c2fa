"""Compare videos by the perceptual hashes of their keyframes."""

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints, offsets_of
from vidrec_lab.algorithms.compiled import in_threads, kernel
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

    packed = cached("hashes", [1, keyframes().key(videos)], pack)
    return packed["hashes"], packed["offsets"]


@kernel()
def _ones(bits: np.uint64) -> np.uint64:
    """A population count, which LLVM knows and turns into one instruction."""
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (bits * np.uint64(0x0101010101010101)) >> np.uint64(56)


@kernel()
def _nearest(ours: Array, hashes: Array, starts: Ints, ends: Ints, out: Floats) -> None:
    for video in range(len(out)):
        theirs, total = hashes[starts[video] : ends[video]], 0
        for one in ours:
            least = np.uint64(BITS)
            for at in range(len(theirs)):
                least = min(least, _ones(one ^ theirs[at]))
            total += BITS - int(np.int64(least))
        out[video] = total / (BITS * max(len(ours), 1))


def hash_similarity(hashes: Array, offsets: Ints, query: int) -> Floats:
    """The mean share of equal bits between a query's keyframe and its nearest in each video."""
    ours, starts, ends = hashes[offsets[query] : offsets[query + 1]], offsets[:-1], offsets[1:]
    scores = np.empty(len(starts))
    steps = len(ours) * len(hashes)
    in_threads(
        lambda at: _nearest(ours, hashes, starts[at], ends[at], scores[at]), len(ends), steps
    )
    return scores
