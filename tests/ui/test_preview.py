import shutil

import cv2
import numpy as np
import pytest
from builders import write_clip
from plain_content import frame_by_decoding

from vidrec_lab.collection.media import audio, decode, preview
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.sources.assemble import Draft, assemble
from vidrec_lab.support.errors import MediaError


def holding(*paths):
    return assemble(Draft(media={path.name: path for path in paths}), "test", b"key")


def apart(one, other):
    other = cv2.resize(other, one.shape[1::-1], interpolation=cv2.INTER_AREA)
    return np.abs(one.astype(float) - other).mean()


@pytest.mark.parametrize("video", ["query", "old", "flash"])
@pytest.mark.parametrize("time", [0.0, 2.9, 3.0, 4.45, 99.0])
def test_seeking_finds_the_frame_that_plain_decoding_does(clips, video, time):
    assert apart(preview.frame_at(clips[video], time), frame_by_decoding(clips[video], time)) < 1


@pytest.mark.parametrize("video", ["old", "flash"])
def test_an_old_format_becomes_a_whole_mp4_once(tiny, clips, video):
    assert not preview.plays_in_browsers(clips[video])
    made = preview.clip(tiny, video)
    assert preview.plays_in_browsers(made)
    assert decode.probe(made).frames == 60
    assert apart(*(frame_by_decoding(path, 4.0) for path in (made, clips[video]))) < 6
    written = made.stat().st_mtime_ns
    assert preview.clip(tiny, video).stat().st_mtime_ns == written


def test_a_playable_file_is_converted_only_if_large_and_keeps_its_sound(tmp_path, monkeypatch):
    frames = [(n / 5, np.full((400, 800, 3), 20 * n, np.uint8)) for n in range(10)]
    write_video(tmp_path / "a.mp4", frames, 0.5 * np.sin(np.arange(32_000) / 5), rate=5)
    videos = holding(tmp_path / "a.mp4")
    assert preview.clip(videos, "a.mp4") == tmp_path / "a.mp4"
    monkeypatch.setattr(preview, "MAX_UNTOUCHED_BYTES", 100)
    made = preview.clip(videos, "a.mp4")
    assert (decode.probe(made).width, decode.probe(made).height) == (640, 320)
    assert audio.read_sound(made).std() == pytest.approx(0.5 / np.sqrt(2), rel=0.1)


def test_a_thumbnail_is_from_a_third_of_the_way_in_and_keeps_its_colours(tmp_path):
    black, red = np.zeros((2, 48, 64, 3), np.uint8)
    red[..., 0] = 200
    write_video(tmp_path / "a.mp4", [(n, black if n < 3 else red) for n in range(9)], rate=1)
    thumbnail = cv2.imread(str(preview.still(holding(tmp_path / "a.mp4"), "a.mp4")))
    assert thumbnail[..., ::-1].mean(axis=(0, 1)) == pytest.approx([200, 0, 0], abs=6)


def test_missing_media_is_named(tiny, tmp_path):
    with pytest.raises(MediaError, match="words has no media"):
        preview.still(tiny, "words")
    videos = holding(write_clip(tmp_path / "a.mp4"))
    shutil.move(tmp_path / "a.mp4", tmp_path / "b.mp4")
    with pytest.raises(MediaError, match=r"a\.mp4 was moved"):
        preview.clip(videos, "a.mp4")


def test_stills_of_real_codecs_are_the_right_frames(real_data):
    files = [p for p in (real_data / "codecs").iterdir() if p.suffix in decode.VIDEO_SUFFIXES]
    assert files
    for path in files:
        assert apart(preview.frame_at(path, 0.7), frame_by_decoding(path, 0.7)) < 4, path.name
    anamorphic = next(path for path in files if path.name.startswith("weird_aspect"))
    assert preview.frame_at(anamorphic, 0.7).shape[:2] == (230, 400)
