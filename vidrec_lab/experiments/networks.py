"""Many breadth-first networks from one crawl, each like the one of Wu et al. (5.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.wu import dex, metrics
from vidrec_lab.algorithms.wu.weights import undirected
from vidrec_lab.collection import Collection, schema
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation.compare import Comparison
from vidrec_lab.recommenders.network.links import NOT_THE_SITES, Pages, pages_of
from vidrec_lab.recommenders.network.signals import signals_of
from vidrec_lab.recommenders.network.site import LinkOrder, NewAndPopular, TextGraph
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import InputError, Unsupported

__all__ = ["LinkOrder", "NewAndPopular", "TextGraph"]  # the paper's rivals, for the notebooks

LARGEST = 2000  # videos in a network, whose drawing and eigenproblem are dense
HUBS, MINORITY = "hubs", "outside the largest category"
LONG = 15  # the paper's lead appears in lists longer than this
_MEASURED = ("method", "metric", "cutoff", "asked", "mainstream", "judgments")


@dataclass(frozen=True, eq=False)
class Sample:
    """One network: a collection of its own, without labels, and the walk that grew it."""

    videos: Collection
    dex: pd.Series  # Eq. 6, by video id, in the order of discovery

    @property
    def k(self) -> int:
        """The paper's number of cliques: that of the troughs of Dex, and at least 2."""
        return max(2, len(dex.troughs(self.dex.to_numpy())))

    @property
    def neighbours(self) -> pd.Series:
        """How many of the network's videos each one is linked with, in either direction."""
        edges, _ = pages_of(self.videos).edges()
        return pd.Series(np.bincount(edges.ravel(), minlength=len(self.videos)), self.videos.ids)


def grow(
    videos: Collection, count: int = 0, size: int = papers.NETWORK_VIDEOS, seed: int = 0
) -> list[Sample]:
    """Grow `count` networks of `size` videos, each breadth first from a random video.

    A count of 0 gives 10, or 2 where each network holds the whole collection.
    """
    if count < 0 or not 2 <= size <= LARGEST:
        raise InputError(f"networks must be 0 or more, and network_size from 2 to {LARGEST}")
    pages = pages_of(videos.blind)
    if not len(pages.inside()[0]):
        raise Unsupported(f"no link of {videos.name} leads to another of its videos")
    seeds = np.random.SeedSequence(seed).generate_state(count or (10 if size < len(videos) else 2))
    walks = (pages.walk(size, own) for own in seeds.tolist())
    return [
        Sample(_part(videos.blind, pages, rows), pd.Series(curve, videos.ids[rows]))
        for rows, curve in walks
    ]


def _part(videos: Collection, pages: Pages, rows: Ints) -> Collection:
    """The videos at `rows`, with the links on their pages, wherever those lead."""
    part = videos.subset(rows)
    if videos.has("links"):
        return part
    sources, targets, places = pages.inside()
    own = np.isin(sources, rows)
    ends = {"source": videos.ids[sources[own]], "target": videos.ids[targets[own]]}
    links = conform("links", pd.DataFrame(ends).assign(position=places[own]))
    return replace(part, links=links, link_origin=pages.origin, links_ranked=True)


def facts(grown: Sequence[Sample]) -> pd.DataFrame:
    """One row on what the networks are made of, with a `note` for captions."""
    each = [signals_of(one.videos, pages_of(one.videos)) for one in grown]
    pages, pairs = pages_of(grown[0].videos), combinations(grown[:50], 2)
    overlap = np.mean([a.videos.ids.isin(b.videos.ids).mean() for a, b in pairs] or 1)
    row = {
        "site links": not pages.origin.startswith(NOT_THE_SITES),
        "size": len(pages),
        "matching frames": np.mean(np.concatenate([signals.visual > 0 for signals in each])),
        **pd.DataFrame(signals.known() for signals in each).mean(),
        "note": f"Networks: {len(grown)} of {len(pages)} videos; two have {overlap:.0%} in common."
        f" In the first, {'; '.join([f'links: {pages.origin}', *each[0].gaps()])}.",
    }
    return pd.DataFrame([row])


