"""A JupyterLab of the tests' own, and a notebook in it as a user drives one."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
from browsers import PATIENCE

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
_PANEL = "window.jupyterapp?.shell.currentWidget"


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
        self.set("docmanager-extension/plugin", autosave=False)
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

    def stop(self):
        self.server.terminate()
        try:
            self.server.wait(30)
        except subprocess.TimeoutExpired:
            self.server.kill()


class Notebook:
    """One of the kit's notebooks with these parameters, or an empty one, in a window of its own."""

    def __init__(self, jupyter, chromium, name=None, **parameters):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
        if name:
            notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
            cell = next(c for c in notebook.cells if "parameters" in c.metadata.get("tags", ()))
            parameters["out"] = str(jupyter.home / "out")
            cell.source += "".join(f"\n{key} = {value!r}" for key, value in parameters.items())
        notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
        space = secrets.token_hex(4)
        self.path, self.hosts = jupyter.home / f"{space}.ipynb", set()
        nbformat.write(notebook, self.path)
        self.context = chromium.new_context(viewport={"width": 1280, "height": 800})
        self.context.set_default_timeout(PATIENCE * 1000)
        self.context.on("request", lambda request: self.hosts.add(urlsplit(request.url).hostname))
        self.page = self.context.new_page()
        address = f"http://127.0.0.1:{jupyter.port()}/lab/workspaces/{space}/tree/{space}.ipynb"
        self.page.goto(f"{address}?token={jupyter.token}")
        self.wait()

    def wait(self):
        self.page.wait_for_function(f"{_PANEL}?.sessionContext?.session?.kernel?.status === 'idle'")

    def command(self, name):
        return self.page.evaluate("name => jupyterapp.commands.execute(name)", name)

    def show(self, code):
        """Leave only this cell and one below it, and run it with Shift+Enter."""
        self.page.evaluate(
            f"""source => {{
                const notebook = {_PANEL}.content, cells = notebook.model.sharedModel;
                const old = cells.cells.length;
                cells.insertCells(old, [source, "# the next cell"].map(
                    source => ({{ cell_type: "code", source }})));
                cells.deleteCellRange(0, old);
            }}""",
            code,
        )
        self.page.wait_for_function("document.querySelectorAll('.jp-Cell').length === 2")
        self.page.locator(".jp-CodeCell .cm-line").first.click()
        self.page.keyboard.press("Shift+Enter")

    def execute(self, code):
        """Run code in the notebook's kernel, in no cell."""
        reply = self.page.evaluate(
            f"""async code => (await {_PANEL}.sessionContext.session.kernel
                .requestExecute({{ code }}).done).content""",
            code,
        )
        assert reply["status"] == "ok", reply

    def start(self, code):
        """The same, without waiting for its end."""
        kernel = f"{_PANEL}.sessionContext.session.kernel"
        self.page.evaluate(f"code => void {kernel}.requestExecute({{ code }})", code)

    def restart(self):
        self.page.evaluate(f"{_PANEL}.sessionContext.restartKernel()")
        self.wait()

    def button(self, name):
        return self.page.locator(".vl").get_by_role("button", name=name, exact=True)

    def close(self):
        self.page.evaluate(f"{_PANEL}.sessionContext.shutdown()")
        self.context.close()
        assert self.hosts <= {None, "127.0.0.1"}
