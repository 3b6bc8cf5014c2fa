"""Run the notebooks on a collection, into a folder of their own."""

import hashlib
import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

from tqdm import tqdm

from vidrec_lab import parallel
from vidrec_lab.collection import Collection
from vidrec_lab.files import write_json
from vidrec_lab.lab import open_collection
from vidrec_lab.media import extraction
from vidrec_lab.media.keyframes import keyframes
from vidrec_lab.paths import cache_folder, runs_folder
from vidrec_lab.report.page import write_report
from vidrec_lab.runner.execute import Job, Outcome, execute
from vidrec_lab.runner.notebooks import Notebook, check_settings, find

# The first two time their work, and the last reads what all the others found.
_RUN_ALONE = ("social_updates", "efficiency", "verdicts")
_LIBRARIES = ("vidrec-lab", "av", "numba", "numpy", "pandas", "pot", "scikit-learn", "scipy")


def provenance(videos: Collection) -> dict[str, Any]:
    """The data and the software behind a result."""
    import cv2

    sources = sorted(Path(__file__).resolve().parents[1].rglob("*.py"))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    versions = {name: metadata.version(name) for name in _LIBRARIES}
    return {
        "data": videos.label,
        "origin": videos.origin,
        "fingerprint": videos.fingerprint,
        "code": code,
        "versions": {"python": platform.python_version(), "opencv": cv2.__version__} | versions,
    }


def job_for(
    notebook: Notebook, settings: Mapping[str, Any], videos: Collection, folder: Path
) -> Job:
    places = {"collection": str(videos.folder), "out": str(folder)}
    return Job(notebook, notebook.parameters({**settings, **places}), folder, cache_folder())


def without_paths(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """A record is for sharing, and the fingerprint names the data better than its path does."""
    return {name: value for name, value in parameters.items() if name not in ("collection", "out")}


def prepare(videos: Collection, jobs: int | None, scheduler: str | None = None) -> None:
    """Extract once, in parallel and with progress, what several notebooks would each extract."""
    if 2 * len(videos.playable) > len(videos) and extraction.obtainable(videos, keyframes()):
        extraction.extract(videos, keyframes(), jobs, scheduler)


def _new_folder(out: Path | None, videos: Collection, now: datetime) -> Path:
    """`out` if it is free. Otherwise a new folder in it, so that no run overwrites another."""
    if out is not None and not (out.exists() and any(out.iterdir())):
        out.mkdir(parents=True, exist_ok=True)
        return out.resolve()
    name = f"{now:%Y%m%d-%H%M%S}-{Path(videos.name).name}"
    for attempt in count(1):
        folder = (out or runs_folder()) / (name if attempt == 1 else f"{name}-{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder.resolve()


def reproduce(
    collection: str | Path = "",
    only: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    out: Path | None = None,
    jobs: int | None = None,
) -> tuple[Path, dict[str, Outcome]]:
    """Run all notebooks, or `only` some. Returns the run's folder and each notebook's outcome."""
    notebooks, settings = find(only), settings or {}
    check_settings(notebooks, list(settings))
    parameters = {one.name: without_paths(one.parameters(settings)) for one in notebooks}
    videos = open_collection(collection)
    prepare(videos, jobs)
    now = datetime.now(UTC)
    folder = _new_folder(out, videos, now)
    about = provenance(videos) | {
        "started": now.isoformat(timespec="seconds"),
        "seed": int(settings.get("seed", 0)),
        "parameters": parameters,
    }
    write_json(folder / "run.json", about | {"finished": False})
    work = {one.name: job_for(one, settings, videos, folder) for one in notebooks}
    together = [job for name, job in work.items() if name not in _RUN_ALONE]
    outcomes: dict[str, Outcome] = {}
    for stage in (together, *([work[name]] for name in _RUN_ALONE if name in work)):
        for job, outcome in parallel.each(execute, stage, label="", jobs=jobs):
            outcomes[job.notebook.name] = outcome
            tqdm.write(f"{job.notebook.path.stem}: {outcome}", file=sys.stderr)
    about |= {"finished": True, "outcomes": {name: asdict(outcomes[name]) for name in work}}
    write_json(folder / "run.json", about)
    write_report(folder, about)
    return folder, outcomes
