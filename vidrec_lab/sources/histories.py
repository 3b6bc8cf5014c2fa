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
_HEADER = r"(user|session)([ _-]?id)?( \D+)?"


def read_histories(path: Path) -> Draft:
    """The comments, in the file's order. A user may go on in a later line."""
    check_size(path)
    with open_text(path) as file:
        lines = pd.Series(file.read().split("\n"), dtype=str)
    lines.index += 1
    lines = lines.str.replace(_GAP, " ", regex=True).str.strip()
    headers = lines.index[lines.str.fullmatch(_HEADER, flags=re.IGNORECASE)]
    if len(headers) and headers[0] <= HEADER_WITHIN:
        lines = lines.loc[headers[0] :].drop(headers)
    fields = lines[lines != ""].str.split(" ")
    videos = fields.str[1:].explode().dropna().astype(str)
    if videos.empty:
        raise InputError(f"{path} has no history: a line is a user, then their videos")
    users = Column(str(path), "user", fields.str[0].astype(str)).ids(optional=True)
    ids = Column(str(path), "video", videos).ids()
    rows = {"video_id": ids.array, "user_id": users.loc[ids.index].array}
    return Draft(comments=pd.DataFrame(rows), histories=True)
