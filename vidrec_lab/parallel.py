"""Run one function over many inputs, with progress."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from typing import TypeVar

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def each(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    label: str,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Item, Result]]:
    """Yield `(item, function(item))` as each finishes, on `jobs` processes (default: all cores)."""
    if not items:
        return
    workers = min(jobs or cpu_count(), len(items))
    with tqdm(total=len(items), desc=label, delay=1, mininterval=1) as progress:
        if workers == 1:
            for item in items:
                yield item, function(item)
                progress.update()
            return
        pool = ProcessPoolExecutor(workers)
        try:
            pending = {pool.submit(function, item): item for item in items}
            for future in as_completed(pending):
                yield pending.pop(future), future.result()
                progress.update()
        finally:
            pool.shutdown(kill_workers=True)
