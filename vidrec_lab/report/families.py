"""Which data sets share their videos, and so cannot count as independent evidence."""

import hashlib
import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from scipy.cluster.hierarchy import DisjointSet

from vidrec_lab.collection import Collection

_KEPT, _DIGITS = 256, 10
_OVERLAP = 0.1  # of the smaller data set


def _least_hashes(values: Iterable[str]) -> str:
    hashes = {hashlib.sha256(value.encode()).hexdigest()[:_DIGITS] for value in values if value}
    return "".join(heapq.nsmallest(_KEPT, hashes))


def sketch(videos: Collection) -> dict[str, str]:
    """The few smallest hashes of the videos' ids with titles, of their titles, and of their files.

    Two collections that share videos share such hashes (a bottom-k sketch). Titles and files
    show it where the ids differ.
    """
    titles = [" ".join(title.casefold().split()) for title in videos.videos["title"]]
    return {
        "videos": _least_hashes(map("\n".join, zip(videos.ids, titles, strict=True))),
        "titles": _least_hashes(titles),
        "files": _least_hashes(videos.media["digest"]),
    }


def overlap(first: str, second: str) -> float:
    """The estimated share of the smaller set that the larger holds too, from their sketches.

    >>> overlap(_least_hashes("abcd"), _least_hashes("cdefghij"))
    0.5
    """
    both = [
        {text[at : at + _DIGITS] for at in range(0, len(text), _DIGITS)} for text in (first, second)
    ]
    # Beyond the end of a full sketch, nothing is known of its set.
    end = min((max(hashes) for hashes in both if len(hashes) == _KEPT), default="g")
    a, b = ({value for value in hashes if value <= end} for hashes in both)
    return len(a & b) / max(1, min(len(a), len(b)))


def families(runs: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """For each run's name, the first run whose data it overlaps, directly or through others.

    `runs` holds each one's `run.json` by its name.
    """
    names: Sequence[str] = list(runs)
    joined = DisjointSet(names)
    for at, name in enumerate(names):
        for other in names[:at]:
            ours, theirs = runs[name]["sketch"], runs[other]["sketch"]
            if any(overlap(ours[key], theirs[key]) >= _OVERLAP for key in ours):
                joined.merge(name, other)
    return {name: next(one for one in names if joined.connected(name, one)) for name in names}
