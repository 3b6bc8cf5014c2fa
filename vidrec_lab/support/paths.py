"""The two places that the kit writes to: the working folder and the user's cache."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """`VIDREC_LAB_CACHE` if it is set, else the user's cache folder. Safe to delete."""
    chosen = os.environ.get("VIDREC_LAB_CACHE")
    return user_path(chosen).absolute() if chosen else platformdirs.user_cache_path("vidrec-lab")


def working_folder() -> Path:
    """The folder that holds `data/` and `results/`. Jupyter starts kernels one level below it."""
    here = Path.cwd()
    return here.parent if here.name == "notebooks" else here


def user_path(path: str | os.PathLike[str]) -> Path:
    """Read a path that a user gave, whether it is to be read from or written to.

    `~` is the home folder. A relative path starts in the working folder, so `data/mine` means the
    same in a notebook as in the shell. It starts beside the notebook only if its first part is
    there, as `..` always is.

    >>> user_path("~/clips") == Path.home() / "clips"
    True
    """
    given = Path(os.path.expanduser(path))  # noqa: PTH111, as pathlib raises on "~notes.csv"
    if working_folder() == Path.cwd() or Path(*given.parts[:1]).exists():
        return given
    return working_folder() / given


def runs_folder() -> Path:
    return working_folder() / "results" / "runs"


def shown(path: Path) -> str:
    """A path as a user would type it: from the working folder, if it lies within."""
    whole, start = path.resolve(), working_folder().resolve()
    return str(whole.relative_to(start) if whole.is_relative_to(start) else whole)


def tool_folders() -> dict[str, str]:
    """Environment variables that keep Matplotlib and Jupyter from writing to the home folder."""
    cache = platformdirs.user_cache_path("vidrec-lab")
    folders = {
        "MPLCONFIGDIR": "matplotlib",
        "IPYTHONDIR": "ipython",
        "JUPYTER_RUNTIME_DIR": "jupyter",
    }
    return {variable: str(cache / name) for variable, name in folders.items()}
