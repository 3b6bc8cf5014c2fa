import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pandas as pd
import papermill
import pytest
from builders import collection_of, vidrec_lab, write_clip
from PIL import Image

import vidrec_lab as vl
from vidrec_lab.collection import ratings
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation.complete import with_signals
from vidrec_lab.evaluation.pooling import assignments, needs, source_videos, study_lists
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.support.errors import DataWarning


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
    with pytest.warns(DataWarning, match="leaves out (SR|CR-DTW)"):
        assert list(vl.Study(videos).lists.methods) == ["AFFRF", "CR", "random", "CSF+"]
    with pytest.raises(vl.Unsupported, match="no commenters"):
        study_lists(videos, ["CR", "SR"])
    with pytest.raises(vl.Unsupported, match="no media or titles"):
        vl.Study(collection_of({"a": "x", "b": "x"}))


@pytest.mark.filterwarnings("ignore:the study leaves out")
def test_the_default_pool_passes_over_gaps_and_uses_picture_vectors():
    people = {"a": "xy", "b": "yz", "c": "zx", "silent": ""}
    videos = collection_of(people, title=["red car", "red bus", "tan car", "red car!"])
    videos = videos.with_vectors("picture", pd.DataFrame(np.eye(3) + 1, index=list("abc")))
    lists = study_lists(videos)
    listed = lists.table.groupby(lists.table["method"].eq("CSF+"))["video"].agg(set)
    assert listed.to_dict() == {False: set("abc"), True: {*"abc", "silent"}}
    assert {"CR picture", "CSF picture"} <= set(lists.methods)
    assert study_lists(videos, sources=["silent"]).queries == ["silent"]


@pytest.mark.filterwarnings("ignore:the study leaves out")
def test_extra_methods_see_every_video_as_in_notebook_05():
    people = {"a": "xy", "b": "yz", "c": "zx", "silent": ""}
    videos = collection_of(people, title=["red car", "red bus", "tan car", "red car!"])
    lists = study_lists(videos, extra=["TF-IDF", "CR"])
    alone = vl.run({name: vl.method(name) for name in ("CSF+", "TF-IDF")}, videos, lists.queries)
    pooled = lists.only(alone.methods).table.reset_index(drop=True)
    pd.testing.assert_frame_equal(pooled, alone.table)
    assert list(lists.settings.index) == list(lists.methods)
    assert not lists.table.duplicated(["method", "query", "rank"]).any()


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
    lists = vl.run({name: vl.method(name) for name in ("CR", "CSF", "SR")}, tiny, ["query"])
    judged = vl.Judgments.stored(vl.Collection.open(tiny.folder), "ratings")
    assert list(vl.evaluate(lists, judged, [5], ["MAP"])["value"]) == [1, 0.5, 0]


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


def test_a_new_pool_keeps_the_scale_of_the_answers_so_far(study, tiny, tmp_path):
    vl.Study(tiny, study.lists, "binary").rate("Ann", "query", "copy", 5)
    assert vl.Study(tiny, study_lists(tiny, ["random"])).scale == "binary"
    vidrec_lab("study", "export", tiny.folder, "--to", tmp_path / "page", "--method", "SR")
    assert vl.Study(tiny).scale == "binary"


def test_the_page_is_the_same_whichever_method_listed_what(study, tiny, tmp_path):
    table = study.lists.table[::-1].assign(method="secret", score=0.123)
    other = vl.Study(tiny, replace(study.lists, table=table, methods={"secret": ""}))

    def contents(page):
        return {p.name: p.read_bytes() for p in page.parent.rglob("*") if p.is_file()}

    page = study.export(tmp_path / "one")
    assert contents(page) == contents(other.export(tmp_path / "two"))
    assert len(contents(page)) == 12
    assert not re.search(rf"https?://|{re.escape(str(tmp_path.parent))}", page.read_text("utf-8"))


def test_the_export_verb_overwrites_nothing(tiny, tmp_path):
    words = ["study", "export", tiny.folder, "--to", tmp_path / "page", "--method", "SR"]
    assert "gets 2 pairs: about a minute" in vidrec_lab(*words, "--top", 2, "--dry-run").output
    assert not (tmp_path / "page").exists()
    assert not (tiny.folder / ratings.FILE).exists()
    assert "The pool has 2 pairs" in vidrec_lab(*words, "--top", 2).output
    before = (tmp_path / "page" / "index.html").read_bytes()
    assert "already exists" in vidrec_lab(*words).output
    assert (tmp_path / "page" / "index.html").read_bytes() == before


