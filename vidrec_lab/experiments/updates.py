"""Months of new comments: what they cost (Zhou et al., Fig. 12c and Eq. 8), and who is asked."""

from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.zhou.communities import paper_example
from vidrec_lab.algorithms.zhou.updates import Communities
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments import Judgments
from vidrec_lab.experiments.communities import shape_of, timed
from vidrec_lab.recommenders.communities.partition import papers_cut, partition
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.recommenders.updated import POLICIES, Periods, Updated, periods_of
from vidrec_lab.support.errors import Unsupported
from vidrec_lab.support.stages import name_of

__all__ = ["POLICIES", "Updated", "of_the_base", "periods_of", "update_costs"]


def _rebuilt(incidence: sparse.csr_array, sar: SAR) -> Communities:
    return Communities(incidence, partition(incidence, sar.k, sar.partitioner, sar.seed), partition)


def update_costs(videos: Collection, periods: Periods, sar: SAR) -> pd.DataFrame:
    """The CPU `seconds` of a batch of so many `months` on the base, under each `policy`.

    A row also has the shape of the parts after the batch, the largest share in the base as
    `share_before`, and the counts of an `Update`.
    """
    base, rows = periods.incidence(videos), []
    labels = sar.labels_of(base)
    known = sar.partitioner if isinstance(sar.partitioner, str) else "figure3"
    # No timing is to include the loading of a library or a kernel.
    example = _rebuilt(paper_example(), replace(sar, k=2, partitioner=known))
    example.update(sparse.csr_array(np.ones((8, 5))))
    for months in range(1, periods.months + 1):
        current = periods.incidence(videos, months)
        for policy in "Figure 5", "join only", "rebuild":
            if policy == "rebuild":
                (kept, seconds), counts = timed(partial(_rebuilt, current, sar)), {}
            else:
                kept = Communities(base, labels, papers_cut())
                done, seconds = timed(partial(kept.update, current, policy == "Figure 5"))
                counts = asdict(done)
            row = {"policy": policy, "months": months, "seconds": seconds}
            rows.append(row | shape_of(kept.labels) | counts)
    before = shape_of(labels)["largest_share"]
    return pd.DataFrame(rows).assign(partitioner=name_of(sar.partitioner), share_before=before)


def of_the_base(videos: Collection, judged: Judgments, periods: Periods) -> Judgments:
    """The judgments of those queries that have users before the updates."""
    has_users = np.diff(periods.incidence(videos).indptr)[videos.rows(judged.queries)] > 0
    if not has_users.any():
        raise Unsupported("no judged query has users in the base period")
    return replace(judged, queries=[judged.queries[at] for at in np.flatnonzero(has_users)])
