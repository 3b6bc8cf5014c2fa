"""Run one function over many inputs, with progress: on local processes or on a Dask cluster."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice, repeat
from queue import SimpleQueue
from typing import Any, TypeVar

from tqdm import tqdm

from vidrec_lab.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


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


@contextmanager
def _local_pool(workers: int) -> Iterator[Executor]:
    # Unlike the standard pool, loky's needs no `__main__` guard, and can stop a busy worker.
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers)
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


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


def _finished(
    pool: Executor, function: Callable[[Item], Result], items: Sequence[Item], at_once: int | None
) -> Iterator[tuple[Item, Result]]:
    finished: SimpleQueue[Future[Result]] = SimpleQueue()
    pending: dict[Future[Result], Item] = {}
    waiting = iter(items)
    for _ in items:
        for item in islice(waiting, at_once and at_once - len(pending)):
            pending[future := pool.submit(function, item)] = item
            future.add_done_callback(finished.put)
        future = finished.get()
        yield pending.pop(future), future.result()


def each(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    label: str,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Item, Result]]:
    """Yield `(item, function(item))` as each finishes.

    The work runs on `jobs` processes (default: all cores), or on the workers of a Dask
    `scheduler`, which repeats the task of a worker that dies. No `label`, no progress bar.
    """
    if not items:
        return
    from joblib import cpu_count

    workers = min(jobs or cpu_count(), len(items))
    with progress(total=len(items), label=label) as bar:
        if workers == 1 and scheduler is None:
            for item in items:
                yield item, function(item)
                bar.update()
            return
        try:
            with _cluster(scheduler) if scheduler else _local_pool(workers) as pool:
                # loky fails with a traceback if it is stopped with more waiting than it can queue.
                for done in _finished(pool, function, items, None if scheduler else 2 * workers):
                    yield done
                    bar.update()
        except BrokenExecutor as error:
            raise ChildProcessError(
                f"{label}: a worker died, perhaps for lack of memory; try again with fewer jobs"
            ) from error
