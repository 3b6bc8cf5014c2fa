"""An edited equation changes the results, and each fast form has a plain one that agrees."""

import importlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from builders import random_series

import vidrec_lab as vl
from vidrec_lab.algorithms.zhou import emd, fusion, measures, shots
from vidrec_lab.collection.media.keyframes import keyframes
from vidrec_lab.fast import exact, tested
from vidrec_lab.fast.scan import Measure
from vidrec_lab.support.provenance import PACKAGE


def test_each_fast_form_names_the_code_of_today():
    text = "".join(file.read_text(encoding="utf-8") for file in PACKAGE.rglob("*.py"))
    marks = re.findall(r'"((?:zhou|wu|metrics)[\w.]*)\.(\w+)@([0-9a-f]*)"', text)
    assert len(marks) >= 5
    for module, name, digest in marks:
        now = tested.digest_of(f"vidrec_lab.algorithms.{module}")
        assert digest == now, f"if its fast form still agrees, write {module}.{name}@{now}"


def scores_of_first(series, k=None):
    query = exact.Query(0, series, Measure(), 1.0, np.zeros(len(series)))
    return exact.search(query, k or len(series))[1:]


@pytest.mark.parametrize("name", ["sim_c", "kappa_j"])
def test_a_replaced_content_equation_is_what_the_search_runs(name, monkeypatch):
    series = random_series([1] * 8)
    distances = emd.emd(series[0], series.values)[0, 1:]
    assert scores_of_first(series) == pytest.approx(1 / (1 + distances))
    if name == "sim_c":  # it rises with the distance, which no bound of the search allows for
        monkeypatch.setattr(emd, "sim_c", lambda distance, scale: 1 + distance)
    else:
        monkeypatch.setattr(measures, "kappa_j", lambda distances, *_: 1 + distances.min())
    with pytest.warns(UserWarning, match="was edited"):
        assert scores_of_first(series, k=2) == pytest.approx(1 + distances)


def test_a_replaced_fusion_is_what_the_search_runs(small_demo, monkeypatch):
    monkeypatch.setattr(fusion, "fuse", lambda content, social, omega: 5 + 0 * content)
    with pytest.warns(UserWarning, match="was edited"):
        lists = vl.run({"CSF": vl.method("CSF")}, small_demo, small_demo.ids[:1])
    assert set(lists.table["score"]) == {5}


def test_keyframes_are_never_stored_under_a_shot_detector_that_is_unknown(monkeypatch):
    assert keyframes().version == 1
    monkeypatch.setattr(shots, "FLOOR", 0.5)
    with pytest.raises(vl.InputError, match="restart Python"):
        keyframes()


LISTS = """
import sys, vidrec_lab as vl
videos = vl.Collection.open(sys.argv[1])
print(*vl.run({"": vl.method(sys.argv[2])}, videos, videos.ids[:6], top=8).table["video"])
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new", "method", "differs"),
    [
        ("cuboids", "changes = np.diff(gram, axis=0)", "changes = gram[1:]", "CR", True),
        ("emd", "return distances.reshape(", "return 99 * distances.reshape(", "CR", True),
        ("emd", "return 1 / (1 + distance / scale)", "return 1 + distance", "CR", True),
        ("measures", "float(matched / (sum(distances.shape) - len(rows)))", "matched", "CR", True),
        ("jaccard", "return shared / ", "return shared * ", "SR", True),
        ("shots", "SHORTEST = 0.25", "SHORTEST = 99", "frame-hash", True),
        ("emd", "return distances.reshape(", "return 1 * distances.reshape(", "CR", False),
    ],
)
def test_the_lists_follow_an_edit_on_a_warm_cache(
    file, old, new, method, differs, small_demo, tmp_path
):
    before = vl.run({"": vl.method(method)}, small_demo, small_demo.ids[:6], top=8).table["video"]
    copy = shutil.copytree(PACKAGE, tmp_path / "vidrec_lab")
    path = copy / "algorithms" / "zhou" / f"{file}.py"
    text, found = re.subn(re.escape(old), new, path.read_text(encoding="utf-8"), count=1)
    assert found
    path.write_text(text, encoding="utf-8")
    command = [sys.executable, "-c", LISTS, small_demo.folder, method]
    after = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert (after != list(before)) == differs


def test_each_row_of_the_table_of_equations_names_functions_of_algorithms():
    page = (Path(__file__).parents[2] / "docs" / "methods.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (?:Zhou|Wu) .*\| `([\w/]+)\.py` \| (.*) \|$", page, re.MULTILINE)
    assert len(rows) == page.count("\n| Zhou ") + page.count("\n| Wu ") > 0
    for file, names in rows:
        module = importlib.import_module(f"vidrec_lab.algorithms.{file.replace('/', '.')}")
        assert set(re.findall(r"\w+", names)) <= set(vars(module))
