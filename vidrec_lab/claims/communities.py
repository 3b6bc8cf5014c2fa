"""Zhou et al.'s claims about sub-communities, SAR and social updates."""

import pandas as pd

from vidrec_lab.claims.rules import (
    Claim,
    Finding,
    NotTestable,
    Tables,
    Verdict,
    all_of,
    below,
    best_judgments,
    by_interval,
    matching,
    unless,
    where,
)
from vidrec_lab.evaluation.metrics import PAPER_METRICS
from vidrec_lab.evaluation.statistics import with_interval
from vidrec_lab.experiments.k_sweep import PAPER_K
from vidrec_lab.experiments.omega import PAPER_OMEGA
from vidrec_lab.experiments.silhouette import OVER_USERS
from vidrec_lab.experiments.updates import FIGURE5, REBUILD, STALE
from vidrec_lab.judgments import PAPER_QUERIES

MOST = 0.5  # of the exact list
LEVEL = 0.02  # a smaller change with k, as a share of the value at k = 60, is no change
STEADY = 0.05  # a smaller fall under updates is no fall
PAPER_SECONDS = {1: 1000, 2: 1000, 3: 1000, 4: 1500}
PAPER_BATCH = 100_000  # new comments: four months of a collection of the paper's size, at the least
GOOD_FIT, POOR_FIT = 0.9, 0.5
SMALL, LARGE = 0.25, 0.5
BATCHES = 8
NO_UNIONS = "Figure 5 made no unions or splits, so its costly steps went untried."


def _throughout(margins: pd.Series) -> Verdict:
    """Supported if every margin is above 0, contradicted if every one is below."""
    return by_interval(margins.min(), margins.max())


def _silhouette(tables: Tables) -> Finding:
    rows = where(tables["samples"], distance="jaccard", average=OVER_USERS)
    ours, theirs = (
        where(rows, partitioner=name).set_index("sample")["silhouette"]
        for name in ("figure3", "spectral")
    )
    if (ours - theirs).isna().any():
        raise NotTestable("a partition has only one part, and so no silhouette")
    shape = where(rows, partitioner="figure3")[["parts", "largest_share"]].mean()
    return Finding(
        _throughout(ours - theirs),
        f"Figure 3 {ours.mean():.3f}, spectral {theirs.mean():.3f}, over {len(ours)} samples of "
        f"{rows['videos'].max():,} videos at k = {rows['k'].max()}. Figure 3 gave "
        f"{shape['parts']:,.0f} parts, the largest with {shape['largest_share']:.1%} of the users.",
    )


def _approximation(tables: Tables) -> Finding:
    rows = where(tables["agreement"], k=PAPER_K, measure="overlap")
    ours, best = where(rows, partitioner="figure3").iloc[0], rows.sort_values("mean").iloc[-1]
    if ours["queries"] < PAPER_QUERIES:
        raise NotTestable(f"under {PAPER_QUERIES} queries share a user with another video")
    found = with_interval(ours["mean"], ours["low"], ours["high"], ".1%")
    finding = Finding(
        by_interval(ours["low"], ours["high"], MOST),
        f"Over Figure 3's parts, SAR finds {found} of the exact top {ours['cutoff']}. "
        f"The best partitioner, {best['partitioner']}, finds {best['mean']:.1%}.",
    )
    control = matching(rows, partitioner="random")
    return unless((control["low"] > MOST).any(), "Random buckets pass too.", finding)


def _within(low: float, high: float, margin: float) -> Verdict:
    return all_of([by_interval(low, high, -margin), below(low, high, margin)])


def _rise_with_k(tables: Tables) -> Finding:
    rows, words = best_judgments(tables["effectiveness"], barred=["copies"])
    omega = PAPER_OMEGA if (rows["omega"] == PAPER_OMEGA).any() else 1.0
    everyone = where(rows, omega=omega, baseline=PAPER_K)
    rows = where(everyone, partitioner="figure3")
    verdicts, measured = [], []
    for metric in PAPER_METRICS:
        few, middle, many = (where(rows, metric=metric, k=k).iloc[0] for k in (20, PAPER_K, 80))
        margin = LEVEL * middle["mean"]
        verdicts.append(by_interval(-few["difference_high"], -few["difference_low"], margin))
        verdicts.append(_within(many["difference_low"], many["difference_high"], margin))
        measured.append(f"{metric} {few['mean']:.3f}, {middle['mean']:.3f}, {many['mean']:.3f}")
    rival = everyone.query("partitioner == 'spectral' and metric == 'MAP' and k in (20, 60, 80)")
    spectral = [f"{mean:.3f}" for mean in rival.sort_values("k")["mean"]]
    return Finding(
        all_of(verdicts),
        f"With Figure 3 at k = 20, 60, 80 and omega {omega:g} ({words}): {'; '.join(measured)}."
        + (f" With spectral parts, MAP is {', '.join(spectral)}." if spectral else ""),
    )


def _holds_level(rows: pd.DataFrame, policy: str) -> Verdict:
    verdicts = []
    for metric in PAPER_METRICS:
        kept = where(rows, metric=metric, policy=policy)
        fall = -STEADY * where(kept, months=1)["mean"].iloc[0]
        for months in PAPER_SECONDS:
            row = where(kept, months=months).iloc[0]
            verdicts.append(by_interval(row["difference_low"], row["difference_high"], fall))
            verdicts.append(by_interval(row["gap_low"], row["gap_high"], fall))
    return all_of(verdicts)


