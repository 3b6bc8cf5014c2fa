from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from linked import chain_of_cliques, linked
from scipy import stats

import vidrec_lab as vl
from vidrec_lab.claims import wu
from vidrec_lab.claims.rules import NotTestable, Tables, Verdict
from vidrec_lab.evaluation.crossed import crossed_interval
from vidrec_lab.experiments import exploratory_lists as explore
from vidrec_lab.experiments import network_shape as shape
from vidrec_lab.experiments import relevant_lists as lists
from vidrec_lab.experiments.networks import independent_judgments, sample_networks
from vidrec_lab.report import network as draw

YES, NO, OPEN, UNTESTED = Verdict


def mean(table, **wanted):
    (value,) = table.loc[(table[list(wanted)] == pd.Series(wanted)).all(axis=1), "mean"]
    return value


@pytest.fixture(scope="module")
def planted():
    return sample_networks(chain_of_cliques(4, 10, views=np.arange(40.0) + 1), 3, cliques=4)


def test_values_on_planted_cliques(planted):
    table = lists.by_length(planted, [5, 20]).query("method == 'relevant' and asked != 'hubs'")
    assert mean(table, length=20, metric=lists.MAP) == 1
    assert mean(table, length=5, metric=lists.PRECISION) == 1
    assert mean(table, length=20, metric=lists.PRECISION) == pytest.approx(9 / 20)
    assert mean(lists.work_saved(planted), measure="share of neighbours kept") == pytest.approx(
        360 / 366
    )
    # The mainstream is the last four videos; of the cliques, only the third lists one, among two.
    found = explore.short_lists(planted)
    strength = explore.strength(found, [0.1])
    assert mean(strength, method="exploratory", asked="all videos") == 3.5 / 4
    assert mean(explore.reach(found), method="exploratory", metric="coverage") == pytest.approx(0.1)
    both = explore.strength_and_relevance(found)
    assert [mean(both, method=m, metric="relevance") for m in ("exploratory", "relevant")] == [0, 1]


def test_a_sample_of_everything_lists_what_recommend_does(planted):
    sample = planted.each[0]
    whole = vl.Relevant(cliques=4, seed=sample.settings.seed).fit(planted.videos)
    ours = sample.network().relevant().top(sample.everyone, 5)[0]
    assert (ours == whole.top(sample.everyone, 5)[0]).all()


def test_samples_are_seeded_and_blind():
    videos = chain_of_cliques(6, 10)
    one, again, other = (sample_networks(videos, 4, 25, seed=seed) for seed in (0, 0, 1))
    rows = [[sample.rows.tolist() for sample in samples.each] for samples in (one, again, other)]
    assert rows[0] == rows[1] != rows[2]
    assert {len(sample) for sample in rows[0]} == {25}
    assert (one.videos.videos["category"] == "").all()
    with pytest.raises(vl.InputError, match="held-out"):
        sample_networks(videos, judgments="held-out")


def test_repeating_the_same_videos_does_not_shrink_an_interval():
    values = np.random.default_rng(0).normal(size=(100, 1))
    samples, videos = np.indices((20, 100)).reshape(2, -1)
    low, high = crossed_interval(values[videos], samples, videos)
    assert high - low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)


def test_statistics_agree_with_scipy():
    values = np.random.default_rng(0).gamma(2, size=90).round(1)
    expected = stats.kstest(stats.zscore(values), "norm").statistic
    assert shape.distance_from_normal(values) == pytest.approx(expected)
    ranks = stats.mannwhitneyu(values[:40], values[40:]).statistic
    assert shape.chance_above(values[:40], values[40:]) == pytest.approx(ranks / (40 * 50))


def all_tables(videos):
    samples = sample_networks(videos, 2)
    found = explore.short_lists(samples)
    return samples, Tables(
        crawl=shape.crawl_facts(samples),
        construction=shape.construction(samples),
        cliques=shape.clique_counts(samples),
        dex_meaning=shape.dex_meaning(samples),
        normality=shape.view_normality(samples),
        length=lists.by_length(samples, [5, 20]),
        ablation=lists.ablation(samples),
        work=lists.work_saved(samples),
        sweeps=lists.sweeps(samples),
        premises=lists.premises(samples),
        strength=explore.strength(found, [0.1]),
        relevance=explore.strength_and_relevance(found),
        reach=explore.reach(found),
    )


def verdict(claim, tables):
    try:
        finding = claim.decide(tables)
    except NotTestable:
        return UNTESTED
    assert finding.measured
    return finding.verdict


@pytest.mark.filterwarnings("error")
def test_a_bare_network_gives_no_nan_and_supports_nothing():
    videos = linked({"a": "b x", "b": "", "c": "d", "d": "c", "e": "y", "f": ""}, views=0.0)
    samples, tables = all_tables(videos)
    assert all(table["mean"].notna().all() for table in tables.values() if "mean" in table)
    tables["crawl"]["size"] = 300
    assert YES not in {verdict(claim, tables) for claim in wu.CLAIMS}
    title = draw.cliques(samples.each[0].network()).axes[0].get_title()
    assert title == "4 videos in 2 cliques; 2 isolated videos are not drawn"


