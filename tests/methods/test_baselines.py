"""EASE, ALS, the window count and the hybrid, each against its plain form."""

from dataclasses import dataclass, replace
from itertools import chain, combinations, permutations, product
from math import prod

import numpy as np
import pandas as pd
import pytest
from builders import collection_of
from scipy import sparse

import vidrec_lab as vl
from vidrec_lab.collection.schema import conform
from vidrec_lab.experiments.baselines import Entrants, without_comments
from vidrec_lab.recommenders import collaborative
from vidrec_lab.recommenders.collaborative import ALS, EASE, Window
from vidrec_lab.recommenders.grids import BUDGET, GRIDS
from vidrec_lab.recommenders.hybrid import Hybrid
from vidrec_lab.recommenders.visits import histories, window_counts


def random_collection(videos, users, seed=0):
    """Popularity varies widely, and the last video has no users."""
    rng = np.random.default_rng(seed)
    cells = rng.random((videos, users)) < 0.4 * rng.random((videos, 1)) ** 2 + 0.03
    cells[-1] = False
    return collection_of({f"v{at:03}": np.flatnonzero(row) for at, row in enumerate(cells)})


def others(method, videos):
    """Every video's scores, with its own set to 0."""
    scores = np.array(method.fit(videos).scores(np.arange(len(videos))))
    np.fill_diagonal(scores, 0)
    return scores


def ridge_weights(videos, l2):
    """EASE by its definition: one regression for each video, on all the others."""
    from sklearn.linear_model import Ridge

    users = videos.incidence.toarray().T.astype(float)
    weights = np.zeros((len(videos), len(videos)))
    for video in range(len(videos)):
        rest = np.arange(len(videos)) != video
        fit = Ridge(l2, fit_intercept=False).fit(users[:, rest], users[:, video])
        weights[rest, video] = fit.coef_
    return weights


@pytest.mark.parametrize("l2", [0.5, 30, 1e6])
@pytest.mark.parametrize("shape", [(40, 90), (40, 15)])
def test_every_route_to_ease_gives_the_ridge_weights(shape, l2, monkeypatch):
    videos = random_collection(*shape)
    expected = ridge_weights(videos, l2)
    scale = abs(expected).max()
    np.testing.assert_allclose(others(EASE(l2), videos), expected, atol=1e-9 * scale)
    monkeypatch.setattr(collaborative, "MOST_INVERTED", 0)
    np.testing.assert_allclose(others(EASE(l2), videos), expected, atol=1e-3 * scale)


def test_a_sparse_ease_row_does_not_depend_on_the_other_queries(monkeypatch):
    monkeypatch.setattr(collaborative, "MOST_INVERTED", 0)
    ranker = EASE(5).fit(random_collection(40, 90))
    np.testing.assert_array_equal(
        ranker.scores(np.array([35]))[0], ranker.scores(np.arange(40))[35]
    )


