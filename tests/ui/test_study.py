import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import papermill
import pytest
from builders import collection_of, vidrec_lab

import vidrec_lab as vl
from vidrec_lab import ratings
from vidrec_lab.collection.schema import conform
from vidrec_lab.errors import DataWarning
from vidrec_lab.evaluation.pooling import source_videos, study_lists
from vidrec_lab.experiments.omega import omega_sweep


def saved_file(path, grades, rater="Ann", time=1, **changes):
    answers = [{"query": "query", "video": v, "grade": g, "time": time} for v, g in grades.items()]
    saved = {
        "format": "vidrec-lab answers 1",
        "collection": "tiny",
        "scale": "five",
        "rater": rater,
    }
    path.write_text(json.dumps(saved | {"answers": answers} | changes))
    return path


def test_sources_are_the_marked_ones_or_each_category_in_turn(tiny):
    assert source_videos(tiny) == ["query"]
    videos = collection_of(
        dict.fromkeys("abcde", ""), category=list("xxxyy"), views=[7, 9, 8, 1, 2]
    )
    assert source_videos(videos, 4) == ["b", "e", "c", "d"]


def test_the_default_study_leaves_out_only_what_the_collection_cannot_support():
    videos = collection_of({"a": "", "b": ""}, title=["red car", "red bus"])
    with pytest.warns(DataWarning, match="leaves out (SR|CSF)"):
        assert list(vl.Study(videos).lists.methods) == ["AFFRF", "CR"]
    with pytest.raises(vl.Unsupported, match="no commenters"):
        study_lists(videos, ["CR", "SR"])
    with pytest.raises(vl.Unsupported, match="no media or titles"):
        vl.Study(collection_of({"a": "x", "b": "x"}))


def test_progress_coverage_and_agreement(study):
    assert list(study.pool["video"]) == ["copy", "flash", "friend", "old", "words"]
    assert study.progress().empty
    assert study.coverage()["share"].eq(0).all()
    for rater in ("Ann", "Bo"):
        study.rate(rater, "query", "copy", 5)
        study.rate(rater, "query", "old", 1)
    study.rate(" ANN", "query", "words", 2)
    assert study.progress().to_numpy().tolist() == [["Ann", 3, 2, 0.6], ["Bo", 2, 3, 0.4]]
    covered = study.coverage().query("cutoff == 20")[["method", "listed", "judged"]]
    assert covered.to_numpy().tolist() == [["CR", 4, 2], ["SR", 4, 2]]
    assert study.agreement()[["alpha", "pairs"]].to_numpy().tolist() == [[1, 2]]


def test_experiments_use_the_ratings(study, tiny):
    for video in study.pool["video"]:
        study.rate("Ann", "query", video, 5 if video == "copy" else 1)
    table = omega_sweep(vl.Collection.open(tiny.folder), [0.0, 0.7, 1.0], "auto", ["ratings"])
    means = table.query("fusion == 'weighted' and metric == 'MAP' and cutoff == 5")
    assert means.set_index("omega")["mean"].to_dict() == {0.0: 1, 0.7: 0.5, 1.0: 0}


def test_a_correction_replaces_an_imported_rating_of_the_same_rater(study, tiny):
    row = {"kind": "ratings", "query": "query", "video": "old", "grade": 2, "rater": "Ann"}
    again = vl.Study(replace(tiny, judged=conform("judged", pd.DataFrame([row]))), study.lists)
    again.rate("ann", "query", "old", 4)
    assert again.answers().to_numpy().tolist() == [["query", "old", 4, "Ann"]]


def test_a_withdrawn_rater_leaves_no_trace(study, tiny):
    study.rate("Ann", "query", "old", 4)
    study.rate("Trial run", "query", "old", 1)
    assert study.withdraw("trial run") == 1
    assert list(study.answers()["rater"]) == ["Ann"]
    assert b"Trial" not in (tiny.folder / ratings.FILE).read_bytes()
    with pytest.raises(vl.InputError, match="no answers from 'Cy'"):
        study.withdraw("Cy")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (("Ann", "query", "old", 3), r"grades of this study are \[1, 5\]"),
        ((" ", "query", "old", 5), "needs a name"),
        (("Ann", "old", "query", 5), "does not ask about"),
    ],
)
def test_a_wrong_answer_is_refused(study, tiny, answer, message):
    with pytest.raises(vl.InputError, match=message):
        vl.Study(tiny, study.lists, "binary").rate(*answer)
    assert study.answers().empty


