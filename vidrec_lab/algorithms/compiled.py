"""`kernel`: the decorator that has Numba compile a function when it is first called."""

import hashlib
import pickle
import re
from collections.abc import Callable
from functools import cache, cached_property, partial, update_wrapper
from pathlib import Path
from threading import Lock
from typing import Any

import platformdirs

_IMPORT = re.compile(r"^ *from (vidrec_lab[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_configuring = Lock()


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


class _Kernel:
    """Stands for Numba's dispatcher, so that Numba is imported only if a kernel runs."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.py_func = function
        self._options: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True} | options
        self._folder = _machine_code_folder(function.__module__)

    @cached_property
    def _dispatcher(self) -> Any:
        import numba
        from numba.core.caching import FunctionCache

        class MendingCache(FunctionCache):
            """Numba's own cache raises for ever on a file that is empty or cut short."""

            def load_overload(self, sig: Any, target_context: Any) -> Any:
                try:
                    return super().load_overload(sig, target_context)
                except (EOFError, pickle.UnpicklingError):
                    self.flush()
                    return None

        config: Any = numba.config
        dispatcher: Any = numba.njit(**self._options)(self.py_func)
        with _configuring:
            before, config.CACHE_DIR = config.CACHE_DIR, str(self._folder)
            try:
                dispatcher._cache = MendingCache(self.py_func)  # as `cache=True` does
            finally:
                config.CACHE_DIR = before
        return dispatcher

    def __call__(self, *arguments: Any, **named: Any) -> Any:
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
