"""Near-duplicate keyframes: ORB keypoints that match, and that agree on one geometry."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numba.extending import intrinsic

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints, offsets_of
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import decode
from vidrec_lab.collection.media.extraction import Extractor
from vidrec_lab.collection.media.metadata import read_picture
from vidrec_lab.collection.schema import conform

WIDTH, PATCH = 192, 21  # pixels
KEYFRAMES, LEAST_STEP = 24, 1.5  # at most this many, at least this many seconds apart
POINTS, CELLS = 64, 4  # a keyframe's points are spread over a grid, so no caption takes them all
CLOSE_BITS, RATIO = 48, 0.8  # a match differs in few of 256 bits, and far fewer than the runner-up
AGREEING, SLACK = 8, 4.0  # this many points must land within this many pixels
REGION, REGIONS = 24, 6  # in this many squares of this side, more than a shared logo covers


def _keyframes(path: Path) -> Iterator[Array]:
    seconds, _ = decode.extent(path)
    step = max(LEAST_STEP, seconds / KEYFRAMES)
    due = min(step / 2, seconds / 4)
    with decode.opened(path) as container:
        for time, frame in decode.timed_frames(container):
            if time >= due:
                due += step * (1 + (time - due) // step)
                yield decode.upright(frame, frame.to_ndarray(format="gray"))


def describe(grey: Array) -> tuple[Floats, Array]:
    """The positions and ORB descriptors of a frame's strongest corners."""
    height = int(np.clip(round(WIDTH * grey.shape[0] / grey.shape[1]), 2 * PATCH, 2 * WIDTH))
    small = cv2.resize(grey, (WIDTH, height), interpolation=cv2.INTER_AREA)
    orb = cv2.ORB.create(
        8 * POINTS, nlevels=3, edgeThreshold=PATCH // 2, patchSize=PATCH, fastThreshold=3
    )
    corners, descriptors = orb.detectAndCompute(small, None)
    if not corners:
        return np.empty((0, 2), np.float32), np.empty((0, 32), np.uint8)
    strongest = np.argsort([-corner.response for corner in corners], kind="stable")
    points = np.array([corner.pt for corner in corners], np.float32)[strongest]
    # ORB finds one corner at several scales, which must not count as several matches.
    x, y = points.T.copy()
    near = (np.abs(x[:, None] - x) <= SLACK) & (np.abs(y[:, None] - y) <= SLACK)
    first = near.argmax(axis=1) == np.arange(len(points))
    points, strongest = points[first], strongest[first]
    cell = (points * CELLS // (WIDTH, height)) @ (1, CELLS)
    stronger_in_cell = np.tril(cell[:, None] == cell, -1).sum(axis=1)
    chosen = np.argsort(stronger_in_cell, kind="stable")[:POINTS]
    return points[chosen], descriptors[strongest[chosen]]


def _described(keyframes: Iterable[Array]) -> Arrays:
    found = [frame for frame in map(describe, keyframes) if len(frame[0]) >= AGREEING]
    return {
        "points": np.concatenate([np.empty((0, 2), np.float32), *(p for p, _ in found)]),
        "descriptors": np.concatenate([np.empty((0, 32), np.uint8), *(d for _, d in found)]),
        "offsets": offsets_of([len(points) for points, _ in found]),
    }


def keypoints(path: Path) -> Arrays:
    """The `points` and `descriptors` of a clip's keyframes, divided among them at `offsets`."""
    return _described(_keyframes(path))


def picture_keypoints(path: Path) -> Arrays:
    """The same for a picture, which counts as a video of one keyframe."""
    return _described([cv2.cvtColor(read_picture(path), cv2.COLOR_RGB2GRAY)])


KEYPOINTS = Extractor("keypoints", 1, keypoints)
PICTURE_KEYPOINTS = Extractor("picture-keypoints", 1, picture_keypoints)


def pictures_as_media(videos: Collection) -> Collection:
    """The collection to extract `PICTURE_KEYPOINTS` from: the pictures of videos with no clip."""
    pictures = videos.pictures[~videos.pictures["video_id"].isin(videos.playable.index)]
    return replace(videos, media=conform("media", pictures))


def _same_picture(ours: Floats, theirs: Floats) -> bool:
    """Whether one shift, turn and zoom carries enough well-spread points onto their matches."""
    move, agree = cv2.estimateAffinePartial2D(
        ours, theirs, ransacReprojThreshold=SLACK, maxIters=100, refineIters=0
    )
    if move is None or agree.sum() < AGREEING or not 0.5 < np.hypot(*move[0, :2]) < 2:
        return False
    regions = (ours[agree.ravel() > 0] // REGION).tolist()
    columns, rows = map(set, zip(*regions, strict=True))
    return len(set(map(tuple, regions))) >= REGIONS and min(len(columns), len(rows)) >= 3


def _count_bits(_: Any, word: Any) -> Any:
    """The number of set bits, as one machine instruction."""
    return word(word), lambda _context, builder, _signature, words: builder.ctpop(words[0])


_bits: Any = intrinsic(_count_bits)


@kernel()
def nearest_points(ours: Array, theirs: Array, offsets: Ints) -> Ints:
    """For each of their keyframes and each of our points, the matching one of its points, or -1.

    Descriptors are four 64-bit words. This is OpenCV's brute-force matcher, without its overhead.
    """
    nearest = np.full((len(offsets) - 1, len(ours)), -1, np.int64)
    for point in range(len(ours)):
        a, b, c, d = ours[point, 0], ours[point, 1], ours[point, 2], ours[point, 3]
        for frame in range(len(offsets) - 1):
            least, second, best = np.uint64(256), np.uint64(256), -1
            for at in range(offsets[frame], offsets[frame + 1]):
                apart = _bits(a ^ theirs[at, 0]) + _bits(b ^ theirs[at, 1])
                apart += _bits(c ^ theirs[at, 2]) + _bits(d ^ theirs[at, 3])
                if apart < least:
                    least, second, best = apart, least, at
                elif apart < second:
                    second = apart
            if least <= CLOSE_BITS and least < RATIO * second:
                nearest[frame, point] = best
    return nearest


def _promising(ours: Arrays, matched: Array) -> Ints:
    """Pairs of their keyframe and ours with enough matches, far enough apart, to be worth a fit."""
    other, point = np.nonzero(matched)
    own = np.searchsorted(ours["offsets"], point, side="right") - 1
    column, row = (ours["points"][point] // REGION).astype(int).T
    side = 2 * WIDTH // REGION + 1
    hit = np.zeros((len(matched), len(ours["offsets"]) - 1, side * side), dtype=bool)
    hit[other, own, row * side + column] = True
    votes = np.add.reduceat(matched, ours["offsets"][:-1], axis=1)
    return np.argwhere((votes >= AGREEING) & (np.count_nonzero(hit, axis=2) >= REGIONS))


def near_duplicate_share(ours: Arrays, theirs: Arrays) -> float:
    """VS of Wu et al.'s Eq. 1: the share of keyframes with a near-duplicate in the other video.

    Both arguments come from `keypoints`. The result is NaN if either has no keyframe with points.

    Example:
        >>> noise = np.random.default_rng(0).integers(256, size=(2, 108, 192), dtype=np.uint8)
        >>> near_duplicate_share(_described(noise), _described(noise[:1]))  # 2 of 3 keyframes
        0.6666666666666666
    """
    starts = ours["offsets"]
    here, there = np.zeros(len(starts) - 1, bool), np.zeros(len(theirs["offsets"]) - 1, bool)
    if not len(here) or not len(there):
        return np.nan
    words = (video["descriptors"].view(np.uint64) for video in (ours, theirs))
    nearest = nearest_points(*words, theirs["offsets"])
    for other, own in _promising(ours, nearest >= 0).tolist():
        if here[own] and there[other]:
            continue
        matched = starts[own] + np.flatnonzero(nearest[other, starts[own] : starts[own + 1]] >= 0)
        if _same_picture(ours["points"][matched], theirs["points"][nearest[other, matched]]):
            here[own] = there[other] = True
    return float((here.sum() + there.sum()) / (len(here) + len(there)))