def test_files_import_in_any_order_and_more_than_once(study, tmp_path):
    early = saved_file(tmp_path / "early.json", {"old": 1, "copy": 2})
    late = saved_file(tmp_path / "late.json", {"old": 5}, rater="ann", time=2)
    late.write_text(late.read_text(), encoding="utf-8-sig")
    assert [study.import_answers(path) for path in (late, early, late)] == [1, 1, 0]
    assert list(study.answers()["grade"]) == [2, 5]
    assert len(study.progress()) == 1
    with pytest.warns(DataWarning, match="1 of the grades of 'ann' gave way to later ones"):
        assert study.import_answers(saved_file(tmp_path / "last.json", {"old": 3}, time=3)) == 0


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


@pytest.mark.slow
def test_the_default_pool_holds_every_list_that_the_notebooks_compare(small_demo):
    study = vl.Study(small_demo)
    methods = {name: vl.method(name) for name in ("AFFRF", "CR", "CR-DTW", "CR-ERP", "SR")}
    for name in ("CSF", "CSF-SAR"):
        methods |= {f"{name} {n}": vl.method(name, omega=n / 10) for n in range(11)}
    methods |= {f"k {k}": vl.method("CSF-SAR", k=k) for k in (20, 40, 60, 80)}
    complete = with_signals(small_demo, "cuboid", commenters=True)
    lists = vl.run(methods | {"random": vl.Random()}, complete, study.lists.queries, top=20)
    assert len(lists.table.merge(study.pool)) == len(lists.table)
    assert study.claims()["pairs_left"].gt(0).all()


def test_claims_become_ready_as_their_lists_are_rated(tmp_path):
    rng, ids = np.random.default_rng(0), [f"v{n:02}" for n in range(60)]
    titles = [" ".join(rng.choice(["red", "fox", "sea", "sky", "car", "jam"], 3)) for _ in ids]
    people = {video: rng.choice(30, 6, replace=False) for video in ids}
    videos = collection_of(people, title=titles).save(tmp_path / "c")
    lists = study_lists(videos, ["CR", "SR", "CSF", "random"])
    study, head = vl.Study(videos, lists), lists.table.query("rank <= 10")

    def rate(rows):
        given = [ratings.Answer(row.query, row.video, 3, "Ann") for row in rows.itertuples()]
        ratings.add(videos.folder, given)
        return study.claims().set_index("claim")

    claims, fused = rate(head[:0]), head.query("method != 'random'")
    assert set(claims.index) == set(needs(videos))
    assert not claims["ready"].any()
    assert claims.loc["P1-20", "pairs_left"] == len(fused.drop_duplicates(["query", "video"]))
    assert claims.loc["P1-5", "state"] == "the pool lacks 2 of its 3 method(s)"
    assert not rate(head.query("rank <= 5"))["ready"].any()
    claims = rate(fused[fused["query"] != lists.queries[0]])
    assert claims.loc["P1-20", "state"].startswith("not yet: 9 source(s) fully rated")
    claims = rate(fused)
    assert list(claims.query("ready").index) == ["P1-20"]
    assert claims.loc["P1-20", "state"] == "ready: 10 source(s) fully rated, 0 pair(s) left"
    judged = vl.Judgments.stored(videos, "ratings")
    scores = vl.evaluate(lists.only(["CR", "SR", "CSF"]), judged, [10], ["MAP"])
    assert scores["value"].notna().all()
    shallow = vl.Study(videos, study_lists(videos, ["CR", "SR", "CSF"], top=5)).claims()
    assert shallow.set_index("claim").loc["P1-20", "state"] == "it needs the top 10 of 10 sources"


