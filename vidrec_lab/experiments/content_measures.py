"""kJ against DTW and ERP (Zhou et al., Fig. 7), and which edits each method sees through."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.compare import Comparison, compare, summarise
from vidrec_lab.evaluation.metrics import PAPER_METRICS, evaluate
from vidrec_lab.evaluation.statistics import wilson
from vidrec_lab.experiments.common import labelled_view, score
from vidrec_lab.judgments import Judgments
from vidrec_lab.recommenders.base import Recommender, run
from vidrec_lab.recommenders.content import Content
from vidrec_lab.recommenders.named import method

MEASURES = ("CR", "CR-DTW", "CR-ERP")
DEEPEST = 1000  # ranks that mAP looks at


def measures(videos: Collection, kind: str = "", queries: int = 0, seed: int = 0) -> Comparison:
    """Fig. 7: the three measures over the same signatures, each against kJ."""
    methods = {name: method(name, content="cuboid") for name in MEASURES}
    scores = score(methods, videos, labelled_view(videos, kind, queries, seed))
    return compare(scores.assign(content="cuboid"), "CR", seed)


def readings(
    videos: Collection, thresholds: Sequence[float], kind: str = "", queries: int = 0, seed: int = 0
) -> pd.DataFrame:
    """The default reading of Eq. 4 beside the others that the paper's text allows."""
    methods = {
        "one-to-one (default)": Content("cuboid"),
        "every pair summed": Content("cuboid", "all_pairs"),
        **{f"pairs within EMD {t:g}": Content("cuboid", threshold=t) for t in thresholds},
        "no still signatures": Content("cuboid", still=0.25),
    }
    judged = labelled_view(videos, kind, queries, seed)
    scores = score(methods, videos, judged, [10], PAPER_METRICS)
    return summarise(scores.assign(content="cuboid"), seed)


def copies(
    videos: Collection, methods: Mapping[str, Recommender], queries: int = 0, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each method's mAP on the known copies; and by edit, how often a copy beats every non-copy."""
    judged = Judgments.stored(videos, "copies").sample(queries, seed)
    depth = min(len(videos), DEEPEST)
    lists = run(methods, videos, judged.queries, depth)
    known = judged.table.loc[judged.table["query"].isin(judged.queries), ["query", "video", "edit"]]
    listed = lists.table.merge(known, how="left")
    first_other = listed["rank"].where(listed["edit"].isna(), np.inf)
    first_other = first_other.groupby([listed["method"], listed["query"]]).transform("min")
    wins = listed[listed["rank"] < first_other].groupby(["method", "edit"]).size()
    tried = known.groupby("edit").size()
    cells = pd.MultiIndex.from_product([methods, tried.index], names=["method", "edit"])
    edits = wins.reindex(cells, fill_value=0).reset_index(name="found")
    edits["queries"] = edits["edit"].map(tried)
    edits["mean"] = edits["found"] / edits["queries"]
    edits["low"], edits["high"] = wilson(edits["found"].to_numpy(), edits["queries"].to_numpy())
    overall = summarise(evaluate(lists, judged, sorted({min(20, depth), depth}), ["MAP"]), seed)
    about = {"judgments": judged.kind, "content": "cuboid"}
    return overall.assign(**about), edits.assign(**about)
