"""The user study of Zhou et al. 5.1, and the related-or-not labelling of Wu et al."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count, repeat
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection, ratings
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.media import preview
from vidrec_lab.evaluation import pooling
from vidrec_lab.evaluation.statistics import agreement
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import InputError, MediaError, Unsupported
from vidrec_lab.support.files import atomic_folder, is_vacant
from vidrec_lab.support.parallel import progress
from vidrec_lab.support.paths import user_path
from vidrec_lab.support.threads import thread_count
from vidrec_lab.ui import answers
from vidrec_lab.ui.widget import Json, MediaWidget, assets, cards

_WORDS = ("Not at all", "Slightly", "Somewhat", "Very", "Fully")
# Each scale's question and choices. A choice is a key, a grade and a label.
SCALES = {
    "five": (
        "How relevant is the candidate to the source video?",
        [(str(grade), grade, label) for grade, label in enumerate(_WORDS, start=1)],
    ),
    "binary": (
        "Is the candidate related to the source video?",
        [("u", 1, "Unrelated"), ("r", 5, "Related")],
    ),
}
_DESCRIPTION_LENGTH = 400


class Form(MediaWidget):
    """The rating form in JupyterLab. Its state, which a notebook may save, holds no one's name."""

    _esm = assets("common.js", "kernel.js", "pairs.js", "form.js", "study.js")

    def __repr__(self) -> str:
        return "<The rating form; run this cell in JupyterLab to see it>"


