"""Import MicroLens (Ni et al. 2023) from its publisher's files, as they are."""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.collection.intake.numbers import counts
from vidrec_lab.collection.intake.readers import one_row_each
from vidrec_lab.collection.intake.times import times
from vidrec_lab.collection.media.decode import VIDEO_SUFFIXES
from vidrec_lab.sources.k_core import import_core
from vidrec_lab.sources.matching import files_in, name_unread, pictures_of
from vidrec_lab.sources.tables import Column, Sheet, open_text, read_sheet
from vidrec_lab.support.errors import InputError

# For each part, its files from the best down. Only the .csv of pairs has times.
_PARTS = {
    "pairs": (r"{release}_pairs\.csv", r"{release}_pairs\.tsv"),
    "titles": (r"{release}_title(s|_en)\.csv", r"MicroLens-\w+_title(s|_en)\.csv"),
    "views": (r"{release}_likes_and_views\.txt", r"MicroLens-\w+_likes_and_views\.txt"),
    "categories": (r"tags_to_summary\.csv",),
    "readme": (r"readme(\.txt)?",),
}
_ALIASES = {"userID": "user", "videoID": "item"}  # as the 100k release calls its columns


def numbered(column: Column, maker: str = "MicroLens", form: str = "[0-9]+") -> pd.Series:
    """The publisher's ids are whole numbers. Any other would match nothing in the other files."""
    ids = column.ids()
    if ids.empty:
        raise InputError(f"{column.file} has no rows; download it again")
    column.refuse(~ids.str.fullmatch(form), f"is not a {maker} id; use the publisher's own file")
    return ids


def named(files: list[Path], pattern: str) -> list[Path]:
    return [path for path in files if re.fullmatch(rf"({pattern})(\.gz)?", path.name, re.I)]


def _read_csv(path: Path, *columns: str) -> Sheet:
    """Some releases and copies of a file have a header. Without one, it starts with an id."""
    with open_text(path) as file:
        headless = "," if re.match(r'\s*"?[0-9]', file.read(80)) else ""
    return read_sheet(path, columns, [], headless=headless, aliases=_ALIASES)


def read_pairs(path: Path) -> pd.DataFrame:
    """The comments. The .tsv gives only each user's order, which the rows keep."""
    if ".tsv" in path.name.lower():
        sheet = read_sheet(path, ["user", "items"], headless="\t")
        users, items = numbered(sheet["user"]), numbered(sheet["items"], form="[0-9 ]+")
        rows = {"video_id": items.str.split(), "user_id": users}
        return pd.DataFrame(rows).explode("video_id", ignore_index=True).astype(str)
    sheet = _read_csv(path, "user", "item", "timestamp")
    time, precision = times(sheet["timestamp"])
    rows = {"video_id": numbered(sheet["item"]), "user_id": numbered(sheet["user"])}
    return pd.DataFrame(rows).assign(time=time, time_precision=precision)


def _by_video(sheet: Sheet, values: pd.Series) -> pd.Series:
    table = pd.DataFrame({"video_id": numbered(sheet["item"]), "value": values})
    return one_row_each(sheet, table, "item").set_index("video_id")["value"]


def read_categories(path: Path) -> pd.Series:
    sheet = _read_csv(path, "item", "tag")
    return _by_video(sheet, sheet["tag"].cells)


def read_microlens(folder: Path) -> Draft:
    """Either pairs file of the 50k or 100k release, and whatever else of it is in a folder."""
    files = files_in(folder)
    paired = (re.match(r"(microlens-\w+)_pairs\.", path.name.lower()) for path in files)
    # Of several releases that lie together, it reads the 50k one.
    release = max((m[1] for m in paired if m), key=lambda name: "-50k" in name, default="")
    found = {
        part: [path for name in names for path in named(files, name.format(release=release))]
        for part, names in _PARTS.items()
    }
    if not found["pairs"]:
        raise InputError(f"{folder} has no MicroLens-50k_pairs.csv or MicroLens-50k_pairs.tsv")
    comments = read_pairs(found["pairs"][0])
    # The views and categories also cover videos of a larger release, which are not wanted.
    videos = pd.DataFrame(index=pd.Index(comments["video_id"].unique(), name="video_id"))
    for path in found["titles"][:1]:
        sheet = _read_csv(path, "item", "title")
        videos["title"] = _by_video(sheet, sheet["title"].cells)
    for path in found["views"][:1]:
        sheet = read_sheet(path, ["item", "likes", "views"], headless="\t")
        videos["views"] = _by_video(sheet, counts(sheet["views"]))
    for path in found["categories"][:1]:
        videos["category"] = read_categories(path)
    clips = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
    media = {path.stem: path for path in clips if path.stem in videos.index}
    covers, others = pictures_of(files, {}, set(videos.index))
    understood = {*media.values(), *(path for paths in found.values() for path in paths)}
    name_unread([path for path in others if path not in understood], folder)
    return Draft(videos.reset_index(), comments, media=media, pictures=covers, histories=True)


import_microlens = partial(import_core, read_microlens)
