"""The claims of Wu et al. 2008, and the rule that decides each.

Every rule also reads the table `crawl`, which says what the networks were made of.
"""

from functools import partial
from typing import Any

import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims.rules import (
    LEADS,
    SMALLEST_GAIN,
    Claim,
    Finding,
    NotTestable,
    Tables,
    Verdict,
    baseline_leads,
    basis,
    below,
    by_interval,
    leads,
    matching,
    queries_needed,
    where,
)
from vidrec_lab.evaluation.judgments import ONE_SIDED, ORIGINS
from vidrec_lab.evaluation.long_tail import LISTED
from vidrec_lab.evaluation.statistics import with_interval
from vidrec_lab.experiments.networks import HUBS

MAP, CUTOFF = "MAP (Eq. 7)", 20
LONG = 15  # the paper's lead appears in lists longer than this
LEAST_SIZE = 50  # videos in a network
LEAST_MATCHING = 0.01  # of the links; with fewer matches the visual term was never exercised
NEAR_NORMAL = 0.1  # Kolmogorov-Smirnov distance
ABOVE_CHANCE = 0.05  # about a small effect by Cohen's measure
CLEAR_CLIQUES = 0.3  # modularity; the usual sign of community structure
OFTEN_UNRELATED, OFTEN_COPIED = 0.25, 0.1
MAINSTREAM = 0.1
EQUATIONS = ("titles", "frames", "views", "comment counts", "dates")  # the signals of Eq. 1 and 2


def _mean(row: pd.Series, form: str = ".3f") -> str:
    return with_interval(row["mean"], row["low"], row["high"], form)


def _change(row: pd.Series) -> str:
    return with_interval(row["difference"], row["difference_low"], row["difference_high"], "+.3f")


def _first(table: pd.DataFrame, needs: str, **wanted: Any) -> pd.Series:
    """The first row with these values. Without one, the claim `needs` something that is absent."""
    if (rows := matching(table, **wanted)).empty:
        raise NotTestable(f"it needs {needs}")
    return rows.iloc[0]


def _replaced(crawl: pd.Series, signals: tuple[str, ...]) -> str:
    """What of the paper's links, and of these signals, was replaced or never exercised."""
    if not crawl["site links"]:
        return "Nearest neighbours stand in for the site's links."
    if lacking := [signal for signal in signals if crawl[signal] <= 0.5]:
        return f"Most or all of the network lacks these signals: {', '.join(lacking)}."
    if signals == EQUATIONS and not crawl["prune"]:
        return "The network was not condensed."
    if signals == EQUATIONS and crawl["matching frames"] < LEAST_MATCHING:
        return f"The visual term was above 0 for only {crawl['matching frames']:.1%} of the links."
    return ""


def _on_crawl(
    tables: Tables, finding: Finding, signals: tuple[str, ...] = (), of_hubs: bool = False
) -> Finding:
    """Add to a finding how its networks, `signals` and queries differed from the paper's."""
    crawl = tables["crawl"].iloc[0]
    if (size := crawl["size"]) < LEAST_SIZE:
        raise NotTestable(f"a network of {size} videos is too small; it takes {LEAST_SIZE}")
    differences = {
        f"The networks had only {size} videos.": size < papers.NETWORK_VIDEOS,
        f"A network took {crawl['seeds per network']:.1f} seed videos, and the paper's took one.": (
            crawl["seeds per network"] >= 2
        ),
        "A picture stood in for most videos' keyframes.": (
            "frames" in signals and crawl["pictures"] > 0.5
        ),
        f"The paper's queries have over {papers.NEIGHBOURS} neighbours; {crawl['stand-in hubs']} "
        f"of these {crawl['hubs']} are only the best linked videos at hand.": (
            of_hubs and crawl["stand-in hubs"] > 0
        ),
    }
    found = [sentence for sentence, differs in differences.items() if differs]
    return finding._replace(
        measured=" ".join([finding.measured, *found]),
        replaced=_replaced(crawl, signals) or finding.replaced,
        by_people=finding.by_people and size >= papers.NETWORK_VIDEOS,
        doubt=finding.doubt or ("The data is thus unlike the paper's." if found else ""),
    )


