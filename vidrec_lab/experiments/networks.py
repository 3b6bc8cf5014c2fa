"""Many breadth-first networks from one collection (Wu et al. 5.1), and methods held to each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.wu.lists import Network
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation.crossed import compare_networks
from vidrec_lab.evaluation.judgments import (
    HELD_OUT,
    ONE_SIDED,
    PAIRS,
    Judgments,
    available_kinds,
    best_kind,
    judgments_of,
)
from vidrec_lab.recommenders.base import Ranker, Recommender, Scorer, checked_scores
from vidrec_lab.recommenders.baselines import Random
from vidrec_lab.recommenders.engine import Memory
from vidrec_lab.recommenders.named import wrong_setting
from vidrec_lab.recommenders.network.contextual import Contextual, Exploratory, Relevant, Rule
from vidrec_lab.recommenders.network.links import Walk, from_random_seeds, links_in_words
from vidrec_lab.recommenders.network.neighbours import pages, with_links
from vidrec_lab.recommenders.network.signals import Signals, by_picture, signals_of
from vidrec_lab.recommenders.network.site import TextGraph
from vidrec_lab.support.errors import InputError, Unsupported
from vidrec_lab.support.parallel import progress

NETWORKS, NETWORKS_OF_ALL = 30, 4
MAX_SIZE = 2000  # the drawing and the eigenproblem of a network are dense
HUBS, EVERY = "hubs", "all videos"


@dataclass(frozen=True, eq=False)
class Sample:
    """One network. Its `signals` and graphs number its videos from 0, in the order of `rows`."""

    videos: Collection  # the whole collection
    settings: Contextual
    walk: Walk
    signals: Signals
    judged: Judgments
    memory: Memory  # fits of the whole collection, which all its networks share
    _built: dict[Contextual, Network] = field(default_factory=dict)

    @cached_property
    def rows(self) -> Ints:
        """The collection's row of each video in the network."""
        return np.sort(self.walk.rows)

    @cached_property
    def ids(self) -> pd.Index:
        return self.videos.ids[self.rows]

    def network(self, **changes: Any) -> Network:
        """The weighted and partitioned graph, under the sample's settings with these changes."""
        settings = replace(self.settings, **changes)
        if settings not in self._built:
            self._built[settings] = settings.build(self.signals, self.walk)
        return self._built[settings]

    @cached_property
    def queries(self) -> dict[str, list[str]]:
        """The ids of all its videos that have judgments, and of the hubs among them.

        The hubs are the queries of Wu et al.: ten random videos with over 30 neighbours. Where too
        few have that many, the best linked of the others make up the ten.
        """
        judged: Array = self.ids.isin(self.judged.queries)
        degrees = np.where(judged, self.network().degrees, 0)
        shuffled = np.random.default_rng(self.settings.seed).permutation(len(degrees))
        order = np.argsort(-np.minimum(degrees, papers.NEIGHBOURS + 1)[shuffled], kind="stable")
        hubs = shuffled[order[: papers.QUERIES]]
        return {HUBS: list(self.ids[hubs[degrees[hubs] > 0]]), EVERY: list(self.ids[judged])}

    def hold(self, methods: Mapping[str, Recommender]) -> dict[str, Recommender]:
        """The same methods for `vl.run`, each able to list only this network's videos."""
        return {name: _Held(method, self) for name, method in methods.items()}


@dataclass(frozen=True, eq=False)
class _Held:
    """A method within one network. One that builds a graph builds it from that network alone."""

    method: Recommender
    _sample: Sample = field(repr=False)

    def fit(self, videos: Collection) -> Ranker:
        method, sample, seed = self.method, self._sample, self._sample.settings.seed
        if isinstance(method, Relevant | Exploratory):
            network = sample.network(**method.network_settings | {"seed": seed})
            return method.choices(network).placed(sample.rows, len(videos))
        if isinstance(method, TextGraph):
            return method.choices(sample.signals).placed(sample.rows, len(videos))
        whole = sample.memory.ranker(Random(seed) if isinstance(method, Random) else method)

        def scores(queries: Ints) -> Floats:
            held = np.full((len(queries), len(videos)), -np.inf)
            held[:, sample.rows] = checked_scores(whole, queries, len(videos))[:, sample.rows]
            return held

        return Scorer(scores)


