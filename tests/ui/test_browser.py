"""The explorer and the form in a real JupyterLab, and the static page from file://."""

import json

import pytest
from builders import vidrec_lab
from playwright.sync_api import expect

import vidrec_lab as vl
from vidrec_lab import ratings

pytestmark = pytest.mark.browser


def titles(videos):
    return dict(zip(videos.ids, videos.videos["title"], strict=True))


def play(within):
    within.locator(".vl-play").click()
    video = within.locator("video").element_handle()
    within.page.wait_for_function(
        "video => video.currentTime > 0 && video.videoWidth > 0", arg=video
    )


def button(page, name):
    return page.locator(".vl").get_by_role("button", name=name, exact=True)


def candidate(page):
    return page.locator(".vl-candidate").get_attribute("data-video")


def sign_in(page, name):
    page.get_by_label("Your name").press_sequentially(name)
    button(page, "Start").click()
    expect(page.locator(".vl-done")).to_be_visible()


def order_of_candidates(page, count):
    order = []
    for _ in range(count):
        order.append(candidate(page))
        button(page, "Next").click()
    return order


def grades(videos):
    return {(a.rater, a.video): a.grade for a in ratings.answers(videos.folder).itertuples()}


def test_exploring_in_jupyterlab(jupyter, page, tiny):
    jupyter.open(page, "12_explore", collection=str(tiny.folder), video="old")
    query = page.locator(".vl-query .vl-title")
    expect(query).to_have_text("An AVI file")
    page.locator("mjx-container").first.wait_for()
    expect(page.locator("table.dataframe").last).to_contain_text(titles(tiny)["friend"])

    page.get_by_label("Find a video by title or id").press_sequentially("THE query")
    expect(page.locator(".vl-tile")).to_have_count(1)
    page.locator(".vl-tile").click()
    expect(query).to_have_text("The query")

    fused = page.get_by_role("region", name="CSF", exact=True)
    first = fused.locator(".vl-result").first
    expect(first).to_have_attribute("data-video", "friend")
    expect(first.locator(".vl-title")).to_have_text(titles(tiny)["friend"])
    expect(page.locator(".vl-why")).to_contain_text("3 shared commenters")
    assert page.locator(".vl video").count() == 0

    page.get_by_label("omega", exact=True).fill("0.1")
    expect(first).to_have_attribute("data-video", "copy")
    expect(first.locator(".vl-title")).to_have_text(titles(tiny)["copy"])
    expect(page.locator(".vl-why")).to_contain_text("content 100%")
    expect(page.locator(".vl-why")).to_contain_text("0 shared commenters")
    expect(page.locator(".vl-pair").first).to_contain_text("SimC 1.00")
    for picture in (".vl-matrix img", ".vl-pair img"):
        page.locator(picture).first.scroll_into_view_if_needed()
        page.wait_for_function(f"document.querySelector('{picture}').naturalWidth > 0")
    assert page.evaluate("window.hacked") is None

    page.get_by_label("k", exact=True).fill("2")
    expect(page.get_by_role("region", name="CSF-SAR")).to_contain_text("k = 2")
    for video in ("copy", "old", "flash"):
        play(fused.locator(f"[data-video={video}]"))

    fused.locator("[data-video=old] .vl-ask").click()
    expect(page.locator(".vl-why")).to_contain_text("1 shared commenter. The query has 4")
    fused.locator("[data-video=old] .vl-choose").click()
    expect(query).to_have_text("An AVI file")
    button(page, "Back").click()
    expect(query).to_have_text("The query")


