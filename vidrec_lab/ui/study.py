"""The user study of Zhou et al. 5.1, and the related-or-not labelling of Wu et al."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from weakref import WeakSet

import numpy as np
import pandas as pd

from vidrec_lab.collection import Collection, ratings
from vidrec_lab.collection.media.preview import clip_files, picture_files
from vidrec_lab.evaluation import pooling
from vidrec_lab.evaluation.agreement import agreement
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import DataWarning, InputError, Unsupported
from vidrec_lab.support.paths import user_path
from vidrec_lab.ui import answers, page, plan
from vidrec_lab.ui.decidable import decidable
from vidrec_lab.ui.widget import Json, MediaWidget, assets, cards

# Each choice is a key, a grade and a label.
SCALES = {
    "five": [
        ("1", 1, "Not at all"),
        ("2", 2, "Slightly"),
        ("3", 3, "Somewhat"),
        ("4", 4, "Very"),
        ("5", 5, "Fully"),
    ],
    "binary": [("u", 1, "Unrelated"), ("r", 5, "Related")],
}
_QUESTIONS = {
    "five": "How relevant is the candidate to the source video?",
    "binary": "Is the candidate related to the source video?",
}
_DESCRIPTION_LENGTH = 400


class Form(MediaWidget):
    """The rating form in JupyterLab. Its state, which a notebook may save, holds no one's name."""

    _esm = assets("common.js", "kernel.js", "pairs.js", "form.js", "study.js")

    def __repr__(self) -> str:
        return "<The rating form; run this cell in JupyterLab to see it>"


_open_forms: WeakSet[Form] = WeakSet()


