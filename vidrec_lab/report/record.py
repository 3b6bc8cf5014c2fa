"""What a notebook left in its folder of a run, and the tables of several such folders as one."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from vidrec_lab.evaluation.claims import Tables
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.files import atomic_file, write_json

RECORD, RUN, FIGURES = "record.json", "run.json", "figures"
FORMATS = ("pdf", "svg", "png", "tex", "csv")
_FORMULA = r"[=+\-@\t\r]"


def text_columns(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes(exclude=["number", "bool"]))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    guarded = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        cells = table[column].astype(str).where(table[column].notna(), "")
        guarded[column] = cells.str.replace(f"^('*{_FORMULA})", r"'\1", regex=True)
    with atomic_file(path) as partial:
        guarded.to_csv(partial, index=False, float_format="%.6g", lineterminator="\n")


def read_csv(path: Path, text: list[str]) -> pd.DataFrame:
    """What `write_csv` wrote. The columns named in `text` stay text, whatever they look like."""
    table = pd.read_csv(path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""])
    for column in table.columns.intersection(text):
        table[column] = table[column].fillna("").str.replace(f"^'('*{_FORMULA})", r"\1", regex=True)
    return table


@dataclass
class Result:
    """A figure or a table. Its numbers are in a CSV of its name."""

    title: str
    caption: str
    text: list[str]  # the CSV's columns of text
    about: dict[str, list[list[str]]]  # for each data set: what the data is, and a note on it
    shape: str = ""  # the function of `plots` that drew it, or "by hand"; empty for a table
    options: dict[str, Any] = field(default_factory=dict)  # of that function


@dataclass
class Record:
    folder: Path
    notebook: str = ""  # empty in a folder that gathers the results of several
    data: dict[str, Any] = field(default_factory=dict)  # see `identity`
    settings: dict[str, Any] = field(default_factory=dict)
    variant: str = ""  # which of the notebook's own `variants` this is
    started: float = 0.0
    skipped: str = ""  # why the notebook stopped early
    failed: str = ""
    said: dict[str, str] = field(default_factory=dict)  # conclusion: the result that it follows
    results: dict[str, Result] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)  # name: why there is no such table
    modules: dict[str, str] = field(default_factory=dict)  # the user's own: file and digest

    def save(self) -> None:
        write_json(self.folder / RECORD, {k: v for k, v in asdict(self).items() if k != "folder"})

    @classmethod
    def load(cls, folder: Path) -> "Record":
        try:
            stored = json.loads((folder / RECORD).read_text(encoding="utf-8"))
            results = {name: Result(**one) for name, one in stored.pop("results").items()}
            return cls(folder, results=results, **stored)
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder} has no {RECORD} that this version wrote") from error

    def read(self, name: str) -> pd.DataFrame:
        return read_csv(self.folder / f"{name}.csv", self.results[name].text)

    def files(self, name: str) -> list[Path]:
        return [path for end in FORMATS if (path := self.folder / f"{name}.{end}").exists()]


def records(run: Path) -> list[Record]:
    """The record of each notebook that ran into this folder."""
    found = []
    for path in sorted(run.glob(f"*/{RECORD}")):
        with suppress(InputError):
            found.append(Record.load(path.parent))
    return [record for record in found if record.notebook]


def is_paper_figure(name: str) -> bool:
    return bool(re.fullmatch(r"(zhou|wu)-(fig\d\d[a-z]?|silhouette)", name))


def differing(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names of the settings that are not the same in all of these."""
    names = dict.fromkeys(name for one in settings for name in one)
    return [
        name for name in names if any(one.get(name) != settings[0].get(name) for one in settings)
    ]


def cells(settings: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """These settings as the cells of a table hold them."""
    chosen = {name: settings.get(name) for name in names}
    return {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in chosen.items()}


def in_words(settings: Mapping[str, Any], names: Iterable[str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in cells(settings, names).items())


def stacked(parts: Sequence[tuple[Mapping[str, Any], pd.DataFrame]]) -> pd.DataFrame:
    """Tables one below another, each with its settings as the first columns.

    A setting may share its name with a column and not its values, as `content=auto` does. It is
    then called `set_content`.

    >>> stacked([({"k": 5, "n": 0}, pd.DataFrame({"n": [1]}))]).to_dict("list")
    {'k': [5], 'set_n': [0], 'n': [1]}
    """
    taken = {column for _, rows in parts for column in rows}
    labelled = [
        pd.DataFrame({f"set_{k}" if k in taken else k: v for k, v in at.items()}, rows.index).join(
            rows
        )
        for at, rows in ((at, rows.reset_index(drop=True)) for at, rows in parts)
    ]
    # A setting that only some of the tables have stays before `mean`, where settings are.
    first = [c for rows in labelled if "mean" in rows for c in rows.loc[:, :"mean"].columns[:-1]]
    rows = pd.concat(labelled, ignore_index=True)
    return rows[list(dict.fromkeys([*first, *rows]))]


def evidence(run: Path, fingerprint: str) -> dict[str, Tables]:
    """Each notebook's tables on this data: those of its latest run, and then of its variants."""
    usable = [r for r in records(run) if r.data["fingerprint"] == fingerprint and not r.failed]
    latest = sorted(usable, key=lambda record: (bool(record.results), record.started))
    found = {}
    for notebook, main in {r.notebook: r for r in latest if not r.variant}.items():
        runs = [main, *(r for r in usable if r.notebook == notebook and r.variant)]
        varied = dict.fromkeys(name for one in main.settings.get("variants", ()) for name in one)
        columns = [{"variant": r.variant} | cells(r.settings, varied) for r in runs]
        tables = {
            name: stacked(
                [
                    (at, r.read(name))
                    for at, r in zip(columns, runs, strict=True)
                    if name in r.results
                ]
            )
            for name in dict.fromkeys(name for record in runs for name in record.results)
        }
        found[notebook] = Tables(tables, main.absent, main.skipped)
    return found


def whole_figure(name: str) -> str:
    """The paper's figure of which this is one panel: "zhou-fig12" for "zhou-fig12c"."""
    return re.sub(r"(?<=\d)[a-z]$", "", name)
