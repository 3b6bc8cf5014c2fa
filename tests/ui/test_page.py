"""The static page, opened from disk in Chromium and in Firefox."""

import json

import pytest
from browsers import ChromiumComputer, FirefoxComputer, eventually
from builders import vidrec_lab

import vidrec_lab as vl
from vidrec_lab.collection import ratings
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import DataWarning

pytestmark = pytest.mark.browser


@pytest.fixture(params=["chromium", "firefox"])
def computer(request):
    """Each call gives a browser with storage of its own."""
    kind = ChromiumComputer if request.param == "chromium" else FirefoxComputer
    browser, made = request.getfixturevalue(request.param), []
    yield lambda: made.append(kind(browser)) or made[-1]
    for one in made:
        one.close()


@pytest.fixture
def page(study, tmp_path):
    return study.export(tmp_path / "for raters")


def rating(computer, page, name, done="0 of 5"):
    tab = computer.tab()
    tab.goto(page.as_uri())
    tab.sign_in(name)
    tab.shows(".vl-done", done)
    return tab


def order_of_candidates(tab, count):
    order = []
    for _ in range(count):
        order.append(tab.candidate())
        tab.click("Next")
    return order


def grades(videos):
    return {(a.rater, a.video): a.grade for a in ratings.answers(videos.folder).itertuples()}


def test_rating_from_the_first_pair_to_the_import(computer, page, study, tiny, tmp_path):
    tab = computer().tab()
    tab.goto(page.as_uri())
    tab.shows(".vl-centred", "You will see 5 pairs of videos, which takes about a minute.")
    tab.sign_in("Bo <i>")
    tab.shows(".vl-done", "0 of 5")
    order = order_of_candidates(tab, 5)
    assert sorted(order) == sorted(study.pool["video"])
    for done, video in enumerate(order, start=1):
        tab.shows(".vl-candidate .vl-name", tiny.videos["title"][tiny.rows([video])[0]])
        if video != "words":
            tab.click(selector=".vl-candidate .vl-play")
            eventually(lambda: tab.js("document.querySelector('video')?.currentTime > 0"))
        tab.grade(str(done))
        tab.reload()
        tab.shows(".vl-done", f"{done} of 5 rated")
    assert not tab.js("document.querySelector('.vl-finished').hidden")
    assert tab.js("window.hacked") is None

    tab.click("Somewhat")  # corrects the first pair
    tab.shows(".vl-status", "Pair 1 is kept")
    tab.save(saved := tmp_path / "saved.json")
    assert "New answers: 5." in vidrec_lab("study", "import", tiny.folder, saved).output
    assert grades(tiny) == {("Bo <i>", v): g for v, g in zip(order, [3, 2, 3, 4, 5], strict=True)}
    remembered = vl.Study(vl.Collection.open(tiny.folder))
    assert (list(remembered.lists.methods), *remembered.progress()["left"]) == (["CR", "SR"], 0)


@pytest.mark.parametrize("computer", ["chromium"], indirect=True)
def test_every_visit_finds_the_answers_of_the_last_one(computer, page):
    # A page that opens its storage too soon loses it only now and then, so this takes many visits.
    tab = rating(computer(), page, "Ann")
    tab.grade("5")
    for _ in range(200):
        tab.reload()
        eventually(lambda: bool(tab.text(".vl-question")))
        assert tab.text(".vl-done") == "1 of 5 rated"


def test_keys_count_anywhere_on_the_page_but_never_for_an_unseen_pair(computer, page, tmp_path):
    tab = rating(computer(), page, "Ann")
    seen = [tab.candidate()]
    tab.mouse(2, 2)  # the margin
    tab.grade("44", gap=60)
    seen.append(tab.candidate())
    tab.click("Fully", count=2)
    tab.shows(".vl-status", "Pair 2 is kept")
    answers = tab.save(tmp_path / "saved.json")["answers"]
    assert {one["video"]: one["grade"] for one in answers} == dict(zip(seen, [4, 5], strict=True))


def test_changing_the_rater(computer, page):
    tab = rating(computer(), page, "Ann")
    orders = {tuple(order_of_candidates(tab, 5))}
    tab.grade("3")
    tab.click("Change rater")
    tab.keys("Cy 2")  # The box has the focus, and the 2 is no grade.
    tab.click("Start")
    tab.shows(".vl-row", "Cy 20 of 5 rated")
    assert tuple(order_of_candidates(tab, 5)) not in orders
    tab.click("Change rater")
    tab.reload()
    tab.sign_in(" ann")
    tab.shows(".vl", "Someone called ann has rated 1 pair. Was that you?")
    tab.click("No, someone else")
    tab.keys(" B")
    tab.click("Start")
    tab.shows(".vl-row", "ann B0 of 5 rated")
    tab.click("Change rater")
    tab.sign_in("Ann")
    tab.click("Yes, carry on")
    tab.shows(".vl-done", "1 of 5 rated")


