"""Files are read as a player shows them, and their stored features heal."""

import errno

import av
import numpy as np
import pytest
from builders import write_clip
from plain_content import frame_by_decoding

import vidrec_lab as vl
from vidrec_lab.collection.media import decode, extraction
from vidrec_lab.collection.media.keyframes import analyse, keyframes
from vidrec_lab.sources.assemble import Draft, create
from vidrec_lab.support.errors import DataWarning, MediaError


def remux(sources, target, shift=0, change=lambda streams: None):
    """Copy the picture of each source into one file, `shift` seconds later."""
    with av.open(str(target), "w") as new:
        olds = [av.open(str(source)) for source in sources]
        streams = [new.add_stream_from_template(old.streams.video[0]) for old in olds]
        change(streams)
        for old, stream in zip(olds, streams, strict=True):
            for packet in old.demux(video=0):
                if packet.size:
                    ticks = int(shift / packet.time_base)
                    packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                    packet.stream = stream
                    new.mux(packet)
            old.close()
    return target


def damage(path, numbers):
    with av.open(str(path)) as container:
        spans = [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]
    content = bytearray(path.read_bytes())
    for start, size in (spans[number] for number in numbers):
        content[start : start + size] = bytes(size)
    path.write_bytes(content)
    return path


def test_a_lead_in_that_an_edit_list_hides_is_not_counted(tmp_path):
    cut = remux([write_clip(tmp_path / "a.mp4", (50,))], tmp_path / "cut.mp4", shift=-3)
    about = decode.probe(cut)
    assert (about.duration, about.frames) == (pytest.approx(2, abs=0.11), 20)
    assert len(list(decode.frames(cut))) == 20


@pytest.mark.parametrize("second_starts", [100, 5, 3700])
def test_joined_recordings_last_as_long_as_they_play(tmp_path, second_starts):
    clip = write_clip(tmp_path / "a.mp4", (30,))
    parts = [remux([clip], tmp_path / "part.ts", at).read_bytes() for at in (100, second_starts)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert decode.probe(tmp_path / "joined.ts").duration == pytest.approx(6, abs=0.15)
    times = [time for time, _ in decode.frames(tmp_path / "joined.ts", 8)]
    assert times == pytest.approx(np.arange(60) / 10, abs=0.01)


@pytest.mark.parametrize(("name", "other_frames"), [("two.mkv", 10), ("two.mp4", 1)])
def test_the_stream_is_the_one_that_a_player_picks(tmp_path, name, other_frames):
    def mark_default(streams):
        streams[other_frames > 1].disposition = av.stream.Disposition.default.value

    clips = [write_clip(tmp_path / f"{count}.mp4", (count,)) for count in (other_frames, 30)]
    assert decode.probe(remux(clips, tmp_path / name, change=mark_default)).frames == 30


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_all_eight_orientations_are_shown_as_marked(tmp_path, turns, mirrored):
    # An MP4 track holds its display matrix as nine numbers, 44 bytes after the name `tkhd`.
    (a, b), (c, d) = np.linalg.matrix_power([[0, -1], [1, 0]], turns) * [1 - 2 * mirrored, 1]
    matrix = (np.array([a, b, 0, c, d, 0, 0, 0, 2**14]) * 2**16).astype(">i4").tobytes()
    plain = write_clip(tmp_path / "a.mp4", (2,))
    content = bytearray(plain.read_bytes())
    start = content.index(b"tkhd") + 44
    content[start : start + 36] = matrix
    (tmp_path / "b.mp4").write_bytes(content)
    expected = np.rot90(frame_by_decoding(plain, 0), turns)[:, :: -1 if mirrored else 1]
    assert np.array_equal(frame_by_decoding(tmp_path / "b.mp4", 0), expected)
    about = decode.probe(tmp_path / "b.mp4")
    assert (about.height, about.width) == expected.shape[:2]


@pytest.mark.parametrize(
    ("space", "planes", "rgb"),
    [("YCgCo", (115, 106, 184), (204, 90, 76)), ("ICtCp", (126, 128, 128), (128, 128, 128))],
)
def test_rare_colour_spaces_are_decoded(tmp_path, space, planes, rgb):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        options = {"x264-params": f"colormatrix={space}", "crf": "5"}
        stream = container.add_stream("libx264", 10, options, width=32, height=32)
        pixels = np.repeat(planes, (32, 8, 8))[:, None].repeat(32, 1).astype(np.uint8)
        for _ in range(3):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "yuv420p")))
        container.mux(stream.encode(None))
    found = list(decode.frames(tmp_path / "a.mp4", 8))
    assert [time for time, _ in found] == pytest.approx([0, 0.1, 0.2])
    assert found[0][1][4, 4] == pytest.approx(rgb, abs=4)


def test_a_damaged_frame_is_skipped_and_counted(tmp_path):
    files = {name: write_clip(tmp_path / f"{name}.mp4", (40,), 11) for name in ("good", "glitch")}
    damage(files["glitch"], [22])
    videos = create(Draft(media=files), tmp_path / "c")
    with pytest.warns(DataWarning, match="glitch: 1 damaged frame was skipped"):
        assert extraction.problems(videos, keyframes()) == {}
    with pytest.warns(DataWarning, match="skipped"):
        assert vl.run({"CR": vl.Content()}, videos, ["good"]).table["video"].tolist() == ["glitch"]


def test_a_file_of_mostly_damaged_frames_is_given_up(tmp_path):
    with pytest.raises(MediaError, match="damaged: 30 of its"):
        analyse(damage(write_clip(tmp_path / "a.mp4", (40,)), range(10, 40)))


@pytest.fixture
def videos(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDREC_LAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    files = {f"v{n}": write_clip(tmp_path / f"{n}.mp4", seed=n) for n in range(2)}
    return create(Draft(media=files), tmp_path / "c")


@pytest.mark.parametrize(
    "spoil", [lambda _: b"", lambda old: old[:-40], lambda old: old[:600] + b"junk" + old[604:]]
)
def test_damaged_features_are_computed_again(videos, spoil):
    before = next(extraction.features(videos, keyframes()))
    stored = extraction.locate(videos, keyframes(), videos.playable["digest"]["v0"])
    stored.write_bytes(spoil(stored.read_bytes()))
    assert np.array_equal(
        next(extraction.features(videos, keyframes()))["blocks"], before["blocks"]
    )


@pytest.mark.parametrize("admitted", [True, False])
def test_a_shortage_of_memory_is_not_remembered(videos, monkeypatch, admitted):
    def fail(*_):
        if admitted:
            raise av.error.MemoryError(errno.ENOMEM, "Cannot allocate memory")
        raise av.error.InvalidDataError(1, "Invalid data found when processing input")

    with monkeypatch.context() as short:
        short.setattr(decode, "upright", fail)
        if not admitted:
            short.setattr(decode, "_ROOM_TO_DECODE", 2**60)
        with pytest.raises(OSError, match="memory ran out"):
            extraction.extract(videos, keyframes(), jobs=1)
    assert extraction.problems(videos, keyframes()) == {}


@pytest.mark.parametrize("method", ["CR", "AFFRF"])
def test_a_moved_file_is_an_error_and_never_a_dropped_signal(videos, tmp_path, method):
    (tmp_path / "1.mp4").unlink()
    assert extraction.obtainable(videos, keyframes())
    with pytest.raises(vl.Unsupported, match=r"1\.mp4 was moved or changed"):
        vl.run({method: vl.method(method)}, videos, ["v0"])
