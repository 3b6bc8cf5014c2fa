import cv2
import numpy as np
import pytest

import vidrec_lab as vl
from vidrec_lab.collection.media import decode
from vidrec_lab.collection.media.keyframes import analyse
from vidrec_lab.sources.copies import add_copies
from vidrec_lab.sources.folder import import_folder

pytestmark = pytest.mark.filterwarnings("ignore::vidrec_lab.support.errors.DataWarning")


def test_the_shots_of_bikes(real_data):
    found = analyse(real_data / "shots" / "bikes.mp4")["shot_frames"]
    assert found == pytest.approx([0, 30, 76, 137, 187, 242], abs=1)


def test_every_codec_is_read_upright(real_data):
    files = [p for p in (real_data / "codecs").iterdir() if not p.name.startswith("LICENSE")]
    assert len(files) == 17
    turned = 0
    for path in files:
        about, (_, ours) = decode.probe(path), next(decode.frames(path))
        assert ours.shape[:2] == (about.height, about.width) and len(analyse(path)["time"]) >= 2
        capture = cv2.VideoCapture(str(path))
        if capture.get(cv2.CAP_PROP_ORIENTATION_META):
            theirs = capture.read()[1][:, :, ::-1]
            assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.95, path.name
            turned += 1
    assert turned >= 2


def test_each_real_copy_finds_its_own_family(real_data, tmp_path):
    videos = import_folder(real_data / "real-copies", tmp_path / "c")
    judged = vl.Judgments.by_category(videos)
    lists = vl.run({"CR": vl.Content(), "CSF+": vl.CSFPlus()}, videos, judged.queries, top=1)
    assert vl.evaluate(lists, judged, metrics=["P"])["value"].tolist() == [1] * 26


def test_edited_web_clips_are_found(real_data, tmp_path):
    clips = import_folder(real_data / "web-clips", tmp_path / "clips")
    videos = add_copies(clips, tmp_path / "edited", min_seconds=7, min_fps=10)
    assert len(videos) == 93 + 21 * 12
    copies = vl.Judgments.stored(videos, "copies")
    lists = vl.run({"CR": vl.Content(), "CSF+": vl.CSFPlus()}, videos, copies.queries, len(videos))
    means = vl.evaluate(lists, copies, [len(videos)], ["MAP"]).groupby("method")["value"].mean()
    assert means["CR"] >= 0.95 and means["CSF+"] >= 0.98
