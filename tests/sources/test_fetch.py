import gzip
import hashlib
import io
import shutil
import subprocess
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import truststore
from builders import vidrec_lab, write_clip

from vidrec_lab import Collection
from vidrec_lab.collection.media import audio, decode, extraction, shrink
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.sources import download, fetch
from vidrec_lab.sources.copies import add_copies
from vidrec_lab.sources.share import EXTRACTORS

ARCHIVE = "MicroLens-50k_videos.zip"
CATEGORIES = "/MicroLens-100k-Dataset/tags_to_summary.csv"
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
        }
        self.clips = {f"{item}.mp4": clip for item in USERS}
        self.pack()
        self.asked, self.faults, self.ranges, self.sent = [], {}, True, 0

    def __call__(self, path, headers, _):
        name = path.removeprefix("/set/")
        fault = None
        if headers["Range"] != "bytes=0-0":  # This asks only for the size.
            self.asked.append((name, headers["Range"]))
            fault = self.faults[name].pop(0) if self.faults.get(name) else None
        if isinstance(fault, int) or name not in self.files:
            return fault or 404, {}, b""
        data, status, more = self.files[name], 200, {}
        if headers["Range"] and self.ranges:
            first, last = headers["Range"].removeprefix("bytes=").split("-")
            start, stop = int(first), min(int(last or len(data)) + 1, len(data))
            if start >= len(data):
                return 416, {}, b""
            more = {"Content-Range": f"bytes {start}-{stop - 1}/{len(data)}"}
            data, status = data[start:stop], 206
        self.sent += len(data)
        return status, more | {"Content-Length": len(data)}, data[:20] if fault else data

    def pack(self, method=zipfile.ZIP_STORED):
        """Offer the clips as an archive of one part."""
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
            archive.comment = b"a comment"
            for name, content in self.clips.items():
                archive.writestr(f"some/folder/{name}", content)
                archive.writestr(f"__MACOSX/._{name}", b"litter")
        self.files[ARCHIVE] = buffer.getvalue()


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
    del publisher.clips["5.mp4"]
    publisher.pack()
    result = publisher.run("--videos", "all", "--overwrite", "--no-extract")
    assert "such as 5, are not in" in result.stderr and "1 videos are" in result.stderr
    assert Collection.open(publisher.to).counts()["with_media"] == 4


def test_a_wrong_checksum_keeps_nothing_of_the_file(publisher):
    publisher.files[TITLES] += b"3,Forged\n"
    result = publisher.run()
    assert result.exit_code == 1 and f"{TITLES} has a wrong checksum" in result.stderr
    assert [path.name for path in publisher.to.rglob("*.csv")] == [PAIRS]


def test_a_broken_transfer_of_a_table_is_tried_again(publisher):
    publisher.faults[PAIRS] = ["cut", 503, "cut"]
    assert publisher.run().exit_code == 0 and not publisher.faults[PAIRS]


@pytest.mark.parametrize("fault", [403, 500, "cut"])
def test_without_the_publisher_the_copies_are_offered(publisher, fault):
    publisher.faults[TITLES] = [fault] * download.ATTEMPTS
    result = publisher.run()
    assert result.exit_code == 1 and "--from-git" in result.stderr
    publisher.asked, publisher.faults = [], {}
    assert publisher.run().exit_code == 0 and PAIRS not in dict(publisher.asked)


def test_a_file_that_is_no_video_or_too_large(publisher, monkeypatch):
    publisher.clips["2.mp4"] = b"<html>Sign in</html>"
    publisher.clips["3.mp4"] *= 99
    publisher.pack()
    monkeypatch.setattr(download, "MAX_BYTES", 50 * len(publisher.clips["4.mp4"]))
    said = publisher.run("--videos", 3, "--no-extract").stderr
    assert "not a video" in said and "GiB, the limit" in said
    assert [path.name for path in publisher.to.rglob("*.mp4")] == ["4.mp4"]


