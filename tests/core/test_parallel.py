import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from vidrec_lab.support import parallel


def test_each_item_is_done_once():
    found = parallel.each(abs, range(-50, 0), label="", jobs=2)
    assert sorted(found) == [(item, -item) for item in range(-50, 0)]


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_stopping_with_work_waiting_is_quiet(tmp_path):
    def slowly(item):
        time.sleep(2 if item else 0.05)
        (tmp_path / str(item)).touch()

    found = parallel.each(slowly, range(200), label="", jobs=2)
    next(found)
    found.close()
    assert 1 <= len(list(tmp_path.iterdir())) <= 4


def test_a_watcher_gets_the_progress_and_nothing_is_printed(capsys):
    seen = []
    token = parallel.watcher.set(seen.append)
    try:
        list(parallel.progress(range(2), label="Fitting", delay=0, mininterval=0))
    finally:
        parallel.watcher.reset(token)
    assert seen == ["Fitting: 0%", "Fitting: 50%", "Fitting: 100%", ""]
    assert capsys.readouterr() == ("", "")


def test_workers_see_the_present_folder(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        found = parallel.each(os.path.realpath, [".", "."], label="", jobs=2)
        assert {Path(folder).name for _, folder in found} == {name}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_no_worker_outlives_its_parent(stop):
    program = """
import os, signal, time
from vidrec_lab.support import parallel
signal.signal(signal.SIGINT, signal.default_int_handler)
def work(_):
    os.write(1, b"%d " % os.getpid() + os.linesep.encode())
    time.sleep(100)
list(parallel.each(work, range(9), label="", jobs=2))
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        try:
            workers = {int(parent.stdout.readline()) for _ in range(2)}
        finally:
            parent.send_signal(getattr(signal, stop))
        assert len(workers - {parent.pid}) == 2
        # The pipe closes only once every process that holds it has ended.
        assert parent.communicate(timeout=60)[0] == b""


def test_two_threads_may_ask_for_workers_at_once():
    def count(_):
        return len(list(parallel.each(time.sleep, [0.02] * 12, label="", jobs=2)))

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(count, range(2))) == [12, 12]
