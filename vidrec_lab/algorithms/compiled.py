"""The one place that configures Numba, and the threads that its kernels run on."""

import hashlib
import os
import pickle
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache

prange: Any = numba.prange
# The readable functions that are to run in place of their fast forms; see docs/performance.md.
PLAIN = tuple(os.environ.get("VIDREC_LAB_PLAIN", "").replace(",", " ").split())
_HAVE_FAST_FORMS = ("cuboids", "emd", "kappa_j", "social_relevance")
if not set(PLAIN) <= set(_HAVE_FAST_FORMS):
    raise ValueError(f"VIDREC_LAB_PLAIN may name only {', '.join(_HAVE_FAST_FORMS)}")
_config: Any = numba.config
_threads: ContextVar[int] = ContextVar("threads", default=_config.NUMBA_NUM_THREADS)
_WORTH_A_THREAD = 500_000  # steps of about a nanosecond
_IMPORT = re.compile(r"^ *from (vidrec_lab[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _kernel_sources(module: str, found: dict[str, bytes]) -> dict[str, bytes]:
    """The source of a module with kernels, and of each such module that it imports."""
    path = Path(__file__).parents[2].joinpath(*module.split(".")).with_suffix(".py")
    if module in found or not path.is_file():
        return found
    if b"@kernel" in (source := path.read_bytes()) or b"numba" in source:
        found[module] = source
        for package, names in _IMPORT.findall(source.decode()):
            for name in ("", *re.findall(r"\w+", names)):
                _kernel_sources(f"{package}.{name}".rstrip("."), found)
    return found


@cache
def _machine_code_folder(module: str) -> Path:
    # Numba notices a change to a kernel's own file, but not to a kernel that it calls.
    digest = hashlib.sha256(b"".join(_kernel_sources(module, {}).values())).hexdigest()[:16]
    return platformdirs.user_cache_path("vidrec-lab") / "numba" / digest


class _MendingCache(FunctionCache):
    """Numba's own cache raises for ever on a file that is empty or cut short."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (EOFError, pickle.UnpicklingError):
            self.flush()
            return None


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, keeping the machine code in the user's cache and not beside the source."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        folder = _machine_code_folder(function.__module__)
        before, _config.CACHE_DIR = _config.CACHE_DIR, str(folder)
        try:
            dispatcher = numba.njit(nogil=True, **options)(function)
            dispatcher._cache = _MendingCache(function)  # what `cache=True` does with its own class
            return dispatcher
        finally:
            _config.CACHE_DIR = before

    return compile_lazily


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
