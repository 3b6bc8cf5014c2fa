"""Content and social relevance together (Zhou et al. 4.3)."""

import numpy as np

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Floats


def fuse(content: Floats, social: Floats, omega: float = papers.OMEGA) -> Floats:
    """The fused relevance of videos to a query (Zhou et al., Eq. 9).

        FJ = (1 - omega) * kJ + omega * sJ

    Section 4.3 argues against two other rules: the mean, which is an `omega` of one half, and the
    greater of the two, which is `np.maximum`.

    Args:
        content: Content relevance, of any shape, such as (queries, videos).
        social: Social relevance, of the same shape.
        omega: The weight of social relevance, from 0 to 1.

    >>> fuse(np.array([1.0, 0.0]), np.array([0.0, 0.5]), omega=0.7)
    array([0.3 , 0.35])
    """
    return (1 - omega) * np.asarray(content, dtype=float) + omega * social
