"""Raters' answers on their way into a collection: from the form, or from a page's saved file."""

import os
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from pydantic import BaseModel, Field, ValidationError

from vidrec_lab.algorithms.metrics import BEST, WORST
from vidrec_lab.collection import Collection, ratings
from vidrec_lab.collection.identity import remember_rated
from vidrec_lab.collection.marks import folded
from vidrec_lab.collection.ratings import Answer
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import DataWarning, InputError
from vidrec_lab.support.paths import user_path
from vidrec_lab.ui import plan

MAX_FILE_BYTES = 20 * 2**20
Paths = str | Path | Iterable[str | Path]


class _SavedAnswer(BaseModel):
    query: str
    video: str
    grade: Annotated[int, Field(ge=1, le=5)]
    time: Annotated[int, Field(ge=0, lt=2**53)]
    seen: tuple[list[str], list[str]] | None = None  # `plan.digests` of the two videos


class _SavedFile(BaseModel):
    """What page.js saves. `browsers` holds a random token for each browser that gave answers."""

    format: Literal["vidrec-lab answers 1"]
    collection: str
    scale: Literal["five", "binary"]
    rater: str
    browsers: list[str] = []
    answers: list[_SavedAnswer]


def home(videos: Collection) -> Path:
    """The folder that keeps the collection's answers."""
    if videos.folder is None:
        raise InputError(f"{videos.name} has no folder to keep ratings in; save it first")
    return videos.folder


def stored(videos: Collection, newcomer: str | None = None) -> pd.DataFrame:
    """Every rating that experiments would use, those of an imported `ratings.csv` included."""
    return ratings.merged(videos, newcomer)[["query", "video", "grade", "rater"]]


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


def rater_name(typed: str, known: Iterable[str] = ()) -> str:
    """The name as it is already spelled in `known`.

    >>> rater_name(" ann  LEE", ["Bo", "Ann Lee"])
    'Ann Lee'
    """
    name, names = " ".join(unicodedata.normalize("NFC", typed).split()), list(known)
    if not name:
        raise InputError("a rater needs a name")
    if name in names:
        return name
    alike, *others = folded(pd.Series([name, *names]))
    return names[others.index(alike)] if alike in others else name


def withdraw(videos: Collection, rater: str) -> int:
    """Erase a rater's answers, and count the pairs that they had rated."""
    given = ratings.answers(home(videos))["rater"]
    name = rater_name(rater, given.unique())
    if not (count := int((given == name).sum())):
        raise InputError(f"{videos.name} has no answers from {name!r}")
    ratings.erase(home(videos), name)
    return count


def add(videos: Collection, given: list[Answer], browsers: dict[str, str] | None = None) -> None:
    """Put answers on disk, with what identifies the videos that they are about."""
    remember_rated(videos, pd.DataFrame(given), home(videos))
    ratings.add(home(videos), given, browsers)


def _seen(saved: _SavedFile, planned: plan.Plan | None) -> Iterator[tuple[str, Sequence[str]]]:
    """Each rated video, with what the rater saw of it: by the file, or else by any study so far."""
    exports = (planned.shown, planned.first_shown) if planned else ()
    for answer in saved.answers:
        pair = answer.query, answer.video
        if answer.seen:
            yield from zip(pair, answer.seen, strict=True)
        else:
            yield from ((one, shown[one]) for shown in exports for one in pair if one in shown)