def _of_clips(tables: Tables, finding: Finding) -> Finding:
    """A claim about near-duplicate videos cannot rest on one picture for each."""
    if tables["crawl"].iloc[0]["pictures"] <= 0.5:
        return finding
    return finding._replace(replaced="Two copies of a video need not have the same picture.")


def normal_views(tables: Tables) -> Finding:
    rows = tables["normality"].set_index("measure")
    distance, shift = rows.loc["distance from normal"], rows.loc["mean above the crawl's"]
    measured = (
        f"The distance from normal is {_mean(distance)}, with a skew of {rows['mean']['skew']:.2f} "
        f"and an excess kurtosis of {rows['mean']['excess kurtosis']:.2f}. The mean of ln(views) "
        f"differs from the whole crawl's by {_mean(shift, '+.2f')}."
    )
    verdict = below(distance["low"], distance["high"], NEAR_NORMAL)
    return _on_crawl(tables, Finding(verdict, measured), ("views",))


def dex_marks(what: str, tables: Tables, by_people: bool = False) -> Finding:
    row = _first(tables["dex_meaning"], "troughs in Dex, and for topics judgments", measure=what)
    lead, low, high = row[["mean", "low", "high"]] - 0.5
    found = leads(lead, low, high, ABOVE_CHANCE, queries=0)
    found = found._replace(measured=f"The chance that {what} is {_mean(row)}.", by_people=by_people)
    if not tables["crawl"].iloc[0]["ranked links"]:
        measured = f"{found.measured} The links have no rank, and were followed in random order."
        found = found._replace(measured=measured, doubt="The site's order could give another Dex.")
    return _on_crawl(tables, found)


def peaks(tables: Tables) -> Finding:
    kind = next(iter(tables["dex_meaning"]["judgments"]), "")
    found = dex_marks("peaks mark topic changes", tables, by_people=kind == "ratings")
    if kind in ONE_SIDED:
        raise NotTestable(f"{ORIGINS[kind]} do not say which videos share a topic")
    return found._replace(measured=f"{found.measured} Judged by {ORIGINS[kind]}.")


def troughs_give_k(tables: Tables) -> Finding:
    rows = tables["cliques"].set_index(["rule", "metric"])
    fit, k = rows.loc["dex", "modularity"], rows.loc["dex", "K"]
    measured = (
        f"The cut at the troughs' K has a modularity of {_mean(fit)}; at the eigengap's K it has "
        f"{rows.loc['eigengap', 'modularity']['mean']:.3f}. K ran from {k['least']:.0f} to "
        f"{k['most']:.0f} with the seed video."
    )
    verdict = by_interval(fit["low"], fit["high"], CLEAR_CLIQUES)
    doubt = "The paper does not define a trough, and another count could do better."
    return _on_crawl(tables, Finding(verdict, measured, doubt=doubt), EQUATIONS)


def _ahead(tables: Tables, table: pd.DataFrame, rival: str, words: str) -> Finding:
    """Whether the table's baseline leads a rival in MAP, on the hubs' lists of 20."""
    judged = basis(where(table, asked=HUBS).query("metric != @LISTED"))
    own = matching(table, method=rival)
    row = where(judged.rows, method=rival, metric=MAP, cutoff=CUTOFF).iloc[0]
    found = baseline_leads(row)
    measured = f"The lead in MAP at {CUTOFF} over {words} is {found.measured}."
    beside = matching(own, asked=HUBS, cutoff=CUTOFF).set_index("metric")["difference"]
    measured += (
        f" The lead in precision is {-beside['precision']:+.3f}, and the lists' lengths differ by "
        f"{-beside[LISTED]:+.1f} videos."
    )
    others = own[(own["cutoff"] > LONG) & (own["metric"] != LISTED)]
    disagree = "The rival is not ahead in every other long list, set of queries and metric."
    doubt = found.doubt or ("" if (others["difference"] > 0).all() else disagree)
    found = judged.grade(found._replace(measured=measured, doubt=doubt), needs=())
    return _on_crawl(tables, found, EQUATIONS, of_hubs=True)


