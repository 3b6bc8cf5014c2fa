"""What the contextual networks look like: their links, cliques, Dex curves and view counts."""

import numpy as np
import pandas as pd
from scipy import stats

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.algorithms.metrics import GOOD
from vidrec_lab.algorithms.wu import dex
from vidrec_lab.algorithms.wu.cliques import ISOLATED, modularity
from vidrec_lab.experiments.networks import Sample, Samples
from vidrec_lab.recommenders.network.links import NO_PARENT
from vidrec_lab.recommenders.network.neighbours import NOT_THE_SITES
from vidrec_lab.recommenders.network.signals import by_picture

HUNDREDS = 200


def crawl_facts(samples: Samples) -> pd.DataFrame:
    """One row on the links, the networks and the hubs, and the share that has each signal."""
    signals, hubs = samples.signals, samples.hub_degrees
    degrees = np.bincount(signals.edges.ravel(), minlength=len(samples.videos))
    seeds = [np.sum(sample.walk.parents == NO_PARENT) for sample in samples.each]
    facts = {
        "site links": not samples.videos.link_origin.startswith(NOT_THE_SITES),
        "ranked links": samples.videos.links_ranked,
        "networks": len(samples.each),
        "size": len(samples.each[0].rows),
        "overlap": samples.overlap,
        "seeds per network": np.mean(seeds),
        "median degree": np.median(degrees),
        "highest degree": degrees.max(),
        "with hundreds": np.mean(degrees >= HUNDREDS),
        "hubs": len(hubs),
        "stand-in hubs": np.sum(hubs <= papers.NEIGHBOURS),
        "median hub degree": np.median(hubs) if len(hubs) else 0,
        "prune": samples.each[0].settings.prune,
        "matching frames": np.mean(signals.visual > 0),
        "pictures": by_picture(samples.videos).mean(),
    }
    return pd.DataFrame([facts | signals.known()])


def construction(sample: Sample) -> dict[str, float]:
    """How a network came about."""
    degrees = sample.network().degrees
    return {
        "seed videos needed": np.sum(sample.walk.parents == NO_PARENT),
        "pages without links": np.sum(sample.signals.links == 0),
        "edges": len(sample.signals.edges),
        "edges after condensing": degrees.sum() / 2,
        "isolated videos": np.sum(degrees == 0),
        "videos with over 30 neighbours": np.sum(degrees > papers.NEIGHBOURS),
    }


def clique_sizes(sample: Sample) -> pd.DataFrame:
    cliques = sample.network().cliques
    sizes = np.bincount(cliques[cliques != ISOLATED])
    return pd.DataFrame({"clique": np.arange(len(sizes)) + 1, "videos": sizes})


def dex_curve(sample: Sample) -> pd.DataFrame:
    """Wu et al.'s Eq. 6 for each video of a network, in the order of discovery."""
    curve = dex.dex(sample.walk.new, sample.walk.known)
    seeds = sample.walk.parents == NO_PARENT
    columns = {"dex": curve, "trough": dex.in_trough(curve).astype(int), "seed": seeds}
    return pd.DataFrame({"step": np.arange(len(curve)) + 1, **columns})


def clique_count(sample: Sample) -> dict[tuple[str, str], float]:
    """K, and the modularity of the cut into K cliques, under each rule for K."""
    found: dict[tuple[str, str], float] = {}
    for rule in ("dex", "dex-median", "eigengap"):
        network = sample.network(cliques=rule)
        found[rule, "K"] = network.k
        found[rule, "modularity"] = modularity(network.weights, network.cliques)
    curve = dex.dex(sample.walk.new, sample.walk.known)
    return found | {("strict minima of Dex", "K"): dex.strict_minima(curve)}


def chance_above(these: Floats, those: Floats) -> float:
    """The chance that one of `these` is above one of `those`, with a tie counting as a half.

    >>> chance_above(np.array([2, 3]), np.array([1, 2]))
    0.875
    """
    if not len(these) or not len(those):
        return np.nan
    ranks = stats.mannwhitneyu(these, those, method="asymptotic")
    return float(ranks.statistic) / (len(these) * len(those))


def dex_meaning(sample: Sample) -> dict[str, float]:
    """Whether troughs mark cliques, and peaks mark changes of topic. A chance of 0.5 means no.

    The first figure is the chance that a video in a trough has a higher clustering coefficient than
    a video outside. The second is the chance that Dex is higher at a video that is unrelated to
    the page that led to it than at a video that is related.
    """
    walk, network = sample.walk, sample.network()
    curve, linked = dex.dex(walk.new, walk.known), network.weights.sign()
    closed = (linked @ linked).multiply(linked).sum(axis=1)
    clustering = closed / np.maximum(network.degrees * (network.degrees - 1), 1)
    clustering, low = clustering[np.searchsorted(sample.rows, walk.rows)], dex.in_trough(curve)
    led, ids = walk.parents != NO_PARENT, sample.videos.ids
    grades = sample.judged.grades(ids[walk.parents[led]], ids[walk.rows[led]])
    unrelated, related = curve[led][grades < GOOD], curve[led][grades >= GOOD]
    return {
        "troughs mark cliques": chance_above(clustering[low], clustering[~low]),
        "peaks mark topic changes": chance_above(unrelated, related),
    }


def _log_views(views: Floats) -> Floats:
    return np.log(np.maximum(views[~np.isnan(views)], 1))


def view_normality(sample: Sample) -> dict[str, float]:
    """How near to normal a network's log views are, and how far their mean is from the crawl's.

    The distance is Kolmogorov and Smirnov's, from the normal curve of the same mean and spread.
    """
    names = "distance from normal", "skew", "excess kurtosis", "mean above the crawl's"
    logs, crawl = _log_views(sample.signals.views), sample.videos.videos["views"].to_numpy()
    if not len(logs) or not np.ptp(logs):
        return dict.fromkeys(names, np.nan)
    distance = stats.kstest(stats.zscore(logs), "norm", method="asymp").statistic
    values = (
        distance,
        stats.skew(logs),
        stats.kurtosis(logs),
        logs.mean() - _log_views(crawl).mean(),
    )
    return dict(zip(names, values, strict=True))


def view_histogram(samples: Samples, bins: int = 24) -> pd.DataFrame:
    """The density of log views in the networks, under their normal fit, and in the whole crawl."""
    crawl = _log_views(samples.signals.views)
    pooled = np.concatenate([_log_views(sample.signals.views) for sample in samples.each])
    edges = np.histogram_bin_edges(crawl, bins)
    curves = {
        "networks": np.histogram(pooled, edges, density=True)[0],
        "normal fit": np.diff(stats.norm.cdf(edges, pooled.mean(), pooled.std())) / np.diff(edges),
        "whole crawl": np.histogram(crawl, edges, density=True)[0],
    }
    table = pd.DataFrame({"log_views": (edges[1:] + edges[:-1]) / 2, **curves})
    return table.melt("log_views", var_name="videos", value_name="density")
