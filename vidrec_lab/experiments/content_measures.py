"""Which edited copies a method finds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.judgments import Judgments
from vidrec_lab.evaluation.statistics import wilson
from vidrec_lab.recommenders.runs import Run


def without_relatives(lists: Run, videos: Collection, copies: Judgments) -> Run:
    """The lists without the other clips of each query's `group`, and without their copies.

    Such a clip comes from the same source video, so it is neither a copy nor a wrong answer.
    """
    original = copies.table.drop_duplicates("video").set_index("video")["query"]
    group = videos.videos.set_index("video_id")["group"]
    table = lists.table
    source = table["video"].map(original).fillna(table["video"])
    ours = table["query"].map(group)
    table = table[(ours == "") | (ours != source.map(group)) | (source == table["query"])]
    ranks = table.groupby(["method", "query"]).cumcount() + 1
    return replace(lists, table=table.assign(rank=ranks))


def copies_found(lists: Run, copies: Judgments) -> pd.DataFrame:
    """For each method, query and edit, the `value` 1 if the copy ranks above every non-copy."""
    known = copies.table.loc[copies.table["query"].isin(lists.queries), ["query", "video", "edit"]]
    listed = lists.table.merge(known, how="left")
    others = listed["rank"].where(listed["edit"].isna(), np.inf)
    first_other = others.groupby([listed["method"], listed["query"]]).transform("min")
    found = listed.loc[listed["rank"] < first_other, ["method", "query", "video"]].assign(value=1.0)
    tried = pd.DataFrame({"method": list(lists.methods)}).merge(known, how="cross")
    tried = tried.merge(found, how="left").fillna({"value": 0.0})
    shares = tried.groupby(["method", "edit", "query"], sort=False, as_index=False)["value"].mean()
    return shares.assign(judgments=copies.kind)


def shares_by_edit(found: pd.DataFrame) -> pd.DataFrame:
    """The `mean` share of copies found, with Wilson's interval, which has width even at 100%."""
    groups = found.groupby(["judgments", "method", "edit"], sort=False, as_index=False)
    table = groups.agg(mean=("value", "mean"), queries=("value", "size"))
    hits = (table["mean"] * table["queries"]).round()
    table["low"], table["high"] = wilson(hits, table["queries"])
    return table
