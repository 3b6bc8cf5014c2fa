"""The figures of Zhou et al., with the panels that the paper describes."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from vidrec_lab.report import scores
from vidrec_lab.report.plots.panels import repeatable
from vidrec_lab.report.plots.shapes import curves
from vidrec_lab.report.scores import metric_label
from vidrec_lab.support.errors import InputError

# Each panel shows the first of its metrics that tells something under the judgments.
_METRICS = {"a": ("AR", "hit", "nDCG"), "b": ("AC", "recall", "nDCG", "P"), "c": ("MAP", "AUC")}
_TIMES = {"a": "(a) SAR and hashing", "b": "(b) against content alone", "c": "(c) updates"}


def _lettered(rows: pd.DataFrame) -> dict[str, str]:
    """The metrics to draw for one data set, each with its panel's letter."""
    telling, found = list(scores.telling(rows)["metric"].unique()), dict[str, str]()
    for letter, offered in _METRICS.items():
        if metric := next((one for one in offered if one in telling and one not in found), None):
            found[metric] = letter
    return found if len(found) > 1 else dict.fromkeys(telling, "")


@repeatable
def zhou(table: pd.DataFrame, x: str = "cutoff", **options: Any) -> Figure:
    """One of Figures 7 to 11: (a) AR, (b) AC and (c) MAP, at each length of list.

    AR needs ratings, and AC needs judgments of what is not relevant. Where the judgments make
    one of them meaningless, another metric of the table takes its panel, and the caption says so.

    Args:
        table: The table of `compare` or `summarise`, with one row for each point.
        x: The setting on the horizontal axis, such as "omega", with a curve for each cut-off. By
            default the cut-off is on that axis, with a curve for each method.
        options: As in `curves`, such as `stated=0.7` to mark the paper's value of `x`.

    >>> rows = pd.DataFrame({"method": "SR", "metric": ["AR", "AC", "MAP"], "mean": [3, 0.3, 0.2]})
    >>> [axes.get_title() for axes in zhou(rows.assign(cutoff=10)).axes]
    ['(a) AR', '(b) AC', '(c) MAP']
    """
    options.setdefault("line", "method" if x == "cutoff" else "cutoff")
    parts, stand_ins = [], dict[str, None]()
    by = list(table.columns.intersection(["data", "judgments"]))
    for _, rows in table.groupby(by or (lambda _: 0), sort=False):
        for metric, letter in _lettered(rows).items():
            title = f"({letter}) " * bool(letter) + metric_label(metric)
            parts.append(rows[rows["metric"] == metric].assign(panel=title))
            if letter and metric != (usual := _METRICS[letter][0]):
                stand_ins[f"{metric_label(metric)} stands in for {usual}"] = None
    points = pd.concat(parts or [table.assign(panel="")], ignore_index=True).drop(columns="metric")
    if "data" in points and points.groupby("data")[by[-1]].nunique().max() == 1:
        points = points.drop(columns="judgments", errors="ignore")  # the caption names them
    keys = points.columns.intersection(["data", "judgments", "panel", x, options["line"], "cutoff"])
    if points.duplicated(list(keys)).any():
        raise InputError(f"several rows have the same {x} and metric; draw one reading at a time")
    if x == "cutoff":  # A metric of pairs has no lists to cut off, so the methods stand there.
        points[x] = points[x].astype(object).mask(points[x] == 0, points[options["line"]])
    figure = curves(points, x, panel="panel", **options)
    if stand_ins:
        figure.set_label(f"Where the judgments are not ratings, {', and '.join(stand_ins)}.")
    return figure


@repeatable
def zhou_times(table: pd.DataFrame, **options: Any) -> Figure:
    """Figure 12, or some of its panels: the seconds that a query or an update takes.

    Args:
        table: Its columns are `panel` ("a", "b" or "c"), `method` and `seconds`, with `hours` for
            the first two panels and `months` for the third.
        options: As in `curves`.
    """
    sizes = table.reindex(columns=["hours", "months"])
    points = table.assign(size=sizes.bfill(axis=1)["hours"], panel=table["panel"].map(_TIMES))
    options = {"ylabel": "seconds", "log": "y"} | options
    figure = curves(points, "size", "seconds", panel="panel", **options)
    for axes in figure.axes if "xlabel" not in options else ():
        axes.set_xlabel("months of updates" if "(c)" in axes.get_title() else "hours of video")
    return figure
