"""A cache key for a user's function: its source, and everything else that decides its result.

The rule errs toward giving none. A function has a key only if all that it names is a plain value,
an array, another such function, or part of a library that just computes.
"""

import ast
import dis
import hashlib
import inspect
import linecache
import sys
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = ("builtins", "math", "itertools", "numpy", "scipy", "cv2", "vidrec_lab.algorithms")
# Through these, even such a library reads files, chance, or the state of the session.
_OUTSIDE = ("open", "load", "read", "from", "memmap", "capture", "random", "rvs", "path", "input")
_REFLECTION = ("eval", "exec", "globals", "vars", "getattr", "__import__", "__globals__")
_PLAIN = (str, bytes, int, float, complex, bool, type(None), slice, range)


class _Unknown(Exception):
    pass


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _source(code: CodeType) -> str:
    """The file or cell of this code, if it still compiles to the code that runs."""
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename))
    try:
        statements = ast.parse(text).body
        # Python compiles a file as a whole, and IPython a cell statement by statement.
        for body in (statements, *([one] for one in statements)):
            found = list(_nested(compile(ast.Module(body, []), "", "exec", dont_inherit=True)))
            if code in found:
                return f"{text} {body[0].lineno} {found.index(code)}"
    except SyntaxError:
        pass
    raise _Unknown


def _is_library(module: str) -> bool:
    return any(f"{module}.".startswith(f"{library}.") for library in _LIBRARIES)


def _library(name: str) -> str:
    if not _is_library(name):
        raise _Unknown
    root = name.partition(".")[0]
    return f"{name} {getattr(sys.modules.get(root), '__dict__', {}).get('__version__')}"


def _check_names(*names: str) -> None:
    if any(name in _REFLECTION or any(w in name.lower() for w in _OUTSIDE) for name in names):
        raise _Unknown


def _function(function: FunctionType, within: tuple[object, ...]) -> list[object]:
    steps = [step for code in _nested(function.__code__) for step in dis.get_instructions(code)]
    _check_names(*(name for code in _nested(function.__code__) for name in code.co_names))
    imported = [_library(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
    named = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    used = [
        {name: function.__globals__.get(name) for name in sorted(named)},
        [cell.cell_contents for cell in function.__closure__ or ()],
        *(function.__defaults__, function.__kwdefaults__, vars(function)),
    ]
    return [_source(function.__code__), imported, _described(used, within)]


def _described(value: Any, within: tuple[object, ...]) -> object:
    if any(value is outer for outer in within):  # a function that calls itself
        return [value is outer for outer in within]
    kind, within = type(value), (*within, value)
    if kind in _PLAIN or isinstance(value, np.generic):
        return kind.__name__, repr(value)
    if kind is np.ndarray and not value.dtype.hasobject:
        return value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if kind in (tuple, list, dict):
        items = value.items() if kind is dict else value
        return kind.__name__, [_described(item, within) for item in items]
    if kind is partial:
        return _described((value.func, value.args, value.keywords), within)
    if kind is ModuleType:
        _check_names(value.__name__)
        return _library(value.__name__)
    if kind is FunctionType and not _is_library(value.__globals__.get("__name__", "")):
        return _function(value, within)
    # What is left must be a library's own function or class, found there under its name.
    module, name = getattr(value, "__module__", None) or "numpy", getattr(value, "__name__", "")
    if getattr(sys.modules.get(module), name, None) is not value or inspect.ismethod(value):
        raise _Unknown
    _check_names(module, name)
    return _library(module), name


def key_of(function: object) -> str | None:
    """A key that changes whenever the function's results may, or None if that cannot be known.

    >>> key_of(np.sqrt) == key_of(np.sqrt) != key_of(np.square)
    True
    >>> print(key_of(np.random.default_rng().random))
    None
    """
    try:
        return hashlib.sha256(repr(_described(function, ())).encode()).hexdigest()
    except (_Unknown, ValueError):  # the second for an enclosed variable that has no value yet
        return None
