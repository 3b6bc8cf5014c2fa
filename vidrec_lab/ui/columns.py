"""One method's list in the explorer, made in a thread so that it holds up no other column."""

import threading
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.collection import Collection
from vidrec_lab.recommenders.base import Recommender
from vidrec_lab.recommenders.content import Content
from vidrec_lab.recommenders.engine import run
from vidrec_lab.recommenders.fusion import Fusion
from vidrec_lab.recommenders.hybrid import Hybrid
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.recommenders.sharing import Memory
from vidrec_lab.recommenders.social import Social
from vidrec_lab.support import parallel
from vidrec_lab.ui.widget import Json, cards, explained

_NOTHING: Json = {"results": [], "notes": [], "problem": "", "settings": {}}


def _with_sliders(method: Recommender, omega: float, k: int) -> Recommender:
    """The method with the sliders' values, wherever it has a fusion or sub-communities."""
    if isinstance(method, Fusion | Hybrid):
        return replace(method, social=_with_sliders(method.social, omega, k), omega=omega)
    return replace(method, k=k) if isinstance(method, SAR) else method


def _sliders_of(method: Recommender) -> Json:
    if isinstance(method, Fusion | Hybrid):
        return {"omega": method.omega} | _sliders_of(method.social)
    return {"k": method.k} if isinstance(method, SAR) else {}


def _terms(method: Recommender, memory: Memory, query: int) -> dict[str, Floats]:
    """The named parts that add up to every video's score; none if the method has no such parts."""
    ranker, queries = memory.ranker(method), np.array([query])
    if hasattr(ranker, "terms"):
        return {name: scores[0] for name, scores in ranker.terms(queries).items()}
    if isinstance(method, Fusion) and method.rule == "weighted" and method.omega in (0, 1):
        method = method.social if method.omega else method.content
    if not isinstance(method, Content | Social | SAR):
        return {}
    scores = np.asarray(ranker.scores(queries)[0])
    content = scores if isinstance(method, Content) else np.zeros_like(scores)
    return {"content": content, "social": scores - content}


def _listed(method: Recommender, videos: Collection, video: str, top: int, memory: Memory) -> Json:
    query = int(videos.rows([video])[0])
    lists = run({"column": method}, videos, [video], top, memory=memory)
    if not len(rows := videos.rows(lists.table["video"])):
        return {"problem": "It finds nothing for this video, which may lack what the method reads."}
    terms = _terms(method, memory, query)
    results = [
        card | {"score": float(score), "terms": [[n, float(t[row])] for n, t in terms.items()]}
        for card, row, score in zip(cards(videos, rows), rows, lists.table["score"], strict=True)
    ]
    return {"results": results, "notes": list(lists.notes["column"])}


class Column:
    """Keeps `shown` up to date with the latest `ask`, and calls `changed` whenever it moves.

    `method` follows the sliders if it is `live`. `memory` is what the columns share.
    """

    def __init__(
        self,
        method: Recommender,
        live: bool,
        videos: Collection,
        top: int,
        memory: Memory,
        changed: Callable[[], None],
    ) -> None:
        self.method, self.sliders = method, list(_sliders_of(method)) if live else []
        self.shown: Json = _NOTHING | {"working": True, "progress": ""}
        # A slider makes fits by the hundred, which would push a costly one out of a shared memory.
        shares = self.sliders or isinstance(method, Content | Social)
        self.memory = memory if shares else Memory(videos)
        self._videos, self._top, self._changed = videos, top, changed
        self._asked: tuple[str, Json] | None = None
        self._state, self._turn = threading.Lock(), threading.Lock()
        self.ready = threading.Event()  # set while `shown` answers the latest `ask`

    def ask(self, video: str, omega: float, k: int) -> None:
        """Start on this query and these settings, unless they make no difference."""
        with self._state:
            method = _with_sliders(self.method, omega, k) if self.sliders else self.method
            asked = video, _sliders_of(method) if self.sliders else {}
            if asked == self._asked:
                return
            # The old list stays while a slider moves, but not under another query.
            stays = self._asked is not None and self._asked[0] == video
            self.shown = self.shown | ({} if stays else _NOTHING) | {"working": True}
            self.method, self._asked = method, asked
            self.ready.clear()
        # A daemon, so that Python can exit in the middle of a long fit.
        threading.Thread(target=self._work, args=(method, asked), daemon=True).start()

    def _work(self, method: Recommender, asked: tuple[str, Json]) -> None:
        parallel.watcher.set(self._report)
        with self._turn:
            if asked is not self._asked:
                return
            try:
                found = _listed(method, self._videos, asked[0], self._top, self.memory)
            except Exception as error:  # One method's failure must not take the others' lists away.
                found = {"problem": explained(error)}
        with self._state:
            if asked is not self._asked:
                return
            self.shown = _NOTHING | found | {"settings": asked[1], "working": False, "progress": ""}
            try:
                self._changed()
            finally:
                self.ready.set()

    def _report(self, progress: str) -> None:
        with self._state:
            self.shown = self.shown | {"progress": progress}
        self._changed()
