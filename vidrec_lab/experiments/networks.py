"""Many breadth-first networks from one collection (Wu et al. 5.1), and averages over them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from vidrec_lab.arrays import Array, Floats, Ints
from vidrec_lab.collection import Collection
from vidrec_lab.errors import InputError, Unsupported
from vidrec_lab.evaluation.crossed import crossed_interval
from vidrec_lab.experiments.common import labelled_view
from vidrec_lab.judgments import HELD_OUT, Judgments
from vidrec_lab.network.graph import Network
from vidrec_lab.network.links import Walk, breadth_first, shuffled_seeds
from vidrec_lab.network.signals import Signals, signals_of
from vidrec_lab.recommenders.base import Ranker, batches
from vidrec_lab.recommenders.contextual import Contextual, Rule
from vidrec_lab.recommenders.named import wrong_setting
from vidrec_lab.recommenders.neighbours import pages, with_links
from vidrec_lab.search.topk import best_rows

QUERIES, HUB_DEGREE = 10, 30
NETWORKS, NETWORKS_OF_ALL = 30, 4
MAX_SIZE = 2000  # a sample's grades, baseline scores and drawing are dense
HUBS, EVERY = "hubs", "all videos"
Key = tuple[Any, ...]


@dataclass(frozen=True)
class Sample:
    """One network. Its videos are numbered in the order of `rows`, their rows in the collection."""

    videos: Collection
    judged: Judgments | None
    settings: Contextual
    walk: Walk
    signals: Signals
    _built: dict[Contextual, Network] = field(default_factory=dict)

    @cached_property
    def rows(self) -> Ints:
        return np.sort(self.walk.rows)

    @property
    def everyone(self) -> Ints:
        return np.arange(len(self.rows))

    def network(self, **changes: Any) -> Network:
        """The network under the sample's settings, with these changed."""
        settings = replace(self.settings, **changes)
        if settings not in self._built:
            self._built[settings] = settings.build(self.signals, self.walk)
        return self._built[settings]

    @cached_property
    def askable(self) -> Array:
        """Which videos can be queries: those with judgments, if there are any."""
        ids = self.videos.ids[self.rows]
        return np.asarray(ids.isin(self.judged.queries if self.judged else ids))

    @cached_property
    def hubs(self) -> Array:
        """The paper's queries: 10 videos with over 30 neighbours, or else the 10 best linked."""
        degrees = np.where(self.askable, self.network().degrees, 0)
        shuffled = np.random.default_rng(self.settings.seed).permutation(len(degrees))
        order = np.argsort(-np.minimum(degrees, HUB_DEGREE + 1)[shuffled], kind="stable")
        return np.isin(self.everyone, shuffled[order[:QUERIES]]) & (degrees > 0)

    def by_queries(self, values: Floats) -> dict[str, Floats]:
        """A value per video, blanked but for the paper's queries, and for all that can be one."""
        chosen = {HUBS: self.hubs, EVERY: self.askable}
        return {name: np.where(queries, values, np.nan) for name, queries in chosen.items()}

    @cached_property
    def grades(self) -> Floats:
        """The grade of each pair of its videos; NaN where unjudged."""
        size, judged = len(self.rows), self.judged
        ids = self.videos.ids[self.rows]
        if judged is None:
            return np.full((size, size), np.nan)
        return judged.grades(ids.repeat(size), ids[np.tile(self.everyone, size)]).reshape(size, -1)

    def graded(self, lists: Ints) -> Floats:
        """The grade at each place of each video's list."""
        return np.take_along_axis(self.grades, lists, axis=1)

    def lists(self, ranker: Ranker, length: int) -> Ints:
        """Each video's list from a ranker of the whole collection, held to this network."""
        parts = [ranker.scores(some)[:, self.rows] for some in batches(self.rows, len(self.videos))]
        scores = np.ascontiguousarray(np.concatenate(parts), dtype=np.float64)
        found: Ints = best_rows(scores, self.everyone, length)[0]
        return found


