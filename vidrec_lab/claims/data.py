"""The claim about the data itself."""

from vidrec_lab.claims.rules import Claim, Finding, NotTestable, Tables, all_of, by_interval

_SEVERAL_HUNDRED = 200
_PAPER_VIDEOS = 2400  # 200 hours of five-minute clips
_TOO_SLOW_SECONDS = 1.0
_FEWEST_VIDEOS = 30


def _audiences_are_too_large(tables: Tables) -> Finding:
    row = tables["audience"].iloc[0]
    if row["videos"] < _FEWEST_VIDEOS:
        raise NotTestable(f"the collection has fewer than {_FEWEST_VIDEOS} videos")
    # On an open site many people comment once. A set with none of them was filtered.
    if row["one_video_users"] == 0 or row["stored_share"] < 0.5 or row["partial_share"] > 0.25:
        raise NotTestable("the collection holds only a sample of each video's commenters")
    scale = max(1.0, _PAPER_VIDEOS / row["videos"])
    large = by_interval(row["low"], row["high"], _SEVERAL_HUNDRED)
    slow = by_interval(scale * row["seconds_low"], scale * row["seconds_high"], _TOO_SLOW_SECONDS)
    return Finding(
        all_of([large, slow]),
        f"The median video has {row['median']:,.0f} commenters (95% interval {row['low']:,.0f} to"
        f" {row['high']:,.0f}), and the largest {row['most']:,.0f}. Exact sJ against all"
        f" {row['videos']:,.0f} videos takes {1000 * row['seconds']:,.2f} ms"
        " with an inverted index.",
    )


CLAIMS = [
    Claim(
        "P1-2",
        "4.2.1",
        "A typical video has several hundred commenters or more, so exact sJ costs too much.",
        "collection",
        f"Both must hold: the 95% interval of the median commenters a video is above"
        f" {_SEVERAL_HUNDRED}, and the quartiles of an exact query's time, scaled up to"
        f" {_PAPER_VIDEOS:,} videos, are above {_TOO_SLOW_SECONDS:g} s. Contradicted if either is"
        " wholly below. Not testable on sampled commenters.",
        _audiences_are_too_large,
    )
]
