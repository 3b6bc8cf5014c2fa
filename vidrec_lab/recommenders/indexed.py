"""CR or CSF through an index: faster than the exact search, and it may miss some videos."""

from dataclasses import dataclass as plain_dataclass
from typing import Any, Literal

import numpy as np
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.zhou.cuboids import BLOCKS
from vidrec_lab.collection import Collection
from vidrec_lab.fast import indexed
from vidrec_lab.fast.cells import CellIndex, default_budget
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.base import STRICT, Count, Lists, Ranker, Recommender, Searcher, Seed
from vidrec_lab.recommenders.content import CuboidRanker
from vidrec_lab.recommenders.fusion import BoundedFusedRanker
from vidrec_lab.support.errors import Unsupported


@dataclass(frozen=True, config=STRICT)
class Indexed:
    """`method` over `budget` candidates, from the kit's "cells" or the paper's "lsb" (Figure 6).

    The budget defaults to 4% of the collection, and at least 180.
    `first_k` stops Figure 6 as soon as it has seen K videos, as the paper's text does.

    >>> from vidrec_lab.recommenders.content import Content
    >>> Indexed(Content(), index="lsb", budget=300).budget
    300
    """

    method: Recommender
    index: Literal["cells", "lsb"] = "cells"
    budget: Count | None = None
    first_k: bool = False
    seed: Seed = 0

    def fit(self, videos: Collection) -> Ranker:
        ranker = self.method.fit(videos)
        if not isinstance(ranker, CuboidRanker | BoundedFusedRanker):
            raise Unsupported("an index needs cuboids: CR, or a weighted fusion with omega below 1")
        content = ranker if isinstance(ranker, CuboidRanker) else ranker.content
        series, budget = content.series, self.budget or default_budget(len(content.series))
        if series.values.shape[1] != BLOCKS or not len(series.values):
            raise Unsupported("an index needs bigram signatures (q=2), and there are none")
        if content.measure.distance not in ("emd", "mean_difference"):
            raise Unsupported("an index finds signatures that are near by the EMD, and by no other")
        index = (CellIndex.of if self.index == "cells" else indexed.forest_of)(series, self.seed)
        first_k = self.first_k and self.index == "lsb"

        def search(row: int, k: int) -> Floats:
            if isinstance(index, CellIndex):
                return indexed.by_cells(ranker.query(row), index, max(budget, k), k)
            enough = k if first_k else max(budget, k)
            return indexed.figure6(ranker.query(row), index, enough, first_k)

        def top(queries: Ints, k: int) -> Lists:
            return best_rows(np.array([search(row, k) for row in queries]), queries, k)

        source = "the cell index" if self.index == "cells" else "Figure 6"
        note = f"search: {'the first K' if first_k else budget} candidates from {source}"
        return _IndexedRanker(ranker.scores, top, (*ranker.notes, note), ranker.settings)


@plain_dataclass(frozen=True)
class _IndexedRanker(Searcher):
    notes: tuple[str, ...]
    settings: dict[str, Any]