@pytest.mark.parametrize("status", [403, 500])
def test_a_refused_video_stops_the_run_which_then_resumes(publisher, status):
    # The tail, the directory, and the header and bytes of one video come.
    publisher.faults[ARCHIVE] = [None] * 4 + [status] * (1 if status == 403 else download.ATTEMPTS)
    stopped = publisher.run("--videos", 3)
    assert stopped.exit_code == 1 and "again to resume" in stopped.stderr
    assert "2 videos are" in publisher.run("--videos", 3, "--no-extract").stderr
    assert len(Collection.open(publisher.to).playable) == 3


def test_a_remote_id_or_a_wrong_option_is_refused(publisher):
    publisher.files[PAIRS] += b"1,../../x,1600000000000\n"
    fetch.SHA256[PAIRS] = hashlib.sha256(publisher.files[PAIRS]).hexdigest()
    assert "not a MicroLens id" in publisher.run("--videos", "all").stderr
    assert "a number or 'all'" in publisher.run("--videos", "-1").stderr
    assert "not an http" in publisher.run("--mirror", "some/folder").stderr


def test_the_subset_shares_more_commenters_than_the_most_commented_videos():
    pairs = pd.DataFrame(
        [(str(video), str(user)) for video in USERS for user in USERS[video]],
        columns=["video_id", "user_id"],
    )
    assert fetch.densest_first(pairs)[2:] == ["4", "1", "5"]


def test_categories_may_be_gzipped(publisher, tmp_path):
    (tmp_path / "tags.csv.gz").write_bytes(gzip.compress(b"video_id,tag\n1,Anime\n"))
    publisher.run("--categories", tmp_path / "tags.csv.gz")
    assert Collection.open(publisher.to).videos["category"][0] == "Anime"


def test_categories_come_from_the_folder_of_the_100k_release(publisher):
    publisher.files[CATEGORIES] = b"1,Anime\n"
    assert "no categories" not in publisher.run().stderr
    assert Collection.open(publisher.to).videos["category"][0] == "Anime"


@pytest.mark.skipif(not shutil.which("zip"), reason="needs Info-ZIP to write a split archive")
@pytest.mark.parametrize(
    "flags", [["-0"], ["-6"], ["-0", "-fz"]], ids=["stored", "packed", "zip64"]
)
def test_members_of_a_split_archive_are_fetched_alone_and_across_parts(publisher, tmp_path, flags):
    (source := tmp_path / "videos").mkdir()
    rng, clips = np.random.default_rng(0), publisher.clips
    for name, clip in clips.items():
        # A `free` box makes each clip span two or three parts. The first takes over 99 of them.
        padding = rng.bytes(6_600_000 if name == "1.mp4" else 90_000)
        clips[name] = clip + (len(padding) + 8).to_bytes(4) + b"free" + padding
        (source / name).write_bytes(clips[name])
    names = [f"videos/{name}" for name in clips]
    subprocess.run(["zip", "-q", "-s", "64k", *flags, ARCHIVE, *names], cwd=tmp_path, check=True)
    publisher.files |= {part.name: part.read_bytes() for part in tmp_path.glob("MicroLens*")}
    publisher.faults["MicroLens-50k_videos.z104"] = ["cut", 503]
    result = publisher.run("--videos", 3, "--no-extract")
    assert "3 videos are 0 MB" in result.stderr
    fetched = {path.name: path.read_bytes() for path in (publisher.to / "media").iterdir()}
    assert fetched == {name: clips[name] for name in ("2.mp4", "3.mp4", "4.mp4")}
    assert publisher.sent < 500_000 and not publisher.faults["MicroLens-50k_videos.z104"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_broken_transfer_loses_one_block_of_a_member(publisher, monkeypatch, tmp_path, method):
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 100)  # Sizes and offsets go into the ZIP64 block.
        publisher.pack(method)
    monkeypatch.setattr(download, "BLOCK", 1000)
    publisher.faults[ARCHIVE] = [None] * 4 + ["cut", None, "cut", 503]
    assert publisher.run("--videos", 1, "--no-extract").exit_code == 0
    ranges = [asked for name, asked in publisher.asked if name == ARCHIVE]
    assert len(ranges) - len(set(ranges)) == 3
    (file,) = (publisher.to / "media").iterdir()
    assert file.read_bytes() == (tmp_path / "clip.mp4").read_bytes()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_member_that_is_absent_or_fails_its_crc_is_named(publisher, method):
    del publisher.clips["3.mp4"]
    publisher.pack(method)
    content = bytearray(publisher.files[ARCHIVE])
    content[content.index(b"folder/2.mp4") + 1000] ^= 1
    publisher.files[ARCHIVE] = bytes(content)
    said = publisher.run("--videos", 3, "--no-extract").stderr
    assert "2.mp4 does not match its checksum" in said and "such as 3, are not in" in said
    assert [path.name for path in (publisher.to / "media").iterdir()] == ["4.mp4"]


