"""A stage is a step of a method that a user can swap for a plain function."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pydantic import AfterValidator

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.recommenders import own
from vidrec_lab.support.errors import InputError

Function = Callable[..., Any]
Stage = str | Function  # one of the kit's names, `module:name`, or the function itself


def one_of(*names: str) -> AfterValidator:
    """For `Annotated[Stage, ...]`: keeps the kit's `names`, and looks up a `module:name`."""

    def look_up(stage: Stage) -> Stage:
        if isinstance(stage, str) and stage not in names:
            if ":" not in stage:
                raise ValueError(f"choose from {', '.join(names)}, or give module:name")
            if not callable(found := own.find(stage)):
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
    if values.dtype.kind not in "biuf":
        fault = f"a {type(result).__name__} that is not an array of numbers"
    elif values.shape != shape and not (
        values.ndim == len(shape)
        and all(n in (None, m) for n, m in zip(shape, values.shape, strict=True))
    ):
        wanted = str(shape).replace("None", "any") if shape else "one number"
        fault = f"shape {values.shape}, not {wanted}"
    elif values.size and np.isnan(values.min()):
        fault = "NaN"
    else:
        return values if values.dtype.kind == "f" else values.astype(float)
    raise InputError(f"{setting}={name_of(stage)} gave {fault}")