def test_a_study_remembers_its_pool_scale_and_raters(tiny, tmp_path):
    words = ["--top", 2, "--method", "SR", "--scale", "binary", "--rater", "Ann", "--rater", "Bo"]
    vidrec_lab("study", "export", tiny.folder, "--to", tmp_path / "page", *words, "--overlap", 0.5)
    study = vl.Study(vl.Collection.open(tiny.folder))
    assert (study.scale, study.raters, study.lists.top) == ("binary", ("Ann", "Bo"), 2)
    grades = dict.fromkeys(study.pool["video"], 5)
    study.import_answers(saved_file(tmp_path / "a.json", grades, "ann", scale="binary"))
    assert vl.Study(tiny).progress().to_numpy().tolist() == [["ann", 2, 0, 1], ["Bo", 0, 1, 0]]
    assert "'ann': 2 rated, 0 left" in vidrec_lab("study", "status", tiny.folder).output


@pytest.mark.parametrize("overlap", [0, 0.1, 0.25, 1])
@pytest.mark.parametrize("raters", [["A"], ["A", "B"], ["A", "B", "C"]])
def test_a_split_is_even_in_every_source_and_depth(overlap, raters):
    rng = np.random.default_rng(0)
    rows = [
        (method, query, rank, str(video))
        for method in "mn"
        for query in "pqr"
        for rank, video in enumerate(rng.permutation(40)[:20], start=1)
    ]
    table = pd.DataFrame(rows, columns=["method", "query", "rank", "video"])
    dealt = assignments(vl.Run(table, {}, list("pqr"), 20), raters, overlap)
    assert len(dealt) == len(table.drop_duplicates(["query", "video"]))
    assert dealt["rater"].eq("").sum() == pytest.approx(overlap * len(dealt), abs=1)
    counts = pd.crosstab([dealt["depth"], dealt["query"]], dealt["rater"])
    assert np.ptp(counts.reindex(columns=raters, fill_value=0).to_numpy(), axis=1).max() <= 1
    for depth in (5, 10, 20):
        wanted, early = table[table["rank"] <= depth], dealt[dealt["depth"] <= depth]
        assert set(wanted["query"] + wanted["video"]) == set(early["query"] + early["video"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"raters": ["Ann", " ann"]}, "two raters are called 'Ann'"),
        ({"raters": 3}, "a list of names"),
        ({"overlap": 0.5}, "needs the raters"),
        ({"raters": ["Ann", "Bo"], "overlap": 20}, "a share from 0 to 1"),
    ],
)
def test_a_wrong_split_is_refused(study, tiny, settings, message):
    with pytest.raises(vl.InputError, match=message):
        vl.Study(tiny, study.lists, **settings)


def test_the_plan_counts_watching_reading_and_deciding(study):
    # Five clips of six seconds, the source among them; one title; five decisions.
    seconds = 5 * 6 + 4 + 5 * 5
    assert study.plan().iloc[-1].tolist() == pytest.approx([20, 5, 5, seconds / 3600], rel=0.01)


def test_ids_may_be_numbers_and_a_method_may_be_the_users_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("for_study.py").write_text("from vidrec_lab import Random as Mine")
    videos = collection_of({"1": "", "2": ""}, title=["red", "blue"]).save("numbered")
    study = vl.Study(videos, study_lists(videos, ["for_study:Mine"], sources=[1]))
    study.rate("Ann", 1, 2, 4)
    assert study.answers().to_numpy().tolist() == [["1", "2", 4, "Ann"]]


def test_an_old_file_does_not_bring_a_withdrawn_rater_back(study, tmp_path):
    old = saved_file(tmp_path / "old.json", {"old": 1, "copy": 2}, browsers=["token"])
    study.import_answers(old, rater="Ann B")
    study.withdraw("ann b")
    with pytest.warns(DataWarning, match="left out 2 answer"):
        assert study.import_answers(old) == 0
    assert study.import_answers(old, rater="Ann C") == 2


def test_a_page_does_not_overwrite_a_namesake_in_the_form(study, tmp_path):
    study.rate("Ann", "query", "old", 5)
    file = saved_file(tmp_path / "a.json", {"old": 1, "copy": 2}, time=2**50, browsers=["token"])
    words = ["study", "import", study.videos.folder, file]
    assert "another browser" in vidrec_lab(*words).output
    assert list(study.answers()["grade"]) == [5]
    said = vidrec_lab(*words, "--rater", "ann").output
    assert "New answers: 1." in said
    assert "1 of the grades of 'Ann' gave way" in said


