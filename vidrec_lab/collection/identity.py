"""Grades name videos by id. These checks keep an id from coming to mean another video."""

from pathlib import Path

import pandas as pd

from vidrec_lab.collection import Collection, ratings
from vidrec_lab.support.errors import InputError


def identities(videos: Collection, grades: pd.DataFrame) -> pd.DataFrame:
    """The file, title and picture of each graded id; "" for what the collection lacks."""
    graded = pd.Index([*grades["query"], *grades["video"]], dtype=str).unique()
    known = videos.contents.assign(title=videos.videos["title"].array)
    return known[ratings.IDENTITY].reindex(graded, fill_value="")


def other_video(before: pd.DataFrame, after: pd.DataFrame) -> str | None:
    """A graded id that would mean another video: by its file, or else its title or its picture."""
    undecided = pd.Series(True, before.index)
    for column in ratings.IDENTITY:
        known = undecided & before[column].ne("") & after[column].ne("")
        if (changed := known & (before[column] != after[column])).any():
            return f"{changed.idxmax()!r}, which now has another {column}"
        undecided &= ~known
    return None


def remember_rated(videos: Collection, grades: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Keep with the answers what each graded video is, and return that.

    What the collection has dropped of a video stays, for the day that it returns.
    """
    present = identities(videos, grades)
    kept = ratings.remembered_videos(folder).reindex(present.index, fill_value="")
    known = present.where(present.ne(""), kept)
    ratings.remember_videos(folder, known)
    return known


def guard_answers(old: Collection | None, new: Collection, folder: Path) -> None:
    """Refuse to put `new` beside answers about other videos. `old` is None if it is damaged."""
    if (answers := ratings.answers(folder)).empty:
        return
    after = identities(new, answers)
    if old is None:
        before = ratings.remembered_videos(folder).reindex(after.index)
    else:
        before = remember_rated(old, answers, folder)
    if (unknown := before.isna().any(axis=1)).any():
        other: str | None = f"{unknown.idxmax()!r}, of which the damaged collection has no record"
    else:
        other = other_video(before, after)
    if other:
        raise InputError(
            f"{folder / ratings.FILE} has answers about {other}. Choose a new folder; or, if it is"
            " the same video, move that file away and put it back afterwards"
        )
