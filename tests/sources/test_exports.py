"""Other tools' exports as they are written today, and ids that those tools spell in two ways."""

import json

import pytest
from builders import fill, write_clip
from hypothesis import given
from hypothesis import strategies as st

from vidrec_lab import InputError
from vidrec_lab.sources import tables
from vidrec_lab.sources.exports import precision_of
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.support.errors import DataWarning

pytestmark = pytest.mark.filterwarnings("error::vidrec_lab.support.errors.DataWarning")
ID, NOW, DATE = "-aB3dEfGh1k", 1_700_000_000, "2024_02_01-10_00_00"
LONG = "7412345678901234567"
# The days in each unit that the site uses, the most of it that it shows, and its precision.
UNITS = [(1 / 1440, 59, "day"), (1 / 24, 23, "day"), (1, 13, "day"), (7, 4, "month")]
UNITS += [(30.4, 11, "month"), (365.2, 15, "year")]
AGES = st.sampled_from([(n, *unit) for unit in UNITS for n in range(1, unit[1] + 1, 2)])


@pytest.mark.parametrize(
    ("age", "precision"),
    [("2d ago", "day"), ("5m ago", "day"), ("3mo ago (edited)", "month"), ("1y ago", "year")],
)
def test_short_english_ages(age, precision):
    assert precision_of(age) == precision


@given(st.lists(AGES, min_size=1, max_size=8))
def test_an_age_in_any_language_is_never_taken_for_more_precise_than_it_is(ages):
    order = ["day", "month", "year"]
    for n, days, _, truth in ages:
        assert order.index(precision_of(f"{n} x", n * days)) >= order.index(truth)


def test_the_order_of_a_download_orders_no_comments(load):
    files = {
        f"{video * 11}.json": {"cid": video, "channel": "u", "time": "2 lata", "time_parsed": time}
        for video, time in (("a", NOW), ("b", NOW + 60))
    }
    assert len(load(files).comment_spans.drop_duplicates()) == 1


@pytest.mark.parametrize("name", ["T.comments.json", f"x/{ID}.comments.json", "comments.json"])
def test_yt_dlps_comments_in_a_file_of_their_own(load, name):
    said = [{"id": "c", "author_id": "u", "_time_text": "3d ago", "timestamp": NOW}]
    videos = load({"T.info.json": {"id": ID, "extractor": "youtube"}, name: said})
    assert list(videos.ids) == [ID] and list(videos.comments["time_precision"]) == ["day"]


def api(id_, **more):
    about = {"authorChannelId": {"value": id_}, "publishedAt": "2020-01-02T03:04:05Z", **more}
    return {"id": id_, "snippet": about}


def test_replies_on_a_page_of_their_own_find_their_video(load):
    about = {"videoId": ID, "totalReplyCount": 3, "topLevelComment": api("t")}
    page = {"items": [{"snippet": about, "replies": {"comments": [api("t.1")]}}]}
    rest = {"items": [api(f"t.{n}", parentId="t") for n in (1, 2, 3)]}
    whole = load({"1.json": page, "2.json": rest})
    assert (list(whole.ids), len(whole.comments)) == ([ID], 4)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (f"videoinfo_UC{'c' * 22}_{ID}_{DATE}_comments.tab", "id\tauthorChannelId\nc\tu\n"),
        (f"videoinfo_{ID}_{DATE}_comments.csv", f"id,authorName\nc,{'2f' * 20}\n"),
        (f"videocomments_{ID}_comments_{DATE}.csv", "id,authorChannelId\nc,u\n"),
        (f"videocomments_bulk_comments_{DATE}.csv", f"videoId,id,authorChannelId\n{ID},c,u\n"),
    ],
)
def test_data_tools_in_each_layout(load, name, text):
    videos = load({name: text})
    assert (list(videos.ids), len(videos.comments)) == ([ID], 1)


def test_data_tools_with_only_shown_names(load):
    name = f"videoinfo_{ID}_{DATE}_comments.csv"
    with pytest.raises(InputError, match="no column authorChannelId"):
        load({name: "id,authorName\nc,Ann\n"})