@dataclass(frozen=True)
class Samples:
    """Networks grown from different seed videos. Methods see `videos`, which has no labels."""

    videos: Collection
    judged: Judgments | None
    signals: Signals
    each: list[Sample]
    seed: int

    def has(self, *signals: str) -> bool:
        """Whether any of these signals, as `Signals.known` names them, is there."""
        return any(self.signals.known()[name] for name in signals)

    @cached_property
    def overlap(self) -> float:
        """The mean share of its videos that a network has in common with another."""
        pairs = combinations(self.each[:50], 2)
        return float(np.mean([np.isin(a.rows, b.rows).mean() for a, b in pairs] or 1))

    @property
    def note(self) -> str:
        """For a caption: the links, what dropped out, and what the intervals cover."""
        missing = [name for name, share in self.signals.known().items() if not share]
        return (
            f"Links: {self.videos.link_origin}. "
            + (f"Missing, so left out: {', '.join(missing)}. " if missing else "")
            + f"{len(self.each)} networks of {len(self.each[0].rows)} videos, sharing "
            f"{self.overlap:.0%} of them; 95% intervals hold for this crawl only."
        )

    def average(
        self,
        measure: Callable[[Sample], Mapping[Key, Any]],
        names: Sequence[str],
        against: Callable[[Key], Key] | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The `mean` of each thing measured, from `low` to `high`, with its key under `names`.

        `measure` gives a number for each key, or for each key a value per video. `against` names
        the key that each is paired with, for a `difference` with an interval at `level`.
        """
        found = [measure(sample) for sample in self.each]
        keys = list(found[0])
        blocks = [np.column_stack([one[key] for key in keys]).astype(float) for one in found]
        per_video = len(blocks[0]) > 1
        sample = np.repeat(np.arange(len(blocks)), len(blocks[0]))
        video = np.concatenate([s.rows for s in self.each]) if per_video else np.zeros_like(sample)
        values = pd.DataFrame(np.concatenate(blocks))
        used = values.notna().any(axis=1).to_numpy()
        values, units = values[used], (sample[used], video[used], self.seed)
        low, high = crossed_interval(values.to_numpy(), *units)
        table = pd.DataFrame(keys, columns=list(names))
        table = table.assign(mean=values.mean(), low=low, high=high)
        if per_video:
            table["queries"] = values.notna().groupby(video[used]).any().sum()
        else:
            table = table.assign(least=values.min(), most=values.max())
        if against is not None:
            gaps = values - values[[keys.index(against(key)) for key in keys]].to_numpy()
            low, high = crossed_interval(gaps.to_numpy(), *units, level)
            table = table.assign(difference=gaps.mean(), difference_low=low, difference_high=high)
        return table.dropna(subset="mean").reset_index(drop=True)

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table, with the kind of its `judgments`."""
        return table.assign(judgments=self.judged.kind if self.judged else "")


def independent_judgments(videos: Collection, kind: str = "") -> Judgments | None:
    """Judgments of this kind, by default the best that the collection has, if any."""
    if kind == HELD_OUT:
        raise InputError("held-out comments do not judge whether two videos are related")
    try:
        return labelled_view(videos, kind)
    except Unsupported:
        if kind:
            raise
        return None


def sample_networks(
    videos: Collection,
    networks: int = 0,
    size: int = 300,
    judgments: str = "",
    seed: int = 0,
    cliques: int | Rule = "dex",
    **settings: Any,
) -> Samples:
    """Grow networks of `size` videos from random seeds, with the `settings` of `Contextual`.

    By default there are 30, or 4 where each one holds the whole collection. K is by the paper's
    rule alone, since the experiments test it.

    Example:
        samples = sample_networks(videos, networks=50, gamma=0.1)
        samples.each[0].network().cliques
    """
    if networks < 0 or not 2 <= size <= MAX_SIZE:
        raise InputError(f"networks must be 0 or more, and size from 2 to {MAX_SIZE}")
    try:
        how = Contextual(cliques=cliques, **settings)
    except ValidationError as error:
        raise wrong_setting(error, "the network") from error
    judged = independent_judgments(videos, judgments)
    linked = with_links(videos.blind, how.links)
    links = pages(linked)
    signals = signals_of(linked, links)
    if not len(signals.edges):
        raise Unsupported(f"no link of {videos.name} leads to another of its videos")
    count = networks or (NETWORKS if size < len(videos) else NETWORKS_OF_ALL)
    each = []
    for own in np.random.SeedSequence(seed).generate_state(count).tolist():
        walk = breadth_first(links, shuffled_seeds(links, own), size)
        within = signals.within(np.sort(walk.rows))
        each.append(Sample(linked, judged, replace(how, seed=own), walk, within))
    return Samples(linked, judged, signals, each, seed)
