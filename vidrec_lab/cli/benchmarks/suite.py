"""Which benchmarks run on which data."""

import os
import platform
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vidrec_lab.algorithms import papers
from vidrec_lab.cli.benchmarks import growth, large, network, peers
from vidrec_lab.cli.benchmarks.costs import alone
from vidrec_lab.collection import Collection
from vidrec_lab.experiments import grow
from vidrec_lab.recommenders.series import series_of
from vidrec_lab.report.lab import open_collection
from vidrec_lab.support.errors import InputError

PEERS = ("emd", "search", "social", "ingest", "figure3", "evaluate")
LONG = ("growth", "decoding", "network", "viral", "neighbours", "fits", "million")
_NEEDS = {"ingest": "scenedetect", "evaluate": "pytrec_eval"}
_MICROLENS_VIDEOS, _MICROLENS_COMMENTS = 19_220, 359_708


def _with_media(videos: Collection) -> Collection:
    if np.count_nonzero(series_of(videos).lengths) >= 2:
        return videos
    print(f"{videos.name} has too little media; the demo stands in", file=sys.stderr)
    return open_collection()


def _at_microlens_size(videos: Collection) -> Collection:
    if len(videos) >= _MICROLENS_VIDEOS and len(videos.comments) >= _MICROLENS_COMMENTS:
        return videos
    return grow.commented(np.zeros(_MICROLENS_VIDEOS), _MICROLENS_COMMENTS, "made-up comments")


def _growth(videos: Collection, hours: float, scratch: Path) -> peers.Figures:
    growth.at_hours(videos, hours / 100, scratch)  # compiles, which would flatter the ratio
    figures = growth.at_hours(videos, hours, scratch) | growth.at_hours(videos, 10 * hours, scratch)
    small, large = f"growth_{hours:g}h", f"growth_{10 * hours:g}h"
    peaks = (
        figures[f"{small}_{step}_peak_mib"] for step in ("import", "partition", "social_query")
    )
    ratio = figures[f"{large}_comments_seconds"] / figures[f"{small}_comments_seconds"]
    return figures | {"growth_time_ratio": ratio, "growth_comments_peak_mib": max(peaks)}


def _network(scale: float) -> peers.Figures:
    cost = alone(network.measure, network.TOPIC_SIZE * max(3, round(1000 * scale)))
    return dict(cost.result, network_peak_mib=cost.peak_mib)


def bench(
    collection: str | Path = "",
    parts: Sequence[str] = PEERS,
    hours: float = papers.HOURS,
    queries: int = 40,
    scale: float = 1,
) -> dict[str, Any]:
    """Run the named parts, and return their figures under flat keys.

    `hours` is the size of `search` and `growth`. `scale` multiplies the sizes of `evaluate`,
    `network`, `viral`, `neighbours`, `fits` and `million`.
    """
    if unknown := [part for part in parts if part not in (*PEERS, *LONG)]:
        raise InputError(f"unknown part {unknown[0]!r}; choose from {', '.join((*PEERS, *LONG))}")
    # A missing peer should not show only after minutes of other work.
    for part in set(parts) & set(_NEEDS):
        peers.peer(_NEEDS[part])
    videos = open_collection(collection)
    figures = {"data": videos.label, "machine": f"{platform.machine()}, {os.cpu_count()} cores"}
    with tempfile.TemporaryDirectory() as scratch:
        work: dict[str, Callable[[], peers.Figures]] = {
            "emd": lambda: peers.emd(_with_media(videos)),
            "search": lambda: peers.search(grow.at_size(_with_media(videos), hours, queries)),
            "social": lambda: peers.social(_at_microlens_size(videos)),
            "ingest": lambda: peers.ingest(_with_media(videos)),
            "figure3": lambda: peers.partition(grow.commented(np.zeros(40), 1500, "made up")),
            "evaluate": lambda: peers.evaluation(max(100, round(20_000 * scale))),
            "growth": lambda: _growth(_with_media(videos), hours, Path(scratch)),
            "decoding": lambda: growth.decoding(Path(scratch)),
            "network": lambda: _network(scale),
            "viral": lambda: large.viral(scale),
            "neighbours": lambda: large.neighbours(videos, scale),
            "fits": lambda: large.fits(videos, scale),
            "million": lambda: large.million(videos, scale),
        }
        for part in dict.fromkeys(parts):
            print(f"Measuring {part}", file=sys.stderr)
            figures |= work[part]()
    return {key: np.asarray(value).item() for key, value in figures.items()}
