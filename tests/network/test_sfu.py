import pandas as pd
import pytest

from vidrec_lab.sources.sfu import import_sfu
from vidrec_lab.support.errors import InputError

LINES = [
    "-aaa\tann\t653\tMusic\t424\t13021\t4.3\t13\t7\tNA\tgone\t007",
    "NA\tbob\t 0 \t UNA \t10\t0\t0\t0\t-3",
    "007",
    '"ccc"\t"ann"\t737.0\tComedy\t5\t9\t5\t1\t0\t"-aaa"',
]


def crawl(tmp_path, lines=LINES, name="0222", ending="\r\n"):
    folder = tmp_path / "raw" / name
    folder.mkdir(parents=True)
    (folder / "0.txt").write_bytes(ending.join([*lines, ""]).encode())
    (folder / "1.txt").write_text("")
    (folder / "log.txt").write_text("start: 070222 00:00\n")
    return folder


@pytest.mark.parametrize("where", ["raw", "raw/0222", "raw/0222/0.txt"])
def test_reads_a_file_a_crawl_or_its_parent(tmp_path, where):
    crawl(tmp_path)
    videos = import_sfu(tmp_path / where, tmp_path / "out")
    table = videos.videos.set_index("video_id")
    assert list(videos.ids) == ["-aaa", "007", "NA", "ccc"]
    assert videos.crawled == "2007-02-22"
    assert table.loc["-aaa", "published"] == pd.Timestamp("2006-11-30")
    assert list(table.loc["-aaa", ["duration", "views", "comment_count"]]) == [424, 13021, 7]
    assert list(table["category"]) == ["Music", "", "", "Comedy"]
    assert table.loc["NA", ["published", "comment_count"]].isna().all()
    assert videos.links.to_numpy().tolist() == [
        ["-aaa", "NA", 1],
        ["-aaa", "gone", 2],
        ["-aaa", "007", 3],
        ["ccc", "-aaa", 1],
    ]
    assert videos.counts()["users"] == 2


def test_a_described_video_outranks_its_bare_id_and_the_first_line_counts(tmp_path):
    lines = ["ccc", "", *LINES, LINES[3].replace("\t9\t", "\t99\t") + "\t\t"]
    videos = import_sfu(crawl(tmp_path, lines, ending="\n"), tmp_path / "out")
    assert videos.videos["views"].iloc[-1] == 9
    assert len(videos.links) == 4


def test_a_crawl_may_have_no_links(tmp_path):
    assert import_sfu(crawl(tmp_path, LINES[1:3]), tmp_path / "out").links.empty


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x\tann\t653\tMusic", "line 5.*cut short"),
        ("x\tann\t653\tMusic\t4\t1.234\t4\t1\t1", "line 5: '1.234' is no whole number of views"),
        ("x\tann\t99999999\tMusic\t4\t1\t4\t1\t1", "not an age"),
        ("Total\t\t1390\t\t439\t13030\t9\t14\t4", "line 5.*describes no video"),
        ("x,ann,653,Music,4,1,4,1,1", "an id and a tab"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_written(tmp_path, line, cause):
    with pytest.raises(InputError, match=cause):
        import_sfu(crawl(tmp_path, [*LINES, line]), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_two_crawls_are_not_mixed(tmp_path):
    crawl(tmp_path)
    crawl(tmp_path, name="0301")
    with pytest.raises(InputError, match=r"several crawls \(0222, 0301\)"):
        import_sfu(tmp_path / "raw", tmp_path / "out")


def test_the_published_crawl(real_data, tmp_path):
    videos = import_sfu(real_data / "sfu-2007", tmp_path / "out")
    assert (len(videos), videos.crawled) == (3358, "2007-02-22")
    assert videos.counts()["with_category"] == 3358 - 27 - 48