def test_a_channel_is_one_user_with_or_without_its_address(load):
    files = {
        "videos.csv": "video_id,owner\na,https://www.youtube.com/channel/UCx\n",
        "comments.csv": "video_id,user_id\nb,UCx\n",
        f"{ID}.json": {"cid": "c", "channel": "/channel/UCx"},
    }
    assert len(load(files).users) == 1


@pytest.mark.parametrize("guarded", [f"'{LONG}", f'"=""{LONG}"""', f'="{LONG}"', f"{LONG}\t"])
def test_a_guard_is_no_part_of_an_id(load, guarded):
    files = {"videos.csv": f"video_id\n{LONG}\n", "comments.csv": f"video_id,user_id\n{guarded},u"}
    assert list(load(files).ids) == [LONG]


def test_long_ids_that_a_spreadsheet_rounded_are_refused(load):
    with pytest.raises(InputError, match=r"row 2: user_id .* keep the column as text"):
        load({"comments.csv": f"video_id,user_id\na,{LONG[:15]}0000\nb,12\n"})
    assert len(load({"comments.csv": f"video_id,user_id\na,{'9' * 15}0000\nb,{LONG}\n"}).users) == 2


@pytest.mark.parametrize(
    ("one", "other"), [(LONG, str(int(float(LONG)))), (f"https://youtu.be/{ID}", ID)]
)
def test_an_id_as_a_float_or_an_address_is_named(load, one, other):
    with pytest.warns(DataWarning, match="count as two videos"):
        load({"videos.csv": f"video_id\n{one}\n", "comments.csv": f"video_id,user_id\n{other},u\n"})


def test_a_mark_for_a_missing_value_is_nobody_but_may_be_a_video(load):
    marks = ["NA", "null", "None", "NaN", "N/A", "<NA>", "\\N", "-"]
    files = {
        "videos.csv": "video_id,owner\nNA,NA\nnull,NA\nb,\n",
        "comments.csv": "video_id,user_id\n" + "".join(f"NA,{mark}\n" for mark in marks),
    }
    with pytest.warns(DataWarning) as said:
        videos = load(files)
    assert [str(warning.message)[:12] for warning in said] == ["2 video(s) h", "left out 8 c"]
    assert (list(videos.ids), videos.incidence.nnz) == (["NA", "b", "null"], 0)


def test_tables_that_disagree_about_a_video_are_named_with_their_folders(load):
    files = {"mon/videos.csv": "video_id,title,views\na,A,1", "tue/videos.csv": "video_id,views\n"}
    with pytest.raises(InputError, match=r"mon.videos.csv and .*tue.videos.csv .* views of 'a'"):
        load(files | {"tue/videos.csv": "video_id,title,views\na,A,2\n"})
    filled = load(files | {"tue/videos.csv": "video_id,title,views,tags\na,,1,x\n"}).videos
    assert list(filled.loc[0, ["title", "views", "tags"]]) == ["A", 1, "x"]


def test_the_whole_video_is_chosen_over_its_chapters(tmp_path):
    about = f"T [{ID}].info.json"
    source = fill(tmp_path / "in", {about: json.dumps({"id": ID, "extractor": "youtube"})})
    write_clip(source / f"T - 001 Intro [{ID}].mp4", (5,))
    write_clip(source / f"T [{ID}].mp4", (20,))
    with pytest.warns(DataWarning, match="001 Intro .* was not imported"):
        assert import_folder(source, tmp_path / "c").videos["duration"][0] == pytest.approx(2)
    (source / about).rename(source / "elsewhere.info.json")
    with pytest.raises(InputError, match="both have the id"):
        import_folder(source, tmp_path / "other")


@pytest.mark.parametrize("end", ["\r", "\r\n", "\n"])
def test_every_line_end_counts_once_toward_the_limit(load, monkeypatch, end):
    monkeypatch.setattr(tables, "MAX_LINES", 3)
    with pytest.raises(InputError, match="over 3 lines"):
        load({"videos.csv": end.join(["video_id", *"abc", ""]).encode()})
    assert len(load({"videos.csv": end.join(["video_id", *"ab", ""]).encode()})) == 2
