"""Which benchmarks run on which data, and the targets that they are held to."""

import os
import platform
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vidrec_lab.bench import peers
from vidrec_lab.collection import Collection
from vidrec_lab.content.series import series_of
from vidrec_lab.errors import InputError
from vidrec_lab.experiments import grow
from vidrec_lab.lab import open_collection

PEERS = ("emd", "search", "social", "ingest", "figure3")
LONG = ("growth", "decoding", "network")
AT_LEAST = {
    "emd_vs_pot": 10_000,
    "emd_vs_scipy": 8,
    "exact_vs_scipy": 20,
    "indexed_vs_exact": 5,
    "indexed_recall": 0.95,
    "social_vs_implicit": 1,
    "ingest_vs_scenedetect": 1.3,
    "figure3_vs_literal": 100,
}
AT_MOST = {"growth_time_ratio": 15, "growth_comments_peak_mib": 2048, "network_peak_mib": 4096}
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
    from vidrec_lab.bench import growth

    growth.at_hours(videos, hours / 100, scratch)  # compiles, which would flatter the ratio
    figures = growth.at_hours(videos, hours, scratch) | growth.at_hours(videos, 10 * hours, scratch)
    small, large = f"growth_{hours:g}h", f"growth_{10 * hours:g}h"
    peaks = (
        figures[f"{small}_{step}_peak_mib"] for step in ("import", "partition", "social_query")
    )
    ratio = figures[f"{large}_comments_seconds"] / figures[f"{small}_comments_seconds"]
    return figures | {"growth_time_ratio": ratio, "growth_comments_peak_mib": max(peaks)}


def _decoding(scratch: Path) -> peers.Figures:
    from vidrec_lab.bench import growth

    return growth.decoding(scratch)


def _network() -> peers.Figures:
    from vidrec_lab.bench import growth, network

    figures, _, peak = growth.alone(network.measure)
    return dict(figures, network_peak_mib=peak)


def bench(
    collection: str | Path = "", parts: Sequence[str] = PEERS, hours: float = 200, queries: int = 40
) -> dict[str, Any]:
    """Run the named parts, and return their figures under flat keys."""
    if unknown := [part for part in parts if part not in (*PEERS, *LONG)]:
        raise InputError(f"unknown part {unknown[0]!r}; choose from {', '.join((*PEERS, *LONG))}")
    videos = open_collection(collection)
    figures = {"data": videos.label, "machine": f"{platform.machine()}, {os.cpu_count()} cores"}
    with tempfile.TemporaryDirectory() as scratch:
        work: dict[str, Callable[[], peers.Figures]] = {
            "emd": lambda: peers.emd(series_of(_with_media(videos)).values),
            "search": lambda: peers.search(grow.at_size(_with_media(videos), hours, queries)),
            "social": lambda: peers.social(_at_microlens_size(videos)),
            "ingest": lambda: peers.ingest(_with_media(videos)),
            "figure3": lambda: peers.partition(grow.commented(np.zeros(40), 1500, "made up")),
            "growth": lambda: _growth(_with_media(videos), hours, Path(scratch)),
            "decoding": lambda: _decoding(Path(scratch)),
            "network": _network,
        }
        for part in dict.fromkeys(parts):
            print(f"Measuring {part}", file=sys.stderr)
            figures |= work[part]()
    return {key: np.asarray(value).item() for key, value in figures.items()}


def shown(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def against_target(key: str, value: Any) -> str:
    if key in AT_LEAST:
        return f"target {AT_LEAST[key]:,} or more: {'met' if value >= AT_LEAST[key] else 'MISSED'}"
    if key in AT_MOST:
        return f"target {AT_MOST[key]:,} or less: {'met' if value <= AT_MOST[key] else 'MISSED'}"
    return ""
