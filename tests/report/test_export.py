import os
import shutil
import subprocess
from itertools import product

import pandas as pd
import pytest
from builders import collection_of
from PIL import Image

import vidrec_lab as vl
from vidrec_lab.recommenders.named import METHODS
from vidrec_lab.report import export, latex, plots, style
from vidrec_lab.report.page import write_report
from vidrec_lab.report.record import Record

AWKWARD = ["$x_1$ & 50%", "_under <b>", "[a] \\b #{c}~^", "=1+1", "-aB3", "'=quoted", "NA", "007"]
TABLE = pd.DataFrame({"method": AWKWARD * 2, "x": [1] * 8 + [2] * 8, "mean": range(-4, 12)})


def tool(name, *arguments, cwd=None):
    if not shutil.which(name) and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    return subprocess.run(
        [name, *arguments], cwd=cwd, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(("venue", "inches"), [("acm", 3.33), ("ieee", 3.5)])
def test_a_figure_has_every_format_at_the_venues_width(tmp_path, venue, inches):
    export.save_figure(plots.curves(TABLE, "x"), tmp_path / "f", TABLE, "Data: $a$ and $b", venue)
    assert {path.suffix for path in tmp_path.iterdir()} == {".pdf", ".svg", ".png", ".csv"}
    assert Image.open(tmp_path / "f.png").width == round(200 * inches)
    fonts = tool("pdffonts", tmp_path / "f.pdf").splitlines()[2:]
    assert fonts and all("TrueType" in font and font.split()[-5] == "yes" for font in fonts)
    text = tool("pdftotext", tmp_path / "f.pdf", "-")
    assert all(name in text for name in [*AWKWARD, "Data: $a$ and $b"])


def test_text_stays_text_in_a_spreadsheet_and_reads_back(tmp_path):
    export.write_csv(TABLE, tmp_path / "t.csv")
    assert not any(line[0] in "=+-@" for line in (tmp_path / "t.csv").read_text().splitlines())
    pd.testing.assert_frame_equal(export.read_csv(tmp_path / "t.csv", ["method"]), TABLE)


def test_a_table_compiles_with_its_text_and_marks(tmp_path):
    scores = pd.DataFrame(
        {"method": name, "query": query, "metric": "P", "cutoff": 10, "value": at + query / 9}
        for at, name in enumerate([*AWKWARD, "猫 café"])
        for query in range(12)
    )
    body = latex.booktabs(vl.compare(scores, AWKWARD[1]), "100% of $a_b")
    body += latex.booktabs(TABLE, "plain")
    assert body.count(r"\uparrow") == 7 + 1 and body.count(r"\downarrow") == 1 + 1
    document = (
        r"\documentclass{article}\usepackage{booktabs}\begin{document}" + body + r"\end{document}"
    )
    (tmp_path / "t.tex").write_text(document)
    tool("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex", cwd=tmp_path)
    text = tool("pdftotext", tmp_path / "t.pdf", "-")
    assert all(part in text for part in ("& 50%", "<b>", "[a]", "100% of", "[U+732B]"))


def test_a_method_keeps_its_look_and_differs_in_greyscale():
    assert style.looks(["mine", "CSF"])["CSF"] == style.looks(["CSF", "SR"])["CSF"]
    assert len({style.LOOKS[name][1:] for name in METHODS}) == len(METHODS)
    assert len({look.marker for look in style.looks(AWKWARD).values()}) == len(AWKWARD)


def test_the_report_is_self_contained_and_escapes_text(tmp_path):
    videos = collection_of({"a": "x"}).save(tmp_path / "c")
    lab = vl.Lab("mine", videos.folder, tmp_path / "run")
    lab.say("<script>alert(1)</script>")
    lab.figure("f", plots.dots(TABLE), TABLE.assign(judgments="categories", content="text"))
    caption = Record.load(lab.folder).figures["f"]
    assert (
        "test (real, 1 video)" in caption
        and "same category" in caption
        and "standing in" in caption
    )
    about = {
        "data": "<i>",
        "origin": "real",
        "fingerprint": videos.fingerprint,
        "versions": {},
        "parameters": {},
    }
    page = write_report(
        tmp_path / "run", about | {"outcomes": {"mine": {"status": "done"}}}
    ).read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page and "<i>" not in page
    assert page.count("src=") == page.count('src="data:image/png') == 1 and "href=" not in page


def test_a_notebook_that_runs_again_leaves_no_stale_result(tmp_path):
    folder = collection_of({"a": "x"}).save(tmp_path / "c").folder
    vl.Lab("mine", folder, tmp_path / "run").table("old", TABLE)
    lab = vl.Lab("mine", folder, tmp_path / "run")
    assert [path.name for path in lab.folder.iterdir()] == ["record.json"]


def test_long_wide_and_wordy_tables_fit_their_pages(tmp_path):
    scores = pd.DataFrame(
        {"omega": at / 60, "method": name, "query": query, "metric": metric, "cutoff": 10}
        | {"value": len(name) + query / 9}
        for at, name, query, metric in product(range(60), ("a", "bb"), range(10), ("AR", "MAP"))
    )
    tables = [
        vl.compare(scores, "a").table,
        pd.DataFrame({f"long_name_{at}": [12345.6, at] for at in range(30)}),
        pd.DataFrame(
            {name: [f"{name}{at} " + "some words " * 20 for at in range(20)] for name in "abc"}
        ),
        TABLE.head(0),
    ]
    bodies = [latex.booktabs(table, "A caption.") for table in tables]
    assert bodies[0].count(r"2.500$^{\uparrow}$") == 120 and bodies[1].count("1.235e+04") >= 30
    page = r"\documentclass{article}\usepackage{booktabs}\textwidth=7in\textheight=9in"
    (tmp_path / "t.tex").write_text(
        page + r"\begin{document}" + "".join(bodies) + r"\end{document}"
    )
    log = tool("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex", cwd=tmp_path)
    assert "Overfull" not in log and "too large" not in log