@pytest.fixture
def holiday(tmp_path):
    """A clip and a picture that carry their owner's name, with an imported rating by Ann."""
    (source := tmp_path / "in").mkdir()
    with av.open(write_clip(tmp_path / "plain.mp4")) as plain, av.open(source / "a.mp4", "w") as to:
        to.metadata["artist"] = "Annabel"
        stream = to.add_stream_from_template(plain.streams.video[0])
        for packet in filter(lambda packet: packet.size, plain.demux()):
            packet.stream = stream
            to.mux(packet)
    Image.new("RGB", (30, 40), "red").save(source / "b.jpg", comment="Annabel")
    (source / "videos.csv").write_text("video_id,title\na,Sea\nb,Sand\n")
    (source / "ratings.csv").write_text("query,video,rating,rater\na,b,2,Ann\n")
    assert all(b"Annabel" in (source / name).read_bytes() for name in ("a.mp4", "b.jpg"))
    videos = import_folder(source, tmp_path / "holiday")
    return vl.Study(videos, study_lists(videos, ["random"], ["a"]))


def test_an_export_shows_pictures_leaks_no_tags_and_hides_from_git(holiday, tmp_path):
    folder = holiday.export(tmp_path / "repository" / "page").parent
    files = sorted((folder / "media").iterdir())
    assert [file.name for file in files] == ["0.jpg", "0.mp4", "1.jpg"]
    assert not any(b"Annabel" in file.read_bytes() for file in files)
    assert Image.open(files[2]).getpixel((5, 5)) == pytest.approx((255, 0, 0), abs=4)
    subprocess.run(["git", "init", "-q"], cwd=folder.parent, check=True)
    assert not subprocess.check_output(["git", "status", "--porcelain"], cwd=folder.parent)


def test_the_form_resumes_from_a_raters_imported_ratings(holiday):
    assert holiday._grades("ann") == [["a", "b", 2]]
    holiday.rate("ann", "a", "b", 4)
    assert holiday.progress().to_numpy().tolist() == [["ann", 1, 0, 1]]


@pytest.mark.parametrize("name", ["a.mp4", "b.jpg"])
def test_a_replaced_file_is_not_exported_with_the_old_lists(holiday, tmp_path, name):
    holiday.export(tmp_path / "before")
    write_clip(tmp_path / "in" / name, seed=9)
    with pytest.raises(vl.InputError, match=f"{name} was changed after the import"):
        holiday.export(tmp_path / "after")
    assert not (tmp_path / "after").exists()


def test_answers_do_not_pass_to_a_video_that_was_replaced_after_the_export(holiday, tmp_path):
    holiday.export(tmp_path / "page")
    write_clip(tmp_path / "in" / "a.mp4", seed=9)
    videos = import_folder(tmp_path / "in", tmp_path / "holiday", overwrite=True)
    answer = {"query": "a", "video": "b", "grade": 5, "time": 1}
    file = saved_file(tmp_path / "a.json", {}, collection="holiday", answers=[answer])
    assert (
        "'a', which has had another file"
        in vidrec_lab("study", "import", videos.folder, file).output
    )


@pytest.mark.parametrize("says_what_was_seen", [True, False])
def test_answers_from_an_earlier_export_stay_tied_to_its_clip(
    holiday, tmp_path, says_what_was_seen
):
    def answered(study, name):
        seen = {card["id"]: card["seen"] for card in study._questions()["cards"]}
        answer = {"query": "a", "video": "b", "grade": 5, "time": 1, "seen": [seen["a"], seen["b"]]}
        study.export(tmp_path / name)
        return answer

    first = answered(holiday, "first")
    write_clip(tmp_path / "in" / "a.mp4", seed=9)
    videos = import_folder(tmp_path / "in", tmp_path / "holiday", overwrite=True)
    study = vl.Study(videos, holiday.lists)
    second = answered(study, "second")
    if not says_what_was_seen:
        del first["seen"]
    old, new = (
        saved_file(tmp_path / f"{at}.json", {}, collection="holiday", answers=[answer])
        for at, answer in enumerate([first, second])
    )
    with pytest.raises(vl.InputError, match="'a', which has had another file"):
        study.import_answers(old)
    with pytest.raises(vl.InputError, match="'a' was replaced"):
        holiday.rate("Bo", "a", "b", 3)  # a form that was open all the while
    assert study.import_answers(new) == 1


