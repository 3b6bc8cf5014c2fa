"""What one notebook left in its folder of a run."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pandas as pd

from vidrec_lab.claims.rules import Tables
from vidrec_lab.claims.verdicts import Evidence
from vidrec_lab.files import write_json
from vidrec_lab.report.export import read_csv

RECORD = "record.json"


@dataclass
class Record:
    data: str  # the collection's label
    fingerprint: str
    skipped: str = ""  # why the notebook stopped early
    failed: str = ""
    said: list[str] = field(default_factory=list)  # its computed conclusions
    figures: dict[str, str] = field(default_factory=dict)  # name: caption
    tables: dict[str, list[str]] = field(default_factory=dict)  # name: its text columns
    titles: dict[str, str] = field(default_factory=dict)  # of each figure and table
    absent: dict[str, str] = field(default_factory=dict)  # name: why there is no such table

    def save(self, folder: Path) -> None:
        write_json(folder / RECORD, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "Record":
        return cls(**json.loads((folder / RECORD).read_text(encoding="utf-8")))

    def read_tables(self, folder: Path) -> dict[str, pd.DataFrame]:
        return {name: read_csv(folder / f"{name}.csv", text) for name, text in self.tables.items()}

    def files(self, folder: Path) -> list[Path]:
        suffixes = ("csv", "tex", "pdf", "svg", "png")
        return [folder / f"{Path(name).name}.{end}" for name in self.tables for end in suffixes]


def records(run: Path) -> dict[str, Record]:
    """Each notebook's record in a run's folder, by the notebook's name."""
    return {path.parent.name: Record.load(path.parent) for path in sorted(run.glob(f"*/{RECORD}"))}


def evidence(run: Path, fingerprint: str) -> dict[str, Evidence]:
    """The tables of each notebook that ran on this data, and did not fail."""
    return {
        name: Evidence(Tables(record.read_tables(run / name), record.absent), record.skipped)
        for name, record in records(run).items()
        if record.fingerprint == fingerprint and not record.failed
    }
