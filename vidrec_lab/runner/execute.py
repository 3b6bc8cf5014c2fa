"""Run one notebook through papermill, in the interpreter that the kit is installed in."""

import logging
import os
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from vidrec_lab.files import atomic_file
from vidrec_lab.paths import tool_folders
from vidrec_lab.report.record import RECORD, Record
from vidrec_lab.runner.notebooks import Notebook

# Sums in a threaded BLAS depend on the number of threads, and so would the tables.
_ONE_BLAS_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)


@dataclass(frozen=True)
class Job:
    notebook: Notebook
    parameters: dict[str, Any]
    folder: Path  # receives the executed notebook, and a folder of its results
    cache: Path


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
    spec = KernelSpec(
        argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        env=tool_folders() | _ONE_BLAS_THREAD | {"VIDREC_LAB_CACHE": str(job.cache)},
    )
    manager = type("OwnKernel", (AsyncKernelManager,), {"kernel_spec": spec})
    local = {"transport": "ipc", "ip": str(Path(sockets, "kernel"))} if os.name == "posix" else {}
    kernel: AsyncKernelManager = manager(**local)
    return kernel


def execute(job: Job) -> Outcome:
    """A failure is an outcome too, and the executed notebook then shows its traceback."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    started, failure = time.monotonic(), ""
    results = job.folder / job.notebook.name
    with atomic_file(job.folder / job.notebook.path.name) as partial:
        with tempfile.TemporaryDirectory() as sockets:
            kernel = _kernel(job, sockets)
            try:
                papermill.execute_notebook(
                    job.notebook.path,
                    partial,
                    job.parameters,
                    kernel_name="python3",
                    language="python",
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                    km=kernel,
                    start_timeout=300,
                )
            except papermill.PapermillExecutionError as error:
                failure = " ".join(f"{error.ename}: {error.evalue}".split())
            except DeadKernelError:
                failure = "the kernel died, perhaps for lack of memory"
            finally:
                _stop(kernel)
        if not partial.exists():
            nbformat.write(nbformat.read(job.notebook.path, 4), partial)
    record = Record.load(results) if (results / RECORD).exists() else None
    if failure and record:
        record.failed = failure
        record.save(results)
    skipped = record.skipped if record else ""
    status: Any = "failed" if failure else "skipped" if skipped else "done"
    return Outcome(status, failure or skipped, round(time.monotonic() - started, 1))


def _stop(kernel: AsyncKernelManager) -> None:
    from jupyter_core.utils import run_sync

    if kernel.has_kernel:
        run_sync(kernel.shutdown_kernel)(now=True)
