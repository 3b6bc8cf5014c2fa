"""The explorer and the form in a real JupyterLab, in a window of 1280 by 800."""

import time

import pytest
from browsers import eventually
from builders import collection_of
from jupyter_lab import Jupyter, Notebook
from matplotlib.colors import to_rgb
from playwright.sync_api import expect

import vidrec_lab as vl
from vidrec_lab.collection import ratings
from vidrec_lab.report import style
from vidrec_lab.sources.folder import import_folder

pytestmark = pytest.mark.browser
FRIEND = "Costs $x$ & <b>more</b>"
# A method of a user's own, which reports its progress until the test lets it finish.
SLOW = """
import threading, numpy as np
from vidrec_lab.support.parallel import progress
finish = threading.Event()
class Slow:
    def fit(self, videos):
        with progress(total=10, label="Counting", delay=0, mininterval=0) as bar:
            bar.update(4)
            finish.wait()
        return vl.Scorer(lambda queries: np.ones((len(queries), len(videos))))
"""


@pytest.fixture(scope="module")
def jupyter(chromium, tmp_path_factory):
    started = Jupyter(tmp_path_factory.mktemp("jupyter"))
    yield started
    started.stop()


@pytest.fixture(scope="module")
def notebook(jupyter, chromium):
    """One notebook and kernel for most tests, since each takes seconds to start."""
    opened = Notebook(jupyter, chromium)
    yield opened
    opened.close()


@pytest.fixture
def kit_notebook(jupyter, chromium):
    """Opens and runs one of the kit's notebooks."""
    opened = []

    def run(name, **parameters):
        opened.append(Notebook(jupyter, chromium, name, **parameters))
        assert opened[-1].command("notebook:run-all-cells")
        return opened[-1]

    yield run
    for one in opened:
        one.close()


def show(notebook, videos, code):
    notebook.execute(
        f"import vidrec_lab as vl; videos = vl.Collection.open({str(videos.folder)!r})"
    )
    notebook.show(code)
    return notebook.page


def show_form(notebook, videos):
    lists = 'vl.run({"random": vl.Random()}, videos, ["query"])'
    page = show(notebook, videos, f'study = vl.Study(videos, {lists})\nstudy.form("Bo")')
    expect(page.locator(".vl-form")).to_be_focused()
    return page


def press(page, keys, done):
    expect(page.locator(".vl-choice").first).to_be_enabled()
    page.keyboard.type(keys, delay=60)
    expect(page.locator(".vl-done")).to_have_text(f"{done} of 5 rated")


def candidate(page):
    return page.locator(".vl-candidate").get_attribute("data-video")


def column(page, name):
    return page.get_by_role("region", name=name, exact=True)


def grades(videos):
    return {(a.rater, a.video): a.grade for a in ratings.answers(videos.folder).itertuples()}


def play(within):
    within.locator(".vl-play").click()
    video = within.locator("video").element_handle()
    within.page.wait_for_function("video => video.currentTime > 0 && video.videoWidth", arg=video)


def loads(image):
    image.scroll_into_view_if_needed()
    image.page.wait_for_function("image => image.naturalWidth", arg=image.element_handle())


def test_a_key_grades_straight_after_shift_enter_and_only_once(notebook, tiny):
    page = show_form(notebook, tiny)
    first = candidate(page)
    press(page, "3", done=1)  # To JupyterLab, this key means "make the cell a heading".
    second = candidate(page)
    press(page, "44", done=2)
    expect(page.locator(".vl-choice").first).to_be_enabled()
    assert grades(tiny) == {("Bo", first): 3, ("Bo", second): 4}
    assert page.locator(".jp-CodeCell").count() == 2
    expect(page.locator(".vl-keys-off")).to_be_hidden()
    page.locator(".jp-InputPrompt").last.click()
    expect(page.locator(".vl-keys-off")).to_be_visible()
    notebook.button("Change rater").click()
    expect(page.get_by_label("Your name")).to_be_focused()


def test_ctrl_s_saves_from_inside_the_form_and_the_explorer(notebook, tiny):
    page = show_form(notebook, tiny)
    page.keyboard.press("Control+s")
    eventually(lambda: "study.form" in notebook.path.read_text("utf-8"))
    show(notebook, tiny, 'vl.explore(videos, methods=["SR"])')
    page.get_by_label("Find a video by title or id").click()
    page.keyboard.press("Control+s")
    eventually(lambda: "vl.explore" in notebook.path.read_text("utf-8"))


