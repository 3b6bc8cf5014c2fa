import json
import subprocess
import sys
import tempfile

import nbformat
import pandas as pd
import pytest
from builders import collection_of, vidrec_lab, write_notebook

from vidrec_lab.cli.runner.execute import Outcome
from vidrec_lab.cli.runner.notebooks import Notebook, find, split_values
from vidrec_lab.cli.runner.privacy import path_remover
from vidrec_lab.collection import ratings
from vidrec_lab.experiments.support import DEFAULT_K
from vidrec_lab.report.record import Record, evidence


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tiny(tmp_path):
    return collection_of({"a": "xy", "b": "y"}).save(tmp_path / "tiny").folder


def test_settings_take_the_type_of_their_default(tmp_path):
    defaults = "omegas = [0.1]\nkinds = []\nqueries = 0\ncontent = ''"
    notebook = Notebook(write_notebook(tmp_path / "mine.ipynb", defaults, ""))
    given = {"omegas": "[0, .5]", "kinds": "truth,held-out", "queries": "7", "content": "007"}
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


@pytest.mark.slow
def test_runs_are_recorded_kept_apart_and_repeatable(small_demo, tmp_path):
    arguments = ("reproduce", small_demo.folder, "--only", "omega_sweep", "--set", "seed=3")
    for _ in range(2):
        assert vidrec_lab(*arguments, "--set", "omegas=0,1", "--set", "queries=30").exit_code == 0
    first, second = (tmp_path / "results" / "runs").iterdir()
    for name in ("zhou-fig08.csv", "zhou-fig08.pdf"):
        assert (first / "figures" / name).read_bytes() == (second / "figures" / name).read_bytes()
    about = json.loads((first / "run.json").read_text())
    assert (about["seed"], about["fingerprint"]) == (3, small_demo.fingerprint)
    assert about["parameters"]["omega_sweep"]["omegas"] == [0, 1] and "numpy" in about["versions"]
    assert "can only illustrate" in (first / "report.html").read_text()
    assert "output_type" in (first / "03_omega_sweep.ipynb").read_text()


@pytest.mark.slow
def test_an_unsupported_notebook_is_skipped_under_plain_papermill_too(tiny, tmp_path):
    result = vidrec_lab("reproduce", tiny, "--only", "content_measures", "--out", "run")
    assert result.exit_code == 0 and "skipped" in result.stderr and "lacks media" in result.stderr
    command = [sys.executable, "-m", "papermill", find(["content_measures"])[0].path, "out.ipynb"]
    subprocess.run([*command, "-p", "collection", tiny], check=True, capture_output=True)
    assert "Skipped: test lacks media" in (tmp_path / "out.ipynb").read_text()


@pytest.mark.slow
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
    assert (
        vidrec_lab(*arguments[:3], "--grid", "n=1", "--set", "parts=5", "--out", "s").exit_code == 0
    )
    assert [len(pd.read_csv(f"s/{file}")) for file in ("sweep.csv", "previous/sweep.csv")] == [1, 4]


@pytest.mark.slow
def test_plain_papermill_runs_with_other_settings_share_no_file_even_at_once(tiny, tmp_path):
    body = """from vidrec_lab.report import plots
lab.figure("zhou-fig09", plots.dots(pd.DataFrame({"method": "m", "mean": ks})))"""
    notebook = write_notebook(tmp_path / "mine.ipynb", "ks = [1]", body)
    command = [sys.executable, "-m", "papermill", notebook, "-k", "python3", "-l", "python"]
    running = [
        subprocess.Popen([*command, f"{k}.ipynb", "-p", "collection", tiny, "-y", f"ks: [{k}]"])
        for k in (10, 20, 40)
    ]
    assert [process.wait() for process in running] == [0, 0, 0]
    (run,) = (tmp_path / "results" / "runs").iterdir()
    assert sorted(pd.read_csv(csv)["mean"][0] for csv in run.glob("figures/*.csv")) == [10, 20, 40]
    assert vidrec_lab("collate", run, "--to", "paper").exit_code == 0
    joined = pd.read_csv("paper/joined/mine-zhou-fig09.csv").sort_values("mean")
    assert joined[["ks", "mean"]].to_numpy().tolist() == [["[10]", 10], ["[20]", 20], ["[40]", 40]]


