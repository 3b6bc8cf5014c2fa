"""A digest of the code behind a result, so that a stored result never outlives an edit.

The digest is taken from the functions in memory, and not from their files. It therefore follows
what really runs, also when a file was saved after its import or a function was replaced by hand.
"""

import dataclasses
import hashlib
import importlib
import sys
import sysconfig
from functools import cache, cached_property, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_INSTALLED = tuple(sysconfig.get_path(place) for place in ("stdlib", "purelib", "platlib"))
_PLAIN = (str, bytes, int, float, complex, type(None), np.generic)


def _is_editable(name: str) -> bool:
    """Whether a module is the kit's or the user's, and not that of an installed library."""
    if name.startswith("vidrec_lab") or name == "__main__":
        return True
    file = getattr(sys.modules.get(name), "__file__", None)
    return file is not None and not file.startswith(_INSTALLED)


@cache
def _instructions(code: CodeType) -> tuple[str, tuple[str, ...]]:
    """A digest of what a function does, without its line numbers, and the names that it uses."""
    names, constants = list(code.co_names), []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            text, inner = _instructions(constant)
            names += inner
        elif isinstance(constant, frozenset):
            text = repr(sorted(map(repr, constant)))
        else:
            text = repr(constant)
        constants.append(text)
    whole = code.co_code + repr((constants, code.co_names)).encode()
    return hashlib.sha256(whole).hexdigest(), tuple(names)


class _Reader:
    """Describes objects as text, and notes each editable module that they lead to."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self._described: dict[int, tuple[Any, str]] = {}

    def module(self, name: str) -> str:
        namespace = vars(sys.modules[name])
        # A package's namespace depends on what was imported, and a notebook's on its data.
        if name == "__main__" or "__path__" in namespace:
            return ""
        return self._members(namespace)

    def _members(self, namespace: Any) -> str:
        # A dict, list or set whose name is not in capitals is taken for state, not for a constant.
        return repr(
            [
                (name, self.value(value))
                for name, value in sorted(namespace.items())
                if isinstance(value, FunctionType) or not name.startswith("__")
                if name.isupper() or not isinstance(value, dict | list | set)
            ]
        )

    def value(self, value: Any, data: bool = True) -> str:
        """The code within `value`, and with `data` its numbers and texts too."""
        if isinstance(value, _PLAIN):
            return repr(value) if data else ""
        if isinstance(value, np.ndarray):
            return hashlib.sha256(value.tobytes()).hexdigest() if data else ""
        if isinstance(value, dict):
            value = list(value.items()) if data else list(value.values())
        if isinstance(value, tuple | list | set | frozenset):
            items = [self.value(item, data) for item in value if data or callable(item)]
            return " ".join(sorted(items) if isinstance(value, set | frozenset) else items)
        if isinstance(value, partial):
            return self.value((value.func, value.args, value.keywords), data)
        if isinstance(value, MethodType):
            return self.value(value.__func__) + self.value(value.__self__, data)
        if isinstance(value, ModuleType):
            self._reach(value.__name__)
            return value.__name__
        if isinstance(value, property | cached_property):
            return self.value(value.fget if isinstance(value, property) else value.func)
        if isinstance(value, FunctionType | type):
            return self._definition(value, data)
        if isinstance(value, staticmethod | classmethod) or "__wrapped__" in _attributes(value):
            return self.value(value.__wrapped__)
        if not _is_editable(type(value).__module__):
            return ""
        # Without `data`, instances of two classes of one module count alike, and so share fits.
        kind = self._definition(type(value), data=True) * data
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        return kind + "".join(self.value(getattr(value, f.name), data) for f in fields if f.init)

    def _reach(self, module: str) -> bool:
        if editable := _is_editable(module):
            self.modules.add(module)
        return editable

    def _definition(self, definition: Any, data: bool) -> str:
        name = f"{definition.__module__}.{definition.__qualname__}"
        if "__wrapped__" in vars(definition) and not isinstance(definition, type):
            return self.value(definition.__wrapped__)
        if id(definition) in self._described or not self._reach(str(definition.__module__)):
            return name
        self._described[id(definition)] = definition, ""
        if isinstance(definition, type):
            text = self.value(definition.__bases__) + self._members(vars(definition))
        else:
            text = self._function(definition, data)
        self._described[id(definition)] = definition, name + text
        return name

    def _function(self, function: FunctionType, data: bool) -> str:
        instructions, names = _instructions(function.__code__)
        for name in names:
            if name.startswith("vidrec_lab."):  # an import inside the function
                self.value(importlib.import_module(name))
        used: list[Any] = [function.__defaults__, function.__kwdefaults__]
        if function.__module__ == "__main__":
            used += [function.__globals__.get(name) for name in names]
        enclosed = []
        for cell in function.__closure__ or ():
            try:
                enclosed.append(self.value(cell.cell_contents, data))
            except ValueError:  # a variable that is not assigned yet
                continue
        return instructions + self.value(used) + "".join(enclosed)

    def definitions(self) -> list[str]:
        return sorted({text for _, text in self._described.values()})


def _attributes(value: Any) -> Any:
    return getattr(value, "__dict__", ())


def code_digest(*objects: object) -> str:
    """A digest of the functions, classes and constants that these objects can reach.

    It covers each whole module of the kit or the user that they lead to. Installed libraries and
    the objects' own data play no part.

    >>> code_digest(lambda x: x + 1) == code_digest(lambda x: x + 1)
    True
    >>> code_digest(lambda x: x + 1) == code_digest(lambda x: x - 1)
    False
    """
    reader = _Reader()
    roots = [reader.value(one, data=False) for one in objects]
    modules: dict[str, str] = {}
    while waiting := sorted(reader.modules - set(modules)):
        modules |= {name: reader.module(name) for name in waiting}
    whole = repr((roots, sorted(modules.items()), reader.definitions()))
    return hashlib.sha256(whole.encode()).hexdigest()[:16]