@pytest.fixture(scope="module")
def demo_tables(small_demo):
    tables = all_tables(small_demo)[1]
    assert {verdict(claim, tables) for claim in wu.CLAIMS} == {UNTESTED}, "too small to decide"
    return Tables(tables | {"crawl": tables["crawl"].assign(size=300)})


def at_the_papers_point(sweeps):
    return sweeps["value"] == sweeps["parameter"].map(vars(vl.Relevant()))


def bent(tables, claim, outcome):
    """The demo's tables, with every interval moved for a claim, against it, or wide open."""
    # Whether the claim wants its means, and its differences, high (1) or low (-1).
    wants = {"P2-1": -1, "P2-6": -1}.get(claim, 1), {"P2-3": 1}.get(claim, -1)
    changed = Tables(crawl=tables["crawl"].assign(**{"with hundreds": 0.01}))
    for name, table in tables.items():
        centre, gap = (9 * way * {YES: 1, NO: -1, OPEN: 0}[outcome] for way in wants)
        columns = {"mean": centre, "low": centre - 1, "high": centre + 1, "difference": gap}
        columns |= {"difference_low": gap - 1, "difference_high": gap + 1}
        changed.setdefault(name, table.assign(**columns))
    changed["sweeps"] = changed["sweeps"][~at_the_papers_point(tables["sweeps"])]
    return changed


@pytest.mark.parametrize("claim", wu.CLAIMS, ids=lambda claim: claim.id)
def test_each_rule_can_give_each_outcome(claim, demo_tables):
    assert verdict(claim, demo_tables) != UNTESTED
    for outcome in (YES, NO, OPEN):
        assert verdict(claim, bent(demo_tables, claim.id, outcome)) == outcome
    assert verdict(claim, Tables()) == UNTESTED


def test_a_claim_is_not_settled_by_a_part_of_it(demo_tables):
    claims = {claim.id: claim for claim in wu.CLAIMS}
    good = bent(demo_tables, "", YES)
    for claim, name, rows in [
        ("P2-4", "length", "method != 'text 30-NN'"),
        ("P2-5", "ablation", "variant != 'no visual term'"),
        ("P2-8", "sweeps", "parameter != 'alpha'"),
    ]:
        assert verdict(claims[claim], Tables(good | {name: good[name].query(rows)})) == OPEN
    derived = Tables(good | {"crawl": good["crawl"].assign(**{"site links": False})})
    assert {verdict(claims[claim], derived) for claim in ("P2-2", "P2-3", "P2-4")} == {UNTESTED}


def test_no_verdict_rests_on_another_method_than_the_papers_or_on_few_queries(demo_tables):
    claims = {claim.id: claim for claim in wu.CLAIMS}
    for claim in "P2-4", "P2-5", "P2-8":
        bad = bent(demo_tables, claim, NO)
        bare = Tables(bad | {"crawl": bad["crawl"].assign(titles=0, frames=0)})
        assert verdict(claims[claim], bare) == OPEN
        few = Tables({name: table.assign(queries=3) for name, table in bad.items()})
        assert verdict(claims[claim], few) == UNTESTED
    moved = Tables(demo_tables | {"sweeps": demo_tables["sweeps"].assign(difference=0.1)})
    assert verdict(claims["P2-8"], moved) == UNTESTED


def test_a_few_ratings_do_not_displace_categories(small_demo):
    rated = small_demo.judged.head(1).assign(kind="ratings")
    assert independent_judgments(replace(small_demo, judged=rated)).kind == "categories"


def test_the_default_point_of_a_sweep_differs_from_nothing(demo_tables):
    sweeps = demo_tables["sweeps"]
    defaults = at_the_papers_point(sweeps)
    assert set(sweeps["parameter"][defaults]) == set(lists.GRID)
    assert (sweeps["difference"][defaults] == 0).all()
    assert sweeps["difference"][~defaults].any()


def test_the_bound_on_normality_rejects_one_normal_sample_in_twenty():
    rng, bound = np.random.default_rng(0), wu.NEAR_NORMAL / 300**0.5
    normal = [shape.distance_from_normal(rng.normal(size=300)) for _ in range(600)]
    assert 0.03 < np.mean(np.array(normal) > bound) < 0.08
    assert np.mean([shape.distance_from_normal(rng.random(300)) for _ in range(20)]) > bound


def test_modularity_refutes_nothing_without_equation_1(demo_tables):
    claim = next(claim for claim in wu.CLAIMS if claim.id == "P2-3")
    bad = bent(demo_tables, "P2-3", YES) | {"cliques": bent(demo_tables, "P2-3", NO)["cliques"]}
    assert verdict(claim, Tables(bad)) == NO
    assert verdict(claim, Tables(bad | {"crawl": bad["crawl"].assign(titles=0, frames=0)})) == OPEN
