"""TREC's run and qrels files: fields apart by white space."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd

from vidrec_lab.sources.tables import check_size, open_text
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import write_text
from vidrec_lab.support.paths import user_path

RUN_COLUMNS = ("query", "iteration", "video", "rank", "score", "method")


def write(path: str | Path, lines: Iterable[Sequence[object]]) -> None:
    """White space inside a field would split it, so it is percent-encoded, as is `%`."""

    def field(value: object) -> str:
        return re.sub(r"[\s%]", lambda found: quote(found[0]), str(value))

    write_text(user_path(path), "".join(" ".join(map(field, line)) + "\n" for line in lines))


def _lines(path: Path, columns: Sequence[str], number: str) -> pd.DataFrame:
    """The lines as a table of text, still encoded, but for the column `number`."""
    check_size(path)
    with open_text(path) as lines:
        rows = {at: line.split() for at, line in enumerate(lines, start=1) if line.strip()}
    if not rows:
        raise InputError(f"{path} is empty")
    if odd := [at for at, fields in rows.items() if len(fields) != len(columns)]:
        raise InputError(f"{path}, line {odd[0]}: expected `{' '.join(columns)}`")
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns, dtype=str)
    values = pd.to_numeric(table[number], errors="coerce").astype(float)
    if len(wrong := table.index[~np.isfinite(values)]):
        typed = table.loc[wrong[0], number]
        raise InputError(f"{path}, line {wrong[0]}: the {number} {typed!r} is not a number")
    return table.assign(**{number: values})


def _decoded(table: pd.DataFrame) -> pd.DataFrame:
    encoded = [name for name in table.select_dtypes("str") if table[name].str.contains("%").any()]
    plain = {name: table[name].map(unquote) for name in encoded}
    return table.assign(**plain).reset_index(drop=True)


def read(path: str | Path, columns: Sequence[str], number: str) -> pd.DataFrame:
    """The lines as a table of text, but for the column `number`."""
    return _decoded(_lines(user_path(path), columns, number))


def read_run(path: str | Path) -> pd.DataFrame:
    """A run's lists, in trec_eval's order: method, query, rank (from 1), video, score.

    trec_eval ignores the file's ranks. It sorts by the score in single precision, and puts the
    higher id first where scores tie. Methods and queries keep the order of the file.
    """
    table = _lines(user_path(path), RUN_COLUMNS, "score")
    if len(twice := table[table.duplicated(["method", "query", "video"])]):
        query, video = twice.iloc[0][["query", "video"]]
        raise InputError(f"{path} lists {video!r} twice for the query {query!r}")
    table["list"] = table.groupby(["method", "query"], sort=False).ngroup()
    with np.errstate(over="ignore"):
        table["single"] = table["score"].to_numpy().astype(np.float32)
    table = table.sort_values(["list", "single", "video"], ascending=[True, False, False])
    table["rank"] = table.groupby("list").cumcount() + 1
    return _decoded(table[["method", "query", "rank", "video", "score"]])
