"""Two ways to scale the rows of a matrix. Both give 32 bits, and leave a row of zeros as it is."""

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats


def unit_rows(vectors: Floats) -> Floats:
    """Each row at length 1, so that a dot product is a cosine."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)


def shares(graph: sparse.csr_array) -> sparse.csr_array:
    """Each row divided by its sum: the chances of one step of a random walk."""
    totals = graph.sum(axis=1)
    return (sparse.diags_array(1 / np.where(totals > 0, totals, 1)) @ graph).astype(np.float32)
