"""Find the notebooks, and check settings against their parameters."""

import difflib
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from vidrec_lab.report.session import SET_BY_THE_RUNNER, literals
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import user_path, working_folder


@dataclass(frozen=True)
class Notebook:
    path: Path

    @property
    def name(self) -> str:
        """The file's name without its number."""
        return self.path.stem.lstrip("0123456789").removeprefix("_") or self.path.stem

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The literals in the cell tagged `parameters`."""
        try:
            cells = json.loads(self.path.read_text(encoding="utf-8"))["cells"]
            tagged = (c for c in cells if "parameters" in c["metadata"].get("tags", ()))
            return literals("\n".join("".join(cell["source"]) for cell in tagged))
        except (ValueError, KeyError, SyntaxError, TypeError) as error:
            cause = "is not a notebook whose parameters cell holds only `name = literal` lines"
            raise InputError(f"{self.path} {cause}") from error

    def parameters(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults, with each setting that this notebook has read as its default's type."""
        given = settings.keys() & self.defaults
        return self.defaults | {k: _typed(k, settings[k], self.defaults[k]) for k in given}


def split_values(text: str) -> list[str]:
    """Split at the commas that lie outside brackets."""
    return [value.strip() for value in re.split(r",(?![^\[]*\])", text)]


def _typed(name: str, value: Any, default: Any) -> Any:
    if isinstance(default, list):
        if isinstance(value, str):
            inner = value[1:-1] if value.startswith("[") and value.endswith("]") else value
            value = [item.strip("'\"") for item in split_values(inner) if item]
        items = value if isinstance(value, list | tuple) else [value]
        return [_typed(name, item, default[0] if default else "") for item in items]
    if default is None:  # the notebook chooses a value unless one is given, so its type is unknown
        try:
            return json.loads(value, parse_constant=str) if isinstance(value, str) else value
        except ValueError:
            return value
    try:
        typed = TypeAdapter(type(default)).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{name}={value}: {error.errors()[0]['msg']}") from error
    if (isinstance(typed, float) and not math.isfinite(typed)) or (name == "seed" and typed < 0):
        raise InputError(f"{name}={value} is out of range")
    return typed


def check_settings(notebooks: Sequence[Notebook], settings: Mapping[str, Any]) -> None:
    """papermill only warns of an unknown parameter, and then runs the defaults."""
    variants = (
        one for notebook in notebooks for one in notebook.parameters(settings).get("variants", ())
    )
    known = sorted({name for one in notebooks for name in one.defaults} - set(SET_BY_THE_RUNNER))
    for name in chain(settings, *variants):
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean {near[0]!r}? " if near else ""
            raise InputError(f"unknown setting {name!r}; {hint}The settings: {', '.join(known)}")


def shipped() -> list[Path]:
    """The kit's notebooks: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parents[2]
    folders = package / "notebooks", package.parent / "notebooks"
    return sorted(next(filter(Path.is_dir, folders)).glob("[0-9][0-9]_*.ipynb"))


def find(names: Sequence[str] = ()) -> list[Notebook]:
    """The notebooks of these names or paths, or all. A copy in the working folder comes first."""
    copies = ((working_folder() / "notebooks" / path.name, path) for path in shipped())
    notebooks = [Notebook(copy if copy.is_file() else path) for copy, path in copies]
    known = {key: one for one in notebooks for key in (one.name, one.path.stem)}
    for name in names:
        if name.endswith(".ipynb") and user_path(name).is_file():
            known[name] = Notebook(user_path(name).resolve())
        elif name not in known:
            offered = ", ".join(one.name for one in notebooks)
            raise InputError(f"unknown notebook {name!r}; choose from {offered}")
    return list(dict.fromkeys(known[name] for name in names)) if names else notebooks
