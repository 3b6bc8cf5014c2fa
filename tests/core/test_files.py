import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pandas as pd
import pytest
from builders import collection_of

import vidrec_lab as vl
from vidrec_lab.collection import store
from vidrec_lab.support.files import atomic_file, atomic_folder, clear_leftovers

USERS = {"a": "xy", "b": "y"}
WRITER = """
import pathlib, sys
from vidrec_lab.support.files import atomic_folder
with atomic_folder(pathlib.Path(sys.argv[1])) as home:
    (home / "pseudonym.key").write_text("secret")
    print(flush=True)
    input()
"""


def test_a_killed_writers_folder_is_cleared_and_a_live_ones_is_not(tmp_path):
    folder = collection_of(USERS).save(tmp_path / "c").folder
    command = [sys.executable, "-c", WRITER, tmp_path / "new"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        vl.Collection.open(folder)
        while_alive = list(tmp_path.glob(".partial-*/pseudonym.key"))
        writer.kill()
    assert len(while_alive) == 1
    (folder / ".partial-0123456789ab").mkdir()  # as the first release left them, with no lock
    vl.Collection.open(folder)
    assert [path.name for path in tmp_path.iterdir()] == ["c"]
    assert not list(folder.glob(".partial-*"))


def test_a_writer_never_clears_its_own_work_however_old(tmp_path):
    with atomic_folder(tmp_path / "a") as folder, atomic_file(tmp_path / "b") as file:
        file.touch()
        (tmp_path / ".partial-0123.csv").touch()
        for path in set(tmp_path.iterdir()) - {file}:
            os.utime(path, (0, 0))
        clear_leftovers(tmp_path)
        assert set(tmp_path.iterdir()) == {folder, Path(f"{folder}.lock"), file}


def test_a_folder_with_only_litter_is_a_destination_on_windows_too(tmp_path, monkeypatch):
    def as_on_windows(source, target, rename=os.rename):
        if Path(target).is_dir():
            raise PermissionError(errno.EACCES, "Access is denied")
        rename(source, target)

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, as_on_windows)
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / ".DS_Store").touch()
    with atomic_folder(tmp_path / "a") as partial:
        (partial / "x").touch()
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["x"]
    assert len(collection_of(USERS).save(tmp_path / "b")) == 2


def test_a_full_disk_names_what_was_being_written(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "Error writing bytes to file")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", full)
    with pytest.raises(OSError) as raised:
        collection_of(USERS).save(tmp_path / "c")
    assert (raised.value.errno, raised.value.filename) == (errno.ENOSPC, str(tmp_path / "c"))
    with pytest.raises(OSError, match=r"x\.npy"), atomic_file(tmp_path / "x.npy"):
        raise OSError("800 requested and 16 written")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("exists", [True, False])
def test_of_two_saves_into_one_new_folder_one_is_refused(tmp_path, monkeypatch, exists):
    if exists:
        (tmp_path / "c").mkdir()
    both_checked, check, checks = Barrier(2), store.check_destination, []

    def check_together(*arguments):
        check(*arguments)
        checks.append(None)
        if len(checks) <= 2:
            both_checked.wait(10)

    monkeypatch.setattr(store, "check_destination", check_together)
    with ThreadPoolExecutor(2) as pool:
        saves = {
            name: pool.submit(collection_of({name: "x"}).save, tmp_path / "c", key=name.encode())
            for name in "ab"
        }
    (winner,) = (name for name, save in saves.items() if not save.exception())
    assert "already holds" in str(saves["b" if winner == "a" else "a"].exception())
    assert list(vl.Collection.open(tmp_path / "c").ids) == [winner]
    assert store.read_key(tmp_path / "c") == winner.encode()


def test_a_reader_overtaken_by_a_save_gets_the_new_state_whole(tmp_path, monkeypatch):
    folder, read = collection_of(USERS).save(tmp_path / "c").folder, pd.read_parquet

    def overtaken(path):
        monkeypatch.setattr(pd, "read_parquet", read)
        table = read(path)
        collection_of({"z": "x"}).save(folder, overwrite=True)
        return table

    monkeypatch.setattr(pd, "read_parquet", overtaken)
    assert vl.Collection.open(folder).fingerprint == collection_of({"z": "x"}).fingerprint
