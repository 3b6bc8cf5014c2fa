"""Zhou et al.'s claims about sub-communities, SAR and social updates."""

from typing import Any

import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims.rules import (
    LEADS,
    SMALLEST_GAIN,
    Basis,
    Claim,
    Finding,
    NotTestable,
    Tables,
    Verdict,
    all_of,
    baseline_leads,
    basis,
    below,
    by_interval,
    every_part,
    leads,
    matching,
    queries_needed,
    unless,
    where,
)
from vidrec_lab.evaluation.statistics import with_interval
from vidrec_lab.experiments.partitions import COLLAPSED
from vidrec_lab.experiments.silhouette import CONNECTED, EVERYONE, OVER_PARTS, OVER_USERS
from vidrec_lab.experiments.ties import AT_ONCE
from vidrec_lab.experiments.updates import FOUND_BY_CONTENT
from vidrec_lab.recommenders.updated import FIGURE5, REBUILD, STALE

SILHOUETTE_LEAD = 0.05  # a fifth of the lead that the paper reports
FOLLOWS = 0.5  # the correlation at which one score accounts for a quarter of the other's variance
CORRELATION_LEAD = 0.05
FEW_PARTS, MANY_PARTS = 20, 80  # the ends of Fig. 9
MONTHS = 4
GOOD_FIT, POOR_FIT = 0.9, 0.5
SMALL, LARGE = 0.25, 0.5
BATCHES = 8
NO_UNIONS = "The update made no union or split of the paper's parts, so those steps went untried."
NO_CUT = "The user graph already had k components or more, so the paper's clustering cut nothing."
NO_CONTENT = "There was no content to fuse with, so this is the social signal alone."


def _filtered(tables: Tables) -> str:
    """Why a data set without occasional commenters cannot speak for a crawl, if this is one."""
    fewest = tables["graph"]["fewest_videos"].iloc[0]
    return f"The data is filtered to users of {fewest:.0f} videos or more." if fewest > 1 else ""


def _uncut(tables: Tables) -> str:
    return NO_CUT if tables["graph"]["components"].iloc[0] >= papers.K else ""


def _largest_shares(tables: Tables) -> pd.Series:
    """The largest part's share of the users, under each order of ties that stops at k parts."""
    orders = tables["tie_orders"]
    return orders.loc[orders["order"] != AT_ONCE, "largest_share"]


def _doubts_about_the_parts(tables: Tables) -> list[str]:
    """Why the parts that the paper's clustering gave here might not be those that it can give."""
    depends = (_largest_shares(tables) > COLLAPSED).nunique() > 1
    ties = "Whether the partition collapses depends on the order of ties." if depends else ""
    return [_filtered(tables), _uncut(tables), ties]


def _doubting(finding: Finding, *doubts: str) -> Finding:
    return finding._replace(doubt=" ".join(filter(None, [finding.doubt, *doubts])))


