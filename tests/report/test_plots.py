import pandas as pd
import pytest
from matplotlib.collections import LineCollection

from vidrec_lab.recommenders.named import METHODS
from vidrec_lab.report import plots, style
from vidrec_lab.support.errors import InputError


def scores(kind, ar=None):
    return pd.DataFrame(
        {"method": name, "k": k, "judgments": kind, "metric": metric, "cutoff": 10, "mean": mean}
        for name, share in {"SR": 0.1, "CSF": 0.3, "mine": 0.6}.items()
        for k in (1, 2)
        for metric, mean in {
            "AR": ar or 1 + 4 * share,
            "AC": share,
            "MAP": share,
            "hit": share,
        }.items()
    )


def test_each_kind_of_judgment_shows_the_metrics_that_tell_something():
    table = pd.concat([scores("ratings", ar=3.1), scores("categories"), scores("held-out")])
    assert [axes.get_title() for axes in plots.curves(table, x="k").axes] == [
        "AR@10, ratings",
        "AC@10, ratings",
        "MAP@10, ratings",
        "hit rate@10, ratings",
        "AC@10, categories",
        "MAP@10, categories",
        "hit rate@10, categories",
        "hit rate@10, held-out",
        "MAP@10, held-out",
    ]


@pytest.mark.parametrize(
    ("table", "titles", "note"),
    [
        (scores("ratings", ar=3.1), ["(a) AR", "(b) AC", "(c) MAP"], ""),
        (scores("categories"), ["(a) hit rate", "(b) AC", "(c) MAP"], "hit rate stands in for AR"),
        (scores("held-out"), ["(a) hit rate", "(c) MAP"], "hit rate stands in for AR"),
    ],
)
def test_a_figure_of_zhou_has_the_papers_panels_or_says_what_stands_in(table, titles, note):
    figure = plots.zhou(table.query("method == 'SR'"), "k", stated=1.5)
    assert [axes.get_title() for axes in figure.axes] == titles
    assert note in figure.get_label() and bool(note) == bool(figure.get_label())
    assert all(list(axes.lines[-1].get_xdata()) == [1.5, 1.5] for axes in figure.axes)
    with pytest.raises(InputError, match="one reading at a time"):
        plots.zhou(table, "k")


def test_a_metric_of_pairs_is_drawn_with_its_intervals():
    pairs = {"method": ["CR", "SR"], "metric": "AUC", "cutoff": 0, "mean": 0.6, "low": 0, "high": 1}
    (axes,) = plots.zhou(pd.DataFrame(pairs)).axes
    bars = [one for one in axes.collections if isinstance(one, LineCollection)]
    assert axes.get_title() == "AUC" and len(bars) == 2


@pytest.mark.parametrize(
    "draw", [plots.dots, lambda table, **more: plots.curves(table, "k", **more)]
)
def test_a_renamed_method_keeps_its_look(draw):
    table = scores("copies").query("metric == 'MAP' and k == 1")

    def drawn(**more):
        return [(line.get_color(), line.get_marker()) for line in draw(table, **more).axes[0].lines]

    social, fused, mine = drawn()
    assert drawn(methods={"mine": "SR", "CSF": "Theirs"}) == [mine, fused] and mine != social
    with pytest.raises(InputError, match="no method is named 'CFS'"):
        drawn(methods=["CFS"])


def test_every_method_has_a_look_of_its_own():
    in_grey = style.looks(
        ["CR", "CR-DTW", "CR-ERP", "SR", "CSF", "CSF-SAR", "AFFRF", "EASE", "mine"]
    )
    assert len({look.marker for look in in_grey.values()}) == len(in_grey)
    mine = [f"mine:{at}" for at in range(12)]
    look = style.looks([*METHODS, *mine])
    assert len({one[:2] for one in look.values()}) == len(look)
    assert len({one.marker for one in style.looks(mine[:8]).values()}) == 8
