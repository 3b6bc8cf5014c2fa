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

from vidrec_lab.evaluation.claims.registration import registration
from vidrec_lab.evaluation.claims.verdicts import CLAIMS

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ROOT / "results"
CITED = re.compile(r"\[([^\]]+)\]\[([\w-]+)\]")
SOURCE = re.compile(r'^\[([\w-]+)\]: (\S+) "(.*)"$', re.M)


def published(file, title):
    if file.suffix == ".json":
        return pd.eval(title, resolvers=[json.loads(file.read_text(encoding="utf-8"))])
    expression, _, condition = title.partition(" where ")
    rows = pd.read_csv(file).query(condition)
    (value,) = set(np.atleast_1d(eval(expression, {}, dict(rows.items()))))
    return value


def written_like(text, value):
    """The value with as many decimals as the text has, and as a percentage if that is one."""
    if isinstance(value, str):
        return value
    decimals = len(re.sub(r"\D", "", text.partition(".")[2]))
    return format(value, f"{'+' * (text[0] in '+-')}z,.{decimals}{'%' if '%' in text else 'f'}")


def findings(page):
    text = page.read_text(encoding="utf-8")
    if page.name == "README.md":
        return text[text.index("## What was found") : text.index("## Limits")], text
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
    # What remains may name a claim, a data set, a year, a metric's cut-off or a command.
    names = r"\]\([^)]*\)|`[^`]*`|P[12]-\d+[a-c]?|[a-z]-20\d\d|al\. \(?20\d\d|@10|RP3beta"
    assert not re.findall(
        r".{0,20}\d.{0,20}", re.sub(names, "", CITED.sub("", SOURCE.sub("", prose)))
    )


def test_the_published_verdicts_are_those_of_todays_rules():
    table = pd.read_csv(RESULTS / "verdicts.csv")
    assert {"claim", "data", "grade", "verdict"} <= set(table)
    stamps = table.groupby("claim")[["registered", "changed"]].first().astype({"registered": str})
    assert {claim.id: registration(claim) for claim in CLAIMS} == {
        claim: tuple(row) for claim, row in stamps.iterrows()
    }
    assert "contradicted" not in set(table["verdict"])  # only the column `overall` may say so


def test_no_frame_or_notebook_is_published():
    files = [path for path in RESULTS.rglob("*") if RESULTS / "runs" not in path.parents]
    assert not [path for path in files if path.suffix in (".ipynb", ".jpg", ".webp", ".mp4")]
    assert not [path for path in files if path.name in ("quickstart", "explore", "rate")]
    assert sum(path.stat().st_size for path in files if path.is_file()) < 16_500_000
