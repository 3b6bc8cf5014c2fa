"""Run one notebook through papermill, in the interpreter that the kit is installed in."""

import json
import logging
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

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
from vidrec_lab.support.paths import tool_folders

# Sums in a threaded BLAS depend on the number of threads, and so would the tables.
_ONE_BLAS_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)
# Nobody debugs these kernels or completes names in them, and loading the means takes a second.
_LAUNCH = (
    "import sys; sys.modules.update(debugpy=None, jedi=None); del sys.path[0];"
    "from ipykernel.kernelapp import launch_new_instance; launch_new_instance()"
)
_LONGEST_SOCKET_FOLDER = 70  # bytes; a socket's whole path may have about 100


@dataclass(frozen=True)
class Job:
    """One notebook's run. Its paths are absolute, since it may run on another machine."""

    notebook: Notebook
    parameters: dict[str, Any]
    folder: Path  # receives the executed notebook, and a folder of its results
    cache: Path
    working_folder: Path
    collection: Path
    fingerprint: str  # of the collection when the run started
    ratings: str  # `ratings_digest` at that time
    variant: str = ""  # which of the notebook's `variants` this is

    @property
    def module_folders(self) -> list[Path]:
        """Where the kernel looks for the user's own modules."""
        return [self.working_folder, self.notebook.path.parent, self.working_folder / "notebooks"]

    @property
    def without_paths(self) -> Callable[[str], str]:
        home = self.working_folder
        within = self.collection.is_relative_to(home)
        data = self.collection.relative_to(home).as_posix() if within else self.collection.name
        return privacy.path_remover(
            {home: ".", self.cache: "…", self.collection: data, self.folder: "."}
        )

    @property
    def recorded(self) -> dict[str, Any]:
        """The parameters as a record for others gives them."""
        return dict(privacy.map_text(settings_among(self.parameters), self.without_paths))


def ratings_digest(collection: Path) -> str:
    """The state of a study's answers, which the collection's fingerprint leaves out."""
    return digest(ratings.answers(collection).to_csv(index=False))


@dataclass(frozen=True)
class Outcome:
    status: Literal["done", "skipped", "failed"]
    reason: str
    seconds: float

    def __str__(self) -> str:
        return f"{self.status} in {self.seconds:.0f} s" + (
            f": {self.reason}" if self.reason else ""
        )


def _kernel(job: Job, sockets: str) -> AsyncKernelManager:
    """A kernel that ignores the user's kernel specs, and opens no network port where it can."""
    modules = [*map(str, job.module_folders), *filter(None, [os.environ.get("PYTHONPATH")])]
    own = {"VIDREC_LAB_CACHE": str(job.cache), "PYTHONPATH": os.pathsep.join(modules)}
    variables = tool_folders() | _ONE_BLAS_THREAD | own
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
    too_long = (
        os.name == "posix" and len(os.fsencode(tempfile.gettempdir())) > _LONGEST_SOCKET_FOLDER
    )
    defaults, failure = job.notebook.defaults, ""
    changed = {name: value for name, value in job.parameters.items() if value != defaults[name]}
    with tempfile.TemporaryDirectory(dir="/tmp" if too_long else None) as scratch:
        kernel, copy = _kernel(job, scratch), Path(scratch, "executed.ipynb")
        shutil.copyfile(job.notebook.path, copy)
        template = str(copy).replace("{", "{{").replace("}", "}}")  # papermill formats its paths
        try:
            papermill.execute_notebook(
                template,
                template,
                changed | ({"variant": job.variant} if job.variant else {}),
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                km=kernel,
                start_timeout=300,
                resources={"metadata": {"path": str(job.working_folder)}},
            )
        except papermill.PapermillExecutionError as error:
            failure = " ".join(f"{error.ename}: {error.evalue}".split())
        except DeadKernelError:
            failure = "the kernel died, perhaps for lack of memory"
        finally:
            if kernel.has_kernel:
                run_sync(kernel.shutdown_kernel)(now=True)
        return nbformat.read(copy, 4), failure


def _keep(executed: nbformat.NotebookNode, job: Job, path: Path) -> None:
    privacy.tidy(executed)
    privacy.hide_raters(executed, ratings.answers(job.collection)["rater"])
    shared = nbformat.from_dict(privacy.map_text(executed, job.without_paths))
    write_text(path, nbformat.writes(shared))


def execute(job: Job) -> tuple[Outcome, Record | None]:
    """Run a notebook. A failure is an outcome too, and the executed notebook shows its traceback.

    The notebook fails if it may have seen another state of the collection than the run names.
    """
    started = time.monotonic()
    executed, failure = _run(job)
    # A `Lab` chooses its own folder, and names it in its first output.
    outputs = (output for cell in executed.cells for output in cell.get("outputs", ()))
    named = (output.get("metadata", {}).get("results", "") for output in outputs)
    results = job.folder / next(
        filter(None, named), safe_name(f"{job.notebook.name}-{job.variant}")
    )
    _keep(executed, job, (results if job.variant else job.folder) / job.notebook.path.name)
    record = Record.load(results) if (results / RECORD).exists() else None
    if record and record.data["fingerprint"] != job.fingerprint:
        failure = failure or "the collection changed during the run, or the notebook opened another"
    if ratings_digest(job.collection) != job.ratings:
        failure = failure or "the collection's ratings changed during the run"
    failure, skipped = job.without_paths(failure), ""
    if record:
        stored = json.loads((results / RECORD).read_text("utf-8")) | {"failed": failure}
        write_json(results / RECORD, privacy.map_text(stored, job.without_paths))
        skipped = job.without_paths(record.skipped)
    status: Any = "failed" if failure else "skipped" if skipped else "done"
    return Outcome(status, failure or skipped, round(time.monotonic() - started, 1)), record
