"""TREC's run and qrels files: fields apart by white space."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd

from vidrec_lab.errors import InputError
from vidrec_lab.files import write_text
from vidrec_lab.tables import check_size, open_text


def write(path: str | Path, lines: Iterable[Sequence[object]]) -> None:
    """White space inside a field would split it, so it is percent-encoded, as is `%`."""

    def field(value: object) -> str:
        return re.sub(r"[\s%]", lambda found: quote(found[0]), str(value))

    write_text(Path(path), "".join(" ".join(map(field, line)) + "\n" for line in lines))


def read(path: str | Path, columns: Sequence[str], number: str) -> pd.DataFrame:
    """The lines as a table of text, but for the column `number`."""
    check_size(Path(path))
    with open_text(Path(path)) as lines:
        rows = {at: line.split() for at, line in enumerate(lines, start=1) if line.strip()}
    for at, fields in rows.items():
        if len(fields) != len(columns):
            raise InputError(f"{path}, line {at}: expected `{' '.join(columns)}`")
    if not rows:
        raise InputError(f"{path} is empty")
    cells = [[unquote(field) for field in fields] for fields in rows.values()]
    table = pd.DataFrame(cells, index=list(rows), columns=columns, dtype=str)
    values = pd.to_numeric(table[number], errors="coerce").astype(float)
    if len(wrong := table.index[~np.isfinite(values)]):
        typed = table.loc[wrong[0], number]
        raise InputError(f"{path}, line {wrong[0]}: the {number} {typed!r} is not a number")
    return table.assign(**{number: values}).reset_index(drop=True)
