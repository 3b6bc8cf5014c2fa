"""The weights of EASE (Steck 2019) for a collection that is too large for a dense inverse.

With X the matrix of videos by users and P the inverse of XX' + l2 I, the weight from video q to
video v is -P[q, v] / P[v, v].
"""

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.fast.simd import LANES, add_total, aligned
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.parallel import progress
from vidrec_lab.support.threads import in_threads

_BLOCK = LANES  # systems that are solved side by side, one in each lane of the vector registers
_BLOCKS_AT_ONCE = 32
_MAX_STEPS = 1000
# Limits on the squared residual. The diagonal's error is of that order; a row's is its root.
_DIAGONAL_TOLERANCE, _ROW_TOLERANCE = 1e-4, 1e-9


class SparseSystem:
    """Solves with A = XX' + l2 I by conjugate gradients, and never forms a dense matrix.

    Let g be column q of A with its own entry set to 0, and let Ay = g. Then column q of P is
    (e_q - y) / A[q, q]. Solving for y keeps the small weights accurate beside the large P[q, q].
    """

    def __init__(self, incidence: sparse.csr_array, l2: float) -> None:
        self.own = (np.diff(incidence.indptr) + l2).astype(np.float32)  # the diagonal of A
        # A user with one video adds only to that diagonal.
        self.users_of = incidence[:, incidence.sum(axis=0) > 1].astype(np.float32)
        self.videos_of = self.users_of.T.tocsr()
        self.ridge = (self.own - np.diff(self.users_of.indptr)).astype(np.float32)

    def inverse_diagonal(self) -> Floats:
        """P[v, v] for every video. This is the costly part, since it takes a system for each."""
        size, step = len(self.own), _BLOCK * _BLOCKS_AT_ONCE
        products = np.zeros(size)
        # Videos with many neighbours take more steps, and a block waits for its slowest.
        order = np.argsort(self.users_of @ np.diff(self.videos_of.indptr), kind="stable")
        for at in progress(range(0, size, step), label="Fitting EASE"):
            rows = order[at : at + step]
            products[rows] = self._solve(rows, whole=False)[1]
        return np.asarray((1 + products / self.own) / self.own)

    def weights(self, queries: Ints, diagonal: Floats) -> Floats:
        return np.asarray(self._solve(queries)[0] / self.own[queries, None] / diagonal)

    def _solve(self, rows: Ints, whole: bool = True) -> tuple[Floats, Floats]:
        """For each row, y and the product g'y. Without `whole`, only the product is computed."""
        solved, products = np.zeros((len(rows), len(self.own) * whole)), np.zeros(len(rows))
        lists = self.videos_of.indptr.astype(np.int64), self.videos_of.indices.astype(np.uint32)
        blocks = [slice(at, at + _BLOCK) for at in range(0, len(rows), _BLOCK)]

        def solve(some: slice) -> None:
            for block in blocks[some]:
                count, asked = len(rows[block]), np.resize(rows[block], _BLOCK)
                g = (self.users_of[asked] @ self.videos_of).T.toarray(order="C")
                g[asked, np.arange(_BLOCK)] = 0
                if whole:
                    limits = _ROW_TOLERANCE * (g * g / self.own[:, None]).sum(axis=0)
                else:
                    limits = _DIAGONAL_TOLERANCE * self.own[asked]
                y, product, done = _conjugate_gradients(*lists, self.own, self.ridge, g, limits)
                if not done:
                    raise InputError("EASE does not converge with so small an l2; raise it")
                products[block] = product[:count]
                if whole:
                    solved[block] = y.T[:count]

        in_threads(solve, len(blocks), len(rows) * self.users_of.nnz)
        return solved, products


@kernel(fastmath=True)
def _conjugate_gradients(
    starts: Ints, videos: Ints, own: Floats, ridge: Floats, residual: Floats, limits: Floats
) -> tuple[Floats, Floats, bool]:
    """Solve Ay = g for each column g of `residual`, with A's diagonal as the preconditioner.

    A column stops changing once it meets its limit, so it does not depend on the other columns.
    """
    lanes = len(limits)  # `LANES`, which as a constant would be unrolled, and not vectorised
    tables = aligned(3 * residual.size, np.float32).reshape(3, len(own), lanes)
    y, direction, image = tables[0], tables[1], tables[2]
    tables[:2] = 0
    products, previous = np.zeros(lanes), np.ones(lanes, np.float32)
    total, left = np.zeros(lanes, np.float32), np.zeros(lanes, np.float32)
    for video in range(len(own)):
        for lane in range(lanes):
            left[lane] += residual[video, lane] ** 2 / own[video]
    for _ in range(_MAX_STEPS):
        going = left > limits
        if not going.any():
            return y, products + left, True  # `left` is about what further steps would add
        turn = np.where(going, left / previous, np.float32(0))
        for video in range(len(own)):
            scale, extra = np.float32(1) / own[video], ridge[video]
            for lane in range(lanes):
                value = residual[video, lane] * scale + turn[lane] * direction[video, lane]
                direction[video, lane], image[video, lane] = value, extra * value
        for user in range(len(starts) - 1):
            add_total(direction, image, videos, starts[user], starts[user + 1])
        total[:] = 0
        for video in range(len(own)):
            for lane in range(lanes):
                total[lane] += direction[video, lane] * image[video, lane]
        step = np.zeros(lanes, np.float32)
        step[going] = left[going] / total[going]
        products += step * left
        previous[going] = left[going]
        left[:] = 0
        for video in range(len(own)):
            scale = np.float32(1) / own[video]
            for lane in range(lanes):
                y[video, lane] += step[lane] * direction[video, lane]
                residual[video, lane] -= step[lane] * image[video, lane]
                left[lane] += residual[video, lane] ** 2 * scale
    return y, products, False
