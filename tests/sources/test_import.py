import tempfile
from pathlib import Path

import pandas as pd
import pytest
from builders import fill, vidrec_lab, write_clip
from hypothesis import given, settings
from hypothesis import strategies as st

from vidrec_lab import Collection, InputError
from vidrec_lab.collection import ratings, store
from vidrec_lab.sources import matching
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.sources.microlens import import_microlens
from vidrec_lab.support.errors import DataWarning

TABLES = {
    "videos.csv": "video_id,title,tags,owner,published,duration,views\n"
    "007,Cats,a | b,SECRET-ann,2024-01-05,1:05,1200\nNA,Dogs,,,,,\n",
    "comments.csv": "video_id,user_id,time,time_precision,text\n"
    "007,SECRET-bo,2024-03-01,Month,SECRET\nnull,SECRET-bo,1709337600,,SECRET\n"
    "NA,007,,,\nNA,SECRET-ann,,,\n",
    "links.csv": "source,target\nlinked,007\nlinked,outside\n",
    "features.csv": "video_id;x;y\n007;0,5;1,250\nfeatured;-1;0,2\n",
    "ratings.csv": "query,video,rating,rater\n007,rated,2,SECRET-z\n007,NA,5,SECRET-a\n"
    "007,rated,4,SECRET-Z\n",
}


def imported(tmp_path, files, **options):
    return import_folder(
        fill(Path(tempfile.mkdtemp(dir=tmp_path)), files), tmp_path / "c", **options
    )


def pairs(videos):
    return list(zip(videos.ids[videos.comments["video"]], videos.comments["user"], strict=True))


def info_json(id_, *comments, **more):
    said = [
        {"id": cid, "author_id": user, "timestamp": time, "_time_text": ago, "text": "SECRET"}
        for cid, user, time, ago in comments
    ]
    return {"id": id_, "extractor": "youtube", "channel_id": "UCo", "comments": said, **more}


def api_comment(id_, user, **more):
    about = {"authorChannelId": {"value": user}, "publishedAt": "2020-01-02T03:04:05Z", **more}
    return {"kind": "youtube#comment", "id": id_, "snippet": about}


def test_the_five_tables(tmp_path):
    videos = imported(tmp_path, TABLES)
    assert list(videos.ids) == ["007", "NA", "featured", "linked", "null", "rated"]
    first = videos.videos.iloc[0]
    assert (first.tags, first.owner, first.duration, first.views) == ("a|b", 0, 65, 1200)
    assert pairs(videos) == [("007", 1), ("null", 1), ("NA", 2), ("NA", 0)]
    assert list(videos.comments["time_precision"].dropna()) == ["month", "exact"]
    assert videos.crawled == "2024-03-02"
    assert list(videos.links["position"]) == [1, 2]
    assert videos.features.to_numpy().tolist() == [[0.5, 1.25], [-1, 0.2]]
    rated = videos.judged[["video", "grade", "rater"]].to_numpy().tolist()
    assert rated == [["rated", 4, "rater #1"], ["NA", 5, "rater #2"]]


def test_no_name_is_stored_and_the_key_changes_no_fingerprint(tmp_path):
    files = TABLES | {"a.info.json": info_json("a", ("SECRET-id", "SECRET-cy", 1e9, "1 day ago"))}
    fill(tmp_path / "in", files)
    one, two = (import_folder(tmp_path / "in", tmp_path / name) for name in "12")
    assert one.fingerprint == two.fingerprint == Collection.open(tmp_path / "1").fingerprint
    assert not set(one.users["pseudonym"]) & set(two.users["pseudonym"])
    assert one.comments["mark"].iloc[-1] != two.comments["mark"].iloc[-1]
    for path in one.folder.rglob("*.parquet"):
        assert "SECRET" not in pd.read_parquet(path).to_csv()
    assert (one.folder / store.KEY_FILE).stat().st_mode & 0o077 == 0


def test_a_category_is_the_same_in_any_case(tmp_path):
    videos = imported(tmp_path, {"videos.csv": "video_id,category\na,Pets\nA,PETS\nb,\n"})
    assert list(videos.videos["category"]) == ["Pets", "Pets", ""]


