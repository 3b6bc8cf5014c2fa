"""A real scheduler and two worker processes on 127.0.0.1, one of which is killed midway."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from builders import collection_of, write_clip, write_notebook
from distributed import Client, LocalCluster

from vidrec_lab.cli.runner.sweep import sweep
from vidrec_lab.collection.media import extraction
from vidrec_lab.collection.media.keyframes import analyse, keyframes
from vidrec_lab.sources.assemble import Draft, create


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def losing_a_worker(when, scratch):
    """Yield a scheduler's address; kill a worker that is at work once `when()` holds."""
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        address = cluster.scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
        ]
        command += ["--no-nanny", "--no-dashboard", "--nthreads", "1", "--local-directory", scratch]
        workers = [subprocess.Popen([*command, "--name", f"w{n}"]) for n in range(2)]

        def victim_is_busy():
            return any(
                w.name == "w0" and w.processing for w in list(cluster.scheduler.workers.values())
            )

        def kill():
            wait_until(lambda: when() and victim_is_busy())
            workers[0].kill()

        try:
            client.wait_for_workers(2, timeout=180)
            with ThreadPoolExecutor(1) as watcher:
                killed = watcher.submit(kill)
                yield address
                killed.result()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.mark.slow
def test_extraction_on_a_cluster_equals_the_local_one(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDREC_LAB_CACHE", str(tmp_path / "cache"))
    files = {f"v{n:02}": write_clip(tmp_path / f"{n}.mp4", (150, 150), n) for n in range(30)}
    videos = create(Draft(media=files), tmp_path / "c")

    def done():
        return len(list(tmp_path.glob("cache/keyframes/[0-9a-f]*.npz")))

    with losing_a_worker(lambda: done() >= 3, tmp_path) as address:
        extraction.extract(videos, keyframes(), scheduler=address)
    assert done() == 30
    for found, path in zip(extraction.features(videos, keyframes()), files.values(), strict=True):
        np.testing.assert_equal(found, analyse(path))


@pytest.mark.slow
def test_a_sweep_on_a_cluster_equals_the_local_one(tmp_path):
    folder = collection_of({"a": "xy", "b": "y"}).save(tmp_path / "c").folder
    body = 'lab.table("t", pd.DataFrame({"mean": [n * len(lab.videos)]}))'
    job = str(write_notebook(tmp_path / "mine.ipynb", "n = 0", body)), {"n": [1, 2, 3, 4]}, [folder]
    sweep(*job, out=tmp_path / "local")
    with losing_a_worker(lambda: any(tmp_path.glob("far/points/*/mine")), tmp_path) as address:
        _, points = sweep(*job, out=tmp_path / "far", scheduler=address)
    assert set(points["status"]) == {"done"}
    tables = {(tmp_path / where / "sweep.csv").read_text() for where in ("local", "far")}
    assert tables == {"n,mean\n1,2\n2,4\n3,6\n4,8\n"}


def test_an_address_that_is_none_is_one_line(tmp_path):
    videos = create(Draft(media={"v": write_clip(tmp_path / "v.mp4", seed=4321)}), tmp_path / "c")
    with pytest.raises(ValueError, match="no Dask scheduler"):
        extraction.extract(videos, keyframes(), scheduler="nonsense://")
