import pandas as pd
import pytest
from builders import collection_of

from vidrec_lab.experiments import describe

USERS = {"a": [1, 2, 3, 3], "b": [2, 3], "c": [3, 4], "d": [5], "e": []}


def test_overlap_and_tails():
    overlap = describe.overlap(collection_of(USERS))
    assert list(overlap.max()) == [3, 2, 1, pytest.approx(2 / 3)]
    assert list(overlap.min()) == [1, 0, 0, 0]
    tails = describe.tails({"some": pd.Series([3, 2, 2, 1, 0, None]), "none": pd.Series([0])})
    assert tails.to_numpy().tolist() == [["some", 1, 0.8], ["some", 2, 0.6], ["some", 3, 0.2]]


def test_signals_are_counted_and_named():
    table = describe.signals(collection_of(USERS)).set_index("signal")
    assert table["videos"].to_dict() == dict.fromkeys(table.index, 0) | {"commenters": 3}
    assert "a vector" not in set(table["meaning"])


def test_a_bare_collection_is_described_too():
    videos = collection_of({"a": []})
    assert describe.overlap(videos).empty
    support = describe.supported(videos).set_index("notebook")
    assert support["runs"]["collection"] == "yes" and "commenters" in support["lacks"]["silhouette"]


def test_the_table_of_support_knows_what_makes_a_notebook_skip():
    lacks = describe.supported(collection_of(USERS)).set_index("notebook")["lacks"]
    assert lacks["silhouette"] == "60 users, or a lower k"
    assert lacks["rate"] == "media, pictures or titles"
    bare = describe.supported(collection_of({"a": [], "b": []})).set_index("notebook")["lacks"]
    assert bare["quickstart"] == "content or users"