def _read(path: Path, videos: Collection, renamed: bool) -> _SavedFile:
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
        if other := plan.replaced(_seen(saved, plan.recall(videos)), videos):
            raise InputError(
                f"it rates {min(other)!r}, which has had another file, picture or title since the"
                " export; import the answers into a collection of the videos that the raters saw"
            )
        check_scale(videos, saved.scale)
        rater_name(saved.rater)
    except ValidationError as error:
        wrong = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, wrong["loc"])), wrong["msg"]]))
        raise InputError(f"{path} is not a file that the rating page saved ({cause})") from error
    except (InputError, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    return saved


def _whose(path: Path, saved: _SavedFile, names: Sequence[str], browsers: dict[str, str]) -> str:
    """The rater of a file. A name alone cannot tell two people apart, but their browsers can."""
    if known := [browsers[token] for token in saved.browsers if token in browsers]:
        return known[0]
    name = rater_name(saved.rater, names)
    if saved.browsers and name in names:
        raise InputError(
            f"{path} is from a {name!r} in another browser than the {name!r} who has answered"
            " before. Import it alone with --rater NAME (rater=NAME): the same name if they are"
            " one person, or a new one if they are two"
        )
    return name


def _alias(saved: _SavedFile, name: str) -> str:
    """A token that stands for files which call their rater one thing, and are kept as `name`."""
    return digest(*folded(pd.Series([rater_name(saved.rater), name])))


def _check_same_person(
    path: Path, saved: _SavedFile, name: str, browsers: dict[str, str], first: bool
) -> None:
    """Refuse to add a file to the answers of `name` unless they are known to be one person's.

    That a new browser is theirs can be said of one file at a time, if the name in it agrees.
    """
    if name in map(browsers.get, saved.browsers):
        return
    same_name = rater_name(saved.rater, [name]) == name or _alias(saved, name) in browsers
    if not same_name or (saved.browsers and not first):
        raise InputError(
            f"{path} is from {saved.rater!r}, and {name!r} has answers that may be someone else's."
            " Import each person's files under a name of their own. If they are one person, make"
            " the name in the file agree, and import it alone"
        )


def _not_withdrawn(path: Path, saved: _SavedFile, name: str, until: int) -> list[Answer]:
    kept = [one for one in saved.answers if one.time > until]
    if left_out := len(saved.answers) - len(kept):
        message = (
            f"{path.name}: left out {left_out:,} answer(s) from before {name!r} was withdrawn;"
            " to have them all the same, import the file under a new name with --rater (rater=)"
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    return [Answer(one.query, one.video, one.grade, name, one.time, saved.scale) for one in kept]


def import_answers(
    videos: Collection, *paths: Paths, renamed: bool = False, rater: str | None = None
) -> int:
    """Add the files that raters saved from the static page: all of them, or none.

    Files may come in any order and more than once: each rater's latest answer to a pair stands.

    Args:
        videos: The collection that the page was exported from.
        paths: The files, one by one or in lists.
        renamed: Accept files from a collection of another name.
        rater: The name to keep one person's files under. Their later files follow suit.

    Returns:
        The number of new answers. A changed grade is not new, and a warning counts those.
    """
    groups = [[one] if isinstance(one, str | os.PathLike) else one for one in paths]
    folder, files = home(videos), [user_path(path) for group in groups for path in group]
    read = {path: _read(path, videos, renamed) for path in files}
    before, browsers, given = ratings.answers(folder), ratings.browsers(folder), []
    names = list(before["rater"].unique())
    # A file that joins several browsers shows that they are one person's, so it goes first.
    for path, saved in sorted(read.items(), key=lambda item: -len(item[1].browsers)):
        name = _whose(path, saved, names, browsers) if rater is None else rater_name(rater, names)
        if rater is not None and name in names:
            _check_same_person(path, saved, name, browsers, first=not given)
        until = ratings.withdrawn_until(folder, [name, *(saved.browsers if rater is None else ())])
        if kept := _not_withdrawn(path, saved, name, until):
            given += kept
            names.append(name)
            browsers |= dict.fromkeys([*saved.browsers, _alias(saved, name)], name)
    if not given:
        return 0
    add(videos, given, browsers)
    after = ratings.answers(folder).merge(before, "left", ["query", "video", "rater"])
    changed = after[after["grade_y"].notna() & (after["grade_x"] != after["grade_y"])]
    for name, count in changed["rater"].value_counts().items():
        message = f"{count:,} of the grades of {name!r} gave way to later ones"
        warnings.warn(message, DataWarning, stacklevel=2)
    return int(after["grade_y"].isna().sum())
