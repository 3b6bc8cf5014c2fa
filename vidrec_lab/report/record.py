"""What one notebook left in its folder of a run."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from vidrec_lab.evaluation.claims.rules import Tables
from vidrec_lab.evaluation.claims.verdicts import Evidence, verdicts
from vidrec_lab.report.export import read_csv
from vidrec_lab.support.files import write_json

RECORD, RUN = "record.json", "run.json"
DRAWN = "drawn.csv"  # the rows in a figure, where they differ from the table that was saved with it


@dataclass
class Record:
    data: str  # the collection's label
    fingerprint: str
    skipped: str = ""  # why the notebook stopped early
    failed: str = ""
    said: list[str] = field(default_factory=list)  # its computed conclusions
    beside: dict[str, str] = field(default_factory=dict)  # conclusion: the result that it follows
    # The rest are by the name of a result, which is a figure or a table, and always has a CSV.
    tables: dict[str, list[str]] = field(default_factory=dict)  # the CSV's columns of text
    titles: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)  # the data, if not the collection
    notes: dict[str, str] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)
    figures: dict[str, dict[str, Any]] = field(default_factory=dict)  # how to draw it again
    absent: dict[str, str] = field(default_factory=dict)  # name: why there is no such table
    modules: dict[str, str] = field(default_factory=dict)  # the user's own: file and digest

    def save(self, folder: Path) -> None:
        write_json(folder / RECORD, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "Record":
        return cls(**json.loads((folder / RECORD).read_text(encoding="utf-8")))

    def read_tables(self, folder: Path) -> dict[str, pd.DataFrame]:
        return {name: self.read(folder, name) for name in self.tables}

    def read(self, folder: Path, name: str) -> pd.DataFrame:
        return read_csv(folder / f"{name}.csv", self.tables[name])

    def title(self, name: str) -> str:
        return self.titles.get(name) or name.replace("_", " ").capitalize()

    def files(self, folder: Path) -> list[Path]:
        suffixes = ("csv", "tex", "pdf", "svg", "png", DRAWN)
        return [folder / f"{Path(name).name}.{end}" for name in self.tables for end in suffixes]


def records(run: Path) -> dict[str, Record]:
    """Each notebook's record in a run's folder, by the notebook's name."""
    return {path.parent.name: Record.load(path.parent) for path in sorted(run.glob(f"*/{RECORD}"))}


def newest_run(folders: Iterable[Path], fingerprint: str, besides: str) -> Path | None:
    """The folder with the latest results on this data, but for those of the notebook `besides`."""
    saved = [path for folder in folders for path in folder.glob(f"*/{RECORD}")]
    for path in sorted(saved, key=lambda path: path.stat().st_mtime, reverse=True):
        record = Record.load(path.parent)
        if path.parent.name != besides and record.fingerprint == fingerprint and record.tables:
            return path.parents[1]
    return None


def evidence(run: Path, fingerprint: str) -> dict[str, Evidence]:
    """The tables of each notebook that ran on this data, and did not fail."""
    return {
        name: Evidence(Tables(record.read_tables(run / name), record.absent), record.skipped)
        for name, record in records(run).items()
        if record.fingerprint == fingerprint and not record.failed
    }


def run_verdicts(run: Path, about: Mapping[str, Any]) -> pd.DataFrame:
    """Today's rules, applied to the tables of a run. `about` is its `run.json`."""
    found = evidence(run, about["fingerprint"])
    return verdicts(found, about["data"], about["origin"], about["videos"])


def distinct_names(names: Iterable[str]) -> list[str]:
    """Names that are safe for folders and links, with a number after each one that repeats.

    >>> distinct_names(["my set", "films", "my set"])
    ['my-set', 'films', 'my-set-2']
    """
    chosen: list[str] = []
    for name in names:
        safe = re.sub(r"[^\w.+]+", "-", name).strip("-.") or "data"
        offers = (safe if n == 1 else f"{safe}-{n}" for n in range(1, len(chosen) + 2))
        chosen.append(
            next(one for one in offers if one.casefold() not in map(str.casefold, chosen))
        )
    return chosen
