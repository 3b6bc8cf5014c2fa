"""The comments files of YouTube Data Tools, as its first version and its rewrite save them."""

import re
from pathlib import Path

import pandas as pd

from vidrec_lab.collection.intake.draft import Draft
from vidrec_lab.collection.intake.numbers import counts
from vidrec_lab.collection.intake.people import without_address
from vidrec_lab.collection.intake.times import times
from vidrec_lab.sources.exports import name_partial
from vidrec_lab.sources.tables import read_sheet
from vidrec_lab.support.errors import InputError

_DATE = r"\d{4}_\d\d_\d\d-[\d_]+"
# A batch puts the channel's id before the video's.
NAME = re.compile(
    rf"(?:videoinfo|videocomments)_(?:UC[\w-]{{22}}_)?(?P<video>.+)"
    rf"_(?:{_DATE}_comments|comments_{_DATE})\b.*\.(?:csv|tab|tsv)(?:\.gz)?"
)
_COLUMNS = ("videoId", "authorChannelId", "authorName", "publishedAt", "isReply")
_REPLIES = ("totalReplyCount", "replyCount")


def read_data_tools(path: Path, video: str) -> Draft:
    """The comments on `video`, which the file's name gives, unless a column names their videos."""
    sheet = read_sheet(path, ["id"], [*_COLUMNS, *_REPLIES])
    author = sheet["authorChannelId"]
    if "authorChannelId" not in sheet:
        # The tool's "Pseudonymize" leaves out the channel, and puts a hash in place of the name.
        author = sheet["authorName"]
        if not author.cells.str.fullmatch("[0-9a-f]{32,}").any():
            raise InputError(f"{path} has no column authorChannelId; export the comments again")
    time, precision = times(sheet["publishedAt"])
    ids = sheet["videoId"].ids(optional=True).replace("", video)
    comments = {
        "video_id": ids,
        "user_id": without_address(author.ids(optional=True)),
        "comment_id": sheet["id"].ids(optional=True),
        "time": time,
        "time_precision": precision,
    }
    videos = pd.DataFrame({"video_id": ids.unique() if len(ids) else [video]})
    if "isReply" in sheet and (column := next((c for c in _REPLIES if c in sheet), None)):
        reply = sheet["isReply"].cells.str.lower().isin(["1", "true", "yes"])
        missing = (counts(sheet[column]).mask(reply).fillna(0) - reply).groupby(ids).sum()
        videos["comment_list"] = videos["video_id"].map(name_partial(missing.astype(int).to_dict()))
    return Draft(videos, pd.DataFrame(comments))
