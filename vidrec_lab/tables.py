"""Read users' tables."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from vidrec_lab.errors import InputError


def read_table(path: Path, required: Sequence[str]) -> pd.DataFrame:
    """A table whose cells are all text, as typed."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
    table.columns = table.columns.str.strip().str.lower()
    if missing := [column for column in required if column not in table]:
        raise InputError(f"{path.name} has no column {', '.join(missing)}")
    return table


def read_ids(path: Path) -> list[str]:
    """The ids in a file that has one a line."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    return [line.strip() for line in lines if line.strip()]
