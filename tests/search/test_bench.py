"""The benchmarks run at a small size, check their answers, and are summed up in words."""

import json

import pytest
from builders import collection_of
from click.testing import CliRunner

from vidrec_lab.cli.bench import bench
from vidrec_lab.cli.benchmarks import growth, peers, suite
from vidrec_lab.support.errors import InputError

ABOUT = {"data": "clips (real, 9 videos)", "machine": "x86_64, 2 cores", "hours": 200, "scale": 1}


def test_the_page_says_in_words_what_was_met_and_missed(tmp_path):
    folder = tmp_path / "benchmarks"
    folder.mkdir()
    first = {"exact_vs_scipy": 160, "indexed_recall": 0.9, "data": "a|<b>", "raw_key": 1}
    second = {"fit_plus_growth": 12.5}
    (folder / "a.json").write_text(json.dumps(ABOUT | first))
    (folder / "b.json").write_text(json.dumps(ABOUT | second), "utf-16")  # as PowerShell saves it
    assert CliRunner().invoke(bench, ["--summarise", str(folder)]).exit_code == 0
    page = (tmp_path / "benchmarks.md").read_text("utf-8")
    assert r"On a\|\<b\>, at 200 hours" in page and "as SciPy | 160 | 100 | yes |" in page
    assert "recall | 0.9 | 0.97 | NO |" in page
    assert "the size | 12.5 | 12 | NO |" in page and "raw_key" not in page
    (tmp_path / "benchmarks.md").write_text("My notes")
    assert "left as it is" in str(CliRunner().invoke(bench, ["--summarise", str(folder)]).exception)


def test_other_files_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="no JSON"):
        suite.write_page(tmp_path)
    (tmp_path / "cut.json").write_text('{"data": ')
    with pytest.raises(InputError, match=r"cut\.json is not the output"):
        suite.write_page(tmp_path)


def test_evaluate_is_raced_only_on_answers_that_agree_with_trec_eval(monkeypatch):
    pytest.importorskip("pytrec_eval")
    assert peers.evaluation(queries=30)["evaluate_vs_trec_eval"] > 0
    right = peers.evaluate
    monkeypatch.setattr(peers, "evaluate", lambda *given: right(*given).assign(value=0.5))
    with pytest.raises(AssertionError, match="different answers"):
        peers.evaluation(queries=30)


@pytest.mark.slow
def test_every_case_gives_the_figures_that_its_targets_name(small_demo, monkeypatch):
    def here(work, titles, count):
        growth.WORK[work](growth._collection(titles, 300))
        return 1.0, 1.0

    monkeypatch.setattr(growth, "cost", here)
    figures = suite.bench(small_demo.folder, list(suite.CASES), hours=2, scale=0.001)
    assert all(figures[key] > 0 for key in suite.TARGETS)


@pytest.mark.slow
def test_a_cost_is_measured_in_a_process_of_its_own():
    ballast = b"x" * 2**30
    seconds, peak = growth.cost(
        "viral_silhouette", growth.source_titles(collection_of({"a": [1]})), 400
    )
    assert seconds > 0 and 0 < peak < len(ballast) / 2**20
