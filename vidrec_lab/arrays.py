"""Names for the array types that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Arrays = dict[str, Array]


def offsets_of(lengths: Array | list[int]) -> Ints:
    """Where each of several runs starts when they are laid end to end, then their total."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
