"""An edit never gets an old result, and neither does a damaged entry."""

import subprocess
import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import vidrec_lab as vl
from vidrec_lab.algorithms.zhou import measures
from vidrec_lab.recommenders import text
from vidrec_lab.recommenders.sharing import Memory
from vidrec_lab.support import provenance
from vidrec_lab.support.cache import cached
from vidrec_lab.support.paths import cache_folder

STAGE = """
import cv2, numpy as np
GAIN, WEIGHTS = 2, np.ones(3)
def helper(x, by=[1]): return np.abs(x) * by[0]
def save(value):
    file = cv2.FileStorage("saved.yml", cv2.FILE_STORAGE_WRITE)
    file.write("value", value)
    file.release()
def make(power):
    def stage(keyframes):
        file = cv2.FileStorage("saved.yml", cv2.FILE_STORAGE_READ)
        gain = GAIN * WEIGHTS.sum() * file.getNode("value").real()
        return helper(keyframes.blocks) ** power * gain
    return stage
stage = make(1)
save(1)
"""
EDITS = (
    "GAIN = 5",
    "WEIGHTS[1] = 0",
    "stage.__closure__[0].cell_contents = 0.5",
    "helper.__defaults__[0][0] = 2",
    "def helper(x): return np.sqrt(x)",
    "save(5)",
)


def test_a_stage_of_a_notebook_follows_all_that_it_reads(small_demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell, memory, seen = InteractiveShell(), Memory(small_demo), set()
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    for cell in (STAGE, *EDITS):
        shell.run_cell(cell, store_history=True).raise_error()
        method = vl.Fusion(vl.Content(describe=shell.user_ns["stage"]), vl.Social())
        assert memory.ranker(method) is memory.ranker(method)
        kept, fresh = (
            vl.run({"": method}, small_demo, small_demo.ids[:1], memory=one).table["score"].sum()
            for one in (memory, None)
        )
        assert kept == pytest.approx(fresh) and fresh not in seen
        seen.add(fresh)


def test_a_named_stage_follows_an_edit_of_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for value in (1, 2, 3):
        (tmp_path / "edited_stage.py").write_text(f"def measure(distances): return {value}")
        stage = vl.Content(measure="edited_stage:measure").measure
        assert stage(None) == value
        assert vl.Content(measure="edited_stage:measure").measure is stage


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setattr(text, "words_of", str.split),
        lambda patch: patch.setattr(measures, "kappa_j", measures.chamfer),
        lambda patch: patch.setattr(measures, "EXCERPT_POWER", 1.0),
        lambda patch: patch.setattr(
            provenance, "_STAMPS_AT_IMPORT", dict.fromkeys(provenance._FILES)
        ),
    ],
)
def test_nothing_is_cached_while_the_kit_differs_from_its_files(change, monkeypatch):
    def stored(value):
        return cached("test", "changed kit", lambda: {"x": np.array(value)})["x"]

    assert stored(1) == stored(2) == 1
    with monkeypatch.context() as patch:
        change(patch)
        assert (stored(3), stored(4)) == (3, 4)
    assert stored(5) == 1


def test_the_kit_is_known_with_all_of_it_imported():
    for module in provenance._FILES:
        __import__(module.removesuffix(".__init__"))
    assert [module for module in provenance._FILES if provenance.source_of(module) is None] == []


@pytest.mark.parametrize("place", [-1, 200, 22, 12, 3])
def test_a_changed_byte_in_a_cached_array_is_noticed(place):
    def stored():
        return cached(f"byte {place}", 1, lambda: {"x": np.arange(50)})["x"].tolist()

    stored()
    (path,) = cache_folder().glob(f"byte {place}/*/x.npy")
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)
    assert stored() == list(range(50))


def test_a_cached_answer_imports_no_heavy_library(small_demo):
    vl.Content("text").fit(small_demo)
    script = (
        "import sys, vidrec_lab as vl; videos = vl.Collection.open(sys.argv[1]);"
        "vl.method('CSF', content='text').fit(videos).scores(videos.rows(videos.ids[:1]));"
        "print(*{'numba', 'cv2', 'av', 'sklearn', 'scipy.optimize'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script, small_demo.folder]).strip()