def test_an_empty_or_deleted_author_links_nothing(tmp_path):
    rows = "".join(f"{v},{user}\n" for v in "ab" for user in ("", " ", "[deleted]", "Deleted User"))
    files = {
        "comments.csv": "video_id,user_id\n" + rows,
        "videos.csv": "video_id,owner\na,[deleted]",
    }
    with pytest.warns(DataWarning, match="8 comment"):
        videos = imported(tmp_path, files)
    assert (len(videos), videos.incidence.nnz) == (2, 0)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("comments.csv", "Title\nvideo_id,user_id\n\na,u\n#NAME?,u\n", "row 5: video_id '#NAME?'"),
        ("comments.csv", "video_id,user_id\na,1.23457E+17\n", "row 2: user_id"),
        ("comments.csv", "video_id,user_id\n,u\n", "row 2: video_id '' is empty"),
        ("comments.csv", "video_id,user_id,time\na,u,03/04/2024\n", "ambiguous"),
        ("comments.csv", "video_id,user_id,time,time_precision\na,u,2024,week\n", "not exact"),
        ("videos.csv", "video_id,title\na,x\na,x\na,y\n", "row 4"),
        ("videos.csv", "video_id,views\na,1\nTotal,1\n", "row of totals"),
        ("ratings.csv", "query,video,rating\na,b,0\n", "from 1 to 5"),
        ("features.csv", "video_id,x,y\na,1,\n", "row 2: y"),
        ("videos.csv", "video_id\n", "no videos"),
        ("ratings.csv", "user,item,rating\nu,a,5\n", "--map can rename"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(tmp_path, name, text, message):
    result = vidrec_lab(
        "import", "folder", fill(tmp_path / "in", {name: text}), "--to", tmp_path / "c"
    )
    assert result.exit_code == 1 and message in result.stderr and result.stderr.count("\n") == 1
    assert not (tmp_path / "c").exists()


def test_bad_files_are_named_and_the_rest_import(tmp_path):
    files = {"empty.mp4": "", "text.MOV": "words", "a.pdf": "x", "cut.json": '{"id', "odd.json": {}}
    source = fill(tmp_path / "in", files | {"list.info.json": {"_type": "playlist", "id": "PL"}})
    whole = write_clip(source / "deep" / "good.v1.mp4").read_bytes()
    (source / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    result = vidrec_lab("import", "folder", source, "--to", tmp_path / "c")
    assert result.exit_code == 0
    for named in (*files, "list.info.json", "cut.mp4: truncated", "empty.mp4: the file is empty"):
        assert named in result.stderr
    assert list(Collection.open(tmp_path / "c").playable.index) == ["good.v1"]


def test_nothing_is_overwritten_unasked(tmp_path):
    imported(tmp_path, TABLES)
    other = {"videos.csv": "video_id,published\nx,2024-05-05"}
    for options, message in [
        ({}, "--overwrite"),
        ({"overwrite": True, "crawled": "May"}, "not a date"),
        ({"overwrite": True, "crawled": "2024-05-04"}, "after --crawled"),
    ]:
        with pytest.raises(InputError, match=message):
            imported(tmp_path, other, **options)
    assert len(Collection.open(tmp_path / "c")) == 6
    assert imported(tmp_path, other, overwrite=True, crawled="2024-06-01").crawled == "2024-06-01"


def test_answers_outlive_an_overwrite_but_never_pass_to_other_videos(tmp_path):
    def again(title, **options):
        fill(tmp_path / "in", {"videos.csv": f"video_id,title\n1,{title}\n2,Dogs\n"})
        return import_folder(tmp_path / "in", tmp_path / "c", **options)

    ratings.add(again("Cats").folder, [ratings.Answer("1", "2", 4, "Ann")])
    with pytest.raises(InputError, match="answers about '1'"):
        again("Cars", overwrite=True)
    write_clip(tmp_path / "in" / "1.mp4")
    again("Cats", overwrite=True)
    before = again("Kittens", overwrite=True)
    write_clip(tmp_path / "in" / "1.mp4", seed=1)
    with pytest.raises(InputError, match="answers about '1'"):
        again("Kittens", overwrite=True)
    with pytest.raises(InputError, match="answers about '1', which now has another file"):
        again("Kittens", update=True)
    assert Collection.open(tmp_path / "c").fingerprint == before.fingerprint
    next((tmp_path / "c").glob("tables-*/videos.parquet")).write_text("damaged")
    with pytest.raises(InputError, match="which now has another file"):
        again("Cats", overwrite=True)
    write_clip(tmp_path / "in" / "1.mp4")
    assert list(ratings.answers(again("Cats", overwrite=True).folder)["grade"]) == [4]


@pytest.mark.parametrize("between", ["2,Dogs", "1,Cats\n2,Dogs", "1,\n2,Dogs"])
@pytest.mark.parametrize("option", ["overwrite", "update"])
def test_an_answer_does_not_pass_to_another_clip_in_two_steps(tmp_path, between, option):
    def again(name, rows, seed=None, **options):
        fill(tmp_path / name, {"videos.csv": f"video_id,title\n{rows}\n"})
        if seed is not None:
            write_clip(tmp_path / name / "1.mp4", seed=seed)
        return import_folder(tmp_path / name, tmp_path / "c", **options)

    both = "1,Cats\n2,Dogs"
    ratings.add(again("first", both, 0).folder, [ratings.Answer("1", "2", 4, "Ann")])
    for _ in range(2):
        again("between", between, overwrite=True)
    with pytest.raises(InputError, match="answers about '1', which now has another file"):
        again("other", both, 1, **{option: True})
    assert len(ratings.merged(again("same", both, 0, **{option: True}))) == 1

    # The way out that the message offers, for a video that was only encoded anew.
    (tmp_path / "c" / ratings.FILE).rename(tmp_path / "away")
    again("other", both, 1, overwrite=True)
    (tmp_path / "away").rename(tmp_path / "c" / ratings.FILE)
    again("between", between, overwrite=True)
    assert len(ratings.merged(again("other", both, 1, **{option: True}))) == 1


def test_no_importer_takes_a_crawl_date_before_an_upload(tmp_path):
    fill(tmp_path, {"0.txt": "a\tann\t653\tMusic\t9\t1\t5\t1\t1\n"})
    words = ["import", "sfu", tmp_path / "0.txt", "--to", tmp_path / "c", "--crawled"]
    assert "published on 2006-11-30, after" in vidrec_lab(*words, "2006-11-29").stderr
    assert vidrec_lab(*words, "2006-11-30").exit_code == 0


def test_features_leave_out_row_numbers_and_refuse_what_has_no_length(tmp_path):
    videos = imported(tmp_path, {"features.csv": ",Unnamed: 0,video_id,x\n0,0,a,.5\n1,1,b,2\n"})
    assert videos.features.to_dict() == {"x": {"a": 0.5, "b": 2}}
    for value, cause in [("-1e200", "too large"), ("inf", "not a number"), ("NaN", "missing")]:
        with pytest.raises(InputError, match=f"row 2: x .* is {cause}"):
            imported(tmp_path, {"features.csv": f"video_id,x\na,{value}\n"}, overwrite=True)


def test_too_many_files_and_two_files_for_one_id(tmp_path, monkeypatch):
    for folder in "ab":
        write_clip(tmp_path / "in" / folder / "1.mp4")
    with pytest.raises(InputError, match="both have the id '1'"):
        import_folder(tmp_path / "in", tmp_path / "c")
    monkeypatch.setattr(matching, "MAX_FILES", 1)
    with pytest.raises(InputError, match="the limit"):
        import_folder(tmp_path / "in", tmp_path / "c")


def test_yt_dlp_files_under_their_default_names(tmp_path):
    ago = ["5 hours ago", "2 weeks ago", "1 year ago (edited)"]
    said = [(f"c{n}", "UCu", 1.7e9, words) for n, words in enumerate(ago)]
    about = {"title": "A [b]", "uploader_id": "@handle", "upload_date": "20200102"}
    files = {
        "A [b] [-aB3dEfGh1k].info.json": info_json("-aB3dEfGh1k", *said, **about),
        "x.info.json": info_json("../../x", ("c9", "UCo", None, "")),
    }
    source = fill(tmp_path / "in", files)
    for name in ("A [b] [-aB3dEfGh1k].f134.mp4", "x.mp4", "Holiday [2020].mp4"):
        write_clip(source / name)
    videos = import_folder(source, tmp_path / "c")
    assert (
        list(videos.ids)
        == list(videos.playable.index)
        == ["-aB3dEfGh1k", "../../x", "Holiday [2020]"]
    )
    assert list(videos.comments["time_precision"].dropna()) == ["day", "month", "year"]
    assert videos.counts()["users"] == 2
    assert videos.videos["published"][0] == pd.Timestamp("2020-01-02")
    write_clip(tmp_path / "later" / "Renamed [-aB3dEfGh1k].mp4")
    assert len(import_folder(tmp_path / "later", tmp_path / "c", update=True)) == 3


def test_four_tools_that_saw_one_comment_count_it_once(tmp_path):
    thread = {
        "snippet": {"videoId": "v", "topLevelComment": api_comment("t", "UCa")},
        "replies": {"comments": [api_comment("t.1", "UCb", parentId="t")]},
    }
    files = {
        "a.info.json": info_json("v", ("t", "UCa", 1.6e9, "4 years ago")),
        "a-replies.json": {"items": [api_comment("t.2", "UCc", parentId="t")]},
        "page1.json": {"items": [thread]},
        "pages.json": [{"items": [thread]}, {"items": []}],
        "v.json": '{"cid": "t", "channel": "UCa"}\n{"cid": "u", "channel": "UCa"}\n',
        "videoinfo_v_2024_07_11-19_54_07_comments.csv": "id,authorChannelId\nt.1,UCb\n",
    }
    videos = imported(tmp_path, files)
    assert (list(videos.ids), len(videos.comments), videos.counts()["users"]) == (["v"], 4, 4)
    assert list(videos.comments["time"].dropna()) == [pd.Timestamp("2020-01-02 03:04:05")] * 3


def test_an_update_matches_users_and_raters_and_can_be_repeated(tmp_path):
    before = imported(tmp_path, TABLES)
    later = {
        "comments.csv": "video_id,user_id,time\n0,new,2024-06-01\n0,SECRET-bo,\nNA,007,\nNA,007,\n",
        "videos.csv": "video_id,title,views,owner\n007,,1300,\n0,First,,007\n",
        "ratings.csv": "query,video,rating,rater\n007,NA,1,SECRET-a\n007,NA,3,\n",
        "links.csv": "source,target\nlinked,0\n",
        "features.csv": "video_id,y,x\n007,8,9\n",
    }
    after = imported(tmp_path, later, update=True)
    assert pairs(after) == [*pairs(before), ("0", 3), ("0", 1), ("NA", 2)]
    rows = after.videos[["title", "views", "owner"]].fillna(0).to_numpy().tolist()
    assert rows[:2] == [["First", 0, 2], ["Cats", 1300, 0]]
    assert list(after.judged["grade"]) == [4, 1, 3] and list(after.links["target"]) == ["0"]
    assert list(after.features.loc["007"]) == [9, 8] and after.crawled == "2024-06-01"
    assert imported(tmp_path, later, update=True).fingerprint == after.fingerprint
    (after.folder / store.KEY_FILE).unlink()
    with pytest.raises(InputError, match="cannot be matched"):
        imported(tmp_path, later, update=True)


@settings(max_examples=8)
@given(st.lists(st.tuples(*[st.sampled_from("abc")] * 2), min_size=2, max_size=9), st.booleans())
def test_overlapping_updates_equal_one_import(tmp_path, rows, with_ids):
    def table(start, stop):
        lines = [f"{v},{u},{n if with_ids else ''}\n" for n, (v, u) in enumerate(rows)]
        return {"comments.csv": "video_id,user_id,comment_id\n" + "".join(lines[start:stop])}

    whole = imported(tmp_path, table(0, None), overwrite=True)
    half = len(rows) // 2
    imported(tmp_path, table(0, half), overwrite=True)
    updated = imported(tmp_path, table(half - 1 if with_ids else 0, None), update=True)
    assert updated.fingerprint == whole.fingerprint


def test_microlens_from_either_pairs_file(tmp_path):
    rest = {
        "MicroLens-50k_titles.csv": "item,title\r\n10,Ten\r\n2,Two\r\n",
        "MicroLens-100k_likes_and_views.txt": "2\t5\t50\n99\t1\t1\n",
        "tags_to_summary.csv": "video_id, tag\n10,Anime\n99,Food\n",
    }
    source = fill(tmp_path / "in", rest | {"MicroLens-50k_pairs.tsv": "1\t2 10\r\n2\t10 3 2\r\n"})
    write_clip(source / "MicroLens-50k_videos" / "10.mp4")
    videos = import_microlens(source, tmp_path / "a")
    assert pairs(videos) == [("2", 0), ("10", 0), ("10", 1), ("3", 1), ("2", 1)]
    assert list(videos.videos["category"]) == ["Anime", "", ""] and videos.videos["views"][1] == 50
    assert list(videos.playable.index) == ["10"] and videos.crawled is None
    fill(source, {"MicroLens-50k_pairs.csv": "user,item,timestamp\n1,10,1662000000123\n"})
    assert import_microlens(source, tmp_path / "b").crawled == "2022-09-01"


@pytest.mark.parametrize(
    ("kind", "name", "expected"),
    [
        ("folder", "exports/yt-dlp", (4, 146, 315)),
        ("folder", "exports/comment-downloader", (1, 78, 82)),
        ("folder", "exports/data-api", (1, 5, 5)),
        ("folder", "exports/data-tools", (1, 521, 687)),
        ("folder", "channel-comments", (305, 54_386, 197_964)),
        ("microlens", "microlens", (19_220, 50_000, 359_708)),
    ],
)
def test_real_files(real_data, tmp_path, kind, name, expected):
    assert not vidrec_lab(
        "import", kind, real_data / name, "--to", tmp_path, "--no-extract"
    ).exit_code
    held = Collection.open(tmp_path).counts()
    assert (held["videos"], held["users"], held["comments"]) == expected
