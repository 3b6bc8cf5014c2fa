"""CR or CSF through an index: faster than the exact search, and it may miss some videos."""

from collections.abc import Callable
from dataclasses import dataclass as plain_dataclass
from typing import Literal

import numpy as np
from pydantic.dataclasses import dataclass

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.zhou.cuboids import BLOCKS
from vidrec_lab.collection import Collection
from vidrec_lab.fast import indexed
from vidrec_lab.fast.cells import CellIndex, default_budget
from vidrec_lab.fast.exact import Query
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.base import STRICT, Count, Lists, Ranker, Recommender, Seed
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
        content = ranker.content if isinstance(ranker, BoundedFusedRanker) else ranker
        if not isinstance(ranker, CuboidRanker | BoundedFusedRanker):
            raise Unsupported("an index needs cuboids: CR, or a weighted fusion with omega below 1")
        assert isinstance(content, CuboidRanker)
        series = content.series
        if series.values.shape[1] != BLOCKS or not len(series.values):
            raise Unsupported("an index needs bigram signatures (q=2), and there are none")
        if content.measure.distance not in ("emd", "mean_difference"):
            raise Unsupported("an index finds signatures that are near by the EMD, and by no other")
        budget = self.budget or default_budget(len(series))
        if self.index == "cells":
            cells = CellIndex.of(series, self.seed)
            note = f"search: {budget} candidates from the cell index"
            return IndexedRanker(
                ranker, lambda q, k: indexed.by_cells(q, cells, max(budget, k), k), note
            )
        forest = indexed.forest_of(series, self.seed)

        def figure6(query: Query, k: int) -> Floats:
            enough = k if self.first_k else max(budget, k)
            return indexed.figure6(query, forest, enough, self.first_k)

        limit = "the first K" if self.first_k else budget
        return IndexedRanker(ranker, figure6, f"search: {limit} candidates from Figure 6")


@plain_dataclass(frozen=True)
class IndexedRanker:
    exact: CuboidRanker | BoundedFusedRanker
    search: Callable[[Query, int], Floats]
    note: str

    @property
    def settings(self) -> dict[str, object]:
        return dict(self.exact.settings)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.exact.notes, self.note)

    def scores(self, queries: Ints) -> Floats:
        return self.exact.scores(queries)

    def top(self, queries: Ints, k: int) -> Lists:
        found = [self.search(self.exact.query(row), k) for row in queries]
        return best_rows(np.array(found), queries, k)
