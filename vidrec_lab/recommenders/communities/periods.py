"""A collection's comments as a base period and months of updates (Zhou et al. 5.3.5)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import NOBODY
from vidrec_lab.support.errors import InputError, Unsupported


@dataclass(frozen=True)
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


def _month(text: str) -> pd.Period:
    try:
        return pd.Period(pd.to_datetime(str(text), format="%Y-%m"), "M")
    except ValueError as error:
        raise InputError(f"start must be a month such as 2024-10, not {text!r}") from error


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
    opening = _month(start) if start else pd.Period(dated["time"].max(), "M") - (months - 1)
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
