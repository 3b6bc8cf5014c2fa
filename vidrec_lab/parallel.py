"""Run one function over many inputs, with progress: on local processes or on a Dask cluster."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeVar

from tqdm import tqdm

from vidrec_lab.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


class _NotebookBar(tqdm):
    """A line that is updated in place. Written to stderr, it would leave an empty red box."""

    _line: Any = None

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        from IPython.display import display

        shown = {"text/plain": str(self) if msg is None else msg}
        if self._line is None:
            self._line = display(shown, raw=True, display_id=True)
        else:
            self._line.update(shown, raw=True)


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
    if hasattr(shell, "kernel"):
        return _NotebookBar(iterable, label, total, file=io.StringIO(), ascii=False, **options)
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
