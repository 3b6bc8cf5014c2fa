"""Time work fairly."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.support.parallel import progress
from vidrec_lab.support.threads import threads

Name = TypeVar("Name")
# CPU time ignores other work on the machine, but Windows counts it only in steps of 16 ms.
_ONE_THREADS_CLOCK = time.perf_counter if sys.platform == "win32" else time.thread_time


def race(
    rivals: Mapping[Name, Callable[[Any], Any]],
    inputs: Sequence[Any],
    repeats: int = 1,
    thread_count: int = 1,
    clock: Callable[[], float] | None = None,
) -> tuple[dict[Name, Floats], dict[Name, list[Any]]]:
    """Each rival's seconds and answer for each input: the best of `repeats`, after a warm-up.

    The rivals take turns, so a busy moment of the machine falls on all of them. The default
    `clock` is CPU time for one thread, and the wall clock for several.
    """
    clock = clock or (_ONE_THREADS_CLOCK if thread_count == 1 else time.perf_counter)
    seconds = {name: np.full(len(inputs), np.inf) for name in rivals}
    answers: dict[Name, list[Any]] = {name: [None] * len(inputs) for name in rivals}
    with threads(thread_count), threadpool_limits(thread_count):
        for rival in rivals.values():
            rival(inputs[0])
        for at, given in enumerate(progress(inputs, label="Timing")):
            for _ in range(repeats):
                for name, rival in rivals.items():
                    started = clock()
                    answers[name][at] = rival(given)
                    seconds[name][at] = min(seconds[name][at], clock() - started)
    return seconds, answers
