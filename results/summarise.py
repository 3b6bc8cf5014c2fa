"""Gather the published runs into verdicts.csv, verdicts.md and benchmarks.md."""

import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from vidrec_lab.bench.suite import against_target, shown
from vidrec_lab.claims.rules import Verdict
from vidrec_lab.files import write_text
from vidrec_lab.report.export import write_csv
from vidrec_lab.report.record import Record

HERE = Path(__file__).parent
MADE = "`make results` writes this page."


def line(cells: Iterable[object]) -> str:
    return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"


def verdict_page(table: pd.DataFrame) -> str:
    lines = ["# Verdicts", "", f"P1 is Zhou et al. 2015, and P2 is Wu et al. 2008. {MADE}"]
    for claim, rows in table.groupby("claim", sort=False):
        first = rows.iloc[0]
        lines += [
            "",
            f"## {claim} ({first['where']}): {first['says']}",
            "",
            f"Rule: {first.rule}",
            "",
        ]
        tested = rows[rows["verdict"] != Verdict.NOT_TESTABLE]
        tried = rows[~rows["measured"].str.startswith("The notebook")]
        lines += [line(["Data", "Verdict", "Measured"]), "|---|---|---|"]
        for row in (tested if len(tested) else tried).itertuples():
            lines.append(line([f"[{row.run}]({row.run})", f"**{row.verdict}**", row.measured]))
    return "\n".join(lines) + "\n"


def benchmark_page() -> str:
    lines = ["# Benchmarks", "", f"[The method](../docs/performance.md) explains each key. {MADE}"]
    for path in sorted(HERE.glob("benchmarks/*.json"), reverse=True):
        lines += ["", f"## {path.stem}", "", line(["Key", "Value", "Target"]), "|---|---|---|"]
        for key, value in json.loads(path.read_text()).items():
            lines.append(line([f"`{key}`", shown(value), against_target(key, value)]))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    verdicts = pd.concat(
        Record.load(folder).read_tables(folder)["verdicts"].assign(run=folder.parent.name)
        for folder in sorted(HERE.glob("*/verdicts"))
    )
    write_csv(verdicts, HERE / "verdicts.csv")
    write_text(HERE / "verdicts.md", verdict_page(verdicts))
    write_text(HERE / "benchmarks.md", benchmark_page())
