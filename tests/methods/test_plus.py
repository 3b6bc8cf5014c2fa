import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import collection_of
from scipy import ndimage, sparse

import vidrec_lab as vl
from vidrec_lab.collection.media.encode import write_video
from vidrec_lab.fast.topk import best_rows
from vidrec_lab.recommenders.plus import signals
from vidrec_lab.recommenders.plus.footage import without_bars
from vidrec_lab.recommenders.plus.related import agreement, walked
from vidrec_lab.recommenders.text import tfidf
from vidrec_lab.sources.folder import import_folder
from vidrec_lab.support.errors import InputError, Unsupported

TOPICS, EACH = 6, 20
TOPIC = np.arange(TOPICS * EACH) // EACH
IDS = [f"v{row:03}" for row in range(len(TOPIC))]
EVERY = np.arange(len(IDS))


def world(users=700, seed=0):
    """Each user walks round one topic's videos, mostly forward. Titles name the topic."""
    rng = np.random.default_rng(seed)
    places = rng.integers(EACH, size=(users, 1)) + rng.choice([1, 1, 2, 3], (users, 4)).cumsum(1)
    paths = EACH * rng.integers(TOPICS, size=(users, 1)) + places % EACH
    titles = [f"topic{'abcdef'[topic]} word{rng.choice(list('klmnopqrst'))}" for topic in TOPIC]
    comments = {
        "video_id": np.array(IDS)[paths.ravel()],
        "user_id": np.repeat(np.arange(users), 4).astype(str),
    }
    videos = pd.DataFrame({"video_id": IDS, "title": titles})
    return vl.Collection.from_tables(videos, pd.DataFrame(comments), histories=True)


@pytest.fixture(scope="module")
def walkers():
    return world()


def listed(videos, query, top=10, **settings):
    return list(vl.run({"": vl.CSFPlus(**settings)}, videos, [query], top).table["video"])


def test_phrases_tell_the_order_of_words_apart():
    texts = ["red hot chili", "red hot soup", "hot red soup", "unique"]
    words, phrases = (tfidf(texts, phrases=phrases).toarray() for phrases in (False, True))
    assert words[0] @ words[1] == pytest.approx(words[0] @ words[2])
    assert phrases[0] @ phrases[1] > phrases[0] @ phrases[2]
    assert not phrases[3].any()


@pytest.mark.parametrize("seed", range(3))
def test_the_best_of_sparse_rows_are_those_of_dense_ones(seed):
    dense = np.random.default_rng(seed).integers(-2, 4, (12, 12)).clip(0) * (1 - np.eye(12))
    found = signals._best_of_rows(sparse.csr_array(dense))
    assert np.array_equal(
        found.toarray(), signals._graph(*best_rows(dense, np.arange(12), 1)).toarray()
    )


@pytest.mark.parametrize("aim", ["related", "next"])
def test_the_terms_add_up_to_the_score(walkers, aim):
    ranker = vl.CSFPlus(aim=aim).fit(walkers)
    terms = ranker.terms(EVERY[:4])
    assert {"text", "commenters", "history", "joint graph"} <= set(terms)
    assert sum(terms.values()) == pytest.approx(ranker.scores(EVERY[:4]), abs=1e-5)


def precision(method, videos):
    best = best_rows(method.fit(videos).scores(EVERY), EVERY, 10)[0]
    return np.mean(TOPIC[best] == TOPIC[:, None])


def with_telling_vectors(videos, seed):
    rng = np.random.default_rng(seed)
    telling = rng.normal(size=(TOPICS, 32))[TOPIC] + 1.5 * rng.normal(size=(len(IDS), 32))
    return videos.with_vectors("telling", pd.DataFrame(telling, IDS))


@pytest.mark.parametrize("dimensions", [2, 8, 384])
@pytest.mark.parametrize("seed", range(2))
def test_noise_beside_the_only_real_signal_costs_nothing(seed, dimensions):
    videos = with_telling_vectors(collection_of(dict.fromkeys(IDS, "")), seed)
    noise = np.random.default_rng(seed + 9).normal(size=(len(IDS), dimensions))
    videos = videos.with_vectors("noise", pd.DataFrame(noise, IDS))
    assert vl.CSFPlus().fit(videos).trust["weight"]["noise"] < 0.1
    assert precision(vl.CSFPlus(), videos) >= precision(vl.Content("telling"), videos)


@pytest.mark.parametrize("aim", ["related", "next"])
@pytest.mark.parametrize("name", ["history", "appearance"])
def test_vectors_may_bear_the_name_of_a_signal_of_csf_plus(walkers, name, aim):
    table = with_telling_vectors(walkers, 0).vectors["telling"]
    plain, named = (
        vl.CSFPlus(aim=aim).fit(walkers.with_vectors(one, table)) for one in ("mine", name)
    )
    np.testing.assert_allclose(named.scores(np.arange(9)), plain.scores(np.arange(9)), rtol=1e-5)
    assert named.notes == tuple(note.replace("mine", f"own {name}") for note in plain.notes)


