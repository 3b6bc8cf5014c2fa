"""An edited equation changes the results, and each fast form has a plain one that agrees."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from builders import random_series
from scipy import sparse

from vidrec_lab.algorithms.zhou import cuboids, emd, jaccard, measures
from vidrec_lab.fast import exact, loops, scan, sketch
from vidrec_lab.fast.scan import Measure, Scanner


def scores_of_first(series, k=None):
    query = exact.Query(0, series, Measure(), 1.0, np.zeros(len(series)))
    return exact.search(query, k or len(series))[1:]


@pytest.mark.parametrize("name", ["sim_c", "kappa_j"])
def test_an_edited_content_equation_is_what_the_search_runs(name, monkeypatch):
    series = random_series([1] * 8)
    distances = emd.emd_matrix(series[0], series.values)[0, 1:]
    assert scores_of_first(series) == pytest.approx(1 / (1 + distances))
    if name == "sim_c":  # it rises with the distance, which no bound of the search allows for
        monkeypatch.setattr(emd, "sim_c", lambda distance, scale: 1 + distance)
    else:
        monkeypatch.setattr(measures, "kappa_j", lambda distances, *_: 1 + distances.min())
    with pytest.warns(UserWarning, match="was edited"):
        assert scores_of_first(series, k=2) == pytest.approx(1 + distances)


def test_an_edited_social_equation_is_what_the_index_runs(monkeypatch):
    members = np.array([[1, 1, 0, 0], [1, 0, 0, 0], [1, 1, 1, 1], [0, 0, 0, 1]])
    index, first = jaccard.InvertedIndex(sparse.csr_array(members)), np.array([0])
    assert index.nearest(first, 3)[0].tolist() == [[1, 2, -1]]
    monkeypatch.setattr(jaccard, "social_relevance", lambda query, video: len(query & video))
    with pytest.warns(UserWarning, match="was edited"):
        assert index.jaccard(first).tolist() == [[2, 1, 2, 0]]
    assert [part.tolist() for part in index.nearest(first, 3)] == [[[2, 1, -1]], [[2, 1, 0]]]


@pytest.mark.parametrize("q", [2, 3])
def test_the_forms_that_a_user_can_force_give_the_same_numbers(q, monkeypatch):
    rng = np.random.default_rng(q)
    blocks = rng.integers(0, 4, (5, 64)) * 40 + rng.random((5, 64))

    def distances():
        stored = cuboids.signatures(blocks, np.arange(3), q)
        return emd.emd_matrix(stored, stored)

    fast, series = distances(), random_series([2, 3])
    for module in (cuboids, emd, scan):
        monkeypatch.setattr(module, "PLAIN", ("cuboids", "emd"))
    monkeypatch.setattr(cuboids, "_block_values", None)
    monkeypatch.setattr(emd, "_sorted_emd_matrix", None)
    assert distances() == pytest.approx(fast, abs=1e-3)
    assert not Scanner(series[0], series, Measure()).is_bounded


def test_the_plain_loops_give_the_bound_and_the_emd_of_the_vector_loops():
    series = random_series([7, 35])
    panels = series.sketches.panels
    arguments = panels[:1], panels[1:], 7, 35, 1.0, 4.0, 0.0
    assert sketch.price_bound.py_func(*arguments)[0] == pytest.approx(
        sketch.price_bound(*arguments)[0], rel=2e-3
    )
    out = np.empty((7, loops.LANES), np.float32)
    loops.emd_panel(series[0], emd.as_panels(emd.read_only(series[1])), out, 0)
    assert (out == emd.emd_matrix(series[0], series[1])[:, : loops.LANES]).all()


WITHOUT_VECTOR_LOOPS = """
import sys, pathlib, platformdirs
platformdirs.user_cache_path = lambda _: pathlib.Path(sys.argv[1])
sys.modules["vidrec_lab.fast.simd"] = None
from builders import random_series
from vidrec_lab.fast.scan import Measure, Scanner
series = random_series([70, 3, 64, 100])
scanner = Scanner(series[0], series, Measure())
rows = series.lengths.nonzero()[0][1:]
print([scanner.bounds(rows, 0.0 * rows).tolist(), scanner.scores(rows).tolist()])
"""


@pytest.mark.slow
def test_where_the_vector_loops_do_not_compile_the_answers_are_the_same(tmp_path):
    command = [sys.executable, "-c", WITHOUT_VECTOR_LOOPS, tmp_path]
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | paths)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("using the slower, plain") >= 4
    series = random_series([70, 3, 64, 100])
    scanner, rows = Scanner(series[0], series, Measure()), np.arange(1, 4)
    bounds, scores = json.loads(done.stdout)
    assert bounds == pytest.approx(scanner.bounds(rows, np.zeros(3)), rel=2e-3)
    assert scores == pytest.approx(scanner.scores(rows), abs=1e-6)