class Study:
    """Pools the lists of several methods, and asks raters about each pair once.

    Answers live in the collection's folder, where every experiment finds them. So does the study
    itself, from its export or its first answer on.

    Args:
        videos: The collection.
        lists: Any run. By default the remembered study goes on, with its scale and raters; without
            one, `pooling.study_lists(videos)` gives the lists that the notebooks will compare.
        scale: "five" for grades from 1 to 5, or "binary". By default it is that of the answers so
            far, or else of the remembered study, or else "five".
        seed: Shuffles each rater's pairs.
        raters: Names among which to split the pairs. By default everyone rates every pair.
        overlap: The share of the pairs that all of those raters get; by default 0.2.

    >>> titles = {"video_id": ["a", "b", "c"], "title": ["red fox", "red car", "red bird"]}
    >>> videos = Collection.from_tables(videos=pd.DataFrame(titles))
    >>> print(Study(videos, pooling.study_lists(videos, ["CR"], ["a"], top=5)).summary())
    The pool has 2 pairs from 1 method(s) and 1 source(s). A rater gets 2 pairs: about a minute.
    """

    def __init__(
        self,
        videos: Collection,
        lists: Run | None = None,
        scale: str | None = None,
        seed: int = 0,
        *,
        raters: Sequence[str] | None = None,
        overlap: float | None = None,
    ) -> None:
        if scale is not None and scale not in SCALES:
            raise InputError(f"unknown scale {scale!r}; choose from {', '.join(SCALES)}")
        if not any([*videos.playable["path"], *videos.pictures["path"], *videos.texts]):
            raise Unsupported(f"{videos.name} has no media or titles to show to raters")
        kept = answers.recall(videos) if lists is None else {}
        if replaced := answers.replaced(kept.get("shown", {}).items(), videos):
            warn(f"{replaced[0]!r} has changed since the study began, so its pool is made anew")
            del kept["lists"]
        self.videos, self.seed = videos, seed
        self.lists: Run = lists or kept.get("lists") or pooling.study_lists(videos)
        before = kept.get("settings", {"scale": "five", "raters": (), "overlap": 0.2})
        self.scale: str = scale or next(iter(ratings.scales(videos.folder)), before["scale"])
        self.raters = _distinct(before["raters"] if raters is None else raters)
        if overlap is not None and not self.raters:
            raise InputError("an overlap needs the raters among whom to split the pairs")
        self._overlap = before["overlap"] if overlap is None else overlap
        self.pool = pooling.pool(self.lists)
        self._asked = pooling.assignments(self.lists, self.raters, self._overlap)
        self._rows = np.unique(videos.rows(self.pool.to_numpy().ravel()))
        self._shown, self._remembered = answers.digests(videos, videos.ids[self._rows]), False

    def _pairs_of(self, rater: str) -> pd.DataFrame:
        """The pairs that a rater is asked about. One whom the split does not name has them all."""
        name = answers.rater_name(rater, self.raters) if rater else ""
        return self._asked[self._asked["rater"].isin(["", name]) | (name not in self.raters)]

    def plan(self) -> pd.DataFrame:
        """What rating to each `depth` takes: `pairs`, and a rater's `pairs_each` and `hours_each`.

        The figures include those of the depths before. Hours are a guess from the clips' lengths.
        """
        rows = []
        for depth in pooling.depths(self.lists):
            shares = [self._pairs_of(rater) for rater in self.raters or [""]]
            shares = [pairs[pairs["depth"] <= depth] for pairs in shares]
            hours = max(pooling.hours(self.videos, pairs) for pairs in shares)
            rows.append((depth, sum(self._asked["depth"] <= depth), max(map(len, shares)), hours))
        return pd.DataFrame(rows, columns=["depth", "pairs", "pairs_each", "hours_each"])

    def summary(self) -> str:
        """How many pairs the study has and how long they take, in words."""
        whole = self.plan().iloc[-1]
        who = f"Each of {len(self.raters)} raters gets up to" if self.raters else "A rater gets"
        return (
            f"The pool has {len(self.pool):,} pairs from {len(self.lists.methods)} method(s) and"
            f" {len(self.lists.queries):,} source(s). {who} {whole.pairs_each:,.0f} pairs:"
            f" {pooling.in_words(whole.hours_each)}."
        )

    def _questions(self) -> Json:
        """All that a rater's browser gets. It names no method, and no rank or score."""
        answers.check_scale(self.videos, self.scale)
        table = self.videos.videos.iloc[self._rows]
        tags = table["tags"].str.replace("|", ", ")
        about = table["description"].where(table["description"] != "", tags)
        shown = zip(cards(self.videos, self._rows), about.str[:_DESCRIPTION_LENGTH], strict=True)
        whole = self.plan().iloc[-1]
        return {
            "collection": self.videos.name,
            "seed": self.seed,
            "scale": self.scale,
            "question": SCALES[self.scale][0],
            "choices": SCALES[self.scale][1],
            "cards": [one | {"about": text, "seen": self._shown[one["id"]]} for one, text in shown],
            "pairs": self._asked.to_numpy().tolist(),
            "raters": self.raters,
            "size": int(whole.pairs_each),
            "time": pooling.in_words(whole.hours_each),
        }

    def form(self, rater: str = "") -> Form:
        """The form, as a cell's last line. It asks for a name unless `rater` gives one."""
        answers.home(self.videos)
        opening = {"questions": self._questions(), "rater": rater}
        return Form(self.videos, {"open": opening.copy, "grades": self._grades, "rate": self.rate})

    def _grades(self, rater: str) -> list[list[object]]:
        given = ratings.merged(self.videos, answers.rater_name(rater))
        own = given[given["rater"] == answers.rater_name(rater, given["rater"].unique())]
        return list(own[["query", "video", "grade"]].to_numpy().tolist())

    def _remember(self) -> None:
        settings = {"scale": self.scale, "raters": self.raters, "overlap": self._overlap}
        answers.remember(self.videos, self.lists, settings=settings, shown=self._shown)
        self._remembered = True

    def rate(self, rater: str, query: str | int, video: str | int, grade: int) -> None:
        """Put one answer on disk, as a click in the form does."""
        query, video, folder = str(query), str(video), answers.home(self.videos)
        grades = [choice for _, choice, _ in SCALES[self.scale][1]]
        if grade not in grades:
            raise InputError(f"the grades of this study are {grades}, not {grade!r}")
        if not (asked := self.pool.eq([query, video]).all(axis=1)).any():
            raise InputError(f"the study does not ask about {video!r} for the source {query!r}")
        answers.check_scale(self.videos, self.scale)
        name = answers.rater_name(rater, ratings.merged(self.videos)["rater"].unique())
        shown = [(one, self._shown[one]) for one in (query, video)]
        if replaced := answers.replaced(shown, Collection.open(folder)):
            raise InputError(f"{replaced[0]!r} was replaced in {folder}; open the collection again")
        if not self._remembered:
            self._remember()
        ratings.remember_rated(self.videos, self.pool[asked], folder)
        ratings.add(folder, [ratings.Answer(query, video, grade, name, scale=self.scale)])

    def export(self, folder: str | Path) -> Path:
        """Write a folder for raters without Jupyter, and return its page."""
        written = _write_page(self.videos, self._questions(), user_path(folder))
        try:
            self._remember()
        except InputError as error:  # A collection that is only readable can still be exported.
            warn(f"the study is not remembered: {error}")
        return written

    def import_answers(
        self, *paths: answers.Paths, renamed: bool = False, rater: str | None = None
    ) -> int:
        """Add the files that raters saved from the page, all or none, and count the new answers.

        Files may come in any order and more than once: a rater's latest answer to a pair stands.
        `renamed` accepts files from a collection of another name. `rater` is the name to keep one
        person's files under, as is needed when a name comes from a second browser.
        """
        return answers.import_answers(self.videos, *paths, renamed=renamed, rater=rater)

    def withdraw(self, rater: str) -> int:
        """Erase every answer that a rater gave in a form or a page, and count them."""
        given = ratings.answers(self.videos.folder)["rater"]
        name = answers.rater_name(rater, given.unique())
        if not (count := int((given == name).sum())):
            raise InputError(f"{self.videos.name} has no answers from {name!r}")
        ratings.erase(answers.home(self.videos), name)
        return count

    def answers(self) -> pd.DataFrame:
        """Each rater's latest grade for the pairs in the pool, read from disk."""
        return self.pool.merge(ratings.merged(self.videos)[[*pooling.PAIR, "grade", "rater"]])

    def progress(self) -> pd.DataFrame:
        """For each rater, their pairs `rated`, those `left`, and the `share` that is done."""
        given = self.answers().drop_duplicates([*pooling.PAIR, "rater"])
        begun = sorted(given["rater"].unique())
        rows = []
        for rater in dict.fromkeys([*begun, *(answers.rater_name(n, begun) for n in self.raters)]):
            asked = self._pairs_of(rater)[pooling.PAIR]
            rated = len(asked.merge(given[given["rater"] == rater]))
            rows.append((rater, rated, len(asked) - rated, rated / len(asked) if len(asked) else 1))
        return pd.DataFrame(rows, columns=["rater", "rated", "left", "share"])

    def claims(self) -> pd.DataFrame:
        """For each claim that ratings can decide: whether it is `ready`, and its `pairs_left`.

        A verdict also needs real data with media; without those, it is only an observation.
        """
        return pooling.decidable(self.videos, self.lists, self.answers())

    def agreement(self) -> pd.DataFrame:
        """Krippendorff's ordinal `alpha` and its interval, over the pairs rated twice or more."""
        return agreement(self.answers(), self.seed)

    def coverage(self) -> pd.DataFrame:
        """The `share` of each method's list for each source that has a rating, by cut-off."""
        return pooling.coverage(self.lists, self.answers())

    def __repr__(self) -> str:
        return f"<Study of {self.videos.label}. {self.summary()}>"


