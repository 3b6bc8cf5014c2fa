import sys
import warnings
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


def test_earlier_results_are_kept_and_never_pass_for_new_ones():
    for name in ("old", "new", "newest"):
        (lab := vl.Lab("mine", "data/c", "run")).table(name, TABLE)
    assert list(Record.load(lab.folder).results) == ["newest"]
    assert not (lab.folder / "old.csv").exists()
    assert all((lab.folder / file).exists() for file in ("previous/old.csv", "previous-2/new.csv"))


def test_no_result_replaces_another_or_a_users_file():
    lab = vl.Lab("mine", "data/c", "run")
    (lab.folder / "notes.csv").write_text("mine")
    lab.table("notes", TABLE)
    for mean in (1, 2):
        lab.table("t", TABLE.assign(mean=mean))
    lab.figure("t", plots.dots(TABLE.assign(mean=3)))
    means = {
        name: pd.read_csv(lab.folder / f"{name}.csv")["mean"][0] for name in ("t", "t-2", "t-3")
    }
    assert (
        means == {"t": 1, "t-2": 2, "t-3": 3} and (lab.folder / "notes.csv").read_text() == "mine"
    )


def test_other_data_of_the_same_name_gets_other_folders(tmp_path):
    collection_of({"b": "y"}).save(tmp_path / "data" / "other")
    for out in ("", "run"):
        assert (
            len({vl.Lab("mine", f"data/{data}", out).folder for data in ("c", "other", "c")}) == 2
        )


def test_a_notebook_of_sentences_alone_replaces_them():
    for sentence in ("First.", "Second."):
        (lab := vl.Lab("mine", "data/c", "run")).say(sentence)
    assert Record.load(lab.folder).said == {"Second.": ""}


def test_a_caption_names_only_the_judgments_that_the_table_has():
    lab = vl.Lab("mine", "data/c", "run")
    lab.table("bare", TABLE)
    lab.table("judged", TABLE.assign(judgments="categories"), title="Who wins")
    assert {name: one.caption for name, one in Record.load(lab.folder).results.items()} == {
        "bare": "Data: test (real, 1 video).",
        "judged": "Who wins. Data: test (real, 1 video). Judgments: same category.",
    }


def test_a_notebook_says_where_its_results_go(capsys):
    vl.Lab("mine", "data/c")
    assert "go to results/runs/notebooks-test/mine." in capsys.readouterr().out


def test_a_users_own_figure_has_no_type_3_font(tmp_path):
    vl.Lab("mine", "data/c", "run")
    figure = Figure()
    figure.text(0, 0, "words")
    figure.savefig(tmp_path / "own.pdf")
    assert b"Type3" not in (tmp_path / "own.pdf").read_bytes()


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setattr(warnings, "showwarning", warnings.showwarning)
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
    assert Record.load(tmp_path / "run" / "mine").said == {"second": "t", "other": "u"}


def test_the_verdicts_are_on_the_newest_run_on_the_collection(tmp_path, capsys):
    collection_of({"b": "y"}).save(tmp_path / "data" / "other")
    for name, data in {"old": "c", "new": "c", "elsewhere": "other"}.items():
        vl.Lab("mine", f"data/{data}", f"results/runs/{name}").table(name, TABLE)
    assert set(vl.Lab("verdicts", "data/c").verdicts()["verdict"]) == {"not run"}
    assert "Reading the results in results/runs/new." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("given", "message"), [("video = 7", "use -r"), ("omegas = '[0, 1]'", "use -y")]
)
def test_what_papermill_misreads_is_refused(given, message):
    def settings(injected):
        cells = ["collection = ''\nvideo = ''\nomegas = [0.5]", f"# Parameters\n{injected}"]
        return session.settings(session.literals("\n".join(cells)) | {"In": cells})

    assert settings("out = 2024\nomegas = [1]") == {"video": "", "omegas": [1]}
    with pytest.raises(InputError, match=message):
        settings(given)


def test_a_figure_and_a_table_are_redrawn_with_chosen_methods(tmp_path):
    lab = vl.Lab("mine", "data/c", "run")
    lab.figure("f", plots.dots(TABLE.assign(mean=[4, 5, 6])))
    lab.table("t", TABLE.assign(baseline="CR", difference=1, p_holm=0.01), title="Against CR")
    choice = ("--to", "paper", "--method", "mine=Ours", "--method", "CR=Content")
    assert vidrec_lab("redraw", "run/mine/f.csv", "run/mine/t.csv", *choice).exit_code == 0
    drawn = pd.read_csv(tmp_path / "paper" / "f.csv")
    assert drawn[["method", "mean"]].to_numpy().tolist() == [["Ours", 6], ["Content", 4]]
    assert "Ours" in (tmp_path / "paper" / "t-figure.svg").read_text()
    printed = (tmp_path / "paper" / "t.tex").read_text()
    assert "below Content" in printed and "SR" not in printed
    refused = vidrec_lab("redraw", "run/mine/f.csv", "--to", "run/mine")
    assert refused.exit_code == 1 and "is another result" in refused.stderr


def test_a_redrawn_figure_has_the_chosen_parts_and_words_and_replaces_only_itself(tmp_path):
    rows = pd.concat(TABLE.assign(metric=m, cutoff=n) for m in ("AR", "AC", "MAP") for n in (5, 10))
    for run in ("a", "b"):
        vl.Lab("mine", "data/c", run).figure("zhou-fig10", plots.zhou(rows), title=run)
    seen, source = [], "a/figures/zhou-fig10.csv"
    for words in ("First try", "50% mine"):
        choices = {
            "metric": "MAP",
            "cutoff": 5,
            "xlabel": "n",
            "ylabel": "quality",
            "width": "page",
        }
        csv, *_, tex = vl.redraw(source, "paper", caption=words, edit=seen.append, **choices)
    (axes,) = seen[-1].axes
    assert (axes.get_title(), axes.get_xlabel(), axes.get_ylabel()) == ("MAP", "n", "quality")
    assert csv.name == "zhou-fig10-MAP-top5.csv" and len(pd.read_csv(csv)) == 3
    assert seen[-1].get_figwidth() == 7 and r"\caption{50\% mine}" in tex.read_text()
    vl.redraw(source, "paper", width="column", edit=seen.append)
    assert seen[-1].get_figwidth() == 3.33 and len(seen[-1].axes) == 3
    with pytest.raises(InputError, match="is another result"):
        vl.redraw("b/figures/zhou-fig10.csv", "paper")
    with pytest.raises(InputError, match="no metric is named 'F1'"):
        vl.redraw(source, "paper", metric="F1")


def test_a_wrong_setting_is_one_line_that_names_it_and_still_fails(shell, capsys):
    shell.run_cell("lab = vl.Lab('mine', 'data/c', 'run')")
    result = shell.run_cell("vl.Fusion(content=vl.Content(), social=vl.Social(), omega=7)")
    printed = capsys.readouterr().out
    assert not result.success and "omega" in printed
    assert "Traceback" not in printed and "pydantic" not in printed