def queries(
    grown: Sequence[Sample], videos: Collection, among: Sequence[str] | None = None, seed: int = 0
) -> pd.DataFrame:
    """Choose two sets of queries in each network, of ten videos `among` these.

    The "hubs" are the paper's: random videos with over 30 neighbours, made up to ten by the best
    linked of the rest. Where one category holds most of them, any list is mostly right. So the
    harder set has random videos outside the largest category, with over 15 neighbours.

    Returns:
        The columns `network`, `query`, its `neighbours`, and the set in which it is `asked`.
    """
    labels, rng, parts = videos.categories.set_index("video_id"), np.random.default_rng(seed), []
    largest = labels.index[labels["category"].isin(labels["category"].mode()[:1])]
    minority = labels.index.difference(largest)
    allowed = videos.ids if among is None else pd.Index(among)
    for number, one in enumerate(grown):
        linked = one.neighbours.sample(frac=1, random_state=rng)
        linked = linked[(linked > 0) & schema.among(linked.index, allowed)]
        hubs = linked.sort_values(key=lambda n: -n.clip(upper=papers.NEIGHBOURS + 1), kind="stable")
        harder = linked[(linked > LONG) & schema.among(linked.index, minority)]
        for name, chosen in (HUBS, hubs), (MINORITY, harder):
            rows = chosen[: papers.QUERIES].rename_axis("query").reset_index(name="neighbours")
            parts.append(rows.assign(network=number, asked=name))
    if (table := pd.concat(parts, ignore_index=True)).empty:
        raise Unsupported("no network holds a linked video that has judgments")
    return table


def trough_scores(grown: Sequence[Sample]) -> pd.DataFrame:
    """Score each video so that a network's mean says whether troughs of Dex mark cliques.

    That mean is the chance that a video in a trough has a higher clustering coefficient than a
    video outside, which is the share of its neighbours that link to each other. A video's value is
    its influence on that chance, so the values' spread gives DeLong's interval for an AUC.
    """
    parts = [pd.DataFrame(columns=["query", "network", "value"], dtype=float)]
    for number, one in enumerate(grown):
        edges, _ = pages_of(one.videos).edges()
        linked, degrees = undirected(edges, np.ones(len(edges)), len(one.dex)), one.neighbours
        closed = (linked @ linked).multiply(linked).sum(axis=1)
        clustering = (closed / (degrees * (degrees - 1)).clip(lower=1))[one.dex.index]
        low = np.zeros(len(clustering), bool)
        for start, stop in dex.troughs(one.dex.to_numpy()):
            low[start:stop] = True
        if low.any():
            own = np.where(low, low.sum(), (~low).sum())
            below = (clustering.rank() - clustering.groupby(low).rank()) / (len(low) - own)
            wins = below.where(low, 1 - below)
            values = wins.mean() + (wins - wins.mean()) * len(low) / own
            parts.append(pd.DataFrame({"query": values.index, "network": number, "value": values}))
    return pd.concat(parts, ignore_index=True).assign(method="Dex", metric="AUC")


def long_tail_strength(lists: Run, videos: Collection, shares: Sequence[float]) -> pd.DataFrame:
    """Score each list by Eq. 8, with each of these `shares` of `videos` as the mainstream."""
    rows = lists.table.assign(row=videos.ids.get_indexer(lists.table["video"]))
    wide = rows.pivot(index=["method", "query"], columns="rank", values="row")
    wide = wide.reindex(list(lists.methods), level="method")
    listed, views = wide.fillna(-1).to_numpy(int), videos.videos["views"].to_numpy(float)
    values = {at: metrics.long_tail_strength(listed, metrics.long_tail(views, at)) for at in shares}
    scores = pd.DataFrame(values, wide.index).melt(var_name="mainstream", ignore_index=False)
    return scores.reset_index().astype({"mainstream": float}).assign(metric="LTS", cutoff=lists.top)


def averaged(scores: pd.DataFrame, by: str) -> pd.DataFrame:
    """Scores for `vl.compare` in which each `network`, or each `query`, counts as one draw."""
    if scores["value"].isna().all():
        raise Unsupported("too few of the listed videos are judged")
    keys = [column for column in _MEASURED if column in scores]
    means = scores.groupby([*keys, by], sort=False)["value"].agg(value="mean", weight="count")
    return means.reset_index().rename(columns={by: "query"})


def both(by_network: Comparison, by_query: Comparison) -> pd.DataFrame:
    """Join the two sources of chance into one interval, by adding their variances.

    Networks from one crawl overlap. More of them would shrink the first interval to nothing, and
    the second alone overlooks that the queries of one network share its cliques.
    """
    table, other = by_query.table.drop(columns=["p", "p_holm"]), by_network.table
    for mean, prefix in ("mean", ""), ("difference", "difference_"):
        for end, sign in (f"{prefix}low", -1), (f"{prefix}high", 1):
            reach = np.hypot(table[end] - table[mean], (other[end] - other[mean]).fillna(0))
            table[end] = table[mean] + sign * reach
    table = table.dropna(subset="mean")
    return table.assign(low=table["low"].clip(lower=0), high=table["high"].clip(upper=1))
