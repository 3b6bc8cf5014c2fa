import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from builders import fill

from vidrec_lab.sources import crawl, download, fetch, recipes
from vidrec_lab.sources.folder import import_folder


@pytest.fixture(autouse=True)
def no_live_site(monkeypatch):
    """Take away the real addresses, so that no test can reach them by mistake."""
    monkeypatch.setattr(crawl, "youtube_dl", None)
    monkeypatch.setattr(fetch, "PUBLISHER", "")
    monkeypatch.setattr(recipes, "PUBLIC_HOST", "")
    monkeypatch.setattr(download, "FIRST_WAIT", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    """Starting workers takes longer than these small files do."""
    monkeypatch.setattr("joblib.cpu_count", lambda **_: 1)


@pytest.fixture
def load(tmp_path, tmp_path_factory):
    """Import {name: content}, each time from a new folder, into the test's one collection."""

    def imported(files, reader=import_folder, **options):
        return reader(fill(tmp_path_factory.mktemp("in"), files), tmp_path / "c", **options)

    return imported


@pytest.fixture
def serve():
    """Start a server on 127.0.0.1 for `answer(path, headers, body) -> status, headers, bytes`."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, data = answer(self.path, self.headers, body)
                self.send_response(status)
                for name, value in ({"Content-Length": len(data)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *_: None  # a killed client leaves a broken pipe
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
