"""JupyterLab shows a page in a sandbox that sends no cookie, so the page must hold its figures."""

import pandas as pd
import pytest
from builders import collection_of
from jupyter_lab import Jupyter
from playwright.sync_api import expect

import vidrec_lab as vl
from vidrec_lab.report import plots


@pytest.mark.browser
def test_a_collated_report_shows_its_figures_on_a_server_with_a_token(tmp_path, chromium):
    lab = vl.Lab("mine", collection_of({"a": "x"}).save(tmp_path / "c").folder, tmp_path / "run")
    for name in ("zhou-fig10", "own"):
        lab.figure(name, plots.dots(pd.DataFrame({"method": ["m"], "mean": [1.0]})))
    vl.collate([lab.run_folder], tmp_path / "paper")
    jupyter, page = Jupyter(tmp_path), chromium.new_page()
    try:
        address = f"http://127.0.0.1:{jupyter.port()}/lab/tree/paper/report.html"
        page.goto(f"{address}?token={jupyter.token}")
        viewer = page.frame_locator(".jp-HTMLViewer iframe")
        # The viewer starts empty and then loads the page, which would cut a script short.
        expect(viewer.locator("img")).to_have_count(2)
        for image in viewer.locator("img").all():
            expect(image).not_to_have_js_property("naturalWidth", 0)
        # The viewer gives the page another base address, which a link within it must not follow.
        viewer.get_by_role("link", name="How it was run").click()
        expect(viewer.locator("#how:target")).to_have_count(1)
    finally:
        page.close()
        jupyter.stop()
