"""The claims of Wu et al. 2008, and the rule that decides each."""

from typing import Any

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
)
from vidrec_lab.evaluation.statistics import with_interval
from vidrec_lab.experiments import relevant_lists as lists
from vidrec_lab.experiments.exploratory_lists import PROMOTED
from vidrec_lab.experiments.networks import HUBS
from vidrec_lab.judgments import HELD_OUT, PAPER_QUERIES
from vidrec_lab.recommenders.contextual import Contextual

NETWORK = "contextual_network"
PAPERS_SIZE, LEAST_SIZE = 300, 50  # videos in a network
NEAR_NORMAL = 0.89  # over the root of the size: Lilliefors' 5% bound, as the normal is fitted
MODULARITY_SLACK = 0.02
NEEDS_EQUATION_1 = "With neither titles nor frames, the result is inconclusive either way."


def _row(table: pd.DataFrame, **wanted: Any) -> pd.Series | None:
    rows = matching(table, **wanted)
    return rows.iloc[0] if len(rows) else None


def _span(row: pd.Series, sign: int = 0) -> tuple[float, float, float]:
    """The mean and its interval; with a `sign`, the paired difference that way round."""
    if not sign:
        return row["mean"], row["low"], row["high"]
    low, high = sorted([sign * row["difference_low"], sign * row["difference_high"]])
    return sign * row["difference"], low, high


def _part(
    row: pd.Series | None, what: str, above: float = 0.0, sign: int = 0, lower: bool = False
) -> Finding:
    """One part of a claim: that `what` is above a bound, or with `lower` below it."""
    if row is None:
        return Finding(Verdict.NOT_TESTABLE, f"{what}: not measurable here")
    if row.get("queries", PAPER_QUERIES) < PAPER_QUERIES:
        return Finding(Verdict.NOT_TESTABLE, f"{what}: under {PAPER_QUERIES} queries")
    value, low, high = _span(row, sign)
    verdict = below(low, high, above) if lower else by_interval(low, high, above)
    form = "+z.3f" if sign else ".3f"
    return Finding(verdict, f"{what}: {with_interval(value, low, high, form)}")


def _crawl(tables: Tables) -> pd.Series:
    crawl = tables["crawl"].iloc[0]
    if crawl["size"] < LEAST_SIZE:
        raise NotTestable(
            f"a network of {crawl['size']} videos is too small; it takes {LEAST_SIZE}"
        )
    return crawl


def _whole(tables: Tables, *parts: Finding, aside: str = "") -> Finding:
    measured = "; ".join(part.measured for part in parts)
    if all(part.verdict == Verdict.NOT_TESTABLE for part in parts):
        raise NotTestable(measured)
    crawl = _crawl(tables)
    sentences = [f"{measured[0].upper()}{measured[1:]}.", aside]
    if missing := [signal for signal in ("titles", "frames") if not crawl[signal]]:
        sentences.append(f"The network had no {' or '.join(missing)}.")
    if not crawl["site links"]:
        sentences.append("Its links were nearest neighbours.")
    return Finding(all_of(part.verdict for part in parts), " ".join(filter(None, sentences)))


def _with_equation_1(tables: Tables, finding: Finding) -> Finding:
    """Without titles or frames, what ran is too little of the paper's method to judge it by."""
    crawl = _crawl(tables)
    if crawl["titles"] or crawl["frames"] or finding.verdict == Verdict.NOT_TESTABLE:
        return finding
    return finding._replace(verdict=Verdict.INCONCLUSIVE)


def _site_crawl(tables: Tables) -> pd.Series:
    crawl = _crawl(tables)
    if not crawl["site links"]:
        raise NotTestable("the claim is about a crawl along a site's links, and this is none")
    return crawl


def _ablated(tables: Tables, variant: str, metric: str = lists.MAP) -> pd.Series | None:
    return _row(tables["ablation"], variant=variant, metric=metric, asked=HUBS)


def normal_views(tables: Tables) -> Finding:
    table = tables["normality"]
    distance = _row(table, measure="distance from normal")
    bound = NEAR_NORMAL / min(_crawl(tables)["size"], PAPERS_SIZE) ** 0.5
    part = _part(distance, f"Distance from normal (bound {bound:.3f})", bound, lower=True)
    shift = _part(_row(table, measure="mean above the crawl's"), "mean ln(views) less the crawl's")
    return Finding(part.verdict, f"{part.measured}; {shift.measured}.")


