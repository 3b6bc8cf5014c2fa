"""What spectral clustering and Louvain's method do about a graph that is not connected."""

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Ints, shares_by_size
from vidrec_lab.algorithms.zhou.updates import Cut
from vidrec_lab.fast.linkage import components

_LARGE = 0.25  # of the mean part's size


def of_large_components(cut: Cut, incidence: sparse.csr_array, k: int) -> Ints:
    """`cut` applied to each large component, which share k by size. The rest make up one part.

    Where the large components are too small to fill the other parts, all users are cut together.
    """
    roots = components(incidence)
    labels, sizes = np.zeros(len(roots), dtype=np.int64), np.bincount(roots)
    if k == 1:
        return labels
    count = max(1, np.count_nonzero(sizes >= _LARGE * len(roots) / k))
    large, used = np.argsort(-sizes, kind="stable")[: min(count, k)], 0
    if sizes[large].sum() < len(roots):
        large, used = large[: k - 1], 1
    if sizes[large].sum() < k - used or sizes.max() == len(roots):
        return cut(incidence, k)
    for root, share in zip(large, shares_by_size(k - used, sizes[large]), strict=True):
        inside = roots == root
        labels[inside] = used + (cut(incidence[:, inside], share) if share > 1 else 0)
        used += share
    return labels
