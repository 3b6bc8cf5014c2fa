"""Zhou et al.'s claim about the time of a query (section 5.4)."""

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims import Claim, Finding, Tables, against, weakest, where

MUCH_SLOWER = 1.25
FEWEST_HOURS = 50  # the smallest size of Figure 12
FEWEST_USERS = 200  # the paper's videos had several hundred commenters or more


def _social_costs_little(tables: Tables) -> Finding:
    rows = where(tables["ratios"], hours=tables["ratios"]["hours"].max())
    exact, content = (where(rows, method=name).iloc[0] for name in ("CSF", "CR"))
    gain = against(exact["mean"], exact["low"], exact["high"], MUCH_SLOWER)
    level = against(content["mean"], content["low"], content["high"], 1 / MUCH_SLOWER)
    details = (
        f"At {exact['hours']:g} hours and over {exact['queries']:,} queries, CSF takes"
        f" {exact['mean']:.2f} times as long as CSF-SAR-H, and CR {content['mean']:.2f} times."
    )
    small = exact["hours"] < FEWEST_HOURS or exact["users"] < FEWEST_USERS
    return (
        gain._replace(verdict=weakest([gain, level]).verdict, details=details)
        .observed_if(exact["grown"], "The videos are spliced, and their commenters are made up.")
        .observed_if(small, "The collection or its audiences are smaller than the paper's.")
        .observed_if(exact["queries"] < papers.QUERIES, "Too few queries were timed.")
    )


CLAIMS = [
    Claim(
        id="P1-11",
        figure="Zhou Fig. 12",
        says="Hashed sub-communities make fusion much faster, and as fast as content alone.",
        measure="the time of CSF over that of CSF-SAR-H",
        rule=f"At the largest size, CSF must take over {MUCH_SLOWER} times as long as CSF-SAR-H,"
        f" and that under {MUCH_SLOWER} times as long as CR, each with its whole 95% interval."
        f" A verdict needs {papers.QUERIES} queries on {FEWEST_HOURS} hours of the collection's own"
        f" videos, with {FEWEST_USERS} real users on the average video.",
        notebook="efficiency",
        evidence="zhou-fig12",
        decide=_social_costs_little,
        form=".2f",
        of_cost=True,
    )
]
