"""Run one notebook through papermill, in the interpreter that the kit is installed in."""

import json
import logging
import os
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError

from vidrec_lab.cli.runner import privacy
from vidrec_lab.cli.runner.notebooks import Notebook
from vidrec_lab.collection import ratings
from vidrec_lab.report.record import RECORD, Record
from vidrec_lab.report.session import settings_among
from vidrec_lab.support.cache import digest
from vidrec_lab.support.files import safe_name, write_json, write_text
from vidrec_lab.support.paths import cache_folder, tool_folders, working_folder

# Sums in a threaded BLAS depend on the number of threads, and so would the tables.
_ONE_BLAS_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
# glibc would hand each batch's arrays back to the system, and fault the same pages in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
# Nobody debugs these kernels or completes names in them, and loading the means takes a second.
# Cycles are sought as seldom as on the command line.
_LAUNCH = (
    "import gc, sys; gc.set_threshold(50_000); sys.modules.update(debugpy=None, jedi=None);"
    "del sys.path[0]; from ipykernel.kernelapp import launch_new_instance; launch_new_instance()"
)


@dataclass(frozen=True)
class Job:
    """One notebook's run. Its paths are absolute, since it may run on another machine."""

    notebook: Notebook
    settings: dict[str, Any]  # as they were given, for this notebook or others
    collection: str
    about: dict[str, Any]  # the collection's `fingerprint` and `ratings` when the run started
    folder: Path  # receives the executed notebook, and a folder of its results
    variant: str = ""  # which of the notebook's `variants` this is
    cache: Path = field(default_factory=cache_folder)
    home: Path = field(default_factory=lambda: working_folder().resolve())

    @property
    def parameters(self) -> dict[str, Any]:
        places = {"collection": self.collection, "out": str(self.folder)}
        return self.notebook.parameters(self.settings | places)

    @property
    def module_folders(self) -> list[str]:
        """Where the kernel looks for the user's own modules."""
        beside = map(str, [self.home, self.notebook.path.parent, self.home / "notebooks"])
        return [*beside, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]

    def without_paths(self, value: Any) -> Any:
        data = Path(self.collection)
        short = data.relative_to(self.home if data.is_relative_to(self.home) else data.parent)
        places = {self.home: ".", self.cache: "…", data: short.as_posix(), self.folder: "."}
        return privacy.map_text(value, privacy.path_remover(places))

    @property
    def recorded(self) -> dict[str, Any]:
        """The parameters as a record for others gives them."""
        return dict(self.without_paths(settings_among(self.parameters)))


def ratings_digest(collection: str) -> str:
    """The state of a study's answers, which the collection's fingerprint leaves out."""
    return digest(ratings.answers(Path(collection)).to_csv(index=False))


@dataclass(frozen=True)
class Outcome:
    status: str  # "done", "skipped" or "failed"
    reason: str
    seconds: float


def _kernel(job: Job, sockets: str) -> AsyncKernelManager:
    """A kernel that ignores the user's kernel specs, and opens no network port where it can."""
    own = {"VIDREC_LAB_CACHE": str(job.cache), "PYTHONPATH": os.pathsep.join(job.module_folders)}
    variables = tool_folders() | _ONE_BLAS_THREAD | _KEEP_MEMORY | own
    spec = KernelSpec(
        argv=[sys.executable, "-c", _LAUNCH, "-f", "{connection_file}"],
        env={name: value.replace("$", "$$") for name, value in variables.items()},
    )
    manager = type("OwnKernel", (AsyncKernelManager,), {"kernel_spec": spec})
    local = {"transport": "ipc", "ip": str(Path(sockets, "kernel"))} if os.name == "posix" else {}
    kernel: AsyncKernelManager = manager(**local)
    return kernel


def _run(job: Job) -> tuple[nbformat.NotebookNode, str]:
    """The executed notebook, and its error if it had one."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    defaults, failure = job.notebook.defaults, ""
    changed = {name: value for name, value in job.parameters.items() if value != defaults[name]}
    # A socket's path may have only about 100 bytes, which TMPDIR may exceed.
    with tempfile.TemporaryDirectory(dir="/tmp" if os.access("/tmp", os.W_OK) else None) as scratch:
        kernel, copy = _kernel(job, scratch), Path(scratch, "executed.ipynb")
        shutil.copyfile(job.notebook.path, copy)
        template = str(copy).replace("{", "{{").replace("}", "}}")  # papermill formats its paths
        try:
            papermill.execute_notebook(
                template,
                template,
                changed | ({"variant_name": job.variant} if job.variant else {}),
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                km=kernel,
                start_timeout=300,
                resources={"metadata": {"path": str(job.home)}},
            )
        except papermill.PapermillExecutionError as error:
            failure = " ".join(f"{error.ename}: {error.evalue}".split())
        except DeadKernelError:
            failure = "the kernel died, perhaps for lack of memory"
        finally:
            if kernel.has_kernel:
                run_sync(kernel.shutdown_kernel)(now=True)
        return nbformat.read(copy, 4), failure


def execute(job: Job) -> tuple[Outcome, Record | None]:
    """Run a notebook. A failure is an outcome too, and the executed notebook shows its traceback.

    The notebook fails if it may have seen another state of the collection than the run names.
    """
    started, file = time.monotonic(), job.notebook.path.name
    executed, failure = _run(job)
    # A `Lab` chooses its own folder, and names it in its first output.
    outputs = (output for cell in executed.cells for output in cell.get("outputs", ()))
    named = filter(None, (output.get("metadata", {}).get("results") for output in outputs))
    results = job.folder / next(named, safe_name(f"{job.notebook.name}-{job.variant}"))
    privacy.tidy(executed, ratings.answers(Path(job.collection))["rater"])
    shared = nbformat.writes(nbformat.from_dict(job.without_paths(executed)))
    write_text((results if job.variant else job.folder) / file, shared)
    record = Record.load(results) if (results / RECORD).exists() else None
    if record and record.data["fingerprint"] != job.about["fingerprint"]:
        failure = failure or "the collection changed during the run, or the notebook opened another"
    if ratings_digest(job.collection) != job.about["ratings"]:
        failure = failure or "the collection's ratings changed during the run"
    if record:
        stored = json.loads((results / RECORD).read_bytes()) | {"failed": failure}
        write_json(results / RECORD, job.without_paths(stored))
    reason = job.without_paths(failure or (record.skipped if record else ""))
    status = "failed" if failure else "skipped" if reason else "done"
    seconds = time.monotonic() - started
    words = [file, job.variant, f"{status} in {seconds:.0f} s", reason]
    sys.stderr.write(": ".join(filter(None, words)) + "\n")
    return Outcome(status, reason, round(seconds, 1)), record
