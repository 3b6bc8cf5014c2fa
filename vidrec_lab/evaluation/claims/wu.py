"""The claims of Wu et al. 2008. Each rule also reads `crawl`: what the networks were made of."""

from contextlib import suppress

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims.claim import Claim, Finding, NotTestable, Tables, Verdict
from vidrec_lab.evaluation.claims.reasoning import LEADS, against, deciding, lead, weakest, where
from vidrec_lab.recommenders.network.signals import SIGNALS

MAP, CUTOFF, LONG = "MAP (Eq. 7)", 20, 15  # the paper's lead appears in lists longer than LONG
SMALL_EFFECT = 0.55  # an AUC; about a small effect by Cohen's measure
LEAST_MATCHING = 0.01  # of the links; with fewer matches the visual term was never exercised
CEILING, MAINSTREAM, LEAST_SIZE = 0.9, 0.1, papers.NETWORK_VIDEOS // 2
PROMOTED = ("new and popular, in the network", "new and popular, site-wide")


def _of_crawl(finding: Finding, tables: Tables, of_lists: bool = True) -> Finding:
    """Give no verdict on networks unlike the paper's, nor on lists of less than its method."""
    crawl = tables["crawl"].iloc[0]
    settings = crawl["alpha"], crawl["gamma"], crawl["cliques"], crawl["prune"] > 0
    needs = {"the site's links": crawl["site links"], "large networks": crawl["size"] >= LEAST_SIZE}
    if of_lists:
        needs |= {signal: crawl[signal] > 0.5 for signal in SIGNALS}
        needs["matching frames"] = crawl["matching frames"] >= LEAST_MATCHING
        needs["the paper's settings"] = settings == (papers.ALPHA, papers.GAMMA, "dex", True)
    lacking = ", ".join(need for need, met in needs.items() if not met)
    return finding.adding(crawl["note"]).observed_if(lacking, f"The run lacked: {lacking}.")


def troughs_mark_cliques(tables: Tables) -> Finding:
    row = tables["troughs"].iloc[0]
    bar = 0.5 if row["mean"] >= SMALL_EFFECT else SMALL_EFFECT
    return _of_crawl(against(row["mean"], row["low"], row["high"], bar), tables, of_lists=False)


def _lead_for(asked: str, tables: Tables) -> Finding:
    """Whether the relevant lists lead both of the paper's rivals, for one set of queries."""
    rows = deciding(where(tables["lists"], asked=asked), metric=MAP, cutoff=CUTOFF)
    means = rows.set_index("method")["mean"]
    if (rivals := means.filter(["text 30-NN", "link order"])).empty:
        raise NotTestable("it needs titles, or the order of the site's links")
    found = weakest(lead(rows, rival) for rival in rivals.index)
    if len(rivals) == 1:
        found = found.adding("The data lacks the paper's other rival.")
    neighbours = where(tables["queries"], asked=asked)["median neighbours"].item()
    return (
        found._replace(details=f"Queries {asked!r}: {found.details}")
        .adding(f"Without local ranking, relevant has {means['without local ranking']:.3f}.")
        .observed_if(rivals.max() > CEILING, f"A rival above {CEILING} decides nothing.")
        .observed_if(neighbours <= LONG, f"A median query has only {neighbours:g} neighbours.")
    )


def long_lists_lead(tables: Tables) -> Finding:
    hubs, *harder = tables["queries"]["asked"]
    finding = _lead_for(hubs, tables)
    if harder and finding.verdict == Verdict.OBSERVATION:
        with suppress(NotTestable):
            finding = _lead_for(harder[0], tables).adding(finding.details)
    return _of_crawl(finding, tables)


def longer_tail(tables: Tables) -> Finding:
    rows = where(tables["strength"], mainstream=MAINSTREAM, cutoff=papers.EXPLORATORY_LENGTH)
    if not set(PROMOTED) <= set(rows["method"]):
        raise NotTestable("it needs dates, to tell which videos are new")
    # A random list is no floor here: most videos are in the long tail, so it scores high.
    rivals = rows[rows["method"] != "random"]
    leads = [lead(rivals, rival) for rival in PROMOTED]
    finding = weakest(leads)
    outcomes = {one.verdict for one in leads}
    swept = tables["strength"][tables["strength"]["method"].isin(PROMOTED)]
    if len(behind := swept.loc[swept["difference_low"] > 0, "mainstream"].unique()):
        shares = ", ".join(f"{share:.0%}" for share in sorted(behind))
        finding = finding.adding(
            f"With a mainstream of {shares}, a promoted list is clearly ahead."
        )
        outcomes.add(Verdict.NOT_REPRODUCED)
    if {Verdict.SUPPORTED, Verdict.NOT_REPRODUCED} <= outcomes:
        finding = finding._replace(verdict=Verdict.INCONCLUSIVE)
    chance = where(rows, method="random")["mean"].iloc[0]
    aside = f"A random list has {chance:.3f}. The promoted lists follow the paper's description."
    return _of_crawl(finding.adding(aside), tables)


_WHOLE_METHOD = (
    "A verdict needs the site's own links, the paper's settings, each signal of Eq. 1 and 2 for"
    f" most videos, and matching frames or pictures on {LEAST_MATCHING:.0%} of the links."
)
CLAIMS = [
    Claim(
        id="P2-3",
        figure="Wu Fig. 2",
        says="Troughs of the Dex curve mark cliques.",
        measure="the chance that a video in a trough has better linked neighbours than one outside",
        rule=f"Supported if it is {SMALL_EFFECT} or more and its 95% interval is above 0.5, and not"
        f" reproduced if the interval is below {SMALL_EFFECT}. A verdict needs the site's links.",
        notebook="contextual_network",
        evidence="wu-fig02",
        decide=troughs_mark_cliques,
        form=".3f",
    ),
    Claim(
        id="P2-4",
        figure="Wu Fig. 3",
        says="Relevant lists of over 15 videos beat a graph of text alone and the site's list.",
        measure=f"the lead in MAP (Eq. 7) at length {CUTOFF} over the stronger rival",
        rule=f"{LEADS} The paper's queries decide, unless a rival has over {CEILING} or they cannot"
        f" tell for another reason. Then queries outside the largest category do. {_WHOLE_METHOD}",
        notebook="contextual_network",
        evidence="wu-fig03",
        decide=long_lists_lead,
    ),
    Claim(
        id="P2-7",
        figure="Wu 5.3",
        says="Exploratory lists reach further into the long tail than promoted videos"
        " (LTS {exploratory} against {promoted}).".format(**papers.LONG_TAIL_STRENGTHS),
        measure="the lead in long-tail strength over the stronger list of new and popular videos",
        rule="The mainstream is the most viewed tenth. New and popular videos are chosen both"
        " site-wide and within the network, and the two must agree. The paper gives no size for the"
        f" mainstream, so no other size may clearly reverse a lead. {LEADS} {_WHOLE_METHOD}",
        notebook="long_tail",
        evidence="strength",
        decide=longer_tail,
    ),
]
