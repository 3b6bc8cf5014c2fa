"""The benchmarks: one table of cases, each with its data and its targets."""

import json
import os
import platform
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding

import vidrec_lab as vl
from vidrec_lab.cli.benchmarks import growth, peers
from vidrec_lab.collection import Collection
from vidrec_lab.experiments import grow
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import write_text

_MICROLENS_VIDEOS, _MICROLENS_COMMENTS, _QUERIES = 19_220, 359_708, 40


class Given(NamedTuple):
    videos: Collection
    hours: float  # the size of a search
    scale: float  # multiplies the sizes of the made-up runs and collections

    def with_media(self) -> Collection:
        return self.videos if self.videos.has("cuboid") else vl.demo()

    def sized(self) -> grow.Sized:
        return grow.at_size(self.with_media(), self.hours, _QUERIES)

    def with_comments(self) -> Collection:
        if len(self.videos.comments) >= _MICROLENS_COMMENTS:
            return self.videos
        return grow.commented(np.zeros(_MICROLENS_VIDEOS), _MICROLENS_COMMENTS, "made up")


class Target(NamedTuple):
    figure: str
    words: str
    bar: float
    at_most: bool = False


class Case(NamedTuple):
    measure: Callable[[Given], peers.Figures]
    targets: list[Target]
    long: bool = False


def _growth(work: str, words: str) -> Case:
    target = Target("growth", f"{words}: CPU time at ten times the size", 12, at_most=True)
    return Case(lambda given: growth.tenfold(work, given.videos, given.scale), [target], long=True)


CASES = {
    "search": Case(
        lambda given: peers.search(given.sized()),
        [
            Target("vs_scipy", "Exact top 20: times as fast as SciPy", 100),
            Target("indexed_vs_scipy", "Indexed top 20: times as fast as SciPy", 400),
            Target("indexed_recall", "Indexed top 20: recall", 0.97),
        ],
    ),
    "warping": Case(
        lambda given: peers.warping(given.sized()),
        [
            Target("dtw_vs_dtaidistance", "DTW: times as fast as dtaidistance", 2),
            Target("erp_vs_dtaidistance", "ERP: times as fast as dtaidistance's DTW", 2),
        ],
    ),
    "social": Case(
        lambda given: peers.social(given.with_comments()),
        [Target("vs_implicit", "Neighbours by users: times as fast as implicit", 2)],
    ),
    "ingest": Case(
        lambda given: peers.ingest(given.with_media()),
        [Target("vs_scenedetect", "Reading video: times as fast as PySceneDetect", 2)],
    ),
    "evaluate": Case(
        lambda given: peers.evaluation(max(100, round(20_000 * given.scale))),
        [Target("vs_trec_eval", "Scoring a run: times as fast as pytrec_eval", 2)],
    ),
    "plus": _growth("plus", "Fitting CSF+"),
    "relevant": _growth("relevant", "Fitting Wu's network"),
    "neighbours": _growth("neighbours", "Neighbours by text"),
    "louvain": _growth("louvain", "Louvain"),
    "silhouette": _growth("silhouette", "The silhouette"),
    "million": Case(
        lambda given: growth.million(given.videos, given.scale),
        [Target("peak_gib", "Fitting CSF+ on the largest size: peak GiB", 8, at_most=True)],
        long=True,
    ),
}


def _machine() -> str:
    """The processor, and the widest vector instructions that Numba compiles for."""
    name = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES", binding.get_host_cpu_features().flatten())
    vectors = [
        one for one in ("avx512f", "avx2", "sve", "neon") if f"+{one}" in features.split(",")
    ]
    return ", ".join([platform.machine(), name, *vectors[:1], f"{os.cpu_count()} cores"])


def bench(given: Given, cases: Sequence[str]) -> dict[str, Any]:
    """Run the named cases, and return their figures, each under its case's name and its own."""
    if unknown := [name for name in cases if name not in CASES]:
        raise InputError(f"unknown part {unknown[0]!r}; choose from {', '.join(CASES)}")
    figures = {"data": given.videos.label, "machine": _machine()}
    for name in dict.fromkeys(cases):
        print(f"Measuring {name}", file=sys.stderr)
        found = CASES[name].measure(given)
        figures |= {f"{name}_{key}": np.asarray(value).item() for key, value in found.items()}
    return figures


def _text(value: object) -> str:
    """A collection's name is the user's, and must not become Markdown or HTML."""
    return "".join(f"\\{c}" if c in "\\`*_[]<>|&!$~" else c for c in " ".join(str(value).split()))


def table(figures: dict[str, Any]) -> str:
    """The figures that have a target, beside it, in Markdown."""
    lines = [f"On {_text(figures['data'])}, with {_text(figures['machine'])}:", ""]
    lines += ["| Work | Measured | Target | Met |", "|---|--:|--:|---|"]
    for name, case in CASES.items():
        size = f" ({figures[f'{name}_videos']:,} videos)" if f"{name}_videos" in figures else ""
        for figure, words, bar, at_most in case.targets:
            if (value := figures.get(f"{name}_{figure}")) is not None:
                met = "yes" if (value <= bar if at_most else value >= bar) else "NO"
                lines.append(f"| {words}{size} | {value:.3g} | {bar:g} | {met} |")
    return "\n".join(lines)


def write_page(folder: Path) -> Path:
    """Sum up the JSON files in `folder` as a page beside it."""
    folder = folder.resolve()
    parts = [
        "# Benchmarks",
        f"`vidrec-lab bench --summarise` writes this page from the files in `{folder.name}/`, which"
        " hold every figure.\n[The method](../docs/performance.md) says what each row measures.",
    ]
    if not (paths := sorted(folder.glob("*.json"))):
        raise InputError(f"{folder} holds no JSON file from `bench --json`")
    for path in paths:
        try:
            parts.append(table(json.loads(path.read_bytes())))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is not the output of `bench --json`: {error!r}") from error
    page = folder.with_name(f"{folder.name}.md")
    if page.exists() and not page.read_bytes().startswith(parts[0].encode()):
        raise InputError(f"{page} is not a page of benchmarks, so it is left as it is")
    write_text(page, "\n\n".join(parts) + "\n")
    return page
