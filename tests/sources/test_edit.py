import os
import subprocess
import sys
from dataclasses import replace

import pytest
from builders import vidrec_lab, write_clip

import vidrec_lab as vl
from vidrec_lab.collection import ratings
from vidrec_lab.collection.media.edits import write_copy
from vidrec_lab.sources.copies import add_copies
from vidrec_lab.sources.folder import import_folder

CLEAR = """
import pathlib, sys
from vidrec_lab.support.files import clear_leftovers
clear_leftovers(pathlib.Path(sys.argv[1]))
"""


@pytest.fixture
def own(tmp_path):
    for seed, name in enumerate("ab"):
        write_clip(tmp_path / "in" / f"{name}.mp4", seed=seed)
    (tmp_path / "in" / "comments.csv").write_text("video_id,user_id\nb,ann\nz,bo\n")
    return import_folder(tmp_path / "in", tmp_path / "own")


def test_a_second_edit_adds_only_new_copies_of_the_originals(own, tmp_path):
    once = add_copies(own, tmp_path / "once", ["flipped"])
    twice = add_copies(once, tmp_path / "twice", ["flipped", "logo"])
    made = sorted(zip(twice.judged["query"], twice.judged["edit"], strict=True))
    assert made == [("a", "flipped"), ("a", "logo"), ("b", "flipped"), ("b", "logo")]
    assert list(twice.ids[twice.comments["video"]]) == ["b", "z"]
    with pytest.raises(vl.Unsupported, match="lacks the copies"):
        add_copies(twice, tmp_path / "thrice", ["logo"])


def test_the_study_goes_on_in_the_edited_collection(own, tmp_path):
    ratings.add(own.folder, [ratings.Answer("a", "b", 5, "Ann", scale="binary")])
    edited = add_copies(own, tmp_path / "edited", ["flipped"])
    assert vl.Judgments.stored(edited).means.to_dict() == {("a", "b"): 5}
    with pytest.raises(vl.InputError, match="cannot be mixed"):
        ratings.add(edited.folder, [ratings.Answer("a", "b", 3, "Bo", scale="five")])
    ratings.erase(edited.folder, "Ann")
    with pytest.raises(vl.Unsupported, match="no judgments"):
        vl.Judgments.stored(edited)


def test_missing_media_is_named_and_nothing_is_written(own, tmp_path):
    def refusal(videos):
        return vidrec_lab("edit", videos.folder, "--to", tmp_path / "out").stderr

    shared = replace(own, media=own.media.assign(path="")).save(tmp_path / "shared")
    assert "shared without its media" in refusal(shared)
    write_clip(tmp_path / "in" / "b.mp4", seed=9)
    assert "b.mp4 was moved or changed" in refusal(own)
    (tmp_path / "in" / "a.mp4").unlink()
    assert "a.mp4 was moved or changed" in refusal(own)
    assert {path.name for path in tmp_path.iterdir()} == {"in", "own", "shared"}


def test_no_worker_outlives_an_interrupted_edit(tmp_path, monkeypatch):
    def each(_, jobs, label):
        try:
            yield jobs[0], "too short"
        finally:
            jobs[0][2].parent.mkdir(parents=True, exist_ok=True)

    def interrupt(*_):
        raise KeyboardInterrupt

    write_clip(tmp_path / "in" / "a.mp4")
    videos = import_folder(tmp_path / "in", tmp_path / "c")
    monkeypatch.setattr("vidrec_lab.support.parallel.each", each)
    monkeypatch.setattr("vidrec_lab.sources.copies.warn", interrupt)
    with pytest.raises(KeyboardInterrupt):
        add_copies(videos, tmp_path / "new")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c", "in"]


def test_other_commands_leave_an_edit_in_progress_alone(own, tmp_path, monkeypatch):
    def among_other_commands(*job):
        write_copy(*job)
        for path in tmp_path.glob(".partial-*"):
            os.utime(path, (0, 0))
        vl.Collection.open(own.folder)
        subprocess.run([sys.executable, "-c", CLEAR, tmp_path], check=True)

    monkeypatch.setattr("vidrec_lab.sources.copies.write_copy", among_other_commands)
    edited = add_copies(own, tmp_path / "edited", ["flipped"])
    assert len(list((edited.folder / "media").iterdir())) == len(edited.judged) == 2
