"""Show how the intervals that decide Zhou's fusion narrow as `fetch microlens --videos N` grows.

It needs only the tables, since titles stand in for motion:

    vidrec-lab fetch microlens --from-git --to data/microlens
    python results/subsets.py data/microlens
"""

import sys

import numpy as np
import pandas as pd

import vidrec_lab as vl
from vidrec_lab.sources.fetch import densest_first

SIZES = (100, 200, 300, 500, 1000, 3000)


def deciding_intervals(videos: vl.Collection) -> dict[str, float]:
    """MAP@10 by categories, and CSF's lead over each signal with half of its 95% interval."""
    visible, judged = vl.Judgments.of(videos, "categories")
    cr, sr = vl.Content("text"), vl.Social()
    methods = {"CSF": vl.Fusion(cr, sr), "SR": sr, "CR": cr, "random": vl.Random()}
    scores = vl.evaluate(vl.run(methods, visible, judged.queries), judged, [10], ["MAP"])
    rows = vl.compare(scores, baseline="CSF").table.set_index("method")
    found = rows["mean"].to_dict()
    for rival, row in rows.loc[["SR", "CR"]].iterrows():
        found[f"lead over {rival}"] = -row["difference"]
        found[f"± for {rival}"] = (row["difference_high"] - row["difference_low"]) / 2
    return found


if __name__ == "__main__":
    whole = vl.Collection.open(sys.argv[1])
    ids = whole.ids[whole.comments["video"]]
    order = densest_first(pd.DataFrame({"video_id": ids, "user_id": whole.comments["user"]}))
    subsets = {size: whole.subset(np.sort(whole.ids.get_indexer(order[:size]))) for size in SIZES}
    table = pd.DataFrame({size: deciding_intervals(one) for size, one in subsets.items()})
    print(table.T.rename_axis("N").round(3).to_string())
