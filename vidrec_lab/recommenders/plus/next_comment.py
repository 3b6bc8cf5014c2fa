"""CSF+ for `aim=next`: hide the latest comments, and find the weights that foresee them best."""

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special
from scipy.sparse.linalg import cg

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import batches
from vidrec_lab.recommenders.plus.ranker import WALK, Graph, Matrix, scorer
from vidrec_lab.recommenders.plus.related import joined, walked, weigh
from vidrec_lab.recommenders.plus.signals import MOST_NEIGHBOURS, Signal, followers, users_of
from vidrec_lab.recommenders.rows import shares

Clues = dict[str, Matrix]
_QUERIES, _CANDIDATES = 3000, 300  # to learn from, and for each query


def lateness(after: Graph) -> Floats:
    """A stand-in for dates: the least-squares line on which a video lies 1 past those it follows.

    >>> lateness(sparse.csr_array([[0, 0, 9], [9, 0, 0], [0, 0, 0.0]])).argsort().tolist()
    [1, 0, 2]
    """
    either = after + after.T
    laplacian = sparse.diags_array(either.sum(axis=1) + 1.0) - either
    return np.asarray(cg(laplacian, after.sum(axis=0) - after.sum(axis=1), maxiter=100)[0])


def _clues(videos: Collection, visits: pd.DataFrame, alike: Graph, names: list[str]) -> Clues:
    """What these visits say of the next one. `alike` is the graph of the content's neighbours."""
    size, table = len(videos), videos.videos
    users = users_of(visits, size)
    # Where the order is a random one, a window is a sample of the videos that share a user.
    soon = followers(visits if "history" in names else visits.assign(moment=0), size, reach=7)
    near, audience = shares(soon + soon.T), users.sum(axis=1)
    clues = {
        "commenters: count": users,
        "commenters: walk": walked(near),
        WALK: walked(near + shares(alike + alike.T)),
        "popularity: users": np.log1p(audience),
        "popularity: new": audience == 0,
    }
    if "history" in names:
        late = lateness(after := followers(visits, size, reach=30))
        clues |= {"history: short count": followers(visits, size, 3), "history: long count": after}
        clues |= {"history: late": late, "history: apart": late}
        # Two steps ahead. The scale makes their chances add up to about as much as counts do.
        clues["history: twice count"] = shares(soon + soon.T / 2) * (size / MOST_NEIGHBOURS) ** 0.5
    if "durations" in names:
        clues["durations"] = np.log1p(table["duration"].fillna(table["duration"].median()).values)
    if "dates" in names:
        now = visits["moment"].max() if videos.is_dated else table["published"].max()
        days = (table["published"].fillna(table["published"].median()) - now).dt.days.to_numpy()
        clues |= {"dates: age": np.log1p(np.abs(days)), "dates: apart": days}
    return {name: clue.astype(np.float32) for name, clue in clues.items()}


def _likeliest(clues: Clues, moves: Graph, seed: int) -> Floats:
    """The weights under which the softmax of the clues' sum makes these moves most likely."""
    size, rng, totals = moves.shape[0], np.random.default_rng(seed), moves.sum(axis=1)
    parts = [scorer(clue, name) for name, clue in clues.items()]
    # Until the moves say otherwise, whatever relates two videos counts 1, and the rest 0.
    prior = np.array([1.0 * (clue.ndim == 2) for clue in clues.values()])
    asked = np.argsort(-totals, kind="stable")[: np.clip(np.count_nonzero(totals), 1, _QUERIES)]
    count, lessons = min(_CANDIDATES, size - 1), []
    for queries in batches(asked, size):
        lines, found = np.arange(len(queries))[:, None], [part(queries) for part in parts]
        # The candidates are those that the prior favours, and a quarter are drawn at random.
        guess = np.asarray(sum(found[at] for at in np.flatnonzero(prior)))
        guess[rng.random(guess.shape, np.float32) < count / 4 / size] = np.inf
        guess[lines, queries[:, None]] = -np.inf
        best = lines, np.argpartition(-guess, count)[:, :count]
        lessons.append(np.stack([one[best] for one in (moves[queries].toarray(), *found)], axis=-1))
    table = np.concatenate(lessons)
    went, seen = table[..., 0], np.ascontiguousarray(table[..., 1:])

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs, shift = special.log_softmax(seen @ weights, axis=1), weights - prior
        excess = np.exp(logs) * went.sum(axis=1, keepdims=True) - went
        return shift @ shift / 2 - (went * logs).sum(), shift + np.tensordot(excess, seen)

    # Weights that cancel each other would mislead a query that has only some of the clues.
    bounds = optimize.Bounds(np.where(prior + np.isin([*clues], "popularity: users"), 0, -np.inf))
    return np.asarray(optimize.minimize(loss, prior, jac=True, bounds=bounds, tol=1e-6).x)


def fit(
    videos: Collection,
    visits: pd.DataFrame,
    content: dict[str, Signal],
    names: list[str],
    seed: int,
) -> tuple[Clues, dict[str, float]]:
    """The clues in all visits, and weights that are learned without the latest.

    Those are the last fifth of dated visits, or else each user's last. Every user counts once.
    """
    size, (user, video) = len(videos), visits[["user", "video"]].to_numpy().T
    alike = (
        joined(content, weigh(content, size, seed)["weight"])[1] if content else Graph((size,) * 2)
    )
    follows = np.diff(user, prepend=-1) == 0
    hidden = visits["moment"].rank(pct=True).to_numpy() > 0.8
    if not (videos.is_dated and "history" in names and (hidden & follows).any()):
        hidden = follows & (np.diff(user, append=-1) != 0)
    at = np.flatnonzero(hidden & follows)
    moves = Graph((1 / np.bincount(user[at])[user[at]], (video[at - 1], video[at])), (size, size))
    fixed = {name: signal.matrix for name, signal in content.items()}
    earlier, now = (
        fixed | _clues(videos, known, alike, names) for known in (visits[~hidden], visits)
    )
    return now, dict(zip(now, _likeliest(earlier, moves, seed).tolist(), strict=True))
