"""The threads that compiled kernels run on."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_threads = ContextVar("threads", default=int(os.environ.get("NUMBA_NUM_THREADS") or _CORES))
_WORTH_A_THREAD = 500_000  # steps of about a nanosecond


def thread_count() -> int:
    """All cores, unless `NUMBA_NUM_THREADS` or `threads` says otherwise."""
    return _threads.get()


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Run `in_threads` on this many threads within the block."""
    token = _threads.set(count)
    try:
        yield
    finally:
        _threads.reset(token)


@cache
def _pool(count: int, _process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count)


def in_threads(work: Callable[[slice], object], items: int, steps: float) -> None:
    """Call `work` on slices that cover `items`; in parallel if its `steps` make that pay.

    Kernels release the GIL. Plain threads spare the long compilation of Numba's parallel loops,
    do not spin on a busy machine, and may be used from several threads at once.
    """
    pieces = int(min(items, 4 * thread_count(), steps // _WORTH_A_THREAD))
    if pieces < 2 or thread_count() == 1:
        work(slice(0, items))
        return
    slices = [slice(items * at // pieces, items * (at + 1) // pieces) for at in range(pieces)]
    list(_pool(thread_count(), os.getpid()).map(work, slices))
