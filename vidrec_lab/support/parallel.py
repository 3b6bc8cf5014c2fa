"""Run one function over many inputs, with progress: on local processes or on a Dask cluster."""

import io
import os
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence, Sized
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import closing, nullcontext, suppress
from contextvars import ContextVar
from itertools import chain, repeat
from typing import Any, TypeVar

from tqdm import tqdm

from vidrec_lab.support.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
# A process has one pool in joblib, so threads, such as the explorer's, take turns with it.
_POOL_IN_USE = threading.RLock()


# A widget sets this to receive, as text, the progress of the work that it starts.
watcher: ContextVar[Callable[[str], None] | None] = ContextVar("watcher", default=None)


class _Relayed(tqdm):
    """A bar that is handed to a function. On stderr, Jupyter would keep an empty red box for it."""

    def __init__(self, show: Callable[[str], None], *arguments: Any, **options: Any) -> None:
        self._show = show
        super().__init__(*arguments, file=io.StringIO(), ascii=False, **options)

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        self._show(str(self) if msg is None else msg)


def _notebook_line() -> Callable[[str], None]:
    """A line of a cell's output, which each call rewrites."""
    from IPython.display import DisplayHandle

    handle = DisplayHandle()
    steps = chain([handle.display], repeat(handle.update))
    return lambda text: next(steps)({"text/plain": text}, raw=True)


def progress(
    iterable: Iterable[Any] | None = None, *, total: float | None = None, label: str, **look: Any
) -> tqdm:
    """A tqdm bar that appears after two seconds and vanishes at the end, in a notebook too.

    Iterate over it, or use it in a `with` block and call `update`. An empty `label` hides it.
    `look` takes tqdm's own options, such as `unit`.

    >>> sum(progress(range(4), label="Adding"))
    6
    """
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    options = {"delay": 2, "mininterval": 1, "leave": False, "disable": not label} | look
    if show := watcher.get():
        brief = (
            "{desc}: {percentage:.0f}%" if total or isinstance(iterable, Sized) else "{desc}: {n}"
        )
        return _Relayed(show, iterable, label, total, **options | {"bar_format": brief})
    if hasattr(shell, "kernel"):
        return _Relayed(_notebook_line(), iterable, label, total, **options)
    return tqdm(iterable, label, total, **options)


def _start_worker(parent: int, environment: dict[str, str], _call: str) -> None:
    """Make this worker end when its parent ends, even if the parent is killed outright."""
    import psutil

    # joblib limits a worker's threads, which would slow the last notebook of a run.
    os.environ.clear()
    os.environ.update(environment)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _numbered(function: Callable[[Item], Result], at: int, item: Item) -> tuple[int, Result]:
    return at, function(item)


def _locally(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int | None
) -> Generator[tuple[int, Result]]:
    import joblib

    # joblib would reuse the last call's workers, with their old folder and code.
    call = uuid.uuid4().hex
    pool = joblib.Parallel(
        min(jobs or joblib.cpu_count(), len(items)),
        backend="loky",
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        idle_worker_timeout=10,
        initializer=_start_worker,
        initargs=(os.getpid(), dict(os.environ), call),
    )
    with _POOL_IN_USE if pool.n_jobs > 1 else nullcontext():
        results = pool(joblib.delayed(_numbered)(function, *pair) for pair in enumerate(items))
        try:
            for result in results:  # noqa: UP028, since `yield from` would close it with a warning
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # that the rest was cancelled
                results.close()


def _on_cluster(
    function: Callable[[Item], Result], items: Sequence[Item], address: str
) -> Generator[tuple[int, Result]]:
    # joblib's Dask backend would do the work on this machine if the cluster has a single thread.
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install vidrec-lab's `cluster` extra") from error
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        pool = client.get_executor(pure=False)
        futures = {pool.submit(function, item): at for at, item in enumerate(items)}
        try:
            for future in as_completed(futures):
                yield futures[future], future.result()
        except KilledWorker as error:
            raise BrokenExecutor from error


def each(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    label: str,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Item, Result]]:
    """Yield `(item, function(item))` as each finishes.

    The work runs on `jobs` processes (by default, all cores), or on the workers of a Dask
    `scheduler`, which repeats the task of a worker that dies. An empty `label` hides the progress.

    >>> list(each(abs, [-1, -2], label="", jobs=1))
    [(-1, 1), (-2, 2)]
    """
    if not items:
        return
    done = _on_cluster(function, items, scheduler) if scheduler else _locally(function, items, jobs)
    with closing(done), progress(total=len(items), label=label) as bar:
        try:
            for at, result in done:
                yield items[at], result
                bar.update()
        except BrokenExecutor as error:
            cause = "a worker died, perhaps for lack of memory; try again with fewer jobs"
            raise ChildProcessError(f"{label}: {cause}" if label else cause) from error
