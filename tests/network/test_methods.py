import subprocess
import sys
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of, vidrec_lab
from hypothesis import given
from hypothesis import strategies as st
from linked import chain_of_cliques, crawl_with_pictures, linked, listed

import vidrec_lab as vl
from vidrec_lab.algorithms.wu import weights
from vidrec_lab.collection.schema import conform
from vidrec_lab.experiments.networks import grow
from vidrec_lab.recommenders.network.contextual import Contextual
from vidrec_lab.recommenders.network.links import pages_of
from vidrec_lab.recommenders.network.signals import signals_of
from vidrec_lab.recommenders.network.site import LinkOrder, NewAndPopular, TextGraph

NAMES = "abcdefgh"
TODAY = pd.Timestamp("2020-01-01 15:00")


def column(*values):
    return st.lists(st.sampled_from(values), min_size=len(NAMES), max_size=len(NAMES))


@given(
    st.lists(st.text(NAMES + "xy", max_size=3), min_size=8, max_size=8).filter(any),
    column(0, 0, 50, np.nan),
    column("", "red fox", "red hen"),
    column(TODAY, TODAY - pd.Timedelta(days=9), pd.NaT),
    st.sampled_from(["auto", "dex", 1, 3, 99]),
)
def test_any_network_serves_every_linked_video(pages, views, titles, dates, cliques):
    """Isolated videos, separate parts, links that leave, releases on the crawl date, no views."""
    pages = dict(zip(NAMES, map(" ".join, pages), strict=True))
    videos = linked(pages, views=views, title=titles, published=dates)
    pairs = {(a, b) for a in NAMES for b in pages[a].split() if b in NAMES and a != b}
    pairs |= {(b, a) for a, b in pairs}
    with warnings.catch_warnings(action="error"):
        network, _ = Contextual(cliques=cliques).network(videos)
    assert np.isfinite(network.weights.data).all() and np.isfinite(network.nodes).all()
    clique = dict(zip(NAMES, network.cliques, strict=True))
    relevant = listed(vl.Relevant(cliques=cliques), videos)
    assert set(relevant) == {a for a, _ in pairs}
    assert all((q, v) in pairs and clique[q] == clique[v] for q in relevant for v in relevant[q])
    for query, found in listed(vl.Exploratory(cliques=cliques), videos).items():
        assert len({clique[video] for video in [query, *found]}) == len(found) + 1


def test_without_any_signal_the_page_order_decides():
    videos = linked({"a": "d b c", "b": "", "c": "", "d": ""})
    assert listed(vl.Relevant(within_clique=False), videos)["a"] == ["d", "b", "c"]


def test_what_drops_out_is_named():
    videos = linked({"a": "b", "b": "c", "c": ""}, views=[1, np.nan, 3])
    assert vl.Relevant().fit(videos).notes[2:] == (
        "missing, so left out: titles, frames, comment counts, dates",
        "left out where missing: views",
    )


def test_a_release_after_the_crawl_is_refused():
    videos = replace(linked({"a": "b", "b": ""}, published=TODAY), crawled="2019-12-31")
    with pytest.raises(vl.InputError, match="a was published on 2020-01-01, after the crawl"):
        vl.Relevant().fit(videos)


@pytest.mark.parametrize("signal", ["text", "users"])
def test_neighbours_stand_in_for_links_and_say_so(signal):
    users = {"a": [1], "b": [1, 2], "c": [3], "d": [3]}
    titles = ["red fox", "red hen", "blue sky", "blue sea"] if signal == "text" else ""
    videos = collection_of(users, title=titles)
    assert listed(vl.Relevant(), videos) == {"a": ["b"], "b": ["a"], "c": ["d"], "d": ["c"]}
    assert f"nearest neighbours by {signal}" in vl.Relevant().fit(videos).notes[0]


def test_nothing_to_link_by_is_unsupported():
    with pytest.raises(vl.Unsupported, match="no signal"):
        vl.Relevant().fit(collection_of({"a": [1], "b": [2]}))


def test_a_second_fit_reads_the_cache_and_a_changed_collection_does_not(monkeypatch):
    first = listed(vl.Relevant(), chain_of_cliques(3, 5))
    monkeypatch.setattr("scipy.linalg.eigh", lambda *_, **__: 1 / 0)
    assert listed(vl.Relevant(), chain_of_cliques(3, 5)) == first
    videos = chain_of_cliques(3, 5)
    with pytest.raises(ZeroDivisionError):
        listed(vl.Relevant(), replace(videos, links=conform("links", videos.links[:-1])))


@pytest.fixture(scope="module")
def unranked(tmp_path_factory):
    """One crawl twice, with the rows of its links in different orders."""
    folders = (tmp_path_factory.mktemp("crawl") for _ in range(2))
    return [crawl_with_pictures(to, 3, 8, 4, shuffle=at) for at, to in enumerate(folders)]