@pytest.mark.slow
def test_variants_run_unless_they_add_nothing_and_reach_the_claims_as_columns(tiny, tmp_path):
    variants = "variants = [{'n': 2}, {'kind': 'best'}, {'given': 5}]"
    body = 'lab.table("t", pd.DataFrame({"kind": ["best"], "mean": [10 * n]}))'
    notebook = write_notebook(
        tmp_path / "mine.ipynb", f"n = 1\nkind = ''\ngiven = 0\n{variants}", body
    )
    result = vidrec_lab("reproduce", tiny, "--only", notebook, "--set", "given=1", "--out", "run")
    assert result.exit_code == 0 and (tmp_path / "run" / "mine-n-2" / "mine.ipynb").exists()
    fingerprint = json.loads((tmp_path / "run" / "run.json").read_text())["fingerprint"]
    table = evidence(tmp_path / "run", fingerprint)["mine"]["t"]
    assert table[["variant", "n", "mean"]].to_numpy().tolist() == [["", 1, 10], ["n=2", 2, 20]]


def test_init_keeps_a_changed_notebook_and_the_runner_uses_it(tmp_path):
    assert f"Copied {len(find())}" in vidrec_lab("init").stdout
    mine = tmp_path / "notebooks" / "03_omega_sweep.ipynb"
    nbformat.write(nbformat.v4.new_notebook(), mine)
    assert f"kept {len(find())}" in vidrec_lab("init").stdout
    assert find(["omega_sweep"])[0].path == mine and not nbformat.read(mine, 4).cells


def test_the_table_of_support_has_the_notebooks_own_k():
    defaults = {notebook.name: notebook.defaults for notebook in find(list(DEFAULT_K))}
    assert {name: min(d.get("ks") or [d["k"]]) for name, d in defaults.items()} == DEFAULT_K


def test_a_parameter_may_have_an_annotation_or_no_default(tmp_path):
    notebook = Notebook(write_notebook(tmp_path / "mine.ipynb", "top: int = 10\na = None", ""))
    assert notebook.parameters({"top": "5"})["top"] == 5
    assert [notebook.parameters({"a": text})["a"] for text in ("0.5", "007")] == [0.5, "007"]


def test_only_paths_are_taken_out_of_a_text(tmp_path):
    without_paths = path_remover({tmp_path / "run": "."})
    kept = "<b>1/2</b> and/or https://example.org/usr/a </div> a /no/such/folder 3 /s"
    assert without_paths(kept) == kept
    assert str(tmp_path) not in without_paths(f"in '{tmp_path / 'run-2' / 'clip.mp4'}'")
    assert without_paths(f"\x1b[32m{tmp_path / 'run'}: gone") == ".: gone"


@pytest.mark.slow
def test_a_runs_folder_names_no_path_and_no_rater_wherever_it_lies(tiny, tmp_path, monkeypatch):
    (scratch := tmp_path / ("t" * 100)).mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    ratings.add(tiny, [ratings.Answer("a", "b", 5, "Ann Lee")])
    body = """
import ipywidgets
from vidrec_lab.support import parallel
from vidrec_lab.collection import ratings
display(ratings.answers(lab.videos.folder), ipywidgets.Text("Ann Lee"))
list(parallel.progress(range(3), label="Counting", delay=0))
lab.say(f"It is in {lab.folder}.")
open(Path(collection, "missing"))
"""
    notebook = write_notebook(tmp_path / "mine.ipynb", "", body)
    result = vidrec_lab("reproduce", tiny, "--only", notebook, "--out", "out{x}")
    assert result.exit_code == 1 and "FileNotFoundError" in result.stderr
    text = "".join(path.read_text("utf-8") for path in (tmp_path / "out{x}").rglob("*.*"))
    outputs = json.dumps(nbformat.read(tmp_path / "out{x}" / "mine.ipynb", 4).cells[-1].outputs)
    assert "rater 1" in outputs and not any(
        word in outputs for word in ("Ann", "Counting:", '"stderr"')
    )
    assert (
        not any(str(path) in text for path in (tmp_path, sys.prefix)) and "widget-state" not in text
    )


