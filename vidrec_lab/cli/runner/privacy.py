"""Keep local paths and raters' names out of a run's folder, which people attach to papers."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_FOLDERS = re.compile(r"(?<![\w:/.~<>…)\]-])(/[\w.@+-]+)(?:/[\w.@+-]+)*/")
_WIDGET = "application/vnd.jupyter.widget-view+json"
_LIVE = "This output is interactive. Run the notebook in JupyterLab to see it."


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON-like value with each of its strings changed, but for images and one-word keys."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    if isinstance(value, dict):
        encoded = ("image/png", "image/jpeg")
        return {
            change(k) if " " in k else k: v if k in encoded else map_text(v, change)
            for k, v in value.items()
        }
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

    def without_paths(text: str) -> str:
        return _FOLDERS.sub(cut, pattern.sub(lambda found: known[found[0]], _COLOURS.sub("", text)))

    return without_paths


def tidy(notebook: NotebookNode) -> None:
    """Drop papermill's timings, and widgets, whose state holds frames, paths and names."""
    for key in ("widgets", "papermill"):
        notebook.metadata.pop(key, None)
    for cell in notebook.cells:
        cell.metadata = {
            k: v for k, v in cell.metadata.items() if k not in ("papermill", "execution")
        }
        for output in cell.get("outputs", ()):
            if _WIDGET in output.get("data", ()):
                output.data = {"text/plain": _LIVE}


def hide_raters(notebook: NotebookNode, names: Iterable[str]) -> None:
    """Replace these names with "rater 1" and so on, in a notebook that runs a study.

    Other notebooks are left alone, because a rater may be called "test" or "mean".
    """
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    numbers = {
        name: at + 1 for at, name in enumerate(sorted(set(names))) if re.search(r"[^\W\d]", name)
    }
    if not numbers or not any(re.search(r"\bStudy\b|\.answers\(", cell.source) for cell in code):
        return
    listed = "|".join(map(re.escape, sorted(numbers, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w</])(?:{listed})(?!\w)")
    for cell in code:
        for output in cell.outputs:
            for key in output.keys() & {"data", "text", "evalue", "traceback"}:
                output[key] = map_text(
                    output[key], partial(pattern.sub, lambda n: f"rater {numbers[n[0]]}")
                )
        if "injected-parameters" in cell.metadata.get("tags", ()):
            cell.source = re.sub(r"(?m)^rater = .*$", 'rater = ""', cell.source)
