import os

import numpy as np
from builders import vidrec_lab

from vidrec_lab.cache import cached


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

    assert "would delete 2.00MB" in vidrec_lab("cache").stdout and len(kinds()) == 5
    assert "Deleted 2 entries" in vidrec_lab("cache", "--prune").stdout
    assert kinds() == {"new", "photos", "notes.txt"}
    vidrec_lab("cache", "--prune", "--days", 0)
    assert kinds() == {"photos", "notes.txt"}
