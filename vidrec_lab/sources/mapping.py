"""A user's own names for files and columns, as `--map THEIRS=OURS` gives them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vidrec_lab.sources.tables import Sheet, read_sheet
from vidrec_lab.support.errors import InputError

KINDS = r"videos|comments|links|features|ratings|histories|vectors[-_.].+"
_SUFFIX = r"\.(?:csv|tsv|txt)(?:\.gz)?$"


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
