"""A user's own names for files and columns, as `--map THEIRS=OURS` gives them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vidrec_lab.sources.tables import Sheet, read_sheet
from vidrec_lab.support.errors import InputError

KINDS = r"videos|comments|links|features|ratings|histories|vectors[-_.].+"
_TEXT_FILE = r"\.(?:csv|tsv|txt)(?:\.gz)?"


@dataclass
class Renaming:
    """Pairs of the user's name and the kit's. An empty name of the kit's means "leave it out".

    A file is named as it is called, or with its folders: `day1/plays.csv`. A column is named by
    its header, or as `plays.csv:id` to mean that file's only.
    """

    pairs: Mapping[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def entry_for(self, path: Path) -> str | None:
        """The user's name for this file, if they gave it one."""
        return next((theirs for theirs in self.pairs if _is_file(theirs, path)), None)

    def kind_of(self, path: Path) -> str | None:
        """Which of the kit's tables a file is mapped to; "" to leave it out, None if unmapped."""
        if (theirs := self.entry_for(path)) is None:
            return None
        kind = re.sub(f"{_TEXT_FILE}$", "", self.pairs[theirs].lower())
        if kind and not re.fullmatch(KINDS, kind):
            raise InputError(
                f"--map {theirs}={self.pairs[theirs]}: a file can be videos, comments, links,"
                " features, ratings, histories or vectors-NAME"
            )
        self.used.add(theirs)
        return kind

    def columns_of(self, path: Path) -> dict[str, str]:
        """The entries that may name a column of this file, by that column's header."""
        own = {
            header: entry
            for entry in self.pairs
            for file, _, header in [entry.partition(":")]
            if header and _is_file(file, path)
        }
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
        for theirs in self.pairs:
            if theirs not in self.used:
                raise InputError(
                    f"--map {theirs}={self.pairs[theirs]} matches nothing in {folder}; the left"
                    " side is your file or column, and the right side the kit's table or column"
                )


def _is_file(name: str, path: Path) -> bool:
    parts = Path(name).parts
    return bool(parts) and path.absolute().parts[-len(parts) :] == parts
