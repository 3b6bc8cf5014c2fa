"""A user's own `describe`, `distance`, `measure` and `rule`, and the doors for single files."""

import numpy as np
import pandas as pd
import pytest
from builders import random_series, vidrec_lab, write_clip
from scipy.spatial.distance import cdist

import vidrec_lab as vl
from vidrec_lab.algorithms.zhou import cuboids, measures
from vidrec_lab.recommenders.series import series_of
from vidrec_lab.support.errors import DataWarning


def scores(method, videos):
    return np.asarray(method.fit(videos).scores(np.arange(4)))


def same_cuboids(keyframes):
    return cuboids.signatures(keyframes.blocks, cuboids.gram_starts(keyframes.shots, 2))


def same_emd(first, second):
    return cdist(first, second, "cityblock") / 64


def powered(distances):
    return 1 / (1 + distances.min())


@pytest.mark.parametrize(
    "stages",
    [
        {"describe": same_cuboids},
        {"distance": same_emd},
        {"measure": lambda distances: measures.kappa_j(distances)},
        {"describe": same_cuboids, "distance": same_emd, "measure": measures.kappa_j},
    ],
)
def test_the_papers_stages_written_by_a_user_give_the_papers_scores(stages, small_demo):
    expected = scores(vl.Content(), small_demo)
    assert scores(vl.Content(**stages), small_demo) == pytest.approx(expected, abs=1e-5)


def test_a_rule_gets_one_query_at_a_time(small_demo):
    def scaled(content, social):
        return content / content.max() + social / 2

    content, social = (scores(part, small_demo) for part in (vl.Content(), vl.Social()))
    ranker = vl.Fusion(vl.Content(), vl.Social(), rule=scaled).fit(small_demo)
    expected = content / content.max(axis=1, keepdims=True) + social / 2
    assert ranker.scores(np.arange(4)) == pytest.approx(expected)
    assert sum(ranker.terms(np.arange(4)).values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("stage", "result", "fault"),
    [
        ("describe", lambda k: k.blocks[0], r"shape \(64,\)"),
        ("describe", lambda k: k.blocks * np.nan, "NaN"),
        ("describe", lambda k: k.blocks + np.inf, "an infinite"),
        ("describe", lambda k: None, "a NoneType"),
        ("distance", lambda a, b: cdist(b, a), "shape"),
        ("distance", lambda a, b: 1.0, r"shape \(\)"),
        ("distance", lambda a, b: cdist(a, b) * np.nan, "NaN"),
        ("measure", lambda d: d.min(axis=1), "shape .* not one number"),
        ("measure", lambda d: np.nan, "NaN"),
        ("measure", lambda d: "0.5", "a str"),
        ("rule", lambda c, s: c.sum(), "shape"),
        ("rule", lambda c, s: c * np.nan, "NaN"),
    ],
)
def test_a_wrong_result_is_refused_with_the_stages_name(stage, result, fault, small_demo):
    def mine(*arguments):
        return result(*arguments)

    method = vl.method("CSF", **{"fusion" if stage == "rule" else stage: mine})
    with pytest.raises(vl.InputError, match=f"{stage}=mine gave {fault}"):
        vl.run({"mine": method}, small_demo, small_demo.ids[:2])


def test_signatures_of_two_widths_are_refused(small_demo):
    with pytest.raises(vl.InputError, match="describe gave rows of"):
        vl.Content(describe=lambda keyframes: keyframes.blocks.T).fit(small_demo)


def test_a_stage_cannot_change_the_signatures(small_demo):
    def in_place(first, second):
        second *= 2

    with pytest.raises(ValueError, match="read-only"):
        scores(vl.Content(distance=in_place), small_demo)


def test_a_stage_is_named_on_the_command_line_and_in_the_settings(
    small_demo, tmp_path, monkeypatch
):
    (tmp_path / "own_stage.py").write_text("def seven(distances):\n    return 7\n")
    monkeypatch.chdir(tmp_path)
    video, chosen = small_demo.ids[0], "measure=own_stage:seven"
    words = "--method", "CR", f"--video={video}", "--set", chosen, "--csv", "--top", 1
    assert float(vidrec_lab("recommend", small_demo.folder, *words).stdout.split(",")[-1]) == 7
    lists = vl.run({"CR": vl.Content(measure="own_stage:seven")}, small_demo, [video])
    assert lists.settings.loc["CR", "measure"] == "seven"
    with pytest.raises(vl.InputError, match="has nothing called eight"):
        vl.method("CR", measure="own_stage:eight")
    with pytest.raises(vl.InputError, match="kj, dtw"):
        vl.method("CR", measure="seven")


