"""Score one video against many, under any measure."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.compiled import in_threads, kernel
from vidrec_lab.content import assignment, measures
from vidrec_lab.content.cuboids import BLOCKS
from vidrec_lab.content.emd import emd_matrix, emd_padded, read_only
from vidrec_lab.content.series import Series
from vidrec_lab.errors import InputError

Name = Literal["kj", "all_pairs", "dtw", "erp", "excerpt"]
MAX_PAIRS = 2**28  # of signatures in one comparison: two videos of four and a half hours
_RUN = 4  # blocks that a coarse signature averages
_ROUNDING = 1 + 1e-4  # keeps a bound that was summed in 32 bits on the safe side


@dataclass(frozen=True)
class Measure:
    name: Name = "kj"
    scale: float = 1.0
    threshold: float = np.inf


def similarity(first: Floats, second: Floats, measure: Measure) -> float:
    """Two videos' content relevance. DTW and ERP become 1 / (1 + distance per signature)."""
    if not len(first) or not len(second):
        return 0.0
    distances = emd_matrix(first, second)
    if measure.name in ("kj", "excerpt"):
        overlap = measures.kappa_j(distances, measure.scale, measure.threshold)
        return overlap * (measures.excerpt_gain(*distances.shape) if measure.name != "kj" else 1)
    if measure.name == "all_pairs":
        return measures.kappa_j_all_pairs(distances, measure.scale)
    if measure.name == "dtw":
        total = measures.dtw(distances)
    else:
        gaps = (np.abs(rows).sum(axis=1) / BLOCKS for rows in (first, second))
        total = measures.erp(distances, *gaps)
    return float(1 / (1 + total / (measure.scale * (len(first) + len(second)))))


@kernel(fastmath=True)
def coarse(signatures: Floats) -> Floats:
    """Means over runs of each sorted signature. The EMD of these is never above the true one."""
    values = signatures.reshape(-1)
    means = np.empty(len(values) // _RUN, np.float32)
    for run in range(len(means)):
        at = _RUN * run
        means[run] = (values[at] + values[at + 1] + values[at + 2] + values[at + 3]) / np.float32(4)
    return means.reshape(len(signatures), BLOCKS // _RUN)


@kernel()
def _nearest_bound(distances: Floats, scale: float) -> float:
    """No matching beats the SimC of each row with its nearest column."""
    # Floats that are not negative sort as their bits do, and an integer minimum vectorises.
    bits, nearest = distances.view(np.int32), np.empty(len(distances), np.int32)
    for i in range(bits.shape[0]):
        least = bits[i, 0]
        for j in range(bits.shape[1]):
            least = min(least, bits[i, j])
        nearest[i] = least
    total = 0.0
    for distance in nearest.view(np.float32):
        total += scale / (scale + float(distance))
    return total


@kernel()
def _kappa_j_above(
    query: Floats,
    values: Floats,
    spans: Ints,
    enough: Floats,
    scale: float,
    threshold: float,
    screen: bool,
    out: Floats,
) -> None:
    rough_query = coarse(query)
    for at in range(len(spans)):
        video = values[spans[at, 0] : spans[at, 1]]
        query_is_shorter = len(query) <= len(video)
        shorter, longer = (query, video) if query_is_shorter else (video, query)
        needed = enough[at] * len(longer) / _ROUNDING
        if not len(shorter) or len(shorter) < needed:
            continue
        if screen and needed > 0:
            rough = coarse(video)
            rows, columns = (rough_query, rough) if query_is_shorter else (rough, rough_query)
            if _nearest_bound(emd_padded(rows, columns), scale) < needed:
                continue
        distances = emd_padded(shorter, longer)
        weights = assignment.weights_of(distances, len(longer), scale, threshold)
        if needed > 0 and assignment.price_bound(weights, len(longer), needed) < needed:
            continue
        total, matched = 0.0, 0
        for row, column in enumerate(assignment.assign(weights, len(longer))):
            if weights[row, column]:
                total += scale / (scale + distances[row, column])
                matched += 1
        out[at] = total / (len(shorter) + len(longer) - matched)


def scan(
    query: Floats,
    series: Series,
    measure: Measure,
    rows: Ints | None = None,
    enough: Floats | None = None,
    screen: bool = True,
) -> Floats:
    """`similarity` of the signatures `query` to each video of `series`, or to those at `rows`.

    A video may get 0 in place of its score where a bound proves that score below its `enough`.
    `screen` tries a coarse bound first, which pays unless the videos are known to be close.
    """
    rows = np.arange(len(series)) if rows is None else rows
    spans = np.column_stack([series.offsets[rows], series.offsets[rows + 1]])
    lengths = spans[:, 1] - spans[:, 0]
    if len(query) * lengths.max(initial=0) > MAX_PAIRS:
        sizes = f"{len(query):,} and {lengths.max():,}"
        raise InputError(f"videos of {sizes} signatures are too long to compare; raise `step`")
    if measure.name not in ("kj", "excerpt") or query.shape[1] != BLOCKS:
        return np.array([similarity(query, series[row], measure) for row in rows])
    gain = measures.excerpt_gain(len(query), lengths) if measure.name == "excerpt" else 1.0
    floors = (np.zeros(len(rows)) if enough is None else enough) / gain
    query, values, out = read_only(query), read_only(series.values), np.zeros(len(rows))
    how = float(measure.scale), float(measure.threshold), screen
    in_threads(
        lambda at: _kappa_j_above(query, values, spans[at], floors[at], *how, out[at]),
        len(rows),
        len(query) * lengths.sum() + 1_000 * len(rows),
    )
    return out * gain


def length_bound(query: Floats, series: Series, measure: Measure) -> Floats:
    """No video scores above this, whatever its signatures are."""
    lengths = series.lengths
    if measure.name not in ("kj", "excerpt"):
        return np.full(len(series), np.inf)
    ratio = np.minimum(lengths, len(query)) / np.maximum(np.maximum(lengths, len(query)), 1)
    return ratio * (measures.excerpt_gain(len(query), lengths) if measure.name != "kj" else 1)
