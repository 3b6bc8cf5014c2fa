import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from builders import collection_of, vidrec_lab, write_clip
from sources.fake_youtube import Site, Video, channel, factory

from vidrec_lab import Collection, InputError
from vidrec_lab.collection import store
from vidrec_lab.collection.media.audio import read_sound
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.sources import crawl as crawling
from vidrec_lab.sources.crawl import PAPER_QUERIES, Plan, crawl, refresh
from vidrec_lab.sources.crawl.site import file_stem
from vidrec_lab.sources.download import only_one
from vidrec_lab.support.errors import DataWarning

pytestmark = pytest.mark.filterwarnings("ignore:left out", "ignore:the site has no more")
A, B, C, D, E = "-aB3dEfGh1k", "bbbbbbbbbbb", "ccccccccccc", "ddddddddddd", "eeeeeeeeeee"
LONG, UNTIMED, GONE = "long0000000", "untimed0000", "gone0000000"
PLAN = Plan(("cats", "dogs"), pause=0)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    tone = np.sin(np.arange(32_000) / 5)
    frames = [(at / 10, np.full((48, 64, 3), 9 * at, np.uint8)) for at in range(20)]
    write_video(folder / "muxed.mp4", frames, tone, rate=10)
    write_clip(folder / "picture.mp4")
    with av.open(folder / "muxed.mp4") as both, av.open(folder / "sound.mp4", "w") as sound:
        track = sound.add_stream_from_template(both.streams.audio[0])
        for packet in (packet for packet in both.demux(audio=0) if packet.size):
            packet.stream = track
            sound.mux(packet)
    # HLS sends MPEG-TS, whose clock starts anywhere, and sound alone as bare AAC frames.
    for name, form in [("muxed", "mpegts"), ("picture", "mpegts"), ("sound", "adts")]:
        target = folder / f"{name}-hls"
        with av.open(folder / f"{name}.mp4") as old, av.open(target, "w", form) as new:
            tracks = [new.add_stream_from_template(stream) for stream in old.streams]
            for packet in (packet for packet in old.demux() if packet.size):
                late = int(10 / packet.time_base)
                packet.pts, packet.dts = packet.pts + late, packet.dts + late
                packet.stream = tracks[packet.stream.index]
                new.mux(packet)
    return {path.stem: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def site(serve, files, monkeypatch):
    videos = {
        A: Video([1, 2, 3, None, 4], replies=[5, 1], title="../../up/%(id)s", mix=[E, B]),
        B: Video(None, muxed=True),
        C: Video([4, 6, 7]),
        D: Video([]),
        E: Video([2, 8]),
        LONG: Video([1], seconds=601),
        UNTIMED: Video([1], seconds=601, listed_seconds=False),
        GONE: Video(refusal="Video unavailable. This video has been removed by SECRET"),
    }
    lists = {"cats": [LONG, A, GONE, B, E], "dogs": [A, UNTIMED, C, D]}
    site = Site(videos, lists, files)
    site.base = serve(site)
    monkeypatch.setattr(crawling, "youtube_dl", factory(site.base))
    return site


def commenters(videos):
    return videos.comments["video"].map(dict(enumerate(videos.ids))).value_counts().to_dict()


def states(videos):
    return videos.videos.set_index("video_id")["comment_list"].to_dict()


def test_a_crawl_pages_through_searches_and_comments(site, tmp_path):
    videos, left_out, stopped = crawl(tmp_path / "c", PLAN)
    assert list(videos.ids) == [A, B, C, D, E] and not stopped
    assert commenters(videos) == {A: 6, C: 3, E: 2}
    assert videos.counts()["users"] == 9
    assert states(videos) == dict.fromkeys([A, C, D, E], "complete") | {B: "disabled"}
    assert list(videos.ids[videos.videos["source"]]) == [A, B, C, D]
    assert set(videos.comments["time_precision"]) == {"month"}
    assert left_out == {"vanished": [GONE], "too long": [LONG, UNTIMED]}
    assert f"watch {LONG}" not in site.asked


def test_media_is_small_h264_with_sound_and_needs_no_ffmpeg(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    videos = crawl(tmp_path / "c", PLAN).videos
    fetched = {name.split()[1].split("/")[0] for name in site.asked if name.startswith("media")}
    assert fetched == {"muxed", "picture", "sound"}
    assert len(videos.playable) == 5
    assert all(read_sound(path).std() > 0.3 for path in videos.playable["path"])


def test_nothing_on_disk_names_a_user_or_lies_outside(site, tmp_path):
    seen = []
    site.faults[f"watch {E}"] = [lambda: seen.extend(on_disk()) or 429]

    def on_disk():
        return [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]

    videos = crawl(tmp_path / "deep" / "er" / "c", PLAN).videos
    assert seen
    for secret in ("SECRET", channel(1), channel(999), "cats", f"{A}-0."):
        assert not any(secret.encode() in data for data in seen + on_disk())
    assert videos.users["pseudonym"].str.fullmatch("[0-9a-f]{24}").all()
    assert all(path.is_relative_to(videos.folder) for path in tmp_path.rglob("*.*"))


@pytest.mark.parametrize("id_", ["../../x", "/etc/x", "..\\x", "a\0b", "x" * 999, ".."])
def test_an_id_cannot_choose_its_folder(id_):
    assert file_stem(id_).replace("-", "_").isidentifier() and len(file_stem(id_)) < 80


def test_the_default_is_the_papers_five_queries(site, tmp_path):
    site.lists = {"wwe": [A], "youtube": [C]}
    result = vidrec_lab("crawl", "--to", tmp_path / "c", "--pause", 0)
    assert result.exit_code == 0 and "2 videos" in result.stdout
    assert {f"search {query}" for query in PAPER_QUERIES} <= set(site.asked)
    lists = vidrec_lab("recommend", tmp_path / "c", "--method=SR", f"--video={A}", "--csv")
    assert lists.stdout.count(C) == 1


def test_urls_playlists_and_channels(site, tmp_path):
    site.lists = {"PL0123456789ab": [C, LONG], "@maker": [D]}
    site.faults["browse VLPL0123456789ab"] = [{}] * 9
    urls = ["youtube.com/playlist?list=PL0123456789ab", "https://www.youtube.com/@maker/videos"]
    targets = [*urls, f"https://youtu.be/{A}", f"https://www.youtube.com/watch?v={GONE}"]
    result = vidrec_lab("crawl", *targets, "--to", tmp_path, "--pause", 0, "--no-extract")
    assert list(Collection.open(tmp_path).ids) == [A, C, D]
    assert f"1 vanished: '{GONE}'" in result.stdout
    assert "give them again" in vidrec_lab("crawl", "--to", tmp_path).stderr


def test_mix_lists_are_followed_and_labelled(site, tmp_path):
    videos = crawl(tmp_path, Plan((f"https://youtu.be/{A}",), mix=2, pause=0)).videos
    assert videos.links.to_numpy().tolist() == [[A, E, 1], [A, B, 2]]
    assert list(videos.ids) == [A, B, E] and list(videos.ids[videos.videos["source"]]) == [A]
    assert "proxy" in videos.link_origin


def test_the_budget_is_shared_and_can_be_raised(site, tmp_path):
    assert list(crawl(tmp_path / "a", replace(PLAN, hours=5 / 3600)).videos.ids) == [A, C]
    grown, whole = (crawl(tmp_path / name, PLAN).videos for name in "ab")
    assert grown.fingerprint == whole.fingerprint


def test_videos_are_paced(site, tmp_path, monkeypatch):
    naps = []
    monkeypatch.setattr(time, "sleep", naps.append)
    crawl(tmp_path, Plan((f"youtu.be/{A}", f"youtu.be/{C}"), pause=120))
    assert sum(nap > 60 for nap in naps) == 1 and naps.count(10) > 5


EMPTY = [{"responseContext": {}}] * 4


def test_an_empty_page_or_reply_thread_keeps_what_came_as_partial(site, tmp_path):
    site.faults = {f"next {A}|replies": EMPTY[:], f"next {C}|2": EMPTY[:], f"next {E}|0": EMPTY[:1]}
    videos, left_out, _ = crawl(tmp_path, PLAN)
    assert commenters(videos) == {A: 4, C: 2, E: 2} and "failed" not in left_out
    assert [states(videos)[video] for video in (A, C, E)] == ["partial", "partial", "complete"]
    videos = refresh(tmp_path, PLAN).videos
    assert commenters(videos) == {A: 6, C: 3, E: 2} and "partial" not in states(videos).values()


@pytest.mark.parametrize(
    ("where", "faults", "cause"),
    [(f"next {C}|0", EMPTY, "stayed empty"), (f"html {C}", [503] * 4, "date and category")],
)
def test_a_video_whose_comments_or_page_never_came_is_tried_again(
    site, tmp_path, where, faults, cause
):
    site.faults[where] = faults[:]
    with pytest.warns(DataWarning, match=cause):
        videos, left_out, _ = crawl(tmp_path, PLAN)
    assert C not in videos.ids and left_out["failed"] == [C]
    videos, left_out, _ = crawl(tmp_path, PLAN)
    assert commenters(videos)[C] == 3 and "failed" not in left_out


def test_an_empty_page_of_a_search_is_not_taken_for_its_end(site, tmp_path):
    site.faults["search dogs|2"] = EMPTY[:]
    assert "could not be listed" in crawl(tmp_path, PLAN).stopped


def test_a_search_that_ends_short_is_reported(site, tmp_path):
    with pytest.warns(DataWarning, match="the crawl has 0.00278 hours"):
        crawl(tmp_path, PLAN)


@pytest.mark.parametrize("muxed", [True, False])
def test_hls_tracks_are_joined_and_start_together(site, tmp_path, muxed):
    site.videos[C] = Video([1], hls=True, muxed=muxed)
    (path,) = crawl(tmp_path, Plan((f"youtu.be/{C}",), pause=0)).videos.playable["path"]
    assert path.endswith(".mp4") and read_sound(path).std() > 0.3
    with av.open(path) as joined:
        starts = [float(stream.start_time * stream.time_base) for stream in joined.streams]
    assert starts == pytest.approx([0, 0], abs=0.1)


@pytest.mark.parametrize(
    "refusal",
    [
        "Video unavailable. This content isn't available.",
        "Video unavailable. This video is restricted. Please check the network administrator",
    ],
)
def test_a_block_on_the_client_stops_and_loses_no_video(site, tmp_path, refusal):
    ids = [f"video{number:06d}" for number in range(7)]
    site.videos |= dict.fromkeys(ids, video := Video([1], muxed=True, refusal=refusal))
    site.lists["cats"], plan = ids, Plan(("cats",), pause=0)
    _, left_out, stopped = crawl(tmp_path, plan)
    assert "blocking this client" in stopped and left_out == {"unavailable": ids[:5]}
    video.refusal = ""
    videos, left_out, _ = crawl(tmp_path, plan)
    assert list(videos.ids) == ids and not left_out
    video.refusal = refusal
    assert "blocking this client" in refresh(tmp_path, plan).stopped
    video.refusal, video.users = "", [1, 2]
    assert commenters(refresh(tmp_path, plan).videos) == dict.fromkeys(ids, 2)


def test_many_private_videos_are_no_block(site, tmp_path):
    ids = [f"video{number:06d}" for number in range(7)]
    site.videos |= dict.fromkeys(ids, Video(refusal="Video unavailable. This video is private"))
    site.lists["cats"] = ids
    assert crawl(tmp_path, Plan(("cats",), pause=0))[1:] == ({"vanished": ids}, "")


def test_restricted_mode_stops_and_is_not_stored_as_comments_disabled(site, tmp_path):
    site.videos[C] = Video(None, notice="Restricted Mode has hidden comments for this video.")
    videos, _, stopped = crawl(tmp_path, PLAN)
    assert "Restricted Mode" in stopped and list(videos.ids) == [A]


@pytest.mark.parametrize(("age", "precision"), [("2d ago", "day"), ("3mo ago", "month")])
def test_short_ages_have_their_own_precision(site, tmp_path, age, precision):
    site.videos[C].age = age
    videos = crawl(tmp_path, Plan((f"youtu.be/{C}",), pause=0)).videos
    assert set(videos.comments["time_precision"]) == {precision}


def test_a_trial_takes_few_comments_and_a_refresh_the_rest(site, tmp_path):
    site.videos[C].users = list(range(20))
    words = ["crawl", "--to", tmp_path, "--pause", 0, "--no-extract"]
    trial = vidrec_lab(*words, f"youtu.be/{C}", f"youtu.be/{E}", "--max-comments", 3)
    assert "1 with only part of their comments; --refresh" in trial.stdout
    assert commenters(Collection.open(tmp_path)) == {C: 3, E: 2}
    assert f"next {C}|4" not in site.asked
    vidrec_lab(*words, "--refresh")
    videos = Collection.open(tmp_path)
    assert commenters(videos) == {C: 20, E: 2} and states(videos)[C] == "complete"


def test_a_capped_or_looping_list_is_marked_partial(site, tmp_path):
    site.faults[f"next {C}|2"] = [site._next(f"{C}|0")]
    videos = crawl(tmp_path, replace(PLAN, max_comments=3)).videos
    assert [states(videos)[video] for video in (A, C, E)] == ["partial", "partial", "complete"]
    assert commenters(videos)[A] == 3


def test_a_503_is_retried(site, tmp_path):
    for name in (f"next {A}|2", "search cats|2", f"media picture/{C}"):
        site.faults[name] = [503, 503]
    videos, left_out, _ = crawl(tmp_path, PLAN)
    assert commenters(videos) == {A: 6, C: 3, E: 2} and "failed" not in left_out
    assert not any(site.faults.values())


@pytest.mark.parametrize(
    "where", [f"next {C}|2", f"watch {C}", f"html {C}", f"media sound/{C}", "search dogs|2"]
)
def test_a_429_stops_with_advice_and_keeps_what_it_has(site, tmp_path, where):
    site.faults[where] = [429]
    result = vidrec_lab("crawl", "cats", "dogs", "--to", tmp_path, "--pause", 0)
    assert result.exit_code == 1 and "Wait an hour" in result.stderr
    assert site.asked[-1] == where.replace("html", "watch")
    assert list(Collection.open(tmp_path).ids) == [A]


@pytest.mark.parametrize("query", ["bts members", "captcha"])
def test_words_in_a_query_do_not_change_what_an_error_means(site, tmp_path, query):
    site.lists[query] = site.lists["dogs"]
    site.faults[f"search {query}|2"] = [503] * 9
    assert "could not be listed" in crawl(tmp_path, Plan((query,), pause=0)).stopped


def test_letters_in_an_id_do_not_make_it_vanish(site, tmp_path):
    site.videos["xxDRMxxxxxx"] = Video(refusal="Something odd")
    with pytest.warns(DataWarning, match="failed"):
        left_out = crawl(tmp_path, Plan(("youtu.be/xxDRMxxxxxx",), pause=0)).left_out
    assert left_out == {"failed": ["xxDRMxxxxxx"]}


def test_a_bot_check_stops_but_an_age_check_does_not(site, tmp_path):
    site.videos[C].refusal = "Sign in to confirm your age"
    site.videos[B].refusal = "Sign in to confirm you're not a bot"
    videos, left_out, stopped = crawl(tmp_path, PLAN)
    assert "not a bot" in stopped and list(videos.ids) == [A, D]
    assert left_out["vanished"] == [C, GONE]


def test_many_failures_stop_the_crawl_but_do_not_bar_the_next(site, tmp_path):
    broken = [f"broken{number:05d}" for number in range(6)]
    site.videos |= dict.fromkeys(broken, Video(refusal="Something odd"))
    site.lists["cats"] = [*broken, E]
    with pytest.warns(DataWarning, match="Something odd"):
        first, second = (crawl(tmp_path, Plan(("cats",), pause=0)) for _ in range(2))
    assert first.videos is None and "in a row" in first.stopped
    assert list(second.videos.ids) == [E]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_killed_crawl_resumes_to_the_same_collection(site, tmp_path, name):
    how = signal.Signals[name]
    script = (
        "import signal, sys; from sources.fake_youtube import factory;"
        "from vidrec_lab.sources.crawl import Plan, crawl;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "crawl(sys.argv[1], Plan(('cats', 'dogs'), pause=0), factory(sys.argv[2]))"
    )
    site.faults[f"next {C}|2"] = [lambda: child.send_signal(how) or time.sleep(0.3) or 503]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    child = subprocess.Popen(
        [sys.executable, "-c", script, tmp_path / "a", site.base], env=environment
    )
    assert child.wait(120) == -how
    assert store.is_collection(tmp_path / "a") == (how == signal.SIGINT)
    site.asked.clear()
    resumed = crawl(tmp_path / "a", PLAN).videos
    assert f"watch {A}" not in site.asked
    assert resumed.fingerprint == crawl(tmp_path / "b", PLAN).videos.fingerprint


def test_a_refresh_adds_only_new_comments_and_resumes(site, tmp_path):
    before = crawl(tmp_path, PLAN).videos
    site.videos[A].users.append(6)
    site.videos[E].users.append(77)
    site.videos[E].title = "Renamed"
    site.videos[C].refusal = "Private video"
    site.faults[f"watch {D}"] = [429]
    assert refresh(tmp_path, PLAN).stopped
    site.asked.clear()
    after, left_out, _ = refresh(tmp_path, PLAN)
    assert site.asked.index(f"watch {D}") < site.asked.index(f"watch {A}")
    assert f"media picture/{E}" not in site.asked
    assert commenters(after) == {A: 7, C: 3, E: 3} and C in left_out["vanished"]
    assert after.users[:-1].equals(before.users) and after.comments[:-2].equals(before.comments)
    assert after.videos[["source", "title"]].equals(before.videos[["source", "title"]])
    assert after.media.equals(before.media)


def test_an_import_over_a_crawl_ends_it(site, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "videos.csv").write_text("video_id\nx\n")
    words = ["import", "folder", tmp_path / "in", "--to", tmp_path / "c"]
    files = crawl(tmp_path / "c", PLAN).videos.media["path"]
    # A killed crawl has its state and its media, and no manifest yet.
    (tmp_path / "c" / store.MANIFEST).unlink()
    assert "unfinished crawl" in vidrec_lab(*words).stderr
    assert vidrec_lab(*words, "--overwrite").exit_code == 0
    with pytest.raises(InputError, match="was not crawled"):
        crawl(tmp_path / "c", PLAN)
    assert list(refresh(tmp_path / "c", PLAN).videos.ids) == ["x"]
    with pytest.raises(InputError, match="was not crawled"):
        crawl(tmp_path / "c", PLAN)
    assert all(Path(path).is_file() for path in files)


def test_a_crawl_keeps_out_of_other_work(site, tmp_path):
    imported = collection_of({A: [1]}).save(tmp_path / "imported")
    with pytest.raises(InputError, match="was not crawled"):
        crawl(imported.folder, PLAN)
    with only_one(tmp_path / "c"), pytest.raises(InputError, match="another crawl"):
        crawl(tmp_path / "c", PLAN)
    assert "--hours must be" in vidrec_lab("crawl", "--to", tmp_path, "--hours", "nan").stderr
    assert not site.asked