def test_the_row_order_of_unranked_links_changes_nothing(unranked):
    one, other = unranked
    assert list(one.links["target"]) != list(other.links["target"])
    for method in vl.Relevant(cliques="dex"), vl.Exploratory(cliques="dex"), TextGraph():
        assert listed(method, one) == listed(method, other)
    ours, theirs = (grow(videos, 3, size=12) for videos in unranked)
    for a, b in zip(ours, theirs, strict=True):
        pd.testing.assert_series_equal(a.dex, b.dex)
        assert (pages_of(a.videos).edges()[1] == 1).all()


def test_what_needs_a_rank_says_so(unranked):
    with pytest.raises(vl.Unsupported, match="have no rank"):
        LinkOrder().fit(unranked[0])
    assert "without their order" in vl.Relevant().fit(unranked[0]).notes[0]


def test_a_picture_is_matched_as_one_keyframe(unranked):
    videos = unranked[0]
    signals = signals_of(videos, pages_of(videos))
    one, other = signals.edges.T
    same_picture = (other < len(videos) / 2) & (one % 3 == other % 3)
    assert same_picture.any() and (signals.visual == same_picture).all()
    assert "a picture stands in for the keyframes of 24 videos" in vl.Relevant().fit(videos).notes


def test_a_moved_picture_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDREC_LAB_CACHE", str(tmp_path / "cache"))
    videos = crawl_with_pictures(tmp_path, 2, 3, 2)
    (tmp_path / "raw" / "thumbnails" / "v0001.jpg").unlink()
    with pytest.raises(vl.Unsupported, match=r"v0001\.jpg was moved or changed"):
        vl.Relevant().fit(videos)


def test_baselines():
    videos = linked(
        {"a": "x d b", "b": "", "c": "a", "d": ""},
        title=["red fox den", "red hen", "red fox", "sky"],
        views=[5, 900, 7, 80],
        published=pd.to_datetime(["2020-01-01", "2019-01-01", "2020-01-01", "2019-06-01"]),
    )
    assert listed(LinkOrder(), videos) == {"a": ["d", "b"], "c": ["a"]}
    assert listed(TextGraph(), videos)["a"] == ["c", "b", "d"]
    assert listed(TextGraph(neighbours=1), videos)["a"] == ["c"]
    assert listed(NewAndPopular(), videos)["d"] == ["c", "a", "b"]
    assert listed(NewAndPopular(newest=1), videos)["a"] == ["b", "d", "c"]


def test_the_command_line(tmp_path):
    chain_of_cliques(3, 6, views=np.arange(18.0) + 1).save(tmp_path / "c")
    ask = ("recommend", tmp_path / "c", "--video", "01-02", "--csv", "--method")
    result = vidrec_lab(*ask, "exploratory", "--set", "cliques=3")
    assert [line.split(",")[2] for line in result.stdout.split()[1:]] == ["02-05", "00-05"]
    refused = vidrec_lab(*ask, "relevant", *(f"--set=beta{n}=0" for n in (1, 2, 3)))
    assert refused.exit_code and "cannot all be 0" in refused.stderr


def test_a_changed_equation_changes_the_lists_without_clearing_the_cache(monkeypatch):
    videos = linked({"a": "b c", "b": "", "c": ""}, title=["red fox den", "red fox", "blue sky"])
    method = vl.Relevant(prune=0, within_clique=False)
    assert listed(method, videos)["a"] == ["b", "c"]
    monkeypatch.setattr(weights, "edge_weights", lambda edges, nodes, links, sim, gamma: 2 - sim)
    assert listed(method, videos)["a"] == ["c", "b"]


@pytest.mark.parametrize("method", [vl.Relevant(within_clique=False), vl.Exploratory(cliques=8)])
def test_a_cutoff_scores_the_list_of_that_length_whatever_top_is(unranked, method):
    videos, judged = vl.Judgments.of(unranked[0], "categories")
    short, long = (vl.run({"m": method}, videos, judged.queries, top) for top in (2, 20))
    assert list(short.table["video"]) != list(long.table.query("rank <= 2")["video"])
    pd.testing.assert_frame_equal(vl.evaluate(short, judged, [2]), vl.evaluate(long, judged, [2]))


def test_a_cached_network_needs_no_heavy_library(unranked):
    vl.Relevant().fit(unranked[0].blind)
    script = (
        "import sys, vidrec_lab as vl; vl.Relevant().fit(vl.Collection.open(sys.argv[1]).blind);"
        "print(*{'sklearn', 'numba', 'cv2', 'av'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script, unranked[0].folder]).strip()
