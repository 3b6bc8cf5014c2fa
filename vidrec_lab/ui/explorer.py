"""The explorer: several methods' lists side by side, and why a video is in one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import traitlets

from vidrec_lab.collection import Collection
from vidrec_lab.errors import InputError, Unsupported
from vidrec_lab.evaluation.pooling import source_videos
from vidrec_lab.recommenders.base import Recommender, notes_of
from vidrec_lab.recommenders.content import Content, CuboidRanker
from vidrec_lab.recommenders.fusion import Fusion
from vidrec_lab.recommenders.named import method
from vidrec_lab.recommenders.sar import SAR
from vidrec_lab.ui import evidence
from vidrec_lab.ui.rankings import Methods, Rankings, default_methods, named, tuned
from vidrec_lab.ui.widget import Json, MediaWidget, assets, cards, explained

_COLUMNS = ["method", "rank", "video", "title", "score", "content", "social"]


class Explorer(MediaWidget):
    """What `explore` returns. `video`, `omega` and `k` follow the controls, and can be set."""

    _esm = assets("common.js", "kernel.js", "why.js", "finder.js", "explorer.js")
    video = traitlets.Unicode().tag(sync=True)
    omega = traitlets.Float(0.7).tag(sync=True)
    k = traitlets.Int(60).tag(sync=True)
    _shown = traitlets.Dict().tag(sync=True)

    def __init__(self, videos: Collection, methods: Methods, top: int, content: str) -> None:
        super().__init__(videos, {"find": self._find, "why": self.why})
        self._videos, self._rankings = videos, Rankings(videos, top)
        methods = [methods] if isinstance(methods, str) else methods
        if not isinstance(methods, Mapping):
            methods = {name: name for name in methods or default_methods(videos, content)}
        self._live = {name for name, given in methods.items() if isinstance(given, str)}
        self._methods = {
            name: named(given, content) if isinstance(given, str) else given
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

    @property
    def _query(self) -> int:
        return int(self._videos.rows([self.video])[0])

    def _settings(self, name: str) -> Recommender:
        if name not in self._methods:
            raise InputError(f"no column {name!r}; the explorer has {', '.join(self._methods)}")
        given = self._methods[name]
        return tuned(given, self.omega, self.k) if name in self._live else given

    def _column(self, name: str) -> Json:
        settings, query = self._settings(name), self._query
        social = settings.social if isinstance(settings, Fusion) else settings
        live = name in self._live
        follows = {"omega": isinstance(settings, Fusion), "k": isinstance(social, SAR)}
        column = {
            "name": name,
            "sliders": [slider for slider in follows if live and follows[slider]],
        }
        try:
            rows, scores = self._rankings.best(settings, query)
        except Exception as error:  # One method's failure must not take the others' lists away.
            return column | {"results": [], "notes": [], "problem": explained(error)}
        results = [
            card | {"score": float(score), "parts": self._rankings.parts(settings, query, row)}
            for card, row, score in zip(cards(self._videos, rows), rows, scores, strict=True)
        ]
        return column | {"results": results, "notes": self._rankings.notes(settings), "problem": ""}

    @traitlets.observe("video", "omega", "k")
    def _refresh(self, _change: Any) -> None:
        if self.video:
            self._shown = {
                "data": self._videos.label,
                "query": cards(self._videos, [self._query])[0],
                "omega": self.omega,
                "k": self.k,
                "columns": [self._column(name) for name in self._methods],
            }

    def _find(self, text: str, start: int, count: int) -> Json:
        found = np.ones(len(self._videos), dtype=bool)
        for word in text.casefold().split():
            found &= self._words.str.contains(word, regex=False).to_numpy(bool)
        rows = np.flatnonzero(found)
        rows = rows[np.argsort(self._videos.ids[rows] != text.strip(), kind="stable")]
        return {"total": len(rows), "cards": cards(self._videos, rows[start : start + count])}

    def lists(self) -> pd.DataFrame:
        """The lists on show, with the `content` and `social` terms of each score.

        Example:
            explorer.omega = 0.3
            explorer.lists().query("method == 'CSF'")
        """
        rows = [
            (column["name"], rank, r["id"], r["title"], r["score"], *(r["parts"] or [np.nan] * 2))
            for column in self._shown["columns"]
            for rank, r in enumerate(column["results"], start=1)
        ]
        return pd.DataFrame(rows, columns=_COLUMNS)

    def why(self, video: str, column: str) -> Json:
        """What a video shares with the query: `people`, and `shots` if the column uses cuboids.

        Example:
            explorer.why(explorer.lists()["video"][0], "CR")["people"]["shared"]
        """
        videos, settings = self._videos, self._settings(column)
        row = int(videos.rows([video])[0])
        how = settings.content if isinstance(settings, Fusion) else settings
        if not isinstance(how, Content):
            # What the videos have in common is of interest even where the score ignores it.
            others = (getattr(other, "content", other) for other in self._methods.values())
            how = next((other for other in others if isinstance(other, Content)), how)
        people = evidence.shared_people(videos, self._query, row) if videos.incidence.nnz else None
        found: Json = {"people": people, "content": None, "shots": None}
        if isinstance(how, Content):
            try:
                relevance = self._rankings.score(how, self._query, row)
            except Unsupported:
                return found
            ranker = self._rankings.ranker(how)
            signal = notes_of(ranker)[0].removeprefix("content: ")
            found["content"] = {"signal": signal, "measure": "cosine", "value": relevance}
            if isinstance(ranker, CuboidRanker):
                found["content"]["measure"] = how.measure
                found["shots"] = evidence.matched_shots(ranker, self._query, row)
        return found

    def __repr__(self) -> str:
        return f"<Explorer of {self._videos.label}; open it in JupyterLab, or call .lists()>"


def explore(
    videos: Collection,
    video: str | None = None,
    methods: Methods = (),
    *,
    top: int = 10,
    omega: float = 0.7,
    k: int = 60,
    content: str = "auto",
) -> Explorer:
    """Browse the recommendations for `video`, as the last line of a JupyterLab cell.

    `methods` are names, or a mapping from headings to names and to recommenders. The sliders move
    the methods given by name; a recommender keeps its own settings.

    Example:
        vl.explore(videos)
        vl.explore(videos, "1002", {"CSF": "CSF", "mine": MyMethod()}, top=20)
    """
    explorer = Explorer(videos, methods, top, content)
    explorer.omega, explorer.k = omega, k
    explorer.video = source_videos(videos)[0] if video is None else str(video)
    return explorer
