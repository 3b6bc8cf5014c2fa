"""Every number in the findings is a link to a published table, and equals what that table says.

A link is written `[0.25][name]`, with `[name]: table.csv "EXPRESSION where CONDITION"` below. The
condition must leave one value of the expression. For a JSON file, the title is an expression of its
keys. A verdict in words is linked in the same way.
"""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vidrec_lab.evaluation.claims import all_claims

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ROOT / "results"
CITED = re.compile(r"\[([^\]]+)\]\[([\w-]+)\]")
SOURCE = re.compile(r'^\[([\w-]+)\]: (\S+) "(.*)"$', re.M)


def published(file, title):
    if file.suffix == ".json":
        return pd.eval(title, resolvers=[json.loads(file.read_text(encoding="utf-8"))])
    expression, _, condition = title.partition(" where ")
    rows = pd.read_csv(file, low_memory=False).query(condition)
    (value,) = set(np.atleast_1d(eval(expression, {}, dict(rows.items()))))
    return value


def written_like(text, value):
    """The value with as many decimals as the text has, and as a percentage if that is one."""
    if isinstance(value, str):
        return value.removeprefix("'")  # the guard against spreadsheets
    decimals = len(re.sub(r"\D", "", text.partition(".")[2]))
    return format(value, f"{'+' * (text[0] in '+-')}z,.{decimals}{'%' if '%' in text else 'f'}")


def findings(page):
    text = page.read_text(encoding="utf-8")
    if page.name == "README.md":
        return text[text.index("## What was found") : text.index("## Real data")], text
    return text, text


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", RESULTS / "findings.md"], ids=lambda p: p.name
)
def test_each_number_comes_from_a_published_table(page):
    prose, whole = findings(page)
    sources = {name: (page.parent / file, title) for name, file, title in SOURCE.findall(whole)}
    cited = CITED.findall(prose)
    assert cited
    for text, name in cited:
        assert text == written_like(text, published(*sources[name])), name
    # What remains may name a place in a paper, a notebook, a year or a command.
    names = r"\]\([^)]*\)|`[^`]*`|(Zhou|Wu|Fig\.|Eq\.|Notebook) [\d.]+|al\.\s20\d\d"
    assert not re.findall(
        r".{0,20}\d.{0,20}", re.sub(names, "", CITED.sub("", SOURCE.sub("", prose)))
    )


def test_the_published_verdicts_are_those_of_todays_rules():
    rules = pd.read_csv(RESULTS / "overall.csv").set_index("claim")["rule"]
    assert rules.to_dict() == {claim.id: claim.rule for claim in all_claims()}


def test_each_experiment_is_published_as_an_executed_notebook():
    def cells(path):
        found = json.loads(path.read_text(encoding="utf-8"))["cells"]
        return [cell for cell in found if cell["cell_type"] == "code"]

    published = sorted((RESULTS / "notebooks").glob("*.ipynb"))
    interactive = {"11_verdicts", "12_explore", "13_rate"}
    every = {path.stem for path in (ROOT / "notebooks").glob("*.ipynb")}
    assert {path.stem for path in published} == every - interactive
    for path in published:
        outputs = [output for cell in cells(path) for output in cell["outputs"]]
        assert any("image/png" in output.get("data", ()) for output in outputs), path.name
        assert not any(output["output_type"] == "error" for output in outputs), path.name
        assert path.stat().st_size < 400_000


def test_no_video_or_picture_of_a_third_party_is_published():
    files = [path for path in RESULTS.rglob("*") if RESULTS / "runs" not in path.parents]
    assert not [path for path in files if path.suffix in (".jpg", ".webp", ".mp4")]
    assert sum(path.stat().st_size for path in files if path.is_file()) < 10_000_000


@pytest.mark.slow
def test_the_readmes_example_swaps_a_stage(small_demo, monkeypatch, capsys):
    monkeypatch.setattr("vidrec_lab.demo", lambda: small_demo)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    exec(code, {})
    assert "mine" in capsys.readouterr().out
