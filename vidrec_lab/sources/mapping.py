"""Tables under other names than the kit's: the user's own, by `--map`, and RecBole's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from vidrec_lab.sources.tables import Sheet, open_text, read_sheet, top_lines
from vidrec_lab.support.errors import InputError

KINDS = r"videos|comments|links|features|ratings|histories|vectors[-_.].+"
_SUFFIX = r"\.(?:csv|tsv|txt)(?:\.gz)?$"
RECBOLE = {".inter": "comments", ".item": "videos"}
# RecBole's header is `name:type`, where a `token_seq` holds a list.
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


@dataclass
class Renaming:
    """Pairs of the user's name and the kit's. An empty name of the kit's means "leave it out".

    A file is named as it is called, or with its folders: `day1/plays.csv`. A column is named by
    its header, or as `plays.csv:id` to mean that file's only.
    """

    pairs: Mapping[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def place_of(self, path: Path) -> int:
        """Which entry names this file, counting from 1; 0 if none does."""
        return next((at for at, name in enumerate(self.pairs, 1) if _is_file(name, path)), 0)

    def kind_of(self, path: Path) -> str | None:
        """Which of the kit's tables a file is mapped to; "" to leave it out, None if unmapped."""
        if not (place := self.place_of(path)):
            return None
        theirs, ours = list(self.pairs.items())[place - 1]
        if not re.fullmatch(f"|{KINDS}", kind := re.sub(_SUFFIX, "", ours.lower())):
            kinds = "videos, comments, links, features, ratings, histories or vectors-NAME"
            raise InputError(f"--map {theirs}={ours}: a file can be {kinds}")
        self.used.add(theirs)
        return kind

    def columns_of(self, path: Path) -> dict[str, str]:
        """The entries that may name a column of this file, by that column's header."""
        parts = {entry: entry.partition(":") for entry in self.pairs}
        own = {head: e for e, (file, _, head) in parts.items() if head and _is_file(file, path)}
        return {entry: entry for entry in self.pairs} | own

    def read(self, path: Path, required: Sequence[str], optional: Sequence[str] | None) -> Sheet:
        """As `read_sheet`, with each mapped column under the kit's name."""
        wanted, entries = {"", *required, *(optional or ())}, self.columns_of(path)
        aliases = {name: self.pairs[e] for name, e in entries.items() if self.pairs[e] in wanted}
        sheet = read_sheet(path, required, optional, aliases=aliases)
        self.used.update(entries[header] for header in sheet.aliased)
        return sheet

    def check_all_used(self, folder: Path) -> None:
        """A misspelt name must not leave a table or a column out in silence."""
        if unused := [f"{a}={b}" for a, b in self.pairs.items() if a not in self.used]:
            raise InputError(f"--map {unused[0]} matches nothing in {folder}; your name goes first")


def _is_file(name: str, path: Path) -> bool:
    parts = Path(name).parts
    return bool(parts) and path.absolute().parts[-len(parts) :] == parts


def read_recbole(
    renaming: Renaming, path: Path, required: Sequence[str], optional: Sequence[str] | None
) -> Sheet:
    """As `read_sheet`, with RecBole's fields and the user's under the kit's names."""
    with open_text(path) as file:
        top = "".join(top_lines(file))
    headers = {"_".join(name[1].split()): name[0] for name in re.finditer(_HEADER, top.lower())}
    by_user = "user_id" in required
    optional = optional and [*optional, *[_EARLIER] * by_user]
    wanted = [*required, *(optional or ())]
    present = {ours: [n for n in (*_FIELDS.get(ours, ()), ours) if n in headers] for ours in wanted}
    chosen = {names[0]: ours for ours, names in present.items() if names}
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
