"""The explorer: several methods' lists side by side, and why a video is in one."""

import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import traitlets

from vidrec_lab.algorithms import papers
from vidrec_lab.collection import Collection
from vidrec_lab.evaluation.pooling import source_videos
from vidrec_lab.recommenders.base import Recommender, notes_of
from vidrec_lab.recommenders.content import Content, CuboidRanker, resolve_signal
from vidrec_lab.recommenders.engine import Memory
from vidrec_lab.recommenders.fusion import Fusion
from vidrec_lab.recommenders.named import method
from vidrec_lab.support.errors import DataWarning, InputError, Unsupported
from vidrec_lab.support.stages import name_of
from vidrec_lab.ui import evidence, finder
from vidrec_lab.ui.columns import Column
from vidrec_lab.ui.widget import Json, MediaWidget, assets, cards

Methods = Sequence[str] | Mapping[str, str | Recommender]
_COLUMNS = ["method", "rank", "video", "title", "score", "content", "social"]


def default_methods(videos: Collection, content: str = "auto") -> list[str]:
    """The names of each signal alone and fused, as far as the collection has them."""
    social = videos.has("commenters")
    try:
        signal = resolve_signal(videos, content)
    except Unsupported:
        if content != "auto":
            raise
        return ["SR", "SR-SAR"] if social else ["popularity"]
    if social:
        return ["CR", "SR", "CSF", "CSF-SAR"]
    if signal == "cuboid":
        return ["CR", "CR-DTW", "TF-IDF" if videos.has("text") else "CR-ERP"]
    return ["CR"]


def _named(name: str, content: str) -> Recommender:
    # One content signal is offered to every column, and not all have a use for it.
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return method(name) if content == "auto" else method(name, content=content)


def _content_of(column: Column) -> Content | None:
    part = column.method.content if isinstance(column.method, Fusion) else column.method
    return part if isinstance(part, Content) else None


