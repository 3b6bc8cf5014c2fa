"""Files as other tools write them give the right collection, or a message with the cause."""

import pytest
from builders import write_clip

import vidrec_lab as vl
from vidrec_lab.support.errors import DataWarning

pytestmark = pytest.mark.filterwarnings("error::vidrec_lab.support.errors.DataWarning")


def comments_by(*users):
    rows = [f"v{at % 4},{user}" for at, user in enumerate(users)]
    return {"comments.csv": "\n".join(["video_id,user_id", *rows])}


def histories_of(videos):
    seen = videos.comments.assign(id=videos.ids[videos.comments["video"]])
    return [" ".join(ids) for _, ids in seen.groupby("user")["id"]]


@pytest.mark.parametrize("word", ["REDACTED", "[redacted]", "Anonymous", "***", "<anonymized>"])
def test_a_placeholder_is_nobody(load, word):
    with pytest.warns(DataWarning, match="left out 6"):
        videos = load(comments_by(*[word] * 6, "ann", "ann", "bo"))
    assert (len(videos.users), len(videos.comments)) == (2, 3)


def test_a_user_who_is_everywhere_is_named_unless_they_own_the_videos(load):
    files = comments_by(*["Nutzer"] * 6, "ann", "ann", "bo")
    with pytest.warns(DataWarning, match="'Nutzer' has 6 of the 9"):
        load(files)
    files["videos.csv"] = "video_id,owner\n" + "".join(f"v{at},Nutzer\n" for at in range(4))
    load(files, overwrite=True)
    load(comments_by(*["ann"] * 6, *["bo"] * 4), overwrite=True)


@pytest.mark.parametrize(
    ("cell", "category"),
    [
        ("[27, 9]", "27|9"),
        ("[27 9]", "27|9"),
        ("(27, 9)", "27|9"),
        ("[]", ""),
        ("['Film, TV', \"Children's\"]", "Film, TV|Children's"),
        ("['a' 'b']", "a|b"),
        ('c("a", "b")', "a|b"),
        ("{Sci Fi,Top 10}", "Sci Fi|Top 10"),
        ("(no genres listed)", ""),
        ("unknown", ""),
        ("Film, TV", "Film, TV"),
    ],
)
def test_a_list_in_a_cell_is_its_items(load, cell, category):
    quoted = cell.replace('"', '""')
    videos = load({"videos.csv": f'video_id,category\na,"{quoted}"\nb,Other\n'})
    assert videos.videos["category"].tolist() == [category, "Other"]


def test_what_may_be_a_list_is_named(load):
    with pytest.warns(DataWarning, match="'Drama, War' counts as one category"):
        load({"videos.csv": 'video_id,category\na,"Drama, War"\nb,War\n'})
    with pytest.warns(DataWarning, match="'10 11' counts as one video"):
        load({"comments.csv": "video_id,user_id\n10 11,ann\n"}, overwrite=True)
    with pytest.raises(vl.InputError, match="lists or records"):
        load({"videos.csv": "video_id,category\na,[{'id': 3}]\n"}, overwrite=True)


@pytest.mark.parametrize(
    ("top", "between", "within"),
    [
        ("", " \t ", " "),
        ("Films\n\n", "\t", ","),
        ("", ",", " "),
        ("", ";", "|"),
        ("", " ", ";"),
    ],
)
@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_recbole_as_its_settings_allow(load, top, between, within, case):
    rows = [[case("item_id:token"), case("class:token_seq")], ["1", f"War{within}Drama"]]
    videos = load({"a.item": top + "\n".join(map(between.join, rows))})
    assert videos.videos[["video_id", "category"]].to_numpy().tolist() == [["1", "War|Drama"]]


def test_recboles_header_may_come_again_in_joined_files(load):
    videos = load({"a.inter": "user_id:token\titem_id:token\nu\t1\n" * 2})
    assert (list(videos.ids), len(videos.users)) == (["1"], 1)


def test_recbole_keeps_the_quotes_of_a_title_and_no_genre_is_none(load):
    titles = ['"Stage" Owls', '"Open', "Shut", '"Say ""yes"""']
    rows = [f"{at}\t{title}\t(no genres listed)" for at, title in enumerate(titles)]
    videos = load({"a.item": "\n".join(["item_id:token\ttitle:token_seq\tclass:token_seq", *rows])})
    assert videos.videos["title"].tolist() == [*titles[:3], 'Say "yes"'] and videos.categories.empty


@pytest.mark.parametrize(
    "mapping",
    [{}, {"train.inter": "histories", "test.inter": "histories"}],
    ids=["plain", "mapped"],
)
def test_recboles_lists_of_earlier_videos_count_each_visit_once(load, mapping):
    header = "user_id:token\titem_id_list:token_seq\titem_id:token\n"
    files = {
        "train.inter": header + "u\t1\t2\nu\t1 2\t1\nw\t5\t2\n",
        "test.inter": header + "u\t1 2 1\t3\nw\t5 2\t4\n",
    }
    videos = load(files, mapping=mapping)
    assert histories_of(videos) == ["1 2 1 3", "5 2 4"] and videos.histories == bool(mapping)


@pytest.mark.parametrize("rest", [" 1", ",4.5", "\t5\t978300001", " 2024-02-01"])
def test_rows_of_ratings_are_no_histories(load, rest):
    rows = [f"{user}{rest[0]}{video}{rest}" for user, video in [(1, 10), (1, 11), (2, 10)]]
    with pytest.raises(vl.InputError, match="a rating or time"):
        load({"histories.txt": "\n".join(rows)})


def test_files_that_match_no_row_are_named(load, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", (3,)).read_bytes()
    with pytest.warns(DataWarning, match=r"1 file\(s\) match no row.*ann_7.mp4.*'7'"):
        load({"videos.csv": "video_id\n7\n", "ann_7.mp4": clip})
    load({"videos.csv": "video_id\n7\n", "7.mp4": clip}, overwrite=True)
    load({"8.mp4": clip}, update=True)
    with pytest.warns(DataWarning, match="no id of the vectors 'features'"):
        load({"features.csv": "video_id,x\n7.mp4,1\n"}, update=True)


def test_two_downloads_with_one_id_never_become_one_video(load, tmp_path):
    def download(site, seed, extractor="generic"):
        clip = write_clip(tmp_path / "clip.mp4", (3,), seed).read_bytes()
        info = {"id": "video", "extractor": extractor, "webpage_url": f"{site}/video.mp4"}
        return {f"{site}/video [video].info.json": info, f"{site}/video [video].mp4": clip}

    for pair in ("generic", "generic"), ("vimeo", "dailymotion"):
        with pytest.raises(vl.InputError, match="both have the id 'video'"):
            load(download("a", 0, pair[0]) | download("b", 1, pair[1]))
    load(download("a", 0))
    assert len(load(download("a", 0), update=True)) == 1
    with pytest.raises(vl.InputError, match="'video' is another video"):
        load(download("b", 1), update=True)
