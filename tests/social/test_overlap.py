import numpy as np
import pytest
from builders import collection_of

import vidrec_lab as vl
from vidrec_lab.algorithms.zhou import jaccard
from vidrec_lab.fast import overlap
from vidrec_lab.fast.topk import best_rows

USERS = {"a": [1, 2], "b": [1, 2, 3, 4, 5, 6, 7], "c": [2], "d": [8], "e": []}


def listed(method):
    return vl.run({"SR": method}, collection_of(USERS), ["a"]).table["video"].tolist()


def test_the_fast_forms_equal_the_readable_one_and_that_equals_sets(incidences):
    for rng, incidence in incidences(60):
        index, rows = jaccard.InvertedIndex(incidence), np.arange(incidence.shape[0])
        sets = [set(np.flatnonzero(row)) for row in incidence.toarray()]
        scores, k = index.jaccard(rows), int(rng.integers(1, 8))
        assert scores.tolist() == [[len(a & b) / max(len(a | b), 1) for b in sets] for a in sets]
        np.testing.assert_equal(overlap.nearest(index, rows, k), best_rows(scores, rows, k))
        cosine = index.relevance(rows, lambda both, q, v: both / (q**0.75 * v**0.25 + 2))
        found = overlap.nearest(index, rows, k, cosine=(2, 0.25))
        np.testing.assert_allclose(found[1], best_rows(cosine, rows, k)[1])


def test_an_overlap_of_your_own_sees_every_pair():
    assert listed(vl.Social()) == ["c", "b"]
    assert listed(vl.Social(lambda shared, query, video: shared + 1)) == ["b", "c", "d", "e"]


def test_a_replaced_formula_changes_the_lists(monkeypatch):
    monkeypatch.setattr(jaccard, "social_relevance", lambda shared, query, video: shared)
    with pytest.warns(UserWarning, match="was edited"):
        assert listed(vl.Social()) == ["b", "c"]


def test_a_wrong_overlap_is_refused_by_name():
    def flat(shared, query, video):
        return video

    def undefined(shared, query, video):
        return np.where(video > 0, shared, np.nan)

    for wrong, cause in (flat, "shape"), (undefined, "NaN"):
        with pytest.raises(vl.InputError, match=f"overlap={wrong.__name__} gave {cause}"):
            listed(vl.Social(wrong))
