import gzip
import hashlib

import pandas as pd
import pytest
from builders import vidrec_lab, write_clip

from vidrec_lab import Collection, InputError
from vidrec_lab.sources import download, fetch

PAIRS, TITLES, VIEWS = fetch.SHA256
# Video 1 has the most commenters, but 2, 3 and 4 share theirs.
USERS = {1: range(10, 30), 2: [1, 2, 3], 3: [1, 2, 3], 4: [1, 2, 10], 5: [40]}


class Publisher:
    def __init__(self, clip):
        rows = [f"{user},{item},1600000000000\n" for item in USERS for user in USERS[item]]
        self.files = {
            PAIRS: "".join(["user,item,timestamp\n", *rows]).encode(),
            TITLES: b"item,title\n1,One\n2,Two\n",
            VIEWS: b"1\t2\t3\n",
        } | {f"MicroLens-50k_videos/{item}.mp4": clip for item in USERS}
        self.asked, self.faults, self.ranges = [], {}, True

    def __call__(self, path, headers, _):
        name = path.removeprefix("/set/")
        self.asked.append((name, headers["Range"]))
        fault = self.faults[name].pop(0) if self.faults.get(name) else None
        if isinstance(fault, int) or name not in self.files:
            return fault or 404, {}, b""
        data, status, more = self.files[name], 200, {}
        if headers["Range"] and self.ranges:
            start = int(headers["Range"][6:-1])
            if start >= len(data):
                return 416, {}, b""
            more = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"}
            data, status = data[start:], 206
        return status, more | {"Content-Length": len(data)}, data[:20] if fault else data


@pytest.fixture
def publisher(serve, monkeypatch, tmp_path):
    site = Publisher(write_clip(tmp_path / "clip.mp4").read_bytes())
    sums = {name: hashlib.sha256(site.files[name]).hexdigest() for name in fetch.SHA256}
    monkeypatch.setattr(fetch, "SHA256", sums)
    site.url, site.to = f"{serve(site)}/set/", tmp_path / "c"
    site.run = lambda *more: vidrec_lab(
        "fetch", "microlens", "--to", site.to, "--mirror", site.url, *more
    )
    return site


def test_the_tables_alone(publisher):
    result = publisher.run()
    assert result.exit_code == 0
    assert "No modified copy" in result.stderr and "no categories" in result.stderr
    videos = Collection.open(publisher.to)
    assert (len(videos), len(videos.comments), len(videos.media)) == (5, 30, 0)
    assert "--overwrite" in publisher.run().stderr


def test_a_dense_subset_and_then_all(publisher, tmp_path):
    (tmp_path / "tags.csv").write_text("video_id, tag\n2,Anime\n")
    publisher.run("--videos", 3, "--categories", tmp_path / "tags.csv")
    videos = Collection.open(publisher.to)
    assert list(videos.ids) == list(videos.playable.index) == ["2", "3", "4"]
    assert videos.videos["category"][0] == "Anime"
    publisher.asked.clear()
    del publisher.files["MicroLens-50k_videos/5.mp4"]
    result = publisher.run("--videos", "all", "--overwrite", "--no-extract")
    assert "video 5 has no file" in result.stderr
    assert [name[-5:] for name, _ in publisher.asked] == ["1.mp4", "5.mp4"]
    assert Collection.open(publisher.to).counts()["with_media"] == 4


def test_a_wrong_checksum_keeps_nothing_of_the_file(publisher):
    publisher.files[TITLES] += b"3,Forged\n"
    result = publisher.run()
    assert result.exit_code == 1 and f"{TITLES}: wrong checksum" in result.stderr
    assert [path.name for path in publisher.to.rglob("*.csv")] == [PAIRS]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_transfer_resumes(publisher, ranges):
    publisher.ranges = ranges
    publisher.faults[PAIRS] = ["cut", 503, "cut"]
    assert publisher.run().exit_code == 0
    last = "bytes=40-" if ranges else "bytes=20-"
    assert [sent for _, sent in publisher.asked[:4]] == [None, "bytes=20-", "bytes=20-", last]


def test_a_run_that_gave_up_is_resumed_by_the_next(publisher):
    clip = "MicroLens-50k_videos/2.mp4"
    publisher.faults[clip] = ["cut"] * download.ATTEMPTS
    assert "again to resume" in publisher.run("--videos", 2).stderr
    publisher.asked.clear()
    assert publisher.run("--videos", 2, "--no-extract").exit_code == 0
    assert publisher.asked[-1] == (clip, "bytes=100-") and len(publisher.asked) == 2
    assert (publisher.to / "media" / "2.mp4").read_bytes() == publisher.files[clip]


@pytest.mark.parametrize("stale", [b"stale", b"stale" * 999])
def test_a_stale_piece_is_fetched_afresh(publisher, stale):
    piece = publisher.to / "private" / "microlens" / f".partial-{PAIRS}"
    piece.parent.mkdir(parents=True)
    piece.write_bytes(stale)
    assert publisher.run().exit_code == 0


def test_a_file_that_is_no_video_or_too_large(publisher, monkeypatch):
    publisher.files["MicroLens-50k_videos/2.mp4"] = b"<html>Sign in</html>"
    publisher.files["MicroLens-50k_videos/3.mp4"] *= 99
    monkeypatch.setattr(download, "MAX_BYTES", len(publisher.files["MicroLens-50k_videos/4.mp4"]))
    said = publisher.run("--videos", 3, "--no-extract").stderr
    assert "not a video" in said and "the limit for one file" in said
    assert [path.name for path in (publisher.to / "media").iterdir()] == ["4.mp4"]


def test_a_remote_id_or_a_wrong_option_is_refused(publisher):
    publisher.files[PAIRS] += b"1,../../x,1600000000000\n"
    fetch.SHA256[PAIRS] = hashlib.sha256(publisher.files[PAIRS]).hexdigest()
    assert "not a MicroLens id" in publisher.run("--videos", "all").stderr
    assert "a number or 'all'" in publisher.run("--videos", "-1").stderr
    with pytest.raises(InputError, match="not an http"):
        fetch.fetch_microlens(publisher.to, mirror="some/folder")


def test_the_subset_shares_more_commenters_than_the_most_commented_videos():
    pairs = pd.DataFrame(
        [(str(video), str(user)) for video in USERS for user in USERS[video]],
        columns=["video_id", "user_id"],
    )
    assert fetch.densest_first(pairs)[2:] == ["4", "1", "5"]


@pytest.mark.parametrize("status", [403, 500])
def test_one_refused_video_is_named_and_many_stop_the_run(publisher, monkeypatch, status):
    publisher.faults = {f"MicroLens-50k_videos/{item}.mp4": [status] * 99 for item in (2, 3)}
    assert "video 3 has no file: HTTP" in publisher.run("--videos", 3, "--no-extract").stderr
    assert list(Collection.open(publisher.to).playable.index) == ["4"]
    monkeypatch.setattr(fetch, "MAX_REFUSALS", 2)
    stopped = publisher.run("--videos", 3, "--overwrite")
    assert stopped.exit_code == 1 and "again to resume" in stopped.stderr


def test_categories_may_be_gzipped(publisher, tmp_path):
    (tmp_path / "tags.csv.gz").write_bytes(gzip.compress(b"video_id,tag\n1,Anime\n"))
    publisher.run("--categories", tmp_path / "tags.csv.gz")
    assert Collection.open(publisher.to).videos["category"][0] == "Anime"