def _silhouette(tables: Tables) -> Finding:
    samples = tables["samples"]
    ours, theirs = (
        where(samples, partitioner=name).set_index(["graph", "average", "distance", "sample"])
        for name in ("figure3", "spectral")
    )
    both = ours.assign(theirs=theirs["silhouette"], lead=ours["silhouette"] - theirs["silhouette"])
    both = both.reset_index()
    if both["lead"].isna().any():
        raise NotTestable("a partition has only one part, and so no silhouette")
    usual = where(both, average=OVER_USERS, distance="jaccard")
    drawn, cut = where(usual, graph=EVERYONE), usual[usual["components"] < usual["k"]]
    rows = cut if len(cut) else drawn
    lead, by_part = rows["lead"], both.merge(rows[["graph", "sample"]])
    by_part = where(by_part, average=OVER_PARTS, distance="jaccard")
    found = leads(lead.mean(), lead.min(), lead.max(), SILHOUETTE_LEAD, len(lead))
    measured = (
        f"Averaged over users, the paper's clustering has {rows['silhouette'].mean():.3f} and "
        f"spectral clustering {rows['theirs'].mean():.3f}. Averaged {OVER_PARTS}, they have "
        f"{by_part['silhouette'].mean():.3f} and {by_part['theirs'].mean():.3f}. The largest of "
        f"the paper's parts holds {rows['largest_share'].mean():.1%} of the users. This rests on "
        f"{len(rows)} sample{'s' * (len(rows) > 1)} of {drawn['videos'].max():,} videos."
    )
    if count := rows["graph"].eq(CONNECTED).sum():
        measured += (
            f" In {count} the graph already had up to {drawn['components'].max():,} components, so "
            f"its largest was cut; on all users the two have {drawn['silhouette'].mean():.3f} and "
            f"{drawn['theirs'].mean():.3f}."
        )
    readings = both.groupby(["graph", "average", "distance"])["lead"].mean()
    reversed_ = "Another distance or way to average gives the paper's order."
    finding = Finding(found.verdict, measured, "" if len(cut) else NO_CUT, doubt=found.doubt)
    return _doubting(finding, reversed_ if (readings > 0).any() else "", _filtered(tables))


def _approximation(tables: Tables) -> Finding:
    rows = where(tables["agreement"], k=papers.K)
    exact, ratio, overlap = (
        where(rows, partitioner="figure3", measure=measure).iloc[0]
        for measure in ("exact", "size ratio", "overlap")
    )
    if exact["queries"] < papers.QUERIES:
        raise NotTestable(f"under {papers.QUERIES} queries share a user with another video")
    correlations = where(rows, measure="exact")
    best = correlations.loc[correlations["mean"].idxmax()]
    control = matching(correlations, partitioner="random")
    orders = _largest_shares(tables)
    low, high = exact["low"], exact["high"]
    finding = Finding(
        by_interval(low, high, FOLLOWS),
        f"With the paper's clustering, SAR's correlation with exact Jaccard is "
        f"{with_interval(exact['mean'], low, high)}, and with the ratio of the two audiences "
        f"{ratio['mean']:.3f}. It finds {overlap['mean']:.1%} of the exact top {overlap['top']}. "
        f"The best partitioner, {best['partitioner']}, reaches {best['mean']:.3f}. Under "
        f"{len(orders)} orders of ties, the largest part holds at least {orders.min():.1%} of the "
        "users.",
        queries_needed=queries_needed(exact["queries"], low, high, exact["mean"] - FOLLOWS),
    )
    if (control["low"] > FOLLOWS).any() and finding.verdict == Verdict.SUPPORTED:
        return unless(True, "Random buckets pass too.", finding._replace(queries_needed=0))
    idle = (high < control["mean"] + CORRELATION_LEAD).any()
    informed = "" if idle else "It may still follow exact Jaccard better than random buckets do."
    return _doubting(finding, informed, *_doubts_about_the_parts(tables))


def _unchanged(row: Any, margin: float, rises_too: bool) -> Finding:
    """Whether a row's difference from its baseline is no fall of `margin`, or no rise either."""
    low, high = row["difference_low"], row["difference_high"]
    verdicts, room = [by_interval(low, high, -margin)], margin + row["difference"]
    if rises_too:
        verdicts, room = [*verdicts, below(low, high, margin)], margin - abs(row["difference"])
    needed = queries_needed(row["queries"], low, high, room)
    return Finding(all_of(verdicts), "", queries_needed=needed)


def _by_k(tables: Tables) -> tuple[Basis, list[Any], Finding]:
    """The rows of the paper's clustering at k = 20, 60 and 80, and what both claims report."""
    found = basis(tables["effectiveness"], barred=FOUND_BY_CONTENT)
    fused = found.rows["omega"].eq(papers.OMEGA).any()
    rows = where(found.deciding, omega=papers.OMEGA if fused else 1.0)
    ks = FEW_PARTS, papers.K, MANY_PARTS
    ours = [where(rows, partitioner="figure3", k=k).iloc[0] for k in ks]
    spectral = matching(rows[rows["k"].isin(ks)], partitioner="spectral").sort_values("k")["mean"]
    measured = f"With the paper's clustering, {found.metric} at k = {', '.join(map(str, ks))} is "
    measured += ", ".join(f"{row['mean']:.3f}" for row in ours) + "."
    if len(spectral):
        measured += f" With spectral clustering it is {', '.join(map('{:.3f}'.format, spectral))}."
    return (
        found,
        ours,
        Finding(Verdict.OBSERVATION, measured, _uncut(tables) if fused else NO_CONTENT),
    )


