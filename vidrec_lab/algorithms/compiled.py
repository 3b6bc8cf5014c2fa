"""`kernel`: the decorator that has Numba compile a function when it is first called."""

import hashlib
import pickle
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial, update_wrapper
from pathlib import Path
from threading import Lock
from typing import Any

import platformdirs

_configuring = Lock()


@cache
def _machine_code_folder() -> Path:
    # Numba notices a change to a kernel's own file, but not to a kernel that it calls.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("[a-z]*.py")))
    digest = hashlib.sha256(b"".join(source for source in sources if b"@kernel" in source))
    return platformdirs.user_cache_path("vidrec-lab") / "numba" / digest.hexdigest()[:16]


class _Kernel:
    """Stands for Numba's dispatcher, so that Numba is imported only if a kernel runs."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.py_func = function
        self._options: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True} | options
        self._folder = _machine_code_folder()

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        config: Any = numba.config
        with _configuring:
            before, config.CACHE_DIR = config.CACHE_DIR, str(self._folder)
            try:
                return numba.njit(cache=True, **self._options)(self.py_func)
            finally:
                config.CACHE_DIR = before

    def _compile_in_turn(self, arguments: tuple[Any, ...]) -> None:
        """Let processes that start together wait for the first one's machine code."""
        import numba
        from filelock import FileLock

        turn = FileLock(self._folder / f"{self.py_func.__name__}.lock")
        with suppress(OSError, NotImplementedError), turn:  # Without a lock, each compiles its own.
            self._dispatcher.compile(tuple(map(numba.typeof, arguments)))

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        try:
            if not named and not getattr(self._dispatcher, "overloads", True):
                self._compile_in_turn(arguments)
            return self._dispatcher(*arguments, **named)
        except (EOFError, pickle.UnpicklingError):  # Numba never mends a file that was cut short
            shutil.rmtree(self._folder, ignore_errors=True)
            return self._dispatcher(*arguments, **named)

    @property
    def _numba_type_(self) -> Any:
        """What lets one kernel call another."""
        return self._dispatcher._numba_type_

    def __reduce__(self) -> str:
        return self.py_func.__qualname__


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, keeping the machine code in the user's cache and not beside the source."""
    return partial(_Kernel, options=options)
