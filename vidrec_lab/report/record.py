"""What a notebook left in its folder of a run, and the tables of several such folders as one."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from vidrec_lab.evaluation.claims import Tables
from vidrec_lab.support import files
from vidrec_lab.support.errors import DataWarning, InputError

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
    with files.atomic_file(path) as partial:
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

    def save(self) -> None:
        stored = {name: value for name, value in asdict(self).items() if name != "folder"}
        files.write_json(self.folder / RECORD, stored)

    @classmethod
    def load(cls, folder: Path) -> "Record":
        try:
            stored = json.loads((folder / RECORD).read_text(encoding="utf-8"))
            results = {name: Result(**one) for name, one in stored.pop("results").items()}
            return cls(folder, results=results, **stored)
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder} has no {RECORD} that this version wrote") from error

    @classmethod
    def load_or_new(cls, folder: Path) -> "Record":
        return cls.load(folder) if (folder / RECORD).exists() else cls(folder)

    def take_folder(self) -> Path:
        """Move in where the same notebook, data and settings ran before, or into a free folder."""
        with files.locked(run := self.folder.parent):
            others = [one for one in records(run) if one.notebook == self.notebook]
            if same := [r for r in others if (r.data, r.settings) == (self.data, self.settings)]:
                self.folder, earlier = same[0].folder, same[0]
                if found := [file for name in earlier.results for file in earlier.files(name)]:
                    files.set_aside(self.folder, [*found, self.folder / RECORD])
            else:
                first = min(others, key=lambda one: len(one.folder.name), default=self)
                apart = in_words(self.settings, differing([first.settings, self.settings]))
                name = f"{self.notebook}-{files.safe_name(apart)[:60]}" if apart else self.notebook
                offers = (run / offer for offer in files.numbered(name) if offer != FIGURES)
                self.folder = next(one for one in offers if not (one / RECORD).exists())
            self.save()
        return self.folder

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


@contextmanager
def gathering(run: Path, owner: str) -> Iterator[Record]:
    """Yield a record to fill, whose figures then join the run's `figures/`, if they are free to."""
    try:
        with files.delivered(folder := run / FIGURES, owner) as scratch:
            yield (made := Record(scratch))
    except InputError as clash:
        warnings.warn(f"the figure stays in its notebook's folder: {clash}", DataWarning, 2)
        return
    with files.locked(folder):
        gathered = Record.load_or_new(folder)
        gathered.results |= made.results
        gathered.save()


def is_paper_figure(name: str) -> bool:
    return bool(re.fullmatch(r"(zhou|wu)-(fig\d\d[a-z]?|silhouette)", name))


def differing(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names of the settings that are not the same in all of these."""
    names = dict.fromkeys(name for one in settings for name in one if name != "variants")
    return [n for n in names if any(one.get(n) != settings[0].get(n) for one in settings)]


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
    labelled = []
    for settings, rows in parts:
        columns = {f"set_{k}" if k in taken else k: v for k, v in settings.items()}
        labelled.append(pd.DataFrame(columns, rows.index).join(rows))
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
        parts: dict[str, list[Any]] = {}
        for one in runs:
            columns = {"variant": one.variant} | cells(one.settings, varied)
            for name in one.results:
                parts.setdefault(name, []).append((columns, one.read(name)))
        tables = {name: stacked(some) for name, some in parts.items()}
        found[notebook] = Tables(tables, main.absent, main.skipped)
    return found


def whole_figure(name: str) -> str:
    """The paper's figure of which this is one panel: "zhou-fig12" for "zhou-fig12c"."""
    return re.sub(r"(?<=\d)[a-z]$", "", name)