def test_a_rating_outlives_the_kernel(jupyter, page, tiny):
    jupyter.open(page, "13_rate", collection=str(tiny.folder), methods=["CR", "SR"])
    sign_in(page, "Ann")
    assert not (tiny.folder / ratings.FILE).exists()
    play(page.locator(".vl-source"))
    first = candidate(page)
    button(page, "4 Very").click()
    expect(page.locator(".vl-done")).to_have_text("1 of 5 rated")
    second = candidate(page)
    code_cells = page.locator(".jp-CodeCell").count()
    page.keyboard.press("2")  # To JupyterLab, this key means "make the cell a heading".
    expect(page.locator(".vl-done")).to_have_text("2 of 5 rated")
    assert page.locator(".jp-CodeCell").count() == code_cells
    assert grades(tiny) == {("Ann", first): 4, ("Ann", second): 2}

    jupyter.restart_kernel(page)
    button(page, "3 Somewhat").click()  # in the form that the old kernel left behind
    expect(page.locator(".vl-status")).to_contain_text("Not saved")
    jupyter.run_all(page)
    expect(page.get_by_text("Raters so far: 1.")).to_be_visible()
    sign_in(page, " ann")
    expect(page.locator(".vl-done")).to_have_text("2 of 5 rated")
    button(page, "Previous").click()
    assert candidate(page) == second
    expect(button(page, "2 Slightly")).to_have_attribute("aria-pressed", "true")
    button(page, "5 Fully").click()
    expect(page.locator(".vl-status")).to_contain_text("is saved")
    assert grades(tiny) == {("Ann", first): 4, ("Ann", second): 5}

    (tiny.folder / ratings.FILE).write_text("no longer a database" * 10)
    button(page, "3 Somewhat").click()
    expect(page.locator(".vl-status")).to_contain_text("Not saved: cannot use the ratings")
    expect(page.locator(".vl-done")).to_have_text("2 of 5 rated")


def test_the_static_page(page, study, tiny, tmp_path):
    address = study.export(tmp_path / "for raters").as_uri()
    page.goto(address)
    sign_in(page, "Bo <i>")
    order = order_of_candidates(page, 5)
    assert sorted(order) == sorted(study.pool["video"])
    for done, video in enumerate(order, start=1):
        expect(page.locator(".vl-candidate .vl-name")).to_have_text(titles(tiny)[video])
        if video != "words":
            play(page.locator(".vl-candidate"))
        page.keyboard.press(str(done))
        expect(page.locator(".vl-done")).to_have_text(f"{done} of 5 rated")
        page.reload()
        expect(page.locator(".vl-done")).to_have_text(f"{done} of 5 rated")
    expect(page.locator(".vl-finished")).to_be_visible()
    assert page.evaluate("window.hacked") is None

    button(page, "3 Somewhat").click()  # corrects the first pair
    with page.expect_download() as download:
        button(page, "Save my answers").click()
    download.value.save_as(saved := tmp_path / "saved.json")
    assert "New answers: 5." in vidrec_lab("study", "import", tiny.folder, saved).output
    assert grades(tiny) == {("Bo <i>", v): g for v, g in zip(order, [3, 2, 3, 4, 5], strict=True)}

    orders = {tuple(order)}
    for name in ("Cy", "Di", "Ed"):
        button(page, "Change rater").click()
        sign_in(page, name)
        expect(page.locator(".vl-done")).to_have_text("0 of 5 rated")
        orders.add(tuple(order_of_candidates(page, 5)))
    assert len(orders) == 4

    page.evaluate("localStorage.clear()")  # as on another computer
    button(page, "Change rater").click()
    sign_in(page, "bo <i>")
    page.locator("[type=file]").set_input_files(saved)
    expect(page.locator(".vl-done")).to_have_text("5 of 5 rated")


def test_two_tabs_and_a_double_click_on_the_binary_page(page, study, tiny, tmp_path):
    address = vl.Study(tiny, study.lists, "binary").export(tmp_path / "page").as_uri()
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(address)
        sign_in(tab, "Ann")
    button(other, "Next").click()
    expected = {candidate(page): 5, candidate(other): 1}
    page.locator(".vl-choice").last.dblclick()
    other.keyboard.press("u")
    expect(other.locator(".vl-done")).to_have_text("1 of 5 rated")
    page.wait_for_function("localStorage.length >= 2")
    with page.expect_download() as download:
        button(page, "Save my answers").click()
    saved = json.loads(download.value.path().read_text())
    assert {answer["video"]: answer["grade"] for answer in saved["answers"]} == expected
    assert saved["scale"] == "binary"
