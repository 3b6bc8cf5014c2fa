"""Files with one user's history a line: the user, then their videos, oldest first."""

import re
from pathlib import Path

import pandas as pd

from vidrec_lab.collection.intake.cells import warn
from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.sources.tables import HEADER_WITHIN, Column, read_lines
from vidrec_lab.support.errors import InputError

# Quotes and brackets count as gaps, so that a list saved from Python or JSON reads too.
_GAP = r"""[\s,;|"'\[\]]+"""
_SEPARATOR = "[,;|\t]"
_USER = r"(?:user|session)(?:[ _-]?id)?"
_PADDING = ("NA", "NaN", "nan", "None", "null", "NULL")


def _without_header(lines: pd.Series, path: Path) -> tuple[pd.Series, str]:
    """The lines below any header, and its separator. Only videos may follow the user in it."""
    for number, line in lines.head(HEADER_WITHIN).items():
        found = re.search(_SEPARATOR, line)
        cells = [c.strip("\"' ") for c in re.split(_SEPARATOR if found else " +", line.lower())]
        names = list(filter(None, cells))
        if any(re.fullmatch(_USER, name) for name in names):
            # `item1`, `item2` and so on are one kind of column.
            kinds = {name.rstrip("0123456789") for name in names[1:]}
            if not re.fullmatch(_USER, names[0]) or len(kinds) > 1:
                raise InputError(
                    f"{path}, line {number}: a history is a user, then their videos, and this"
                    f" header is {line[:80]!r}; a table with a row for each video is `comments`"
                )
            lines = lines[(lines.index > number) & (lines.str.lstrip("\ufeff") != line)]
            # Columns without a name hold row numbers.
            numbers = f"^(?:[^,;|\t]*{_SEPARATOR}){{{cells.index(names[0]) if found else 0}}}"
            return lines.str.replace(numbers, "", regex=True), found[0] if found and kinds else ""
    return lines, ""


def _users_and_videos(lines: pd.Series, separator: str) -> tuple[pd.Series, pd.Series]:
    """Each line's user and the rest of it. A user who has a cell to themselves may be any text."""
    lines = lines[lines.str.replace(_GAP, "", regex=True) != ""]
    if not separator and lines.str.match(_SEPARATOR).all():  # an empty first column
        lines = lines.str.lstrip(",;|\t")
    cell = f'[^"{separator}]*' if separator else ""
    whole = lines.str.extract(rf'^ *("[^"]*"|{cell})[{separator or _SEPARATOR[1:-1]}](.*)$')
    # A line that is quoted as a whole is one cell of a spreadsheet, and no user's name.
    apart = whole[1].str.replace(_GAP, "", regex=True).fillna("").ne("")
    words = lines.str.replace(_GAP, " ", regex=True).str.strip().str.extract("^([^ ]*)(.*)$")
    users = whole[0].str.strip("\"' ").where(apart, words[0])
    return users, whole[1].str.replace(_GAP, " ", regex=True).where(apart, words[1])


def read_histories(path: Path) -> Draft:
    """The comments, in the file's order. A user may go on in a later line."""
    lines = read_lines(path)
    lines = lines[~lines.str.match(r"#(?:\s|$)")]
    body, separator = _without_header(lines, path)
    # NumPy wraps a long array, and leaves out the middle of a very long one.
    broken = (body.str.count('"') % 2 == 1) | body.str.contains(r"[ ,]\.\.\.[ ,]")
    Column(str(path), "history", body).refuse(broken, "is broken or cut short; save it as a list")
    names, rest = _users_and_videos(body, separator)
    videos = rest.str.split().explode().dropna().astype(str)
    if videos.empty:
        raise InputError(f"{path} has no history: a line is a user, then their videos")
    widths = videos.index.value_counts()
    repeated = names[widths.index].duplicated().sum()
    if repeated and widths.between(2, 4).all() and (widths.nunique() == 1 or repeated > 9):
        raise InputError(
            f"{path}: users have several lines of a few cells, such as {lines[widths.index[0]]!r},"
            " which look like a user, a video and a rating or time. If so, save them with commas"
            " and a header such as user_id,video_id,rating, and map the file to comments"
        )
    users = Column(str(path), "user", names[names != ""]).ids().reindex(names.index, fill_value="")
    ids = Column(str(path), "video", videos).ids()
    last = ids[~ids.index.duplicated(keep="last")]
    if len(padded := last[last.isin(_PADDING)]) > 1:
        said = f"{len(padded):,} histories end in {padded.iloc[0]!r}, which counts as a video"
        warn(f"{path}: {said}; if it only fills short rows, save those cells empty")
    worded = ids[~ids.str.fullmatch("[0-9]+")]
    if len(widths) > 3 and set(worded.index) == {ids.index[0]}:
        warn(f"{path}: {worded.iloc[0]!r} counts as a video; if its line is a header, delete it")
    rows = {"video_id": ids.array, "user_id": users.loc[ids.index].array}
    return Draft(comments=pd.DataFrame(rows), histories=True)
