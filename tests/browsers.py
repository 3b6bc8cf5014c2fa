"""A tab that is driven alike in Chromium and in Firefox, for the static rating page.

Playwright cannot drive the Firefox that Debian ships, so that one is spoken to in WebDriver BiDi.
"""

import itertools
import json
import os
import subprocess
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

from websockets.sync.client import connect

PATIENCE = int(os.environ.get("BROWSER_PATIENCE", 120))  # seconds; a cold kernel compiles first


def eventually(look, expected=True):
    """Wait until `look()` gives what is expected."""
    deadline = time.monotonic() + PATIENCE
    while (found := look()) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    assert found == expected, found


class Tab:
    """What a rater does, in terms of the few things that each browser's tab provides."""

    def text(self, selector):
        return self.js(f"document.querySelector({json.dumps(selector)})?.textContent ?? ''")

    def shows(self, selector, words):
        eventually(lambda: words if words in (found := self.text(selector)) else found, words)

    def click(self, words="", selector="button", count=1):
        """Click the element that holds these words, once it takes clicks."""
        found = f"""[...document.querySelectorAll({json.dumps(selector)})].find(node =>
            node.textContent.includes({json.dumps(words)}) && node.ariaDisabled !== 'true')"""
        self.front()
        eventually(lambda: self.js(f"Boolean({found})"))
        box = self.js(f"{found}.getBoundingClientRect().toJSON()")
        self.mouse(int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2), count)

    def sign_in(self, name):
        self.click(selector="[type=text]")
        self.keys(name)
        self.click("Start")

    def grade(self, keys, gap=0):
        """Press keys, once the form takes them, and wait until the first one has counted."""
        eventually(lambda: self.js("document.querySelector('[aria-disabled=true]') === null"))
        self.js("document.querySelector('.vl-status').textContent = ''")
        self.keys(keys, gap)
        self.shows(".vl-status", "is kept")

    def candidate(self):
        return self.js("document.querySelector('.vl-candidate').dataset.video")


class ChromiumComputer:
    """A browser's storage, shared by its tabs."""

    def __init__(self, browser):
        self.context, self.hosts = browser.new_context(), set()
        self.context.on("request", lambda request: self.hosts.add(urlsplit(request.url).hostname))

    def tab(self):
        return ChromiumTab(self.context.new_page())

    def close(self):
        self.context.close()
        assert self.hosts <= {None}


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page, self.goto, self.reload = page, page.goto, page.reload
        self.js, self.front = page.evaluate, page.bring_to_front
        page.on("dialog", lambda dialog: dialog.accept())

    def mouse(self, x, y, count=1):
        self.page.mouse.click(x, y, click_count=count)

    def keys(self, text, gap=0):
        self.front()
        self.page.keyboard.type(text, delay=gap)

    def load(self, path):
        self.page.locator("[type=file]").set_input_files(path)

    def save(self, path):
        with self.page.expect_download() as download:
            self.click("Save my answers")
        download.value.save_as(path)
        return json.loads(path.read_text("utf-8"))


class Firefox:
    """A headless Firefox with a new profile under `home`, and no way to look up a host."""

    def __init__(self, program, home):
        self.downloads, self.numbers = home / "downloads", itertools.count()
        self.downloads.mkdir()
        preferences = {
            "network.dns.disabled": True,
            "network.proxy.type": 0,
            "network.captive-portal-service.enabled": False,
            "network.connectivity-service.enabled": False,
            "browser.download.folderList": 2,
            "browser.download.dir": str(self.downloads),
            "browser.download.alwaysOpenPanel": False,
            "dom.ipc.processPrelaunch.enabled": False,
        }
        lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in preferences.items())
        (home / "user.js").write_text("\n".join(lines))
        options = ["--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0"]
        with (home / "log").open("w") as log:
            self.process = subprocess.Popen(
                [program, *options], env=os.environ | {"HOME": str(home)}, stdout=log, stderr=log
            )
        try:
            served = home / "WebDriverBiDiServer.json"
            eventually(lambda: served.exists() and served.read_text().strip().endswith("}"))
            port = json.loads(served.read_text())["ws_port"]
            address, self.open = f"ws://127.0.0.1:{port}/session", ExitStack()
            self.socket = self.open.enter_context(connect(address, proxy=None, ping_interval=None))
            accepting = {"unhandledPromptBehavior": {"default": "accept"}}
            self.send("session.new", capabilities={"alwaysMatch": accepting})
        except BaseException:
            self.process.kill()
            raise

    def send(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(PATIENCE))).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def close(self):
        self.open.close()
        self.process.terminate()
        self.process.wait(PATIENCE)


class FirefoxComputer:
    """A container, which has storage of its own."""

    def __init__(self, browser):
        self.browser, self.container = browser, browser.send("browser.createUserContext")

    def tab(self):
        made = self.browser.send("browsingContext.create", type="tab", **self.container)
        return FirefoxTab(self.browser, made["context"])

    def close(self):
        self.browser.send("browser.removeUserContext", **self.container)


class FirefoxTab(Tab):
    def __init__(self, browser, context):
        self.browser, self.context = browser, context

    def _send(self, method, **params):
        return self.browser.send(method, context=self.context, **params)

    def _evaluate(self, expression):
        target = {"context": self.context}
        reply = self.browser.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return reply["result"]

    def _act(self, kind, actions):
        self.front()
        self._send("input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def js(self, expression):
        return json.loads(self._evaluate(f"JSON.stringify(({expression}) ?? null)")["value"])

    def goto(self, address):
        self._send("browsingContext.navigate", url=address, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", wait="complete")

    def front(self):
        self._send("browsingContext.activate")

    def mouse(self, x, y, count=1):
        click = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *click * count])
        self._send("input.releaseActions")  # or the next click would be part of a double one

    def keys(self, text, gap=0):
        pause = {"type": "pause", "duration": gap}
        presses = [
            [{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}, pause]
            for key in text
        ]
        self._act("key", [step for press in presses for step in press])

    def load(self, path):
        picker = {"sharedId": self._evaluate("document.querySelector('[type=file]')")["sharedId"]}
        self._send("input.setFiles", element=picker, files=[str(path)])

    def save(self, path):
        def finished():
            return [one for one in self.browser.downloads.glob("*.json") if one.stat().st_size]

        self.click("Save my answers")
        eventually(lambda: len(finished()), 1)
        finished()[0].replace(path)
        return json.loads(path.read_text("utf-8"))
