import numpy as np
import pytest
from builders import collection_of, vidrec_lab
from hypothesis import given
from hypothesis import strategies as st

import vidrec_lab as vl
from vidrec_lab.algorithms.zhou import communities
from vidrec_lab.algorithms.zhou.communities import paper_example
from vidrec_lab.algorithms.zhou.hashing import ChainedHash, shift_add_xor, spelled, user_names
from vidrec_lab.algorithms.zhou.jaccard import InvertedIndex
from vidrec_lab.algorithms.zhou.sar import Descriptors, descriptor_vectors
from vidrec_lab.recommenders.communities.partition import partition, stored_partition
from vidrec_lab.support.errors import DataWarning

NAMES = st.text("abé漢", max_size=5)
ISLANDS = {"a": [1, 2], "b": [2, 3], "c": [4], "d": [5, 6], "e": []}


def all_scores(incidence, labels):
    found = Descriptors(descriptor_vectors(incidence, labels))
    return np.array([found.relevance(vector) for vector in found.vectors.toarray().astype(int)])


def test_eq_6_equals_its_plain_form_and_bounds_eq_5(incidences):
    for rng, incidence in incidences(40):
        users, rows = len(set(incidence.indices)), np.arange(incidence.shape[0])
        labels = partition(incidence, int(rng.integers(1, users + 1)), "random")
        vectors = descriptor_vectors(incidence, labels).toarray().tolist()
        scores, exact = all_scores(incidence, labels), InvertedIndex(incidence).jaccard(rows)
        plain = [
            [sum(map(min, q, v)) / max(sum(map(max, q, v)), 1) for v in vectors] for q in vectors
        ]
        np.testing.assert_allclose(scores, plain)
        assert (scores >= exact).all()
        np.testing.assert_allclose(all_scores(incidence, partition(incidence, users)), exact)
        sizes = incidence.sum(axis=1)
        ratio = np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes).clip(1)
        np.testing.assert_allclose(all_scores(incidence, partition(incidence, 1, "random")), ratio)


def test_videos_with_no_user_in_common_can_score_one():
    assert all_scores(paper_example(), partition(paper_example(), 2))[1, 5] == 1


def test_eq_7_by_hand():
    # 31 ^ (992 + 7 + 97) = 1111, then 1111 ^ (35552 + 277 + 98) = 34816.
    names = spelled(["", "a", "ab"])
    assert [shift_add_xor(names, row, 2**32) for row in range(3)] == [31, 1111, 34816]


@given(
    st.lists(st.lists(st.tuples(NAMES, st.integers(0, 9)), max_size=25), max_size=5),
    st.lists(NAMES),
)
def test_the_hash_table_behaves_as_a_dict(batches, asked):
    table, plain = ChainedHash(), {}
    for batch in batches:
        table.put([name for name, _ in batch], [part for _, part in batch])
        plain.update(batch)
        names = [*asked, *plain]
        assert table.get(names).tolist() == [plain.get(name, -1) for name in names]


def test_a_long_name_wraps_at_32_bits():
    h, name = 31, "é漢" * 9
    for c in name.encode():
        h = (h ^ ((h << 5) + (h >> 2) + c)) % 2**32
    assert shift_add_xor(spelled([name]), 0, 5003) == h % 5003


@pytest.mark.parametrize("partitioner", ["figure3", "spectral"])
def test_hashing_changes_no_list(small_demo, partitioner):
    settings = {"k": "12", "partitioner": partitioner, "content": "text"}
    plain, hashed = (
        vl.run({"CSF": vl.method(name, **settings)}, small_demo, small_demo.ids).table
        for name in ("CSF-SAR", "CSF-SAR-H")
    )
    assert len(plain) > 500
    assert plain.equals(hashed)


def test_the_hashed_ranker_reads_its_table():
    ranker = vl.SAR(k=3, hashed=True).fit(collection_of(ISLANDS))
    ranker.table.put(user_names(np.arange(6)), np.full(6, -1))
    assert not ranker.scores(np.arange(5)).any()


@pytest.mark.parametrize("hashed", [False, True])
def test_unseen_users_are_skipped_and_reported(hashed):
    method = vl.SAR(k=2, partitioner=lambda _, k: [0, 0, 1, -1, 1, 1], hashed=hashed)
    ranker = method.fit(collection_of(ISLANDS))
    assert ranker.scores(np.array([0])).round(2).tolist() == [[1, 0.33, 0, 0, 0]]
    assert not ranker.scores(np.array([2, 4])).any()
    assert "14.3% of the videos' users are in none" in ranker.notes[0]


def test_more_components_than_k_are_reported_and_can_be_pooled():
    videos = collection_of(ISLANDS)
    with pytest.warns(DataWarning, match="3 parts, not k=2"):
        assert vl.SAR(k=2).fit(videos).descriptors.vectors.shape == (5, 3)
    assert vl.SAR(k=2, pool=True).fit(videos).descriptors.files.toarray().tolist() == [
        [2, 2, 0, 0, 0],
        [0, 0, 1, 2, 0],
    ]


def test_a_sample_of_all_videos_with_users_shares_the_stored_partition(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDREC_LAB_CACHE", str(tmp_path))
    videos = collection_of(ISLANDS)
    first = vl.SAR(k=4).fit(videos).labels
    assert (stored_partition(videos.incidence[:4], 4) == first).all()
    assert len(list(tmp_path.glob("parts/*/labels.npy"))) == 1


def test_a_swapped_or_edited_partitioner_changes_the_result(monkeypatch):
    videos = collection_of({"a": [1, 2, 3], "b": [3, 4, 5], "c": [5, 6]})
    before = vl.SAR(k=2).fit(videos).labels.tolist()
    monkeypatch.setattr(communities, "extract_subcommunities", lambda _, k: np.arange(6) % k)
    with pytest.warns(UserWarning, match="was edited"):
        assert vl.SAR(k=2).fit(videos).labels.tolist() == [0, 1] * 3 != before


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("k=0", "k=0"), ("k=7", "above the number of users, 6"), ("partitioner=x", "louvain")],
)
def test_the_command_line_names_a_bad_setting(tmp_path, setting, cause):
    folder = collection_of(ISLANDS).save(tmp_path / "c").folder
    result = vidrec_lab("recommend", folder, "--method", "SR-SAR", "--video", "a", "--set", setting)
    assert result.exit_code != 0
    assert cause in result.output
