"""What a collection keeps of a study: its lists, what the raters saw, and their answers."""

import json
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BaseModel, Field, ValidationError

from vidrec_lab.algorithms.metrics import BEST, WORST
from vidrec_lab.collection import Collection, ratings
from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.marks import folded
from vidrec_lab.collection.ratings import Answer
from vidrec_lab.recommenders.runs import COLUMNS, Run
from vidrec_lab.support.cache import digest
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.paths import user_path

MAX_FILE_BYTES = 20 * 2**20
_OF_A_RUN = ("methods", "queries", "top", "data", "fingerprint")
Paths = str | Path | Iterable[str | Path]


class _SavedAnswer(BaseModel):
    query: str
    video: str
    grade: Annotated[int, Field(ge=1, le=5)]
    time: Annotated[int, Field(ge=0, lt=2**53)]
    seen: tuple[list[str], list[str]] | None = None  # `digests` of the two videos


class _SavedFile(BaseModel):
    """What page.js saves. `browsers` holds a random token for each browser that gave answers."""

    format: Literal["vidrec-lab answers 1"]
    collection: str
    scale: Literal["five", "binary"]
    rater: str
    browsers: list[str] = []
    answers: list[_SavedAnswer]
    file: str = ""  # where it was read from


def home(videos: Collection) -> Path:
    """The folder that keeps the collection's answers."""
    if videos.folder is None:
        raise InputError(f"{videos.name} has no folder to keep ratings in; save it first")
    return videos.folder


def check_scale(videos: Collection, scale: str) -> None:
    """Refuse a scale whose answers could not stand beside the collection's ratings."""
    imported = videos.judged.loc[videos.judged["kind"] == "ratings", "grade"]
    if scale == "binary" and not imported.isin([WORST, BEST]).all():
        raise InputError(
            f"{videos.name} has ratings from 1 to 5, which binary answers cannot be mixed with;"
            " import the videos again as a second collection, without ratings.csv"
        )
    ratings.check_scales([*ratings.scales(videos.folder), scale], videos.folder)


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


def digests(videos: Collection, ids: Iterable[str]) -> dict[str, list[str]]:
    """What a rater sees of each video: digests of its file, its picture, or else its words."""
    return {
        video: [file, picture, digest(text) if text and not (file or picture) else ""]
        for video, file, picture, text in videos.contents.loc[list(ids)].itertuples()
    }


def replaced(shown: Iterable[tuple[str, Sequence[str]]], videos: Collection) -> list[str]:
    """Of these pairs of an id and its digests, the ids that are gone or now show something else."""
    shown = list(shown)
    now = digests(videos, videos.ids.intersection([video for video, _ in shown]))
    return [
        video
        for video, before in shown
        if video not in now
        or any(old and new and old != new for old, new in zip(before, now[video], strict=False))
    ]


def remember(videos: Collection, lists: Run, **more: Any) -> None:
    """Keep a study's lists, `settings` and `shown` digests in place of the last one's.

    `first_shown` gathers the digests of earlier studies, for answers that do not say what they saw.
    """
    if videos.folder is not None:
        last, kept = recall(videos), {name: getattr(lists, name) for name in _OF_A_RUN}
        kept["table"] = lists.table[COLUMNS].to_dict("list")
        kept["first_shown"] = last.get("shown", {}) | last.get("first_shown", {})
        with ratings.writing(videos.folder) as store:
            store.execute("DELETE FROM study")
            store.execute("INSERT INTO study VALUES (?)", (json.dumps(kept | more),))


def recall(videos: Collection) -> dict[str, Any]:
    """What `remember` last kept, with its run under `lists`; empty if there is nothing."""
    for (text,) in ratings.read(videos.folder, "study"):
        kept: dict[str, Any] = json.loads(text)
        return kept | {"lists": Run(pd.DataFrame(kept["table"]), **{n: kept[n] for n in _OF_A_RUN})}
    return {}