@pytest.mark.parametrize(
    ("archive", "ranges", "cause"),
    [
        (None, True, f"{ARCHIVE} (HTTP Error 404"),
        (b"<html>We have moved</html>", True, "not a ZIP archive"),
        (b"PK\5\6", True, "damaged ZIP directory"),
        (b"PK\5\6" + bytes(18), False, "ignores Range"),
    ],
)
def test_an_archive_that_cannot_be_read_stops_the_run(publisher, archive, ranges, cause):
    del publisher.files[ARCHIVE]
    publisher.files |= {ARCHIVE: archive} if archive else {}
    publisher.ranges = ranges
    result = publisher.run("--videos", "all")
    assert result.exit_code == 1 and cause in result.stderr


def test_a_download_that_cannot_fit_is_refused_before_it_starts(publisher, monkeypatch):
    publisher.clips = dict.fromkeys(publisher.clips, bytes(8_000_000))
    publisher.pack()
    free = SimpleNamespace(free=fetch.SPARE_BYTES + 20_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: free)
    said = publisher.run("--videos", 3).stderr
    assert "3 videos are 24 MB" in said and "only 520 MB; try --small" in said
    assert publisher.sent < 100_000


def test_small_copies_keep_the_features_of_the_originals(publisher, tmp_path, monkeypatch):
    monkeypatch.setattr(shrink, "SIDE", 32)
    assert publisher.run("--videos", 2, "--small").exit_code == 0
    videos = Collection.open(publisher.to)
    kept = sorted(path.name for path in publisher.to.rglob("*.mp4"))
    assert kept == ["2.small.mp4", "3.small.mp4"]
    assert decode.probe(videos.playable["path"]["2"]).width == 32
    edited = add_copies(videos, tmp_path / "edited", ["flipped"])
    for extractor in EXTRACTORS:
        original = extractor.function(tmp_path / "clip.mp4", *extractor.settings)
        for collection in (videos.blind, edited):
            np.testing.assert_equal(next(extraction.features(collection, extractor)), original)
    publisher.asked.clear()
    publisher.run("--videos", 2, "--small", "--overwrite")
    assert not any(name == ARCHIVE for name, _ in publisher.asked)


def test_a_small_copy_keeps_its_length_and_sound_within_its_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(shrink, "BYTES", 200_000)
    rng = np.random.default_rng(0)
    frames = ((n / 15, rng.integers(0, 255, (96, 128, 3), np.uint8)) for n in range(300))
    write_video(tmp_path / "a.mp4", frames, rng.uniform(-0.5, 0.5, 20 * audio.RATE), rate=15)
    shrink.write_small_copy(tmp_path / "a.mp4", small := tmp_path / "b.mp4")
    assert small.stat().st_size < 1.15 * shrink.BYTES < (tmp_path / "a.mp4").stat().st_size / 3
    about = decode.probe(small)
    assert (about.duration, about.rate) == pytest.approx((20, shrink.RATE), abs=0.2)
    assert audio.read_sound(small).std() > 0.1


def test_the_systems_certificates_are_used(publisher, monkeypatch):
    contexts, real = [], download.urlopen
    monkeypatch.setattr(
        download, "urlopen", lambda *a, **k: contexts.append(k["context"]) or real(*a, **k)
    )
    assert download.get(publisher.url + VIEWS)[0] == publisher.files[VIEWS]
    assert isinstance(contexts[0], truststore.SSLContext) and contexts[0].check_hostname
