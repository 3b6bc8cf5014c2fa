"""A stage is a step of a method that a user can swap for a plain function."""

import importlib
import sys
import time
from collections.abc import Callable, Mapping
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import AfterValidator

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import working_folder

Function = Callable[..., Any]
Stage = str | Function  # one of the kit's names, `module:name`, or the function itself
_STARTED, _read_at = time.time(), dict[str, float]()


def find(name: str) -> Any:
    """The class, function or object that `module:Name` stands for.

    The module may be installed, or lie in the current folder, the working folder or its
    `notebooks` folder. If its file was saved since it was imported, it is read again.
    """
    module, _, attribute = name.partition(":")
    module = module.removesuffix(".py")
    if not all(word.isidentifier() for word in (*module.split("."), attribute)):
        raise InputError(f"{name!r} is not module:Name, as mine:EASE is for EASE in mine.py")
    folders = Path.cwd(), working_folder(), working_folder() / "notebooks"
    sys.path += [folder for folder in dict.fromkeys(map(str, folders)) if folder not in sys.path]
    importlib.invalidate_caches()
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    is_users = Path(file).is_file() and not module.startswith(("vidrec_lab.", "__main__"))
    if is_users and Path(file).stat().st_mtime > _read_at.get(module, _STARTED):
        # Python would trust its bytecode after an edit of the same size within one second.
        Path(cache_from_source(file)).unlink(missing_ok=True)
        del sys.modules[module]
    try:
        now, found = time.time(), importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        where = "in the working folder or beside the notebook"
        raise InputError(f"{name}: there is no {module}.py {where}") from error
    _read_at[module] = now
    if not hasattr(found, attribute):
        raise InputError(f"{name}: the module {module} has nothing called {attribute}")
    return getattr(found, attribute)


def one_of(*names: str) -> AfterValidator:
    """For `Annotated[Stage, ...]`: keeps the kit's `names`, and looks up a `module:name`."""

    def look_up(stage: Stage) -> Stage:
        if isinstance(stage, str) and stage not in names:
            if ":" not in stage:
                raise ValueError(f"give {', '.join([*names, 'a function'])} or module:name")
            if not callable(found := find(stage)):
                raise ValueError(f"{stage} is not a function")
            stage = found
        return stage

    return AfterValidator(look_up)


def function_of(stage: Stage, named: Mapping[str, Function]) -> Function:
    """The function that a stage stands for, given the kit's own by name."""
    return named[stage] if isinstance(stage, str) else stage


def name_of(stage: Stage) -> str:
    """A stage as a table of settings or a message names it."""
    stage = getattr(stage, "func", stage)  # of a `functools.partial`
    return stage if isinstance(stage, str) else getattr(stage, "__name__", type(stage).__name__)


def checked(setting: str, stage: Stage, result: Any, shape: tuple[int | None, ...]) -> Floats:
    """What a stage gave, as floats. None in `shape` allows any length.

    >>> checked("distance", np.subtract, [0.5, 2], (2, 1))
    Traceback (most recent call last):
    vidrec_lab.support.errors.InputError: distance=subtract gave shape (2,), not (2, 1)
    """
    try:
        values = np.asarray(result)
    except ValueError:  # rows of several lengths
        values = np.asarray(None)
    fits = all(n in (None, m) for n, m in zip(shape, values.shape, strict=False))
    if values.dtype.kind not in "biuf":
        fault = f"a {type(result).__name__} that is not an array of numbers"
    elif values.ndim != len(shape) or not fits:
        wanted = str(shape).replace("None", "any") if shape else "one number"
        fault = f"shape {values.shape}, not {wanted}"
    elif values.size and np.isnan(values.min()):
        fault = "NaN"
    else:
        return values if values.dtype.kind == "f" else values.astype(float)
    raise InputError(f"{setting}={name_of(stage)} gave {fault}")
