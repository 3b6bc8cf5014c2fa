"""What the widgets share: their scripts, and answers to the browser's requests."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from anywidget import AnyWidget

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.collection import Collection
from vidrec_lab.collection.media import preview
from vidrec_lab.support.errors import InputError

Json = dict[str, Any]
# What can take long has its own threads, so that it holds up no slider, answer or thumbnail.
_WORKERS = {name: ThreadPoolExecutor(2) for name in ("still", "clip", "why")}


def assets(*names: str) -> str:
    """The text of these files, end to end. Scripts joined so share their top-level names."""
    folder = files(__package__) / "assets"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def cards(videos: Collection, rows: Ints | Sequence[int]) -> list[Json]:
    """What the browser needs to show each video. One without a title goes by its id."""
    table = videos.videos.iloc[rows]
    clips, pictures = preview.files(videos, "clip"), preview.files(videos, "picture")
    return [
        {
            "id": video,
            "title": title or video,
            "clip": video in clips,
            "still": video in clips or video in pictures,
        }
        for video, title in zip(table["video_id"], table["title"], strict=True)
    ]


class MediaWidget(AnyWidget):
    """Answers `ask(name, arguments)` of kernel.js with `calls[name](**arguments)`.

    Pictures and clips travel over the kernel's own connection, so no port is opened, and they
    reach a remote JupyterLab from any folder.
    """

    _css = assets("common.css", "explorer.css", "form.css")

    def __init__(self, videos: Collection, calls: dict[str, Callable[..., Any]]) -> None:
        super().__init__()
        self._calls = calls | {
            "still": partial(preview.still, videos),
            "clip": partial(preview.clip, videos),
        }
        self.on_msg(self._receive)

    def _receive(self, _widget: AnyWidget, request: Json, _buffers: list[bytes]) -> None:
        self.send({"heard": True})  # A kernel that runs a cell cannot say so, and the page tells.
        if request["name"] in _WORKERS:
            _WORKERS[request["name"]].submit(self._reply, request)
        elif "ticket" in request:  # Without one, the browser only tries the connection.
            self._reply(request)

    def _reply(self, request: Json) -> None:
        reply, buffers = {"ticket": request["ticket"]}, []
        try:
            value = self._calls[request["name"]](**request["arguments"])
            if isinstance(value, Path):
                buffers.append(value.read_bytes())
            else:
                reply["value"] = value
        except Exception as error:  # A widget has no cell in which a traceback would be seen.
            reply["error"] = explained(error)
        self.send(reply, buffers)


def explained(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
