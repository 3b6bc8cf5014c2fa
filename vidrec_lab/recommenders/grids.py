"""The settings that each baseline is tuned over. No method gets more than `BUDGET` points."""

from collections.abc import Mapping, Sequence
from typing import Any

BUDGET = 12

GRIDS: dict[str, Mapping[str, Sequence[Any]]] = {
    "item-kNN": {"shrink": (0.0, 20.0, 200.0, 2000.0), "alpha": (0.0, 0.5, 1.0)},
    "RP3beta": {"alpha": (0.0, 0.5, 1.0), "beta": (0.0, 0.2, 0.5, 1.2)},
    "EASE": {"l2": (100.0, 300.0, 1e3, 3e3, 1e4, 1e5, 1e6)},
    "ALS": {"l2": (2.0, 30.0, 500.0), "confidence": (10.0, 50.0)},
    "window": {"decay": (0.5, 0.75, 0.9, 1.0), "backward": (0.0, 0.25, 1.0)},
    "window-walk": {"walk": (0.2, 0.5, 0.8, 1.0), "backward": (0.0, 0.25, 1.0)},
    # Each point of these four trains a model, so they are few.
    "SASRec": {"max_len": (1, 3)},
    "GRU4Rec": {"learning_rate": (0.05, 0.15)},
    "BPR": {"lambda_reg": (0.001, 0.01, 0.03)},
    "VBPR": {"lambda_w": (0.001, 0.03)},
    # The two choices that Zhou et al. leave open: the unit of a cuboid, and what a match is.
    "CR": {"scale": (0.03, 0.3, 1.0, 3.0, 30.0, 300.0), "threshold": (None, 3.0)},
    # Exact Jaccard is tiny beside most content scores, so its best weight can lie very near 1.
    "CSF": {"omega": (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.997, 1.0)},
    "CSF-SAR": {"partitioner": ("spectral",), "k": (20, 60, 180), "omega": (0.05, 0.25, 0.5, 1.0)},
    "hybrid": {"omega": (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)},
}
