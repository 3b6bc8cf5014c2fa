"""Every claim, from its notebook to its verdict, on the demo."""

import json
import os
from pathlib import Path

import pytest
from builders import vidrec_lab

from vidrec_lab.evaluation.claims import Verdict, all_claims, judge
from vidrec_lab.report.record import evidence

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run of every notebook on the demo. CI names the one that `make reproduce` has just made."""
    if made := os.environ.get("DEMO_RUN"):
        return Path(made)
    folder = tmp_path_factory.mktemp("work")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert vidrec_lab("reproduce", "--out", "run").exit_code == 0
    return folder / "run"


@pytest.fixture(scope="module")
def about(run):
    return json.loads((run / "run.json").read_text(encoding="utf-8"))


def test_the_demo_has_every_signal_so_no_notebook_skips(about):
    assert {outcome["status"] for outcome in about["outcomes"].values()} == {"done"}


@pytest.mark.parametrize("claim", all_claims(), ids=lambda claim: claim.id)
def test_each_rule_reads_what_its_notebook_wrote(claim, run, about):
    found = evidence(run, about["fingerprint"])[claim.notebook]
    assert judge(claim, found, "synthetic").verdict == Verdict.NOT_TESTABLE
    finding = judge(claim, found, "real")
    # The demo has too few originals with copies for a verdict on them.
    if claim.id != "P1-4":
        assert claim.evidence in found
        assert finding.low <= finding.value <= finding.high, finding.details
        assert "nan" not in finding.details.split()
