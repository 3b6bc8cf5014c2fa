"""Import MovieLens (Harper and Konstan 2015) from GroupLens's files, as they are.

A rating of any number of stars counts as a comment, and a film's genres are its categories. Users'
tags are left out, since they would tell a method which films a held-out user had seen.
"""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.collection.intake.readers import one_row_each
from vidrec_lab.collection.intake.times import times
from vidrec_lab.sources.k_core import import_core
from vidrec_lab.sources.matching import files_in, name_unread, pictures_of
from vidrec_lab.sources.microlens import named, numbered
from vidrec_lab.sources.tables import Sheet, check_size, read_sheet
from vidrec_lab.support.errors import InputError

# Each release's file of ratings, and its file of films: today's, 1M and 10M, and 100K.
_RELEASES = {"ratings.csv": "movies.csv", "ratings.dat": "movies.dat", "u.data": "u.item"}
_NOT_NEEDED = r"(readme|checksums|links|tags|users|genome-\w+|u[1-5ab]?)(\.\w+)?|.*\.(sh|pl)"
_RATINGS, _FILMS = ("userId", "movieId", "rating", "timestamp"), ("movieId", "title", "genres")
_numbers = partial(numbered, maker="MovieLens", form="[1-9][0-9]*")
# The 100K release ends each film's line with a flag for each of these.
_FLAGS = (
    "Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy|Film-Noir|Horror"
    "|Musical|Mystery|Romance|Sci-Fi|Thriller|War|Western"
)


def read_movielens(folder: Path) -> Draft:
    """The ratings and films of the one release in a folder, and posters named by a film's id."""
    files = files_in(folder)
    if len(found := named(files, "|".join(_RELEASES))) != 1:
        wanted = f"one file of ratings ({', '.join(_RELEASES)})"
        raise InputError(f"{folder} needs {wanted} and has {len(found)}; name one unpacked release")
    name = _RELEASES[found[0].name.lower().removesuffix(".gz")]
    if not (films := named([path for path in files if path.parent == found[0].parent], name)):
        raise InputError(f"{found[0].parent} has no {name}, which gives the titles and genres")
    rated, listed = _ratings(found[0]), _films(films[0])
    time, precision = times(rated["timestamp"])
    rows = {"video_id": _numbers(rated["movieId"]), "user_id": _numbers(rated["userId"])}
    comments = pd.DataFrame(rows).assign(time=time, time_precision=precision)
    videos = pd.DataFrame({"video_id": _numbers(listed["movieId"]), "title": listed["title"].cells})
    videos["category"] = listed["genres"].cells.replace("(no genres listed)", "")
    videos = one_row_each(listed, videos, "movieId")
    if unlisted := sorted(set(comments["video_id"].unique()) - set(videos["video_id"])):
        warn(f"{films[0]} lacks {len(unlisted):,} rated film(s), such as {unlisted[0]}")
    posters, others = pictures_of(files, {}, set(videos["video_id"]))
    unread = set(others) - {found[0], films[0]}
    name_unread([p for p in unread if not re.fullmatch(_NOT_NEEDED, p.name.lower())], folder)
    return Draft(videos, comments, pictures=posters)


def _ratings(path: Path) -> Sheet:
    if ".csv" in path.name.lower():
        return read_sheet(path, _RATINGS, [])
    if ".data" in path.name.lower():
        return read_sheet(path, _RATINGS, headless="\t")
    # Between single colons, `a::b` has an empty cell in the middle.
    return read_sheet(path, [n for name in _RATINGS for n in ("", name)][1:], [], headless=":")


def _films(path: Path) -> Sheet:
    if ".csv" in path.name.lower():
        return read_sheet(path, _FILMS, [])
    check_size(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:  # GroupLens wrote the releases before 10M in Latin-1.
        text = path.read_text(encoding="latin-1")
    genres, rows = _FLAGS.split("|"), {}
    for at, line in enumerate(text.split("\n"), start=1):
        cells = [cell.strip() for cell in line.split("|" if path.suffix == ".item" else "::")]
        if len(cells) > len(genres):
            flags = zip(genres, cells[-len(genres) :], strict=True)
            cells[2:] = ["|".join(genre for genre, flag in flags if flag == "1")]
        if len(cells) == len(_FILMS):
            rows[at] = cells
        elif any(cells):
            raise InputError(f"{path}, line {at}: is not a film as GroupLens lists them")
    return Sheet(str(path), pd.DataFrame(rows.values(), list(rows), _FILMS, dtype=str), "")


import_movielens = partial(import_core, read_movielens)