def _rises_with_k(tables: Tables) -> Finding:
    found, (few, _, _), about = _by_k(tables)
    finding = baseline_leads(few)._replace(measured=about.measured, replaced=about.replaced)
    return found.grade(_doubting(finding, *_doubts_about_the_parts(tables)))


def _levels_off(tables: Tables) -> Finding:
    found, (few, usual, many), about = _by_k(tables)
    finding = _unchanged(many, SMALLEST_GAIN * usual["mean"], rises_too=True)
    finding = finding._replace(measured=about.measured, replaced=about.replaced)
    if finding.verdict == Verdict.SUPPORTED:
        flat = baseline_leads(few).verdict != Verdict.SUPPORTED
        why = "No rise was shown below 60 either, so nothing levels off."
        finding = unless(flat, why, finding._replace(queries_needed=0))
    return found.grade(_doubting(finding, *_doubts_about_the_parts(tables)))


def _no_fall(rows: pd.DataFrame, policy: str) -> Finding:
    first, *later = (where(rows, policy=policy, months=at).iloc[0] for at in range(1, MONTHS + 1))
    margin = SMALLEST_GAIN * first["mean"]
    return every_part([_unchanged(row, margin, rises_too=False) for row in later], "")


def _steady(tables: Tables) -> Finding:
    found = basis(tables["effectiveness"], barred=FOUND_BY_CONTENT)
    rows = where(found.deciding, partitioner="figure3")
    first, last, stale, rebuilt = (
        where(rows, policy=policy, months=months)["mean"].iloc[0]
        for policy, months in ((FIGURE5, 1), (FIGURE5, MONTHS), (STALE, MONTHS), (REBUILD, MONTHS))
    )
    untried = "" if where(rows, policy=FIGURE5)["unions"].any() else NO_UNIONS
    finding = _no_fall(rows, FIGURE5)._replace(
        measured=f"{found.metric} is {first:.3g} after one month and {last:.3g} after four. It is "
        f"{stale:.3g} with no update, and {rebuilt:.3g} after a rebuild.",
        replaced=untried or ("" if rows["omega"].lt(1).all() else NO_CONTENT),
    )
    if finding.verdict == Verdict.SUPPORTED:
        idle = _no_fall(rows, STALE).verdict == Verdict.SUPPORTED
        idle &= stale >= (1 - SMALLEST_GAIN) * last
        finding = unless(idle, "Making no update does as well.", finding._replace(queries_needed=0))
    falls_anyway = _no_fall(rows, REBUILD).verdict != Verdict.SUPPORTED
    return found.grade(_doubting(finding, "A rebuild may fall too." if falls_anyway else ""))


def _monthly(costs: pd.DataFrame, policy: str = FIGURE5) -> pd.DataFrame:
    """The batches of whole months on the paper's parts."""
    return where(costs[costs["months"] >= 1], partitioner="figure3", policy=policy)


def _update_time(tables: Tables) -> Finding:
    ours, rebuilt = _monthly(tables["time"]), _monthly(tables["time"], REBUILD)
    if not ours["comments"].any():
        raise NotTestable("the update months hold no new comments")
    return Finding(
        Verdict.OBSERVATION,
        f"Here, up to {ours['months'].max():.0f} months ({ours['comments'].max():,.0f} new pairs "
        f"of video and user, {ours['unions'].max():.0f} unions) take {ours['seconds'].min():.2g} "
        f"to {ours['seconds'].max():.2g} s. A rebuild takes at most "
        f"{rebuilt['seconds'].max():.2g} s.",
        replaced="The paper's times are those of its own code, data and machine.",
    )


