import itertools

import cv2
import numpy as np
import pytest
from linked import listed

import vidrec_lab as vl
from vidrec_lab.collection.media import keypoints as kp
from vidrec_lab.collection.media.edits import write_copy
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.recommenders.network.links import pages_of
from vidrec_lab.recommenders.network.signals import signals_of
from vidrec_lab.sources.folder import import_folder


def film(path, scenes, logo=False):
    """Three seconds of each numbered scene; scene 0 is black."""
    frames = []
    for scene in scenes:
        patches = np.random.default_rng(scene).integers(0, 255 * bool(scene) + 1, (18, 32, 3))
        frame = cv2.resize(patches.astype(np.uint8), (320, 180), interpolation=cv2.INTER_CUBIC)
        if logo:
            cv2.rectangle(frame, (0, 150), (320, 180), (0, 0, 0), -1)
            cv2.putText(frame, "THE SAME CHANNEL 24/7", (8, 172), 0, 0.7, (255, 255, 255), 2)
        frames += [frame] * 12
    write_video(path, ((at / 4, frame) for at, frame in enumerate(frames)), rate=4)
    return kp.keypoints(path)


@pytest.mark.parametrize("edit", ["reencoded", "brightened", "logo", "cropped", "letterboxed"])
def test_an_edited_copy_matches(tmp_path, edit):
    original = film(tmp_path / "a.mp4", [1, 2])
    write_copy(tmp_path / "a.mp4", edit, tmp_path / "b.mp4")
    assert kp.near_duplicate_share(original, kp.keypoints(tmp_path / "b.mp4")) >= 0.5


def test_the_share_is_graded_and_a_shared_caption_is_no_match(tmp_path):
    one, half, other = (
        film(tmp_path / f"{at}.mp4", scenes, logo=True)
        for at, scenes in enumerate([[1, 2], [3, 1], [4, 5]])
    )
    assert kp.near_duplicate_share(one, half) == 0.5
    assert kp.near_duplicate_share(one, other) == 0


def test_a_blank_video_is_unknown_and_no_pixels_are_kept(tmp_path):
    blank, one = film(tmp_path / "a.mp4", [0]), film(tmp_path / "b.mp4", [1])
    assert np.isnan(kp.near_duplicate_share(blank, one))
    assert {name: array.shape[1:] for name, array in one.items()} == {
        "points": (2,),
        "descriptors": (32,),
        "offsets": (),
    }


def test_one_moved_file_gives_relevant_the_error_that_cr_gives(tmp_path):
    (raw := tmp_path / "raw").mkdir()
    for scene, video in enumerate("abc", start=7):
        film(raw / f"{video}.mp4", [scene])
    (raw / "links.csv").write_text("source,target,position\na,b,1\nb,c,1\n")
    videos = import_folder(raw, tmp_path / "videos")
    (raw / "b.mp4").rename(tmp_path / "elsewhere.mp4")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIDREC_LAB_CACHE", str(tmp_path / "cache"))
        for method in vl.Content(), vl.Relevant():
            with pytest.raises(vl.Unsupported, match=r"b\.mp4 was moved or changed"):
                method.fit(videos)


def test_matching_agrees_with_opencv():
    rng = np.random.default_rng(0)
    theirs = rng.integers(0, 256, (40, 32), dtype=np.uint8)
    theirs[1] = theirs[0]
    ours = theirs ^ np.packbits(rng.random((40, 256)) < 0.18, axis=1)
    expected = [
        best.trainIdx
        if best.distance <= kp.CLOSE_BITS and best.distance < kp.RATIO * second.distance
        else -1
        for best, second in cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(ours, theirs, 2)
    ]
    found = kp.nearest_points(ours.view(np.uint64), theirs.view(np.uint64), np.array([0, 40]))
    assert found[0].tolist() == expected
    assert 5 < expected.count(-1) < 35


@pytest.mark.slow
def test_the_demo_has_every_signal_and_its_copies_look_alike(small_demo):
    signals = signals_of(small_demo, pages_of(small_demo))
    assert set(signals.known().values()) == {1}
    ends = (small_demo.ids[end] for end in signals.edges.T)
    grades = vl.Judgments.stored(small_demo, "truth").grades(*ends)
    assert signals.visual[grades == 5].mean() > 0.2 > 0.01 > signals.visual[grades == 1].mean()
    assert len(listed(vl.Relevant(), small_demo)) == len(small_demo)


def test_unrelated_real_clips_do_not_match(real_data):
    clips = [kp.keypoints(path) for path in sorted(real_data.glob("web-clips/**/video*.mp4"))[:8]]
    shares = [kp.near_duplicate_share(*pair) for pair in itertools.combinations(clips, 2)]
    assert shares == [0] * 28
