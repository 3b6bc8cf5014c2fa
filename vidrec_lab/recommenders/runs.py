"""Ranked lists, with where they came from."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.sources import trec
from vidrec_lab.support.errors import InputError

COLUMNS = ["method", "query", "rank", "video", "score"]


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The lists of one or more methods: `table` has method, query, rank (from 1), video, score.

    A query that is in `queries` but not in `table` got an empty list. `settings` has a row for each
    method and a column for each setting. `vl.run` makes a run, and so does `Run.from_trec`.
    """

    table: pd.DataFrame
    methods: dict[str, str]  # each name's settings
    queries: list[str]
    top: int
    data: str = ""  # the collection's label
    fingerprint: str = ""  # of what the methods saw
    notes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the signals each one used
    settings: pd.DataFrame = field(default_factory=pd.DataFrame)  # indexed by method
    videos: Collection | None = None  # what the methods saw
    # The videos that move up into a list when those of the query's own group are taken out.
    spare: pd.DataFrame | None = None
    of_pairs: bool = False  # whether given pairs were scored, and not the best videos sought

    def only(self, methods: Sequence[str]) -> "Run":
        """The lists of those of these methods that the run has, in the order given."""
        kept = {name: self.methods[name] for name in methods if name in self.methods}
        table = self.table[self.table["method"].isin(list(kept))]
        return replace(self, table=table, methods=kept, settings=self.settings.reindex(list(kept)))

    def to_trec(self, path: str | Path, method: str | None = None) -> None:
        """Write one method's lists, or all of them with the method as the run tag."""
        if method is not None and method not in self.methods:
            raise InputError(f"no method {method!r} in this run; it has {', '.join(self.methods)}")
        table = self.table if method is None else self.table[self.table["method"] == method]
        scores = table["score"].to_numpy(np.float32, copy=True)
        # TREC tools ignore the rank and sort by score, so each must be below the one before.
        for at in np.flatnonzero(table["rank"] > 1):
            scores[at] = min(scores[at], np.nextafter(scores[at - 1], np.float32(-np.inf)))
        lines = table.assign(iteration="Q0", score=[str(score) for score in scores])
        trec.write(path, lines[list(trec.RUN_COLUMNS)].itertuples(index=False))

    @classmethod
    def from_trec(cls, path: str | Path, queries: Sequence[str] = ()) -> "Run":
        """Read a TREC run. The file cannot show an empty list: name such `queries` here.

        As in trec_eval, the lines are ordered by score, and of equal scores the higher id is first.
        """
        table = trec.read_run(path)
        methods = dict.fromkeys(table["method"], f"read from {Path(path).name}")
        asked = list(dict.fromkeys([*queries, *table["query"]]))
        return cls(table[COLUMNS], methods, asked, int(table["rank"].max()))

    def __repr__(self) -> str:
        where = f" on {self.data}" if self.data else ""
        return f"<Run {self._what()}{where}>"

    def _what(self) -> str:
        return f"of {', '.join(self.methods)}: top {self.top} for {len(self.queries):,} queries"

    def _repr_html_(self) -> str:
        heading = html.escape(repr(self)[1:-1])
        rows = self.table.to_html(index=False, border=0, max_rows=12, float_format="{:.4f}".format)
        return f'<div class="tex2jax_ignore mathjax_ignore"><b>{heading}</b>{rows}</div>'