def test_ease_refuses_a_collection_that_is_too_large():
    videos = collection_of({f"v{at}": range(at, at + 3) for at in range(10)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(collaborative, "MOST_INVERTED", 9)
        patch.setattr(collaborative, "MOST_SPARSE_WORK", 299)
        with pytest.raises(vl.Unsupported, match="too large for EASE: its 10 videos times its 30"):
            EASE().fit(videos)


def test_als_gives_the_similar_items_of_implicit_for_its_seed():
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    videos = random_collection(30, 60)
    ours = others(ALS(factors=8, l2=1, confidence=5, seed=3), videos)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(8, 1, 5, iterations=10, random_state=3)
        model.fit(sparse.csr_matrix(videos.incidence.T), show_progress=False)
    rows, cosines = model.similar_items(0, N=6)
    np.testing.assert_allclose(ours[0, rows[1:]], cosines[1:], atol=1e-5)
    assert not ours[-1].any() and not ours[:, -1].any()
    assert not np.allclose(ours, others(ALS(factors=8, l2=1, confidence=5, seed=4), videos))


def plain_window(users, videos, weights):
    """Walk through every order that each user's ties allow."""
    counts = np.zeros((videos, videos))
    for steps in users:
        orders = [list(chain(*order)) for order in product(*map(permutations, steps))]
        for order in orders:
            for (here, first), (there, second) in combinations(enumerate(order), 2):
                if there - here <= len(weights):
                    counts[first, second] += weights[there - here - 1] / len(orders)
    return counts


@pytest.mark.parametrize("width", [1, 2, 3, 20])
def test_window_counts_are_the_mean_over_all_orders_of_ties(width):
    rng = np.random.default_rng(width)
    users = [np.split(rng.permutation(9)[:7], np.unique(rng.integers(1, 7, 5))) for _ in range(6)]
    rows = [
        (user, video, step)
        for user, steps in enumerate(users)
        for step, tied in enumerate(steps)
        for video in tied
    ]
    weights = 0.7 ** np.arange(width)
    counts = window_counts(pd.DataFrame(rows, columns=["user", "video", "step"]), 9, weights)
    found = counts.rows(np.arange(9), backward=0.3).toarray()
    np.fill_diagonal(found, 0)
    expected = plain_window(users, 9, weights)
    np.testing.assert_allclose(found, expected + 0.3 * expected.T, atol=1e-12)


def dated(times, precision):
    """Two users who both comment on a, b and c at these times."""
    videos = collection_of(dict.fromkeys("abc", "xy"))
    when = pd.to_datetime(videos.comments["video"].map(dict(enumerate(times))), format="ISO8601")
    comments = videos.comments.assign(time=when, time_precision=precision)
    return replace(videos, comments=conform("comments", comments))


def test_window_follows_the_times_and_its_formula():
    videos = dated(["2024-03-01", "2024-01-01", "2024-02-01"], "day")
    scores = others(Window(width=2, decay=0.5, backward=0.1, damping=1), videos)
    np.testing.assert_allclose(scores, [[0, 0.05, 0.1], [0.5, 0, 1], [1, 0.1, 0]])


def test_times_that_are_equal_at_their_precision_are_ties():
    times = ["2024-05-01 10:00", "2024-05-01 10:01", "2025-05-01 10:02"]
    assert list(histories(dated(times, "exact"))["step"]) == [0, 1, 2] * 2
    assert list(histories(dated(times, "year"))["step"]) == [0, 0, 1] * 2
    with pytest.raises(vl.Unsupported, match="order of users' comments is unknown"):
        Window().fit(dated([*times[:2], "2024-12-01"], "year"))


def test_the_order_of_rows_counts_only_in_histories():
    videos = collection_of(dict.fromkeys("abc", "xy"))
    by_user = replace(videos, comments=conform("comments", videos.comments.sort_values("user")))
    with pytest.raises(vl.Unsupported, match="order of users' comments is unknown"):
        Window().fit(by_user)
    scores = others(Window(width=1, backward=0, damping=0), replace(by_user, histories=True))
    np.testing.assert_array_equal(scores, [[0, 2, 0], [0, 0, 2], [0, 0, 0]])


@dataclass(frozen=True)
class Fixed:
    row: tuple[float, ...]

    def fit(self, videos):
        return vl.Scorer(lambda queries: np.tile(self.row, (len(queries), 1)))


def test_the_hybrid_ignores_the_units_of_its_parts():
    videos, first = collection_of(dict.fromkeys("abcd", "")), np.array([0])
    content = Fixed((1.0, 0.2, 0.4, 0.3))
    for social in Fixed((9.0, 4.0, 0.0, 1.0)), Fixed((0.0, -100.0, -500.0, -400.0)):
        ranker = Hybrid(content, social, omega=0.8).fit(videos)
        np.testing.assert_allclose(ranker.scores(first), [[0, 0.8, 0.2, 0.3]])
        np.testing.assert_allclose(ranker.terms(first)["social"], [[0, 0.8, 0, 0.2]])


def test_the_hybrid_takes_silent_parts_and_videos_that_are_ruled_out():
    videos, first = collection_of(dict.fromkeys("abcd", "")), np.array([0])
    content, silent = Fixed((1.0, -np.inf, 0.4, 0.3)), Fixed((0.0,) * 4)
    scores = Hybrid(content, silent, omega=0.5).fit(videos).scores(first)
    np.testing.assert_array_equal(scores, [[0, -np.inf, 0.5, 0]])
    assert Hybrid(content, EASE(), omega=0).fit(videos).scores(first)[0, 2] == 1


def test_every_grid_is_valid_and_within_the_budget():
    for name, grid in GRIDS.items():
        points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        methods = {vl.method(name, **point) for point in points}
        assert len(methods) == prod(map(len, grid.values())) <= BUDGET


def test_the_walk_takes_one_more_step():
    videos = dated(["2024-01-01", "2024-02-01", "2024-03-01"], "day")
    scores = others(Window(width=1, backward=0, damping=0, walk=0.25), videos)
    np.testing.assert_allclose(scores, [[0, 0.75, 0.25], [0, 0, 0.75], [0, 0, 0]])


@pytest.fixture
def topics():
    kinds = {f"v{at:02}": ["cats", "dogs", "fish"][at % 3] for at in range(60)}
    users = {video: [kind] for video, kind in kinds.items()}
    return collection_of(users, category=list(kinds.values()), title=list(kinds.values()))


def test_entrants_are_tuned_or_left_out(topics):
    entrants = Entrants(topics, vl.Judgments.by_category(topics).split()[0])
    for name in "random", "item-kNN", "window":
        entrants.enter(name)
    assert entrants.notes["item-kNN"].startswith("shrink=")
    assert entrants.notes["window"].startswith("left out")
    assert entrants.best_of(["window", "random", "item-kNN"]) == "item-kNN"


def test_an_entrant_keeps_its_defaults_where_queries_are_few(topics):
    entrants = Entrants(topics, vl.Judgments.by_category(topics).sample(10).split()[0])
    for name in "window", "item-kNN":
        entrants.enter(name)
    assert entrants.methods == {"item-kNN": vl.ItemKNN()}
    assert entrants.best_of(["window", "item-kNN"]) == "item-kNN"


def test_cold_queries_lose_their_comments_and_social_methods_miss_them(topics):
    visible, cold = without_comments(topics, vl.Judgments.by_category(topics), 0.2)
    lists = vl.run({"SR": vl.Social(), "CR": vl.Content()}, visible, cold.queries)
    means = vl.evaluate(lists, cold, [10], ["P"]).groupby("method")["value"].mean()
    assert len(cold.queries) == 12 and means.to_dict() == {"CR": 1, "SR": 0}
