"""The benchmarks: one table of cases, each with its data and its targets."""

import json
import os
import platform
import sys
from collections.abc import Callable, Sequence
from operator import ge, le
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding

import vidrec_lab as vl
from vidrec_lab.cli.benchmarks import growth, peers
from vidrec_lab.collection import Collection
from vidrec_lab.experiments import grow
from vidrec_lab.report.lab import open_collection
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


CASES: dict[str, Callable[[Given], peers.Figures]] = {
    "emd": lambda given: peers.emd(given.sized()),
    "search": lambda given: peers.search(given.sized()),
    "warping": lambda given: peers.warping(given.sized()),
    "social": lambda given: peers.social(given.with_comments()),
    "ingest": lambda given: peers.ingest(given.with_media()),
    "evaluate": lambda given: peers.evaluation(max(100, round(20_000 * given.scale))),
    "fits": lambda given: growth.tenfold(given.videos, given.scale, "fit_plus", "fit_relevant"),
    "neighbours": lambda given: growth.tenfold(given.videos, given.scale, "neighbours_text"),
    "viral": lambda given: growth.tenfold(
        given.videos, given.scale, "viral_louvain", "viral_silhouette"
    ),
    "million": lambda given: growth.million(given.videos, given.scale),
}
LONG = ("fits", "neighbours", "viral", "million")
# The figures that have a target: their meaning, and the bar that they must reach or stay under.
TARGETS = {
    "emd_vs_scipy": ("EMD: times as fast as SciPy", ge, 8),
    "exact_vs_scipy": ("Exact top 20: times as fast as SciPy", ge, 100),
    "indexed_vs_scipy": ("Indexed top 20: times as fast as SciPy", ge, 400),
    "indexed_recall": ("Indexed top 20: recall", ge, 0.97),
    "dtw_vs_dtaidistance": ("DTW: times as fast as dtaidistance", ge, 2),
    "erp_vs_dtaidistance": ("ERP: times as fast as dtaidistance's DTW", ge, 2),
    "social_vs_implicit": ("Neighbours by users: times as fast as implicit", ge, 2),
    "ingest_vs_scenedetect": ("Reading video: times as fast as PySceneDetect", ge, 2),
    "evaluate_vs_trec_eval": ("Scoring a run: times as fast as pytrec_eval", ge, 2),
    "fit_plus_growth": ("Fitting CSF+: CPU time at ten times the size", le, 12),
    "fit_relevant_growth": ("Fitting Wu's network: likewise", le, 12),
    "neighbours_text_growth": ("Neighbours by text: likewise", le, 12),
    "viral_louvain_growth": ("Louvain: likewise", le, 12),
    "viral_silhouette_growth": ("The silhouette: likewise", le, 12),
    "million_peak_mib": ("Fitting CSF+ on a million videos: peak MiB", le, 8192),
}


def _machine() -> str:
    """The processor, and the widest vector instructions that Numba compiles for."""
    name = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES", binding.get_host_cpu_features().flatten())
    vectors = [
        one for one in ("avx512f", "avx2", "sve", "neon") if f"+{one}" in features.split(",")
    ]
    return ", ".join([platform.machine(), name, *vectors[:1], f"{os.cpu_count()} cores"])


def bench(collection: str, cases: Sequence[str], hours: float, scale: float) -> dict[str, Any]:
    """Run the named cases, and return their figures under flat keys."""
    if unknown := [name for name in cases if name not in CASES]:
        raise InputError(f"unknown part {unknown[0]!r}; choose from {', '.join(CASES)}")
    given = Given(open_collection(collection), hours, scale)
    figures = {"data": given.videos.label, "machine": _machine(), "hours": hours, "scale": scale}
    for name in dict.fromkeys(cases):
        print(f"Measuring {name}", file=sys.stderr)
        figures |= {key: float(value) for key, value in CASES[name](given).items()}
    return figures


def _text(value: object) -> str:
    """A collection's name is the user's, and must not become Markdown or HTML."""
    return "".join(f"\\{c}" if c in "\\`*_[]<>|&!$~" else c for c in " ".join(str(value).split()))


def table(figures: dict[str, Any]) -> str:
    """The figures that have a target, beside it, in Markdown."""
    about = "On {data}, at {hours} hours and a scale of {scale}, with {machine}:"
    lines = [about.format_map({key: _text(value) for key, value in figures.items()}), ""]
    lines += ["| Work | Measured | Target | Met |", "|---|--:|--:|---|"]
    for key, (words, meets, bar) in TARGETS.items():
        if key in figures:
            met = "yes" if meets(figures[key], bar) else "NO"
            lines.append(f"| {words} | {figures[key]:.4g} | {bar} | {met} |")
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
