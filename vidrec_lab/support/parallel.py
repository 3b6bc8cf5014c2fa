"""Run one function over many inputs, with progress: on local processes or on a Dask cluster."""

import io
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from tqdm import tqdm

from vidrec_lab.support.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
# A widget sets this to receive, as text, the progress of the work that it starts.
watcher: ContextVar[Callable[[str], None] | None] = ContextVar("watcher", default=None)


class _Relayed(tqdm):
    """A bar whose text is handed to a function."""

    def __init__(self, show: Callable[[str], None], *arguments: Any, **options: Any) -> None:
        self._show = show
        super().__init__(*arguments, file=io.StringIO(), **options)

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        self._show(str(self) if msg is None else msg)


def progress(
    iterable: Iterable[Any] | None = None, *, total: float | None = None, label: str, **look: Any
) -> tqdm:
    """A tqdm bar that appears after two seconds and vanishes at the end, in a notebook too.

    Iterate over it, or use it in a `with` block and call `update`. An empty `label` hides it.
    `look` takes tqdm's own options, such as `unit`.

    >>> sum(progress(range(4), label="Adding"))
    6
    """
    options = {"delay": 2, "mininterval": 1, "leave": False, "disable": not label} | look
    if show := watcher.get():
        part = "{percentage:.0f}%" if total or isinstance(iterable, Sized) else "{n}"
        return _Relayed(show, iterable, label, total, **options | {"bar_format": "{desc}: " + part})
    # On stderr, Jupyter would keep an empty red box for the bar.
    file = sys.stdout if "ipykernel" in type(sys.stdout).__module__ else sys.stderr
    return tqdm(iterable, label, total, file=file, **options)


def _end_with(parent: int) -> None:
    """Make this worker end when its parent ends, even if the parent is killed outright."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    from joblib.externals.loky import ProcessPoolExecutor
    from joblib.externals.loky.backend.utils import kill_process_tree

    with ProcessPoolExecutor(jobs, initializer=_end_with, initargs=(os.getpid(),)) as pool:
        try:
            yield pool
        except BaseException:  # also when the caller stops early
            # With work waiting, loky's own `shutdown(kill_workers=True)` can crash its thread.
            for worker in list(pool._processes.values()):
                kill_process_tree(worker)
            raise


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install vidrec-lab's `cluster` extra") from error
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            yield client.get_executor(pure=False)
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
    from joblib import cpu_count

    jobs = min(jobs or cpu_count(), len(items))
    if jobs == 1 and not scheduler:
        yield from ((item, function(item)) for item in progress(items, label=label))
        return
    try:
        with _cluster(scheduler) if scheduler else _processes(jobs) as pool:
            futures = {pool.submit(function, item): item for item in items}
            for future in progress(as_completed(futures), total=len(items), label=label):
                yield futures.pop(future), future.result()
    except BrokenExecutor as error:
        cause = "a worker died, perhaps for lack of memory; try again with fewer jobs"
        raise ChildProcessError(f"{label}: {cause}" if label else cause) from error