def test_an_open_form_follows_a_withdrawal(notebook, tiny):
    page = show_form(notebook, tiny)
    press(page, "1", done=1)
    press(page, "1", done=2)
    ratings.erase(tiny.folder, "Bo")  # as another kernel would
    press(page, "5", done=1)
    assert list(grades(tiny).values()) == [5]
    (tiny.folder / ratings.FILE).write_text("no longer a database" * 10)
    press(page, "3", done=1)
    expect(page.locator(".vl-status")).to_contain_text("Not saved: cannot use the ratings")


def test_someone_from_ratings_csv_carries_on_in_the_form(notebook, tmp_path):
    (source := tmp_path / "in").mkdir()
    titles = "".join(f"{video},Title {video}\n" for video in ("query", *"abcde"))
    (source / "videos.csv").write_text(f"video_id,title\n{titles}")
    (source / "ratings.csv").write_text("query,video,rating,rater\nquery,a,2,BO\n")
    videos = import_folder(source, tmp_path / "rated")
    page = show_form(notebook, videos)
    expect(page.locator(".vl-done")).to_have_text("1 of 5 rated")
    press(page, "4", done=2)
    assert vl.Study(videos).progress().to_numpy().tolist() == [["Bo", 2, 3, 0.4]]


def test_two_kernels_rate_at_once(notebook, kit_notebook, tiny):
    page = show_form(notebook, tiny)
    press(page, "4", done=1)
    other = kit_notebook("13_rate", collection=str(tiny.folder))  # It finds the study's pool.
    name = other.page.get_by_label("Your name")
    name.fill("bo")
    name.press("Enter")
    other.button("Yes, carry on").click()
    expect(other.page.locator(".vl-done")).to_have_text("1 of 5 rated")
    press(other.page, "4", done=2)
    page.locator(".jp-InputPrompt").last.click()
    page.locator(".vl-question").click()  # back in the stale form
    expect(page.locator(".vl-done")).to_have_text("2 of 5 rated")
    assert ("Bo", candidate(page)) not in grades(tiny)

    other.button("Change rater").click()
    other.page.keyboard.type("Ann\n")
    play(other.page.locator(".vl-source"))
    for done in (1, 2, 3):
        for form in (page, other.page):
            expect(form.locator(".vl-choice").first).to_be_enabled()
        page.keyboard.press("4")
        other.page.keyboard.press("2")
        expect(page.locator(".vl-done")).to_have_text(f"{done + 2} of 5 rated")
        expect(other.page.locator(".vl-done")).to_have_text(f"{done} of 5 rated")
    given = ratings.answers(tiny.folder).groupby("rater")["grade"].agg(list)
    assert given.to_dict() == {"Ann": [2] * 3, "Bo": [4] * 5}


def test_exploring_in_notebook_12(kit_notebook, tiny):
    notebook = kit_notebook("12_explore", collection=str(tiny.folder), video="old")
    page = notebook.page
    query, why = page.locator(".vl-query .vl-title"), page.locator(".vl-why")
    expect(query).to_have_text("An AVI file")
    page.locator("mjx-container").first.wait_for()
    expect(page.locator("table.dataframe").last).to_contain_text(FRIEND)

    page.get_by_label("Find a video by title or id").press_sequentially("THE query")
    expect(page.locator(".vl-tile")).to_have_count(1)
    page.locator(".vl-tile").click()
    expect(query).to_have_text("The query")
    fused = column(page, "CSF")
    first = fused.locator(".vl-result").first
    expect(first.locator(".vl-title")).to_have_text(FRIEND)
    expect(why).to_contain_text("3 shared commenters")
    assert page.locator(".vl video").count() == 0
    for piece, colour in zip(
        first.locator(".vl-bar span").all(), (style.BLUE, style.GREEN), strict=True
    ):
        expect(piece).to_have_css(
            "background-color", f"rgb{tuple(round(255 * c) for c in to_rgb(colour))}"
        )

    page.get_by_label("omega", exact=True).fill("0.2")
    expect(first).to_have_attribute("data-video", "copy")
    expect(first.locator(".vl-title")).to_contain_text("<script>")
    expect(why).to_contain_text("content 100%")
    expect(why).to_contain_text("0 shared commenters")
    expect(page.locator(".vl-pair").first).to_contain_text("SimC 1.00")
    loads(page.locator(".vl-matrix img"))
    loads(page.locator(".vl-pair img").first)
    assert page.evaluate("window.hacked") is None

    notebook.execute("assert (explorer.video, explorer.omega) == ('query', 0.2)")

    page.get_by_label("k", exact=True).fill("2")
    expect(column(page, "CSF-SAR")).to_contain_text("k = 2")
    for video in ("copy", "old", "flash"):
        play(fused.locator(f"[data-video={video}]"))
    fused.locator("[data-video=old] .vl-ask").click()
    expect(why).to_contain_text("1 shared commenter. The query has 4")
    fused.locator("[data-video=old] .vl-choose").click()
    expect(query).to_have_text("An AVI file")
    notebook.button("Back").click()
    expect(query).to_have_text("The query")