def pruning(tables: Tables) -> Finding:
    crawl = _site_crawl(tables)
    # A crawl sees only some of the links to a video, so too few cannot refute the claim.
    few = Verdict.SUPPORTED if 0 < crawl["with hundreds"] <= 0.05 else Verdict.INCONCLUSIVE
    hubs = Finding(few, f"the best linked video has {crawl['highest degree']:.0f} neighbours")
    gain = _part(_ablated(tables, lists.NO_PRUNING), "MAP gained by pruning", sign=-1)
    if gain.verdict == Verdict.NOT_TESTABLE:
        raise NotTestable(f"pruning needs judgments, and titles or frames; {hubs.measured}")
    return _whole(tables, hubs, gain)


def troughs(tables: Tables) -> Finding:
    _site_crawl(tables)
    meaning, cliques = tables["dex_meaning"], tables["cliques"]
    marks = [
        _part(_row(meaning, measure=what), f"chance that {what}", 0.5)
        for what in ("troughs mark cliques", "peaks mark topic changes")
    ]
    fit = _row(cliques, rule="Dex troughs", metric="modularity")
    gives_k = _part(fit, "modularity less the eigengap's", -MODULARITY_SLACK, sign=1)
    k = _row(cliques, rule="Dex troughs", metric="K")
    spread = "" if k is None else f"K ran from {k['least']:.0f} to {k['most']:.0f} with the seed."
    return _whole(tables, *marks, _with_equation_1(tables, gives_k), aside=spread)


def long_lists(tables: Tables) -> Finding:
    _site_crawl(tables)
    table, judgments = best_judgments(tables["length"], [HELD_OUT])
    table = table[(table["length"] > 15) & (table["asked"] == HUBS)]
    parts = []
    for baseline in (lists.TEXT_GRAPH, lists.LINK_ORDER):
        rows = table[(table["method"] == baseline) & (table["metric"] == lists.MAP)]
        each = [
            _part(row, f"MAP@{row['length']} above {baseline}", sign=-1)
            for _, row in rows.iterrows()
        ]
        verdict = all_of(one.verdict for one in each)
        shown = [one for one in each if one.verdict == verdict]
        parts.append(shown[-1] if shown else _part(None, f"MAP above {baseline}"))
    precise = table[(table["method"] == lists.LINK_ORDER) & (table["metric"] == lists.PRECISION)]
    asides = [
        _part(row, f"Precision@{row['length']} above link order", sign=-1).measured + "."
        for _, row in precise.tail(1).iterrows()
    ]
    whole = _whole(tables, *parts, aside=" ".join([*asides, f"Judged by {judgments}."]))
    return _with_equation_1(tables, whole)


def source_of_gain(tables: Tables) -> Finding:
    _, judgments = best_judgments(tables["ablation"], [HELD_OUT])
    visual = _part(_ablated(tables, lists.NO_VISUAL), "MAP gained by the visual term", sign=-1)
    cliques = _part(_ablated(tables, lists.NO_CLIQUES), "MAP gained by cliques", sign=-1)
    precision = _ablated(tables, lists.NO_CLIQUES, lists.PRECISION)
    cost = _part(precision, "Precision gained by cliques", sign=-1).measured
    whole = _whole(tables, visual, cliques, aside=f"{cost}. Judged by {judgments}.")
    return _with_equation_1(tables, whole)


def less_work(tables: Tables) -> Finding:
    work = tables["work"]
    kept = _row(work, measure="share of neighbours kept")
    ranked = work.set_index("measure")["mean"]
    aside = (
        f"A query ranks {ranked['neighbours in the clique']:.1f} videos, against "
        f"{ranked['all neighbours']:.1f} neighbours and {ranked['the whole network']:.0f} in all."
    )
    part = _part(kept, "share of neighbours still ranked", 0.5, lower=True)
    return _whole(tables, part, aside=aside)


def longer_tail(tables: Tables) -> Finding:
    table = tables["strength"]
    table = table[(table["mainstream"] == 0.1) & (table["asked"] == HUBS)]
    stand_ins = [_row(table, method=name) for name in PROMOTED]
    parts = [
        _part(row, f"LTS above {row['method']}", sign=-1) for row in stand_ins if row is not None
    ]
    if not parts:
        raise NotTestable("the stand-ins for promoted videos need dates, and a mainstream of 0.1")
    means = "; ".join(f"{row.method} {row.mean:.2f}" for row in table.itertuples())
    whole = _whole(tables, *parts, aside=f"LTS: {means}.")
    agree = len({part.verdict for part in parts}) == 1
    return whole if agree else whole._replace(verdict=Verdict.INCONCLUSIVE)


