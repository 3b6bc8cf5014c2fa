"""The figures that matter, in words and beside their targets."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from vidrec_lab.report import plots
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import write_text


class Headline(NamedTuple):
    """One key of the JSON. `words` may name other keys in braces."""

    key: str
    words: str
    target: float | None = None
    data: str = ""  # the key that says what it ran on; none means made-up data

    def against_target(self, value: float) -> str:
        if self.target is None:
            return ""
        at_least = self in FASTER or self.key.endswith("recall")
        met = value >= self.target if at_least else value <= self.target
        return f"{self.target:,} or {'more' if at_least else 'less'}: {'met' if met else 'MISSED'}"


FASTER = [
    Headline("emd_vs_pot", "EMD, against POT", 10_000, "emd_data"),
    Headline("emd_vs_scipy", "EMD, against SciPy", 8, "emd_data"),
    Headline("exact_vs_scipy", "Exact search, against SciPy", 50, "search_data"),
    Headline("indexed_vs_scipy", "Indexed search, against SciPy", 400, "search_data"),
    Headline("indexed_vs_exact", "Indexed search, against exact search", 5, "search_data"),
    Headline("social_vs_implicit", "Social neighbours, against implicit", 1, "social_data"),
    Headline("ingest_vs_scenedetect", "Reading video, against PySceneDetect", 1.3, "ingest_data"),
    Headline("figure3_vs_literal", "Zhou's clustering, against its literal form", 100),
    Headline("evaluate_vs_trec_eval", "Scoring a run, against trec_eval", 1),
]
_VIRAL, _NEAR = "one video with {viral_commenters:,} commenters", "{neighbours_videos:,} videos"
GROWTH = [
    Headline("growth_time_ratio", "Importing, clustering and querying comments", 15),
    Headline("viral_louvain_growth", f"Louvain, up to {_VIRAL}", 10),
    Headline("viral_louvain_whole_growth", "Louvain, if the other comments grow too", 10),
    Headline("viral_silhouette_growth", f"The silhouette, up to {_VIRAL}", 10),
    Headline("viral_silhouette_whole_growth", "The silhouette, if the others grow too", 10),
    Headline("fit_plus_growth", "Fitting CSF+, up to {fit_videos:,} videos", 12, "fit_data"),
    Headline("fit_relevant_growth", "Fitting `relevant`, likewise", 12, "fit_data"),
    Headline("neighbours_text_growth", f"Neighbours by text, to {_NEAR}", 12, "neighbours_data"),
    Headline("neighbours_vectors_growth", f"Neighbours by vectors, to {_NEAR}", 12),
]
RECALLS = [
    Headline("indexed_recall", "Indexed search", 0.97, "search_data"),
    Headline("neighbours_text_recall", f"Neighbours by text, {_NEAR}", None, "neighbours_data"),
    Headline("neighbours_vectors_recall", f"Neighbours by vectors, {_NEAR}"),
]
COSTS = [
    Headline("indexed_exact_seconds", "Exact query, {search_hours:.0f} h (s)", None, "search_data"),
    Headline("indexed_seconds", "Indexed query (s)", None, "search_data"),
    Headline(
        "million_cpu_seconds", "CSF+, {million_videos:,} videos (CPU s)", None, "million_data"
    ),
    Headline("million_peak_mib", "The same fit, peak memory (MiB)", None, "million_data"),
    Headline("growth_comments_peak_mib", "Comments at the smaller size, peak memory (MiB)", 2048),
    Headline("decode_120min_peak_mib", "Reading a two-hour film, peak memory (MiB)"),
    Headline("network_partition_seconds", "A network of {network_videos:,} videos (s)"),
    Headline("network_peak_mib", "The same network, peak memory (MiB)", 4096),
]
SECTIONS = {
    "Times as fast as a peer": FASTER,
    "Times as long at ten times the size": GROWTH,
    "Share of the exact top 20 that is found": RECALLS,
    "Time and memory": COSTS,
}
HEADLINES = {line.key: line for lines in SECTIONS.values() for line in lines}


def shown(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def _read(path: Path) -> list[dict[str, Any]]:
    """A row for each headline that a file of figures has."""
    try:
        figures = json.loads(path.read_bytes())
        return [
            {
                "key": line.key,
                "work": line.words.format(**figures),
                "value": float(figures[line.key]),
                "data": figures.get(line.data, figures["data"]) if line.data else "made up",
                "machine": figures["machine"],
            }
            for line in HEADLINES.values()
            if line.key in figures
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not the output of `bench --json`: {error!r}") from error


def _text(value: object) -> str:
    """A collection's name is the user's, and must not become Markdown or HTML."""
    return "".join(f"\\{c}" if c in "\\`*_[]<>|&!$~" else c for c in " ".join(str(value).split()))


def _draw(rows: pd.DataFrame, path: Path) -> None:
    first = rows.drop_duplicates("key")
    targets = first.assign(value=[HEADLINES[key].target for key in first["key"]])
    table = pd.concat([first.assign(kind="measured"), targets.assign(kind="target")])
    figure = plots.dots(table, "work", "value", "kind", xlabel="times as fast", log=True)
    figure.set_figwidth(6.5)
    figure.savefig(path, dpi=150, metadata={"Software": None})


def write_page(folder: Path) -> Path:
    """Sum up the JSON files in `folder` as a page beside it, with a figure inside it."""
    folder = folder.resolve()
    rows = pd.DataFrame([row for path in sorted(folder.glob("*.json")) for row in _read(path)])
    if rows.empty:
        raise InputError(f"{folder} holds no JSON file from `bench --json`")
    lines = [
        "# Benchmarks",
        "",
        f"Measured on {_text('; '.join(rows['machine'].unique()))}. `vidrec-lab bench --summarise`",
        f"writes this page from the JSON files in `{folder.name}/`, which hold every figure.",
        "[The method](../docs/performance.md) says what each row measures.",
    ]
    for title, headlines in SECTIONS.items():
        found = pd.concat(rows[rows["key"] == line.key] for line in headlines)
        if found.empty:
            continue
        lines += ["", f"## {title}", ""]
        if headlines is FASTER:
            _draw(found, folder / "faster.png")
            lines += [f"![Each ratio below, beside its target](<{folder.name}/faster.png>)", ""]
        lines += ["| Work | Measured | Target | Data |", "|---|--:|---|---|"]
        for row in found.itertuples():
            target = HEADLINES[row.key].against_target(row.value)
            lines.append(f"| {row.work} | {shown(row.value)} | {target} | {_text(row.data)} |")
    page = folder.with_name(f"{folder.name}.md")
    write_text(page, "\n".join(lines) + "\n")
    return page
