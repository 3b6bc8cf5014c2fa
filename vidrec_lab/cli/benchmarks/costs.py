"""The time and peak memory of a step that runs in a process of its own."""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple

import psutil

_SAMPLE_SECONDS = 0.01


class Cost(NamedTuple):
    result: Any
    seconds: float
    peak_mib: float


def _timed(cache: str, step: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    os.environ["VIDREC_LAB_CACHE"] = cache
    started = time.perf_counter()
    return step(*arguments), time.perf_counter() - started


def alone(step: Callable[..., Any], *arguments: Any, cache: Path | None = None) -> Cost:
    """Run a step in a new process, on `cache` or else on an empty one.

    Its memory is read every 10 ms, which works on every system and may miss a shorter peak.
    """
    with (
        tempfile.TemporaryDirectory() as empty,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        worker = psutil.Process(pool.submit(os.getpid).result())
        running, peak = pool.submit(_timed, str(cache or empty), step, *arguments), 0
        while not wait([running], _SAMPLE_SECONDS).done:
            peak = max(peak, worker.memory_info().rss)
        result, seconds = running.result()
        return Cost(result, seconds, max(peak, worker.memory_info().rss) / 2**20)


def cpu_seconds(step: Callable[[], Any]) -> tuple[Any, float]:
    """A step's result, and its CPU time over all threads."""
    started = time.process_time()
    result = step()
    # Windows counts in steps of 16 ms, and a ratio of two times must stay finite.
    return result, max(time.process_time() - started, 1e-6)