def test_commenters_who_come_at_random_are_no_referee():
    rng = np.random.default_rng(0)
    users = {video: rng.choice(300, rng.integers(1, 40), replace=False) for video in IDS}
    videos = with_telling_vectors(collection_of(users), 0)
    assert vl.CSFPlus().fit(videos).trust["weight"]["commenters"] < 0.02


def test_steady_vectors_that_users_do_not_confirm_get_little_weight(walkers):
    videos = with_telling_vectors(walkers, 0)
    shuffled = np.random.default_rng(0).permutation(videos.vectors["telling"].to_numpy())
    trust = vl.CSFPlus().fit(videos.with_vectors("shuffled", pd.DataFrame(shuffled, IDS))).trust
    assert trust["steady"]["shuffled"] > 0.03
    assert trust["weight"]["telling"] > 5 * trust["weight"]["shuffled"]


def test_agreement_leaves_out_what_every_list_holds():
    own = np.arange(40)[:, None]
    hub = np.full_like(own, 99)
    assert agreement(np.c_[own, hub], np.c_[own, hub]) == 0.5
    assert agreement(np.c_[own, hub], np.c_[own + 40, hub]) < 0.001


def test_a_walk_joins_the_ends_of_a_chain_and_not_two_chains():
    chain = sparse.eye_array(4, k=1, dtype=np.float32)
    rows = walked(sparse.block_diag([chain, chain, [[0]]], "csr", np.float32))
    assert rows[0] @ rows[3] > 0 > rows[0] @ rows[4] and not rows[8].any()