def _linear_cost(tables: Tables) -> Finding:
    batches = tables["cost_model"]
    if len(batches) < BATCHES:
        raise NotTestable(f"{len(batches)} batches are too few to test a fit of four constants")
    errors = batches["seconds"] - batches["predicted_seconds"]
    fit = 1 - (errors**2).mean() / batches["seconds"].var(ddof=0)
    unions = _monthly(batches)["unions"].max()
    return Finding(
        by_interval(fit - GOOD_FIT, fit - POOR_FIT),
        f"Eq. 8 predicts the time of a batch that is left out of its fit with R² = {fit:.2f}, over "
        f"{len(batches)} batches. On the paper's parts, a batch makes up to {unions:.0f} unions.",
        replaced="" if unions else NO_UNIONS,
        doubt="These are the times of the kit's code, and not of the authors'.",
    )


def _small_part(tables: Tables) -> Finding:
    costs = tables["costs"].assign(share=lambda rows: rows["videos_involved"] / rows["videos"])
    months = _monthly(costs)
    if not months["comments"].any():
        raise NotTestable("the update months hold no new comments")
    united = months[months["unions"] > 0]
    share = united["share"].median() if len(united) else 0.0
    others = matching(costs.query("months >= 1 and partitioner != 'figure3'"), policy=FIGURE5)
    shares = others.groupby("partitioner")["share"].median()
    return Finding(
        by_interval(SMALL - share, LARGE - share),
        f"On the paper's parts, {len(united)} of {len(months)} batches make a union, and the parts "
        f"united or split reach {share:.1%} of the videos."
        + "".join(f" On {name} parts they reach {other:.1%}." for name, other in shares.items()),
        replaced="" if len(united) else NO_UNIONS,
        doubt="The paper's prose gives another test for which parts may split than its pseudocode.",
    )


_OF_THE_PARTS = (
    "It does not count toward 'contradicted' if the data is filtered to active users, if the graph"
    " starts with k components or more, or if the collapse depends on the order of ties."
)

