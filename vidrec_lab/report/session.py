"""What a `Lab` needs of the IPython session that it runs in."""

import ast
import html
import warnings
from functools import cache
from typing import Any

from IPython.display import display

from vidrec_lab.support.errors import DataWarning, InputError

SET_BY_THE_RUNNER = ("collection", "out")


def show(text: str) -> None:
    """Show text as a paragraph, and never as HTML or a formula."""
    paragraph = f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(text)}</p>'
    display({"text/html": paragraph, "text/plain": text}, raw=True)


show_once = cache(show)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    if str(message).startswith("Glyph "):  # Matplotlib's, once for each character
        show_once("Warning: no installed font has some of a figure's characters.")
        return
    show(f"{'Warning' if category is DataWarning else category.__name__}: {message}")


def show_warnings_plainly() -> None:
    warnings.showwarning = _show_warning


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


def check_injected(cells: list[str]) -> None:
    """Refuse what `papermill -p` misreads: it passes a list as text, and the id 007 as 7.

    `cells` are those run so far. papermill puts its own right after the parameters cell.
    """
    at = next((at for at, cell in enumerate(cells) if cell.startswith("# Parameters\n")), 0)
    try:
        defaults, given = (literals(cells[at - 1]), literals(cells[at])) if at else ({}, {})
    except (ValueError, SyntaxError):
        return  # the notebook is a user's own, with more than literals in those cells
    for name, value in given.items():
        if isinstance(defaults.get(name), list) and not isinstance(value, list):
            raise InputError(f"{name} is a list, which -p cannot pass; use -y '{name}: [a, b]'")
        is_text = isinstance(defaults.get(name), str) and name not in SET_BY_THE_RUNNER
        if is_text and isinstance(value, int | float):
            raise InputError(f"{name} is text, but -p read it as the number {value}; use -r")