def best_parameters(tables: Tables) -> Finding:
    table = tables["sweeps"]
    papers = table["value"] == table["parameter"].map(vars(Contextual()))
    if table.loc[papers & (table["parameter"] != "prune"), "difference"].any():
        raise NotTestable("the run did not use the paper's alpha and gamma")
    tried = table[(table["metric"] == lists.MAP) & (table["parameter"] != "prune")]
    tried = tried.dropna(subset="difference")
    best = _part(None, "MAP of other settings")
    if len(tried):
        # The setting that most surely beats the paper's, or failing that comes nearest to it.
        surest = tried.sort_values(["difference_low", "difference"], na_position="first")
        beaten = surest["difference_low"].max() > 0
        rival = surest.iloc[-1] if beaten else tried.loc[tried["difference"].idxmax()]
        what = f"MAP gained by {rival['parameter']} = {rival['value']:.2g}"
        best = _part(rival, what, sign=1, lower=True)
        if rival["difference"] <= 0 and tried["difference"].any():
            # Being best on a part of the grid does not show that the paper's point is.
            whole_grid = set(tried["parameter"]) >= set(lists.GRID) - {"prune"}
            best = best._replace(verdict=Verdict.SUPPORTED if whole_grid else Verdict.INCONCLUSIVE)
    popular = _row(table, parameter="gamma", value=1.0, metric=lists.LTS)
    damping = _part(popular, "LTS@4 above that at gamma = 1", sign=-1)
    return _with_equation_1(tables, _whole(tables, best, damping))


def premises(tables: Tables) -> Finding:
    _site_crawl(tables)
    bounds = {"unrelated title matches": 0.25, "linked to a near-duplicate": 0.1}
    if (table := tables.get("premises")) is None:
        raise NotTestable("it needs titles with judgments, or frames")
    parts = [_part(_row(table, measure=what), what, bound) for what, bound in bounds.items()]
    return _whole(tables, *parts)


CLAIMS = [
    Claim(
        "P2-1",
        "5.1",
        "The logarithms of a network's view counts are close to normal.",
        NETWORK,
        "The mean Kolmogorov-Smirnov distance from the fitted normal is under Lilliefors' 5% bound "
        "for 300 values, or for as many as a smaller network has.",
        normal_views,
    ),
    Claim(
        "P2-2",
        "2.2",
        "A few videos have hundreds of links, and pruning links makes the lists more accurate.",
        NETWORK,
        "Some videos, but at most 5%, have 200 neighbours (a partial crawl cannot refute this); "
        "and MAP is higher with pruning than without.",
        pruning,
    ),
    Claim(
        "P2-3",
        "3.2, Fig. 2",
        "Troughs of Dex mark cliques, its peaks mark changes of topic, and the troughs give K.",
        NETWORK,
        "Videos in troughs have higher clustering coefficients; Dex is higher at videos unrelated "
        f"to the page that led there; and the modularity is at most {MODULARITY_SLACK} below the "
        "eigengap's. With neither titles nor frames, that last part is inconclusive either way.",
        troughs,
    ),
    Claim(
        "P2-4",
        "5.2, Fig. 3",
        "For lists of over 15 videos, MAP is clearly above the text graph's and the site's own.",
        NETWORK,
        "On the paper's queries, MAP by Eq. 7 is above both at every length over 15. "
        + NEEDS_EQUATION_1,
        long_lists,
    ),
    Claim(
        "P2-5",
        "5.2",
        "The gain comes from matching near-duplicates, and from staying within the clique.",
        NETWORK,
        f"On the paper's queries, MAP by Eq. 7 falls when either is taken away. {NEEDS_EQUATION_1}",
        source_of_gain,
    ),
    Claim(
        "P2-6",
        "5.2",
        "Choosing within a clique takes far less computation.",
        NETWORK,
        "A query ranks under half as many videos as it does without the clique restriction.",
        less_work,
    ),
    Claim(
        "P2-7",
        "5.3",
        "Exploratory lists reach further into the long tail than promoted videos (0.54 to 0.32).",
        "long_tail",
        "On the paper's queries, with the most viewed tenth as the mainstream, LTS is above that "
        "of a new-and-popular list, drawn both from the whole site and from the network. Where "
        "these two stand-ins disagree, the result is inconclusive.",
        longer_tail,
    ),
    Claim(
        "P2-8",
        "2.3, 5.1",
        "Alpha 0.5, equal betas and gamma 0.3 did best, and that gamma damps the mainstream.",
        NETWORK,
        "No other alpha, beta or gamma has a higher MAP, and one that clearly does, after "
        "Bonferroni's correction, refutes it; and LTS is higher than at gamma 1. "
        + NEEDS_EQUATION_1,
        best_parameters,
    ),
    Claim(
        "P2-9",
        "1, 5.2",
        "Ranking by views gives only mainstream videos, matching titles gives unrelated ones, and "
        "near-duplicates are common.",
        NETWORK,
        "Over a quarter of the ten best title matches are unrelated, and over a tenth of videos "
        "are linked to a near-duplicate. The first part holds by definition and is not counted.",
        premises,
    ),
]
