"""A tiny collection, Chromium, and a JupyterLab that talks to nothing but 127.0.0.1."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import av
import nbformat
import pandas as pd
import pytest
from builders import write_clip

import vidrec_lab as vl
from vidrec_lab.media import decode
from vidrec_lab.sources.assemble import Draft, create

NOTEBOOKS = Path(__file__).resolve().parents[2] / "notebooks"
PATIENCE = 180  # seconds: a cold kernel on a busy machine compiles first
# "copy" has the query's pictures and none of its commenters; "friend" is the other way round.
VIDEOS = {
    "query": ("The query", 0, "abcd"),
    "copy": ("</script><script>window.hacked = 1</script>", 0, "xy"),
    "friend": ("Costs $x$ & <b>more</b>", 1, "abc"),
    "old": ("An AVI file", 2, "ax"),
    "flash": ("An FLV file", 3, "byz"),
    "words": ("Only a title", None, "cwxyz"),
}
CODECS = {"old": ("avi", "mpeg4"), "flash": ("flv", "flv")}


def recode(source, suffix, codec):
    target = source.with_suffix(f".{suffix}")
    with av.open(str(target), "w") as container:
        stream = container.add_stream(codec, 10)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 96, 72, "yuv420p"
        for _, pixels in decode.frames(source):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode(None))
    return target


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("clips"), {}
    for video, (_, seed, _) in VIDEOS.items():
        if seed is not None:
            made = write_clip(folder / f"{video}.mp4", (30, 30), seed)
            files[video] = recode(made, *CODECS[video]) if video in CODECS else made
    return files


@pytest.fixture(scope="session")
def pristine(tmp_path_factory, clips):
    titles = pd.DataFrame(
        [(v, t) for v, (t, _, _) in VIDEOS.items()], columns=["video_id", "title"]
    )
    pairs = [(video, user) for video, (_, _, users) in VIDEOS.items() for user in users]
    comments = pd.DataFrame(pairs, columns=["video_id", "user_id"])
    draft = Draft(titles.assign(source=titles["video_id"] == "query"), comments, media=clips)
    return create(draft, tmp_path_factory.mktemp("pristine") / "tiny", origin="synthetic")


@pytest.fixture
def tiny(pristine, tmp_path):
    """A copy that a test may rate in."""
    return vl.Collection.open(shutil.copytree(pristine.folder, tmp_path / "tiny"))


@pytest.fixture
def study(tiny):
    return vl.Study(tiny, vl.run({"CR": vl.Content(), "SR": vl.Social()}, tiny, ["query"]))


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--no-first-run",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    context = chromium.new_context(viewport={"width": 1400, "height": 1000})
    context.set_default_timeout(PATIENCE * 1000)
    hosts = set()
    context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield context.new_page()
    context.close()
    assert hosts <= {None, "127.0.0.1"}


class Jupyter:
    """A JupyterLab server whose every folder lies under `home`."""

    def __init__(self, home):
        self.home, self.token = home, secrets.token_hex(16)
        folders = ["CONFIG", "DATA", "RUNTIME"]
        environment = {f"JUPYTER_{name}_DIR": str(home / name) for name in folders} | {
            "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
            "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
            "IPYTHONDIR": str(home / "ipython"),
        }
        self.set("apputils-extension/notification", fetchNews="false", checkForUpdates=False)
        self.set("notebook-extension/tracker", windowingMode="none")
        options = [
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            "--port=0",
            f"--IdentityProvider.token={self.token}",
            f"--ServerApp.root_dir={home}",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
            "--LabApp.expose_app_in_browser=True",
        ]
        with (home / "server.log").open("w") as log:
            self.server = subprocess.Popen(
                [sys.executable, "-m", "jupyterlab", *options],
                env=os.environ | environment,
                stdout=log,
                stderr=log,
            )

    def set(self, plugin, **values):
        path = self.home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))

    def port(self):
        deadline = time.monotonic() + PATIENCE
        # The server writes this page after the file that holds its port.
        while not any(self.home.glob("RUNTIME/jpserver-*-open.html")):
            alive = self.server.poll() is None and time.monotonic() < deadline
            assert alive, (self.home / "server.log").read_text()
            time.sleep(0.1)
        return json.loads(next(self.home.glob("RUNTIME/jpserver-*.json")).read_text())["port"]

    def open(self, page, name, **parameters):
        """Show one of the kit's notebooks with these parameters, and run it."""
        notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
        cell = next(c for c in notebook.cells if "parameters" in c.metadata.get("tags", ()))
        parameters["out"] = str(self.home / "out")
        cell.source += "".join(f"\n{key} = {value!r}" for key, value in parameters.items())
        space = secrets.token_hex(4)
        nbformat.write(notebook, self.home / f"{space}.ipynb")
        address = f"http://127.0.0.1:{self.port()}/lab/workspaces/{space}/tree/{space}.ipynb"
        page.goto(f"{address}?token={self.token}")
        self.run_all(page)

    def run_all(self, page):
        panel = "window.jupyterapp?.shell.currentWidget"
        page.wait_for_function(f"{panel}?.sessionContext?.session?.kernel?.status === 'idle'")
        assert page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")

    def restart_kernel(self, page):
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")

    def stop(self):
        self.server.terminate()
        try:
            self.server.wait(30)
        except subprocess.TimeoutExpired:
            self.server.kill()


@pytest.fixture(scope="module")
def jupyter(chromium, tmp_path_factory):
    started = Jupyter(tmp_path_factory.mktemp("jupyter"))
    yield started
    started.stop()