class Explorer(MediaWidget):
    """What `explore` returns. `video`, `omega` and `k` follow the controls, and can be set."""

    _esm = assets("common.js", "kernel.js", "why.js", "finder.js", "explorer.js")
    video = traitlets.Unicode()
    omega = traitlets.Float(papers.OMEGA)
    k = traitlets.Int(papers.K)
    _shown = traitlets.Dict().tag(sync=True)

    def __init__(self, videos: Collection, methods: Methods, top: int, content: str) -> None:
        if top < 1:
            raise InputError(f"top must be 1 or more, not {top}")
        super().__init__(videos, {"find": self._find, "why": self._why, "set": self._set})
        self._videos, self._publishing, shared = videos, threading.Lock(), Memory(videos)
        methods = [methods] if isinstance(methods, str) else methods
        if not isinstance(methods, Mapping):
            methods = {name: name for name in methods or default_methods(videos, content)}
        self._columns = {
            name: Column(
                _named(given, content) if isinstance(given, str) else given,
                live=isinstance(given, str),
                videos=videos,
                top=top,
                memory=shared,
                changed=self._publish,
            )
            for name, given in methods.items()
        }
        self._words = (videos.videos["title"] + " " + videos.videos["video_id"]).str.casefold()

    @traitlets.validate("video", "omega", "k")
    def _checked(self, proposal: Any) -> Any:
        name, value = proposal["trait"].name, proposal["value"]
        if name == "video":
            self._videos.rows([value])
        else:
            method("CSF-SAR", **{name: value})
        return value

    def _set(self, name: str, value: object) -> None:
        if name in ("video", "omega", "k"):
            setattr(self, name, value)

    @property
    def _query(self) -> int:
        return int(self._videos.rows([self.video])[0])

    @traitlets.observe("video", "omega", "k")
    def _refresh(self, _change: Any) -> None:
        if self.video:
            for column in self._columns.values():
                column.ask(self.video, self.omega, self.k)
            self._publish()

    def _publish(self) -> None:
        with self._publishing:
            self._shown = {
                "data": self._videos.label,
                "query": cards(self._videos, [self._query])[0],
                "omega": self.omega,
                "k": self.k,
                "columns": [
                    column.shown | {"name": name, "sliders": column.sliders}
                    for name, column in self._columns.items()
                ],
            }

    def _find(self, text: str, start: int, count: int) -> Json:
        rows = finder.matches(self._videos.ids, self._words, text)
        return {"total": len(rows), "cards": cards(self._videos, rows[start : start + count])}

    @property
    def methods(self) -> list[str]:
        """The names of the columns."""
        return list(self._columns)

    def _wait(self) -> None:
        for column in self._columns.values():
            column.ready.wait()

    def lists(self) -> pd.DataFrame:
        """The lists on show, once every column has finished.

        Beside each `score` stand the terms that add up to it: `content` and `social` for Eq. 9 of
        Zhou et al., and a column for each term of a method that names its own, as CSF+ does.
        """
        self._wait()
        rows = [
            dict(found["terms"])
            | {"method": name, "rank": rank, "video": found["id"]}
            | {"title": found["title"], "score": found["score"]}
            for name, column in self._columns.items()
            for rank, found in enumerate(column.shown["results"], start=1)
        ]
        table = pd.DataFrame(rows)
        return table.reindex(columns=list(dict.fromkeys([*_COLUMNS, *table.columns])))

    def why(self, video: str, column: str) -> Json:
        """What a video shares with the query.

        Returns:
            `people` (the shared commenters), `content` (the content relevance) and `shots` (the
            matched cuboid signatures). Each is None where the collection or columns give none.
        """
        self._wait()
        return self._why(str(video), column)

    def _why(self, video: str, column: str) -> Json:
        if column not in self._columns:
            raise InputError(f"no column {column!r}; the explorer has {', '.join(self._columns)}")
        videos, query, row = self._videos, self._query, int(self._videos.rows([video])[0])
        people = evidence.shared_people(videos, query, row) if videos.incidence.nnz else None
        found: Json = {"people": people, "content": None, "shots": None}
        # What the videos have in common is of interest even where the score ignores it.
        filled = (other for other in self._columns.values() if other.shown["results"])
        source = next(filter(_content_of, [self._columns[column], *filled]), None)
        if source is None or (how := _content_of(source)) is None:
            return found
        try:
            ranker = source.memory.ranker(how)
        except Unsupported:
            return found
        signal = notes_of(ranker)[0].removeprefix("content: ")
        relevance = float(ranker.scores(np.array([query]))[0, row])
        found["content"] = {"signal": signal, "measure": "cosine", "value": relevance}
        if isinstance(cuboids := getattr(ranker, "original", ranker), CuboidRanker):
            found["content"]["measure"] = name_of(how.measure)
            found["shots"] = evidence.matched_shots(cuboids, query, row)
        return found

    def __repr__(self) -> str:
        return f"<Explorer of {self._videos.label}; open it in JupyterLab, or call .lists()>"


def explore(
    videos: Collection,
    video: str | int | None = None,
    methods: Methods = (),
    *,
    top: int = 10,
    omega: float = papers.OMEGA,
    k: int = papers.K,
    content: str = "auto",
) -> Explorer:
    """Browse the recommendations for a video, as the last line of a JupyterLab cell.

    It returns at once, and each column fills in when its method has finished.

    Args:
        videos: The collection.
        video: The first query's id; by default a popular video.
        methods: Names, `module:Name` among them, or a mapping from headings to names and to
            recommenders. The sliders move the methods given by name; a recommender keeps its own
            settings.
        top: The length of each list.
        omega, k: Where the sliders start.
        content: The content signal of the methods given by name.

    >>> titles = {"video_id": ["a", "b", "c"], "title": ["red fox", "blue whale", "red bird"]}
    >>> videos = Collection.from_tables(videos=pd.DataFrame(titles))
    >>> explore(videos, "a").lists().round(2)
      method  rank video     title  score  content  social
    0     CR     1     c  red bird   0.37     0.37     0.0
    """
    explorer = Explorer(videos, methods, top, content)
    explorer.omega, explorer.k = omega, k
    explorer.video = source_videos(videos)[0] if video is None else str(video)
    return explorer