def test_two_tabs_follow_each_other_on_the_yes_or_no_scale(computer, study, tiny, tmp_path):
    page, one = vl.Study(tiny, study.lists, "binary").export(tmp_path / "page"), computer()
    first, second = (rating(one, page, "Ann") for _ in range(2))
    expected = {first.candidate(): 5}
    first.grade("r")
    second.front()
    second.shows(".vl-done", "1 of 5 rated")
    expected[second.candidate()] = 1
    second.grade("u")
    first.front()
    first.shows(".vl-done", "2 of 5 rated")
    assert first.candidate() not in expected
    first.click("Previous")
    first.shows(".vl-place", "Pair 2, which you rated “Unrelated”")
    saved = first.save(tmp_path / "saved.json")
    assert {answer["video"]: answer["grade"] for answer in saved["answers"]} == expected
    assert saved["scale"] == "binary"


def test_answers_from_another_pool_are_loaded_and_saved_whole(computer, page, tiny, tmp_path):
    pairs = [(query, video) for query in tiny.ids for video in tiny.ids if query != video][-17:]
    answers = [{"query": query, "video": video, "grade": 2, "time": 7} for query, video in pairs]
    # As the first release saved it, without `browsers`.
    old = {"format": "vidrec-lab answers 1", "collection": "tiny", "scale": "five", "rater": "Ann"}
    (file := tmp_path / "old.json").write_text(json.dumps(old | {"answers": answers}))
    (bad := tmp_path / "bad.json").write_text(json.dumps(old | {"answers": [{"grade": 9}]}))
    tab = rating(computer(), page, "ann")
    tab.load(bad)
    tab.shows(".vl-status", "bad.json is damaged.")
    tab.load(file)
    tab.shows(".vl-status", "Loaded 17 answers. This page does not ask about 12 of them")
    tab.shows(".vl-done", "5 of 5 rated")
    assert tab.save(tmp_path / "saved.json")["answers"] == answers


def test_a_later_export_asks_again_about_a_clip_that_was_replaced(computer, page, tmp_path):
    one = computer()
    tab = rating(one, page, "Ann")
    tab.grade("5")
    seen = tab.save(tmp_path / "saved.json")["answers"][0]["seen"][0][0]
    page.write_text(page.read_text("utf-8").replace(seen, "another clip"), "utf-8")
    tab.reload()
    tab.shows(".vl-done", "0 of 5 rated")


def test_namesakes_stay_apart_and_one_person_on_two_computers_is_one(
    computer, page, study, tiny, tmp_path
):
    home, other, work = (rating(computer(), page, "Ann") for _ in range(3))
    first = home.candidate()
    home.grade("5")
    other.grade("1")
    home.save(from_home := tmp_path / "home.json")
    other.save(from_other := tmp_path / "other.json")
    work.load(from_home)
    work.shows(".vl-done", "1 of 5 rated")
    second = work.candidate()
    work.grade("4")
    work.save(from_work := tmp_path / "work.json")

    assert study.import_answers([from_home, from_work]) == 2
    with pytest.raises(vl.InputError, match=r"other\.json has another browser .* of 'Ann'"):
        study.import_answers(from_other)
    assert study.import_answers(from_other, rater="Ann B") == 1
    assert study.import_answers(from_other, from_work, from_home) == 0
    assert grades(tiny) == {("Ann", first): 5, ("Ann", second): 4, ("Ann B", first): 1}


def test_a_trial_can_be_erased_and_its_file_does_not_bring_it_back(computer, page, study, tmp_path):
    tab = rating(computer(), page, "Bo")
    tab.grade("1")
    tab.save(trial := tmp_path / "trial.json")
    study.import_answers(trial)
    study.withdraw("Bo")
    tab.click("Erase my answers")
    tab.shows(".vl-done", "0 of 5 rated")
    tab.grade("5")
    assert len(tab.save(real := tmp_path / "real.json")["answers"]) == 1
    with pytest.warns(DataWarning, match="left out 1 answer.* before 'Bo' was withdrawn"):
        assert study.import_answers(trial, real) == 1
    assert list(study.answers()["grade"]) == [5]


def test_a_split_study_gives_each_rater_their_part_with_the_top_first(
    computer, study, tiny, tmp_path
):
    ranks = {"copy": 11, "flash": 12, "friend": 1, "old": 6, "words": 2}
    table = study.pool.assign(method="mine", rank=study.pool["video"].map(ranks), score=0.0)
    lists = Run(table, {"mine": ""}, ["query"], 20)
    page = vl.Study(tiny, lists, raters=["Ann", "Bo"], overlap=0.2).export(tmp_path / "page")
    tab = computer().tab()
    tab.goto(page.as_uri())
    tab.sign_in("Cy")
    tab.shows(".vl-problem", "This study is split among Ann, Bo.")
    for name, own in (("ann", ["friend", "words", "copy"]), ("Bo", ["friend", "old", "flash"])):
        tab.sign_in(name)
        tab.shows(".vl-done", "0 of 3 rated")
        order = order_of_candidates(tab, 3)
        assert (sorted(order), order[-1]) == (sorted(own), own[-1])
        tab.click("Change rater")