@pytest.mark.parametrize("kept", [True, False])
def test_mending_a_damaged_collection_gives_no_rating_to_another_video(holiday, tmp_path, kept):
    folder = holiday.videos.folder
    if kept:
        holiday.rate("Bo", "a", "b", 4)
    else:  # as earlier releases stored an answer
        ratings.add(folder, [ratings.Answer("a", "b", 4, "Bo")])
    original = (tmp_path / "in" / "a.mp4").read_bytes()
    write_clip(tmp_path / "in" / "a.mp4", seed=9)
    next(folder.glob("tables-*/videos.parquet")).write_bytes(b"damaged")
    with pytest.raises(vl.InputError, match="another file" if kept else "has no record"):
        import_folder(tmp_path / "in", folder, overwrite=True)
    if kept:
        (tmp_path / "in" / "a.mp4").write_bytes(original)
        assert len(import_folder(tmp_path / "in", folder, overwrite=True)) == 2


@pytest.mark.parametrize(
    ("second", "at_once"),
    [
        ({"rater": "Bo", "browsers": ["2"]}, True),
        ({"rater": "Bo", "browsers": ["2"]}, False),
        ({"rater": "Bo"}, True),
        ({"rater": "Bo"}, False),
        ({"rater": "Ann", "browsers": ["2"]}, True),
    ],
)
def test_two_peoples_files_never_come_under_one_name(study, tmp_path, second, at_once):
    ann = saved_file(tmp_path / "ann.json", {"old": 5}, browsers=["1"])
    other = saved_file(tmp_path / "other.json", {"old": 1}, time=2, **second)
    if not at_once:
        study.import_answers(ann, rater="R1")
    with pytest.raises(vl.InputError, match="may be someone else's"):
        study.import_answers([ann, other] if at_once else other, rater="R1")
    assert list(study.answers()["grade"]) == ([] if at_once else [5])


def test_one_persons_files_may_come_under_a_new_name(study, tmp_path):
    files = [saved_file(tmp_path / f"{video}.json", {video: 4}) for video in ("old", "copy")]
    assert [study.import_answers(files, rater="R1") for _ in range(2)] == [2, 0]


def run_notebook(name, videos, out):
    source = Path(__file__).resolve().parents[2] / "notebooks" / f"{name}.ipynb"
    parameters = {"collection": str(videos.folder), "out": str(out)}
    return papermill.execute_notebook(source, None, parameters, progress_bar=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "says"), [("12_explore", "commenters give"), ("13_rate", "No pair is rated yet")]
)
def test_a_headless_notebook_invents_no_rating(tiny, tmp_path, name, says):
    before = sorted(tiny.folder.rglob("*"))
    notebook = run_notebook(name, tiny, tmp_path)
    assert says in str([cell.get("outputs") for cell in notebook.cells])
    assert sorted(tiny.folder.rglob("*")) == before
    shown = [notebook.metadata["widgets"], *(cell.get("outputs") for cell in notebook.cells)]
    assert not any(str(folder) in str(shown) for folder in (tmp_path.parent, Path.cwd()))


@pytest.mark.slow
def test_the_notebook_reports_real_answers_without_the_raters_names(study, tiny, tmp_path):
    study = vl.Study(tiny, study.lists, raters=["Annabel", "Borislav"], overlap=1)
    for rater in study.raters:
        for video in study.pool["video"]:
            study.rate(rater, "query", video, 5 if video == "copy" else 2)
    executed = str(run_notebook("13_rate", tiny, tmp_path))
    assert "Finished: 2." in executed
    assert "Annabel" not in executed
    assert "Annabel" not in str(study.form("Annabel").get_state())
    assert pd.read_csv(tmp_path / "rate" / "agreement.csv")["alpha"][0] == 1
    compared = pd.read_csv(tmp_path / "rate" / "comparison.csv")
    assert compared.query("method == 'CR' and metric == 'MAP'")["mean"].eq(1).all()
    assert not any("Annabel" in path.read_text("utf-8") for path in (tmp_path / "rate").iterdir())