def long_lists(rival: str, needs: str, tables: Tables) -> Finding:
    _first(tables["length"], needs, method=rival)
    found = _ahead(tables, tables["length"], rival, rival)
    if (degree := tables["crawl"].iloc[0]["median hub degree"]) <= LONG:
        short = f"A median query has {degree:.0f} neighbours, too few for a list of over {LONG}."
        return found._replace(replaced=found.replaced or short)
    return found


def part_helps(setting: str, without: object, needs: str, tables: Tables) -> Finding:
    """Whether the full method leads the variant in which one `setting` takes a part away."""
    table = tables["ablation"]
    variants = table[table["method"] != table["baseline"]]
    if not matching(table, method=table["baseline"].iloc[0], **{setting: without}).empty:
        raise NotTestable(f"the run itself had {setting} = {without}")
    variant = _first(variants, needs, **{setting: without})["method"]
    return _ahead(tables, table, variant, f"the variant with {variant}")


def pruning(tables: Tables) -> Finding:
    found = part_helps("prune", 0.0, "titles or keyframes to prune by", tables)
    most = tables["crawl"].iloc[0]["highest degree"]
    return found._replace(
        measured=f"{found.measured} The best linked video has {most} neighbours.",
        doubt="The paper does not give its threshold for pruning.",
    )


def visual_term(tables: Tables) -> Finding:
    return _of_clips(tables, part_helps("alpha", 1.0, "keyframes or pictures", tables))


def less_work(tables: Tables) -> Finding:
    ranked = tables["work"].set_index("measure")["mean"]
    measured = (
        f"A query ranks {ranked['neighbours in the clique']:.1f} videos within its clique, against "
        f"{ranked['all neighbours']:.1f} neighbours and {ranked['the whole network']:.0f} in all."
    )
    return _on_crawl(tables, Finding(Verdict.OBSERVATION, measured))


def _strengths(tables: Tables) -> pd.DataFrame:
    return where(tables["strength"], mainstream=MAINSTREAM, asked=HUBS)


def longer_tail(tables: Tables) -> Finding:
    means = "; ".join(
        f"{row['method']} {_mean(row, '.2f')}" for _, row in _strengths(tables).iterrows()
    )
    replaced = "YouTube's promoted list is not in the data."
    found = _on_crawl(tables, Finding(Verdict.OBSERVATION, f"LTS: {means}."), of_hubs=True)
    return found._replace(replaced=f"{replaced} {found.replaced}".strip())


def by_views(tables: Tables) -> Finding:
    row = where(_strengths(tables), method="most viewed").iloc[0]
    measured = f"A network's most viewed videos have an LTS of {_mean(row, '.2f')}."
    return _on_crawl(tables, Finding(Verdict.OBSERVATION, measured), ("views",))


def best_parameters(tables: Tables) -> Finding:
    table = tables["sweeps"].query("parameter != 'prune'").dropna(subset="difference")
    sentences = []
    if len(tried := matching(table, metric=MAP)):
        best = tried.loc[tried["difference"].idxmax()]
        sentences.append(
            f"Of {len(tried)} points for {', '.join(tried['parameter'].unique())}, the best is "
            f"{best['method']}, which changes MAP by {_change(best)}. Judged by "
            f"{ORIGINS[best['judgments']]}."
        )
    for _, row in matching(table, metric="LTS", parameter="gamma", setting=1.0).iterrows():
        sentences.append(f"Raising gamma to 1 changes LTS by {_change(row)}.")
    if not sentences:
        raise NotTestable("it needs judgments, or views with titles or keyframes")
    found = Finding(Verdict.OBSERVATION, " ".join(sentences))
    return _on_crawl(tables, found, EQUATIONS, of_hubs=True)


def _share_above(row: pd.Series, bound: float, words: str) -> Finding:
    if row["queries"] < papers.QUERIES:
        raise NotTestable(f"under {papers.QUERIES} videos could be measured")
    needed = queries_needed(row["queries"], row["low"], row["high"], row["mean"] - bound)
    verdict = by_interval(row["low"], row["high"], bound)
    return Finding(verdict, f"{_mean(row, '.1%')} {words}.", queries_needed=needed)


