"""Zhou et al.'s claims about the data itself (section 4.2.1)."""

import pandas as pd

from vidrec_lab.algorithms import papers
from vidrec_lab.evaluation.claims.rules import Claim, Finding, NotTestable, Tables, by_interval

SEVERAL_HUNDRED = 200
PAPER_VIDEOS = papers.HOURS * 12  # of five minutes each
TOO_SLOW_SECONDS = 1.0
FEWEST_VIDEOS = 30
POPULAR_VIEWS = 100_000


def _audience(tables: Tables) -> pd.Series:
    row = tables["audience"].iloc[0]
    if row["videos"] < FEWEST_VIDEOS:
        raise NotTestable(f"the collection has fewer than {FEWEST_VIDEOS} videos")
    # On an open site many people comment once. A set with none of them was filtered.
    if row["one_video_users"] == 0 or row["stored_share"] < 0.5 or row["partial_share"] > 0.25:
        raise NotTestable("the collection holds only a sample of each video's commenters")
    return row


def _audiences_are_large(tables: Tables) -> Finding:
    row = _audience(tables)
    which = "commented" if pd.isna(row["popular_views"]) else "viewed"
    measured = (
        f"The {row['popular']:,.0f} most {which} of {row['videos']:,.0f} videos have a median of"
        f" {row['median']:,.0f} commenters (95% interval {row['low']:,.0f} to {row['high']:,.0f})."
        f" The median of all videos is {row['typical']:,.0f}, and the most is {row['most']:,.0f}."
    )
    doubt = f"These videos are not known to have {POPULAR_VIEWS:,} views, so may not be popular."
    return Finding(
        by_interval(row["low"], row["high"], SEVERAL_HUNDRED),
        measured,
        doubt="" if row["popular_views"] >= POPULAR_VIEWS else doubt,
    )


def _comparing_all_pairs_is_too_slow(tables: Tables) -> Finding:
    row = _audience(tables)
    seconds = row["nested_seconds"] * PAPER_VIDEOS / row["videos"]
    # The time is proportional to the query's commenters, so it takes their interval.
    low, high = (seconds * row[end] / max(row["median"], 1) for end in ("low", "high"))
    measured = (
        f"Comparing the {row['median']:,.0f} names on a popular video with every name on"
        f" {PAPER_VIDEOS:,} videos like these would take {seconds:.3g} s ({low:.3g} to {high:.3g})."
        f" An inverted index, which the paper does not consider, gives the same scores for all"
        f" {row['videos']:,.0f} videos in {1000 * row['index_seconds']:.2g} ms."
    )
    few = f"Popular videos here have under {SEVERAL_HUNDRED} commenters; the paper's had more."
    return Finding(
        by_interval(low, high, TOO_SLOW_SECONDS),
        measured,
        replaced=few if row["high"] < SEVERAL_HUNDRED else "",
        doubt="The time depends on the machine and the language, which were not the authors'.",
    )


CLAIMS = [
    Claim(
        id="P1-2a",
        where="4.2.1",
        says="A popular video has several hundred commenters or more.",
        notebook="collection",
        tables=("audience",),
        metric="median commenters on the most viewed tenth of the videos",
        effect=f"{SEVERAL_HUNDRED} commenters",
        signals=("commenters",),
        rule=f"Supported if the 95% interval is above {SEVERAL_HUNDRED}, and not reproduced if it"
        " is below. Without view counts, the most commented tenth stands for the popular videos."
        " Not testable where the commenters are only a sample.",
        decide=_audiences_are_large,
    ),
    Claim(
        id="P1-2b",
        where="4.2.1",
        says="For a popular video, exact sJ by comparing every pair of names costs too much.",
        notebook="collection",
        tables=("audience",),
        metric=f"seconds for one query against {PAPER_VIDEOS:,} videos, by compiled nested loops",
        effect=f"{TOO_SLOW_SECONDS:g} s, the kit's reading of too slow for a waiting viewer",
        signals=("commenters",),
        rule="The time is measured for the median popular video and scaled to the paper's"
        f" {papers.HOURS} hours. Supported if its 95% interval is above {TOO_SLOW_SECONDS:g} s, and"
        " not reproduced if it is below; a timing never counts toward 'contradicted'. An"
        " observation where popular videos have few commenters.",
        decide=_comparing_all_pairs_is_too_slow,
    ),
]
