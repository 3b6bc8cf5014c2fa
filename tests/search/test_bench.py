"""The benchmarks run at a small size, check their answers, and are summed up in words."""

import json

import numpy as np
import pytest
from builders import collection_of
from click.testing import CliRunner

from vidrec_lab.cli.bench import bench
from vidrec_lab.cli.benchmarks import large, peers, summary
from vidrec_lab.cli.benchmarks.costs import Cost, alone
from vidrec_lab.support.errors import InputError

ABOUT = {"data": "clips (real, 9 videos)", "machine": "x86_64, 2 cores"}


def test_the_page_says_in_words_what_was_met_and_missed(tmp_path):
    folder = tmp_path / "benchmarks"
    folder.mkdir()
    first = {"exact_vs_scipy": 60, "indexed_recall": 0.9, "search_data": "a|<b>", "raw_key": 1}
    second = {"fit_plus_growth": 12.5, "fit_videos": 190_000, "fit_data": "made-up titles"}
    (folder / "a.json").write_text(json.dumps(ABOUT | first))
    (folder / "b.json").write_text(json.dumps(ABOUT | second), "utf-16")  # as PowerShell saves it
    assert CliRunner().invoke(bench, ["--summarise", str(folder)]).exit_code == 0
    page = (tmp_path / "benchmarks.md").read_text("utf-8")
    assert r"| Exact search, against SciPy | 60 | 50 or more: met | a\|\<b\> |" in page
    assert "| 0.9 | 0.97 or more: MISSED |" in page
    assert "| Fitting CSF+, up to 190,000 videos | 12.5 | 12 or less: MISSED |" in page
    assert "raw_key" not in page and "benchmarks/faster.png" in page
    assert (folder / "faster.png").read_bytes().startswith(b"\x89PNG")


def test_other_files_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="no JSON"):
        summary.write_page(tmp_path)
    (tmp_path / "cut.json").write_text('{"data": ')
    with pytest.raises(InputError, match=r"cut\.json is not the output"):
        summary.write_page(tmp_path)


def test_evaluate_is_raced_only_on_answers_that_agree_with_trec_eval(monkeypatch):
    pytest.importorskip("pytrec_eval")
    assert peers.evaluation(queries=30)["evaluate_vs_trec_eval"] > 0
    right = peers.evaluate
    monkeypatch.setattr(peers, "evaluate", lambda *given: right(*given).assign(value=0.5))
    with pytest.raises(AssertionError, match="different answers"):
        peers.evaluation(queries=30)


@pytest.mark.slow
def test_a_steps_memory_is_its_own():
    ballast = np.ones(2**26)  # 512 MiB
    idle, busy = alone(int), alone(np.ones, 2**24)
    assert idle.peak_mib < ballast.nbytes / 2**20 and busy.result.sum() == 2**24
    assert busy.peak_mib > idle.peak_mib + 120


@pytest.mark.slow
def test_the_large_parts_run_at_a_small_scale(monkeypatch):
    def here(step, *arguments):
        return Cost(step(*arguments), 1.0, 1.0)

    monkeypatch.setattr(large, "alone", here)
    figures = ABOUT | large.viral(0.01)
    for part in (large.neighbours, large.fits, large.million):
        figures |= part(collection_of({"a": [1]}), 1e-4)
    assert figures["neighbours_text_recall"] == figures["neighbours_vectors_recall"] == 1
    wanted = [key for key in summary.HEADLINES if key.startswith(("viral", "fit", "nei", "mil"))]
    assert all(
        figures[key] > 0 and summary.HEADLINES[key].words.format(**figures) for key in wanted
    )