CLAIMS = [
    Claim(
        id="P1-1",
        where="4.2.2",
        says="Removing the lightest edges gives a higher mean silhouette than spectral clustering.",
        notebook="silhouette",
        tables=("silhouette", "samples", "graph"),
        metric="the mean silhouette over users, by Jaccard distance",
        effect=f"{SILHOUETTE_LEAD} of silhouette",
        signals=("commenters",),
        rule="Supported if the paper's clustering leads in every sample of videos, and on average "
        "by the smallest effect. Not reproduced if its lead is below that in every sample. Samples "
        "share no video. One that starts with k components or more is cut in its largest. It "
        "counts toward 'contradicted' only if spectral clustering leads in the same way, no other "
        "distance or way to average gives the paper's order, and the data is not filtered.",
        decide=_silhouette,
    ),
    Claim(
        id="P1-3",
        where="4.2.2",
        says="The overlap of sub-community counts (Eq. 6) approximates that of users (Eq. 5).",
        notebook="k_sweep",
        tables=("agreement", "tie_orders", "graph"),
        metric="each query's correlation between the two scores",
        effect=f"a correlation of {FOLLOWS}",
        signals=("commenters",),
        settings={"k": papers.K, "partitioner": "figure3"},
        rule=f"Supported if the 95% interval over queries is above {FOLLOWS}, and not reproduced "
        "if it is below. A pass is inconclusive if random buckets pass too. The paper sets no such "
        "bar, so a failure counts toward 'contradicted' only if the correlation is not even "
        f"{CORRELATION_LEAD} above that of random buckets. {_OF_THE_PARTS}",
        decide=_approximation,
    ),
    Claim(
        id="P1-7a",
        where="Fig. 9",
        says="Quality rises as the number of sub-communities goes from 20 to 60.",
        notebook="k_sweep",
        tables=("fig9", "effectiveness", "tie_orders", "graph"),
        metric="MAP@10",
        signals=("cuboid", "commenters"),
        effect=f"{SMALLEST_GAIN:.0%} of the mean at k = 20",
        settings={"omega": papers.OMEGA, "partitioner": "figure3"},
        rule=f"CSF-SAR at k = 60 is set against k = 20. {LEADS} {_OF_THE_PARTS}",
        decide=_rises_with_k,
    ),
    Claim(
        id="P1-7b",
        where="Fig. 9",
        says="Quality levels off as the number of sub-communities goes from 60 to 80.",
        notebook="k_sweep",
        tables=("fig9", "effectiveness", "tie_orders", "graph"),
        metric="MAP@10",
        signals=("cuboid", "commenters"),
        effect=f"{SMALLEST_GAIN:.0%} of the mean at k = 60",
        settings={"omega": papers.OMEGA, "partitioner": "figure3"},
        rule="Supported if the paired 95% interval of the change lies within the smallest effect "
        "of 0, and not reproduced if it lies wholly beyond. A pass is inconclusive unless quality "
        f"rises from 20 to 60. {_OF_THE_PARTS}",
        decide=_levels_off,
    ),
    Claim(
        id="P1-10",
        where="Fig. 11",
        says="Quality holds steady through one to four months of updates.",
        notebook="social_updates",
        tables=("fig11", "effectiveness"),
        metric="MAP@10",
        signals=("cuboid", "commenters"),
        effect=f"{SMALLEST_GAIN:.0%} of the first month's mean",
        settings={"k": papers.K, "omega": papers.OMEGA, "partitioner": "figure3"},
        rule="Supported if paired 95% intervals rule out a fall of the smallest effect in each "
        "later month, and not reproduced if they show one. A pass is inconclusive if making no "
        "update does as well. A fall counts toward 'contradicted' only if a rebuild holds steady. "
        "Without a union or split it is an observation.",
        decide=_steady,
    ),
    Claim(
        id="P1-13",
        where="Fig. 12c",
        says="The authors' updates took hundreds of seconds for up to three months, and about "
        "1,500 for four.",
        notebook="social_updates",
        tables=("time",),
        metric="CPU seconds for one batch",
        effect="none, since nothing is decided",
        signals=("dated comments",),
        rule="Always an observation: these are the authors' own timings, and no general claim.",
        decide=_update_time,
        of_cost=True,
    ),
    Claim(
        id="P1-14a",
        where="Eq. 8",
        says="An update's cost is linear in the new edges and in the users and videos involved.",
        notebook="social_updates",
        tables=("cost_model",),
        metric="R² of the predicted time of batches left out of the fit",
        effect=f"R² above {GOOD_FIT} is linear, and below {POOR_FIT} is not",
        signals=("dated comments",),
        settings={"k": papers.K, "partitioner": "figure3"},
        rule=f"Supported if R² is above {GOOD_FIT}, and not reproduced if it is below {POOR_FIT}. "
        "The code timed is the kit's, so this never counts toward 'contradicted'. Without a union "
        "or split of the paper's parts it is an observation.",
        decide=_linear_cost,
        of_cost=True,
    ),
    Claim(
        id="P1-14b",
        where="4.2.5",
        says="The parts that an update unites or splits reach only a small share of the videos.",
        notebook="social_updates",
        tables=("costs",),
        metric="the median share of videos reached, over the monthly batches that make a union",
        effect=f"under {SMALL:.0%} is small, and over {LARGE:.0%} is not",
        signals=("dated comments",),
        settings={"k": papers.K, "partitioner": "figure3"},
        rule=f"Supported if the share is under {SMALL:.0%}, and not reproduced if it is over "
        f"{LARGE:.0%}. The paper's prose and pseudocode differ, so this never counts toward "
        "'contradicted'. Without a union or split it is an observation.",
        decide=_small_part,
    ),
]
