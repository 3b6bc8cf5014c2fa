"""Files with one user's history a line: the user, then their videos, oldest first."""

import re
from pathlib import Path

import pandas as pd

from vidrec_lab.errors import InputError
from vidrec_lab.sources.assemble import Draft
from vidrec_lab.tables import Column, check_size, open_text
from vidrec_lab.tables.sheet import HEADER_WITHIN

# Quotes and brackets count as gaps, so that a list saved from Python or JSON reads too.
_GAP = r"""[\s,;|"'\[\]]+"""
_USER = r"(?:user|session)(?:[ _-]?id)?"


def _without_header(lines: pd.Series, path: Path) -> pd.Series:
    """A header, where there is one, must show that nothing but videos follows the user."""
    for number, line in lines.head(HEADER_WITHIN).items():
        cells = re.split("[,;|\t]" if re.search("[,;|\t]", line) else " +", line.lower().strip())
        names = [name for cell in cells if (name := cell.strip("\"' "))]
        if any(re.fullmatch(_USER, name) for name in names):
            # `item1`, `item2` and so on are one kind of column.
            kinds = {name.rstrip("0123456789") for name in names[1:]}
            if not re.fullmatch(_USER, names[0]) or len(kinds) > 1:
                raise InputError(
                    f"{path}, line {number}: a history is a user, then their videos, and this"
                    f" header is {line[:80]!r}; a table with a row for each video is `comments`"
                )
            return lines[(lines.index > number) & (lines.str.lstrip("\ufeff") != line)]
    return lines


def read_histories(path: Path) -> Draft:
    """The comments, in the file's order. A user may go on in a later line."""
    check_size(path)
    with open_text(path) as file:
        lines = pd.Series(file.read().split("\n"), dtype=str)
    lines.index += 1
    lines = _without_header(lines, path).str.replace(_GAP, " ", regex=True).str.strip()
    fields = lines[lines != ""].str.split(" ")
    videos = fields.str[1:].explode().dropna().astype(str)
    if videos.empty:
        raise InputError(f"{path} has no history: a line is a user, then their videos")
    users = Column(str(path), "user", fields.str[0].astype(str)).ids(optional=True)
    ids = Column(str(path), "video", videos).ids()
    rows = {"video_id": ids.array, "user_id": users.loc[ids.index].array}
    return Draft(comments=pd.DataFrame(rows), histories=True)
