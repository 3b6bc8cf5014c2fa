"""Ranked lists, with where they came from."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.sources import trec
from vidrec_lab.support.errors import InputError

COLUMNS = ["method", "query", "rank", "video", "score"]


class Queries(list[str]):
    """The ids of clicked videos, with what their judgments ask of a list. A slice keeps that.

    Attributes:
        pairs: If given, a query's list holds exactly the videos that it is paired with here.
        groups: The group of each video that has one. A list leaves out its query's group.
        chances: If the queries were drawn by their weight, the chance that each one had.
    """

    def __init__(
        self,
        ids: Iterable[str] = (),
        pairs: pd.DataFrame | None = None,
        groups: pd.Series | None = None,
        chances: pd.Series | None = None,
    ) -> None:
        super().__init__(ids)
        self.pairs, self.groups, self.chances = pairs, groups, chances

    @classmethod
    def distinct(cls, ids: Iterable[str]) -> "Queries":
        """One id or several, each once, with whatever they carry."""
        carried = vars(ids) if isinstance(ids, Queries) else {}
        return cls([ids] if isinstance(ids, str) else dict.fromkeys(ids), **carried)

    def __getitem__(self, at: Any) -> Any:
        found = super().__getitem__(at)
        return Queries(found, **vars(self)) if isinstance(at, slice) else found


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The lists of one or more methods: `table` has method, query, rank (from 1), video, score.

    A query that is in `queries` but not in `table` got an empty list. `settings` has a row for each
    method and a column for each setting. `vl.run` makes a run, and so does `Run.from_trec`.

    A method that chooses its videos by one score and shows them by another, as Wu et al.'s do, has
    one more column: `chosen` is the shortest length of list that holds the video.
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
    of_pairs: bool = False  # whether given pairs were scored, and not the best videos sought

    def only(self, methods: Sequence[str]) -> "Run":
        """The lists of those of these methods that the run has, in the order given."""
        kept = {name: self.methods[name] for name in methods if name in self.methods}
        table = self.table[self.table["method"].isin(list(kept))]
        return replace(self, table=table, methods=kept, settings=self.settings.reindex(list(kept)))

    def at_length(self, top: int) -> "Run":
        """The lists that `vl.run` gives when it is asked for this shorter length."""
        chosen = self.table["rank"]
        if "chosen" not in self.table:
            return replace(self, table=self.table[chosen <= top], top=top)
        table = self.table[self.table["chosen"].fillna(chosen) <= top]
        closed_up = table.groupby(["method", "query"])["rank"].rank().astype(int)
        ranks = closed_up.where(table["chosen"].notna(), table["rank"])
        return replace(self, table=table.assign(rank=ranks), top=top)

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
        asked = Queries.distinct(queries)
        asked += list(pd.Index(table["query"].unique()).difference(asked, sort=False))
        return cls(table[COLUMNS], methods, asked, int(table["rank"].max()))

    def __repr__(self) -> str:
        size, where = f"top {self.top} for {len(self.queries):,} queries", self.data or "a file"
        return f"<Run of {', '.join(self.methods)}: {size} on {where}>"

    def _repr_html_(self) -> str:
        heading = html.escape(repr(self)[1:-1])
        rows = self.table.to_html(index=False, border=0, max_rows=30, float_format="{:.4f}".format)
        return f'<div class="tex2jax_ignore mathjax_ignore"><b>{heading}</b>{rows}</div>'
