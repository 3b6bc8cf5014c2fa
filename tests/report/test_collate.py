import json
import re
from dataclasses import replace
from urllib.parse import unquote

import pandas as pd
import pytest
from builders import collection_of, vidrec_lab
from hypothesis import given
from hypothesis import strategies as st

import vidrec_lab as vl
from vidrec_lab.cli.runner.reproduce import provenance
from vidrec_lab.evaluation.claims.rules import Claim, Finding, Verdict
from vidrec_lab.report import families, plots
from vidrec_lab.report.collate import collate
from vidrec_lab.report.page import write_report
from vidrec_lab.report.record import run_verdicts
from vidrec_lab.support.files import write_json


def ours_wins(tables):
    mean = tables["lead"].groupby("method")["mean"].mean()
    won = mean["CSF"] > mean["SR"]
    return Finding(Verdict.SUPPORTED if won else Verdict.NOT_REPRODUCED, "A lead of <b>1|2.")


@pytest.fixture(autouse=True)
def claims(monkeypatch):
    words = {"where": "Fig. 10", "says": "CSF beats SR.", "rule": "By the means.", "metric": "MAP"}
    declared = words | {"decide": ours_wins, "tables": ("lead",), "effect": "any", "signals": ()}
    made = [
        Claim(id="P1-1", notebook="method_comparison", **declared),
        Claim(id="P1-2", notebook="left_out", **declared),
    ]
    monkeypatch.setattr("vidrec_lab.evaluation.claims.verdicts.CLAIMS", made)
    monkeypatch.setattr("vidrec_lab.report.collate.CLAIMS", made)
    monkeypatch.setattr("vidrec_lab.report.lab.lacks", lambda *_: [])


def named(name, ids):
    videos = collection_of({f"v{at}": "x" for at in ids}, title=[f"Title {at}" for at in ids])
    return replace(videos, name=name)


def make_run(root, name, ids, ours, drawn=False):
    videos, folder = named(name, ids).save(root / "data" / name), root / name
    table = pd.DataFrame(
        {"method": method, "judgments": "categories", "metric": metric, "cutoff": cutoff}
        | {"mean": mean + cutoff / 1000, "queries": 20}
        for method, mean in {"SR": 0.5, "CSF": ours}.items()
        for metric in ("P", "MAP")
        for cutoff in (5, 10)
    )
    lab = vl.Lab("method_comparison", videos.folder, folder)
    if drawn:
        lab.figure("lead", plots.curves(table, "cutoff"), table, title="The lead")
    else:
        lab.table("lead", table, title="The lead")
    lab.say("<script>alert(1)</script>")
    lab.table("all_methods", table, title="Every method")
    vl.Lab("quickstart", videos.folder, folder).table("listed", videos.videos[["title"]])
    (folder / "05_method_comparison.ipynb").write_text("{}")
    about = provenance(videos) | {"sketch": families.sketch(videos), "finished": True}
    write_json(folder / "run.json", about | {"parameters": {}, "outcomes": {}})
    return folder


def links(page):
    return [unquote(link) for link in re.findall(r'(?:href|src)="(?!data:)([^"]+)"', page)]


def assert_links_lead_somewhere(path):
    page = path.read_text("utf-8")
    for link in links(page):
        assert f'id="{link[1:]}"' in page if link[0] == "#" else (path.parent / link).exists(), link


@pytest.mark.slow
def test_a_runs_report_links_each_verdict_to_its_figure_and_escapes_text(tmp_path):
    run = make_run(tmp_path, "a", range(20), 0.6, drawn=True)
    about = json.loads((run / "run.json").read_text())
    page = write_report(run, about, run_verdicts(run, about)).read_text("utf-8")
    assert_links_lead_somewhere(run / "report.html")
    assert "Of 2 claims, 1 is supported and 1 could not be tested or was not run." in page
    assert '<a href="#method_comparison/lead">Figure 1: The lead</a>' in page
    assert {"method_comparison/lead.pdf", "method_comparison/all_methods.csv"} <= set(links(page))
    assert page.index("<h3>Figure 1") < page.index("&lt;script&gt;") < page.index("<h3>Table 1")
    assert "<script>" not in page and page.count("src=") == page.count('src="data:image/png') == 1
    assert page.index("<details><summary>Claims that were not run") < page.index('id="P1-2"')


