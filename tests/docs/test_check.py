"""results/make.sh and the check that compares a run with the published tables."""

import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest
from builders import fill

from vidrec_lab.cli.runner.notebooks import check_settings, find
from vidrec_lab.collection.media.edits import EDITS
from vidrec_lab.sources.recipes import RECIPES

RESULTS = Path(__file__).resolve().parents[2] / "results"
differences = runpy.run_path(str(RESULTS / "check.py"))["differences"]
VERDICTS = "claim,run,verdict,value\nP1-5,a,supported,0.2\nP1-11,a,mixed,3\n"
SCORES = "data,method,mean,seconds\na,CR,0.500,1\na,SR,0.3,2\n"
PUBLISHED = {
    "verdicts.csv": f"{VERDICTS}P1-5,b,mixed,0\n",
    "joined/scores.csv": "data,k,method,mean,seconds\na,6,CR,0.500,1\na,6,SR,0.3,2\nb,7,CR,0.9,1\n",
    "joined/other.csv": "data,mean\nb,1\n",
}
# It stands in for the kit: it notes each call, and leaves the file that marks the work as done.
STAND_IN = """#!/usr/bin/env bash
echo "$*" >>"$CALLS"
[[ $1 == fetch || $1 == edit || $1 == reproduce ]] || exit 0
[[ $* != *"reproduce "*/${FAILING:-none}\\ * ]] || exit 1
mkdir -p "${!#}" && touch "${!#}/manifest.json" "${!#}/run.json"
for number in 0{0..9} 1{0..4}; do touch "${!#}/${number}_name.ipynb"; done
"""


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("0.500,1", "0.512,9", ""),
        ("mixed,3", "supported,8", ""),
        ("0.500", "0.520", "scores.csv: mean differs in 1 row(s), such as the run's row 1"),
        ("0.500", "", "mean differs"),
        ("mean", "median", "mean is missing"),
        ("SR", "CSF", "'CSF', where 'SR' is published"),
        ("a,SR,0.3,2\n", "", "1 rows, where 2"),
        ("supported", "inconclusive", "verdicts.csv: verdict differs"),
    ],
)
def test_the_check_allows_noise_and_times_and_nothing_else(tmp_path, old, new, found):
    made = {
        "verdicts.csv": VERDICTS.replace(old, new),
        "joined/scores.csv": SCORES.replace(old, new),
    }
    tables, said = differences(fill(tmp_path / "a", PUBLISHED), fill(tmp_path / "b", made), "a")
    assert tables == 2 and len(said) == bool(found) and found in "".join(said)


def test_a_table_or_a_run_that_is_absent_does_not_pass(tmp_path):
    published, made = (
        fill(tmp_path / "a", PUBLISHED),
        fill(tmp_path / "b", {"verdicts.csv": VERDICTS}),
    )
    assert differences(published, made, "a")[1] == ["scores.csv: 0 rows, where 2 are published"]
    assert differences(published, published, "c")[1] == ["no table of c is published"]


@pytest.fixture
def make(tmp_path):
    """Run a copy of make.sh without the kit. Gives its status, and the words of each call."""
    if not shutil.which("bash"):
        pytest.skip("needs bash")
    script = (RESULTS / "make.sh").read_text(encoding="utf-8")
    files = {"results/make.sh": script, "bin/vidrec-lab": STAND_IN}
    (fill(tmp_path, files) / "bin" / "vidrec-lab").chmod(0o755)

    def run(*names, **more):
        (calls := tmp_path / "calls").write_text("")
        path = f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}"
        environment = {"PATH": path, "CALLS": str(calls), "MIRROR": "file:///m", **more}
        done = subprocess.run(["bash", tmp_path / "results/make.sh", *names], env=environment)
        return done.returncode, [line.split() for line in calls.read_text().splitlines()]

    return run


def test_each_set_is_fetched_once_and_run_on_every_query(make, tmp_path):
    status, calls = make()
    fetched = [words[1] for words in calls if words[0] == "fetch" and "file:///m" in words]
    assert status == 0 and sorted(fetched) == sorted(RECIPES)
    for words in calls:
        if words[0] == "reproduce" and words[1] != "--only":
            notebooks = find(words[3].split(","))
            settings = dict(word[6:].split("=") for word in words if word.startswith("--set="))
            check_settings(notebooks, settings)
            if any("queries" in notebook.defaults for notebook in notebooks):
                assert settings["queries"] == "0"
        if words[0] == "edit":
            edits = {word[7:] for word in words if word.startswith("--only=")}
            assert {"shifted", "cropped"} <= edits <= set(EDITS)
    assert [words[-1] for words in calls if words[0] == "collate"] == ["results"]
    assert len(list((tmp_path / "results" / "notebooks").iterdir())) == 12
    assert not {"fetch", "embed"} & {words[0] for words in make("films")[1]}


def test_the_published_tables_are_replaced_only_by_a_whole_set_of_runs(make):
    assert make("flims") == (1, [])
    status, calls = make("films", "sfu-2007", FAILING="films")
    assert status == 1 and [words[0] for words in calls][-1] != "collate"
    assert make("films")[1][-1][1:] == [
        *(f"results/runs/published/{name}" for name in ("films", "sfu-2007")),
        "--to",
        "results/runs/published/collated",
    ]
