"""How time and peak memory grow. Each step runs in a process of its own, on an empty cache."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.compiled import threads
from vidrec_lab.cli.benchmarks.costs import alone
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import keyframes
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.experiments import grow
from vidrec_lab.fast import exact
from vidrec_lab.fast.scan import Measure
from vidrec_lab.recommenders.communities.partition import figure3
from vidrec_lab.recommenders.engine import run
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.recommenders.social import Social
from vidrec_lab.sources.folder import import_folder

_QUERIES = 5


def _write_comments(folder: Path, hours: float) -> None:
    sizes = round(hours * grow.VIDEOS_PER_HOUR), round(hours * grow.COMMENTS_PER_HOUR)
    rows = grow.made_up_comments(*sizes, np.random.default_rng(0))
    named = {"video_id": "v" + rows["video"].astype(str), "user_id": "u" + rows["user"].astype(str)}
    folder.mkdir()
    pd.DataFrame(named).to_csv(folder / "comments.csv", index=False)


def _import(source: Path, target: Path) -> None:
    import_folder(source, target)


def _partition(folder: Path) -> None:
    figure3(Collection.open(folder).incidence, papers.K)


def _social_query(folder: Path) -> None:
    videos = Collection.open(folder)
    run({"SR": Social(), "SR-SAR": SAR(pool=True)}, videos, list(videos.ids[:_QUERIES]))


def _grow(folder: Path, hours: float) -> grow.Sized:
    return grow.at_size(Collection.open(folder), hours, _QUERIES)


def _prepare(folder: Path, hours: float) -> None:
    _grow(folder, hours)


def _content_query(folder: Path, hours: float) -> float:
    series = _grow(folder, hours).series
    # Lengths are drawn afresh for each size, so query with videos of the mean length.
    rows = np.argsort(abs(series.lengths - 3600 / grow.VIDEOS_PER_HOUR), kind="stable")[:_QUERIES]
    seconds = []
    with threads(1):
        for row in rows:
            started = time.perf_counter()
            exact.search(exact.Query(row, series, Measure(), 1.0, np.zeros(len(series))), 20)
            seconds.append(time.perf_counter() - started)
    return float(np.median(seconds))


def at_hours(videos: Collection, hours: float, scratch: Path) -> dict[str, float]:
    """Import, partition and query made-up comments; and query signatures grown from `videos`."""
    source, target = scratch / f"tables-{hours:g}", scratch / f"collection-{hours:g}"
    cache, figures = scratch / "cache", {}
    alone(_write_comments, source, hours)
    steps: dict[str, tuple[Any, ...]] = {
        "import": (_import, source, target),
        "partition": (_partition, target),
        "social_query": (_social_query, target),
    }
    for name, step in steps.items():
        _, figures[f"{name}_seconds"], figures[f"{name}_peak_mib"] = alone(*step, cache=cache)
    figures["comments_seconds"] = sum(figures[f"{name}_seconds"] for name in steps)
    alone(_prepare, videos.folder, hours, cache=cache)
    seconds, _, peak = alone(_content_query, videos.folder, hours, cache=cache)
    figures |= {"content_query_seconds": seconds, "content_query_peak_mib": peak}
    return {f"growth_{hours:g}h_{name}": value for name, value in figures.items()}


def _write_film(path: Path, minutes: int, rate: int = 10) -> None:
    scenes = np.kron(
        np.random.default_rng(0).integers(256, size=(50, 4, 8, 3)), np.ones((1, 16, 16, 1))
    )
    frames = (
        (at / rate, np.roll(scenes[at // 70 % 50].astype(np.uint8), at, axis=1))
        for at in range(minutes * 60 * rate)
    )
    write_video(path, frames, rate=rate)


def _extract(path: Path) -> float:
    return sum(array.nbytes for array in keyframes.analyse(path).values()) / 2**20


def decoding(scratch: Path) -> dict[str, float]:
    """Peak memory of extraction from a made-up film of two minutes, and one of two hours."""
    figures: dict[str, float] = {}
    for minutes in (2, 120):
        alone(_write_film, film := scratch / f"{minutes}.mp4", minutes)
        kept, seconds, peak = alone(_extract, film)
        found = {"seconds": seconds, "peak_mib": peak, "keyframes_mib": kept}
        figures |= {f"decode_{minutes}min_{name}": value for name, value in found.items()}
    return figures