def test_a_stage_can_be_tuned(small_demo):
    def farthest(distances):
        return distances.min()

    judged = vl.Judgments.stored(small_demo, "truth")
    tuned = vl.tune("CR", {"measure": [farthest, powered]}, small_demo, judged)
    assert tuned.best.measure is powered


def test_a_negative_distance_is_refused_where_sim_c_would_take_it(small_demo):
    def negated(first, second):
        return -same_emd(first, second)

    with pytest.raises(vl.InputError, match=r"distance=negated gave -.* below 0"):
        scores(vl.Content(distance=negated), small_demo)
    assert scores(vl.Content(distance=negated, measure=np.mean), small_demo).min() < 0


def test_a_stage_may_reuse_its_output_or_write_into_its_input(small_demo):
    buffer = np.empty((99, 99))

    def describe(keyframes):
        found = same_cuboids(keyframes)
        keyframes.blocks[:] = 0
        return found

    def distance(first, second):
        (out := buffer[: len(first), : len(second)])[:] = same_emd(first, second)
        return out

    def measure(distances):
        found = measures.kappa_j(distances)
        distances[:] = 0
        return found

    method = vl.Content(describe=describe, distance=distance, measure=measure)
    for _ in range(2):
        expected = scores(vl.Content(), small_demo)
        assert scores(method, small_demo) == pytest.approx(expected, abs=1e-5)


def test_nan_from_the_other_part_of_a_fusion_is_refused(small_demo):
    class Mine:
        def fit(self, videos):
            return vl.Scorer(lambda rows: np.full((len(rows), len(videos)), np.nan))

    with pytest.raises(vl.InputError, match="NaN"):
        vl.run({"": vl.Fusion(vl.Content(), Mine())}, small_demo, small_demo.ids[:1])


def test_a_setting_that_a_stage_replaces_gets_a_warning(small_demo):
    with pytest.warns(DataWarning, match="makes no use of scale, tolerance"):
        vl.Content(describe=same_cuboids, measure=powered, scale=2, tolerance=1).fit(small_demo)


def test_a_stored_series_is_compared_as_signatures_are():
    series = random_series([5, 9, 3])
    held = {"a": series[0], "b": series[1], "d": series[0][::-1]}
    titles = pd.DataFrame({"video_id": list("abcd"), "title": ["red", "red", "fox", "hen"]})
    videos = vl.Collection.from_tables(videos=titles, series=held)
    expected = [1, measures.kappa_j(same_emd(series[0], series[1])), 0, 1]
    assert scores(vl.Content(), videos)[0] == pytest.approx(expected, abs=1e-6)
    assert scores(vl.Content(measure="dtw"), videos)[0, 3] < 0.9
    with pytest.raises(vl.Unsupported, match="chamfer needs cuboids or another series"):
        vl.Content("text", "chamfer").fit(videos)


def test_two_files_need_no_collection(small_demo):
    paths, rows = small_demo.playable["path"][:2], small_demo.rows(small_demo.playable.index[:2])
    assert (vl.signatures(paths.iloc[0]) == series_of(small_demo)[rows[0]]).all()
    expected = vl.Content().fit(small_demo).scores(rows[:1])[0, rows[1]]
    assert vl.content_relevance(*paths) == pytest.approx(expected, abs=1e-6)


def test_describe_can_see_the_pictures(tmp_path):
    def colours(keyframes):
        assert keyframes.pictures.shape == (len(keyframes), 64, 64, 3)
        return keyframes.pictures.mean(axis=(1, 2))

    clips = [write_clip(tmp_path / f"{seed}.mp4", seed=seed) for seed in range(2)]
    assert vidrec_lab("import", "folder", tmp_path, "--to", tmp_path / "c").exit_code == 0
    found = vl.Content(describe=colours).fit(vl.Collection.open(tmp_path / "c"))
    assert found.settings == {"content": "keyframes"}
    expected = vl.content_relevance(*clips, describe=colours)
    assert found.scores(np.arange(1))[0] == pytest.approx([1, expected])


def test_a_file_that_is_no_video_is_named(tmp_path):
    with pytest.raises(vl.InputError, match=r"missing\.mp4: cannot be read"):
        vl.signatures(tmp_path / "missing.mp4")