def _steady(tables: Tables) -> Finding:
    rows, words = best_judgments(tables["effectiveness"], barred=["copies"])
    rows = where(rows, partitioner="figure3")
    first, last, stale, rebuilt = (
        where(rows, metric="MAP", policy=policy, months=months)["mean"].iloc[0]
        for policy, months in ((FIGURE5, 1), (FIGURE5, 4), (STALE, 4), (REBUILD, 4))
    )
    finding = Finding(
        _holds_level(rows, FIGURE5),
        f"MAP ({words}) is {first:.3f} after one month and {last:.3f} after four; "
        f"it is {stale:.3f} with no update and {rebuilt:.3f} after a rebuild.",
    )
    idle = _holds_level(rows, STALE) == Verdict.SUPPORTED
    return unless(idle, "Making no update passes too.", finding)


def _update_time(tables: Tables) -> Finding:
    rows = where(tables["costs"], partitioner="figure3")
    ours, rebuilt = (
        pd.concat(where(rows, policy=policy, months=months) for months in PAPER_SECONDS)
        for policy in (FIGURE5, REBUILD)
    )
    if not ours["comments"].any():
        raise NotTestable("the update months hold no new comments")
    seconds = ours["seconds"].to_numpy()
    finding = Finding(
        _throughout(pd.Series(PAPER_SECONDS) - seconds),
        f"One to four months ({ours['comments'].max():,.0f} new pairs of video and user) take "
        f"{seconds.min():.2g} to {seconds.max():.2g} s, on other data and hardware than the "
        f"paper's. A rebuild takes at most {rebuilt['seconds'].max():.2g} s.",
    )
    finding = unless(not ours["unions"].any(), NO_UNIONS, finding)
    small = ours["comments"].max() < PAPER_BATCH
    return unless(small, "The batches are far smaller than the paper's.", finding)


def _linear_cost(tables: Tables) -> Finding:
    batches = tables["cost_model"]
    if len(batches) < BATCHES:
        raise NotTestable(f"{len(batches)} batches are too few to test a fit of four constants")
    errors = batches["seconds"] - batches["predicted_seconds"]
    fit = 1 - (errors**2).mean() / batches["seconds"].var(ddof=0)
    months = where(batches[batches["months"] >= 1], partitioner="figure3")
    involved = (months["users_involved"] / months["users"]).median()
    others = batches[(batches["months"] >= 1) & (batches["partitioner"] != "figure3")]
    shares = (others["users_involved"] / others["users"]).groupby(others["partitioner"]).median()
    elsewhere = "".join(f"; on {name} parts, {share:.1%}" for name, share in shares.items())
    linear = by_interval(fit - GOOD_FIT, fit - POOR_FIT)
    small = by_interval(SMALL - involved, LARGE - involved)
    finding = Finding(
        all_of([linear, small]),
        f"Eq. 8 predicts the time of a batch left out of its fit with R² = {fit:.2f}. "
        f"On Figure 3's parts the median batch makes {months['unions'].median():.0f} unions, and "
        f"the parts united or split hold {involved:.1%} of all users{elsewhere}.",
    )
    return unless(not months["unions"].median(), NO_UNIONS, finding)


CLAIMS = [
    Claim(
        "P1-1",
        "4.2.2",
        "Figure 3 gives a higher mean silhouette than spectral clustering: 0.498 against 0.242.",
        "silhouette",
        "By Jaccard distance, averaged over users: supported if Figure 3 is higher in every sample "
        "of videos, contradicted if it is lower in every one.",
        _silhouette,
    ),
    Claim(
        "P1-3",
        "4.2.2",
        "The overlap of sub-community histograms (Eq. 6) approximates that of users (Eq. 5).",
        "k_sweep",
        "With Figure 3 at k = 60: supported if SAR's top list holds more than half of the exact "
        "one, by the 95% interval over queries, and contradicted if less. Inconclusive if "
        "random buckets pass too. Cost is left to P1-11.",
        _approximation,
    ),
    Claim(
        "P1-7",
        "Fig. 9",
        "AR, AC and MAP rise as k goes from 20 to 60, and stay level from 60 to 80.",
        "k_sweep",
        "With Figure 3, by paired 95% intervals: each metric must rise by over 2% from 20 to 60, "
        "and move by under 2% from 60 to 80. Contradicted if one interval rules its part out.",
        _rise_with_k,
    ),
    Claim(
        "P1-10",
        "Fig. 11",
        "Effectiveness holds steady through one to four months of updates.",
        "social_updates",
        "With Figures 3 and 5, by paired 95% intervals: in no month may AR, AC or MAP lie over 5% "
        "below its first month's value, or below a rebuild's. Contradicted if one clearly does. "
        "Inconclusive if making no update passes too.",
        _steady,
    ),
    Claim(
        "P1-13",
        "Fig. 12c",
        "Up to three months of updates take hundreds of seconds, and four about 1,500.",
        "social_updates",
        "Read as a ceiling, since times do not travel between machines: supported if one to three "
        "months each take under 1,000 s and four under 1,500 s, contradicted if all take longer. "
        f"A pass is inconclusive without a union, or on under {PAPER_BATCH:,} new comments.",
        _update_time,
        of_cost=True,
    ),
    Claim(
        "P1-14",
        "Eq. 8",
        "An update's cost is linear in the new edges and in the users and videos involved, and "
        "those are a small part of the whole.",
        "social_updates",
        "Supported if Eq. 8 predicts left-out batches with R² above 0.9, and the median batch on "
        "Figure 3's parts unites or splits parts with under a quarter of the users. Contradicted "
        "if R² is below 0.5, or that share is over half. A pass is inconclusive if that batch "
        "makes no union.",
        _linear_cost,
        of_cost=True,
    ),
]
