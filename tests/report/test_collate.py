import json
import re
from dataclasses import replace
from urllib.parse import unquote

import pandas as pd
import pytest
from builders import collection_of, vidrec_lab

import vidrec_lab as vl
from vidrec_lab.evaluation.claims import Claim, Finding, Verdict
from vidrec_lab.report import plots
from vidrec_lab.report.captions import caption_of_sets
from vidrec_lab.report.collate import run_verdicts
from vidrec_lab.report.joined import complete_figures
from vidrec_lab.report.page import write_report
from vidrec_lab.report.record import records
from vidrec_lab.support.files import write_json


def ours_wins(tables):
    mean = tables["zhou-fig10"].groupby("method")["mean"].mean()
    lead = mean["CSF"] - mean["SR"]
    verdict = Verdict.SUPPORTED if lead > 0 else Verdict.NOT_REPRODUCED
    return Finding(verdict, lead, lead - 0.01, lead + 0.01, "A lead of <b>1|2.")


@pytest.fixture(autouse=True)
def claims(monkeypatch):
    words = {"figure": "Fig. 10", "says": "CSF wins.", "rule": "By the means.", "measure": "MAP"}
    declared = words | {"decide": ours_wins, "evidence": "zhou-fig10"}
    made = [
        Claim(id="P1-1", notebook="method_comparison", **declared),
        Claim(id="P1-2", notebook="left_out", **declared),
    ]
    monkeypatch.setattr("vidrec_lab.evaluation.claims.all_claims", lambda: made)
    monkeypatch.setattr("vidrec_lab.report.lab.lacks", lambda *_: [])


def make_run(root, name, ours, drawn=True):
    videos = collection_of({"v": "x", name: "x"}, title=["Their title", "Another"])
    videos, folder = replace(videos, name=name).save(root / "data" / name), root / name
    table = pd.DataFrame(
        {"method": method, "judgments": "categories", "metric": metric, "cutoff": cutoff}
        | {"mean": mean + cutoff / 1000, "queries": 20}
        for method, mean in {"SR": 0.5, "CSF": ours}.items()
        for metric in ("hit", "MAP")
        for cutoff in (5, 10)
    )
    lab = vl.Lab("method_comparison", videos.folder, folder)
    if drawn:
        lab.figure("zhou-fig10", plots.zhou(table), title="The lead")
        lab.say("<script>alert(1)</script>")
        lab.table("all_methods", table, title="Every method")
    else:
        lab.table("zhou-fig10", table)
    lab.table("named", videos.videos[["title"]])
    vl.Lab("quickstart", videos.folder, folder).say("Their title")
    return folder


def links(page):
    return [unquote(link) for link in re.findall(r'(?:href|src)="(?!data:)([^"]+)"', page)]


def assert_links_lead_somewhere(path):
    page = path.read_text("utf-8")
    for link in links(page):
        assert f'id="{link[1:]}"' in page if link[0] == "#" else (path.parent / link).exists(), link


def test_a_runs_report_opens_with_the_papers_figures_and_escapes_text(tmp_path):
    run = make_run(tmp_path, "a", 0.6)
    about = records(run)[0].data | {"outcomes": {}}
    write_report(run, about, run_verdicts(run, about))
    page = (run / "report.html").read_text("utf-8")
    assert_links_lead_somewhere(run / "report.html")
    assert '<a href="#figures-zhou-fig10">Fig. 10</a>' in page and "+0.100" in page
    assert {"figures/zhou-fig10.pdf", "method_comparison/all_methods.csv"} <= set(links(page))
    order = ["<h3>The lead", "&lt;script&gt;", 'id="P1-1"', "<h3>Every method"]
    assert sorted(order, key=page.index) == order
    assert "<script>" not in page and page.count("src=") == page.count('src="data:image/png') == 1


