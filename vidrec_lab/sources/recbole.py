"""RecBole's atomic files: `NAME.inter` gives the comments, and `NAME.item` describes the videos."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vidrec_lab.sources.mapping import Renaming
from vidrec_lab.sources.tables import Sheet, open_text, read_sheet, top_lines

KINDS = {".inter": "comments", ".item": "videos"}
# A header is `name:type`, where a `token_seq` holds a list.
_HEADER = r'([^\t\n,;|":]+):(?:token|float)(?:[_ ]seq)?\b'
_EARLIER = "earlier"  # the videos before a row's own, in files made for sequential models
# The names that RecBole's published data sets use. Where a file has several, the first counts.
_FIELDS = {
    "video_id": ("item_id",),
    "user_id": ("user_id", "session_id"),
    "title": ("title", "movie_title"),
    "category": ("category", "categories", "genre", "genres", "class"),
    _EARLIER: ("item_id_list",),
}


def read(
    renaming: Renaming, path: Path, required: Sequence[str], optional: Sequence[str] | None
) -> Sheet:
    """As `read_sheet`, with RecBole's fields and the user's under the kit's names."""
    with open_text(path) as file:
        top = "".join(top_lines(file))
    headers = {"_".join(name[1].split()): name[0] for name in re.finditer(_HEADER, top.lower())}
    by_user = "user_id" in required
    optional = optional and [*optional, *[_EARLIER] * by_user]
    wanted = [*required, *(optional or ())]
    chosen = {
        name: ours
        for ours in wanted
        for name in [n for n in (*_FIELDS.get(ours, ()), ours) if n in headers][:1]
    }
    for name, entry in renaming.columns_of(path).items():
        ours, name = renaming.pairs[entry], name.lower().partition(":")[0]
        if name in headers and ours in ("", *wanted):
            renaming.used.add(entry)
            chosen = {n: taken for n, taken in chosen.items() if taken != ours or not ours}
            chosen[name] = ours
    aliases = {headers[name]: ours for name, ours in chosen.items()}
    sheet = read_sheet(path, required, optional, aliases=aliases, atomic=True)
    lists = {ours for header, ours in aliases.items() if header.endswith("seq")}
    bars = {name: _with_bars(sheet[name].lists()) for name in lists & {"category", "tags"}}
    cells = sheet.cells.assign(**bars)
    return replace(sheet, cells=_a_video_a_row(cells) if by_user and lists - {""} else cells)


def _with_bars(lists: pd.Series) -> pd.Series:
    """Items are set apart by spaces, or by another mark in the sets whose items have spaces."""
    if not lists.str.contains("[,;|]").any():
        return lists.str.replace(r"\s+", "|", regex=True)
    # The Amazon sets quote each item, which may then hold a comma.
    quoted = lists.str.match("['\"]")
    unquoted = lists.str.replace(r"""['"],\s*['"]""", "|", regex=True).str.strip("'\"")
    return unquoted.where(quoted, lists.str.replace(r"\s*[,;]\s*", "|", regex=True))


def _a_video_a_row(cells: pd.DataFrame) -> pd.DataFrame:
    """Each row's list repeats the user's earlier rows. Only a row's last video has its time."""
    listed = cells.get(_EARLIER, "") + " " + cells["video_id"]
    rows = cells.assign(video_id=listed.str.findall(r"[^\s,;|]+")).explode("video_id").astype(str)
    rows.loc[rows.index.duplicated(keep="last"), rows.columns.drop(["user_id", "video_id"])] = ""
    turn = rows.groupby([rows.index, "video_id"]).cumcount().to_numpy()
    again = rows[["user_id", "video_id"]].assign(turn=turn).duplicated().to_numpy()
    return rows[~again].fillna("").reset_index(drop=True)