def _current_plan(videos: Collection) -> tuple[Run, plan.Settings]:
    """The remembered study's lists and settings, or else the default ones."""
    if (planned := plan.recall(videos)) is None:
        return pooling.study_lists(videos), plan.Settings()
    if replaced := plan.replaced(planned.shown.items(), videos):
        message = f"{replaced[0]!r} has changed since the study began, so its pool is made anew"
        warnings.warn(message, DataWarning, stacklevel=3)
        return pooling.study_lists(videos), planned.settings
    return planned.lists, planned.settings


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
        if not (clip_files(videos) or picture_files(videos) or any(videos.texts)):
            raise Unsupported(f"{videos.name} has no media or titles to show to raters")
        lists, settings = _current_plan(videos) if lists is None else (lists, plan.Settings())
        if raters is not None:
            settings = replace(settings, raters=_distinct(raters))
        if overlap is not None and not settings.raters:
            raise InputError("an overlap needs the raters among whom to split the pairs")
        overlap = settings.overlap if overlap is None else overlap
        if scale is None and videos.folder is not None:
            scale = ratings.scale_of(videos.folder)
        settings = replace(settings, scale=scale or settings.scale, overlap=overlap)
        self.videos, self.lists, self.seed = videos, lists, seed
        self.scale, self.raters = settings.scale, settings.raters
        self.pool = pooling.pool(lists)
        self._asked = pooling.assignments(lists, self.raters, overlap)
        self._rows = np.unique(videos.rows(self.pool.to_numpy().ravel()))
        self._plan = plan.Plan(lists, settings, plan.digests(videos, videos.ids[self._rows]))
        self._remembered = False

    def _pairs_of(self, rater: str) -> pd.DataFrame:
        """The pairs that a rater is asked about. One whom the split does not name has them all."""
        name = answers.rater_name(rater, self.raters) if rater else ""
        if name not in self.raters:
            return self._asked
        return self._asked[self._asked["rater"].isin(["", name])]

    def plan(self) -> pd.DataFrame:
        """What rating to each `depth` takes: `pairs`, and a rater's `pairs_each` and `hours_each`.

        The figures include those of the depths before. Hours are a guess from the clips' lengths.
        """
        rows = []
        for depth in pooling.depths(self.lists):
            shares = [self._pairs_of(rater) for rater in self.raters or [""]]
            shares = [pairs[pairs["depth"] <= depth] for pairs in shares]
            hours = max(plan.hours(self.videos, pairs) for pairs in shares)
            rows.append(
                (depth, (self._asked["depth"] <= depth).sum(), max(map(len, shares)), hours)
            )
        return pd.DataFrame(rows, columns=["depth", "pairs", "pairs_each", "hours_each"])

    def summary(self) -> str:
        """How many pairs the study has and how long they take, in words."""
        *early, whole = self.plan().itertuples()
        who = f"Each of {len(self.raters)} raters gets up to" if self.raters else "A rater gets"
        sentences = [
            f"The pool has {len(self.pool):,} pairs from {len(self.lists.methods)} method(s) and"
            f" {len(self.lists.queries):,} source(s).",
            f"{who} {whole.pairs_each:,} pairs: {plan.in_words(whole.hours_each)}.",
        ]
        sentences += [
            f"The first {row.pairs_each:,} ({plan.in_words(row.hours_each)}) settle the top"
            f" {row.depth}."
            for row in early
            if row.pairs_each < whole.pairs_each
        ]
        return " ".join(sentences)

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
            "question": _QUESTIONS[self.scale],
            "choices": SCALES[self.scale],
            "cards": [
                card | {"about": text, "seen": self._plan.shown[card["id"]]} for card, text in shown
            ],
            "pairs": self._asked.to_numpy().tolist(),
            "raters": self.raters,
            "size": int(whole.pairs_each),
            "time": plan.in_words(whole.hours_each),
        }

    def form(self, rater: str = "") -> Form:
        """The form, as a cell's last line. It asks for a name unless `rater` gives one."""
        answers.home(self.videos)
        opening = {"questions": self._questions(), "rater": rater}
        form = Form(self.videos, {"open": opening.copy, "grades": self._grades, "rate": self.rate})
        _open_forms.add(form)
        return form

    def _grades(self, rater: str) -> list[list[object]]:
        given = answers.stored(self.videos, answers.rater_name(rater))
        own = given[given["rater"] == answers.rater_name(rater, given["rater"].unique())]
        return list(own[["query", "video", "grade"]].to_numpy().tolist())

    def _remember(self) -> None:
        plan.remember(self.videos, self._plan)
        self._remembered = True

    def rate(self, rater: str, query: str | int, video: str | int, grade: int) -> None:
        """Put one answer on disk, as a click in the form does."""
        query, video, folder = str(query), str(video), answers.home(self.videos)
        grades = [choice for _, choice, _ in SCALES[self.scale]]
        if grade not in grades:
            raise InputError(f"the grades of this study are {grades}, not {grade!r}")
        if not ((self.pool["query"] == query) & (self.pool["video"] == video)).any():
            raise InputError(f"the study does not ask about {video!r} for the source {query!r}")
        answers.check_scale(self.videos, self.scale)
        name = answers.rater_name(rater, answers.stored(self.videos)["rater"].unique())
        shown = [(one, self._plan.shown[one]) for one in (query, video)]
        if replaced := plan.replaced(shown, Collection.open(folder)):
            raise InputError(f"{replaced[0]!r} was replaced in {folder}; open the collection again")
        if not self._remembered:
            self._remember()
        answers.add(self.videos, [ratings.Answer(query, video, grade, name, scale=self.scale)])

    def export(self, folder: str | Path) -> Path:
        """Write a folder for raters without Jupyter, and return its page."""
        written = page.write_page(self.videos, self._questions(), user_path(folder))
        try:
            self._remember()
        except InputError as error:  # A collection that is only readable can still be exported.
            warnings.warn(f"the study is not remembered: {error}", DataWarning, stacklevel=2)
        return written

    def import_answers(
        self, *paths: answers.Paths, renamed: bool = False, rater: str | None = None
    ) -> int:
        """Add the files that raters saved from the page, and count the new answers.

        `renamed` accepts files from a collection of another name. `rater` is the name to keep one
        person's files under, as is needed when a name comes from a second browser.
        """
        added = answers.import_answers(self.videos, *paths, renamed=renamed, rater=rater)
        _tell_forms()
        return added

    def withdraw(self, rater: str) -> int:
        """Erase every answer that a rater gave in a form or a page, and count them."""
        erased = answers.withdraw(self.videos, rater)
        _tell_forms()
        return erased

    def answers(self) -> pd.DataFrame:
        """Each rater's latest grade for the pairs in the pool, read from disk."""
        return self.pool.merge(answers.stored(self.videos))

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
        """For each claim that ratings can decide: whether it is `ready`, and its `pairs_left`."""
        return decidable(self.videos, self.lists, self.answers())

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


def _tell_forms() -> None:
    for form in _open_forms:
        form.send({"changed": True})
