"""What the contextual networks look like: their links, cliques, Dex curves and view counts."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from vidrec_lab.arrays import Floats
from vidrec_lab.evaluation.metrics import GOOD
from vidrec_lab.experiments.networks import HUB_DEGREE, QUERIES, Key, Sample, Samples
from vidrec_lab.network import dex
from vidrec_lab.network.links import NO_PARENT
from vidrec_lab.network.partition import ISOLATED, modularity
from vidrec_lab.recommenders.neighbours import NOT_THE_SITES

HUNDREDS = 200
RULES = {"Dex troughs": "dex", "Dex, below median": "dex-median", "eigengap": "eigengap"}


def crawl_facts(samples: Samples) -> pd.DataFrame:
    """One row on the whole collection: its links, and the share that has each signal."""
    signals = samples.signals
    degrees = np.bincount(signals.edges.ravel(), minlength=len(samples.videos))
    facts = {
        "site links": not samples.videos.link_origin.startswith(NOT_THE_SITES),
        "networks": len(samples.each),
        "size": len(samples.each[0].rows),
        "overlap": samples.overlap,
        "median degree": np.median(degrees),
        "highest degree": degrees.max(),
        "with hundreds": np.mean(degrees >= HUNDREDS),
    }
    return pd.DataFrame([facts | signals.known()])


def construction(samples: Samples) -> pd.DataFrame:
    """How the networks came about."""

    def measure(sample: Sample) -> dict[Key, float]:
        degrees = sample.network().degrees
        return {
            ("seed videos needed",): np.sum(sample.walk.parents == NO_PARENT),
            ("pages without links",): np.sum(sample.signals.links == 0),
            ("edges",): len(sample.signals.edges),
            ("edges after condensing",): degrees.sum() / 2,
            ("isolated videos",): np.sum(degrees == 0),
            ("has 10 hubs",): np.sum(degrees[sample.hubs] > HUB_DEGREE) == QUERIES,
        }

    return samples.average(measure, ["measure"])


def clique_sizes(sample: Sample) -> pd.DataFrame:
    cliques = sample.network().cliques
    sizes = np.bincount(cliques[cliques != ISOLATED])
    return pd.DataFrame({"clique": np.arange(len(sizes)) + 1, "videos": sizes})


def dex_curve(sample: Sample) -> pd.DataFrame:
    """Eq. 6 for each video of one network, in the order of discovery."""
    curve = dex.dex(sample.walk.new, sample.walk.known)
    seeds = sample.walk.parents == NO_PARENT
    columns = {"dex": curve, "trough": dex.in_trough(curve), "seed": seeds}
    return pd.DataFrame({"step": sample.everyone + 1, **columns})


def clique_counts(samples: Samples) -> pd.DataFrame:
    """K and the modularity under each rule for K, paired with the eigengap's."""

    def measure(sample: Sample) -> dict[Key, float]:
        found: dict[Key, float] = {}
        for rule, setting in RULES.items():
            network = sample.network(cliques=setting)
            found[rule, "K"] = network.k
            found[rule, "modularity"] = modularity(network.weights, network.cliques)
        curve = dex.dex(sample.walk.new, sample.walk.known)
        return found | {("Dex, strict minima", "K"): dex.strict_minima(curve)}

    return samples.average(measure, ["rule", "metric"], lambda key: ("eigengap", key[1]))


def chance_above(these: Floats, those: Floats) -> float:
    """The chance that one of `these` is above one of `those`, ties as a half; NaN without both."""
    if not len(these) or not len(those):
        return np.nan
    return float(np.mean(np.sign(these[:, None] - those)) + 1) / 2


def dex_meaning(samples: Samples) -> pd.DataFrame:
    """Whether troughs mark cliques and peaks mark changes of topic, as chances: 0.5 is no sign.

    The first is that a video in a trough has a higher clustering coefficient than one outside. The
    second, that Dex is higher at a video unrelated to the page that led to it than at another.
    """

    def measure(sample: Sample) -> dict[Key, float]:
        walk = sample.walk
        curve, at = dex.dex(walk.new, walk.known), np.searchsorted(sample.rows, walk.rows)
        linked = (sample.network().weights > 0).astype(float)
        degrees = sample.network().degrees
        closed = (linked @ linked).multiply(linked).sum(axis=1)
        clustering = (closed / np.maximum(degrees * (degrees - 1), 1))[at]
        low = dex.in_trough(curve) > 0
        grades = sample.grades[np.searchsorted(sample.rows, walk.parents), at]
        grades[walk.parents == NO_PARENT] = np.nan
        return {
            ("troughs mark cliques",): chance_above(clustering[low], clustering[~low]),
            ("peaks mark topic changes",): chance_above(
                curve[grades < GOOD], curve[grades >= GOOD]
            ),
        }

    return samples.labelled(samples.average(measure, ["measure"]))


def _log_views(views: Floats) -> Floats:
    return np.log(np.maximum(views[~np.isnan(views)], 1))


def distance_from_normal(values: Floats) -> float:
    """The Kolmogorov-Smirnov distance to the normal curve of the same mean and spread."""
    fitted = ndtr((np.sort(values) - values.mean()) / values.std())
    steps = np.arange(len(values) + 1) / len(values)
    return float(max((steps[1:] - fitted).max(), (fitted - steps[:-1]).max()))


def view_normality(samples: Samples) -> pd.DataFrame:
    """How near to normal the networks' log views are, and how far from the whole crawl's."""
    crawl = _log_views(samples.signals.views)
    names = "distance from normal", "skew", "excess kurtosis", "mean above the crawl's"

    def measure(sample: Sample) -> dict[Key, float]:
        logs, values = _log_views(sample.signals.views), [np.nan] * len(names)
        if len(logs) and np.ptp(logs):
            z = (logs - logs.mean()) / logs.std()
            shift = float(logs.mean() - crawl.mean())
            values = [distance_from_normal(logs), np.mean(z**3), np.mean(z**4) - 3, shift]
        return {(name,): value for name, value in zip(names, values, strict=True)}

    return samples.average(measure, ["measure"])


def view_histogram(samples: Samples, bins: int = 24) -> pd.DataFrame:
    """The density of log views in the networks, under their normal fit, and in the whole crawl."""
    crawl = _log_views(samples.signals.views)
    pooled = np.concatenate([_log_views(sample.signals.views) for sample in samples.each])
    edges = np.histogram_bin_edges(crawl, bins)
    curves = {
        "networks": np.histogram(pooled, edges, density=True)[0],
        "normal fit": np.diff(ndtr((edges - pooled.mean()) / pooled.std())) / np.diff(edges),
        "whole crawl": np.histogram(crawl, edges, density=True)[0],
    }
    table = pd.DataFrame({"log_views": (edges[1:] + edges[:-1]) / 2, **curves})
    return table.melt("log_views", var_name="videos", value_name="density")
