import os
import subprocess
import sys

import numpy as np
import pytest
from builders import vidrec_lab

from vidrec_lab.algorithms import compiled
from vidrec_lab.support.cache import cached
from vidrec_lab.support.files import atomic_folder


def test_pruning_deletes_old_entries_and_nothing_of_the_users(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDREC_LAB_CACHE", str(tmp_path))
    cached("old", 1, lambda: {"a": np.zeros(250_000)})
    for name in ("keyframes/" + "a" * 32 + "-2.npz", "photos/holiday.jpg", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x")
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))
    cached("new", 1, lambda: {"a": np.zeros(1)})

    def kinds():
        return {path.parts[len(tmp_path.parts)] for path in tmp_path.rglob("*") if path.is_file()}

    assert "holds 2.00MB" in vidrec_lab("cache").stdout and len(kinds()) == 5
    assert "Deleting 2 entries" in vidrec_lab("cache", "--prune").stdout
    assert kinds() == {"new", "photos", "notes.txt"}
    vidrec_lab("cache", "--prune", "--days", 0)
    assert kinds() == {"photos", "notes.txt"}


def test_pruning_takes_a_killed_writers_folder_and_spares_a_live_ones(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDREC_LAB_CACHE", str(tmp_path))
    with atomic_folder(tmp_path / "fits" / ("a" * 32)) as partial:
        (killed := partial.with_name(".partial-0123456789ab")).mkdir()
        for days in (30, 0):
            assert vidrec_lab("cache", "--prune", "--days", days).exit_code == 0
            assert partial.is_dir() and not killed.exists()


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_damaged_machine_code_is_compiled_again(tmp_path, monkeypatch, suffix, share):
    def double(x):
        return 2 * x

    monkeypatch.setattr(compiled, "_machine_code_folder", lambda: tmp_path)
    compiled.kernel()(double)(1)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    os.truncate(file, int(share * file.stat().st_size))
    assert compiled.kernel()(double)(2) == 4
    mended = compiled.kernel()(double)
    assert mended(3) == 6 and mended._dispatcher.stats.cache_hits


def test_of_processes_that_start_together_only_one_compiles(tmp_path):
    program = (
        "import pathlib, sys, numpy; from vidrec_lab.algorithms import compiled;"
        "compiled._machine_code_folder = lambda: pathlib.Path(sys.argv[1]);"
        "from vidrec_lab.algorithms.zhou.measures import dtw;"
        "print(dtw(numpy.ones((2, 2))), len(dtw._dispatcher.stats.cache_hits))"
    )
    command = [sys.executable, "-c", program, tmp_path]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(one.communicate()[0] for one in started) == ["2.0 0\n", "2.0 1\n"]
