import os
import sys
from pathlib import Path

import pandas as pd
import pytest
from builders import collection_of, vidrec_lab
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.figure import Figure

import vidrec_lab as vl
from vidrec_lab.report import plots, session
from vidrec_lab.report.record import Record
from vidrec_lab.support.errors import InputError

TABLE = pd.DataFrame(
    {"method": ["CR", "SR", "mine"], "metric": "P", "cutoff": 10, "mean": [1, 2, 3.0]}
)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    collection_of({"a": "x"}).save(tmp_path / "data" / "c")
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def test_paths_start_in_one_place_and_expand_the_home_folder(tmp_path):
    for out, folder in {"run": "run", "../up": "up", "~/r": "home/r"}.items():
        vl.Lab("mine", "data/c", out).table("t", TABLE)
        assert (tmp_path / folder / "mine" / "t.csv").exists()
    assert not list(Path.cwd().iterdir())


def test_earlier_results_stay_until_there_are_new_ones_and_never_pass_for_them():
    vl.Lab("mine", "data/c", "run").table("old", TABLE)
    lab = vl.Lab("mine", "data/c", "run")
    lab.say("As notebook 03 does, before it meets a wrong omega.")
    assert list(Record.load(lab.folder).read_tables(lab.folder)) == ["old"]
    assert not Record.load(lab.folder).said
    lab.table("new", TABLE)
    assert len(Record.load(lab.folder).said) == 1
    assert list(Record.load(lab.folder).tables) == ["new"] and not (lab.folder / "old.csv").exists()
    assert (lab.folder / "previous" / "old.csv").exists()


def test_a_notebook_of_sentences_alone_replaces_them():
    for sentence in ("First.", "Second."):
        (lab := vl.Lab("mine", "data/c", "run")).say(sentence)
    assert Record.load(lab.folder).said == ["Second."]


def test_a_caption_names_only_the_judgments_that_the_table_has():
    lab = vl.Lab("mine", "data/c", "run")
    lab.table("bare", TABLE)
    lab.table("judged", TABLE.assign(judgments="categories"), title="Who wins")
    assert Record.load(lab.folder).captions == {
        "bare": "Data: test (real, 1 video).",
        "judged": "Who wins. Data: test (real, 1 video). Judgments: same category.",
    }


def test_a_figure_says_where_it_is_and_shares_its_name_with_a_table(capsys):
    lab = vl.Lab("mine", "data/c")
    lab.table("t", TABLE)
    lab.figure("t", plots.dots(TABLE), TABLE)
    assert "Saved as results/runs/notebooks-test/mine/t.pdf" in capsys.readouterr().out
    assert all(
        label in (lab.folder / "t.tex").read_text() for label in ("tab:mine-t", "fig:mine-t")
    )


def test_a_users_own_figure_has_no_type_3_font(tmp_path):
    vl.Lab("mine", "data/c", "run")
    figure = Figure()
    figure.text(0, 0, "words")
    figure.savefig(tmp_path / "own.pdf")
    assert b"Type3" not in (tmp_path / "own.pdf").read_bytes()


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "show_warnings_plainly", lambda: None)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield InteractiveShell.instance(user_ns={"vl": vl, "TABLE": TABLE}, ipython_dir=str(tmp_path))
    InteractiveShell.clear_instance()


def test_a_cell_that_is_run_again_replaces_its_sentence(tmp_path, shell):
    for cell, code in [
        ("0", "lab = vl.Lab('mine', 'data/c', 'run')"),
        ("1", "lab.table('t', TABLE); lab.say('first')"),
        ("2", "lab.table('u', TABLE); lab.say('other')"),
        ("1", "lab.table('t', TABLE); lab.say('second')"),
    ]:
        shell.run_cell(code, cell_id=cell).raise_error()
    assert Record.load(tmp_path / "run" / "mine").beside == {"second": "t", "other": "u"}


def test_the_newest_run_on_the_collection_is_found_or_the_place_is_named(tmp_path, capsys):
    assert vl.Lab("verdicts", "data/c").results().name == "notebooks-test"
    assert "Found no results for test (real, 1 video) in results/runs" in capsys.readouterr().out
    collection_of({"b": "y"}).save(tmp_path / "data" / "other")
    for age, (name, data) in enumerate({"elsewhere": "other", "new": "c", "old": "c"}.items()):
        lab = vl.Lab("mine", f"data/{data}", f"results/runs/{name}")
        lab.table("t", TABLE)
        os.utime(lab.folder / "record.json", (100 - age, 100 - age))
    assert vl.Lab("verdicts", "data/c").results().name == "new"


@pytest.mark.parametrize(
    ("given", "message"), [("video = 7", "use -r"), ("omegas = '[0, 1]'", "use -y")]
)
def test_what_papermill_misreads_is_refused(given, message):
    cells = ["", "out = ''\nvideo = ''\nomegas = [0.5]", "# Parameters\nout = 2024\nomegas = [1]\n"]
    session.check_injected(cells)
    with pytest.raises(InputError, match=message):
        session.check_injected([*cells[:2], cells[2] + given])


def test_a_figure_and_a_table_are_redrawn_with_chosen_methods(tmp_path):
    lab = vl.Lab("mine", "data/c", "run")
    lab.figure("f", plots.dots(TABLE.assign(mean=[4, 5, 6])), TABLE)
    lab.table("t", TABLE.assign(baseline="CR", difference=1, p_holm=0.01), title="Against CR")
    choice = ("--to", "paper", "--method", "mine=Ours", "--method", "CR=Content")
    assert vidrec_lab("redraw", "run/mine/f.csv", "run/mine/t.csv", *choice).exit_code == 0
    drawn = pd.read_csv(tmp_path / "paper" / "f.csv")
    assert drawn[["method", "mean"]].to_numpy().tolist() == [["Ours", 6], ["Content", 4]]
    assert "Ours" in (tmp_path / "paper" / "t-figure.svg").read_text()
    printed = (tmp_path / "paper" / "t.tex").read_text()
    assert "below Content" in printed and "Against Content" in printed and "SR" not in printed
    refused = vidrec_lab("redraw", "run/mine/f.csv", "--to", "run/mine")
    assert refused.exit_code == 1 and "own results" in refused.stderr


def test_a_wrong_setting_is_one_line_that_names_it_and_still_fails(shell, capsys):
    shell.run_cell("lab = vl.Lab('mine', 'data/c', 'run')")
    result = shell.run_cell("vl.Fusion(content=vl.Content(), social=vl.Social(), omega=7)")
    printed = capsys.readouterr().out
    assert not result.success and "omega" in printed
    assert "Traceback" not in printed and "pydantic" not in printed