@dataclass(frozen=True)
class Samples:
    """Networks grown from different seed videos. Methods see `videos`, which has no labels."""

    videos: Collection
    judged: Judgments
    signals: Signals  # of the whole collection
    each: list[Sample]
    seed: int

    def __iter__(self) -> Iterator[Sample]:
        return iter(progress(self.each, label="Networks"))

    def score(
        self,
        measure: Callable[[Sample, list[str]], pd.DataFrame],
        asked: Sequence[str] = (HUBS, EVERY),
    ) -> pd.DataFrame:
        """Join the scores that `measure(sample, queries)` gives in each network.

        Each row gains its `network`, and the set of queries that was `asked`. A hub has a row in
        both sets.
        """
        parts = []
        for number, sample in enumerate(self):
            if queries := sample.queries[EVERY if EVERY in asked else HUBS]:
                scores = measure(sample, queries).assign(network=number)
                for name in asked:
                    wanted = scores["query"].isin(sample.queries[name])
                    parts.append(scores[wanted].assign(asked=name))
        if not parts:
            raise Unsupported("no network holds a linked video that has judgments")
        return pd.concat(parts, ignore_index=True)

    def average(
        self, measure: Callable[[Sample], Mapping[Any, float]], keys: Sequence[str] = ("measure",)
    ) -> pd.DataFrame:
        """The mean over the networks of each figure that `measure` gives, under its `keys`."""
        found = pd.concat({number: pd.Series(measure(one)) for number, one in enumerate(self)})
        rows = found.rename_axis(["network", *keys]).reset_index(name="value")
        return compare_networks(rows, seed=self.seed)

    @cached_property
    def overlap(self) -> float:
        """The mean share of its videos that a network has in common with another."""
        pairs = combinations(self.each[:50], 2)
        return float(np.mean([np.isin(a.rows, b.rows).mean() for a, b in pairs] or 1))

    @cached_property
    def hub_degrees(self) -> Ints:
        """The number of neighbours of each hub of each network."""
        rows = ((one, one.ids.get_indexer(one.queries[HUBS])) for one in self.each)
        return np.concatenate([one.network().degrees[hubs] for one, hubs in rows])

    @property
    def made_of(self) -> str:
        """For a caption: where the links came from, and which signals were replaced or missing."""
        sentences = [f"Links: {links_in_words(self.videos)}."]
        if pictured := by_picture(self.videos).sum():
            sentences.append(f"A picture stands in for the keyframes of {pictured:,} videos.")
        if missing := [name for name, share in self.signals.known().items() if not share]:
            sentences.append(f"Missing, so left out: {', '.join(missing)}.")
        return " ".join(sentences)

    @property
    def note(self) -> str:
        """For a caption: `made_of`, and what the intervals cover."""
        return (
            f"{self.made_of} {len(self.each)} networks of {len(self.each[0].rows)} videos; two "
            f"have {self.overlap:.0%} in common. The 95% intervals hold for this crawl only."
        )

    @property
    def hubs_note(self) -> str:
        """For a caption: what the hubs are, and whether they meet the paper's condition."""
        short = int(np.sum(self.hub_degrees <= papers.NEIGHBOURS))
        asked = f"Hubs are the paper's queries: videos with over {papers.NEIGHBOURS} neighbours."
        if not short:
            return asked
        return (
            f"{asked} Too few have that many, so for {short} of the {len(self.hub_degrees)} the "
            f"best linked stand in (median: {np.median(self.hub_degrees):.0f} neighbours)."
        )


def relatedness(videos: Collection, kinds: Sequence[str] = ()) -> Judgments:
    """The best judgments of whether two videos are related, among these `kinds` or among all.

    Held-out comments do not judge that, and scattered pairs do not cover a list. Copies favour the
    visual term, and come last. Where nothing is left, every pair is unjudged.
    """
    wanted = [kind for kind in kinds or available_kinds(videos) if kind not in (HELD_OUT, PAIRS)]
    found = {kind: judgments_of(videos, kind)[1] for kind in wanted}
    queries = {kind: len(judged.queries) for kind, judged in found.items()}
    best = best_kind(queries, barred=ONE_SIDED) or best_kind(queries)
    return found[best] if best else Judgments("", "nobody", list(videos.ids), conform("judged"))


def sample_networks(
    videos: Collection,
    networks: int = 0,
    network_size: int = papers.NETWORK_VIDEOS,
    judgments: Sequence[str] = (),
    seed: int = 0,
    cliques: int | Rule = "dex",
    **settings: Any,
) -> Samples:
    """Grow networks breadth first from random seed videos, as Wu et al. grew theirs (5.1).

    Args:
        videos: The collection.
        networks: How many to grow. 0 gives 30, or 4 where each one holds the whole collection.
        network_size: The number of videos in each.
        judgments: The kinds of judgment to choose the best from. By default, all that there are.
        seed: Draws the seed videos, and later the bootstrap's resamples.
        cliques: The rule for K. The default is the paper's, since the experiments test it.
        settings: Other settings of `vl.Relevant` that shape the network, such as `gamma`.
    """
    if networks < 0 or not 2 <= network_size <= MAX_SIZE:
        raise InputError(f"networks must be 0 or more, and network_size from 2 to {MAX_SIZE}")
    try:
        how = Contextual(cliques=cliques, **settings)
    except ValidationError as error:
        raise wrong_setting(error, "the network") from error
    judged = relatedness(videos, judgments)
    linked = with_links(videos.blind, how.links)
    links = pages(linked)
    signals = signals_of(linked, links)
    if not len(signals.edges):
        raise Unsupported(f"no link of {videos.name} leads to another of its videos")
    count = networks or (NETWORKS if network_size < len(videos) else NETWORKS_OF_ALL)
    each, memory = [], Memory(linked, batches=0)
    for own in np.random.SeedSequence(seed).generate_state(count).tolist():
        walk = from_random_seeds(links, network_size, own)
        within = signals.within(np.sort(walk.rows))
        each.append(Sample(linked, replace(how, seed=own), walk, within, judged, memory))
    return Samples(linked, judged, signals, each, seed)
