"""What a `Lab` needs of the IPython session that it runs in."""

import ast
import html
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from IPython.display import display

from vidrec_lab.support.errors import DataWarning, InputError

SET_BY_THE_RUNNER = ("collection", "out")
INJECTED = "# Parameters\n"  # how papermill begins the cell that it adds


def show(text: str, **metadata: str) -> None:
    """Show text as a paragraph, and never as HTML or a formula."""
    paragraph = f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(text)}</p>'
    display({"text/html": paragraph, "text/plain": text}, metadata=metadata, raw=True)


def show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    show(f"{'Warning' if category is DataWarning else category.__name__}: {message}")


def literals(source: str) -> dict[str, Any]:
    """The values that a parameters cell sets. Any other kind of line is a `ValueError`.

    >>> literals("top: int = 10\\nomegas = [0, 1]")
    {'top': 10, 'omegas': [0, 1]}
    """
    found = {}
    for line in ast.parse(source).body:
        match line:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ):
                found[name] = ast.literal_eval(value)
            case _:
                raise ValueError(f"line {line.lineno} is not `name = literal`")
    return found


def settings_among(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that say how a notebook ran, and not where or for whom."""
    return {k: v for k, v in parameters.items() if k not in (*SET_BY_THE_RUNNER, "rater")}


def settings(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a running notebook: those of its parameters cell, and papermill's.

    This refuses what `papermill -p` misreads: it passes a list as text, and the id 007 as 7.
    """
    defaults, injected = dict[str, Any](), list[str]()
    for cell in namespace["In"]:
        with suppress(ValueError, SyntaxError):
            if cell.startswith(INJECTED):
                injected += re.findall(r"(?m)^(\w+) = ", cell)
            elif "collection" in (found := literals(cell)):
                defaults |= found
    given = settings_among({name: namespace.get(name) for name in (*defaults, *injected)})
    for name in given.keys() & injected:
        if isinstance(defaults.get(name), list) and not isinstance(given[name], list):
            raise InputError(f"{name} is a list, which -p cannot pass; use -y '{name}: [a, b]'")
        if isinstance(defaults.get(name), str) and isinstance(given[name], int | float):
            raise InputError(f"{name} is text, but -p read it as the number {given[name]}; use -r")
    return dict(json.loads(json.dumps(given, default=repr)))