def unrelated_titles(tables: Tables) -> Finding:
    table, metric = tables["premises"], "unrelated title matches"
    row = _first(table, "titles and judgments", metric=metric)
    judged = basis(matching(table, metric=metric))
    found = _share_above(row, OFTEN_UNRELATED, "of the ten best title matches are unrelated")
    if judged.kind == "categories":
        found = found._replace(doubt="Two videos of one category can still be unrelated.")
    return _on_crawl(tables, judged.grade(found, needs=()), ("titles",))


def common_copies(tables: Tables) -> Finding:
    row = _first(tables["premises"], "keyframes or pictures", metric="linked to a near-duplicate")
    found = _share_above(row, OFTEN_COPIED, "of the videos are linked to a near-duplicate")
    found = found._replace(doubt="Only linked videos were compared, by the kit's own detector.")
    return _on_crawl(tables, _of_clips(tables, found), ("frames",))


_LINKS = "the site's links"
_NO_VERDICT = "none, since it gets no verdict"
_of_network = partial(Claim, notebook="contextual_network")
_of_method = partial(
    _of_network,
    signals=(_LINKS, "titles", "keyframes", "views", "comment counts", "dates"),
    settings={"alpha": papers.ALPHA, "gamma": papers.GAMMA, "cliques": "dex"},
)
_of_lists = partial(
    _of_method,
    metric=f"MAP by Eq. 7 at length {CUTOFF}, on the paper's queries",
    effect=f"{SMALLEST_GAIN:.0%} of the rival's mean",
)
_of_dex = partial(
    _of_network,
    where="3.2, Fig. 2",
    tables=("dex_meaning", "crawl"),
    effect=f"{ABOVE_CHANCE} above the 0.5 of chance",
    signals=(_LINKS,),
)
_WHOLE_METHOD = (
    "It is an observation unless the links are the site's, most of the network has each signal of "
    f"Eq. 1 and 2, and the visual term is above 0 for {LEAST_MATCHING:.0%} of the links."
)
_ABOVE = "Supported if the 95% interval is above that share, and not reproduced if it is below."
_LONG_LISTS = f"{_WHOLE_METHOD} The median query also needs over {LONG} neighbours."

