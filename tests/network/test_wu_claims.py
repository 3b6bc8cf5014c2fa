"""Each claim of Wu et al., from notebooks 09 and 10 to its verdict."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from linked import chain_of_cliques, crawl_with_pictures

import vidrec_lab as vl
from vidrec_lab.collection.schema import conform
from vidrec_lab.evaluation.claims import wu
from vidrec_lab.evaluation.claims.rules import Tables, Verdict
from vidrec_lab.evaluation.claims.verdicts import Evidence, judge
from vidrec_lab.experiments.network_shape import view_normality
from vidrec_lab.experiments.networks import sample_networks
from vidrec_lab.report.record import evidence

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
CLAIMS = {claim.id: claim for claim in wu.CLAIMS}
YES, NO, OPEN = Verdict.SUPPORTED, Verdict.NOT_REPRODUCED, Verdict.INCONCLUSIVE
SEEN, UNTESTED = Verdict.OBSERVATION, Verdict.NOT_TESTABLE
NEVER_DECIDED = ["P2-6", "P2-7", "P2-8", "P2-9a"]
OF_THE_METHOD = ["P2-2", "P2-3c", "P2-4a", "P2-4b", "P2-5a", "P2-5b"]
DECIDED = [claim for claim in CLAIMS if claim not in NEVER_DECIDED]


def run_notebooks(videos, out, **settings):
    """Run both notebooks' cells in this process, and save the tables of their figures alone."""
    settings = {"collection": str(videos.folder), "out": str(out), "networks": 2} | settings
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            vl.Lab, "figure", lambda lab, name, _, table, **k: lab.table(name, table, **k)
        )
        for path in (*NOTEBOOKS.glob("09_*.ipynb"), *NOTEBOOKS.glob("10_*.ipynb")):
            names = {"display": repr}
            for cell in json.loads(path.read_text("utf-8"))["cells"]:
                if cell["cell_type"] == "code":
                    exec("".join(cell["source"]), names)
                    names |= settings if "parameters" in cell["metadata"].get("tags", ()) else {}
    return evidence(out, videos.fingerprint)


def ruling(claim, found, origin="real"):
    return judge(CLAIMS[claim], found[CLAIMS[claim].notebook], origin, videos=300)


def with_tables(found, change):
    """The evidence, with `change(name, table)` in place of each table."""
    return {
        notebook: Evidence(
            Tables({n: change(n, t) for n, t in one.tables.items()}, one.tables.absent)
        )
        for notebook, one in found.items()
    }


def with_crawl(found, **facts):
    facts = {name.replace("_", " "): value for name, value in facts.items()}
    return with_tables(found, lambda name, t: t.assign(**facts) if name == "crawl" else t)


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    return crawl_with_pictures(tmp_path_factory.mktemp("crawl"))


@pytest.fixture(scope="module")
def pictured(crawl, tmp_path_factory):
    """The evidence from a crawl with titles, pictures, categories, views and unranked links."""
    return run_notebooks(crawl, tmp_path_factory.mktemp("run"), cutoffs=[5, 20])


@pytest.fixture(scope="module")
def ideal(crawl, tmp_path_factory):
    """The same with ranked links, and declared to be in every way like the paper's data."""
    folder = tmp_path_factory.mktemp("ranked")
    ranked = replace(crawl, links_ranked=True).save(folder / "crawl")
    found = run_notebooks(ranked, folder / "run", cutoffs=[20], networks=1)
    return with_crawl(found, size=300, pictures=0, **{"stand-in hubs": 0})


def test_a_crawl_with_pictures_and_unranked_links(pictured):
    rulings = {claim: ruling(claim, pictured) for claim in CLAIMS}
    # Its titles are noise, its pictures tell the topic, and its views are log-normal.
    for claim in "P2-1", "P2-4a", "P2-9b":
        assert (rulings[claim].verdict, rulings[claim].grade) == (YES, "B")
    assert "A picture stood in" in rulings["P2-4a"].measured
    for claim in *NEVER_DECIDED, "P2-5a", "P2-9c":
        assert (rulings[claim].verdict, rulings[claim].grade) == (SEEN, "C")
    assert rulings["P2-4b"].verdict == UNTESTED and "order" in rulings["P2-4b"].measured
    assert "no rank" in rulings["P2-3a"].measured
    assert not any(one.can_contradict for one in rulings.values())
    assert {ruling(claim, pictured, "synthetic").verdict for claim in CLAIMS} == {UNTESTED}


def test_the_papers_point_of_a_sweep_is_the_method_as_run(pictured):
    sweeps = pictured["contextual_network"].tables["sweeps"]
    own = np.isclose(
        sweeps["setting"], sweeps["parameter"].map(vars(vl.Relevant())).astype(float), atol=1e-3
    )
    assert sweeps["parameter"][own].nunique() == 6
    assert (sweeps["difference"][own] == 0).all() and sweeps["difference"][~own].any()


