"""Input that could be read wrongly without a word: it is read rightly, or the cause is named."""

import json

import pandas as pd
import pytest
from builders import vidrec_lab, write_clip

from vidrec_lab import Collection, InputError
from vidrec_lab.collection import ratings, store
from vidrec_lab.sources import tables
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.sources.microlens import import_microlens
from vidrec_lab.sources.sfu import import_sfu
from vidrec_lab.sources.share import share
from vidrec_lab.support.errors import DataWarning

COMMENTS = {"comments.csv": "video_id,user_id\na,u\n"}


def test_a_stray_quote_in_an_ignored_column_loses_no_comment(load):
    with pytest.raises(InputError, match="row 2: a quote is left open"):
        load({"comments.csv": 'video_id,user_id,text\na,u,"wow\nb,v,fine\nc,w,so "good"\n'})


def test_a_column_under_another_name_is_named(load):
    with pytest.warns(DataWarning, match=r"ignored the column\(s\) date; it has no time; --map"):
        load({"comments.csv": "video_id,user_id,date\na,u,2024-01-01\n"})


@pytest.mark.parametrize(
    ("text", "vector"),
    [
        ('video_id,x,y\na,0.5,"1,200.5"\n', [0.5, 1200.5]),
        ("video_id;x;y\na;0,5;-1,200\nb;1;0,125\n", [0.5, -1.2]),
        ("video_id,x\na,1.200\n", [1.2]),
        ("index,video_id,x\n7,a,1\n", [1]),
        ("level_0,Unnamed: 0,index,video_id,x\n5,6,7,a,1\n", [1]),
        ("...1,x,video_id\n7,1,a\n", [1]),
        (",video_id,vector,,,\n7,a,1,2,3,\n", [1, 2, 3]),
    ],
)
def test_vectors(load, text, vector):
    assert list(load({"features.csv": text}).features.loc["a"]) == vector


def test_a_vector_that_reads_two_ways_is_refused(load):
    with pytest.raises(InputError, match="decimal or a thousands mark"):
        load({"features.csv": 'video_id,x\na,"1,200"\nb,15\n'})


def test_a_category_has_one_spelling_and_a_missing_one_joins_nothing(load):
    head = "video_id,category\n"
    load({"videos.csv": head + "b,Pet care\nc,NA\nd,NA\n", "x/videos.csv": head + "e,PET  CARE\n"})
    videos = load({"videos.csv": head + "a,pet care\n"}, update=True).videos
    assert list(videos["category"]) == ["Pet care", "Pet care", "", "", "Pet care"]


def test_tables_with_blank_comment_ids_match_by_video_author_and_time(load):
    head = "video_id,user_id,time,comment_id\n"
    first, second = "a,u,2024,\nb,u,2024,x\n", "a,u,2024,y\nb,u,2024,\nb,u,2023,\n"
    videos = load({"comments.csv": head + first, "x/comments.csv": head + second})
    assert list(videos.comments["time"].dt.year) == [2024, 2024, 2023]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        ([""], ["2024-02-03T10:00"], ["2024-02-03T10:00"]),
        (["2024-02-03"], ["2024-02-03T10:00"], ["2024-02-03T10:00"]),
        (["2024"], ["2024-02"], ["2024-02"]),
        (["2024-02-04"], ["2024-02-03T10:00"], ["2024-02-03T10:00", "2024-02-04"]),
        (["", "2024-02-03"], ["2024-02-03", "2024-05"], ["2024-02-03", "2024-05"]),
        ([""], ["2023", "2024"], ["2023", "2024"]),
    ],
)
def test_a_comment_dated_two_ways_counts_once(load, first, second, kept, order, together):
    tables = [
        "video_id,user_id,time\n" + "".join(f"a,u,{time}\n" for time in times)
        for times in (first, second)[::order]
    ]
    if together:
        videos = load({"comments.csv": tables[0], "x/comments.csv": tables[1]})
    else:
        load({"comments.csv": tables[0]})
        videos = load({"comments.csv": tables[1]}, update=True)
    comments = videos.comments.sort_values("time")
    assert list(comments["time"]) == list(map(pd.Timestamp, kept))
    precisions = {4: "year", 7: "month", 10: "day", 16: "exact"}
    assert list(comments["time_precision"]) == [precisions[len(time)] for time in kept]