@pytest.mark.slow
def test_a_sweep_runs_again_when_a_module_beside_the_notebook_changes(tiny, tmp_path):
    (tmp_path / "study").mkdir()
    body = 'import own\nlab.table("t", pd.DataFrame({"mean": [own.VALUE]}))'
    notebook = write_notebook(tmp_path / "study" / "mine.ipynb", "n = 0", body)

    def swept(value, *more):
        (tmp_path / "study" / "own.py").write_text(f"VALUE = {value}")
        result = vidrec_lab("sweep", notebook, tiny, "--grid", "n=1", "--out", "s", *more)
        return result.stderr[:6], pd.read_csv("s/sweep.csv")["mean"].item()

    found = [swept(1), swept(1), swept(22), swept(22, "--force")]
    assert found == [("0 of 1", 1), ("1 of 1", 1), ("0 of 1", 22), ("0 of 1", 22)]


@pytest.mark.slow
def test_a_collection_that_changes_during_a_run_fails_it(tiny, tmp_path):
    collection_of({"c": "z"}).save(tmp_path / "other")
    changes = {
        "ratings changed": "ratings.add(Path(collection), [ratings.Answer('a', 'b', 5, 'x')])",
        "collection changed": "vl.Collection.open('other').save(collection, overwrite=True)",
    }
    first, second = (
        write_notebook(
            tmp_path / f"n{at}.ipynb", "", f"from vidrec_lab.collection import ratings\n{change}"
        )
        for at, change in enumerate(changes.values())
    )
    result = vidrec_lab("reproduce", tiny, "--only", first)
    assert result.exit_code == 1 and "ratings changed" in result.stderr
    (tiny / ratings.FILE).unlink()
    result = vidrec_lab("reproduce", tiny, "--only", f"{second},{first}", "--jobs", 1)
    assert result.exit_code == 1 and "collection changed" in result.stderr


@pytest.mark.slow
def test_several_collections_are_run_and_joined(tiny, tmp_path):
    other = collection_of({"c": "z"}).save(tmp_path / "other").folder
    body = 'lab.table("t", pd.DataFrame({"method": ["m"], "metric": "P", "mean": len(lab.videos)}))'
    notebook = write_notebook(tmp_path / "mine.ipynb", "", body)
    assert vidrec_lab("reproduce", tiny, other, "--only", notebook, "--out", "r").exit_code == 0
    assert vidrec_lab("sweep", notebook, tiny, other, "--out", "s", "--jobs", 1).exit_code == 0
    for joined in map(pd.read_csv, ("r/joined/mine-t.csv", "s/sweep.csv")):
        assert joined[["data", "mean"]].to_numpy().tolist() == [["test", 2], ["test-2", 1]]


def test_a_rule_that_misses_its_table_fails_the_run(tiny, tmp_path, monkeypatch):
    def finish_without_tables(job):
        Record(job.folder / "silhouette", "silhouette", job.about).save()
        return Outcome("done", "", 0), None

    monkeypatch.setattr("vidrec_lab.cli.runner.reproduce.execute", finish_without_tables)
    result = vidrec_lab("reproduce", tiny, "--only", "silhouette", "--out", "run")
    assert result.exit_code == 1 and "failed: verdicts" in result.stderr
    assert "its notebook has not saved" in (tmp_path / "run" / "report.html").read_text("utf-8")
