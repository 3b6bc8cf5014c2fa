"""The user study of Zhou et al. 5.1, and the related-or-not labelling of Wu et al."""

from pathlib import Path

import numpy as np
import pandas as pd
import traitlets

from vidrec_lab.collection import Collection
from vidrec_lab.errors import InputError, Unsupported
from vidrec_lab.evaluation import pooling
from vidrec_lab.evaluation.agreement import agreement
from vidrec_lab.media.preview import with_files
from vidrec_lab.ratings import Answer
from vidrec_lab.runs import Run
from vidrec_lab.ui import answers, page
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
    """The rating form in JupyterLab."""

    _esm = assets("common.js", "kernel.js", "form.js", "study.js")
    questions = traitlets.Dict().tag(sync=True)
    rater = traitlets.Unicode().tag(sync=True)

    def __repr__(self) -> str:
        return f"<Form for {len(self.questions.get('pairs', ())):,} pairs; open it in JupyterLab>"


class Study:
    """Pools the `lists` of several methods, and asks raters about each pair once.

    By default, the top 20 of the paper's methods for the source videos. `scale` is "five" or
    "binary". Answers live in the collection's folder, where every experiment finds them.

    Example:
        study = vl.Study(videos, vl.run(methods, videos, ["1002", "10034"], top=10))
        study.form("Ann")
        vl.evaluate(study.lists, vl.Judgments.stored(videos, "ratings"))
    """

    def __init__(
        self, videos: Collection, lists: Run | None = None, scale: str = "five", seed: int = 0
    ) -> None:
        if scale not in SCALES:
            raise InputError(f"unknown scale {scale!r}; choose from {', '.join(SCALES)}")
        if not with_files(videos) and not any(videos.texts):
            raise Unsupported(f"{videos.name} has no media or titles to show to raters")
        self.videos, self.scale, self.seed = videos, scale, seed
        self.lists = pooling.study_lists(videos) if lists is None else lists
        self.pool = pooling.pool(self.lists)
        self._rows = np.unique(videos.rows(self.pool.to_numpy().ravel()))

    def _questions(self) -> Json:
        """All that a rater's browser gets. It names no method, rank or score."""
        answers.check_scale(self.videos, self.scale)
        table = self.videos.videos.iloc[self._rows]
        tags = table["tags"].str.replace("|", ", ")
        about = table["description"].where(table["description"] != "", tags)
        shown = zip(cards(self.videos, self._rows), about.str[:_DESCRIPTION_LENGTH], strict=True)
        return {
            "collection": self.videos.name,
            "seed": self.seed,
            "scale": self.scale,
            "question": _QUESTIONS[self.scale],
            "choices": SCALES[self.scale],
            "cards": [card | {"about": text} for card, text in shown],
            "pairs": self.pool.to_numpy().tolist(),
        }

    def form(self, rater: str = "") -> Form:
        """The form, as a cell's last line. It asks for a name unless `rater` gives one.

        Example:
            study.form()
        """
        answers.home(self.videos)
        form = Form(self.videos, {"resume": self._resume, "rate": self.rate})
        form.questions, form.rater = self._questions(), rater
        return form

    def _resume(self, rater: str) -> list[list[object]]:
        given = self.answers()
        own = given[given["rater"] == answers.rater_name(rater, list(given["rater"].unique()))]
        return list(own[["query", "video", "grade"]].to_numpy().tolist())

    def rate(self, rater: str, query: str, video: str, grade: int) -> None:
        """Put one answer on disk, as a click in the form does.

        Example:
            study.rate("Ann", "1002", "77", 4)
        """
        grades = [choice for _, choice, _ in SCALES[self.scale]]
        if grade not in grades:
            raise InputError(f"the grades of this study are {grades}, not {grade!r}")
        if not ((self.pool["query"] == query) & (self.pool["video"] == video)).any():
            raise InputError(f"the study does not ask about {video!r} for the source {query!r}")
        answers.check_scale(self.videos, self.scale)
        answers.keep(self.videos, [Answer(query, video, grade, rater, scale=self.scale)])

    def export(self, folder: str | Path) -> Path:
        """Write a folder for raters without Jupyter, and return its page.

        Example:
            study.export("for-raters")
        """
        return page.write_page(self.videos, self._questions(), Path(folder))

    def import_answers(self, *paths: str | Path, renamed: bool = False) -> int:
        """Add the files that raters saved from the page, and count the new answers.

        Example:
            study.import_answers(*Path("returned").glob("*.json"))
        """
        return answers.import_answers(self.videos, *paths, renamed=renamed)

    def withdraw(self, rater: str) -> int:
        """Erase every answer that a rater gave in a form or a page, and count them.

        Example:
            study.withdraw("trial run")
        """
        return answers.withdraw(self.videos, rater)

    def answers(self) -> pd.DataFrame:
        """Each rater's latest grade for the pairs in the pool, read from disk."""
        return self.pool.merge(answers.stored(self.videos))

    def progress(self) -> pd.DataFrame:
        """For each rater, the pairs `rated`, those `left`, and the `share` that is done."""
        given = self.answers().drop_duplicates([*pooling.PAIR, "rater"])
        table = given.groupby("rater").size().reset_index(name="rated")
        pairs = len(self.pool)
        return table.assign(left=pairs - table["rated"], share=table["rated"] / pairs)

    def agreement(self) -> pd.DataFrame:
        """Krippendorff's ordinal `alpha` and its interval, over the pairs rated twice or more."""
        return agreement(self.answers(), "ordinal", self.seed)

    def coverage(self) -> pd.DataFrame:
        """The `share` of each method's list for each source that has a rating, by cut-off."""
        return pooling.coverage(self.lists, self.answers())

    def __repr__(self) -> str:
        given = self.answers()
        rated = len(given.drop_duplicates(pooling.PAIR))
        return (
            f"<Study of {self.videos.label}: sources {self.pool['query'].nunique():,},"
            f" pairs {len(self.pool):,}, rated {rated:,}, raters {given['rater'].nunique():,}>"
        )