def test_a_table_without_times_loses_none_of_anothers(load):
    videos = load(COMMENTS | {"x/comments.csv": "video_id,user_id,time,comment_id\na,u,2024,x\n"})
    assert list(videos.comments["time"].dt.year) == [2024]


def test_a_printed_list_keeps_real_ids_and_runs_no_formula(load):
    plain, formulas = ["-aB3dEfGh1k", "007", "@cat", "a(1)"], ["=1+1", "@SUM(1)", "-1+cmd|x!A0"]
    rows = "".join(f"{video},u\n" for video in ["q", *plain, *formulas])
    folder = load({"comments.csv": "video_id,user_id\n" + rows}).folder
    printed = vidrec_lab("recommend", folder, "--method", "SR", "--video", "q", "--csv")
    videos = {line.split(",")[2] for line in printed.stdout.splitlines()[1:]}
    assert videos == {*plain, *(f"'{formula}" for formula in formulas)}
    assert "could run" in printed.stderr


def test_info_counts_a_studys_answers(load):
    folder = load({"comments.csv": "video_id,user_id\na,u\nb,u\n"}).folder
    ratings.add(folder, [ratings.Answer("a", "b", grade, "ann") for grade in (2, 4)])
    assert json.loads(vidrec_lab("info", folder, "--json").stdout)["study_answers"] == 1


@pytest.mark.parametrize(
    ("video", "comment", "message"),
    [
        ("007,", "7,u", "'007' and '7' count as two videos"),
        ("-a,", "'-a,u", "and '-a' count as two videos"),
        ("a,50.0", "a,50", "'50.0' and '50' count as two users"),
        ("1302,", '"1,302",u', "'1,302' and '1302' count as two videos"),
        ("a,Zo\u00eb", "a,Zoe\u0308", "count as two users"),
    ],
)
def test_an_id_that_one_table_changed_is_named(load, video, comment, message):
    files = {
        "videos.csv": f"video_id,owner\n{video}",
        "comments.csv": f"video_id,user_id\n{comment}",
    }
    with pytest.warns(DataWarning, match=message):
        load(files)


@pytest.mark.parametrize("user", ["1e+05", "1E+11", "1.2345678901234568e+17"])
def test_an_id_saved_as_a_float_is_refused(load, user):
    with pytest.raises(InputError, match="row 2: user_id"):
        load({"comments.csv": f"video_id,user_id\na,{user}\n"})


def test_a_space_before_the_extension_does_not_part_a_file_from_its_row(tmp_path):
    write_clip(tmp_path / "in" / "cat .mp4")
    (tmp_path / "in" / "videos.csv").write_text("video_id\ncat \n")
    videos = import_folder(tmp_path / "in", tmp_path / "c")
    assert list(videos.ids) == list(videos.playable.index) == ["cat"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("likes_and_views.txt", "1;5;50\n", r"row 1: has too few cells between '\\t'"),
        ("likes_and_views.txt", "", "has no rows"),
        ("titles.csv", "item,title\n1.0,One\n", "row 2: item '1.0' is not a MicroLens id"),
    ],
)
def test_a_microlens_file_that_would_match_nothing_is_refused(load, name, text, message):
    with pytest.raises(InputError, match=message):
        load(
            {"MicroLens-50k_pairs.tsv": "1\t1 2\n", f"MicroLens-50k_{name}": text}, import_microlens
        )


def test_an_sfu_file_has_the_limits_of_a_table(load, monkeypatch):
    monkeypatch.setattr(tables, "MAX_LINES", 1)
    with pytest.raises(InputError, match="the limit"):
        load({"0.txt": "a\nb\n"}, import_sfu)


