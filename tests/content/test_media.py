import av
import numpy as np
import pytest
from builders import vidrec_lab, write_clip

import vidrec_lab as vl
from vidrec_lab.collection.media import audio, decode, extraction
from vidrec_lab.collection.media.edits import EDITS, write_copy
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.collection.media.keyframes import analyse, keyframes
from vidrec_lab.recommenders.series import series_of
from vidrec_lab.sources.assemble import Draft, create
from vidrec_lab.support.errors import DataWarning, MediaError


def test_shots_and_keyframes(tmp_path):
    found = analyse(write_clip(tmp_path / "a.mp4", shots=(25, 6, 12)))
    assert found["shot_frames"].tolist() == [0, 25, 31]
    # A second apart from each start; the short shot gives its first and last frames.
    assert found["time"] == pytest.approx([0, 1, 2, 2.5, 3.0, 3.1, 4.1])
    assert found["shot"].tolist() == [0, 0, 0, 1, 1, 2, 2]


def test_keyframes_go_by_timestamp_at_a_variable_rate(tmp_path):
    times = [3, 3.1, 3.2, 3.3, 4.05, 4.1, 6.5, 6.6, 7.0]
    write_video(tmp_path / "a.mp4", ((t, np.full((32, 32, 3), 90, np.uint8)) for t in times))
    assert analyse(tmp_path / "a.mp4")["time"] == pytest.approx([0, 1.05, 3.5, 4.0], abs=1e-3)


def remux(source, target, **options):
    with av.open(str(source)) as old, av.open(str(target), "w", options=options) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in old.demux(video=0):
            if packet.size:
                packet.stream = stream
                new.mux(packet)
    return target


@pytest.mark.parametrize(
    ("name", "options"),
    [("b.mp4", {}), ("b.mp4", {"movflags": "faststart"}), ("b.mkv", {}), ("b.flv", {})],
)
def test_a_truncated_file_is_named_as_such(tmp_path, name, options):
    whole = remux(write_clip(tmp_path / "a.mp4", (30, 30, 30)), tmp_path / name, **options)
    assert decode.probe(whole).duration == pytest.approx(9, abs=0.2)
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size * 6 // 10])
    with pytest.raises(MediaError, match="truncated"):
        decode.probe(whole)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"notes\n" * 500, "not a video"),
        (b"ffconcat version 1.0\nfile a.mp4\n", "not a video"),
    ],
)
def test_what_is_not_a_video_is_named(tmp_path, content, cause):
    write_clip(tmp_path / "a.mp4")
    (tmp_path / "b.mp4").write_bytes(content)
    with pytest.raises(MediaError, match=cause):
        decode.probe(tmp_path / "b.mp4")


@pytest.mark.parametrize("name", ["b.mp4", "100%d.mp4", "http:b.mp4"])
def test_odd_names_and_tags_do_not_stop_a_file_from_being_read(tmp_path, name):
    clip = write_clip(tmp_path / "a.mp4").read_bytes()
    assert b"Lavf" in clip
    (tmp_path / name).write_bytes(clip.replace(b"Lavf", b"L\xe9\xfff"))
    assert decode.probe(tmp_path / name).frames == 20


def test_extraction_resumes_and_outlives_the_files(tmp_path):
    files = {f"v{n}": write_clip(tmp_path / f"{n}.mp4", seed=900 + n) for n in range(3)}
    videos = create(Draft(media=files), tmp_path / "c")
    extraction.extract(videos.subset(np.arange(2)), keyframes(), jobs=1)
    files["v0"].unlink()
    assert series_of(videos).lengths.tolist() == [1, 1, 1]
    with pytest.raises(vl.Unsupported, match="moved or changed"):
        extraction.extract(videos, keyframes(0.5), jobs=1)


def test_a_video_of_one_frame_scores_nothing_and_says_so(tmp_path):
    shots = {"one": (1,), "b": (30,), "c": (30,)}
    files = {name: write_clip(tmp_path / f"{name}.mp4", frames) for name, frames in shots.items()}
    videos = create(Draft(media=files), tmp_path / "c")
    methods = {name: vl.method(name) for name in ("CR", "CR-DTW", "CR-ERP")}
    with pytest.warns(DataWarning, match="one has no signatures"):
        table = vl.run(methods, videos, ["one", "b"]).table
    assert table[["query", "video", "score"]].to_numpy().tolist() == [["b", "c", 1.0]] * 3


