"""A first look at any notebook's table over a grid of settings."""

from pathlib import Path

import pandas as pd

from vidrec_lab.report import export, plots, scores
from vidrec_lab.report.captions import caption
from vidrec_lab.report.record import in_words, write_csv
from vidrec_lab.report.scores import MEASURED_BY

_MOST_LINES = 12


def save_sweep(joined: pd.DataFrame, grid: list[str], data: str, folder: Path, venue: str) -> None:
    """Write `sweep.csv`, and plot its `mean`, or else its last number, with a panel a metric.

    A sweep over seeds also gets `seeds.csv`, with the `mean` over them, its `sd`, and its range
    from `low` to `high`. The plot then shows those.
    """
    write_csv(joined, folder / "sweep.csv")
    numbers = list(joined.select_dtypes("number").columns.drop(grid, errors="ignore"))
    if joined.empty or not numbers:
        return
    table, y, note = joined, "mean" if "mean" in numbers else numbers[-1], ""
    measured = [name for name in MEASURED_BY if name in table and name != y]
    own = scores.naming_columns(table, [*grid, *measured], y)
    keys = [*(own or table.columns.intersection(["method"])), *grid]
    if seed := next((name for name in ("seed", "set_seed") if name in grid), None):
        keys.remove(seed)
        groups = table.groupby([*keys, *measured] or (lambda _: 0), sort=False, dropna=False)
        table = groups[y].agg(mean="mean", sd="std", low="min", high="max", seeds="count")
        table, y = table.reset_index(drop=not [*keys, *measured]), "mean"
        write_csv(table, folder / "seeds.csv")
        note = f"The mean over {joined[seed].nunique()} seeds, and the range."
    rows = scores.at_usual_cutoff(table if y == "mean" else table[[*keys, *measured, y]])
    keys = [name for name in keys if name != "data" and rows[name].nunique(dropna=False) > 1]
    x = max(rows[keys].select_dtypes("number"), key=lambda c: rows[c].nunique(), default="")
    rest = [name for name in keys if name != x]
    rows = rows.assign(point=[in_words(row, rest) for row in rows.to_dict("records")])
    shown = rows[
        rows["point"].isin(rows["point"].unique()[: _MOST_LINES if x else 3 * _MOST_LINES])
    ]
    figure = (
        plots.curves(shown, x, y, "point" if rest else None, ylabel=y)
        if x
        else plots.dots(shown, "point", y, xlabel=y)
    )
    note += " Some results are only in the CSV." * (len(shown) < len(rows))
    export.save_figure(figure, folder / "sweep", joined, caption(data, joined, note.strip()), venue)
