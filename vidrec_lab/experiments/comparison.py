"""Get methods ready for a fair comparison: tune each, and drop those that cannot run."""

import warnings
from collections.abc import Collection as Some
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.clicks import with_feedback
from vidrec_lab.evaluation.judgments import Judgments
from vidrec_lab.evaluation.tuning import Build, Grid, Tuned, Untunable, Widen, tune
from vidrec_lab.recommenders import own
from vidrec_lab.recommenders.affrf import AFFRF
from vidrec_lab.recommenders.base import Recommender, notes_of
from vidrec_lab.recommenders.named import method
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import DataWarning, Unsupported


@dataclass(frozen=True)
class Tunable:
    """A method whose settings `vl.tune` picks. `build()` alone gives its defaults."""

    build: Build
    grid: Grid
    widen: Widen = 4  # how many times a winner on the grid's edge is followed outward


Entry = Recommender | Tunable


def named_entry(name: str) -> Entry:
    """A method by its name. A user's `module:Name` is tuned if it has an attribute `grid`."""
    if ":" in name and (grid := getattr(own.find(name), "grid", None)):
        return Tunable(lambda **point: method(name, **point), grid, widen=0)
    return method(name)


@dataclass
class Entrants:
    """The methods that can run under one kind of judgment, each tuned on the same `tuning` queries.

    `reported` holds the other queries. `notes` says what each method used, or why it is left out.
    """

    visible: Collection
    tuning: Judgments
    reported: Judgments
    seed: int = 0
    metric: str | None = None  # to tune by; the default is the main one of the judgments
    methods: dict[str, Recommender] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    tried: dict[str, pd.DataFrame] = field(default_factory=dict)

    @classmethod
    def under(
        cls,
        visible: Collection,
        judged: Judgments,
        queries: int = 0,
        seed: int = 0,
        metric: str | None = None,
    ) -> "Entrants":
        """No methods yet, and the judgments split, with at most `queries` to report (0 for all)."""
        tuning, reported = judged.split()
        return cls(visible, tuning, reported.sample(queries, seed), seed, metric)

    def add(self, entries: Mapping[str, Entry]) -> None:
        """Tune each method. Where there are too few queries for that, it keeps its defaults.

        A name that is already entered stays as it is.
        """
        for name, entry in entries.items():
            if name in self.notes:
                continue
            try:
                # The notes say what a warning would, such as the real number of sub-communities.
                with warnings.catch_warnings(action="ignore", category=DataWarning):
                    ready, how = self._tuned(name, entry)
                    used = notes_of(ready.fit(self.visible.blind))
            except Unsupported as reason:
                self.notes[name] = f"left out: {reason}"
            else:
                self.methods[name], self.notes[name] = ready, "; ".join(filter(None, [how, *used]))

    def _tuned(self, name: str, entry: Entry) -> tuple[Recommender, str]:
        if isinstance(entry, AFFRF):
            asked = self.reported.queries
            return with_feedback(entry, self.visible, self.tuning, asked, self.seed), ""
        if not isinstance(entry, Tunable):
            return entry, ""
        grid = dict(entry.grid)
        if "k" in grid:  # there cannot be more sub-communities than users
            users = self.visible.counts()["users"]
            grid["k"] = [k for k in grid["k"] if k <= users] or grid["k"]
        try:
            tuned = self._tune(entry.build, grid, entry.widen)
        except Untunable as reason:
            return entry.build(), f"not tuned: {reason}"
        self.tried[name] = tuned.tried.assign(on_edge=tuned.tried["best"] & bool(tuned.on_edge))
        chosen = {k: f"{v:.4g}" if isinstance(v, float) else v for k, v in tuned.settings.items()}
        how = "tuned: " + ", ".join(f"{key}={value}" for key, value in chosen.items())
        return tuned.best, how + " (on the grid's edge)" * bool(tuned.on_edge)

    def _tune(self, build: Build, grid: Grid, widen: Widen = 0) -> Tuned:
        visible, tuning = self.visible, self.tuning
        return tune(build, grid, visible, tuning, metric=self.metric, widen=widen, seed=self.seed)

    def best_of(self, names: Some[str]) -> str:
        """The best of these methods on the tuning queries, or without those the first."""
        ready = [name for name in names if name in self.methods]
        if len(ready) > 1:
            with suppress(Untunable):
                tuned = self._tune(lambda name: self.methods[name], {"name": ready})
                return str(tuned.settings["name"])
        return next(iter(ready), "")

    def without_repeats(self, lists: Run, droppable: Some[str]) -> Run:
        """The run without each `droppable` method whose lists equal those of an earlier method."""
        first: dict[bytes, str] = {}
        repeats = []
        for name, rows in lists.table.groupby("method", sort=False):
            listed = pd.util.hash_pandas_object(rows[["query", "video"]], index=False)
            same = first.setdefault(listed.to_numpy().tobytes(), name)
            if same != name and name in droppable:
                repeats.append(name)
                self.notes[name] = f"not shown: its lists equal those of {same}"
        return lists.only([name for name in lists.methods if name not in repeats])


def notes_table(everyone: list[Entrants]) -> pd.DataFrame:
    """A row for each kind of judgment and method, with what it `used`."""
    return pd.DataFrame(
        {"judgments": entrants.reported.kind, "method": name, "used": note}
        for entrants in everyone
        for name, note in entrants.notes.items()
    )


def tuning_table(everyone: list[Entrants]) -> pd.DataFrame:
    """Every point that was tried, with its mean on the tuning queries. Empty if none was."""
    tables = [
        tried.assign(method=name) for entrants in everyone for name, tried in entrants.tried.items()
    ]
    if not tables:
        return pd.DataFrame()
    table = pd.concat(tables, ignore_index=True)
    last = ["metric", "cutoff", "mean", "low", "high", "queries", "best", "on_edge"]
    return table[
        ["judgments", "method", *table.columns.drop(["judgments", "method", *last]), *last]
    ]
