"""A fitted CSF+: matrices, and a weight for each. It answers without slow imports."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Arrays, Floats, Ints

Graph: TypeAlias = sparse.csr_array
Matrix: TypeAlias = Floats | Graph
Scores = Callable[[Ints], Floats]  # from query rows to an array of shape (queries, videos)
WALK, TRUST = "joint graph", ["steady", "confirmed", "weight"]
_SPARSE = "data", "indices", "indptr"


def scorer(matrix: Matrix, name: str = "") -> Scores:
    """The scores that a matrix holds. Most have a row for each video, and give dot products.

    Cuboids and histories hold the pairs' scores themselves. A vector scores each video alone, or
    by how far it lies apart from the query. Counts and distances are taken by their logarithm.
    """
    if name.endswith(" count"):
        counts = scorer(matrix, name.removesuffix(" count"))
        return lambda queries: np.log1p(counts(queries))
    if name.endswith(" twice"):
        return lambda queries: Graph(matrix[queries] @ matrix).toarray()
    if name.endswith(" apart"):
        return lambda queries: np.log1p(np.abs(matrix[queries, None] - matrix))
    if matrix.ndim == 1:
        return lambda queries: np.broadcast_to(matrix, (len(queries), len(matrix)))
    if isinstance(matrix, np.ndarray):
        return lambda queries: np.maximum(matrix[queries] @ matrix.T, 0)
    if name.startswith(("cuboid", "history")):
        return lambda queries: matrix[queries].toarray()
    columns = matrix.T.tocsr()
    return lambda queries: (matrix[queries] @ columns).toarray()


def as_arrays(matrices: dict[str, Matrix], weights: dict[str, float], note: str) -> Arrays:
    """A fit in the form that the cache keeps, and that `WeightedSum` reads."""
    arrays = {"names": np.array(list(weights)), "weights": np.array(list(weights.values()))}
    for at, matrix in enumerate(matrices[name] for name in weights):
        if isinstance(matrix, np.ndarray):
            arrays[f"{at}"] = matrix
        else:
            arrays |= {f"{at}.{part}": getattr(matrix, part) for part in _SPARSE}
    return arrays | {"note": np.array([note])}


class WeightedSum:
    """The ranker. For `aim=related`, its table `trust` says why each signal has its weight."""

    def __init__(self, arrays: Arrays) -> None:
        self.notes = tuple(arrays["note"].tolist())
        self.weights = dict(zip(arrays["names"].tolist(), arrays["weights"].tolist(), strict=True))
        trust = arrays.get("trust", np.empty((0, len(TRUST))))
        self.trust = pd.DataFrame(
            trust, pd.Index([*self.weights], name="signal")[: len(trust)], TRUST
        )
        self._parts = {}
        for at, name in enumerate(self.weights):
            if (matrix := arrays.get(f"{at}")) is None:
                data, indices, starts = (arrays[f"{at}.{part}"] for part in _SPARSE)
                shape = len(starts) - 1, max(len(starts) - 1, indices.max(initial=0) + 1)
                matrix = sparse.csr_array((data, indices, starts), shape)
            self._parts[name] = scorer(matrix, name)

    def terms(self, queries: Ints) -> dict[str, Floats]:
        """What each signal adds to the score. A part that is named "signal: detail" joins it."""
        found: dict[str, Floats] = {}
        for name, part in self._parts.items():
            signal = name.partition(":")[0]
            found[signal] = found.get(signal, 0) + self.weights[name] * part(queries)
        return found

    def scores(self, queries: Ints) -> Floats:
        return np.asarray(sum(self.terms(queries).values()), float)
