import av
import numpy as np
import pytest
from PIL import Image

from vidrec_lab.collection.media import audio, decode, metadata, preview
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.support.errors import MediaError

SECRET = "Annabel at /home/annabel"


def tagged(path, trimmed=0):
    """A sideways clip with sound, and a secret in the container, the streams and each frame."""
    rng = np.random.default_rng(0)
    frames = [(n / 10, rng.integers(0, 255, (32, 48, 3), np.uint8)) for n in range(10)]
    write_video(
        plain := path.with_name("plain.mp4"), frames, np.sin(np.arange(16_000) / 5), rate=10
    )
    note = b"\x06\x05" + bytes([16 + len(SECRET)]) + b"u" * 16 + SECRET.encode() + b"\x80"
    with av.open(str(plain)) as source, av.open(str(path), "w") as target:
        target.metadata.update(artist=SECRET, location="+48.8577+002.2950/")
        copies = [target.add_stream_from_template(stream) for stream in source.streams]
        for copy in copies:
            copy.metadata["handler_name"] = SECRET
        for old in filter(lambda packet: packet.size, source.demux()):
            extra = len(note).to_bytes(4) + note if old.stream.type == "video" else b""
            new, shift = av.Packet(extra + bytes(old)), round(trimmed / old.time_base)
            new.pts, new.dts, new.time_base = old.pts - shift, old.dts - shift, old.time_base
            new.is_keyframe, new.stream = old.is_keyframe, copies[old.stream.index]
            new.duration = old.duration
            target.mux(new)
    # An MP4 track holds its display matrix as nine numbers, 44 bytes after the name `tkhd`.
    content = bytearray(path.read_bytes())
    start, quarter_turn = content.index(b"tkhd") + 44, np.array([0, -1, 0, 1, 0, 0, 0, 0, 2**14])
    content[start : start + 36] = (quarter_turn * 2**16).astype(">i4").tobytes()
    path.write_bytes(content)
    assert content.count(SECRET.encode()) > 10
    return path


def test_a_clip_keeps_its_frames_sound_and_rotation_and_nothing_else(tmp_path):
    source, target = tagged(tmp_path / "a.mp4"), tmp_path / "b.mp4"
    metadata.copy_clip(source, target)
    assert b"nnabel" not in target.read_bytes()
    with av.open(str(target)) as clean:
        assert set(clean.metadata) <= {"major_brand", "minor_version", "compatible_brands"}
        # FFmpeg and Chromium forgive a frame that does not begin with its length. Firefox does not.
        frame = bytes(next(clean.demux(video=0)))
        assert int.from_bytes(frame[:4]) == len(frame) - 4
    before, after = ([pixels for _, pixels in decode.frames(path)] for path in (source, target))
    assert np.shape(after) == (10, 48, 32, 3)
    np.testing.assert_array_equal(before, after)
    np.testing.assert_array_equal(audio.read_sound(source), audio.read_sound(target))


def test_frames_that_were_trimmed_off_are_not_copied(tmp_path):
    with pytest.raises(MediaError, match="trimmed off"):
        metadata.copy_clip(tagged(tmp_path / "a.mp4", trimmed=0.5), tmp_path / "b.mp4")
    assert not (tmp_path / "b.mp4").exists()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_a_picture_is_turned_upright_and_loses_its_tags(tmp_path, suffix):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "videos.csv").write_text("video_id,title\na,Red\n")
    source = tmp_path / "in" / f"a{suffix}"
    tags = Image.Exif()
    tags.update({0x013B: SECRET, 0x0112: 6})  # the artist, and a quarter turn
    Image.new("RGB", (40, 20), (200, 0, 0)).save(source, exif=tags)
    assert SECRET.encode() in source.read_bytes()
    target = preview.still(import_folder(source.parent, tmp_path / "out"), "a")
    assert SECRET.encode() not in target.read_bytes()
    assert Image.open(target).size == (20, 40)
    assert Image.open(target).getpixel((5, 5)) == pytest.approx((200, 0, 0), abs=6)
