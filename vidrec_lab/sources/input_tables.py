"""The tables that `import folder` reads, each into its part of a draft."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from vidrec_lab.collection.marks import folded
from vidrec_lab.collection.schema import PRECISIONS, conform
from vidrec_lab.collection.vectors import FEATURES, LARGEST
from vidrec_lab.evaluation.judgments import BEST, WORST
from vidrec_lab.sources.assemble import Draft
from vidrec_lab.sources.histories import read_histories
from vidrec_lab.sources.mapping import TableFile
from vidrec_lab.sources.tables import Column, Sheet
from vidrec_lab.sources.tables.numbers import counts, decimal_mark, numbers, seconds
from vidrec_lab.sources.tables.sheet import MissingColumn
from vidrec_lab.sources.tables.times import times
from vidrec_lab.support.errors import DataWarning, InputError

_VIDEO_TEXT = ("title", "description", "tags", "category")
_VIDEO_COLUMNS = (*_VIDEO_TEXT, "owner", "published", "duration", "views", "comment_count", "group")
_SELDOM = ("time_precision", "comment_id", "group", "timestamp")


def one_row_each(sheet: Sheet, table: pd.DataFrame, id_column: str = "video_id") -> pd.DataFrame:
    """`table` without repeated rows. Two different rows for one video are an error."""
    if table["video_id"].is_unique:
        return table
    table = table.drop_duplicates()
    cause = "has an earlier row that says otherwise; keep one of them"
    sheet[id_column].refuse(table["video_id"].duplicated(), cause)
    return table


def _sheet(file: TableFile, required: Sequence[str], optional: Sequence[str]) -> Sheet:
    """A column under another name, such as `date` for `time`, must not vanish unnoticed."""
    try:
        sheet = file.read(required, optional)
    except MissingColumn as error:
        raise InputError(f"{error}; --map can rename a column or the file") from error
    given = {*sheet.cells, *["time"] * ("timestamp" in sheet)}
    lacking = [name for name in optional if name not in given and name not in _SELDOM]
    if sheet.unread and lacking:
        warnings.warn(
            f"{sheet.file}: ignored the column(s) {', '.join(sheet.unread)[:200]};"
            f" it has no {', '.join(lacking)}; --map can rename a column",
            DataWarning,
            stacklevel=2,
        )
    return sheet


def read_videos(file: TableFile) -> Draft:
    sheet = _sheet(file, ["video_id"], _VIDEO_COLUMNS)
    videos = pd.DataFrame(
        {
            "video_id": sheet["video_id"].ids(),
            **{name: sheet[name].cells for name in _VIDEO_TEXT},
            "owner": sheet["owner"].ids(optional=True),
            "group": sheet["group"].filled().reindex(sheet.cells.index, fill_value=""),
            "published": times(sheet["published"])[0],
            "duration": seconds(sheet["duration"]),
            "views": counts(sheet["views"]),
            "comment_count": counts(sheet["comment_count"]),
        }
    )
    videos["tags"] = videos["tags"].str.replace(r"\s*\|\s*", "|", regex=True)
    videos["category"] = sheet["category"].filled().reindex(videos.index, fill_value="")
    return Draft(videos=one_row_each(sheet, videos))


def read_comments(file: TableFile) -> Draft:
    sheet = _sheet(
        file, ["video_id", "user_id"], ["time", "timestamp", "time_precision", "comment_id"]
    )
    comments = pd.DataFrame(
        {"video_id": sheet["video_id"].ids(), "user_id": sheet["user_id"].ids(optional=True)}
    )
    if "comment_id" in sheet:
        comments["comment_id"] = sheet["comment_id"].ids(optional=True)
    if "time" in sheet or "timestamp" in sheet:
        comments["time"], precision = times(sheet["time" if "time" in sheet else "timestamp"])
        if "time_precision" in sheet:
            precision = _precisions(sheet["time_precision"]).fillna(precision)
        comments["time_precision"] = precision.where(comments["time"].notna())
    return Draft(comments=comments)


def _precisions(column: Column) -> pd.Series:
    words = column.filled().str.lower()
    column.refuse(~words.isin(PRECISIONS.categories), "is not exact, day, month or year")
    codes, seen = pd.factorize(words)
    levels = pd.Categorical.from_codes(
        PRECISIONS.categories.get_indexer(seen)[codes], dtype=PRECISIONS
    )
    return pd.Series(levels, words.index).reindex(column.cells.index)


def read_links(file: TableFile) -> Draft:
    sheet = _sheet(file, ["source", "target"], ["position"])
    links = pd.DataFrame({side: sheet[side].ids() for side in ("source", "target")})
    position = counts(sheet["position"])
    sheet["position"].refuse(position > np.iinfo(np.int32).max, "is too large")
    links["position"] = position.fillna(links.groupby("source").cumcount() + 1)
    return Draft(links=conform("links", links), links_ranked=not position.hasnans)


def read_features(file: TableFile, kind: str = FEATURES) -> Draft:
    sheet = file.read(["video_id"])
    names = sheet.cells.columns.drop("video_id")
    if names.empty:
        raise InputError(f"{sheet.file} has no columns of numbers after video_id")
    values, decimal = {}, decimal_mark(sheet.cells[names])
    for name in names:
        column = sheet[name]
        values[name] = numbers(column, decimal=decimal)
        column.refuse(values[name].isna(), "is missing; give every number, or drop the row")
        column.refuse(values[name].abs() > LARGEST, "is too large; scale the vectors down")
    table = one_row_each(sheet, pd.DataFrame({"video_id": sheet["video_id"].ids(), **values}))
    return Draft(vectors={kind: table.set_index("video_id")} if len(table) else {})


def read_ratings(file: TableFile) -> Draft:
    sheet = _sheet(file, ["query", "video", "rating"], ["rater"])
    grade = numbers(sheet["rating"])
    sheet["rating"].refuse((grade < WORST) | (grade > BEST), "is not from 1 to 5")
    pairs = {side: sheet[side].ids() for side in ("query", "video")}
    table = pd.DataFrame(pairs).assign(
        kind="ratings", grade=grade, rater=folded(sheet["rater"].cells)
    )
    named = pd.DataFrame({"video_id": pd.concat(pairs.values()).unique()})
    return Draft(videos=named, judged=conform("judged", table.dropna(subset="grade")))


def read_input_table(kind: str, file: TableFile) -> Draft:
    """Read a file as the table of this kind, which is one of `mapping.KINDS`."""
    if kind == "histories":
        return read_histories(file.path)
    if kind.startswith("vectors"):
        return read_features(file, kind[len("vectors-") :])
    readers: dict[str, Callable[[TableFile], Draft]] = {
        "videos": read_videos,
        "comments": read_comments,
        "links": read_links,
        "features": read_features,
        "ratings": read_ratings,
    }
    return readers[kind](file)
