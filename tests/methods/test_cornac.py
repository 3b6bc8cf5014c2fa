"""Cornac's models learn a pattern through the adapter, whose numbering of items is its own."""

import numpy as np
import pandas as pd
import pytest

import vidrec_lab as vl
from vidrec_lab.recommenders import cornac as adapter

IDS = [f"v{row:02}" for row in range(21)]
KNOWN = np.arange(1, 21)


@pytest.fixture(scope="module")
def rings():
    """Users walk round one of four rings of five videos. The first video has no comments."""
    rng = np.random.default_rng(0)
    places = (rng.integers(5, size=(400, 1)) + np.arange(4)) % 5
    paths = 1 + 5 * rng.integers(4, size=(400, 1)) + places
    users = np.repeat(np.arange(400), 4).astype(str)
    comments = pd.DataFrame({"video_id": np.array(IDS)[paths.ravel()], "user_id": users})
    videos = vl.Collection.from_tables(pd.DataFrame({"video_id": IDS}), comments, histories=True)
    return videos.with_vectors("picture", pd.DataFrame(rng.normal(size=(21, 4)), IDS))


def first_rows(method, videos):
    pytest.importorskip("cornac")
    pytest.importorskip("torch")
    table = vl.run({"": method}, videos, IDS, top=21).table
    assert IDS[0] not in {*table["query"], *table["video"]}
    return videos.rows(table.query("rank == 1")["video"])


@pytest.mark.torch
@pytest.mark.parametrize("name", ["SASRec", "GRU4Rec"])
def test_a_next_item_model_lists_the_video_that_follows(name, rings):
    first = first_rows(vl.method(name, n_epochs="15", n_sample="8"), rings)
    assert np.array_equal(first, 1 + (KNOWN - 1) // 5 * 5 + KNOWN % 5)


@pytest.mark.torch
@pytest.mark.parametrize("name", ["BPR", "VBPR"])
def test_a_model_with_factors_lists_a_video_with_the_same_users(name, rings, capsys):
    first = first_rows(vl.method(name, **({"batch_size": 32} if name == "VBPR" else {})), rings)
    assert np.array_equal((first - 1) // 5, (KNOWN - 1) // 5)
    assert not capsys.readouterr().out


@pytest.mark.torch
def test_the_given_model_stays_untrained_and_another_kind_is_refused(rings):
    models = pytest.importorskip("cornac.models")
    first_rows(vl.Cornac(model := models.BPR(seed=1)), rings)
    assert not model.is_fitted
    with pytest.raises(ValueError, match="item factors"):
        vl.Cornac(models.MostPop()).fit(rings)


def test_without_the_extra_the_message_names_it(rings, monkeypatch):
    monkeypatch.setattr(adapter, "find_spec", lambda name: None)
    with pytest.raises(vl.Unsupported, match=r"pip install -e '\.\[rivals\]'"):
        vl.method("SASRec").fit(rings)