@pytest.mark.slow
def test_links_and_views_alone_decide_nothing_of_the_method(tmp_path):
    videos = chain_of_cliques(6, 10, views=np.arange(60.0) + 1)
    # No link leaves a clique of the second, so all of its exploratory lists are empty.
    apart = chain_of_cliques(6, 10, bridges=False, views=np.arange(60.0) + 1)
    unlabelled = replace(apart, videos=conform("videos", apart.videos.assign(category="")))
    for name, one in {"labelled": videos, "unlabelled": unlabelled}.items():
        found = run_notebooks(one.save(tmp_path / name), tmp_path / f"{name}-run", cutoffs=[20])
        verdicts = {claim: ruling(claim, found).verdict for claim in CLAIMS}
        assert {verdicts[claim] for claim in OF_THE_METHOD} == {SEEN, UNTESTED}
        assert verdicts["P2-4b"] == (SEEN if name == "labelled" else UNTESTED)
    assert "20 of these 20 are only the best linked" in ruling("P2-7", found).measured


def bent(found, claim, outcome):
    """The evidence with every interval moved for a claim, against it, or wide open."""
    way = {YES: 1, NO: -1, OPEN: 0}[outcome]
    bound = {"P2-1": 0.1, "P2-3c": 0.3, "P2-9b": 0.25, "P2-9c": 0.1}.get(claim, 0.5)
    mean, gap = bound + way * (-0.09 if claim == "P2-1" else 0.09), -0.09 * way
    columns = {"mean": mean, "low": mean - 0.06, "high": mean + 0.06, "difference": gap}
    columns |= {"difference_low": gap - 0.06, "difference_high": gap + 0.06}
    return with_tables(found, lambda _, table: table.assign(**columns))


@pytest.mark.parametrize("outcome", [YES, NO, OPEN])
@pytest.mark.parametrize("claim", CLAIMS)
def test_each_rule_gives_each_outcome_or_always_an_observation(ideal, claim, outcome):
    found = ruling(claim, bent(ideal, claim, outcome))
    assert (found.verdict, found.grade) == (
        (SEEN, "C") if claim in NEVER_DECIDED else (outcome, "B")
    )


@pytest.mark.parametrize("outcome", [YES, NO])
@pytest.mark.parametrize(
    ("facts", "claims"),
    [
        ({"site_links": False}, DECIDED),
        ({"titles": 0.4}, [*OF_THE_METHOD, "P2-9b"]),
        ({"frames": 0}, [*OF_THE_METHOD, "P2-9c"]),
        ({"dates": 0}, OF_THE_METHOD),
        ({"matching_frames": 0.005}, OF_THE_METHOD),
        ({"prune": 0}, OF_THE_METHOD),
        ({"pictures": 0.9}, ["P2-5a", "P2-9c"]),
        ({"median_hub_degree": 12}, ["P2-4a", "P2-4b"]),
    ],
)
def test_what_is_replaced_or_absent_gives_an_observation(ideal, facts, claims, outcome):
    rulings = {c: ruling(c, with_crawl(bent(ideal, c, outcome), **facts)) for c in DECIDED}
    assert {claim for claim, one in rulings.items() if one.verdict == SEEN} == set(claims)


def test_other_settings_give_an_observation_and_too_little_data_nothing(ideal):
    for claim in OF_THE_METHOD:
        good = bent(ideal, claim, YES)
        assert ruling(claim, with_tables(good, lambda _, t: t.assign(gamma=0.9))).verdict == SEEN
        assert ruling(claim, with_crawl(good, size=30)).verdict == UNTESTED
    for claim in "P2-2", "P2-3b", "P2-4a", "P2-5a", "P2-9b":
        copies = with_tables(ideal, lambda _, table: table.assign(judgments="copies"))
        assert ruling(claim, copies).verdict == UNTESTED
    few = with_tables(ideal, lambda _, table: table.assign(queries=3))
    assert {ruling(claim, few).verdict for claim in ("P2-4a", "P2-5b", "P2-9c")} == {UNTESTED}


def test_only_a_clear_reversal_on_data_like_the_papers_can_contradict(ideal):
    bad = bent(ideal, "P2-4b", NO)
    assert ruling("P2-4b", bad).can_contradict
    for facts in {"stand-in hubs": 3}, {"pictures": 1}, {"seeds_per_network": 5}, {"size": 100}:
        assert not ruling("P2-4b", with_crawl(bad, **facts)).can_contradict

    def precision_disagrees(name, table):
        turn = np.where(table["metric"] == "precision", -1, 1) if name == "length" else 1
        return table.assign(difference=table["difference"] * turn)

    assert not ruling("P2-4b", with_tables(bad, precision_disagrees)).can_contradict


def test_ratings_of_networks_as_large_as_the_papers_give_grade_a(ideal):
    rated = with_tables(bent(ideal, "P2-4a", YES), lambda _, t: t.assign(judgments="ratings"))
    for claim in "P2-3b", "P2-4a":
        assert ruling(claim, rated).grade == "A"
        assert ruling(claim, with_crawl(rated, size=100)).grade == "B"


def test_the_bound_on_normality_passes_a_rough_bell_and_no_other_shape():
    rng = np.random.default_rng(0)
    shapes = {
        "rough bell": rng.gamma(16, size=300) / 2,
        "skewed": 3 * rng.exponential(size=300) + 3,
        "two humps": rng.normal(size=300) + rng.choice([5, 11], 300),
    }
    for shape, logs in shapes.items():
        videos = chain_of_cliques(30, 10, views=np.exp(logs).round())
        distance = view_normality(sample_networks(videos, 1).each[0])["distance from normal"]
        assert (distance < wu.NEAR_NORMAL) == (shape == "rough bell")
