"""RecBole's atomic files: `NAME.inter` gives the comments, and `NAME.item` describes the videos."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from vidrec_lab.sources.mapping import TableFile
from vidrec_lab.sources.tables import Sheet, check_size, open_text, read_sheet
from vidrec_lab.support.errors import InputError

KINDS = {".inter": "comments", ".item": "videos"}
# The names that RecBole's published data sets use. Where a file has several, the first counts.
_FIELDS = {
    "video_id": ("item_id",),
    "title": ("title", "movie_title"),
    "category": ("category", "categories", "genre", "genres", "class"),
}


@dataclass(frozen=True)
class AtomicFile(TableFile):
    """A table whose headers are `name:type`, where a `token_seq` holds a list."""

    def read(self, required: Sequence[str], optional: Sequence[str] | None = None) -> Sheet:
        """As `read_sheet`, with RecBole's fields and the user's under the kit's names."""
        check_size(self.path)
        with open_text(self.path) as file:
            line = file.readline(1 << 20)
        if "\t" not in line and re.search("[,;]", line):
            raise InputError(f"{self.path} must have tabs between its cells, as RecBole writes it")
        headers = {cell.strip('"').partition(":")[0]: cell.strip('"') for cell in line.split()}
        wanted = [*required, *(optional or ())]
        chosen = {
            name: ours
            for ours in wanted
            for name in [n for n in (*_FIELDS.get(ours, ()), ours) if n in headers][:1]
        }
        for name, entry in self.renaming.columns_of(self.path).items():
            ours, name = self.renaming.pairs[entry], name.partition(":")[0]
            if name in headers and ours in ("", *wanted):
                self.renaming.used.add(entry)
                chosen = {n: taken for n, taken in chosen.items() if taken != ours or not ours}
                chosen[name] = ours
        aliases = {headers[name]: ours for name, ours in chosen.items()}
        sheet = read_sheet(self.path, required, optional, aliases=aliases)
        lists = {
            ours: _with_bars(sheet[ours].cells)
            for header, ours in aliases.items()
            if ours in ("category", "tags") and header.endswith(":token_seq")
        }
        return replace(sheet, cells=sheet.cells.assign(**lists))


def _with_bars(lists: pd.Series) -> pd.Series:
    """Items are set apart by spaces, or by commas in the sets whose items have spaces."""
    if not lists.str.contains(",", regex=False).any():
        return lists.str.replace(r"\s+", "|", regex=True)
    # The Amazon sets quote each item, which may then hold a comma.
    quoted = lists.str.match("['\"]")
    unquoted = lists.str.replace(r"""['"],\s*['"]""", "|", regex=True).str.strip("'\"")
    return unquoted.where(quoted, lists.str.replace(r"\s*,\s*", "|", regex=True))
