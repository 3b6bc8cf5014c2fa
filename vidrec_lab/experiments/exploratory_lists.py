"""What notebook 10 shows of the exploratory lists, beside their scores (Wu et al. 5.3)."""

import numpy as np
import pandas as pd

from vidrec_lab.evaluation.long_tail import coverage, gini
from vidrec_lab.experiments.networks import Sample
from vidrec_lab.recommenders.runs import Run


def example(sample: Sample, lists: pd.DataFrame, cliques: int = 3) -> pd.DataFrame:
    """Describe one method's `lists` for the representatives of a network's largest cliques."""
    network, videos = sample.network(), sample.videos
    clique = pd.Series(network.cliques + 1, sample.ids)
    quantile = videos.videos["views"].rank(pct=True).set_axis(videos.ids)
    shown = lists[lists["query"].isin(sample.ids[network.representatives()[:cliques]])]
    columns = {
        "clicked clique": shown["query"].map(clique),
        "rank": shown["rank"],
        "clique": shown["video"].map(clique),
        "views quantile": shown["video"].map(quantile),
    }
    return pd.DataFrame(columns).sort_values(["clicked clique", "rank"], ignore_index=True)


def reach(lists: Run, methods: list[str]) -> dict[tuple[str, str], float]:
    """How widely each method's lists spread over a network, all of whose videos were queries."""
    found, size = {}, len(lists.queries)
    for method in methods:
        rows = lists.table[lists.table["method"] == method]
        listed = np.asarray(pd.factorize(rows["video"])[0])
        found[method, "coverage"] = coverage(listed, size)
        found[method, "Gini index"] = gini(listed, size)
        found[method, "empty lists"] = 1 - rows["query"].nunique() / size
    return found
