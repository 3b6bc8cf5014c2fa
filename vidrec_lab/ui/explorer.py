"""The explorer: several methods' lists side by side, and why a video is in one."""

import base64
import re
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import pandas as pd
import traitlets

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.zhou.emd import sim_c
from vidrec_lab.algorithms.zhou.measures import matching
from vidrec_lab.collection import Collection
from vidrec_lab.collection.schema import NOBODY
from vidrec_lab.evaluation.pooling import source_videos
from vidrec_lab.recommenders.base import Recommender, notes_of
from vidrec_lab.recommenders.content import Content, CuboidRanker, content_signals, resolve_signal
from vidrec_lab.recommenders.fusion import Fusion
from vidrec_lab.recommenders.named import method
from vidrec_lab.recommenders.sharing import Memory
from vidrec_lab.support.errors import DataWarning, InputError
from vidrec_lab.support.stages import name_of
from vidrec_lab.ui.columns import Column
from vidrec_lab.ui.widget import Json, MediaWidget, assets, cards

Methods = Sequence[str] | Mapping[str, str | Recommender]
_PAIRS_SHOWN, _MATRIX_SIDE = 4, 300
_COLUMNS = ["method", "rank", "video", "title", "score", "content", "social"]


def default_methods(videos: Collection, content: str = "auto") -> list[str]:
    """The names of each signal alone and fused, as far as the collection has them."""
    if content == "auto" and not content_signals(videos):
        return ["SR", "SR-SAR"] if videos.has("commenters") else ["popularity"]
    moving = resolve_signal(videos, content) == "cuboid"
    if videos.has("commenters"):
        return ["CR", "SR", "CSF", "CSF-SAR"]
    return ["CR", "CR-DTW", "TF-IDF" if videos.has("text") else "CR-ERP"] if moving else ["CR"]


def _named(name: str, content: str) -> Recommender:
    # One content signal is offered to every column, and not all have a use for it.
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return method(name) if content == "auto" else method(name, content=content)


def _shared_people(videos: Collection, query: int, video: int) -> Json:
    """The number of `shared` commenters, that of each video, and whether one owner has both."""
    where, who = videos.comments["video"].to_numpy(), videos.comments["user"].to_numpy()
    ours, theirs = (np.unique(who[where == row]) for row in (query, video))
    owners = videos.videos["owner"].to_numpy()
    return {
        "shared": len(np.intersect1d(ours, theirs, assume_unique=True)),
        "query": len(ours),
        "video": len(theirs),
        "same_owner": bool(owners[query] == owners[video] != NOBODY),
    }


