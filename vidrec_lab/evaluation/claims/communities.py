"""Zhou et al.'s claims about sub-communities, SAR and social updates."""

import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims import LEADS, Claim, Finding, NotTestable, Tables, against, lead
from vidrec_lab.evaluation.claims.reasoning import SMALLEST_GAIN, deciding, weakest, where

FOLLOWS = 0.5  # the correlation at which one score accounts for a quarter of the other's variance
FEW, MANY, MONTHS = 20, 80, 4  # the ends of Figures 9 and 11
EXACT = "exact Jaccard"
_FOUND_BY_CONTENT = ("copies", "groups")  # whatever the social signal does
_NO_CUT = "The graph already had k components or more, so the paper's clustering cut nothing."


def _silhouette(tables: Tables) -> Finding:
    ours, theirs = (
        where(tables["samples"], partitioner=name, k=papers.K).set_index("sample")
        for name in ("figure3", "spectral")
    )
    if (leads := ours["mean"] - theirs["mean"]).isna().any():
        raise NotTestable("a partition has only one part, and so no silhouette")
    low, high = (ours["low"] - theirs["high"]).min(), (ours["high"] - theirs["low"]).max()
    finding = against(leads.mean(), low, high).adding(
        f"The paper's clustering has {ours['mean'].mean():.3f} and spectral clustering"
        f" {theirs['mean'].mean():.3f}. Averaged over parts, with a lone user as 1, they have"
        f" {ours['by_part'].mean():.3f} and {theirs['by_part'].mean():.3f}."
    )
    return finding.observed_if((ours["components"] >= papers.K).any(), _NO_CUT)


def _with_the_graph(finding: Finding, tables: Tables) -> Finding:
    graph = where(tables["graph"], k=papers.K).iloc[0]
    finding = finding.adding(f"The largest part holds {graph['largest_share']:.1%} of the users.")
    if graph["fewest_videos"] > 1:
        finding = finding.adding("The data is filtered to active users.")
    return finding.observed_if(graph["components"] >= papers.K, _NO_CUT)


def _approximation(tables: Tables) -> Finding:
    rows = where(tables["agreement"], k=papers.K)
    ours = where(rows, method="figure3", follows=EXACT).iloc[0]
    ratio = where(rows, method="figure3", follows="ratio of audiences").iloc[0]
    if ours["queries"] < papers.QUERIES:
        raise NotTestable(f"under {papers.QUERIES} queries share a user with another video")
    control = rows.loc[rows["method"].eq("random") & rows["follows"].eq(EXACT), "low"]
    finding = against(ours["mean"], ours["low"], ours["high"], FOLLOWS)
    finding = finding.adding(f"Its correlation with the ratio of audiences is {ratio['mean']:.3f}.")
    finding = finding.observed_if((control > FOLLOWS).any(), "Random parts pass too.")
    return _with_the_graph(finding, tables)


def _no_more_than_a_step(rows: pd.DataFrame, method: str, *, up: bool) -> Finding:
    """Whether a method is less than the smallest gain above the baseline, or less below it."""
    row = where(rows, method=method).iloc[0]
    step = SMALLEST_GAIN * (row["mean"] - row["difference"])
    value, low, high = row[["difference", "difference_low", "difference_high"]].astype(float)
    return against(value, low, high, step if up else -step, below=up)


def _more_parts(tables: Tables) -> Finding:
    rows = deciding(where(tables["by_k"], swept="figure3"), _FOUND_BY_CONTENT)
    rows = where(rows, baseline=f"k = {papers.K}")
    rise = lead(rows, f"k = {FEW}")
    level = [_no_more_than_a_step(rows, f"k = {MANY}", up=up) for up in (False, True)]
    finding = rise._replace(verdict=weakest([rise, *level]).verdict).adding(
        f"Going on to k = {MANY} adds {level[0].value:+.3f}. Content: {rows['content'].iloc[0]}."
    )
    few, exact = (where(rows, method=name).iloc[0] for name in (f"k = {FEW}", EXACT))
    no_room = exact["difference_low"] <= few["difference_high"]
    finding = finding.observed_if(no_room, f"Not even {EXACT} is clearly above k = {FEW}.")
    return _with_the_graph(finding, tables)


def _steady(tables: Tables) -> Finding:
    name = "figure3, {}, month {}".format
    rows = where(deciding(tables["by_month"], _FOUND_BY_CONTENT), baseline=name("Figure 5", 1))
    later = [name("Figure 5", month) for month in range(2, MONTHS + 1)]
    finding = weakest(_no_more_than_a_step(rows, method, up=False) for method in later)
    for row in where(tables["update_costs"], policy="Figure 5", months=MONTHS).itertuples():
        finding = finding.adding(
            f"On all the comments, {row.unions:.0f} unions take the largest {row.partitioner} part"
            f" from {row.share_before:.1%} to {row.largest_share:.1%} of the users."
        )
    stale = _no_more_than_a_step(rows, name("no update", MONTHS), up=False)
    idle = finding.verdict == stale.verdict == "supported"
    untried = not where(rows, method=later[-1])["unions"].any()
    finding = finding.observed_if(idle, "Making no update is as steady.")
    return finding.observed_if(untried, "The steps that unite and split went untried.")


CLAIMS = [
    Claim(
        id="P1-1",
        figure="Zhou 4.2.2",
        says="Removing the lightest edges gives a higher mean silhouette than spectral clustering.",
        measure="the lead in mean silhouette over users",
        rule="The interval spans the 95% intervals of all samples of videos. Supported if it is"
        " above 0, and not reproduced if it is below.",
        notebook="silhouette",
        evidence="zhou-silhouette",
        decide=_silhouette,
    ),
    Claim(
        id="P1-3",
        figure="Zhou Eq. 6",
        says="The overlap of sub-community counts (Eq. 6) approximates that of users (Eq. 5).",
        measure="the mean correlation of the two scores over a query's videos",
        rule=f"Supported if the 95% interval is above {FOLLOWS}, which is the kit's own bar, and"
        " not reproduced if it is below. It decides nothing if random parts pass.",
        notebook="k_sweep",
        evidence="agreement",
        decide=_approximation,
        form=".3f",
    ),
    Claim(
        id="P1-7",
        figure="Zhou Fig. 9",
        says="Quality rises as the sub-communities go from 20 to 60, and is level up to 80.",
        measure=f"the lead in MAP@10 of k = {papers.K} over k = {FEW}",
        rule=f"k = {papers.K} must lead k = {FEW}, and k = {MANY} must be within"
        f" {SMALLEST_GAIN:.0%} of it. {LEADS} Nor does it if {EXACT} is not above k = {FEW}.",
        notebook="k_sweep",
        evidence="zhou-fig09",
        decide=_more_parts,
    ),
    Claim(
        id="P1-10",
        figure="Zhou Fig. 11",
        says="Quality holds steady through one to four months of updates.",
        measure="the change in MAP@10 from the first month to the worst later one",
        rule=f"Supported if paired 95% intervals rule out a fall of {SMALLEST_GAIN:.0%} in each"
        " later month, and not reproduced if they show one. It decides nothing if no parts were"
        " united, or if making no update is as steady.",
        notebook="social_updates",
        evidence="zhou-fig11",
        decide=_steady,
    ),
]
