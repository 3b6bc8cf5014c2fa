"""Read tables as people and spreadsheets save them."""

from pathlib import Path

import pandas as pd

from vidrec_lab.collection.intake.cells import Column, Sheet
from vidrec_lab.sources.tables.sheet import check_size, open_text, read_sheet
from vidrec_lab.support.errors import InputError

__all__ = ["Column", "Sheet", "check_size", "open_text", "read_ids", "read_sheet"]


def read_ids(path: Path) -> list[str]:
    """The ids in a file that has one a line."""
    check_size(path)
    with open_text(path) as file:
        lines = pd.Series([line.strip() for line in file], dtype=str)
    if lines.eq("").all():
        raise InputError(f"{path} is empty")
    lines.index += 1
    return list(Column(str(path), "id", lines[lines != ""]).ids())