def _matched_shots(ranker: CuboidRanker, query: int, video: int) -> Json | None:
    """The SimC matrix, kJ's matching on it, and the best match of the best pairs of shots.

    None if either video has no signatures.
    """
    series, how = ranker.series, ranker.measure
    if not len(series[query]) or not len(series[video]):
        return None
    distances = how.distances(series[query], series[video])
    similarities = sim_c(distances, how.scale)
    cells = np.column_stack(matching(distances, how.scale, how.threshold)).tolist()
    ours, theirs = series.span(query), series.span(video)
    times = series.times[ours].tolist(), series.times[theirs].tolist()
    best: dict[tuple[int, int], Json] = {}
    for row, column in sorted(cells, key=lambda cell: -similarities[*cell]):
        pair = {"cell": [row, column], "times": [times[0][row], times[1][column]]}
        shots = series.shots[ours][row], series.shots[theirs][column]
        best.setdefault(shots, pair | {"similarity": float(similarities[row, column])})
    size = [min(side, _MATRIX_SIDE) for side in similarities.shape[::-1]]
    small = cv2.resize(255 * similarities / similarities.max(), size, interpolation=cv2.INTER_AREA)
    png = cv2.imencode(".png", cv2.applyColorMap(small.astype(np.uint8), cv2.COLORMAP_VIRIDIS))[1]
    return {
        "matrix": f"data:image/png;base64,{base64.b64encode(png.tobytes()).decode()}",
        "highest": float(similarities.max()),
        "shape": list(distances.shape),
        "matched": cells,
        "pairs": list(best.values())[:_PAIRS_SHOWN],
    }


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
        super().__init__(videos, {"find": self._find, "why": self._why, "set": self.set_trait})
        self._videos, self._publishing, shared = videos, threading.Lock(), Memory(videos)
        methods = [methods] if isinstance(methods, str) else methods
        if not isinstance(methods, Mapping):
            methods = {name: name for name in methods or default_methods(videos, content)}
        self._columns: dict[str, Column] = {}
        for name, given in methods.items():
            how, live = (_named(given, content), True) if isinstance(given, str) else (given, False)
            self._columns[name] = Column(how, live, videos, top, shared, self._publish)
        self._words = (videos.videos["title"] + " " + videos.videos["video_id"]).str.casefold()

    @traitlets.validate("video", "omega", "k")
    def _checked(self, proposal: Any) -> Any:
        name, value = proposal["trait"].name, proposal["value"]
        if name == "video":
            self._videos.rows([value])
        else:
            method("CSF-SAR", **{name: value})
        return value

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
                "query": cards(self._videos, self._videos.rows([self.video]))[0],
                "omega": self.omega,
                "k": self.k,
                "columns": [
                    column.shown | {"name": name, "sliders": column.sliders}
                    for name, column in self._columns.items()
                ],
            }

    def _find(self, text: str, start: int, count: int) -> Json:
        """A page of the videos that have every word. The very id comes first, then whole words."""
        found, wanted = self._words, text.casefold().split()
        for word in wanted:
            found = found[found.str.contains(word, regex=False)]
        fit = (self._videos.ids[found.index] == text.strip()) * (len(wanted) + 1)
        for word in wanted:
            whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
            fit += np.array([bool(whole.search(one)) for one in found], int)
        rows = found.index[np.argsort(-fit, kind="stable")][start : start + count]
        return {"total": len(found), "cards": cards(self._videos, rows)}

    @property
    def methods(self) -> list[str]:
        """The names of the columns."""
        return list(self._columns)

    def lists(self) -> pd.DataFrame:
        """The lists on show, once every column has finished.

        Beside each `score` stand the terms that add up to it: `content` and `social` for Eq. 9 of
        Zhou et al., and a column for each term of a method that names its own, as CSF+ does.
        """
        for column in self._columns.values():
            column.ready.wait()
        rows = [
            dict(found["terms"])
            | {"method": name, "rank": rank, "video": found["id"]}
            | {"title": found["title"], "score": found["score"]}
            for name, column in self._columns.items()
            for rank, found in enumerate(column.shown["results"], start=1)
        ]
        table = pd.DataFrame(rows)
        return table.reindex(columns=list(dict.fromkeys([*_COLUMNS, *table.columns])))

    def _why(self, video: str, column: str) -> Json:
        """What a video shares with the query: `people`, `content` and `shots`, or None for each."""
        videos, (query, row) = self._videos, self._videos.rows([self.video, video])
        people = _shared_people(videos, query, row) if videos.incidence.nnz else None
        found: Json = {"people": people, "content": None, "shots": None}
        # What the videos have in common is of interest even where the score ignores it.
        for one in [self._columns[column], *self._columns.values()]:
            how = one.method.content if isinstance(one.method, Fusion) else one.method
            if isinstance(how, Content) and one.shown["results"]:
                break
        else:
            return found
        ranker = one.memory.ranker(how)
        signal = notes_of(ranker)[0].removeprefix("content: ")
        relevance = float(ranker.scores(np.array([query]))[0, row])
        found["content"] = {"signal": signal, "measure": "cosine", "value": relevance}
        if isinstance(cuboids := getattr(ranker, "original", ranker), CuboidRanker):
            found["content"]["measure"] = name_of(how.measure)
            found["shots"] = _matched_shots(cuboids, query, row)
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