def test_tempo_is_found_and_silence_has_none(tmp_path):
    clock = np.arange(8 * audio.RATE) / audio.RATE
    sound = np.exp(-8 * (clock * 100 / 60 % 1)) * np.sin(2000 * clock) / 2
    frames = [(float(t), np.zeros((16, 16, 3), np.uint8)) for t in range(8)]
    write_video(tmp_path / "beat.mp4", frames, sound, rate=1)
    assert audio.analyse(tmp_path / "beat.mp4")["tempo"] == pytest.approx([100, 0], abs=3)
    assert np.isnan(audio.analyse(write_clip(tmp_path / "mute.mp4"))["tempo"]).all()


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """Eight seconds that brighten as they go, with a dark left half; and each edit of them."""
    folder = tmp_path_factory.mktemp("edits")
    halves = np.repeat([0, 60], 60)[None, :, None] + np.zeros((90, 120, 3))
    frames = ((n / 10, (halves + 40 + n).astype(np.uint8)) for n in range(80))
    write_video(folder / "original.mp4", frames, np.zeros(8 * audio.RATE), rate=10)
    for edit in EDITS:
        write_copy(folder / "original.mp4", edit, folder / f"{edit}.mp4")
    return lambda name: list(decode.frames(folder / f"{name}.mp4"))


@pytest.mark.parametrize(
    ("edit", "shape", "count", "last", "left"),
    [
        ("reencoded", (180, 240), 80, 7.9, 40),
        ("brightened", (90, 120), 80, 7.9, 70),
        ("contrast", (90, 120), 80, 7.9, 128 - 0.7 * 88),
        ("logo", (90, 120), 80, 7.9, 40),
        ("cropped", (72, 96), 80, 7.9, 40),
        ("flipped", (90, 120), 80, 7.9, 100),
        ("letterboxed", (120, 120), 80, 7.9, 40),
        ("15fps", (90, 120), 120, 119 / 15, 40),
        ("trimmed", (90, 120), 47, 4.6, 73),
        ("faster", (90, 120), 80, 7.9 / 1.2, 40),
        ("swapped", (90, 120), 80, 7.9, 92),
    ],
)
def test_each_edit_does_what_it_says(edited, edit, shape, count, last, left):
    frames = edited(edit)
    first = frames[0][1]
    assert (first.shape[:2], len(frames)) == (shape, count)
    assert frames[-1][0] == pytest.approx(last, abs=0.01)
    assert first[shape[0] // 2, 10].mean() == pytest.approx(left, abs=4)


def test_the_logo_covers_a_quarter_by_a_sixth(edited):
    changed = np.abs(edited("logo")[0][1].astype(int) - edited("original")[0][1]).sum(axis=2) > 180
    assert changed.mean() == pytest.approx(1 / 24, rel=0.15)


def test_the_edit_verb_adds_bare_copies_and_their_judgments(tmp_path):
    (tmp_path / "in").mkdir()
    write_clip(tmp_path / "in" / "long.mp4", (40, 30))
    write_clip(tmp_path / "in" / "short.mp4", (20,), seed=1)
    (tmp_path / "in" / "comments.csv").write_text("video_id,user_id\nlong,a\nshort,a\nshort,b\n")
    arguments = ("edit", tmp_path / "in", "--to", tmp_path / "out", "--only", "flipped")
    result = vidrec_lab(*arguments, "--only", "trimmed")
    assert "no trimmed copy of short.mp4" in result.stderr
    videos = vl.Collection.open(tmp_path / "out")
    judged = vl.Judgments.stored(videos, "copies")
    assert sorted(judged.table["query"] + judged.table["edit"]) == [
        "longflipped",
        "longtrimmed",
        "shortflipped",
    ]
    copies = videos.rows(judged.table["video"])
    assert videos.incidence[copies].nnz == 0
    assert videos.incidence[videos.rows(["long", "short"])].sum(axis=1).tolist() == [1, 2]
    assert not any("long" in video or "short" in video for video in judged.table["video"])
    assert vl.run({"CR": vl.Content()}, videos, ["long"], 1).table["video"][0] in set(
        judged.table["video"]
    )
    assert "already exists" in vidrec_lab(*arguments).stderr