def test_the_two_scales_are_never_mixed(study, tiny, tmp_path):
    binary = vl.Study(tiny, study.lists, "binary")
    five = saved_file(tmp_path / "five.json", {"old": 5})
    yes_or_no = saved_file(tmp_path / "binary.json", {"old": 1}, "Bo", scale="binary")
    with pytest.raises(vl.InputError, match="cannot be mixed"):
        study.import_answers(five, yes_or_no)
    assert study.import_answers(five) == 1
    for attempt in (
        binary.form,
        lambda: binary.export(tmp_path / "page"),
        lambda: binary.rate("Bo", "query", "copy", 1),
        lambda: binary.import_answers(yes_or_no),
    ):
        with pytest.raises(vl.InputError, match="'five' and 'binary' cannot be mixed"):
            attempt()
    assert study.answers().to_numpy().tolist() == [["query", "old", 5, "Ann"]]
    study.withdraw("Ann")
    assert binary.import_answers(yes_or_no) == 1
    row = {"kind": "ratings", "query": "query", "video": "old", "grade": 3}
    graded = replace(tiny, judged=conform("judged", pd.DataFrame([row])))
    with pytest.raises(vl.InputError, match="has ratings from 1 to 5"):
        vl.Study(graded, study.lists, "binary").form()


def test_the_page_is_the_same_whichever_method_listed_what(study, tiny, tmp_path):
    table = study.lists.table[::-1].assign(method="secret", score=0.123, rank=1)
    other = vl.Study(tiny, replace(study.lists, table=table, methods={"secret": ""}))

    def contents(page):
        return {p.name: p.read_bytes() for p in page.parent.rglob("*") if p.is_file()}

    page = study.export(tmp_path / "one")
    assert contents(page) == contents(other.export(tmp_path / "two"))
    assert len(contents(page)) == 11
    assert not re.search(rf"https?://|{re.escape(str(tmp_path.parent))}", page.read_text("utf-8"))


def test_the_export_verb_overwrites_nothing(tiny, tmp_path):
    words = ["study", "export", tiny.folder, "--to", tmp_path / "page", "--method", "SR"]
    assert "2 pairs from SR" in vidrec_lab(*words, "--top", 2).output
    before = (tmp_path / "page" / "index.html").read_bytes()
    assert "already exists" in vidrec_lab(*words).output
    assert (tmp_path / "page" / "index.html").read_bytes() == before


def test_files_import_in_any_order_and_more_than_once(study, tmp_path):
    early = saved_file(tmp_path / "early.json", {"old": 1, "copy": 2})
    late = saved_file(tmp_path / "late.json", {"old": 5}, rater="ann", time=2)
    late.write_text(late.read_text(), encoding="utf-8-sig")
    assert [study.import_answers(path) for path in (late, early, late)] == [1, 2, 0]
    assert list(study.answers()["grade"]) == [2, 5]
    assert len(study.progress()) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grades": {"old": 7}}, "answers.0.grade"),
        ({"grades": {"gone": 3}}, "unknown video id 'gone'"),
        ({"collection": "other"}, "it rates 'other', not 'tiny'"),
        ({"format": "vidrec-lab answers 2"}, "not a file that the rating page saved"),
        ({"rater": " "}, "needs a name"),
    ],
)
def test_one_bad_file_imports_nothing(tiny, tmp_path, changes, message):
    good = saved_file(tmp_path / "good.json", {"old": 4})
    bad = saved_file(tmp_path / "bad.json", **{"grades": {"copy": 3}} | changes)
    result = vidrec_lab("study", "import", tiny.folder, good, bad)
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert "bad.json" in result.output
    assert message in result.output
    assert ratings.answers(tiny.folder).empty


def test_answers_follow_a_renamed_collection_when_told_to(study, tmp_path):
    path = saved_file(tmp_path / "a.json", {"old": 4}, collection="before")
    assert study.import_answers(path, renamed=True) == 1


def run_notebook(name, videos, out):
    source = Path(__file__).resolve().parents[2] / "notebooks" / f"{name}.ipynb"
    parameters = {"collection": str(videos.folder), "out": str(out)}
    return papermill.execute_notebook(source, None, parameters, progress_bar=False)


@pytest.mark.parametrize(
    ("name", "says"), [("12_explore", "commenters give"), ("13_rate", "No pair is rated yet")]
)
def test_a_headless_notebook_invents_no_rating(tiny, tmp_path, name, says):
    before = sorted(tiny.folder.rglob("*"))
    notebook = run_notebook(name, tiny, tmp_path)
    assert says in str([cell.get("outputs") for cell in notebook.cells])
    assert sorted(tiny.folder.rglob("*")) == before


def test_the_notebook_reports_real_answers_without_the_raters_names(study, tiny, tmp_path):
    for rater in ("Annabel", "Borislav"):
        study.rate(rater, "query", "copy", 5)
        study.rate(rater, "query", "old", 2)
    run_notebook("13_rate", tiny, tmp_path)
    assert pd.read_csv(tmp_path / "rate" / "agreement.csv")["alpha"][0] == 1
    compared = pd.read_csv(tmp_path / "rate" / "comparison.csv")
    assert compared.query("method == 'CR' and metric == 'MAP'")["mean"].eq(1).all()
    assert not any("Annabel" in path.read_text("utf-8") for path in (tmp_path / "rate").iterdir())
