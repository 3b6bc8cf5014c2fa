"""Each rule, through its notebook's cells, on a crawl where the claim is true and one where not."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from linked import crawl_with_pictures, linked

import vidrec_lab as vl
from vidrec_lab.evaluation.claims import Tables, Verdict, judge
from vidrec_lab.evaluation.claims.wu import CLAIMS
from vidrec_lab.report import plots

RULES = {claim.id: claim for claim in CLAIMS}
NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def tables_of(claim, videos, **parameters):
    """Run the cells of a claim's notebook, without drawing or saving anything."""
    tables, names = Tables({}), {}

    def keep(name, table, *_, **__):
        tables[name] = table

    lab = SimpleNamespace(videos=videos, table=keep, figure=keep, say=print, absent=print)
    (path,) = NOTEBOOKS.glob(f"*_{RULES[claim].notebook}.ipynb")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vl, "Lab", lambda *_: lab)
        patch.setattr(plots, "curves", lambda table, **_: table)
        patch.setattr(plots.network, "cliques", lambda *_: None)
        try:
            for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]:
                if cell["cell_type"] == "code":
                    exec("".join(cell["source"]), names)
                    names |= {"networks": 3, "cutoffs": [20]} | parameters
        except vl.Unsupported as why:
            tables.skipped = str(why)
    return tables


def verdict(claim, tables):
    return judge(RULES[claim], tables).verdict


def changed(tables, name, **columns):
    return Tables(tables | {name: tables[name].assign(**columns)})


@pytest.mark.parametrize(
    ("cliques", "expected"), [(True, Verdict.SUPPORTED), (False, Verdict.NOT_REPRODUCED)]
)
def test_troughs_mark_cliques_only_where_there_are_some(cliques, expected):
    """Groups of ten, every other one a clique; the remaining pages link anywhere."""
    rng, pages = np.random.default_rng(0), {}
    for video in range(1500):
        group = video // 10
        own = [*range(10 * group, 10 * group + 10), *rng.integers(1500, size=1)]
        targets = own if cliques and group % 2 else rng.integers(1500, size=2 if cliques else 8)
        pages[str(video)] = " ".join(map(str, targets))
    tables = tables_of("P2-3", linked(pages), networks=8)
    assert verdict("P2-3", tables) == expected
    assert verdict("P2-3", changed(tables, "crawl", **{"site links": False})) == Verdict.OBSERVATION
    assert verdict("P2-3", changed(tables, "crawl", size=40)) == Verdict.OBSERVATION
    assert verdict("P2-4", tables) == Verdict.NOT_TESTABLE


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    return crawl_with_pictures(tmp_path_factory.mktemp("crawl"), 3, 50, links=25, strays=0.5)


@pytest.fixture(scope="module")
def ahead(crawl):
    return tables_of("P2-4", crawl)


def test_long_lists_lead_where_pictures_tell_the_topic_and_not_where_titles_do(ahead, tmp_path):
    assert verdict("P2-4", ahead) == Verdict.SUPPORTED
    misled = crawl_with_pictures(tmp_path, 3, 50, links=25, strays=0.7, telling="titles")
    assert verdict("P2-4", tables_of("P2-4", misled)) == Verdict.NOT_REPRODUCED


def test_at_a_ceiling_the_harder_queries_decide_or_nothing_does(ahead):
    lists = ahead["lists"]
    rival = lists["method"] == "text 30-NN"
    on_hubs = changed(
        ahead, "lists", mean=lists["mean"].mask(rival & lists["asked"].eq("hubs"), 0.93)
    )
    finding = judge(RULES["P2-4"], on_hubs)
    assert finding.verdict == Verdict.SUPPORTED
    assert finding.details.startswith("Queries 'outside the largest category'")
    on_all = changed(ahead, "lists", mean=lists["mean"].mask(rival, 0.93))
    assert verdict("P2-4", on_all) == Verdict.OBSERVATION


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("crawl", {"titles": 0.2}),
        ("crawl", {"matching frames": 0.001}),
        ("crawl", {"gamma": 0.9}),
        ("crawl", {"cliques": "auto"}),
        ("queries", {"median neighbours": 9}),
    ],
)
def test_less_than_the_papers_experiment_decides_nothing(ahead, table, columns):
    assert verdict("P2-4", changed(ahead, table, **columns)) == Verdict.OBSERVATION


@pytest.mark.parametrize(
    ("new_are_popular", "expected"), [(True, Verdict.SUPPORTED), (False, Verdict.NOT_REPRODUCED)]
)
def test_the_long_tail_is_reached_if_humble_videos_represent_the_cliques(
    crawl, new_are_popular, expected
):
    """The first sixteen videos have the most views, and comments decide who represents a clique."""
    row = np.arange(len(crawl))
    viewed = row < 16
    new = viewed if new_are_popular else (row >= len(crawl) - 15) | (row == 12)
    ours = ~viewed & (row % 2 == 0) if new_are_popular else viewed
    views = np.where(viewed, 2000.0 - row, 1000.0)
    views[-1], age = 1, pd.to_timedelta(np.where(new, 50, 60), "D")
    age = age.where(row != 20, pd.Timedelta(days=1))
    columns = {
        "views": views,
        "comment_count": ours * 50.0,
        "published": pd.Timestamp("2020-04-01") - age,
    }
    videos = replace(crawl, videos=crawl.videos.assign(**columns))
    tables = tables_of("P2-7", videos)
    assert verdict("P2-7", tables) == expected
    if new_are_popular:
        rows = tables["strength"]
        reversed_elsewhere = rows.assign(mainstream=0.01, difference_low=0.1)
        tables["strength"] = pd.concat([rows, reversed_elsewhere], ignore_index=True)
        assert verdict("P2-7", tables) == Verdict.INCONCLUSIVE
