"""TREC's run and qrels files: fields apart by white space."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd

from vidrec_lab.sources.tables import read_lines
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import write_text
from vidrec_lab.support.paths import user_path

RUN_COLUMNS = ("query", "iteration", "video", "rank", "score", "method")


def _encoded(value: object) -> str:
    """White space inside a field would split it, so it is percent-encoded, as is `%`."""
    return re.sub(r"[\s%]", lambda found: quote(found[0]), str(value))


def write(path: str | Path, lines: Iterable[Sequence[object]]) -> None:
    write_text(user_path(path), "".join(" ".join(map(_encoded, line)) + "\n" for line in lines))


def read(path: str | Path, columns: Sequence[str], number: str) -> pd.DataFrame:
    """The lines as a table of text, but for the column `number`."""
    rows = read_lines(user_path(path)).str.split()
    if (odd := rows.str.len() != len(columns)).any():
        raise InputError(f"{path}, line {odd.idxmax()}: expected `{' '.join(columns)}`")
    table = pd.DataFrame(list(rows), rows.index, columns, dtype=str)
    values = pd.to_numeric(table[number], errors="coerce").astype(float)
    if len(wrong := table.index[~np.isfinite(values)]):
        typed = table.loc[wrong[0], number]
        raise InputError(f"{path}, line {wrong[0]}: the {number} {typed!r} is not a number")
    plain = {n: table[n].map(unquote) for n in table if table[n].str.contains("%").any()}
    return table.assign(**plain | {number: values}).reset_index(drop=True)


def read_run(path: str | Path) -> pd.DataFrame:
    """A run's lists, in trec_eval's order: method, query, rank (from 1), video, score.

    trec_eval ignores the file's ranks. It sorts by the score in single precision, and puts the
    higher id first where scores tie. Methods and queries keep the order of the file.
    """
    table = read(path, RUN_COLUMNS, "score")
    if len(twice := table[table.duplicated(["method", "query", "video"])]):
        query, video = twice.iloc[0][["query", "video"]]
        raise InputError(f"{path} lists {video!r} twice for the query {query!r}")
    table["list"] = table.groupby(["method", "query"], sort=False).ngroup()
    with np.errstate(over="ignore"):
        table["single"] = table["score"].to_numpy().astype(np.float32)
    table["written"] = table["video"].map({id_: _encoded(id_) for id_ in table["video"].unique()})
    table = table.sort_values(["list", "single", "written"], ascending=[True, False, False])
    table["rank"] = table.groupby("list").cumcount() + 1
    return table[["method", "query", "rank", "video", "score"]].reset_index(drop=True)
