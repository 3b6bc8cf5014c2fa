"""Time what a user waits for, in this checkout and in an earlier release, in one run.

    python results/waits.py MICROLENS [CASE ...]

MICROLENS is a folder with the files that `vidrec-lab import microlens` reads, with a header line
`video_id,tag` above `tags_to_summary.csv`, which the earlier release needs. Each version starts
from empty caches, and the figures are printed as a Markdown table. It needs git, a POSIX system,
and seaborn for the earlier release.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "340e84b"  # version 0.2.0
ROOT = Path(__file__).resolve().parents[1]
KIT = [sys.executable, "-c", "from vidrec_lab.cli import main; main()"]
FLOOR = [sys.executable, "-c", "import numpy, scipy.sparse, pandas"]
RECOMMEND = ["recommend", "microlens", "--video", "1002", "--method"]
# Each wait, its command, and its target as a share of the release's CPU time. They run in this
# order, so that only the first has to compile.
FIRST = {
    "demo": ("The first `reproduce`, on the demo", ["reproduce"], 1 / 2),
    "plus": ("The first `recommend` with CSF+", [*RECOMMEND, "CSF+"], 1 / 2),
    "relevant": ("The first `recommend` with `relevant`", [*RECOMMEND, "relevant"], 1 / 5),
    "microlens": ("`reproduce` on MicroLens", ["reproduce", "microlens"], 1 / 3),
}


def cpu_seconds(command: list[str], home: Path, source: Path) -> float:
    """The CPU time of a command and of all that it starts, with every cache under `home`."""
    settings = {"PYTHONPATH": source, "XDG_CACHE_HOME": home, "VIDREC_LAB_CACHE": home / "cache"}
    environment = os.environ | {name: str(path) for name, path in settings.items()}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=home, env=environment, check=True, stdout=sys.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def row(wait: str, against: str, theirs: float, ours: float, target: float) -> None:
    met = "yes" if ours <= target * theirs else "NO"
    figures = f"{theirs:.3g} | {ours:.3g} | {ours / theirs:.2f} | {target:.2f} | {met}"
    print(f"| {wait} | {against} | {figures} |", flush=True)


def measure(files: Path, cases: list[str], scratch: Path) -> None:
    subprocess.run(["git", "clone", "--quiet", ROOT, release := scratch / "release"], check=True)
    subprocess.run(["git", "checkout", "--quiet", RELEASE], cwd=release, check=True)
    old, new = (scratch / "old", release), (scratch / "new", ROOT)
    for home, source in old, new:
        home.mkdir()
        cpu_seconds([*KIT, "import", "microlens", str(files), "--to", "microlens"], home, source)
    print("| Wait | Against | Its CPU seconds | Today's | Ratio | Target | Met |")
    print("|---|---|--:|--:|--:|--:|---|")
    for wait, words, target in (FIRST[case] for case in cases):
        row(wait, "0.2.0", *(cpu_seconds([*KIT, *words], *side) for side in (old, new)), target)
    floor = min(cpu_seconds(FLOOR, *new) for _ in range(5))
    for method in "CSF+", "SR":
        warm = min(cpu_seconds([*KIT, *RECOMMEND, method], *new) for _ in range(5))
        row(f"A cached `recommend` with {method}", "Importing the libraries", floor, warm, 2)
    published = sorted(map(str, (release / "results" / "sets").iterdir()))
    made = (ROOT / "results" / "runs" / "published").glob("*/run.json")
    if runs := sorted(str(file.parent) for file in made if file.parent.name != "demo"):
        sides = (published, old), (runs, new)
        times = (cpu_seconds([*KIT, "collate", *of, "--to", "joined"], *side) for of, side in sides)
        row("`collate` of the published runs", "0.2.0", *times, 1 / 4)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(sys.argv[1]).resolve(), sys.argv[2:] or list(FIRST), Path(folder))