def test_a_cached_fit_answers_without_slow_imports(walkers, tmp_path):
    walkers.save(tmp_path / "c")
    for aim in "related", "next":
        vl.CSFPlus(aim=aim).fit(vl.Collection.open(tmp_path / "c").blind)
    code = (
        "import sys, vidrec_lab as vl; videos = vl.Collection.open(sys.argv[1]);"
        "vl.run({a: vl.method('CSF+', aim=a) for a in ('related', 'next')}, videos, ['v000']);"
        "assert not {'numba', 'sklearn', 'cv2', 'vidrec_lab.evaluation'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "c"], check=True)


def test_a_shared_year_does_not_relate_two_titles():
    titles = ["Heat (1995)", "Casino (1995)", "Heat Wave (2004)", "Up (2009)"]
    assert listed(collection_of(dict.fromkeys("abcd", ""), title=titles), "a") == ["c"]


@pytest.mark.parametrize("aim", ["related", "next"])
def test_a_video_without_comments_is_served_and_listed(walkers, aim):
    cold = replace(walkers, comments=walkers.comments[walkers.comments["video"] != 0])
    assert set(listed(cold, IDS[0], aim=aim)) <= set(IDS[:EACH])
    assert IDS[0] in listed(cold, IDS[1], top=len(IDS), aim=aim)


def test_the_next_video_lies_ahead_of_the_query(walkers):
    ranker = vl.CSFPlus(aim="next").fit(walkers)
    first = best_rows(ranker.scores(EVERY), EVERY, 1)[0][:, 0]
    assert np.mean(first == EACH * TOPIC + (EVERY + 1) % EACH) > 0.7


@pytest.mark.parametrize("aim", ["related", "next"])
@pytest.mark.parametrize("time", [pd.NaT, pd.Timestamp("2020-01-01")])
def test_an_order_that_is_not_real_changes_nothing(aim, time):
    videos = world(users=150)
    # Within the year, the clock follows the rows, as when "2 years ago" is dated at download.
    clock = pd.to_timedelta(np.arange(len(videos.comments)), unit="s")
    scores = []
    for comments in videos.comments, videos.comments.sort_values("video", ignore_index=True):
        dated = comments.assign(time=time + clock if time is not pd.NaT else comments["time"])
        dated.loc[:, "time_precision"] = "year"
        ranker = vl.CSFPlus(aim=aim).fit(replace(videos, comments=dated, histories=False))
        assert "history" not in ranker.notes[0]
        scores.append(ranker.scores(EVERY))
    assert scores[0] == pytest.approx(scores[1])


def test_a_shared_owner_is_no_evidence():
    users = {"a": "", "b": "", "c": "xy", "d": "xz", "e": "yz"}
    titles = ["red fox", "tax law", "red hen", "old cars", "new cars"]
    videos = collection_of(users, title=titles, owner=["o", "o", "p", "q", "r"])
    found = listed(videos, "a")
    assert found[0] == "c" and "b" not in found


def test_links_alone_are_enough():
    links = pd.DataFrame({"source": list("aabdd"), "target": list("bccef"), "position": 1})
    videos = replace(collection_of(dict.fromkeys("abcdef", "")), links=links)
    assert set(listed(videos, "b", top=2)) == {"a", "c"}


@pytest.mark.parametrize("aim", ["related", "next"])
def test_the_smallest_collections_give_lists_or_a_reason(aim):
    assert listed(collection_of({"a": "xy", "b": "x", "c": "y"}), "b", aim=aim)[0] == "a"
    with pytest.raises(Unsupported, match="commenters"):
        vl.CSFPlus(aim=aim).fit(collection_of({"a": "x", "b": "y"}))


def test_a_signal_to_leave_out_must_exist(walkers):
    with pytest.raises(InputError, match="'txt' is no signal"):
        vl.CSFPlus(without="txt").fit(walkers)


def test_a_setting_that_has_gone_is_refused():
    with pytest.raises(InputError, match="no setting 'graph'"):
        vl.method("CSF+", graph="0")


@pytest.mark.parametrize(
    ("aim", "names"), [("related", "cuboid,text,history"), ("next", "dates,durations,history")]
)
def test_a_signal_that_is_left_out_gives_no_term(small_demo, aim, names):
    whole, part = (vl.CSFPlus(aim=aim, without=n).fit(small_demo) for n in ("", names))
    assert set(whole.terms(EVERY[:1])) - set(part.terms(EVERY[:1])) >= set(names.split(","))


def test_bars_are_taken_out_of_block_means():
    ramp = np.tile(np.linspace(60, 200, 8)[:, None], (3, 1, 8)).astype(np.float32)
    boxed = ramp * [0, 0, 0.3, 1, 1, 0.3, 0, 0]
    assert without_bars(boxed.reshape(3, 64)) == pytest.approx(ramp.reshape(3, 64), abs=0.01)
    assert (without_bars(ramp.reshape(3, 64)) == ramp.reshape(3, 64)).all()


def scene(seed, seconds=5, speed=None):
    """Upright frames of a drifting landscape, at five a second."""
    rng = np.random.default_rng(seed)
    land = ndimage.gaussian_filter(rng.normal(size=(400, 48, 3)), (7, 9, 0))
    land = np.clip(130 + land / land.std() * rng.uniform(25, 60), 30, 250).astype(np.uint8)
    speed = rng.uniform(0.5, 4) if speed is None else speed
    return [land[round(at * speed) :][:80] for at in range(5 * seconds)]


def first_for(clips, queries, folder):
    (folder / "in").mkdir()
    for name, frames in clips.items():
        write_video(
            folder / "in" / f"{name}.mp4", ((t / 5, f) for t, f in enumerate(frames)), rate=5
        )
    videos = import_folder(folder / "in", folder / "out")
    table = vl.run({"CR": vl.Content(), "CSF+": vl.CSFPlus()}, videos, queries, top=1).table
    return table.groupby("method")["video"].agg(list).to_dict()


def test_side_bars_do_not_relate_two_clips(tmp_path):
    clips = {f"plain{n}": scene(n) for n in range(4)}
    for n in range(4):
        clips[f"boxed{n}"] = [np.pad(f, ((0, 0), (48, 48), (0, 0))) for f in clips[f"plain{n}"]]
    found = first_for(clips, [f"boxed{n}" for n in range(4)], tmp_path)
    assert found["CSF+"] == [f"plain{n}" for n in range(4)] != found["CR"]


def test_unrelated_slide_shows_do_not_come_first(tmp_path):
    def slides(*seeds):
        return [frame for seed in seeds for frame in scene(seed, seconds=2, speed=0)]

    clips = {"show": slides(1, 2, 3), "unrelated": slides(4, 5, 6), "part": slides(1, 2)}
    clips |= {f"moving{n}": scene(n) for n in (7, 8)}
    assert first_for(clips, ["show"], tmp_path) == {"CR": ["unrelated"], "CSF+": ["part"]}


def test_a_shared_black_intro_does_not_come_first(tmp_path):
    black = [np.zeros((80, 48, 3), np.uint8)] * 50
    clips = {"query": black + scene(1), "unrelated": black + scene(2), "same": scene(1)}
    clips |= {f"moving{n}": scene(n) for n in (7, 8)}
    assert first_for(clips, ["query"], tmp_path) == {"CR": ["unrelated"], "CSF+": ["same"]}


def test_a_new_video_is_expected_to_draw_the_audience_of_its_kind():
    # A video comes out each day. Long ones draw twelve users, and short ones two.
    ids = [f"v{row:02}" for row in range(42)]
    days = pd.date_range("2024-01-01", periods=42)
    videos = pd.DataFrame({"video_id": ids, "duration": [30.0, 900.0] * 21, "published": days})
    comments = [(ids[at], f"u{u}", days[at]) for at in range(40) for u in range(at % 2 * 10 + 2)]
    comments = pd.DataFrame(comments, columns=["video_id", "user_id", "time"])
    ranker = vl.CSFPlus(aim="next").fit(vl.Collection.from_tables(videos, comments))
    scores = ranker.scores(np.array([39]))[0]
    assert scores[41] > scores[40] > scores[0]