@pytest.mark.parametrize("wrong", ["", "zz", "ab" * 32])
def test_an_update_with_a_wrong_key_doubles_no_user(load, tmp_path, wrong):
    key = load(COMMENTS).folder / store.KEY_FILE
    right = key.read_text()
    key.write_text(wrong)
    with pytest.raises(InputError, match="restore it from your backup"):
        load(COMMENTS, update=True)
    key.write_text(right + "\r\n")
    videos = load(COMMENTS, update=True)
    assert (len(videos.users), len(videos.comments)) == (1, 1)
    assert "key_check" not in (share(videos, tmp_path / "s").folder / store.MANIFEST).read_text()
    key.unlink()
    load(COMMENTS, overwrite=True)
    assert len(load(COMMENTS, update=True).users) == 1


def test_a_manifest_edited_by_hand(load):
    manifest = load(COMMENTS).folder / store.MANIFEST
    about = json.loads(manifest.read_text()) | {"note": "mine"}
    manifest.write_text(json.dumps(about))
    assert len(Collection.open(manifest.parent)) == 1
    del about["name"]
    manifest.write_text(json.dumps(about))
    assert "is not a collection's manifest" in vidrec_lab("info", manifest.parent).stderr


ID = "-aB3dEfGh1k"
SAID = json.dumps({"cid": "c1", "channel": "u", "time": "2 months ago", "time_parsed": 1.7e9})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [f"{ID}_comments", f"comments-{ID}", f"T [{ID}]", f"{ID} (1)"])
def test_a_downloaders_file_finds_its_video_under_other_names(load, name):
    videos = load({f"{name}.json": SAID, f"{ID}.json": SAID})
    assert (list(videos.ids), len(videos.comments)) == ([ID], 1)


def test_a_downloaders_file_that_names_no_video_is_named(load):
    with pytest.warns(DataWarning, match="count for a new video 'comments'"):
        load({"comments.json": SAID})


def test_an_estimated_time_matches_a_true_one_in_the_month_before(load):
    table = {"comments.csv": f"video_id,user_id,time\n{ID},u,2023-10-29T10:00\n"}
    videos = load(table | {f"{ID}.json": SAID, f"x/{ID}.json": SAID})
    assert list(videos.comments["time"]) == [pd.Timestamp("2023-10-29T10:00")]


def test_many_tables_are_joined_in_order_with_each_comment_once(load):
    tables = {f"{n}/comments.csv": f"video_id,user_id\na,{n}\na,{n + 1}\n" for n in range(7)}
    assert list(load(tables).comments["user"]) == list(range(8))


def test_an_update_does_not_part_a_file_from_its_comments(load, tmp_path):
    write_clip(tmp_path / "in" / f"T [{ID}].mp4")
    import_folder(tmp_path / "in", tmp_path / "c")
    (tmp_path / "in" / f"{ID}.json").write_text(SAID)
    with pytest.warns(DataWarning, match="count as two videos.*all the files together"):
        import_folder(tmp_path / "in", tmp_path / "c", update=True)
    videos = import_folder(tmp_path / "in", tmp_path / "c", overwrite=True)
    assert list(videos.ids) == list(videos.playable.index) == [ID]


def test_two_releases_of_microlens_are_not_mixed(load):
    files = {
        "MicroLens-50k_pairs.tsv": "1\t1\n",
        "MicroLens-50k_titles.csv": "item,title\n1,Right\n",
        "MicroLens-100k_pairs.csv": "user,item,timestamp\n1,2,1600000000000\n",
        "MicroLens-100k_titles.csv": "item,title\n1,Wrong\n",
    }
    with pytest.warns(DataWarning, match="not imported: MicroLens-100k_pairs.csv"):
        assert list(load(files, import_microlens).videos["title"]) == ["Right"]
