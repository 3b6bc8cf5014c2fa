"""Relevance by shared labels, which needs no row for each pair of videos."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints

_LABEL_SETS_AT_ONCE = 256


def places(known: Sequence[str], ids: Sequence[str]) -> Ints:
    """The place of each id in `known`, or -1.

    >>> places(["a", "b"], ["b", "b", "c", "a"]).tolist()
    [1, 1, -1, 0]
    """
    # Arrow looks text up several times as fast as pandas' `get_indexer`.
    asked, held = (pa.array(pd.array(texts, dtype="str", copy=False)) for texts in (ids, known))
    return np.asarray(pc.index_in(asked, held).fill_null(-1), dtype=np.int64)


class Labels:
    """Two videos are related if they share a label. `A|B` is the two labels A and B.

    A pair is unjudged if a video has no label, or if both are in one of the `groups`.
    """

    def __init__(self, labels: pd.Series, groups: pd.Series | None = None) -> None:
        self.ids = labels.index
        shared = None if groups is None else groups[(groups != "") & groups.duplicated(keep=False)]
        self.groups = shared if shared is not None and len(shared) else None
        self._set, sets = pd.factorize(labels)
        members = pd.Series(sets).str.split("|").explode().str.strip()
        members = members[members != ""]
        cells = np.ones(len(members)), (members.index, pd.factorize(members)[0])
        self._members = sparse.csr_array(cells, shape=(len(sets), max(members.nunique(), 1)))
        named = labels.str[:0] if groups is None else groups.reindex(self.ids, fill_value="")
        alone = -1 - np.arange(len(labels))
        self._group = np.where(named == "", alone, pd.factorize(named)[0])

    def _overlap(self, ours: Ints, theirs: Ints) -> Ints:
        size = self._members.shape[0]
        pair, distinct = pd.factorize(ours.astype(np.int64) * size + theirs)
        shared = (self._members[distinct // size] * self._members[distinct % size]).sum(axis=1)
        return np.asarray(shared > 0)[pair]

    def related(self, queries: Sequence[str], videos: Sequence[str]) -> Floats:
        """1 for each related pair, 0 for an unrelated one, and NaN for an unjudged one."""
        ours, theirs = places(self.ids, queries), places(self.ids, videos)
        judged = (ours >= 0) & (theirs >= 0) & (self._group[ours] != self._group[theirs])
        return np.where(judged, self._overlap(self._set[ours], self._set[theirs]), np.nan)

    def counts(self, queries: Sequence[str]) -> tuple[Ints, Ints]:
        """For each query, the numbers of related videos and of judged videos."""
        asked = places(self.ids, queries)
        sets, which = np.unique(self._set[asked], return_inverse=True)
        sizes, related = np.bincount(self._set), np.zeros(len(sets), np.int64)
        for start in range(0, len(sets), _LABEL_SETS_AT_ONCE):
            some = slice(start, start + _LABEL_SETS_AT_ONCE)
            related[some] = (self._members[sets[some]] @ self._members.T > 0) @ sizes
        videos = pd.DataFrame({"group": self._group, "set": self._set})
        within = videos.iloc[asked].assign(line=np.arange(len(asked)))
        within = within.merge(videos.value_counts().reset_index(), on="group")
        alike = self._overlap(within["set_x"].to_numpy(), within["set_y"].to_numpy())
        own, grouped = (
            np.bincount(within["line"], weights, len(asked)).astype(np.int64)
            for weights in (alike * within["count"], within["count"])
        )
        known = asked >= 0
        return known * (related[which] - own), known * (len(self.ids) - grouped)