@pytest.mark.slow
def test_collated_runs_stand_alone_and_compile(tmp_path, typeset):
    runs = [
        make_run(tmp_path, n, range(at, at + 20), 0.25, True)
        for n, at in {"a_1": 0, "b": 50}.items()
    ]
    paper = tmp_path / "paper"
    write_json(paper / "sets" / "mine.json", "not collate's")
    assert (
        vidrec_lab(
            "collate", *runs, "--to", paper, "--method", "CSF=Ours", "--method", "SR"
        ).exit_code
        == 0
    )
    rows = pd.read_csv(paper / "verdicts.csv").query("claim == 'P1-1'")
    assert rows[["data", "grade", "verdict", "overall"]].to_numpy().tolist() == [
        [f"{name} (real, 20 videos)", "B", "not reproduced", "contradicted"]
        for name in ("a_1", "b")
    ]
    table = (paper / "joined" / "method_comparison-all_methods.tex").read_text()
    assert r"& a\_1 & b \\" in table and r"Ours & 0.260 & 0.260 \\" in table
    assert "a_1: MAP" in typeset(paper / "skeleton.tex")
    assert_links_lead_somewhere(paper / "report.html")
    text = (paper / "verdicts.md").read_text("utf-8")
    assert r"\<b\>1\|2" in text and "(sets/b/method_comparison/lead.png)" in text
    assert all((paper / link).exists() for link in re.findall(r"\]\(([^#)]+)\)", text))
    assert not [path for path in paper.rglob("*") if re.search("quickstart|ipynb", path.name)]
    # The copies are enough to collate again. What is then no longer wanted goes, and nothing else.
    collate([paper / "sets" / "b"], paper)
    assert sorted(path.name for path in (paper / "sets").iterdir()) == ["b", "mine.json"]
    assert pd.read_csv(paper / "verdicts.csv")["overall"][0] == "not reproduced"


def test_overlapping_data_sets_count_once(tmp_path, monkeypatch):
    monkeypatch.setattr("vidrec_lab.report.collate._join_results", lambda *_: {})
    runs = [
        make_run(tmp_path, name, range(at, at + 20), 0.25) for name, at in {"a": 0, "b": 10}.items()
    ]
    rows = pd.read_csv(collate(runs, tmp_path / "paper") / "verdicts.csv")
    assert set(rows["family"]) == {"a"} and rows["overall"][0] == "not reproduced"


def test_a_sample_a_renumbered_copy_and_a_chain_are_one_family():
    whole = named("whole", range(3000))
    renumbered = collection_of(
        {f"x{at}": "" for at in range(300)}, title=whole.videos["title"][:300]
    )
    sets = {"other": named("other", range(5000, 5400)), "sample": whole.subset(range(2800, 3000))}
    sets |= {"renumbered": renumbered, "whole": whole}
    found = families.families({name: {"sketch": families.sketch(v)} for name, v in sets.items()})
    assert list(found.values()) == ["other", "sample", "sample", "sample"]


@given(st.sets(st.integers(0, 40)), st.sets(st.integers(0, 40)))
def test_the_overlap_of_small_sets_is_exact(a, b):
    sketches = (families._least_hashes(map(str, values)) for values in (a, b))
    assert families.overlap(*sketches) == len(a & b) / max(1, min(len(a), len(b)))


@pytest.mark.parametrize(
    ("about", "message"),
    [
        (None, "has no run.json"),
        ({"points": []}, "is a sweep"),
        ({"sketch": {}, "finished": False}, "did not finish"),
    ],
)
def test_what_is_no_finished_run_is_refused(tmp_path, about, message):
    if about:
        write_json(tmp_path / "run" / "run.json", about)
    result = vidrec_lab("collate", tmp_path / "run", "--to", tmp_path / "paper")
    assert result.exit_code == 1 and message in result.stderr and not (tmp_path / "paper").exists()