def _distinct(raters: Sequence[str]) -> tuple[str, ...]:
    if isinstance(raters, str | int):
        raise InputError(f"raters is a list of names, not {raters!r}")
    names: list[str] = []
    for typed in raters:
        if (name := answers.rater_name(str(typed), names)) in names:
            raise InputError(f"two raters are called {name!r}; give each a name of their own")
        names.append(name)
    return tuple(names)


def _write_media(videos: Collection, card: Json, number: int, folder: Path) -> None:
    """Write a video's still and clip under its number, and put their paths into its `card`."""
    try:
        if card["still"]:
            card["still"] = f"media/{number}.jpg"
            shutil.copyfile(preview.still(videos, card["id"]), folder / card["still"])
        if card["clip"]:
            card["clip"] = f"media/{number}.mp4"
            preview.write_clip(videos, card["id"], folder / card["clip"])
    except MediaError as error:
        raise MediaError(f"raters could not watch {card['id']}: {error}") from error


def _write_page(videos: Collection, questions: Json, folder: Path) -> Path:
    """Write `index.html`, and a numbered still and clip for each video in `questions`."""
    if not is_vacant(folder):
        raise InputError(f"{folder} already exists; choose a new or empty folder for the page")
    with atomic_folder(folder) as partial:
        # The folder holds other people's videos, and may well lie in a repository.
        (partial / ".gitignore").write_text("*\n", encoding="utf-8")
        (partial / "media").mkdir()
        cards = questions["cards"]
        with ThreadPoolExecutor(thread_count()) as pool:  # Converting a clip releases the GIL.
            written = pool.map(_write_media, repeat(videos), cards, count(), repeat(partial))
            list(progress(written, total=len(cards), label="Preparing clips"))
        page = jinja2.Template(assets("page.html"), autoescape=True).render(
            questions=questions,
            style=assets("common.css", "form.css"),
            script=assets("common.js", "pairs.js", "form.js", "page.js"),
        )
        (partial / "index.html").write_text(page, encoding="utf-8")
    return folder / "index.html"
