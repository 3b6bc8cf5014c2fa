import re
from itertools import product

import pandas as pd
import pytest
from PIL import Image

import vidrec_lab as vl
from vidrec_lab.report import export, latex, layout, plots, record
from vidrec_lab.report.captions import caption

AWKWARD = ["$x_1$ & 50%", "_under <b>", "[a] \\b #{c}~^", "=1+1", "-aB3", "'=quoted", "NA", "007"]
TABLE = pd.DataFrame({"method": AWKWARD * 2, "x": [1] * 8 + [2] * 8, "mean": range(-4, 12)})


def paper(folder, *floats):
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\textwidth=7in\textheight=9in"
    (folder / "paper.tex").write_text(
        rf"{start}\begin{{document}}{''.join(floats)}\end{{document}}"
    )
    return folder / "paper.tex"


@pytest.mark.parametrize(("venue", "inches"), [("acm", 3.33), ("ieee", 3.5)])
def test_a_figure_has_every_format_at_the_venues_width(tmp_path, tool, typeset, venue, inches):
    caption = "Data: $a$ and $b (synthetic, 9 videos)."
    export.save_figure(plots.curves(TABLE, "x"), tmp_path / "f_0.5", TABLE, caption, venue)
    assert {path.suffix for path in tmp_path.iterdir()} == {".pdf", ".svg", ".png", ".csv", ".tex"}
    assert Image.open(tmp_path / "f_0.5.png").width == round(200 * inches)
    fonts = tool("pdffonts", tmp_path / "f_0.5.pdf").splitlines()[2:]
    assert fonts and all("TrueType" in font and font.split()[-5] == "yes" for font in fonts)
    text, drawing = (
        tool("pdftotext", tmp_path / "f_0.5.pdf", "-"),
        (tmp_path / "f_0.5.svg").read_text(),
    )
    assert all(name in text for name in AWKWARD)
    assert all("Synthetic data" in form and "Data:" not in form for form in (text, drawing))
    assert set(re.findall(r"scale\(([\d.]+) -\1\)", drawing)) == {"0.09"}  # 9 points
    printed = (tmp_path / "f_0.5.tex").read_text()
    assert r"\label{fig:f_0.5}" in printed and caption in typeset(paper(tmp_path, printed))


def test_only_the_png_grows_by_a_caption_and_real_data_is_not_marked(tmp_path):
    for name, words in {"short": "x (real, 9 videos)", "long": "word " * 100}.items():
        export.save_figure(plots.dots(TABLE.head(2)), tmp_path / name, TABLE, words)
    assert (
        Image.open(tmp_path / "long.png").height > Image.open(tmp_path / "short.png").height + 150
    )
    assert (tmp_path / "long.pdf").read_bytes() == (tmp_path / "short.pdf").read_bytes()


def test_text_stays_text_in_a_spreadsheet_and_reads_back(tmp_path):
    record.write_csv(TABLE, tmp_path / "t.csv")
    assert not any(line[0] in "=+-@" for line in (tmp_path / "t.csv").read_text().splitlines())
    pd.testing.assert_frame_equal(record.read_csv(tmp_path / "t.csv", ["method"]), TABLE)


def test_a_table_compiles_with_its_text_and_marks(tmp_path, typeset):
    scores = pd.DataFrame(
        {"method": name, "query": query, "metric": "P", "cutoff": 10, "value": at + query / 11}
        for at, name in enumerate([*AWKWARD, "猫 café «ω»"])
        for query in range(12)
    )
    body = latex.booktabs(vl.compare(scores, AWKWARD[1]).table, "100% of $a_b", "my table%")
    assert body.count(r"\uparrow") == 7 + 1 and body.count(r"\downarrow") == 1 + 1
    assert (
        re.findall(r"\\textbf\{(.*?)\}", body) == [r"8.500\rlap{$^{\uparrow"]
        and r"\label{tab:my-table-}" in body
    )
    text = typeset(paper(tmp_path, body, latex.booktabs(TABLE, "plain")))
    assert all(part in text for part in ("& 50%", "<b>", "[a]", "100% of", "[U+732B]", "ω"))


def test_long_wide_and_wordy_tables_fit_one_float_and_say_what_is_left_out(tmp_path, typeset):
    means = pd.DataFrame(
        {"omega": at / 60, "method": name, "metric": metric, "cutoff": 10, "mean": at}
        for at, name, metric in product(range(60), ("a", "bb"), ("nDCG", "MAP"))
    )
    wide = pd.DataFrame({f"long_name_{at}": [12345.6, at] for at in range(30)})
    wordy = pd.DataFrame(
        {name: [f"{name}{at} " + "some words " * 20 for at in range(20)] for name in "abc"}
    )
    bodies = [
        latex.booktabs(t, "A caption.") for t in (means, wide, wordy, TABLE.head(0), pd.DataFrame())
    ]
    assert all(body.count(r"\begin{table") == 1 for body in bodies)
    assert "first 46 rows" in bodies[0] and all("more columns" in body for body in bodies[1:3])
    typeset(paper(tmp_path, *bodies))


def test_scores_stand_side_by_side_with_their_rated_share_and_no_needless_setting():
    rows = pd.DataFrame(
        {"method": name, "l2": len(name), "judgments": kind, "metric": "P", "cutoff": 10}
        | {"mean": mean, "judged": share}
        for name, kind, mean, share in [
            ("SR", "ratings", 0.5, 0.9),
            ("random", "ratings", None, 0.04),
            ("SR", "held-out", 0.00126, 1),
            ("random", "held-out", 0.0001, 1),
        ]
    )
    assert layout.one_float(rows).cells.to_dict("list") == {
        "method": ["SR", "random"],
        "ratings\njudged@10": ["90%", "4%"],
        "ratings\nP@10": ["0.500", ""],
        "held-out\nP@10": ["0.0013", "0.0001"],
    }


def test_a_caption_names_a_stand_in_only_where_there_is_one_signal():
    def said(*signals):
        return caption("clips", pd.DataFrame({"content": signals}))

    assert said("text", "auto").endswith("Content: text (TF-IDF), standing in for cuboids.")
    assert said("text", "auto", "picture").endswith("Content: picture, text.")
    assert said("auto") == "Data: clips."