@pytest.mark.slow
def test_collated_runs_stand_alone_and_compile(tmp_path, typeset):
    runs, paper = [make_run(tmp_path, "a_1", 0.25), make_run(tmp_path, "b", 0.75)], tmp_path / "p"
    chosen = ("--method", "CSF=Ours", "--method", "SR")
    assert vidrec_lab("collate", *runs, "--to", paper, *chosen).exit_code == 0
    rows = pd.read_csv(paper / "verdicts.csv").query("claim == 'P1-1'")
    assert rows[["run", "verdict", "overall"]].to_numpy().tolist() == [
        ["a_1", "not reproduced", "mixed"],
        ["b", "supported", "mixed"],
    ]
    table = (paper / "joined" / "method_comparison-all_methods.tex").read_text()
    assert r"{a\_1\\" in table and r"Ours & 0.260 & \textbf{0.760} \\" in table
    drawn = pd.read_csv(paper / "figures" / "zhou-fig10.csv")
    assert set(drawn["data"]) == {"a_1", "b"} and set(drawn["method"]) == {"Ours", "SR"}
    assert "(c) MAP" in typeset(paper / "skeleton.tex")
    assert_links_lead_somewhere(paper / "report.html")
    text = (paper / "verdicts.md").read_text("utf-8")
    assert r"\<b\>1\|2" in text and "(figures/zhou-fig10.png)" in text
    assert all((paper / link).exists() for link in re.findall(r"\]\(([^#)]+)\)", text))
    assert not [path for path in paper.rglob("*.*") if b"Their title" in path.read_bytes()]
    source = paper / "joined" / "method_comparison-zhou-fig10.csv"
    csv, *_, tex = vl.redraw(source, tmp_path / "one", data="b", metric="MAP")
    assert set(pd.read_csv(csv)["data"]) == {"b"} and "a\\_1" not in tex.read_text()


def test_a_collation_replaces_its_own_files_and_no_others(tmp_path):
    run, paper = make_run(tmp_path, "a", 0.6, drawn=False), tmp_path / "paper"
    for name in ("README.md", "sets/old/t.csv", "report.html", "../outside"):
        write_json(paper / name, "earlier")
    with pytest.raises(vl.InputError, match=r"report\.html is another result"):
        vl.collate([run], paper)
    assert not (paper / "verdicts.csv").exists()
    write_json(paper / "collated.json", ["sets/old/t.csv", "report.html", "../outside"])
    vl.collate([run], paper)
    vl.collate([make_run(tmp_path, "b", 0.1, drawn=False)], paper)
    assert list(json.loads((paper / "runs.json").read_text())) == ["b"]
    assert (paper / "README.md").exists() and (tmp_path / "outside").exists()
    assert not (paper / "sets").exists() and not (paper / "collated.json").exists()
    (paper / "skeleton.tex").write_text("My paper")
    with pytest.raises(vl.InputError, match="was edited"):
        vl.collate([run], paper)


@pytest.mark.slow
def test_the_panels_of_figure_12_come_together(tmp_path):
    videos = collection_of({"a": "x"}).save(tmp_path / "c").folder
    times = pd.DataFrame({"method": "m", "seconds": [1, 2.0]})
    for notebook, name, rows in [
        ("efficiency", "zhou-fig12", times.assign(panel="a", hours=[50, 100])),
        ("social_updates", "zhou-fig12c", times.assign(panel="c", months=[1, 2])),
    ]:
        vl.Lab(notebook, videos, tmp_path / "run").figure(name, plots.zhou_times(rows))
    complete_figures(tmp_path / "run", "acm")
    for folder in (tmp_path / "run", vl.collate([tmp_path / "run"], tmp_path / "paper")):
        assert list(pd.read_csv(folder / "figures" / "zhou-fig12.csv")["panel"]) == [*"aacc"]


@pytest.mark.parametrize(
    ("about", "message"), [({}, "holds no notebook's results"), ({"finished": False}, "not finish")]
)
def test_what_is_no_finished_run_is_refused(tmp_path, about, message):
    write_json(tmp_path / "run" / "run.json", about)
    result = vidrec_lab("collate", tmp_path / "run", "--to", tmp_path / "paper")
    assert result.exit_code == 1 and message in result.stderr and not (tmp_path / "paper").exists()


@pytest.mark.parametrize(("sets", "whole"), [("abc", True), ("abcdefgh", False)])
def test_a_joined_caption_has_whole_notes_or_says_where_they_are(sets, whole):
    about = {name: [[name, 40 * "word " + f"of {name}."]] for name in sets}
    words = caption_of_sets(about, pd.DataFrame({"data": list(sets)}), "Title")
    assert [f"of {name}." in words for name in sets] == [whole] * len(sets)
    assert words.endswith("own report gives.") != whole
