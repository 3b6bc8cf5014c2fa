"""Score one video against every other, under any measure."""

from typing import Literal

import numpy as np

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.content import measures
from vidrec_lab.content.cuboids import BLOCKS
from vidrec_lab.content.emd import emd_matrix
from vidrec_lab.content.series import Series

Measure = Literal["kj", "all_pairs", "dtw", "erp"]


def similarity(
    first: Floats,
    second: Floats,
    measure: Measure = "kj",
    scale: float = 1.0,
    threshold: float = np.inf,
) -> float:
    """Two videos' content relevance. DTW and ERP become 1 / (1 + distance per signature)."""
    if not len(first) or not len(second):
        return 0.0
    distances = emd_matrix(first, second)
    if measure == "kj":
        return measures.kappa_j(distances, scale, threshold)
    if measure == "all_pairs":
        return measures.kappa_j_all_pairs(distances, scale)
    if measure == "dtw":
        total = measures.dtw(distances)
    else:
        gaps = (np.abs(rows).sum(axis=1) / BLOCKS for rows in (first, second))
        total = measures.erp(distances, *gaps)
    return float(1 / (1 + total / (scale * (len(first) + len(second)))))


def scan(
    query: Floats,
    series: Series,
    measure: Measure = "kj",
    scale: float = 1.0,
    threshold: float = np.inf,
    rows: Ints | None = None,
) -> Floats:
    """`similarity` of the signatures `query` to each video of `series`, or to those at `rows`."""
    wanted = range(len(series)) if rows is None else rows
    return np.array([similarity(query, series[row], measure, scale, threshold) for row in wanted])