CLAIMS = [
    _of_network(
        id="P2-1",
        where="5.1",
        says="The logarithms of a network's view counts are approximately normal.",
        tables=("normality", "crawl"),
        metric="the Kolmogorov-Smirnov distance from the fitted normal",
        effect=f"a distance of {NEAR_NORMAL}",
        signals=(_LINKS, "views"),
        rule=f"Supported if the 95% interval of the mean distance is below {NEAR_NORMAL}, so that "
        "the normal curve misplaces under a tenth of the videos at any count of views. Not "
        "reproduced if it is above. The paper does not claim exact normality.",
        decide=normal_views,
    ),
    _of_lists(
        id="P2-2",
        where="2.2",
        says="Dropping the links between unlike videos makes the lists more accurate.",
        tables=("ablation", "crawl"),
        rule=f"The full method against the same without pruning. {LEADS} {_WHOLE_METHOD}",
        decide=pruning,
    ),
    _of_dex(
        id="P2-3a",
        says="Troughs of Dex mark cliques.",
        metric="the chance that a video in a trough has a higher clustering coefficient than one "
        "outside",
        rule=f"That chance against 0.5. {LEADS}",
        decide=partial(dex_marks, "troughs mark cliques"),
    ),
    _of_dex(
        id="P2-3b",
        says="Peaks of Dex mark changes of topic.",
        metric="the chance that Dex is higher at a video unrelated to the page that led there than "
        "at a related one",
        rule=f"That chance against 0.5. {LEADS}",
        decide=peaks,
    ),
    _of_method(
        id="P2-3c",
        where="3.2",
        says="The number of troughs of Dex is a usable number of cliques.",
        tables=("cliques", "crawl"),
        metric="the modularity of the cut into that many cliques",
        effect=f"a modularity of {CLEAR_CLIQUES}",
        rule=f"Supported if the 95% interval is above {CLEAR_CLIQUES}, and not reproduced if it is "
        "below. The paper compares its rule with no other, so the eigengap is only shown. "
        + _WHOLE_METHOD,
        decide=troughs_give_k,
    ),
    _of_lists(
        id="P2-4a",
        where="5.2, Fig. 3",
        says="For lists of over 15 videos, MAP is clearly above that of a graph of text alone.",
        tables=("length", "crawl"),
        rule=f"The relevant lists against the text graph's. {LEADS} {_LONG_LISTS}",
        decide=partial(long_lists, "text 30-NN", "titles"),
    ),
    _of_lists(
        id="P2-4b",
        where="5.2, Fig. 3",
        says="For lists of over 15 videos, MAP is clearly above that of the site's own list.",
        tables=("length", "crawl"),
        rule="The relevant lists against the site's links in their order, which are not held to "
        f"the sampled network. {LEADS} {_LONG_LISTS}",
        decide=partial(long_lists, "link order", "the order of the site's links"),
    ),
    _of_lists(
        id="P2-5a",
        where="5.2",
        says="Matching near-duplicate keyframes improves the lists.",
        tables=("ablation", "crawl"),
        rule=f"The full method against the same at alpha = 1. {LEADS} {_WHOLE_METHOD} It is one "
        "too where pictures stand in for most videos' keyframes.",
        decide=visual_term,
    ),
    _of_lists(
        id="P2-5b",
        where="5.2",
        says="Staying within the clique improves the lists.",
        tables=("ablation", "crawl"),
        rule=f"The full method against the same with any neighbour. {LEADS} {_WHOLE_METHOD}",
        decide=partial(part_helps, "within_clique", False, "a variant with within_clique=False"),
    ),
    _of_network(
        id="P2-6",
        where="5.2",
        says="Choosing within a clique takes far less computation.",
        tables=("work", "crawl"),
        metric="the videos that one query ranks",
        effect=_NO_VERDICT,
        signals=(_LINKS,),
        rule="An observation. The paper does not say what it compares with, so both a query's "
        "neighbours and the whole network are given.",
        decide=less_work,
    ),
    Claim(
        id="P2-7",
        where="5.3",
        says="Exploratory lists reach further into the long tail than promoted videos (an LTS of "
        "{exploratory} against {promoted}).".format(**papers.LONG_TAIL_STRENGTHS),
        notebook="long_tail",
        tables=("strength", "crawl"),
        metric="LTS on the paper's queries, with the most viewed tenth as the mainstream",
        effect=_NO_VERDICT,
        signals=(_LINKS, "views", "YouTube's promoted list"),
        rule="An observation. No collection holds YouTube's promoted list, and new and popular "
        "videos only stand in for it.",
        decide=longer_tail,
    ),
    _of_method(
        id="P2-8",
        where="2.3, 5.1",
        says="Alpha 0.5, equal betas and gamma 0.3 did best in the authors' tuning.",
        tables=("sweeps", "crawl"),
        metric="MAP by Eq. 7 on the paper's queries, as one parameter moves at a time",
        effect=_NO_VERDICT,
        rule="An observation. The authors report their own tuning on their own network, and claim "
        "nothing for other data. The best point's interval has Bonferroni's correction.",
        decide=best_parameters,
    ),
    Claim(
        id="P2-9a",
        where="1",
        says="Ranking by views recommends only mainstream videos.",
        notebook="long_tail",
        tables=("strength", "crawl"),
        metric="LTS of a network's most viewed videos",
        effect=_NO_VERDICT,
        signals=("views",),
        rule="An observation. The mainstream is defined by views, so this could hardly fail.",
        decide=by_views,
    ),
    _of_network(
        id="P2-9b",
        where="1",
        says="Matching titles often brings unrelated videos.",
        tables=("premises", "crawl"),
        metric="the share of the ten best title matches in a network that are unrelated",
        effect=f"a share of {OFTEN_UNRELATED:.0%}",
        signals=(_LINKS, "titles"),
        rule=_ABOVE,
        decide=unrelated_titles,
    ),
    _of_network(
        id="P2-9c",
        where="5.2",
        says="Near-duplicate videos are common.",
        tables=("premises", "crawl"),
        metric="the share of videos that are linked to a near-duplicate",
        effect=f"a share of {OFTEN_COPIED:.0%}",
        signals=(_LINKS, "keyframes"),
        rule=f"{_ABOVE} It is an observation where pictures stand in for most videos' keyframes.",
        decide=common_copies,
    ),
]
