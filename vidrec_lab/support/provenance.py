"""The kit's own source, for as long as it is what runs.

A file that was saved after the kit was imported may or may not be the code in memory, and a module
in which a function or a constant was replaced by hand is not. Such source counts as unknown.
"""

import ast
import hashlib
import inspect
import re
import sys
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_ONLY_SHOW_RESULTS = ("cli", "report", "ui")
_FUNCTION = re.compile(r"\n\n(?:@kernel.*\n)?def (\w+)")
_NUMBERS = re.compile(r"^([A-Z_][A-Z_\d, ]*) = (-?\d[-\d._e, ]*)(?:#.*)?$", re.MULTILINE)

_FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
    for folder in sorted(PACKAGE.glob("*/"))
    if folder.name not in _ONLY_SHOW_RESULTS
    for path in sorted(folder.rglob("*.py"))
    if path.stem.isidentifier()  # not an editor's copy
}


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


_STAMPS_AT_IMPORT = {module: _stamp(path) for module, path in _FILES.items()}


@cache
def _read(module: str) -> tuple[str, list[str], dict[str, float]]:
    """A module's text, the names of its functions, and its numerical constants."""
    text, numbers = _FILES[module].read_text(encoding="utf-8"), dict[str, float]()
    for names, values in _NUMBERS.findall(text):
        found = ast.literal_eval(values)
        numbers |= zip(names.split(", "), found, strict=True) if "," in names else [(names, found)]
    return text, _FUNCTION.findall(text), numbers


def _is_defined_in(module: str, name: str, function: object) -> bool:
    plain = function if inspect.isfunction(function) else getattr(function, "__wrapped__", None)
    home = getattr(plain, "__globals__", {}).get("__name__")
    return (home, getattr(plain, "__name__", None)) == (module, name)


def source_of(module: str) -> str | None:
    """The text of one of the kit's modules, or None if something else may be running."""
    if module not in _FILES or _stamp(_FILES[module]) != _STAMPS_AT_IMPORT[module]:
        return None
    text, functions, numbers = _read(module)
    loaded = getattr(sys.modules.get(module), "__dict__", {})
    intact = all(_is_defined_in(module, name, loaded[name]) for name in functions if name in loaded)
    return text if intact and all(loaded.get(n, v) == v for n, v in numbers.items()) else None


def package_digest() -> str | None:
    """A digest of all of the kit's source that computes results, or None if it is unknown."""
    whole = hashlib.sha256()
    for module in _FILES:
        if (text := source_of(module)) is None:
            return None
        whole.update(text.encode())
    return whole.hexdigest()
