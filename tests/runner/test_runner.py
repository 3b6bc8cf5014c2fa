import json
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from builders import collection_of, vidrec_lab, write_notebook

from vidrec_lab.experiments.support import DEFAULT_K
from vidrec_lab.runner.notebooks import find, split_values


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tiny(tmp_path):
    return collection_of({"a": "xy", "b": "y"}).save(tmp_path / "tiny").folder


def test_settings_take_the_type_of_their_default():
    (notebook,) = find(["omega_sweep"])
    given = {"omegas": "[0, .5]", "judgments": "truth,held-out", "queries": "7", "content": "007"}
    typed = notebook.parameters(given)
    assert [typed[name] for name in given] == [[0.0, 0.5], ["truth", "held-out"], 7, "007"]
    assert split_values("[1,2], [3],4") == ["[1,2]", "[3]", "4"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("reproduce --set omgas=1", "did you mean 'omegas'"),
        ("reproduce --only quickstart --set omegas=1", "unknown setting"),
        ("reproduce --set queries=many", "queries=many"),
        ("reproduce --only nope", "unknown notebook"),
        ("reproduce nowhere", "does not exist"),
        ("sweep omega_sweep --grid nope=1,2", "unknown setting"),
        ("sweep omega_sweep --grid seed=1,x", "seed=x"),
        ("bench --only nope", "unknown part"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, arguments, message):
    result = vidrec_lab(*arguments.split())
    assert result.exit_code == 1 and message in result.stderr
    assert not list(tmp_path.iterdir())


def test_runs_are_recorded_kept_apart_and_repeatable(small_demo, tmp_path):
    arguments = ("reproduce", small_demo.folder, "--only", "omega_sweep", "--set", "seed=3")
    for _ in range(2):
        assert vidrec_lab(*arguments, "--set", "omegas=0,1", "--set", "queries=30").exit_code == 0
    first, second = (tmp_path / "results" / "runs").iterdir()
    for name in ("fusion.csv", "omega.csv", "omega.pdf"):
        assert (first / "omega_sweep" / name).read_bytes() == (
            second / "omega_sweep" / name
        ).read_bytes()
    about = json.loads((first / "run.json").read_text())
    assert (about["seed"], about["fingerprint"]) == (3, small_demo.fingerprint)
    assert about["parameters"]["omega_sweep"]["omegas"] == [0, 1] and "numpy" in about["versions"]
    assert "can only illustrate" in (first / "report.html").read_text()
    assert "output_type" in (first / "03_omega_sweep.ipynb").read_text()


def test_an_unsupported_notebook_is_skipped_under_plain_papermill_too(tiny, tmp_path):
    result = vidrec_lab("reproduce", tiny, "--only", "content_measures", "--out", "run")
    assert result.exit_code == 0 and "skipped" in result.stderr and "lacks media" in result.stderr
    command = [sys.executable, "-m", "papermill", find(["content_measures"])[0].path, "out.ipynb"]
    subprocess.run([*command, "-p", "collection", tiny], check=True, capture_output=True)
    assert "Skipped: test lacks media" in (tmp_path / "out.ipynb").read_text()


def test_a_sweep_survives_a_failed_point_and_resumes(tiny, tmp_path):
    body = """
open("log", "a").write("x")
assert n != 2 or Path("mended").exists(), "two is unlucky"
lab.table("t", pd.DataFrame({"method": ["m"], "mean": [n * sum(parts)]}))
"""
    notebook = write_notebook(tmp_path / "mine.ipynb", "n = 0\nparts = [1]", body)
    arguments = (
        "sweep",
        notebook,
        tiny,
        "--grid",
        "n=1,2",
        "--grid",
        "parts=[1,2],5",
        "--out",
        "s",
    )
    result = vidrec_lab(*arguments)
    assert result.exit_code == 1 and "2 of 4 points failed" in result.stderr
    assert "two is unlucky" in (tmp_path / "s" / "points.csv").read_text()
    assert pd.read_csv("s/sweep.csv")["mean"].tolist() == [3, 5]
    (tmp_path / "mended").touch()
    assert vidrec_lab(*arguments).exit_code == 0
    assert (tmp_path / "log").read_text() == "x" * 6
    joined = pd.read_csv("s/sweep.csv")
    assert joined[["n", "parts", "mean"]].to_numpy().tolist() == [
        [1, "[1, 2]", 3],
        [1, "[5]", 5],
        [2, "[1, 2]", 6],
        [2, "[5]", 10],
    ]
    assert (tmp_path / "s" / "sweep.pdf").exists()


def test_init_keeps_a_changed_notebook_and_the_runner_uses_it(tmp_path):
    assert "Copied 14" in vidrec_lab("init").stdout
    mine = tmp_path / "notebooks" / "03_omega_sweep.ipynb"
    nbformat.write(nbformat.v4.new_notebook(), mine)
    assert "kept 14" in vidrec_lab("init").stdout
    assert find(["omega_sweep"])[0].path == mine and not nbformat.read(mine, 4).cells


def test_the_benchmark_reports_its_keys_on_checked_answers(small_demo):
    result = vidrec_lab("bench", small_demo.folder, "--json", "--hours", 3)
    figures = json.loads(result.stdout)
    ratios = (
        "emd_vs_pot",
        "emd_vs_scipy",
        "exact_vs_scipy",
        "indexed_vs_exact",
        "social_vs_implicit",
        "ingest_vs_scenedetect",
        "figure3_vs_literal",
    )
    assert all(figures[key] > 0 for key in ratios)
    assert figures["indexed_recall"] == 1


def test_the_table_of_support_has_the_notebooks_own_k():
    defaults = {notebook.name: notebook.defaults for notebook in find(list(DEFAULT_K))}
    assert {name: min(d.get("ks") or [d["k"]]) for name, d in defaults.items()} == DEFAULT_K
