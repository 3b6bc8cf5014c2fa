"""For notebook 14: tune every method alike, and take the comments from some videos."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments import Judgments, main_metric
from vidrec_lab.evaluation.tuning import Build, Untunable, tune
from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.recommenders.content import content_signals
from vidrec_lab.recommenders.grids import GRIDS
from vidrec_lab.recommenders.named import method
from vidrec_lab.support.errors import DataWarning, Unsupported
from vidrec_lab.support.stages import find

__all__ = ["Entrants", "content_signals", "main_metric", "without_comments"]
_TRAINED = "EASE", "ALS", "SASRec", "GRU4Rec", "BPR", "VBPR"  # too slow to widen their grids


@dataclass
class Entrants:
    """The `methods` that can run, each tuned on the same queries, and `notes` on how."""

    visible: Collection
    tuning: Judgments
    methods: dict[str, Recommender] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    tried: pd.DataFrame = field(default_factory=pd.DataFrame)

    def enter(self, name: str, build: Build | None = None) -> None:
        """Tune `build`, or else the method of that name, over its `GRIDS` or a user's `grid`."""
        grid = getattr(find(name), "grid", {}) if ":" in name else GRIDS.get(name, {})
        build, widen = build or partial(method, name), 0 if name in _TRAINED or ":" in name else 3
        try:
            try:
                with warnings.catch_warnings(action="ignore", category=DataWarning):
                    tuned = tune(build, grid, self.visible, self.tuning, queries=1000, widen=widen)
            except Untunable as reason:
                build().fit(self.visible.blind)
                self.methods[name], self.notes[name] = build(), f"not tuned: {reason}"
                return
        except Unsupported as reason:
            self.notes[name] = f"left out: {reason}"
            return
        chosen = ", ".join(f"{key}={value}" for key, value in tuned.settings.items())
        edge = " (on the grid's edge)" * bool(tuned.on_edge)
        self.methods[name], self.notes[name] = tuned.best, (chosen or "nothing to tune") + edge
        self.tried = pd.concat([self.tried, tuned.tried.assign(method=name)], ignore_index=True)

    def best_of(self, names: Iterable[str]) -> str:
        """The best of these methods on the tuning queries, or else the first that can run."""
        means = self.tried.groupby("method")["mean"].max() if len(self.tried) else {}
        ready = [name for name in names if name in self.methods]
        return max(ready, key=lambda name: means.get(name, 0), default="")


def without_comments(
    videos: Collection, judged: Judgments, share: float, seed: int = 0
) -> tuple[Collection, Judgments]:
    """Take all comments and views from a `share` of the queries, as if they were just uploaded.

    Returns what the methods may then see, and the judgments of those queries.
    """
    count = max(1, round(share * len(judged.queries)))
    new = sorted(np.random.default_rng(seed).permutation(judged.queries)[:count].tolist())
    table, cold = videos.videos.copy(), videos.ids.isin(new)
    table.loc[cold, ["views", "comment_count"]] = np.nan
    comments = videos.comments[~cold[videos.comments["video"]]].reset_index(drop=True)
    visible = replace(videos, videos=table, comments=comments)
    seen = judged.valid_for and visible.blind.fingerprint
    return visible, replace(judged, queries=new, valid_for=seen)
