"""Months of new comments: what they do to quality, and what they cost (Zhou et al. 5.3.5)."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Annotated, Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy import sparse

from vidrec_lab.algorithms.zhou.jaccard import InvertedIndex
from vidrec_lab.algorithms.zhou.sar import Descriptors, descriptor_vectors
from vidrec_lab.algorithms.zhou.updates import Communities
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import NOBODY
from vidrec_lab.evaluation.judgments import Judgments
from vidrec_lab.experiments.communities import shape_of, timed
from vidrec_lab.recommenders.base import STRICT, Ranker, Scorer
from vidrec_lab.recommenders.communities.partition import papers_cut, partition
from vidrec_lab.recommenders.sar import SAR, SARRanker
from vidrec_lab.recommenders.social import Social
from vidrec_lab.support.errors import InputError, Unsupported
from vidrec_lab.support.stages import name_of

Policy = Literal["Figure 5", "join only", "no update", "rebuild", "exact Jaccard"]
POLICIES = FIGURE5, JOIN_ONLY, STALE, REBUILD, EXACT = get_args(Policy)


@dataclass(frozen=True, config=STRICT)
class Periods:
    """The base runs from `first`, or from the beginning, up to the `months` from `start` on."""

    first: pd.Period | None
    start: pd.Period
    months: int

    def __str__(self) -> str:
        base = f"{self.first} to {self.start - 1}" if self.first else f"all before {self.start}"
        return f"Base: {base}. Updates: {self.start} to {self.start + self.months - 1}."

    def incidence(self, videos: Collection, months: int = 0) -> sparse.csr_array:
        """Videos by users after so many months of updates. A video yet to appear has no users."""
        return videos.memo((self, months), lambda: self._until(videos, self.start + months))

    def _until(self, videos: Collection, month: pd.Period) -> sparse.csr_array:
        times, table, end = videos.comments["time"], videos.videos, month.start_time
        known = (times < end).to_numpy(copy=True)
        out = (table["published"] < end).to_numpy(copy=True)
        out[videos.comments["video"][known]] = True
        if self.first:
            known &= (times >= self.first.start_time).to_numpy()
        owners = table["owner"].where(out, NOBODY)
        then = table.assign(owner=owners), videos.users, videos.comments[known]
        return Collection(videos.name, videos.origin, *then).incidence


def periods_of(
    videos: Collection, months: int = 4, base_months: int = 12, start: str = ""
) -> Periods:
    """The updates are the last `months` of comments, unless `start` names their first month.

    The base is everything earlier if `base_months` is 0, or if its dates are too coarse to cut.
    Undated comments are left out.
    """
    if months < 1 or base_months < 0:
        raise InputError("months must be 1 or more, and base_months 0 (all) or more")
    dated = videos.comments.dropna(subset="time")
    if dated.empty:
        raise Unsupported(f"{videos.name} has no dated comments")
    if start and pd.isna(pd.to_datetime(str(start), format="%Y-%m", errors="coerce")):
        raise InputError(f"start must be a month such as 2024-10, not {start!r}")
    opening = pd.Period(start or dated["time"].max(), "M") - (0 if start else months - 1)
    periods = Periods(None, opening, months)
    vague = dated["time"][dated["time_precision"] == "year"]
    # "2 years ago" is that date or up to a year before. A bare year is stored as its first moment.
    bare = vague.dt.is_year_start & (vague == vague.dt.normalize())
    year = pd.DateOffset(years=1)
    earliest = vague.where(bare, vague - year)
    latest = vague.where(~bare, vague + year - pd.Timedelta(seconds=1))
    closing = (opening + months).start_time
    if count := np.sum((latest >= opening.start_time) & (earliest < closing)):
        raise Unsupported(
            f"{count:,} comments that may fall in the update months, {opening} to "
            f"{opening + months - 1}, are dated only to the year"
        )
    first = opening - base_months
    if base_months and not ((earliest < first.start_time) & (latest >= first.start_time)).any():
        periods = Periods(first, opening, months)
    since = periods.first.start_time if periods.first else dated["time"].min()
    if not dated["time"].between(since, opening.start_time, inclusive="left").any():
        raise Unsupported(f"{videos.name} has no comments in the base period before {opening}")
    return periods


@dataclass(frozen=True, config=STRICT)
class Updated:
    """SAR, fitted on the base period and then brought up to date in one batch.

    A query always brings its current users. A video that has no users yet is never listed.

    Args:
        sar: The number of sub-communities, and how they are found.
        periods: The base period and the months after it, from `periods_of`.
        months: How many of those months have passed.
        policy: "Figure 5" is the paper's, which unites and splits parts. "join only" enters the
            new comments and users, and leaves the parts alone. "no update" keeps the base's parts
            and descriptors. "rebuild" starts afresh. "exact Jaccard" needs no parts at all.
    """

    sar: SAR
    periods: Periods
    months: Annotated[int, Field(ge=0)]
    policy: Policy = "Figure 5"

    def fit(self, videos: Collection) -> Ranker:
        base, current = (self.periods.incidence(videos, months) for months in (0, self.months))
        ranker: Ranker
        done = {"unions": 0}  # joins the run's settings
        if self.policy == EXACT:
            ranker = Social().on(InvertedIndex(current))
        elif self.policy in (STALE, REBUILD):
            indexed = base if self.policy == STALE else current
            labels = self.sar.labels_of(indexed)
            ranker = SARRanker(current, labels, Descriptors(descriptor_vectors(indexed, labels)))
        else:
            kept = Communities(base, self.sar.labels_of(base), papers_cut())
            done["unions"] = kept.update(current, restructure=self.policy == FIGURE5).unions
            ranker = SARRanker(current, kept.labels, Descriptors(kept.vectors))
        present = np.diff(current.indptr) > 0
        return Scorer(lambda rows: np.where(present, ranker.scores(rows), -np.inf), settings=done)


def update_costs(videos: Collection, periods: Periods, sar: SAR) -> pd.DataFrame:
    """The CPU `seconds` of a batch of so many `months` on the base, under each `policy`.

    A row also has the shape of the parts after the batch, the largest share in the base as
    `share_before`, and the counts of an `Update`.
    """
    labels = sar.labels_of(base := periods.incidence(videos))

    def rebuilt(incidence: sparse.csr_array) -> Communities:
        parts = partition(incidence, sar.k, sar.partitioner, sar.seed)
        return Communities(incidence, parts, partition)

    def rows_of(months: int) -> Iterator[dict[str, Any]]:
        current = periods.incidence(videos, months)
        for policy in FIGURE5, JOIN_ONLY, REBUILD:
            if policy == REBUILD:
                (kept, seconds), counts = timed(partial(rebuilt, current)), {}
            else:
                kept = Communities(base, labels, papers_cut())
                done, seconds = timed(partial(kept.update, current, policy == FIGURE5))
                counts = asdict(done)
            row = {"policy": policy, "months": months, "seconds": seconds}
            yield row | shape_of(kept.labels) | counts

    list(rows_of(periods.months))  # so that no time includes the loading of a library or a kernel
    table = pd.DataFrame(row for month in range(periods.months) for row in rows_of(month + 1))
    before = shape_of(labels)["largest_share"]
    return table.assign(partitioner=name_of(sar.partitioner), share_before=before)


def of_the_base(videos: Collection, judged: Judgments, periods: Periods) -> Judgments:
    """The judgments of those queries that have users before the updates."""
    has_users = np.diff(periods.incidence(videos).indptr)[videos.rows(judged.queries)] > 0
    if not has_users.any():
        raise Unsupported("no judged query has users in the base period")
    return replace(judged, queries=[judged.queries[at] for at in np.flatnonzero(has_users)])