def _seen(saved: _SavedFile, videos: Collection) -> Iterator[tuple[str, Sequence[str]]]:
    """Each rated video, with what the rater saw of it: by the file, or else by any study so far."""
    kept = recall(videos)
    exports = kept.get("shown", {}), kept.get("first_shown", {})
    for answer in saved.answers:
        pair = answer.query, answer.video
        for shown in [dict(zip(pair, answer.seen, strict=True))] if answer.seen else exports:
            yield from ((one, shown[one]) for one in pair if one in shown)


def _read(path: Path, videos: Collection, renamed: bool) -> _SavedFile:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"it is over {MAX_FILE_BYTES >> 20} MB, too large for saved answers")
        saved = _SavedFile.model_validate_json(path.read_text(encoding="utf-8-sig"))
        if saved.collection != videos.name and not renamed:
            raise InputError(
                f"it rates {saved.collection!r}, not {videos.name!r};"
                " if those are the same videos, pass --renamed (renamed=True)"
            )
        videos.rows({video for answer in saved.answers for video in (answer.query, answer.video)})
        if other := replaced(_seen(saved, videos), videos):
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
    return saved.model_copy(update={"file": str(path)})


def _alias(saved: _SavedFile, name: str) -> str:
    """A token that stands for files which call their rater one thing, and are kept as `name`."""
    return digest(*folded(pd.Series([rater_name(saved.rater), name])))


def _whose(
    saved: _SavedFile, rater: str | None, names: list[str], browsers: dict[str, str], alone: bool
) -> str:
    """The rater of a file. A name alone cannot tell two people apart, but their browsers can."""
    known = [browsers[token] for token in saved.browsers if token in browsers]
    name = known[0] if known and not rater else rater_name(rater or saved.rater, names)
    agrees = rater_name(saved.rater, [name]) == name or _alias(saved, name) in browsers
    vouched = rater and alone  # that a new browser is theirs can be said of one file at a time
    if name in known or name not in names or (agrees and (vouched or not saved.browsers)):
        return name
    raise InputError(
        f"{saved.file} has another browser or name than the earlier answers of {name!r}, which"
        " may be someone else's. Import it alone with --rater NAME (rater=NAME): a new name for"
        " someone else, or the same name, which the file must have too, for the same person"
    )


def import_answers(
    videos: Collection, *paths: Paths, renamed: bool = False, rater: str | None = None
) -> int:
    """What `Study.import_answers` does. A changed grade is not new, and a warning counts those."""
    groups = [[one] if isinstance(one, str | os.PathLike) else one for one in paths]
    folder, files = home(videos), [user_path(path) for group in groups for path in group]
    read = [_read(path, videos, renamed) for path in dict.fromkeys(files)]
    before, browsers = ratings.answers(folder), dict(ratings.read(folder, "browsers"))
    names, given = list(before["rater"].unique()), list[Answer]()
    # A file that joins several browsers shows that they are one person's, so it goes first.
    for saved in sorted(read, key=lambda saved: -len(saved.browsers)):
        name = _whose(saved, rater, names, browsers, alone=not given)
        until = ratings.withdrawn_until(folder, [name, *(() if rater else saved.browsers)])
        kept = [one for one in saved.answers if one.time > until]
        if lost := len(saved.answers) - len(kept):
            warn(f"{saved.file}: left out {lost:,} answer(s) from before {name!r} was withdrawn")
        if kept:
            given += (Answer(a.query, a.video, a.grade, name, a.time, saved.scale) for a in kept)
            names.append(name)
            browsers |= dict.fromkeys([*saved.browsers, _alias(saved, name)], name)
    if given:
        ratings.remember_rated(videos, pd.DataFrame(given), folder)
        ratings.add(folder, given, browsers)
    after = ratings.answers(folder).merge(before, "left", ["query", "video", "rater"])
    changed = after[after["grade_y"].notna() & (after["grade_x"] != after["grade_y"])]
    for name, count in changed["rater"].value_counts().items():
        warn(f"{count:,} of the grades of {name!r} gave way to later ones")
    return int(after["grade_y"].isna().sum())
