"""The weight of the social signal (Zhou et al., Fig. 8), and other ways to fuse (4.3)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.compare import compare
from vidrec_lab.evaluation.metrics import CUTOFFS, evaluate
from vidrec_lab.experiments.common import judged_views
from vidrec_lab.judgments import Judgments
from vidrec_lab.recommenders.base import Recommender, as_table, batches
from vidrec_lab.recommenders.content import Content, resolve_signal
from vidrec_lab.recommenders.fusion import Fusion, fuse
from vidrec_lab.recommenders.social import Social
from vidrec_lab.runs import Run
from vidrec_lab.search.topk import best_rows

PAPER_OMEGA = 0.7
METRICS = ("AR", "AC", "MAP", "hit")


def fusion_scores(
    visible: Collection,
    judged: Judgments,
    content: Recommender,
    social: Recommender,
    omegas: Sequence[float],
) -> pd.DataFrame:
    """Per-query scores at each omega, and for mean and max fusion. Each signal is scored once."""
    fusions = {f"{omega:g}": Fusion(content, social, omega) for omega in omegas}
    fusions |= {rule: Fusion(content, social, rule=rule) for rule in ("mean", "max")}
    rankers = content.fit(visible.blind), social.fit(visible.blind)
    top, tables = max(CUTOFFS), []
    for batch in batches(visible.rows(judged.queries), len(visible)):
        ours, theirs = (np.asarray(ranker.scores(batch), dtype=float) for ranker in rankers)
        for name, how in fusions.items():
            lists = best_rows(fuse(ours, theirs, how.omega, how.rule), batch, top)
            tables.append(as_table(name, visible, batch, lists))
    settings = {name: repr(how) for name, how in fusions.items()}
    seen = visible.blind.fingerprint
    run = Run(pd.concat(tables), settings, judged.queries, top, visible.label, seen)
    return evaluate(run, judged, metrics=METRICS)


def omega_sweep(
    videos: Collection,
    omegas: Sequence[float],
    content: str = "auto",
    judgments: Sequence[str] = (),
    queries: int = 0,
    seed: int = 0,
    social: Recommender | None = None,
) -> pd.DataFrame:
    """Means with intervals at each `omega`, and each one's paired difference from omega 0.7.

    Mean and max fusion are the rows whose `fusion` is not "weighted".
    """
    signal = resolve_signal(videos, content)
    omegas = sorted({*np.atleast_1d(omegas).astype(float).tolist(), PAPER_OMEGA})
    tables = []
    for visible, judged in judged_views(videos, judgments, queries, seed):
        scores = fusion_scores(visible, judged, Content(signal), social or Social(), omegas)
        table = compare(scores, f"{PAPER_OMEGA:g}", seed).table
        tables.append(table.assign(judgments=judged.kind, content=signal))
    table = pd.concat(tables, ignore_index=True)
    omega = pd.to_numeric(table["method"], errors="coerce")
    table.insert(0, "omega", omega)
    table.insert(0, "fusion", table.pop("method").where(omega.isna(), "weighted"))
    return table.assign(baseline=f"omega {PAPER_OMEGA:g}")


def score_spreads(
    videos: Collection, signals: dict[str, Recommender], queries: int = 50, seed: int = 0
) -> pd.DataFrame:
    """How large each signal's scores are: the median over queries of the 1st and 20th best."""
    rows = np.random.default_rng(seed).permutation(len(videos))[:queries]
    spreads = []
    for name, method in signals.items():
        scores = np.asarray(method.fit(videos.blind).scores(rows), dtype=float)
        best = np.median(best_rows(scores, rows, 20)[1], axis=0)
        spreads.append({"signal": name, "first": best[0], "twentieth": best[-1]})
    return pd.DataFrame(spreads)