def test_the_keys_move_a_slider_and_leave_the_notebook_alone(notebook, tiny):
    page = show(notebook, tiny, 'explorer = vl.explore(videos, "query", ["CSF"])\nexplorer')
    omega = page.get_by_label("omega", exact=True)
    omega.focus()
    for key in ("ArrowLeft", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowDown", "d", "d", "b"):
        page.keyboard.press(key)
    expect(column(page, "CSF")).to_contain_text("ω = 0.67")
    expect(omega).to_be_focused()
    assert page.locator(".jp-CodeCell").count() == 2


def test_back_returns_past_a_query_that_python_set(notebook, tiny):
    page = show(notebook, tiny, 'explorer = vl.explore(videos, "query", ["SR"])\nexplorer')
    query = page.locator(".vl-query .vl-title")
    page.locator("[data-video=old] .vl-choose").click()
    expect(query).to_have_text("An AVI file")
    notebook.execute("explorer.video = 'flash'")
    expect(query).to_have_text("An FLV file")
    for title in ("An AVI file", "The query"):
        notebook.button("Back").click()
        expect(query).to_have_text(title)
    expect(notebook.button("Back")).to_be_hidden()


def test_notebook_12_responds_after_run_all_with_a_slow_method(jupyter, kit_notebook, tiny):
    (jupyter.home / "slow.py").write_text(f"import vidrec_lab as vl{SLOW}")
    page = kit_notebook("12_explore", collection=str(tiny.folder), methods=["slow:Slow"]).page
    column(page, "SR").locator("[data-video=old] .vl-choose").click()
    expect(page.locator(".vl-query .vl-title")).to_have_text("An AVI file")
    expect(column(page, "slow:Slow").locator(".vl-working")).to_be_visible()


def test_the_explorer_says_that_it_waits_for_a_running_cell(notebook, tiny, tmp_path):
    page = show(notebook, tiny, 'vl.explore(videos, "query", ["SR"])')
    old, go = page.locator("[data-video=old] .vl-choose"), tmp_path / "go"
    expect(old).to_be_visible()
    notebook.execute("import os, time")
    notebook.start(f"while not os.path.exists({str(go)!r}): time.sleep(0.05)")
    old.click()
    waits, moved = page.get_by_text("busy with a cell"), page.get_by_text("Query old")
    # A kernel that answers widgets from another thread need not keep anyone waiting.
    eventually(lambda: waits.is_visible() or moved.is_visible())
    go.touch()
    expect(moved).to_be_visible()
    expect(waits).to_be_hidden()


def test_a_column_says_that_the_query_has_no_media(notebook, tiny):
    page = show(notebook, tiny, 'vl.explore(videos, "words", ["CR-DTW", "frame-hash", "SR"])')
    for name in ("CR-DTW", "frame-hash"):
        expect(column(page, name)).to_contain_text("It finds nothing for this video")
    expect(column(page, "SR").locator(".vl-result")).to_have_count(5)


def test_why_shows_what_each_signal_of_csf_plus_gave(notebook, tiny):
    page = show(notebook, tiny, 'explorer = vl.explore(videos, "query", ["CSF+"])\nexplorer')
    names = vl.CSFPlus().fit(tiny.blind).terms(tiny.rows(["query"]))
    assert len(names) > 1
    expect(page.locator(".vl-legend > span")).to_contain_text(list(names))


def test_a_signal_has_one_colour_in_every_column(notebook, tiny):
    methods = '{"all": vl.CSFPlus(), "some": vl.CSFPlus(without="cuboid")}'
    page, colours = show(notebook, tiny, f'vl.explore(videos, "query", {methods})'), {}
    for name in ("all", "some"):
        column(page, name).locator(".vl-ask").first.click()
        expect(page.locator(".vl-why")).to_contain_text(f"Why number 1 in {name}")
        colours[name] = dict(
            page.locator(".vl-legend > span").evaluate_all(
                "all => all.map(k => [k.innerText.split(' ')[0], k.firstChild.style.cssText])"
            )
        )
    assert colours["some"].items() < colours["all"].items()
    assert len(set(colours["all"].values())) == len(colours["all"])


def test_quick_columns_and_the_controls_do_not_wait_for_a_slow_one(notebook, tiny):
    notebook.execute(f"import vidrec_lab as vl{SLOW}")
    page = show(notebook, tiny, 'vl.explore(videos, "query", {"slow": Slow(), "SR": "SR"})')
    expect(column(page, "slow").get_by_text("Counting: 40%")).to_be_visible()
    column(page, "SR").locator("[data-video=friend] .vl-choose").click()
    expect(column(page, "SR").locator(".vl-result").first).to_have_attribute("data-video", "query")
    expect(page.locator(".vl-why")).to_contain_text("3 shared commenters")
    notebook.execute("finish.set()")
    expect(column(page, "slow").locator("[data-video=query]")).to_be_visible()
    expect(column(page, "slow").locator(".vl-working")).to_be_hidden()


def test_the_finder_puts_whole_words_first_and_shows_long_titles(notebook, tmp_path):
    long = "How my neighbour's cat learnt to open every door in the house"
    titles = ["Catch of the day", "On location", long, *(f"Clip {n}" for n in range(9))]
    videos = collection_of(dict.fromkeys("abcdefghijkl", ""), title=titles).save(tmp_path / "c")
    page = show(notebook, videos, "vl.explore(videos)")
    expect(page.locator(".vl-tile")).to_have_count(8)
    page.get_by_label("Find a video by title or id").fill("cat")
    found = page.locator(".vl-tile .vl-title")
    expect(found).to_have_text([long, "Catch of the day", "On location"])
    assert found.first.evaluate("title => title.scrollHeight <= title.clientHeight + 1")


def test_the_lists_stay_in_view_at_a_click_on_why(notebook, small_demo):
    page = show(notebook, small_demo, "vl.explore(videos, k=3)")
    for place in (9, 0):
        result = column(page, "CSF").locator(".vl-result").nth(place)
        result.locator(".vl-ask").click()
        expect(page.locator(".vl-why")).to_contain_text(f"Why number {place + 1} in CSF")
        expect(page.locator(".vl-matrix")).to_be_attached()
        time.sleep(0.5)  # long enough for any scrolling to end
        expect(page.locator(".vl-why .vl-legend")).to_be_in_viewport()
        for name in ("CR", "SR", "CSF", "CSF-SAR"):
            expect(column(page, name).locator(".vl-name")).to_be_in_viewport()
        expect(result).to_be_in_viewport(ratio=0.9)


def test_the_explorer_and_the_form_on_films(notebook, real_data, tmp_path):
    films = import_folder(real_data / "films", tmp_path / "films")
    page = show(notebook, films, 'vl.explore(videos, "1", ["CR", "SR", "CSF"])')
    expect(page.locator(".vl-query .vl-title")).to_have_text("Toy Story (1995)")
    best = vl.run({"CSF": vl.method("CSF")}, films, ["1"], top=10).table["video"]
    results = column(page, "CSF").locator(".vl-result")
    expect(results).to_have_count(10)
    assert [result.get_attribute("data-video") for result in results.all()] == list(best)
    for place in (".vl-query", ".vl-result", ".vl-tile"):
        loads(page.locator(f"{place} img").first)
    assert page.locator(".vl-play").count() == 0
    ours, theirs = (films.incidence[[row]] for row in films.rows(["1", best[0]]))
    expect(page.locator(".vl-why")).to_contain_text(f"{(ours * theirs).sum()} shared commenters")

    show(notebook, films, 'vl.Study(videos, vl.run({"SR": vl.Social()}, videos, "1")).form("Bo")')
    for pane in (".vl-source", ".vl-candidate"):
        loads(page.locator(f"{pane} img"))


def test_after_a_restart_both_widgets_ask_for_their_cell_to_be_run(notebook, tiny):
    lists = 'vl.run({"SR": vl.Social()}, videos, ["query"])'
    explorer = 'vl.explore(videos, "query", ["SR"])'
    page = show(notebook, tiny, f'display({explorer}, vl.Study(videos, {lists}).form("Bo"))')
    expect(page.locator(".vl-result")).to_have_count(4)
    notebook.button("4 Very").click()
    expect(page.locator(".vl-done")).to_have_text("1 of 4 rated")
    notebook.restart()
    page.locator(".vl-question").click()
    page.keyboard.press("3")
    expect(page.locator(".vl-status")).to_contain_text("Run this cell again.")
    page.locator(".vl-choose").first.click()
    expect(page.locator(".vl-explorer").get_by_role("alert")).to_contain_text(
        "Run this cell again."
    )
    expect(page.locator(".vl-lists")).to_have_css("opacity", "1")
    assert list(grades(tiny).values()) == [4]
    show_form(notebook, tiny)
    expect(page.locator(".vl-done")).to_have_text("1 of 5 rated")
