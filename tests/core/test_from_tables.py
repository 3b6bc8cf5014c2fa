"""Collections from DataFrames, their series, and what keeps them from being changed."""

import pickle
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import fill, write_clip

import vidrec_lab as vl
from vidrec_lab.collection.media import decode
from vidrec_lab.collection.vectors import VectorSet
from vidrec_lab.sources.copies import add_copies
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.sources.share import share
from vidrec_lab.support.errors import DataWarning

VIDEOS = pd.DataFrame(
    {
        "Video ID": [2, 1, 10],
        "title": ["Dogs", "Cats", None],
        "tags": [["a", "b c"], np.array(["d"]), []],
        "owner": [7, None, 8],
        "views": [1200, np.nan, 3],
        "duration": pd.to_timedelta(["61s", "2.5s", None]),
    }
)
TIMES = pd.to_datetime(["2024-02-01 10:00", None, "2024-02-02 00:30"]).tz_localize("Etc/GMT-1")
COMMENTS = pd.DataFrame({"video_id": [1, 2, 10], "user_id": [7, 9, 9], "time": TIMES})
SERIES = {10: [[5, 6]], 1: np.array([[3, 4], [1, 2]]), 2: np.empty((0, 2))}
FILES = {
    "videos.csv": "video_id,title,tags,owner,views,duration\n"
    "2,Dogs,a|b c,7,1200,61\n1,Cats,d,,,2.5\n10,,,8,3,\n",
    "comments.csv": "video_id,user_id,time\n1,7,2024-02-01T09:00\n2,9,\n10,9,2024-02-01T23:30\n",
    "links.csv": "source,target\n1,2\n",
    "ratings.csv": "query,video,rating\n10,3,4\n",
    "features.csv": "video_id,x\n1,0.1\n2,-3\n",
}


@pytest.mark.filterwarnings("error")
def test_frames_give_what_their_files_give(tmp_path):
    made = vl.Collection.from_tables(
        VIDEOS.set_index("Video ID"),
        COMMENTS,
        links={"source": [1], "target": [2]},
        ratings={"query": [10], "video": [3], "rating": [4]},
        features={"Unnamed: 0": [0, 1], "video_id": [1, 2], "x": [0.1, -3]},
    )
    imported = import_folder(fill(tmp_path / "in", FILES), tmp_path / "c")
    pd.testing.assert_frame_equal(made.videos, imported.videos)
    assert made.fingerprint == imported.fingerprint


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "no videos"),
        ({"videos": "videos.csv"}, "must be a DataFrame"),
        ({"videos": {"id": ["a"]}}, "videos has no column video_id"),
        ({"videos": {"video_id": ["a", None]}}, "row 1: video_id '' is empty"),
        ({"videos": {"video_id": ["a", "a"], "title": ["x", "y"]}}, "says otherwise"),
        ({"videos": {"video_id": ["a"], "views": [-1]}}, "is negative"),
        ({"videos": {"video_id": [7.3012345678901e18]}}, "made of an id"),
        ({"comments": {"video_id": [[1, 2]], "user_id": ["u"]}}, "is a list"),
        ({"series": {"a": [1, 2]}}, r"'a' has the shape \(2,\)"),
        ({"series": {"a": [[1, 2]], "b": [[1]]}}, "'b' has the shape"),
        ({"series": {"a": [[1, 2], [3]]}}, "'a' has the shape"),
        ({"series": {"a": [[1, np.nan]]}}, "missing or huge"),
        ({"series": {"a": [[1]]}, "independent": ["typo"]}, "'typo' is declared"),
    ],
)
def test_wrong_tables_are_refused(given, cause):
    with pytest.raises(vl.InputError, match=cause):
        vl.Collection.from_tables(**given)


