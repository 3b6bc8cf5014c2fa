"""Raters' answers on their way into a collection: from the form, or from a page's saved file."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from pydantic import BaseModel, Field, ValidationError

from vidrec_lab import ratings
from vidrec_lab.collection import Collection
from vidrec_lab.errors import InputError, Unsupported
from vidrec_lab.judgments import BEST, WORST, Judgments
from vidrec_lab.ratings import Answer

MAX_FILE_BYTES = 20 * 2**20


class _SavedAnswer(BaseModel):
    query: str
    video: str
    grade: Annotated[int, Field(ge=1, le=5)]
    time: Annotated[int, Field(ge=0, lt=2**53)]


class _SavedFile(BaseModel):
    """What page.js saves."""

    format: Literal["vidrec-lab answers 1"]
    collection: str
    scale: Literal["five", "binary"]
    rater: str
    answers: list[_SavedAnswer]


def home(videos: Collection) -> Path:
    if videos.folder is None:
        raise InputError(f"{videos.name} has no folder to keep ratings in; save it first")
    return videos.folder


def stored(videos: Collection) -> pd.DataFrame:
    """Every rating that experiments would use, those of an imported `ratings.csv` included."""
    columns = ["query", "video", "grade", "rater"]
    try:
        return Judgments.stored(videos, "ratings").table[columns].reset_index(drop=True)
    except Unsupported:
        return videos.judged[columns].iloc[:0]


def check_scale(videos: Collection, scale: str) -> None:
    """Refuse a scale whose answers could not stand beside the collection's ratings."""
    imported = videos.judged.loc[videos.judged["kind"] == "ratings", "grade"]
    if scale == "binary" and not imported.isin([WORST, BEST]).all():
        raise InputError(
            f"{videos.name} has ratings from 1 to 5, which binary answers cannot be mixed with;"
            " import the videos again as a second collection, without ratings.csv"
        )
    if videos.folder is not None:
        ratings.check_scale(videos.folder, scale)


def rater_name(typed: str, known: Sequence[str]) -> str:
    """The name as it is already spelled in `known`, so that "ann " resumes as "Ann"."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not name:
        raise InputError("a rater needs a name")
    if name in known:
        return name
    return next((other for other in known if other.lower() == name.lower()), name)


def keep(videos: Collection, given: Sequence[Answer]) -> int:
    """Check the answers and store them all, or none. Returns how many were new."""
    videos.rows({video for answer in given for video in (answer.query, answer.video)})
    known = list(stored(videos)["rater"].unique())
    spelled = {}
    for typed in dict.fromkeys(answer.rater for answer in given):
        spelled[typed] = rater_name(typed, known)
        known.append(spelled[typed])
    return ratings.add(home(videos), [one._replace(rater=spelled[one.rater]) for one in given])


def withdraw(videos: Collection, rater: str) -> int:
    given = ratings.answers(home(videos))["rater"]
    name = rater_name(rater, list(given.unique()))
    if not (count := int((given == name).sum())):
        raise InputError(f"{videos.name} has no answers from {name!r}")
    ratings.erase(home(videos), name)
    return count


def _read(path: Path, videos: Collection, renamed: bool) -> list[Answer]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(
                f"it is over {MAX_FILE_BYTES // 2**20} MB, too large for saved answers"
            )
        saved = _SavedFile.model_validate_json(path.read_text(encoding="utf-8-sig"))
        if saved.collection != videos.name and not renamed:
            raise InputError(
                f"it rates {saved.collection!r}, not {videos.name!r};"
                " if those are the same videos, pass --renamed (renamed=True)"
            )
        videos.rows({video for answer in saved.answers for video in (answer.query, answer.video)})
        check_scale(videos, saved.scale)
        rater = rater_name(saved.rater, ())
    except ValidationError as error:
        wrong = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, wrong["loc"])), wrong["msg"]]))
        raise InputError(f"{path} is not a file that the rating page saved ({cause})") from error
    except (InputError, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    return [
        Answer(one.query, one.video, one.grade, rater, one.time, saved.scale)
        for one in saved.answers
    ]


def import_answers(videos: Collection, *paths: str | Path, renamed: bool = False) -> int:
    """Add the files that raters saved from the static page, and count the new answers.

    Files may come in any order and more than once: each rater's latest answer to a pair stands.

    Example:
        import_answers(videos, "answers-ann.json", "answers-bo.json")
    """
    given = [answer for path in paths for answer in _read(Path(path), videos, renamed)]
    return keep(videos, given) if given else 0
