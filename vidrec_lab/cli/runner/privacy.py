"""Keep local paths and raters' names out of a run's folder, which people attach to papers."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from vidrec_lab.report.session import INJECTED

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_FOLDERS = re.compile(r"(?<![\w:/.~<>…)\]-])(/[\w.@+-]+)(?:/[\w.@+-]+)*/")
_OVERWRITTEN = re.compile(r"\r[^\r\n]*(?=\r|\Z)")
_WIDGET = "application/vnd.jupyter.widget-view+json"
_PRIVATE = ("widgets", "papermill", "execution")
_LIVE = "This output is interactive. Run the notebook in JupyterLab to see it."


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON-like value with each of its strings changed, but for images and one-word keys."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    if isinstance(value, dict):
        keys = (change(key) if " " in key else key for key in value)
        items = (
            v if k in ("image/png", "image/jpeg") else map_text(v, change) for k, v in value.items()
        )
        return dict(zip(keys, items, strict=True))
    return value


def path_remover(places: Mapping[Path, str]) -> Callable[[str], str]:
    """A function that rewrites each of `places` in a text, and cuts other paths to their end.

    >>> path_remover({Path.home() / "runs": "."})(f"It is in {Path.home() / 'runs'}")
    'It is in .'
    """
    usual = {Path.home(): "~", Path(sys.prefix): "…", Path(__file__).parents[3]: "…"}
    known = {
        spelling: short
        for place, short in {**usual, **places}.items()
        for path in (place, place.resolve())
        for spelling in (str(path), repr(str(path))[1:-1])
        if path.parent != path
    }
    longest_first = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w/.])(?:{longest_first})(?![\w-])")

    def cut(found: re.Match[str]) -> str:
        return "…/" if os.path.isdir(found[1]) else found[0]  # noqa: PTH112, which never raises

    return lambda text: _FOLDERS.sub(
        cut, pattern.sub(lambda at: known[at[0]], _COLOURS.sub("", text))
    )


def tidy(notebook: NotebookNode, raters: Iterable[str]) -> None:
    """Drop timings, progress bars, raters' names, and widgets, whose state holds frames and paths.

    Names go only from a notebook that runs a study, because a rater may be called "mean".
    """
    study = any(re.search(r"\bStudy\b|\.answers\(", cell.source) for cell in notebook.cells)
    names = sorted({name for name in raters if study and re.search(r"[^\W\d]", name)})
    listed = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    hide = partial(
        re.sub, rf"(?<![\w</])(?:{listed})(?!\w)", lambda n: f"rater {names.index(n[0]) + 1}"
    )
    notebook.metadata = {k: v for k, v in notebook.metadata.items() if k not in _PRIVATE}
    for cell in notebook.cells:
        cell.metadata = {k: v for k, v in cell.metadata.items() if k not in _PRIVATE}
        if cell.source.startswith(INJECTED):
            cell.source = re.sub(r"(?m)^rater = .*$", 'rater = ""', cell.source)
        for output in cell.get("outputs", ()):
            if _WIDGET in output.get("data", ()):
                output.data = {"text/plain": _LIVE}
            for key in output.keys() & {"data", "text", "evalue", "traceback"}:
                output[key] = map_text(output[key], lambda text: hide(_OVERWRITTEN.sub("", text)))
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if output.get("text") != ""]
