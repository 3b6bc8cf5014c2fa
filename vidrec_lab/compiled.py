"""The one place that configures Numba."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs

prange: Any = numba.prange


@cache
def _machine_code_folder() -> Path:
    # Numba notices a change to a kernel's own file, but not to a kernel that it calls.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    kernels = b"".join(source for source in sources if b"@kernel" in source)
    digest = hashlib.sha256(kernels).hexdigest()[:16]
    return platformdirs.user_cache_path("vidrec-lab") / "numba" / digest


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, keeping the machine code in the user's cache and not beside the source."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        config: Any = numba.config
        before, config.CACHE_DIR = config.CACHE_DIR, str(_machine_code_folder())
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        finally:
            config.CACHE_DIR = before

    return compile_lazily
