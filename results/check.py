"""Fetch one published set, run it anew, and compare the outcome with the published tables.

    python results/check.py ucf-actions

Verdicts and words must be the same. A number may be off by 0.01 plus 1% of its size, since learned
vectors and decoded frames differ in their last digits from one machine to another. Times and
p-values are not compared, and neither are the verdicts on speed.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from vidrec_lab.evaluation.claims import all_claims

PUBLISHED = Path(__file__).resolve().parent
ABSOLUTE, RELATIVE = 0.01, 0.01
# Times, and the rows of joined figures, whose files depend on which sets share a page.
LEFT_OUT = re.compile(r"efficiency-.*|.*-zhou-fig12.*|.*-figure(-.*)?")
NOT_COMPARED = re.compile(r"(.*[ _])?(seconds|milliseconds|ms)([ _].*)?|p|p_.*")


def _rows(file: Path, **wanted: str) -> pd.DataFrame:
    """One run's rows, as text. A column that only other runs fill is left out."""
    ((column, name),) = wanted.items()
    table = pd.read_csv(file, dtype=str, keep_default_na=False)
    table = table[table[column] == name].reset_index(drop=True)
    return table.loc[:, table.ne("").any()]


def _compare(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[str]:
    if len(old) != len(new):
        yield f"{len(new):,} rows, where {len(old):,} are published"
        return
    # A setting has a column only where the collated runs differ in it, so `new` may have fewer.
    for column in old.columns.intersection(new.columns):
        ours, theirs = (pd.to_numeric(table[column], errors="coerce") for table in (new, old))
        alike = np.isclose(ours, theirs, RELATIVE, ABSOLUTE) | old[column].eq(new[column])
        if not alike.all() and not NOT_COMPARED.fullmatch(column):
            at = alike.idxmin()
            yield (
                f"{column} differs in {(~alike).sum():,} row(s), such as the run's row {at + 1}:"
                f" {new[column][at]!r}, where {old[column][at]!r} is published"
            )
    for column in old.columns.difference(new.columns):
        if old[column].nunique() > 1 and not NOT_COMPARED.fullmatch(column):
            yield f"{column} is missing"


def differences(published: Path, made: Path, name: str) -> tuple[int, list[str]]:
    """How many tables of the run `name` were compared between two collations, and what differs."""
    of_speed = [claim.id for claim in all_claims() if claim.of_cost]
    tables = {}
    for file in sorted((published / "joined").glob("*.csv")):
        if not LEFT_OUT.fullmatch(file.stem) and len(old := _rows(file, data=name)):
            ours = made / "joined" / file.name
            tables[file.name] = old, _rows(ours, data=name) if ours.exists() else old[:0]
    if not tables:
        return 0, [f"no table of {name} is published"]
    old, new = (_rows(folder / "verdicts.csv", run=name) for folder in (published, made))
    columns = old.columns.intersection(["claim", "verdict", "value", "low", "high"])
    old, new = (t[~t["claim"].isin(of_speed)].reindex(columns=columns) for t in (old, new))
    tables["verdicts.csv"] = old, new
    found = [f"{file}: {one}" for file, pair in tables.items() for one in _compare(*pair)]
    return len(tables), found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("name", help="a run of make.sh, such as ucf-actions")
    parser.add_argument("--mirror", default=os.environ.get("MIRROR", ""), metavar="URL")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        places = {"COLLECTIONS": "data", "RUNS": "runs", "VIDREC_LAB_CACHE": "cache"}
        environment = {name: str(Path(scratch, folder)) for name, folder in places.items()}
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | environment | {"MIRROR": given.mirror, "PATH": path}
        command = ["bash", str(PUBLISHED / "make.sh"), given.name]
        if subprocess.run(command, env=environment, check=False).returncode:
            return 2
        tables, found = differences(PUBLISHED, Path(scratch, "runs", "collated"), given.name)
    print("\n".join(found) or f"{given.name}: all {tables} tables agree with the published ones.")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
