"""The exploratory lists and their long-tail strength (Wu et al. 5.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.errors import InputError
from vidrec_lab.evaluation.long_tail import coverage, gini, list_means, long_tail
from vidrec_lab.evaluation.metrics import GOOD
from vidrec_lab.experiments.networks import Key, Sample, Samples
from vidrec_lab.experiments.relevant_lists import check_lengths
from vidrec_lab.recommenders.base import batches, top_lists
from vidrec_lab.recommenders.baselines import Random
from vidrec_lab.recommenders.site import NewAndPopular

OURS = "exploratory"
PROMOTED = SITE_WIDE, IN_NETWORK = "new and popular, site-wide", "new and popular, in the network"


@dataclass(frozen=True)
class ShortLists:
    """Each method's list, as rows of the collection, for each video of each network, by seed."""

    samples: Samples
    lists: dict[int, dict[str, Ints]]

    def of(self, sample: Sample) -> dict[str, Ints]:
        return self.lists[sample.settings.seed]


def short_lists(samples: Samples, length: int = 4) -> ShortLists:
    """All but the site-wide list choose among one network's videos.

    Without dates nothing is new, and both stand-ins for the promoted list drop out.
    """
    check_lengths(length)
    videos = samples.videos
    fixed = {IN_NETWORK: NewAndPopular().fit(videos)} if samples.has("dates") else {}
    fixed["most viewed"] = NewAndPopular(newest=1).fit(videos)
    lists = {}
    for sample in samples.each:
        network, seed = sample.network(), sample.settings.seed
        ours = {OURS: network.exploratory(), "relevant": network.relevant()}
        others = fixed | {"random": Random(seed).fit(videos)}
        own = {name: one.top(sample.everyone, length)[0] for name, one in ours.items()}
        own |= {name: sample.lists(one, length) for name, one in others.items()}
        lists[seed] = {name: np.where(at < 0, -1, sample.rows[at]) for name, at in own.items()}
        if promoted := fixed.get(IN_NETWORK):
            parts = batches(sample.rows, len(videos))
            found = [top_lists(promoted, part, length, len(videos))[0] for part in parts]
            lists[seed][SITE_WIDE] = np.concatenate(found)
    return ShortLists(samples, lists)


def example(found: ShortLists, queries: int = 3) -> pd.DataFrame:
    """The exploratory lists of a few videos from different cliques of the first network."""
    sample = found.samples.each[0]
    network, views = sample.network(), found.samples.videos.videos["views"]
    lists = network.exploratory().top(sample.everyone, found.of(sample)[OURS].shape[1])[0]
    below = views.rank(pct=True).to_numpy()[sample.rows]
    rows = [
        (network.cliques[query] + 1, rank, network.cliques[video] + 1, below[video])
        for query in network.representatives()[:queries]
        for rank, video in enumerate(lists[query], start=1)
        if video >= 0
    ]
    return pd.DataFrame(rows, columns=["clicked clique", "rank", "clique", "views quantile"])


def strength(found: ShortLists, mainstream: Sequence[float]) -> pd.DataFrame:
    """Eq. 8 for each size of the mainstream, with the `difference` from the exploratory lists.

    The mainstream is the most viewed share of the whole collection. Empty lists are left out.
    """
    if not mainstream or not all(0 < share < 1 for share in mainstream):
        raise InputError(f"mainstream shares must lie between 0 and 1, not {list(mainstream)}")
    tails = {share: long_tail(found.samples.signals.views, share) for share in mainstream}

    def measure(sample: Sample) -> dict[Key, Floats]:
        return {
            (method, share, queries): values
            for method, lists in found.of(sample).items()
            for share, tail in tails.items()
            for queries, values in sample.by_queries(list_means(lists, tail[lists])).items()
        }

    names = ["method", "mainstream", "asked"]
    return found.samples.average(measure, names, lambda key: (OURS, *key[1:]))


def _related(sample: Sample, lists: Ints) -> Floats:
    """1 or 0 at each place of each list; NaN where it is unjudged."""
    if sample.judged is None:
        return np.full(lists.shape, np.nan)
    ids = sample.videos.ids
    grades = sample.judged.grades(ids[sample.rows.repeat(lists.shape[1])], ids[lists.ravel()])
    return np.where(np.isnan(grades), np.nan, grades >= GOOD).reshape(lists.shape)


def strength_and_relevance(found: ShortLists, mainstream: float = 0.1) -> pd.DataFrame:
    """Over all videos: each method's `LTS`, and its `relevance`: the share judged related."""
    tail = long_tail(found.samples.signals.views, mainstream)

    def measure(sample: Sample) -> dict[Key, Floats]:
        values = {}
        for method, lists in found.of(sample).items():
            values[method, "LTS"] = list_means(lists, tail[lists])
            values[method, "relevance"] = list_means(lists, _related(sample, lists))
        return {key: np.where(sample.askable, v, np.nan) for key, v in values.items()}

    table = found.samples.average(measure, ["method", "metric"], lambda key: (OURS, key[1]))
    return found.samples.labelled(table)


def reach(found: ShortLists) -> pd.DataFrame:
    """Over the lists of all of a network's videos: coverage, the Gini index, and empty lists."""

    def measure(sample: Sample) -> dict[Key, float]:
        values = {}
        for method, lists in found.of(sample).items():
            if method == SITE_WIDE:
                continue
            values[method, "coverage"] = coverage(lists, len(lists))
            values[method, "Gini index"] = gini(lists, len(lists))
            values[method, "empty lists"] = float(np.mean(lists[:, 0] < 0))
        return values

    return found.samples.average(measure, ["method", "metric"])