def test_a_series_keeps_its_order_and_its_declaration_wherever_it_goes(tmp_path):
    imported = import_folder(fill(tmp_path / "in", FILES), tmp_path / "c")
    imported.with_series("mine", SERIES, independent=True).save(imported.folder, overwrite=True)
    later = fill(tmp_path / "later", {"videos.csv": "video_id,title\n1,Kittens\n0,New\n"})
    updated = import_folder(later, imported.folder, update=True)
    for videos in updated, share(updated, tmp_path / "shared"), updated.blind:
        assert videos.series["mine"].reset_index().to_numpy().tolist() == [
            ["1", 3, 4],
            ["1", 1, 2],
            ["10", 5, 6],
        ]
        assert videos.signals["mine"] == 2 and videos.may_know_comments == ["features"]
    assert len(updated.subset(updated.rows(["1"])).series["mine"]) == 2
    assert updated.without(["mine"]).fingerprint != updated.fingerprint


def test_a_shifted_copy_moves_the_picture_and_leaves_the_series_alone(tmp_path):
    clip = write_clip(tmp_path / "in" / "a.mp4", (2,))
    videos = import_folder(clip.parent, tmp_path / "c").with_series("mine", {"a": [[1], [2]]})
    edited = add_copies(videos, tmp_path / "edited", ["shifted"])
    original, copy = (next(decode.frames(path))[1].astype(int) for path in edited.media["path"])
    assert np.abs(copy[:, 10:] - original[:, :-10]).mean() < 5 and copy[:, :8].mean() < 10
    assert edited.series["mine"].equals(videos.series["mine"])


def test_vectors_are_independent_only_if_all_their_rows_are_declared_so(tmp_path):
    def imported(rows, **options):
        folder = fill(tmp_path / "in", {"features.csv": f"video_id,x\n{rows}"})
        return import_folder(folder, tmp_path / "c", **options).may_know_comments

    assert imported("a,1", independent=["features"]) == []
    assert imported("b,2", update=True) == ["features"]
    assert imported("b,2", update=True, independent=["features"]) == ["features"]
    assert imported("a,1\nb,2", update=True, independent=["features"]) == []


def test_an_update_drops_only_what_embed_made_from_what_changed(tmp_path):
    videos = import_folder(fill(tmp_path / "in", FILES), tmp_path / "c")
    videos.store_vectors("own", videos.features, "my model")
    for name in "sentence", "picture":
        videos.store_set(name, VectorSet(videos.features, "a model", "embed"))
    later = fill(tmp_path / "later", {"videos.csv": "video_id,title\n1,Kittens\n2,Dogs\n"})
    with pytest.warns(DataWarning, match="1 changed video.* 'sentence'"):
        videos = import_folder(later, videos.folder, update=True)
    kept = {name: list(table.index) for name, table in videos.vectors.items()}
    assert kept == {name: ["1", "2"] for name in ("features", "own", "picture")} | {
        "sentence": ["2"]
    }
    fill(later, {"vectors-own.csv": "video_id,x\n1,1"})
    with pytest.raises(vl.InputError, match="are by my model"):
        import_folder(later, videos.folder, update=True)
    with pytest.warns(DataWarning, match="no longer has the vectors own, picture, sentence"):
        import_folder(tmp_path / "in", videos.folder, overwrite=True)


@pytest.mark.parametrize(
    "change",
    [
        "videos.incidence.data *= 2",
        "matrix = videos.incidence; matrix.data = matrix.data * 2",
        "videos.incidence.indices[0] = 1",
        "videos.having('text')[:] = False",
        "videos.videos.loc[0, 'title'] = 'x'",
        "videos.comments.drop(index=0, inplace=True)",
        "videos.comments['user'].to_numpy()[0] = 1",
        "videos.comment_spans['start'] = None",
        "videos.series['series'].iloc[0, 0] = 9",
        "videos.sets['series'].table.iloc[0, 0] = 9",
        "videos.sets.clear()",
        "videos.texts.clear()",
    ],
)
@pytest.mark.filterwarnings("ignore")  # pandas may say that the write is lost
def test_nothing_that_is_handed_out_can_change_the_collection(change):
    def state(videos):
        arrays = videos.incidence.toarray(), videos.having("text"), videos.comment_spans
        return replace(videos).fingerprint, str(arrays), list(videos.texts)

    videos = vl.Collection.from_tables(VIDEOS, COMMENTS, SERIES)
    before = state(videos)
    for same in videos, pickle.loads(pickle.dumps(videos)):
        with suppress(ValueError):
            exec(change, {"videos": same})
        assert state(same) == before
